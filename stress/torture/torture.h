/* SPDX-License-Identifier: MIT */
/*
 * Everything at once, against an oracle. See docs/testing.md.
 *
 * The supervisor forks a host for each round, and is its outside reader. In the
 * host, workers act at random, while the main thread signals, stops, moves and
 * replaces them. All of these share one struct round.
 */
#ifndef STRESS_TORTURE_TORTURE_H
#define STRESS_TORTURE_TORTURE_H

#define HTALLY_DELAY_HOOKS 1

#include <heaptally/heaptally.h>
#include <inttypes.h>
#include <pthread.h>

#include "lib/clock.h"
#include "lib/delay.h"
#include "tests/lib/rng.h"

#define MS UINT64_C(1000000)
#define WORKERS 6
#define TYPES 48
#define LABELS 6 /* the first is none */
#define PRINTS 4096
#define PINNED 256
#define MAPPED_PAGES 256
#define NAME_SIZE 32

#ifdef HTALLY_NO_CENSUS
#define WITH_CENSUS false
#else
#define WITH_CENSUS true
#endif

enum counter {
	COUNTER_SOURCE, /* and so its space */
	COUNTER_PULSE,	/* each holder frees before it allocates again */
	COUNTER_HOT,
	COUNTER_LATE, /* this and the rest are registered during the round */
	COUNTERS = 24,
};

/* A worker and its signal handler may each hold one pulse. */
#define PULSE INT64_C(100)
#define PULSE_MAX (PULSE * 2 * (WORKERS + 1))

/* Cumulative figures: four for each counter, then those of the instance. */
enum figure {
	FIGURE_ADDED,
	FIGURE_ADDED_CALLS,
	FIGURE_REMOVED,
	FIGURE_REMOVED_CALLS,
	FIGURES_PER_COUNTER,
	FIGURE_GC_REQUESTS = COUNTERS * FIGURES_PER_COUNTER,
	FIGURE_GC_STARTS,
	FIGURE_GC_ENDS,
	FIGURE_GC_RECLAIMED,
	FIGURE_EVENTS,
	FIGURES,
};

struct figures {
	uint64_t of[FIGURES];
};

/* Bytes are in sixteenths, to which the profile rounds each weight. */
struct type_truth {
	uint64_t samples;
	uint64_t allocated;
	uint64_t live;
};

/* What a run must have done before it may pass. */
enum deed {
	DEED_COUNT,
	DEED_OWNED_COUNT,
	DEED_ROW_REFUSED,
	DEED_PURPOSE,
	DEED_POLL,
	DEED_DROP,
	DEED_CALLBACK_REMOVED,
	DEED_CALLBACK_REMOVED_ITSELF,
	DEED_CROSSING,
	DEED_LIMIT_REMOVED,
	DEED_INSTANCE,
	DEED_READ,
	DEED_LAPPED,
	DEED_CAPTURE,
	DEED_OUTSIDE_READ,
	DEED_SETTING,
	DEED_ALLOC_SAMPLE,
	DEED_SPARE,
	DEED_SLICE,
	DEED_RESIZE,
	DEED_MOMENT,
	DEED_FAILURE,
	DEED_SWEEP,
	DEED_PIN,
	DEED_MAPPING,
	DEED_EVENT,
	DEED_CENSUS,
	DEED_CENSUS_TURN,
	DEED_CENSUS_REQUEST,
	DEED_THREAD,
	DEED_MIGRATION,
	DEED_SIGNAL,
	DEED_STOP,
	DEED_FORK,
	DEED_KILL,
	DEED_SETTLED,
	DEEDS,
};

struct round {
	/* Drawn from the seed. */
	uint64_t seed;
	char options[HTALLY_PATH_SIZE];
	char path[HTALLY_PATH_SIZE]; /* of the recording; empty for none */
	bool sample_all;
	bool turns;
	bool rcu;
	bool kill;
	uint8_t delay_bits[HTALLY_DELAY_POINTS]; /* one delay in 2^n passes */

	bool running;
	bool stopping;
	bool rseq;
	bool failed;
	bool explained;
	char failure[400];
	uint64_t ambush; /* see delays.c */
	uint64_t deeds[DEEDS];
	uint64_t delays[HTALLY_DELAY_POINTS];

	/* The oracle. Each call adds to @begun first, and to @done after. */
	struct figures begun;
	struct figures done;
	struct type_truth types[TYPES];
	struct type_truth labels[LABELS + 1]; /* the last is the overflow */
	uint32_t pinned[PINNED];	      /* see pins.c */
	uint32_t mapped[MAPPED_PAGES];	      /* see mappings.c */
	uint64_t outlines;
	uint64_t failures;
	uint64_t handlers_failures; /* which may go unreported */
	uint64_t samples;
	uint64_t published;
	uint64_t crossings;
	uint64_t prints[PRINTS]; /* a sample's number, and a hash of it */
	uint64_t batches;	 /* of census pages */
};

