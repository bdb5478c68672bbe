// SPDX-License-Identifier: MIT
/*
 * Kinds, nesting, supplied pauses and told allocation. The model charges each
 * nanosecond and page to the innermost collection as it passes.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"

#define KINDS 3
#define TREES 200
#define GC(stat) HTALLY_STAT_GC_##stat

struct totals {
	uint64_t count, ns, longest_ns, pages;
};

static struct fake_clock now;
static struct htally *tally;
static struct htally_gc_kind *kinds[KINDS];
static const char *const names[KINDS] = { "minor", "full", "step" };

static struct totals by_kind[KINDS], all;
static uint64_t reserved = UINT64_C(1) << 40, started;
static struct {
	uint64_t outer, ns;
	int kind;
} truth[1 << 16];

static void set_up(const char *options)
{
	tally = fixture_new(&now, options);
	for (int i = 0; i < KINDS; i++)
		tap_require(!htally_gc_kind_add(tally, names[i], &kinds[i]));
}

static void charge(struct totals *totals, uint64_t ns, uint64_t pages,
		   uint64_t pause_ns)
{
	totals->count++;
	totals->ns += ns;
	totals->pages += pages;
	if (pause_ns > totals->longest_ns)
		totals->longest_ns = pause_ns;
}

/* NOLINTNEXTLINE(misc-no-recursion): so do the collections. */
static void collect(struct rng *rng, struct htally_gc_stack *stack,
		    uint64_t outer, int depth)
{
	const int kind = (int)rng_below(rng, KINDS);
	const bool told_late = rng_below(rng, 2);
	const uint64_t cycle = ++started, began = now.now;
	uint64_t ns = 0, pages = 0;

	tap_require(cycle < COUNT_OF(truth));
	htally_gc_start_as(tally, stack, kinds[told_late ? 0 : kind], reserved,
			   HTALLY_OFF);
	for (int i = 0; i < 2; i++) {
		const uint64_t more_ns = rng_below(rng, MSEC);
		const uint64_t more_pages = rng_below(rng, 100);

		if (depth < HTALLY_GC_DEPTH && rng_below(rng, 2))
			collect(rng, stack, cycle, depth + 1);
		fake_clock_advance(&now, more_ns);
		reserved -= more_pages;
		ns += more_ns;
		pages += more_pages;
	}
	htally_gc_end_as(tally, stack, told_late ? kinds[kind] : NULL,
			 HTALLY_GC_TIMED, reserved, HTALLY_OFF);
	truth[cycle].outer = outer;
	truth[cycle].ns = now.now - began;
	truth[cycle].kind = kind;
	charge(&by_kind[kind], ns, pages, ns);
	charge(&all, ns, pages, now.now - began);
}

static bool totals_are_right(const struct htally_snapshot *snap)
{
	static const enum htally_stat stats[] = { GC(COLLECTIONS), GC(PAUSE_NS),
						  GC(PAUSE_MAX_NS),
						  GC(RECLAIMED_PAGES) };
	bool right = !htally_snapshot_gc_kind(snap, KINDS);

	for (size_t i = 0; i <= KINDS; i++) {
		const struct totals *t = i < KINDS ? &by_kind[i] : &all;
		const uint64_t want[] = { t->count, t->ns, t->longest_ns,
					  t->pages };

		for (size_t j = 0; j < COUNT_OF(stats); j++)
			right &= want[j] ==
				 (i < KINDS ?
					  htally_snapshot_gc_stat(snap, i,
								  stats[j]) :
					  htally_snapshot_stat(snap, stats[j]));
	}
	for (size_t i = 0; right && i < KINDS; i++)
		right = !strcmp(htally_snapshot_gc_kind(snap, i), names[i]);
	return right;
}

static int check_in_child(void *arg)
{
	const bool right = captured_passes(tally, totals_are_right);

	(void)arg;
	htally_gc_end_as(tally, NULL, kinds[0], SEC, 0, 0);
	return !right;
}

static void against_the_model(void)
{
	static struct htally_gc_stack own;
	struct htally_recording *recording;
	const struct htally_event *event;
	struct rng rng = rng_new(1);
	uint64_t right = 0;

	set_up("record=model,events=65536");
	for (int i = 0; i < TREES; i++) {
		fake_clock_advance(&now, MSEC);
		collect(&rng, i % 2 ? &own : NULL, 0, 1);
	}
	tap_ok(totals_are_right(fixture_snapshot(tally)),
	       "a snapshot has the model's totals, by kind and in all");
	tap_eq(child_run(check_in_child, NULL), 0, "so has a child");
	recording = load("model");
	tap_ok(totals_are_right(htally_recording_current(recording)),
	       "and the recording, which the child left alone");
	for (size_t i = 0; (event = htally_recording_event(recording, i)); i++)
		right += event->outer_cycle == truth[event->cycle].outer &&
			 !strcmp(event->gc_kind,
				 names[truth[event->cycle].kind]) &&
			 !*event->reason &&
			 (event->kind == HTALLY_EVENT_GC_START ||
			  event->pause_ns == truth[event->cycle].ns);
	tap_eq(right, 2 * started,
	       "each event has its kind, pause and outer one");
	htally_recording_close(recording);
	htally_destroy(tally);
}

