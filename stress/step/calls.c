// SPDX-License-Identifier: MIT
/* The calls that both threads make, with values that a reader can check. */
#include <stdio.h>
#include <string.h>

#include "sampler/instance/instance.h"
#include "stress/step/step.h"
#include "tests/lib/rng.h"

/* docs/testing.md states these. */
const struct call_kind call_kinds[CALLS] = {
	[CALL_COUNT_ALLOC] = { "count an allocation", 200 },
	[CALL_COUNT_FREE] = { "count a free", 200 },
	[CALL_LOCAL_INIT] = { "release a local and take a row", 200 },
	[CALL_LOCAL_ALLOC] = { "count an allocation on a local", 200 },
	[CALL_LOCAL_FREE] = { "count a free on a local", 200 },
	[CALL_READ_LIVE] = { "read one purpose", 1000 },
	[CALL_SET_LEVEL] = { "set a level", 1000 },
	[CALL_POLL_EARLY] = { "poll, not due", 200 },
	[CALL_POLL_DUE] = { "poll, due", 20000 },
	[CALL_PUBLISH] = { "publish", 20000 },
	[CALL_LIMIT] = { "set a limit, and fire it by a poll", 20000 },
	[CALL_GC_REQUEST] = { "GC request", 2000 },
	[CALL_GC_START] = { "GC start", 2000 },
	[CALL_GC_END] = { "GC end", 2000 },
	[CALL_GC_RESERVED] = { "GC reserved pages", 2000 },
	[CALL_GC_START_AS] = { "GC start of a kind", 2000 },
	[CALL_GC_END_AS] = { "GC end of a kind", 2000 },
	[CALL_GC_ALLOCATED] = { "GC allocated bytes", 200 },
	[CALL_DESCRIBE] = { "set a title, and note a child", 2000 },
	[CALL_ALLOC_SAMPLE] = { "allocation sample", 9000 },
	[CALL_FREE_SAMPLE] = { "free a sample", 5000 },
	[CALL_RESIZE] = { "label and resize", 9000 },
	[CALL_PIN] = { "remove and add a pinning object", 9000 },
};

/* Every part of a word changes with each count. */
const uint64_t units_of[ACTORS] = { 0x010101010101, 0x030507090b0d };
const char *const type_of[ACTORS] = { "victim", "bystander" };

struct htally *tally;
static struct htally_space *space;
static struct htally_limit *limit;
static struct htally_purpose *purpose, *owned, *level;
static struct htally_local locals[ACTORS];
static struct fake_clock now;
static struct htally_thread threads[ACTORS], resizers[ACTORS];
static struct htally_gc_cycle cycles[ACTORS];
static struct htally_gc_kind *gc_kind;
static pthread_spinlock_t spin_lock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct arguments {
	enum actor actor;
	uint64_t total; /* an event's other values follow from it */
	uint64_t reserved;
	char reason[HTALLY_GC_REASON_SIZE];
};

static uint64_t mix(uint64_t digest, uint64_t value)
{
	return rng_next(&(struct rng){ digest ^ value });
}

/* Not `high`, which the timeline raises as it merges. */
uint64_t digest_of(const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };
	uint64_t digest = 0;

	for (int stat = 0; stat <= HTALLY_STAT_OUTLINE_SAMPLES; stat++)
		digest = mix(digest, htally_snapshot_stat(snap, stat));
	while (htally_snapshot_next(snap, &row)) {
		digest = mix(mix(digest, row.added), row.removed);
		digest = mix(mix(digest, row.added_calls), row.removed_calls);
		digest = mix(digest, (uint64_t)row.peak);
	}
	return digest | 1;
}

/* Callbacks are outside the contract. */
static void on_sample(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	uint64_t sample;

	(void)ctx;
	(void)arg;
	stepping_end();
	sample = htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);
	if (sample >= SAMPLES_MAX)
		host_fail("the ledger is full");
	ledger->digests[sample] = digest_of(snap);
	ledger->published = sample;
	stepping_begin();
}

static void on_limit(int64_t live, void *ctx, void *arg)
{
	(void)live;
	(void)ctx;
	(void)arg;
	ledger->crossings++;
}

/* The poke stands for time, whose passing would make a sample due as well. */
static bool fire_limit(uint64_t number)
{
	const uint64_t before = ledger->crossings;

	htally_limit_set(limit, 1 + (int64_t)(number % MAPPED));
	htally_schedule_poke(&tally->schedule);
	htally_poll(tally, NULL);
	/* The bystander may have changed the victim's limit in mid-check. */
	return ledger->crossings > before || ledger->scene.call == CALL_LIMIT;
}

