// SPDX-License-Identifier: MIT
/*
 * The two threads, and what happens at a stop. They step themselves with the
 * trap flag, which unlike ptrace() costs no context switch for an instruction.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

#include "sampler/instance/instance.h"
#include "stress/step/step.h"
#include "tests/lib/stepping.h"
#include "tests/lib/threads.h"

#ifdef CAN_STEP_FAR
#define STACK_SIZE (512 << 10)
#define TIME_LIMIT_S 600
/* Enough for every ring to wrap, and for the timeline to merge. */
#define WARM_UP 40
/* So that a planted lock fails by waiting, and not by its own length. */
#define PLANT_ALLOWANCE 500

enum pace {
	FULL_SPEED,
	COUNTED,   /* each instruction counts against the call's bound */
	STOPPED,   /* and is followed by a stop */
	REHEARSED, /* see rseq.c */
};

static int to_reader, to_bystander[2];
static __thread enum pace pace;
static __thread uint64_t steps, bound;

void host_fail(const char *fault)
{
	snprintf(ledger->fault, sizeof(ledger->fault), "%s", fault);
	_exit(1);
}

void stepping_begin(void)
{
	if (pace != FULL_SPEED)
		toggle_stepping();
}

void stepping_end(void) __attribute__((alias("stepping_begin")));

/* Sends a byte, and returns the answer. */
static char ask(int fd, char byte)
{
	if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
		_exit(1);
	return byte;
}

/* The reader sees what it would if the writer never marked its slot. */
static void ask_reader(void)
{
	const struct htally_events *events = &tally->gc.collections;
	const enum plant plant = ledger->scene.plant;
	unsigned int *slot = NULL;
	uint64_t *event = NULL;

	for (uint32_t i = 0; i < HISTORY + HTALLY_RING_SPARES; i++)
		if (plant == PLANT_SLOT_SEQUENCE &&
		    tally->ring.slots[i].header->sequence.sequence % 2)
			slot = &tally->ring.slots[i].header->sequence.sequence;
	for (uint32_t i = 0; i < events->slots; i++)
		if (plant == PLANT_EVENT_SEQUENCE &&
		    events->section->slots[i].sequence % 2)
			event = &events->section->slots[i].sequence;
	if (slot)
		++*slot;
	if (event)
		++*event;
	ask(to_reader, 0);
	if (slot)
		--*slot;
	if (event)
		--*event;
}

static void stop(void)
{
	ledger->stops++;
	if (ledger->scene.crowded) {
		ask_reader();
		ask(to_bystander[0], FULL_SPEED);
	} else if (memory_changed()) {
		ledger->stops_counted++;
		ask_reader();
		ask(to_bystander[0], COUNTED);
		memory_keep();
	}
}

static void count_step(const uint8_t *next)
{
	if (++steps > bound)
		host_fail("a call passed its bound");
	if (next[0] == 0x0f && next[1] == 0x05)
		host_fail("a call made a system call");
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t *ip = (uintptr_t *)&registers[REG_RIP];

	(void)number;
	(void)info;
	if (rseq_break_is_set()) {
		rseq_leave_break(ip);
		ledger->stops_in_rseq++;
		stop();
	} else if (pace == REHEARSED) {
		rseq_enter_again(ip);
		if (ledger->scene.plant == PLANT_NO_RESTART && rseq_holds(*ip))
			stop();
	} else {
		count_step((const uint8_t *)*ip);
		if (pace == STOPPED)
			stop();
	}
}

static void make(enum actor actor, enum call call, enum pace how)
{
	const bool first =
		call == CALL_ALLOC_SAMPLE && !ledger->begun[actor][call];
	uint64_t *longest =
		first ? &ledger->first_sample : &ledger->longest[call];

	pace = how;
	steps = 0;
	bound = first ? FIRST_SAMPLE_BOUND : call_kinds[call].bound;
	if (ledger->scene.plant != PLANT_NONE)
		bound += PLANT_ALLOWANCE;
	calls_make(actor, call);
	*longest = MAX_OF(*longest, steps);
}