/* The first release's calls, @depth deep, with 1 ms and 1 page at each level. */
static void nest_plainly(struct htally_gc_cycle *cycle, uint64_t depth)
{
	for (uint64_t i = 0; i < depth; i++) {
		htally_gc_start(tally, cycle, 1000, 2000);
		fake_clock_advance(&now, MSEC);
	}
	for (uint64_t i = 1; i <= depth; i++)
		htally_gc_end(tally, cycle, 1000 - i, 2000);
}

static void at_any_depth(struct htally_gc_cycle *cycle)
{
	static const int depths[] = { 2, HTALLY_GC_DEPTH + 1, 100 };

	for (size_t i = 0; i < COUNT_OF(depths); i++) {
		const uint64_t depth = depths[i];

		set_up("");
		nest_plainly(cycle, depth);
		tap_ok(fixture_stat(tally, GC(PAUSE_NS)) == depth * MSEC &&
			       fixture_stat(tally, GC(PAUSE_MAX_NS)) ==
				       depth * MSEC &&
			       fixture_stat(tally, GC(RECLAIMED_PAGES)) ==
				       depth,
		       "%d deep, the outer pause and pages count once",
		       depths[i]);
		htally_destroy(tally);
	}
}

/* More are open at once than the instance has stacks to lend. */
static void many_cycles(void)
{
	struct htally_gc_cycle cycles[100];

	set_up("");
	for (size_t i = 0; i < COUNT_OF(cycles); i++)
		htally_gc_start(tally, &cycles[i], 1, 2);
	fake_clock_advance(&now, MSEC);
	for (size_t i = 0; i < COUNT_OF(cycles); i++)
		htally_gc_end(tally, &cycles[i], 1, 2);
	tap_eq(fixture_stat(tally, GC(PAUSE_NS)), 100 * MSEC,
	       "different cycles each count in full");
	for (size_t i = 0; i < COUNT_OF(cycles); i++)
		nest_plainly(&cycles[i], 2);
	tap_eq(fixture_stat(tally, GC(PAUSE_NS)), 300 * MSEC,
	       "and each gives its stack back");
	htally_destroy(tally);
}

/* As a language does that moves its values. */
static void moved_cycles(void)
{
	struct htally_gc_cycle cycle, first, second;

	set_up("");
	htally_gc_start(tally, &cycle, 1, 2);
	first = cycle;
	fake_clock_advance(&now, MSEC);
	htally_gc_start(tally, &cycle, 1, 2);
	second = cycle;
	fake_clock_advance(&now, MSEC);
	cycle = first;
	htally_gc_end(tally, &cycle, 1, 2);
	htally_gc_end(tally, &second, 1, 2);
	tap_eq(fixture_stat(tally, GC(PAUSE_NS)), 3 * MSEC,
	       "a cycle that was copied keeps its own start");
	htally_destroy(tally);
}

static void abandoned_starts(void)
{
	struct htally_recording *recording;
	const struct htally_event *event;
	int nested = 0;

	set_up("record=abandoned");
	for (int i = 0; i < 50; i++) {
		htally_gc_start(tally, NULL, 1000, 2000);
		fake_clock_advance(&now, SEC);
		nest_plainly(NULL, 2);
	}
	tap_eq(fixture_stat(tally, GC(PAUSE_NS)), 100 * MSEC,
	       "starts that never end spoil no later pause");
	recording = load("abandoned");
	for (size_t i = 0; (event = htally_recording_event(recording, i)); i++)
		nested += event->kind == HTALLY_EVENT_GC_END &&
			  event->outer_cycle;
	tap_eq(nested, 50, "and nothing is said to be inside them");
	htally_recording_close(recording);
	htally_destroy(tally);
}

static void supplied_pauses(void)
{
	set_up("");
	htally_gc_start_as(tally, NULL, kinds[1], 10, 20);
	fake_clock_advance(&now, SEC);
	htally_gc_end_as(tally, NULL, NULL, 3 * MSEC, 4, 20);
	tap_eq(fixture_stat(tally, GC(PAUSE_NS)), 3 * MSEC,
	       "a supplied pause replaces the cycle's length");
	htally_gc_end_as(tally, NULL, kinds[0], 5 * MSEC, 4, 20);
	tap_eq(htally_snapshot_gc_stat(fixture_snapshot(tally), 0,
				       GC(PAUSE_NS)),
	       5 * MSEC, "and needs no start");
	htally_gc_start_as(tally, NULL, kinds[2], 4, 20);
	nest_plainly(NULL, 1);
	htally_gc_end_as(tally, NULL, NULL, 0, 4, 20);
	tap_eq(fixture_stat(tally, GC(PAUSE_NS)), 9 * MSEC,
	       "one that is shorter than what it held takes nothing back");
	htally_destroy(tally);
}