void calls_set_up(void)
{
	char options[400];

	snprintf(options, sizeof(options),
		 "record=%s,history=%d,rseq=%d,timeline=8,events=8,max-cpus=%d,"
		 "max-purposes=3,max-spaces=1,max-sources=1,max-gauges=1,"
		 "max-locals=2,"
		 "sample-bytes=all,stack-depth=16,max-sites=8,max-live=64,"
		 "stack-space=4K,string-space=24K,max-labels=4,seed=1,"
		 "pins=%s,pin-space=1",
		 RECORDING, HISTORY, ledger->scene.rseq, CPUS_WITH_CELLS,
		 ledger->scene.call == CALL_PIN ? "all" : "off");
	tally = fixture_new(&now, options);
	space = fixture_space(tally, "heap", 1);
	purpose = fixture_purpose(space, "objects");
	tap_require(!htally_gc_kind_add(tally, "minor", &gc_kind));
	owned = fixture_purpose(space, "owned");
	level = fixture_purpose(space, "level");
	tap_require(!htally_callback_add(tally, 0, on_sample, NULL, NULL) &&
		    !pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE));
	htally_count_map(space, MAPPED);
	tap_require(!htally_space_limit_add(space, INT64_MAX, on_limit, NULL,
					    &limit));
	htally_poll(tally, NULL);
}

static void walk(struct htally_walk *frames, void *arg)
{
	(void)arg;
	htally_walk_frame_n(frames, "resize", 6, NULL, 0, 0);
}

void calls_join(enum actor actor)
{
	tap_require(!htally_thread_init(&threads[actor], tally));
	htally_thread_init_bare(&resizers[actor], tally);
	htally_thread_set_walker(&resizers[actor], walk, NULL);
}

static void describe_event(uint64_t total, struct arguments *args)
{
	args->total = total;
	args->reserved = mix(0, total) >> 32;
	memset(args->reason, 'a' + (int)(total % 23), sizeof(args->reason) - 1);
	args->reason[sizeof(args->reason) - 1] = 0;
}

bool event_is_whole(const struct htally_event *event)
{
	const bool request = event->kind == HTALLY_EVENT_GC_REQUEST;
	const uint64_t call = event->total_pages % CALLS;
	const uint64_t plain = call == CALL_GC_START_AS ? CALL_GC_START :
			       call == CALL_GC_END_AS	? CALL_GC_END :
							  call;
	struct arguments args;

	describe_event(event->total_pages, &args);
	return event->reserved_pages == args.reserved &&
	       event->kind - HTALLY_EVENT_GC_REQUEST ==
		       plain - CALL_GC_REQUEST &&
	       !strcmp(event->gc_kind, call == plain ? "" : "minor") &&
	       !strcmp(event->reason, request ? args.reason : "") &&
	       !strcmp(event->space, request ? "heap" : "");
}

static void tell_of_gc(enum call call, const struct arguments *args)
{
	switch (call) {
	case CALL_GC_REQUEST:
		htally_gc_request(tally, space, args->reason, args->reserved,
				  args->total);
		break;
	case CALL_GC_START:
		htally_gc_start(tally, &cycles[args->actor], args->reserved,
				args->total);
		break;
	case CALL_GC_END:
		htally_gc_end(tally, &cycles[args->actor], args->reserved,
			      args->total);
		break;
	case CALL_GC_RESERVED:
		htally_gc_reserved(tally, args->reserved, args->total);
		break;
	/* Both threads share the instance's stack, and so race for it. */
	case CALL_GC_START_AS:
		htally_gc_start_as(tally, NULL, gc_kind, args->reserved,
				   args->total);
		break;
	case CALL_GC_END_AS:
		htally_gc_end_as(tally, NULL, gc_kind, args->total,
				 args->reserved, args->total);
		break;
	default:
		htally_gc_allocated(tally, args->reserved);
		break;
	}
}

/* The bystander takes turns with no label, so that it has a slice too. */
static void resize(enum actor actor, void *object)
{
	const struct htally_allocation grown = {
		.address = object,
		.size = OBJECT_SIZE,
		.type = htally_type_n(tally, RESIZED_TYPE,
				      strlen(RESIZED_TYPE)),
	};
	const bool labelled = ledger->begun[actor][CALL_RESIZE] % 2;

	htally_thread_set_label(&resizers[actor],
				labelled ? htally_label(tally, type_of[actor]) :
					   0);
	htally_resize_note(&resizers[actor], object, OBJECT_SIZE - GROWTH,
			   &grown);
}