static void *bystander(void *unused)
{
	char how;

	calls_join(BYSTANDER);
	while (read(to_bystander[1], &how, 1) == 1) {
		for (enum call call = 0; call < CALLS; call++)
			make(BYSTANDER, call, (enum pace)how);
		tap_require(write(to_bystander[1], &how, 1) == 1);
	}
	return unused;
}

static void stop_in_rseq(enum call call)
{
	make(VICTIM, call, REHEARSED);
	for (uint32_t nth = 0; rseq_break_at(nth); nth++)
		/* Preemption may abort the sequence before the breakpoint. */
		while (rseq_break_is_set())
			make(VICTIM, call, FULL_SPEED);
}

/* The longest publication is one that merges the timeline. */
static void stop_in_merge(void)
{
	const struct htally_timeline *timeline = &tally->timeline;
	const size_t size =
		htally_snapshot_data_size(htally_names_count(&tally->names));
	uint64_t merges;

	while (timeline->to_skip ||
	       timeline->used + size <= timeline->area_size)
		make(VICTIM, CALL_PUBLISH, FULL_SPEED);
	merges = timeline->merges;
	memory_keep();
	make(VICTIM, CALL_PUBLISH, STOPPED);
	if (timeline->merges == merges)
		host_fail("the timeline did not merge");
}

static void *victim(void *unused)
{
	const enum call call = ledger->scene.call;

	calls_join(VICTIM);
	/* The very first sample finds the unwinder's cache empty. */
	if (call == CALL_ALLOC_SAMPLE && !ledger->scene.crowded)
		ask(to_bystander[0], COUNTED);
	for (int round = 0; round < WARM_UP; round++)
		ask(to_bystander[0], FULL_SPEED);
	if (call == CALL_GC_END || call == CALL_FREE_SAMPLE)
		make(VICTIM, call - 1, FULL_SPEED);
	if (call == CALL_LOCAL_ALLOC || call == CALL_LOCAL_FREE)
		make(VICTIM, CALL_LOCAL_INIT, FULL_SPEED);
	memory_find();
	if (call == CALL_PUBLISH && !ledger->scene.crowded)
		stop_in_merge();
	else
		make(VICTIM, call, STOPPED);
	if (call == CALL_COUNT_ALLOC || call == CALL_COUNT_FREE)
		stop_in_rseq(call);
	/* The row that it took must be its own. */
	if (call == CALL_LOCAL_INIT)
		make(VICTIM, CALL_LOCAL_ALLOC, STOPPED);
	ask_reader();
	return unused;
}

static pthread_t start(void *(*fn)(void *arg))
{
	pthread_attr_t attributes;
	pthread_t thread;

	tap_require(!pthread_attr_init(&attributes) &&
		    !pthread_attr_setstack(&attributes,
					   memory_apart(STACK_SIZE),
					   STACK_SIZE) &&
		    !pthread_create(&thread, &attributes, fn, NULL));
	pthread_attr_destroy(&attributes);
	return thread;
}

void host_run(int line)
{
	const struct sigaction action = { .sa_sigaction = on_trap,
					  .sa_flags = SA_SIGINFO };

	to_reader = line;
	tap_require(!sigaction(SIGTRAP, &action, NULL) &&
		    !socketpair(AF_UNIX, SOCK_STREAM, 0, to_bystander));
	alarm(TIME_LIMIT_S);
	calls_set_up();
	start(bystander);
	/* A scene may outlast thread_join()'s patience; the alarm ends a hang. */
	tap_require(!pthread_join(start(victim), NULL));
	_exit(0);
}
#else
void host_fail(const char *fault)
{
	tap_bail("%s", fault);
}

void stepping_begin(void)
{
}

void stepping_end(void)
{
}

void host_run(int line)
{
	_exit(line);
}
#endif
