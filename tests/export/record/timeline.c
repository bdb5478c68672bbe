// SPDX-License-Identifier: MIT
/* Three days, at a sample a second, keep their start and every spike. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"

#define DAY 86400
#define SECONDS (3 * DAY)
#define HISTORY 60

/* By second: the value at the sample, and the most since the last one. */
static int64_t lives[SECONDS + 1], highs[SECONDS + 1];

static void move_to(const struct fixture *fix, int64_t *live, int64_t to)
{
	if (to > *live)
		htally_count_alloc(fix->purpose, to - *live);
	else
		htally_count_free(fix->purpose, *live - to);
	*live = to;
}

/* A sawtooth, with spikes that last one sample or fall between two. */
static void simulate(const struct fixture *fix, struct fake_clock *clock,
		     int from, int to)
{
	struct rng rng = rng_new(from);
	int64_t live = lives[from - 1];

	for (int second = from; second <= to; second++) {
		const uint64_t dice = rng_below(&rng, 5000);
		const int64_t spike = 1000 + (int64_t)rng_below(&rng, 1 << 30);

		lives[second] = dice == 0 ? spike : second % 777;
		highs[second] = dice == 1 ? spike : lives[second];
		if (dice == 1) {
			move_to(fix, &live, spike);
			fixture_snapshot(fix->tally);
		}
		move_to(fix, &live, lives[second]);
		fake_clock_advance(clock, SEC);
		tap_require(htally_poll(fix->tally, NULL));
	}
}

static void check(const char *path, int seconds, int min_points)
{
	struct htally_recording *recording = load(path);
	const struct htally_snapshot *snap;
	int last = 0, first = 0, points = 0, run = 0, widest = 0, wrong = 0;

	for (; (snap = htally_recording_history(recording, points)); points++) {
		const int at =
			htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS) / SEC;
		int64_t high = 0;

		tap_require(at > last && at <= seconds);
		for (int second = last + 1; second <= at; second++)
			high = highs[second] > high ? highs[second] : high;
		wrong += objects_in(snap).live != lives[at] ||
			 objects_in(snap).high != high;
		first = points ? first : at;
		widest = at - last > widest ? at - last : widest;
		run = at == last + 1 ? run + 1 : 1;
		last = at;
	}
	tap_ok(first == 1 && last == seconds && run >= HISTORY,
	       "%s at %d s: the first and the last %d samples are there", path,
	       seconds, HISTORY);
	tap_eq(wrong, 0, "each has the highest value since the one before");
	tap_ok(points >= min_points &&
		       widest <= 2 * seconds / (points - run + 1),
	       "%d points are spread evenly, at most %d s apart", points,
	       widest);
	htally_recording_close(recording);
}

static struct stat stat_of(const char *path)
{
	struct stat info;

	tap_require(!stat(path, &info));
	return info;
}

static void three_days(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix =
		fixture_simple(&clock, "record=default,max-cpus=2");
	const struct stat before = stat_of("default");

	tap_ok(before.st_size <= RECORDING_MAX,
	       "a default recording for 2 CPUs fits in 2 MiB");
	simulate(&fix, &clock, 1, 3600);
	check("default", 3600, 400);
	simulate(&fix, &clock, 3601, SECONDS);
	check("default", SECONDS, 400);
	tap_eq(stat_of("default").st_size, before.st_size, "it has not grown");
	htally_destroy(fix.tally);
}

/* Kept snapshots grow fifteenfold, when the timeline is already full. */
static void table_fills_late(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix = fixture_simple(&clock, "record=late");

	simulate(&fix, &clock, 1, 800);
	for (int i = 1; i < 128; i++)
		fixture_purpose(fix.space,
				(char[]){ 'a' + i / 16, 'a' + i % 16, 0 });
	simulate(&fix, &clock, 801, 20000);
	check("late", 20000, HISTORY + 18);
	htally_destroy(fix.tally);
}

/* A reader that holds the ring makes the host drop samples. */
static void spike_in_a_dropped_sample(void)
{
	const struct fixture fix = record_simple("dropped,history=2", 1);
	const struct htally_snapshot *snap;
	struct htally_recording *recording;
	int spikes = 0;

	tap_require(!htally_read_begin(fix.tally));
	while (!fixture_stat(fix.tally, HTALLY_STAT_DROPPED))
		htally_sample(fix.tally, NULL);
	htally_count_alloc(fix.purpose, 99);
	htally_sample(fix.tally, NULL);
	htally_count_free(fix.purpose, 99);
	htally_read_end(fix.tally);
	for (int i = 0; i < 10000; i++)
		htally_sample(fix.tally, NULL);
	recording = load("dropped");
	for (size_t i = 0; (snap = htally_recording_history(recording, i)); i++)
		spikes += objects_in(snap).high == 100;
	tap_eq(spikes, 1, "a spike in a dropped sample is kept, once");
	htally_recording_close(recording);
	htally_destroy(fix.tally);
}

int main(void)
{
	scratch_enter();
	three_days();
	table_fills_late();
	spike_in_a_dropped_sample();
	return tap_done();
}
