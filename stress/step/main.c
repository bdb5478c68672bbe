// SPDX-License-Identifier: MIT
/* The scenes: each call in turn, and then the planted faults. See step.h. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/compiler.h"
#include "stress/step/step.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/stepping.h"
#include "tests/lib/threads.h"

struct ledger *ledger;
static uint64_t longest[CALLS], first_sample;

/* Returns "", or what went wrong. */
static const char *play(struct scene scene)
{
	const char *fault = NULL;
	int line[2], status;
	pid_t host;
	char byte;

	memset(ledger, 0, sizeof(*ledger));
	ledger->scene = scene;
	reader_start();
	tap_require(!socketpair(AF_UNIX, SOCK_STREAM, 0, line));
	host = fork();
	tap_require(host >= 0);
	close(line[!!host]);
	if (!host)
		host_run(line[1]);
	while (!fault && read(line[0], &byte, 1) == 1)
		if (!(fault = reader_check()))
			send(line[0], &byte, 1, MSG_NOSIGNAL);
	close(line[0]);
	status = child_wait(host);
	unlink(RECORDING);
	if (!fault && status)
		fault = *ledger->fault ? ledger->fault :
					 "the host died or hung";
	if (!fault)
		fault = reader_finish();
	return fault ? fault : "";
}

static void check_call(enum call call, bool rseq, bool crowded)
{
	const char *fault =
		play((struct scene){ call, rseq, crowded, PLANT_NONE });
	const bool counts = call == CALL_COUNT_ALLOC || call == CALL_COUNT_FREE;
	const bool writes = call != CALL_POLL_EARLY && call != CALL_READ_LIVE;

	if (!strcmp(fault, NO_BREAKPOINTS)) {
		tap_skip("%s", fault);
		return;
	}
	/* The first stop may count as a change. */
	if (!*fault && !crowded && ledger->stops_counted <= writes)
		fault = "no write was noticed";
	if (!*fault && rseq && counts && !ledger->stops_in_rseq)
		fault = "it never stopped in the restartable sequence";
	tap_str(fault, "", "%s%s, %s", call_kinds[call].name,
		counts && !rseq ? " with no rseq" : "",
		crowded ? "crowded" : "calm");
	tap_diag("%" PRIu64 " stops, %" PRIu64 " counted, %" PRIu64
		 " by breakpoint",
		 ledger->stops, ledger->stops_counted, ledger->stops_in_rseq);
	for (int i = 0; i < CALLS; i++)
		longest[i] = MAX_OF(longest[i], ledger->longest[i]);
	first_sample = MAX_OF(first_sample, ledger->first_sample);
}

static void check_bound(const char *name, uint64_t steps, uint64_t bound)
{
	tap_ok(steps && steps <= bound,
	       "%s: at most %" PRIu64 " instructions, of %" PRIu64, name, steps,
	       bound);
}

static void check_calls(bool rseq)
{
	for (int crowded = 0; crowded <= 1; crowded++) {
		for (enum call call = 0; call < CALLS; call++)
			check_call(call, rseq, crowded);
		if (!rseq)
			continue;
		check_call(CALL_COUNT_ALLOC, false, crowded);
		check_call(CALL_COUNT_FREE, false, crowded);
	}
	for (enum call call = 0; call < CALLS; call++)
		check_bound(call_kinds[call].name, longest[call],
			    call_kinds[call].bound);
	check_bound("a first allocation sample", first_sample,
		    FIRST_SAMPLE_BOUND);
}

static void check_planted(bool rseq)
{
	static const struct {
		enum call call;
		enum plant plant;
		const char *name, *fault;
	} faults[] = {
		{ CALL_GC_START, PLANT_SPIN_LOCK, "a spin lock",
		  "a call passed its bound" },
		{ CALL_GC_START, PLANT_MUTEX, "a mutex",
		  "a call made a system call" },
		{ CALL_COUNT_ALLOC, PLANT_NO_RESTART, "a sequence that goes on",
		  "a count is lost or torn" },
		{ CALL_PUBLISH, PLANT_SLOT_SEQUENCE, "an unmarked ring slot",
		  "a snapshot is torn" },
		{ CALL_GC_REQUEST, PLANT_EVENT_SEQUENCE, "an unmarked event",
		  "an event is torn" },
	};

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		const struct scene scene = { faults[i].call, rseq,
					     faults[i].plant ==
						     PLANT_NO_RESTART,
					     faults[i].plant };

		if (!rseq && scene.plant == PLANT_NO_RESTART)
			tap_skip("no rseq here: %s", faults[i].name);
		else
			tap_str(play(scene), faults[i].fault, "%s is caught",
				faults[i].name);
	}
}

static bool has_rseq(void)
{
	const struct fixture fixture = record_simple(RECORDING, 0);
	struct htally_recording *recording = load(RECORDING);
	const bool rseq = htally_recording_host(recording)->rseq;

	htally_recording_close(recording);
	htally_destroy(fixture.tally);
	unlink(RECORDING);
	return rseq;
}

#if defined(CAN_STEP_FAR) && defined(__OPTIMIZE__)
static int take_a_step(void *unused)
{
	(void)unused;
	signal(SIGTRAP, _exit);
	toggle_stepping();
	toggle_stepping();
	return 0;
}

/* An emulator may have no trap flag. */
static bool can_step(void)
{
	return child_run(take_a_step, NULL) == SIGTRAP;
}
#else
static bool can_step(void)
{
	return false;
}
#endif

int main(void)
{
	bool rseq;
	int cpu;

	if (!can_step()) {
		tap_skip("needs x86-64, an optimized build and no sanitizer");
		return tap_done();
	}
	/* On one CPU, so that both threads count in the same cell. */
	tap_require(allowed_cpus(&cpu, 1) == 1);
	pin_to_cpu(cpu);
	scratch_enter();
	rseq = cpu < CPUS_WITH_CELLS && has_rseq();
	ledger = memory_apart(sizeof(*ledger));
	check_calls(rseq);
	check_planted(rseq);
	return tap_done();
}
