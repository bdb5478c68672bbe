// SPDX-License-Identifier: MIT
/*
 * Bytes by kind of object, and the heap's size.
 *
 * The collector tells nobody what it frees, so after a collection we take off
 * whatever is not still there. To count the survivors costs a good part of
 * what marking them did, and is done as often as the budget allows. Otherwise
 * a kind keeps as much as its pages in use could hold. That never takes off too
 * much, which matters because counters can't go back.
 */
#include "hosts/boehm/boehm.h"

#include <time.h>

#define NS_PER_S UINT64_C(1000000000)
/* Of the budget option. */
#define WALK_SHARE 0.5
/* Walks may run this far ahead of the budget, so that small heaps get all. */
#define ADVANCE_NS UINT64_C(1000000)
/* The hooks miss a little by design; warn if it is over half, and this much. */
#define UNSEEN_WARN_BYTES (UINT64_C(1) << 20)

const char *const kind_names[KINDS] = {
	"atomic", "normal", "uncollectable", "atomic-uncollectable", "custom",
};

struct htally_space *ledger_space;
struct htally_purpose *ledger_purposes[KINDS];

static struct htally_gauge *survived, *survived_age;
static struct amount held[KINDS]; /* added less removed */
static uint64_t seen;
static bool counting;
static double rest; /* time between walks, for each unit spent in one */

/* Under the allocator lock. */
static uint64_t mapped, rested_ns, age;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

int ledger_start(struct htally *tally, const struct htally_opts *opts)
{
	int err = htally_space_add(tally, "gc", 1, &ledger_space);

	counting = opts->exact != HTALLY_SWITCH_OFF;
	if (err || !counting)
		return err;
	for (size_t kind = 0; !err && kind < KINDS; kind++)
		err = htally_purpose_add(ledger_space, kind_names[kind],
					 &ledger_purposes[kind]);
	if (!err)
		err = htally_gauge_add(tally, "survived", &survived);
	if (!err)
		err = htally_gauge_add(tally, "survived-age", &survived_age);
	if (opts->budget_ppm != HTALLY_OFF)
		rest = 1e6 / (WALK_SHARE * (double)opts->budget_ppm);
	return err ? err : pages_start();
}

static void add(enum kind kind, uint64_t bytes, uint64_t objects)
{
	htally_local_alloc_batch(preload_counters(), ledger_purposes[kind],
				 bytes, objects);
	/*
	 * [held] Pairs with take(). Without it these bytes could be counted as
	 * freed before they were counted as allocated. arm64: LDADDL.
	 */
	__atomic_add_fetch(&held[kind].bytes, bytes, __ATOMIC_RELEASE);
	__atomic_add_fetch(&held[kind].objects, objects, __ATOMIC_RELEASE);
}

void ledger_add(int kind, const void *first, size_t size, size_t objects)
{
	if (!counting)
		return;
	pages_note(first);
	add(kind_of(kind), size * objects, objects);
	__atomic_add_fetch(&seen, size * objects, __ATOMIC_RELAXED);
}

/* Takes up to @most from a word, leaving at least @least. */
static uint64_t take(uint64_t *word, uint64_t most, uint64_t least)
{
	uint64_t old = load(word), taken;

	do {
		taken = old > least ? old - least : 0;
		taken = taken < most ? taken : most;
		/*
		 * [held] Pairs with add(), or our free could be counted before
		 * its allocation. arm64: CASA.
		 */
	} while (taken && !__atomic_compare_exchange_n(word, &old, old - taken,
						       true, __ATOMIC_ACQUIRE,
						       __ATOMIC_RELAXED));
	return taken;
}

/* It may be one that we never saw, or that GC_realloc() grew in place. */
void ledger_free(const void *object)
{
	enum kind kind;
	size_t size;

	if (!counting)
		return;
	kind = kind_of(gc.get_kind_and_size(object, &size));
	htally_count_free_batch(ledger_purposes[kind],
				take(&held[kind].bytes, size, 0),
				take(&held[kind].objects, 1, 0));
}

static void lower(enum kind kind, const struct amount *to)
{
	htally_count_free_batch(
		ledger_purposes[kind],
		take(&held[kind].bytes, UINT64_MAX, to->bytes),
		take(&held[kind].objects, UINT64_MAX, to->objects));
}

static uint64_t shortfall(const uint64_t *word, uint64_t truth)
{
	const uint64_t value = load(word);

	return truth > value ? truth - value : 0;
}

/* The collector's own tables pass no hook, and are first seen here. */
static void set_survivors(const struct amount live[KINDS])
{
	uint64_t bytes = 0;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		add(kind, shortfall(&held[kind].bytes, live[kind].bytes),
		    shortfall(&held[kind].objects, live[kind].objects));
		lower(kind, &live[kind]);
		bytes += live[kind].bytes;
	}
	htally_gauge_set(survived, (int64_t)bytes);
	age = 0;
}

static void charge(uint64_t start)
{
	const uint64_t advance = (uint64_t)(rest * ADVANCE_NS);
	const uint64_t earliest = start > advance ? start - advance : 0;

	rested_ns = rested_ns > earliest ? rested_ns : earliest;
	rested_ns += (uint64_t)(rest * (double)(now_ns() - start));
}

void ledger_settle_locked(struct htally_census_writer *census)
{
	struct amount amounts[KINDS] = { 0 };
	const uint64_t start = now_ns();

	if (census)
		walk_locked(amounts, census);
	if (!counting)
		return;
	if (census) {
		set_survivors(amounts);
	} else if (start >= rested_ns) {
		walk_locked(amounts, NULL);
		set_survivors(amounts);
		charge(start);
	} else {
		pages_bound_locked(amounts);
		for (enum kind kind = 0; kind < KINDS; kind++)
			lower(kind, &amounts[kind]);
		age++;
	}
	htally_gauge_set(survived_age, (int64_t)age);
}

void ledger_heap_locked(const struct GC_prof_stats_s *stats)
{
	const uint64_t bytes = stats->heapsize_full - stats->unmapped_bytes;

	htally_mapped_set(ledger_space, bytes);
	store(&mapped, bytes);
}

static void *follow_locked(void *out)
{
	struct GC_prof_stats_s *stats = out;

	*stats = libgc_stats_locked();
	ledger_heap_locked(stats);
	htally_gc_reserved(preload_tally, pages_used(stats),
			   pages_total(stats));
	return NULL;
}

void ledger_follow_heap(void)
{
	struct GC_prof_stats_s stats;

	if (unlikely(gc.get_heap_size() != load(&mapped)))
		gc.call_with_alloc_lock(follow_locked, &stats);
}

void ledger_stop(void)
{
	struct GC_prof_stats_s stats;
	uint64_t total;

	gc.call_with_alloc_lock(follow_locked, &stats);
	total = stats.allocd_bytes_before_gc + stats.bytes_allocd_since_gc;
	if (counting && total > UNSEEN_WARN_BYTES && load(&seen) < total / 2)
		preload_warn(
			"only %d%% of the allocated bytes were seen, so totals and samples fall short: was libgc linked with -Bsymbolic, or built without threads?",
			(int)(100 * load(&seen) / total));
}