/* One thread's state. A new worker takes over from the one that exited. */
struct actor {
	uint32_t seat;
	struct rng rng;
	uint32_t in_handler; /* or in a stopped world: wait-free calls only */
	uint32_t type;	     /* of the allocation at hand */
	bool in_callback;
	bool filling; /* a slot of the ring; other sums must not spring the ambush */
	struct htally_local local;
	struct htally_thread thread;
	struct htally_bump bump;
	struct htally_countdown countdown;
	struct htally_cursor cursor;
	struct htally_census_walker walker;
};

extern struct round *this_round;
extern struct htally *tally;
extern __thread struct actor *self;
/* A host's child shares this_round, but is no part of its truth. */
extern bool in_child;

static inline uint64_t below(uint64_t limit)
{
	return rng_below(&self->rng, limit);
}

static inline bool one_in(uint64_t odds)
{
	return !below(odds);
}

static inline void did(enum deed deed)
{
	add_relaxed(&this_round->deeds[deed], 1);
}

/* A label's name is its number's digit. */
static inline uint32_t label_named(const char *name)
{
	return *name == '[' ? LABELS : *name ? (uint32_t)(*name - '0') : 0;
}

static inline uint64_t stat_of(const struct htally_recording *recording,
			       enum htally_stat stat)
{
	return htally_snapshot_stat(htally_recording_current(recording), stat);
}

static inline uint64_t now_ns(void)
{
	return htally_system_ns(CLOCK_MONOTONIC);
}

/* oracle.c */
void fail(const char *fmt, ...) __printf(1, 2);
#define expect(cond, ...) ((cond) ? (void)0 : fail(__VA_ARGS__))
#define must(call) expect(!(call), "%s:%d: %s", __FILE__, __LINE__, #call)
void truth_begin(uint32_t figure, uint64_t amount);
void truth_done(uint32_t figure, uint64_t amount);
/* What any later look must include. */
void truth_floor(struct figures *floor);
void check_figure(const char *what, uint64_t got, uint32_t figure,
		  const struct figures *floor);
/* @floor may be NULL, for a snapshot of unknown age. */
void check_snapshot(const struct htally_snapshot *snap,
		    const struct figures *floor);
void note_sample(const struct htally_snapshot *snap);
/* Returns a hash of its contents. */
uint32_t check_published(const struct htally_snapshot *snap, const char *where);

/* inspect.c; @settled says that no call is under way. */
void act_capture(void);
void check_settled(void);
void outside_read(bool settled);
void outside_read_history(void);
void outside_request(void);

/* profile.c */
void check_profile(const struct htally_recording *recording, bool settled);

/* delays.c */
void nap_us(uint64_t us);
void dawdle(void);
void delay_at(enum htally_delay_point point);

/* counting.c */
extern struct htally_space *space;
void counting_start(void);
struct htally_purpose *purpose_of(uint32_t counter);
/* Allocates or maps what is never given back. */
void count_for_good(uint32_t counter, uint64_t units);
void act_count(void);
void act_local(void);
void act_live(void);
void act_pulse(void);
void act_burst(void);
void act_register(void);
void act_guest(void);

/* sampling.c */
void sampling_start(void);
/* Around each callback that runs under the token. */
void enter_callback(void *ctx);
void leave_callback(void);
void act_poll(void);
void act_take(void);
void act_callbacks(void);
void act_read(void);

/* limits.c */
void limits_start(void);
void act_limit_set(void);
void act_limits(void);
void check_crossings(const struct htally_recording *recording, bool settled);

/* heap.c */
void heap_start(void);
void heap_enter(void);
void type_name(uint32_t type, char *name);
uint32_t type_id(uint32_t type);
uint32_t type_depth(uint32_t type);
/* The size of each of its objects is a multiple of this. */
uint64_t type_grain(uint32_t type);
void act_failure(void);
void act_own_object(void);
void act_shared_object(void);
void act_alloc_callback(void);
void sweep_own_objects(void);

/* mappings.c */
void act_map(void);
void check_mappings(const struct htally_recording *recording, bool settled);

/* pins.c */
void act_pin(void);
void check_pins(const struct htally_recording *recording, bool settled);

/* collector.c */
void collector_start(void);
void act_event(void);
void act_collect(void);
void act_turn(void);
void check_event(const struct htally_event *event);
/* Returns the number of its oldest batch of pages. */
uint64_t check_census(const struct htally_census *census);

/* forks.c */
void act_name(void);
void act_fork(void);

/* host.c; returns the exit status. */
int host_run(void);

/* round.c; this_round starts zeroed, and ends with the outcome. */
void round_run(uint64_t seed, uint64_t number, const char *path,
	       const char *options);

#endif
