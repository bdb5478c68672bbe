// SPDX-License-Identifier: MIT
/* Counting and sampling in a signal handler, whatever it interrupts. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "tests/lib/fixture.h"
#include "tests/lib/stepping.h"
#include "tests/lib/threads.h"

static struct {
	struct fixture fix;
	struct fake_clock clock;
	void *memory;
	uint64_t rounds;
	uint64_t signals;
	uint64_t inside;
	uint64_t calls;
	uint64_t samples;
	uint64_t faults;
} run;

static void on_sample(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	(void)ctx;
	(void)arg;
	if (shared_add(&run.inside, 1) > 1 ||
	    shared_add(&run.calls, 1) !=
		    htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE))
		shared_add(&run.faults, 1);
	shared_add(&run.inside, -1);
}

static void work(void)
{
	htally_count_alloc(run.fix.purpose, 5);
	htally_count_free(run.fix.purpose, 2);
	fake_clock_advance(&run.clock, SEC);
	shared_add(&run.samples, htally_poll(run.fix.tally, NULL));
	shared_add(&run.samples, htally_sample(run.fix.tally, NULL));
}

static void on_signal(int number)
{
	const struct htally_snapshot *snap;
	struct htally_row row;

	(void)number;
	work();
	shared_add(&run.signals, 1);
	if (htally_snapshot_take(run.fix.tally, run.memory,
				 htally_snapshot_size(run.fix.tally), &snap) ||
	    htally_snapshot_purpose(snap, run.fix.purpose, &row) ||
	    row.live < 3 * (int64_t)shared_get(&run.signals))
		shared_add(&run.faults, 1);
}

static void set_up(int number)
{
	const struct sigaction action = { .sa_handler = on_signal };

	run = (__typeof__(run)){ 0 };
	run.fix = fixture_simple(&run.clock, "history=2,max-cpus=2");
	run.memory = malloc(htally_snapshot_size(run.fix.tally));
	tap_require(run.memory && !sigaction(number, &action, NULL));
	htally_callback_add(run.fix.tally, 0, on_sample, NULL, NULL);
}

static void check(const char *how)
{
	const struct htally_row row =
		fixture_row(run.fix.tally, run.fix.purpose);

	tap_eq(row.live, 3 * (run.rounds + run.signals),
	       "%s: no count is lost in %d signals", how, (int)run.signals);
	tap_eq(run.faults, 0, "%s: samples are in order, and never nest", how);
	tap_eq(run.calls, run.samples, "%s: each ran its callback", how);
	fake_clock_advance(&run.clock, SEC);
	tap_ok(htally_poll(run.fix.tally, NULL), "%s: polls still fire", how);
	free(run.memory);
	htally_destroy(run.fix.tally);
}

static void timer_signals(void)
{
	const struct itimerval often = { { 0, 200 }, { 0, 200 } },
			       never = { 0 };

	set_up(SIGALRM);
	tap_require(!setitimer(ITIMER_REAL, &often, NULL));
	for (; shared_get(&run.signals) < 1000; run.rounds++) {
		struct htally_callback *handle;
		uint64_t calls = 0;

		work();
		tap_require(!htally_read_begin(run.fix.tally));
		htally_read_end(run.fix.tally);
		tap_require(!htally_callback_add(run.fix.tally, 1,
						 fixture_count_calls, &calls,
						 &handle));
		htally_callback_remove(handle);
	}
	tap_require(!setitimer(ITIMER_REAL, &never, NULL));
	signal(SIGALRM, SIG_IGN);
	check("timer");
}

#ifdef CAN_STEP
static void every_instruction(void)
{
	set_up(SIGTRAP);
	toggle_stepping();
	work();
	htally_set_interval(run.fix.tally, SEC);
	htally_reset_peaks(run.fix.tally);
	toggle_stepping();
	run.rounds = 1;
	if (run.signals)
		check("every instruction");
	else
		tap_skip("this emulator has no trap flag");
}
#else
static void every_instruction(void)
{
	tap_skip("single steps need x86-64 or arm64, and no sanitizer");
}
#endif

static void all_tests(void)
{
	timer_signals();
	every_instruction();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
