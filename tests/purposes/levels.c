// SPDX-License-Identifier: MIT
/* Reading one purpose, and setting one to a value that the host polls. */
#include "lib/delay.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

static struct fixture fix;

static struct htally_row mapped(void)
{
	struct htally_row row;

	tap_require(!htally_snapshot_find(fixture_snapshot(fix.tally),
					  HTALLY_ROW_MAPPED, "heap", NULL,
					  &row));
	return row;
}

static void follows_the_values(void)
{
	uint64_t level = 0, most = 0, risen = 0;
	struct rng rng = { 1 };
	struct htally_row row;
	int wrong = 0;

	fix = fixture_simple(NULL, "");
	htally_count_source_map(fixture_source(fix.space, "pool"), 5);
	for (int i = 0; i < 1000; i++) {
		const uint64_t next = rng_below(&rng, 3000);

		htally_purpose_set(fix.purpose, next);
		htally_mapped_set(fix.space, 2 * next);
		risen += next > level ? next - level : 0;
		most = next > most ? next : most;
		level = next;
		wrong += htally_purpose_live(fix.purpose) != (int64_t)level;
	}
	row = fixture_row(fix.tally, fix.purpose);
	tap_eq(wrong, 0, "a purpose reads as it was last set");
	tap_ok(row.added == risen && !row.added_calls && !row.removed_calls,
	       "its rises are added, with no calls");
	tap_eq(row.peak, most, "its peak needs no snapshot");
	tap_ok(mapped().live == (int64_t)(2 * level + 5) &&
		       mapped().peak == (int64_t)(2 * most + 5),
	       "so too for what is mapped, with its sources on top");
	htally_destroy(fix.tally);
}

static void *set_at_random(void *tickets)
{
	struct rng rng = { shared_add(tickets, 1) };

	for (int i = 0; i < SCALED(100000); i++)
		htally_purpose_set(fix.purpose, rng_below(&rng, 1000));
	htally_purpose_set(fix.purpose, 77);
	return NULL;
}

static void overlapping_sets(void)
{
	uint64_t tickets = 0;
	struct team team;

	fix = fixture_simple(NULL, "");
	team = team_start(4, set_at_random, &tickets);
	team_join(&team);
	tap_eq(htally_purpose_live(fix.purpose), 77,
	       "after sets that overlap, the last stands");
	htally_destroy(fix.tally);
}

static enum htally_delay_point race_at;
static int races;

/* Another thread's work, while the reader is held between two passes. */
static void churn(enum htally_delay_point point)
{
	if (point != race_at || !races)
		return;
	races--;
	htally_count_alloc(fix.purpose, 1000);
	htally_count_free(fix.purpose, 1000);
}

static int64_t read_in_race(enum htally_delay_point point, int times)
{
	race_at = point;
	races = times;
	return htally_purpose_live(fix.purpose);
}

static void racing_reads(void)
{
	int64_t live;

	fix = fixture_simple(NULL, "");
	htally_count_alloc(fix.purpose, 50);
	htally_delay_hook = churn;
	tap_eq(read_in_race(HTALLY_DELAY_SUM_ADDED, 1), 50,
	       "a read that a race has spoiled is made again");
	live = read_in_race(HTALLY_DELAY_SUM_ADDED, 1000);
	tap_ok(live >= 0 && live <= 50 && races > 990,
	       "but only a few times, and it is then not negative");
	tap_eq(read_in_race(HTALLY_DELAY_SUM_REMOVED, 1000), 50,
	       "a later race invents nothing");
	htally_delay_hook = NULL;
	htally_count_free(fix.purpose, 60);
	tap_eq(htally_purpose_live(fix.purpose), -10, "a host's bug shows");
	htally_destroy(fix.tally);
}

static void set_late(enum htally_delay_point point)
{
	if (point == HTALLY_DELAY_FORK)
		htally_purpose_set(fix.purpose, 900);
}

static int set_in_child(void *unused)
{
	(void)unused;
	htally_purpose_set(fix.purpose, 5);
	return htally_purpose_live(fix.purpose) != 5;
}

static void across_a_fork(void)
{
	fix = fixture_simple(NULL, "record=levels.htr");
	htally_purpose_set(fix.purpose, 100);
	htally_delay_hook = set_late;
	tap_eq(child_run(set_in_child, NULL), 0,
	       "a set that races with a fork doesn't spoil the child's");
	htally_delay_hook = NULL;
	htally_destroy(fix.tally);
}

int main(void)
{
	scratch_enter();
	fixture_each_rseq(follows_the_values);
	overlapping_sets();
	racing_reads();
	across_a_fork();
	return tap_done();
}
