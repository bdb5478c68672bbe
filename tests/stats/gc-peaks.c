// SPDX-License-Identifier: MIT
/* Peaks that no snapshot sees: before a collection, and before an unmap. */
#include <stdio.h>

#include "stats/stats.h"
#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"

#define MANY 5000
#define TOTAL (UINT64_C(1) << 30)

static uint64_t refreshes;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void __real_htally_stats_refresh_all(const struct htally_stats *stats);
void __wrap_htally_stats_refresh_all(const struct htally_stats *stats);

void __wrap_htally_stats_refresh_all(const struct htally_stats *stats)
{
	refreshes++;
	__real_htally_stats_refresh_all(stats);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static struct fixture with_purposes(struct fake_clock *clock, int count)
{
	const struct fixture fix =
		fixture_simple(clock, "max-cpus=2,max-purposes=8000,history=1");
	char name[16];

	for (int i = 1; i < count; i++) {
		snprintf(name, sizeof(name), "%d", i);
		fixture_purpose(fix.space, name);
	}
	refreshes = 0;
	return fix;
}

static int64_t peak_of(const struct fixture *fix)
{
	return fixture_row(fix->tally, fix->purpose).peak;
}

static void tell(struct htally *tally, int kind, uint64_t pages)
{
	if (kind == 0)
		htally_gc_request(tally, NULL, NULL, pages, TOTAL);
	else if (kind == 1)
		htally_gc_start(tally, NULL, pages, TOTAL);
	else if (kind == 2)
		htally_gc_end(tally, NULL, pages, TOTAL);
	else
		htally_gc_reserved(tally, pages, TOTAL);
}

static void spike(const struct fixture *fix, int kind, uint64_t units,
		  uint64_t pages)
{
	htally_count_alloc(fix->purpose, units);
	tell(fix->tally, kind, pages);
	htally_count_free(fix->purpose, units);
}

static void each_event(void)
{
	for (int kind = 0; kind < 4; kind++) {
		struct fake_clock clock = { 0 };
		const struct fixture fix = with_purposes(&clock, 1);
		struct htally_row row;

		spike(&fix, kind, 700, 700);
		/* A purpose's peak need not be the heap's. */
		spike(&fix, kind, 900, kind < 3 ? 5 : 900);
		row = fixture_row(fix.tally, fix.purpose);
		tap_ok(row.peak == 900 && row.high == 900 && !row.live,
		       "event %d raises the peak and the high", kind);
		htally_destroy(fix.tally);
	}
}

static void large_table(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix = with_purposes(&clock, MANY);

	for (int i = 0; i < 1000; i++)
		spike(&fix, 1, 100, 100);
	tap_eq(refreshes, 1, "a large table is not summed at each start");
	spike(&fix, 1, 5000, 5000);
	tap_eq(peak_of(&fix), 5000, "but it is when the heap has leapt");
	fake_clock_advance(&clock, SEC);
	spike(&fix, 1, 6000, 10);
	tap_eq(peak_of(&fix), 6000, "and after a rest");
	htally_destroy(fix.tally);
}

/* A page at a time, up to 1 GiB in 26 ms, and then down and up again. */
static void flood(int purposes, uint64_t most_refreshes, int64_t least_peak)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix = with_purposes(&clock, purposes);
	const uint64_t top = 262144;

	for (int round = 0; round < 2; round++) {
		for (uint64_t pages = 1; pages <= top; pages++) {
			fake_clock_advance(&clock, 100);
			htally_count_alloc(fix.purpose, 1);
			htally_gc_reserved(fix.tally, pages, TOTAL);
		}
		htally_count_free(fix.purpose, top);
	}
	tap_ok(refreshes <= most_refreshes && peak_of(&fix) >= least_peak,
	       "%d purposes: a flood of changes takes %d refreshes to see %d",
	       purposes, (int)refreshes, (int)peak_of(&fix));
	htally_destroy(fix.tally);
}

/* Rows 0 and 1 are sources, and row 2 is the space with them. */
static void unmaps(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix = with_purposes(&clock, 1);
	struct htally_source *sources[] = { fixture_source(fix.space, "a"),
					    fixture_source(fix.space, "b") };
	int64_t own[3] = { 0 }, peaks[3] = { 0 };
	struct rng rng = rng_new(1);
	struct htally_row row;

	for (int step = 0; step < 10000; step++) {
		const uint64_t i = rng_below(&rng, 3);
		const int64_t to = (int64_t)rng_below(&rng, 1 << 20);
		int64_t level;

		if (i < 2 && to > own[i])
			htally_count_source_map(sources[i], to - own[i]);
		else if (i < 2)
			htally_count_source_unmap(sources[i], own[i] - to);
		else if (to > own[i])
			htally_count_map(fix.space, to - own[i]);
		else
			htally_count_unmap(fix.space, own[i] - to);
		own[i] = to;
		level = own[0] + own[1] + own[2];
		peaks[2] = MAX_OF(peaks[2], level);
		if (i < 2)
			peaks[i] = MAX_OF(peaks[i], to);
	}
	for (int i = 0; i < 2; i++) {
		htally_snapshot_source(fixture_snapshot(fix.tally), sources[i],
				       &row);
		tap_eq(row.peak, peaks[i], "a source's peak is exact");
	}
	htally_snapshot_space(fixture_snapshot(fix.tally), fix.space, &row);
	tap_eq(row.peak, peaks[2], "and so is its space's");
	htally_reset_peaks(fix.tally);
	htally_count_unmap(fix.space, own[2]);
	htally_snapshot_space(fixture_snapshot(fix.tally), fix.space, &row);
	tap_eq(row.peak, own[0] + own[1] + own[2], "also after a reset");
	htally_destroy(fix.tally);
}

static void all_tests(void)
{
	each_event();
	large_table();
	flood(1, 10000, 258000);
	flood(MANY, 10, 1);
	unmaps();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