/* It has two ends and an inside, and moves between two places. */
static void pin(enum actor actor)
{
	const uintptr_t size = 40000, base = (actor + 1) * (UINT64_C(1) << 32);
	const uint64_t turn = ledger->begun[actor][CALL_PIN];

	htally_pins_remove(tally, (void *)(base + (turn - 1) % 2 * size), size);
	htally_pins_add(&resizers[actor], (void *)(base + turn % 2 * size),
			size, NULL);
}

/* Returns false if a sample or a crossing that was asked for did not come. */
static __noinline bool enter_library(enum call call,
				     const struct arguments *args)
{
	const enum actor actor = args->actor;
	void *object = (void *)(uintptr_t)(0x10000 * (actor + 1));

	switch (call) {
	case CALL_COUNT_ALLOC:
		htally_count_alloc(purpose, units_of[actor]);
		break;
	case CALL_COUNT_FREE:
		htally_count_free(purpose, units_of[actor]);
		break;
	case CALL_LOCAL_INIT:
		htally_local_release(&locals[actor]);
		htally_local_init(&locals[actor], tally);
		break;
	case CALL_LOCAL_ALLOC:
		htally_local_alloc(&locals[actor], owned, units_of[actor]);
		break;
	case CALL_LOCAL_FREE:
		htally_local_free(&locals[actor], owned, units_of[actor]);
		break;
	case CALL_DESCRIBE:
		htally_set_title(tally, type_of[actor]);
		htally_note_deed(tally, HTALLY_DEED_CHILD, 0);
		break;
	case CALL_READ_LIVE:
		htally_purpose_live(owned);
		break;
	case CALL_SET_LEVEL:
		htally_purpose_set(level, args->reserved % 1000);
		break;
	case CALL_POLL_EARLY:
		htally_poll(tally, NULL);
		break;
	case CALL_POLL_DUE:
		return htally_poll(tally, NULL);
	case CALL_PUBLISH:
		htally_set_worker(tally, (int)actor);
		return htally_sample(tally, NULL);
	case CALL_LIMIT:
		return fire_limit(args->total);
	case CALL_GC_REQUEST ... CALL_GC_ALLOCATED:
		tell_of_gc(call, args);
		break;
	case CALL_ALLOC_SAMPLE:
		htally_alloc_note(&threads[actor], object, OBJECT_SIZE, purpose,
				  htally_type(tally, type_of[actor]));
		break;
	case CALL_PIN:
		pin(actor);
		break;
	case CALL_RESIZE:
		resize(actor, (char *)object + 0x8000);
		break;
	default:
		htally_free_note(tally, object);
	}
	return true;
}

static bool enter_library_locked(enum call call, const struct arguments *args)
{
	const bool spins = ledger->scene.plant == PLANT_SPIN_LOCK;
	bool done;

	tap_require(spins ? !pthread_spin_lock(&spin_lock) :
			    !pthread_mutex_lock(&mutex));
	done = enter_library(call, args);
	tap_require(spins ? !pthread_spin_unlock(&spin_lock) :
			    !pthread_mutex_unlock(&mutex));
	return done;
}

static bool is_out_of_place(enum actor actor, enum call call)
{
	if (actor == VICTIM)
		return false;
	if (call == CALL_POLL_EARLY)
		return tally->schedule.due <= now.now;
	/* It would take the due sample before the victim could. */
	return (call == CALL_POLL_DUE || call == CALL_LIMIT) &&
	       ledger->begun[VICTIM][CALL_POLL_DUE] >
		       ledger->ended[VICTIM][CALL_POLL_DUE] &&
	       !tally->token.holder;
}

void calls_make(enum actor actor, enum call call)
{
	const enum plant plant = ledger->scene.plant;
	const bool locked = plant == PLANT_SPIN_LOCK || plant == PLANT_MUTEX;
	const bool may_lose = tally->token.holder;
	struct arguments args = { .actor = actor };
	uint64_t number;
	bool done;

	if (is_out_of_place(actor, call))
		return;
	number = ++ledger->begun[actor][call];
	describe_event((number * ACTORS + actor) * CALLS + call, &args);
	if (call == CALL_POLL_DUE)
		fake_clock_advance(&now, SEC);
	if (locked) {
		stepping_begin();
		done = enter_library_locked(call, &args);
	} else {
		stepping_begin();
		done = enter_library(call, &args);
	}
	stepping_end();
	ledger->ended[actor][call]++;
	if (!done && !may_lose)
		host_fail(
			"nothing was sampled or fired, though the token was free");
}
