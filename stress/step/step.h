/* SPDX-License-Identifier: MIT */
/*
 * Wait-freedom, shown. A host process has two threads. The victim stops after
 * each instruction of one call. At a stop, the host's parent reads the
 * recording, and then the bystander makes a call of every kind.
 *
 * Each call is played twice. In the calm play the others act only where the
 * victim has changed shared memory, since elsewhere they would find the same
 * state again, and the bystander's instructions are counted. In the crowded
 * play they act at every stop, at full speed, so the victim loses its races.
 */
#ifndef STRESS_STEP_STEP_H
#define STRESS_STEP_STEP_H

#include "tests/lib/fixture.h"

#define RECORDING "stepped.htr"
#define HISTORY 4
#define CPUS_WITH_CELLS 2
#define SAMPLES_MAX 65536

enum actor {
	VICTIM,
	BYSTANDER,
	ACTORS
};

enum call {
	CALL_COUNT_ALLOC,
	CALL_COUNT_FREE,
	CALL_LOCAL_INIT,
	CALL_LOCAL_ALLOC,
	CALL_LOCAL_FREE,
	CALL_READ_LIVE,
	CALL_SET_LEVEL,
	CALL_POLL_EARLY,
	CALL_POLL_DUE,
	CALL_PUBLISH,
	CALL_LIMIT,
	CALL_GC_REQUEST,
	CALL_GC_START,
	CALL_GC_END,
	CALL_GC_RESERVED,
	CALL_GC_START_AS,
	CALL_GC_END_AS,
	CALL_GC_ALLOCATED,
	CALL_DESCRIBE,
	CALL_ALLOC_SAMPLE,
	CALL_FREE_SAMPLE,
	CALL_RESIZE, /* of another object, at a site that labels share */
	CALL_PIN,
	CALLS
};

enum plant {
	PLANT_NONE,
	PLANT_SPIN_LOCK,      /* around each call */
	PLANT_MUTEX,	      /* the same */
	PLANT_NO_RESTART,     /* a stop doesn't abort a restartable sequence */
	PLANT_SLOT_SEQUENCE,  /* a ring slot never reads as being written */
	PLANT_EVENT_SEQUENCE, /* nor does an event's */
};

struct scene {
	enum call call; /* the victim's */
	bool rseq;
	bool crowded;
	enum plant plant;
};

/* What the host has done, by its own account. Its parent shares it. */
struct ledger {
	struct scene scene;
	uint64_t begun[ACTORS][CALLS];
	uint64_t ended[ACTORS][CALLS];
	uint64_t published;	       /* the last sample given to a callback */
	uint64_t digests[SAMPLES_MAX]; /* of each, as the callback saw it */
	uint64_t crossings;	       /* given to a callback */

	uint64_t stops;
	uint64_t stops_in_rseq;
	uint64_t stops_counted;	 /* at which the bystander was stepped too */
	uint64_t first_sample;	 /* the longer one, in instructions */
	uint64_t longest[CALLS]; /* of the other calls */
	char fault[160];
};

extern struct ledger *ledger;

/* Notes what is wrong in the ledger, and ends the host. */
void host_fail(const char *fault) __attribute__((noreturn));

/* calls.c: what the two threads do. */
struct call_kind {
	const char *name;
	uint64_t bound; /* in instructions */
};

extern const struct call_kind call_kinds[CALLS];
extern const uint64_t units_of[ACTORS];
extern const char *const type_of[ACTORS];
extern struct htally *tally;

#define MAPPED 1000000
#define OBJECT_SIZE 4800
#define GROWTH 800
#define RESIZED_TYPE "resized"
/* For a thread's first allocation sample, which reads the unwind tables. */
#define FIRST_SAMPLE_BOUND 60000

void calls_set_up(void);
void calls_join(enum actor actor);
/* Makes a call, between stepping_begin() and stepping_end(). */
void calls_make(enum actor actor, enum call call);
uint64_t digest_of(const struct htally_snapshot *snap);
bool event_is_whole(const struct htally_event *event);

/* host.c: runs the ledger's scene. It asks for reads on @line, a socket. */
void host_run(int line) __attribute__((noreturn));
void stepping_begin(void);
void stepping_end(void);

/* rseq.c: stops inside a restartable sequence, which a step would abort. */
#define NO_BREAKPOINTS "this system doesn't let a program patch its code"

/* At each step of a rehearsal. */
void rseq_enter_again(uintptr_t *ip);
bool rseq_holds(uintptr_t ip);
/* False past the last place that the rehearsal found. */
bool rseq_break_at(uint32_t nth);
bool rseq_break_is_set(void);
void rseq_leave_break(uintptr_t *ip);

/* memory.c: all that the two threads share. */
void memory_find(void);
void memory_keep(void);
bool memory_changed(void);
/* Zeroed memory that these three pass over. */
void *memory_apart(size_t size);

/* reader.c: each returns NULL, or what is wrong. */
void reader_start(void);
const char *reader_check(void);
const char *reader_finish(void);

#endif