static void kept_pages(void)
{
	set_up("gc-page-size=1000");
	htally_gc_reserved(tally, 8, HTALLY_OFF);
	for (int i = 0; i < 100; i++) {
		fake_clock_advance(&now, 100 * MSEC);
		htally_gc_allocated(tally, 2250);
		htally_gc_start(tally, NULL, 8 + i % 2, HTALLY_OFF);
		fake_clock_advance(&now, MSEC);
		htally_gc_start(tally, NULL, 8, HTALLY_OFF);
		htally_gc_end(tally, NULL, 8, HTALLY_OFF);
		htally_gc_end(tally, NULL, 8, HTALLY_OFF);
	}
	tap_eq(fixture_stat(tally, GC(ALLOCATED_PAGES)), 225,
	       "told bytes are all that is allocated, with no rise beside them");
	htally_gc_allocated(tally, 500);
	fake_clock_advance(&now, MSEC);
	nest_plainly(NULL, 2);
	tap_eq(fixture_stat(tally, GC(ALLOC_RATE)), 500,
	       "the rate is theirs, and a nested start leaves it");
	htally_destroy(tally);
}

static void registering(void)
{
	struct htally *other = fixture_new(NULL, "");
	char name[HTALLY_NAME_MAX + 2] = "";
	struct htally_gc_kind *kind;
	int ret = 0, count = KINDS;

	set_up("");
	tap_eq(htally_gc_kind_add(tally, "", &kind), -EINVAL, "no name");
	tap_eq(htally_gc_kind_add(tally, "full", &kind), -EEXIST,
	       "a name twice");
	memset(name, 'x', sizeof(name) - 1);
	tap_eq(htally_gc_kind_add(tally, name, &kind), -ENAMETOOLONG,
	       "a long name");
	while (!ret && count < 100) {
		snprintf(name, sizeof(name), "%d", count);
		ret = htally_gc_kind_add(tally, name, &kind);
		count += !ret;
	}
	tap_ok(ret == -ENOSPC && count == HTALLY_GC_KINDS, "kinds are bounded");
	tap_require(!htally_gc_kind_add(other, "foreign", &kind));
	htally_gc_end_as(tally, NULL, kind, 1, 0, 0);
	tap_ok(fixture_stat(tally, GC(COLLECTIONS)) == 1 &&
		       !htally_snapshot_gc_stat(fixture_snapshot(tally), 0,
						GC(COLLECTIONS)),
	       "another instance's kind is none");
	htally_destroy(other);
	htally_destroy(tally);
}

static void no_limit(void)
{
	static const uint64_t totals[] = { HTALLY_OFF, INT64_MAX,
					   UINT64_MAX / 4096,
					   INT64_MAX / 4096 };

	set_up("");
	for (size_t i = 0; i < COUNT_OF(totals); i++) {
		htally_gc_reserved(tally, 5, totals[i]);
		tap_ok(fixture_stat(tally, GC(TOTAL_PAGES)) == HTALLY_OFF &&
			       fixture_stat(tally, GC(FREE_PAGES)) ==
				       HTALLY_OFF,
		       "way %zu to say that there is no limit", i);
	}
	htally_gc_reserved(tally, 5, UINT64_C(1) << 45);
	tap_eq(fixture_stat(tally, GC(FREE_PAGES)), (INT64_C(1) << 45) - 5,
	       "all of a 57-bit address space is a limit");
	htally_destroy(tally);
}

static void rate_after_an_abandoned_start(void)
{
	set_up("");
	htally_gc_start(tally, NULL, 100, 1000);
	for (uint64_t i = 0; i < 4; i++) {
		fake_clock_advance(&now, SEC);
		htally_gc_start(tally, NULL, i < 2 ? 200 : 100, 1000);
		htally_gc_end(tally, NULL, 100, 1000);
	}
	tap_eq(fixture_stat(tally, GC(ALLOC_RATE)), 0,
	       "inside an abandoned start, the rate falls when allocation stops");
	htally_destroy(tally);
}

/* As if another thread had pushed on the frame that this one has just popped. */
static void a_reused_frame(void)
{
	struct htally_gc_stack stack = { 0 };

	set_up("");
	htally_gc_start_as(tally, &stack, NULL, 1, 1);
	stack.frames[0].counted[0] = 5;
	fake_clock_advance(&now, MSEC);
	htally_gc_end_as(tally, &stack, NULL, HTALLY_GC_TIMED, 1, 1);
	tap_eq(fixture_stat(tally, GC(PAUSE_MAX_NS)), MSEC,
	       "threads that share a stack make no pause wrap round");
	htally_destroy(tally);
}

int main(void)
{
	struct htally_gc_cycle cycle;

	scratch_enter();
	against_the_model();
	at_any_depth(NULL);
	at_any_depth(&cycle);
	many_cycles();
	moved_cycles();
	abandoned_starts();
	rate_after_an_abandoned_start();
	a_reused_frame();
	supplied_pauses();
	kept_pages();
	registering();
	no_limit();
	return tap_done();
}
