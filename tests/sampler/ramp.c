// SPDX-License-Identifier: MIT
/* first-interval: runs of any length have a history that covers them. */
#include "tests/export/record/scratch.h"

#define DAY (86400 * SEC)

/* Polls every @step until @end. Returns how many samples that took. */
static int poll_until(struct htally *tally, struct fake_clock *clock,
		      uint64_t step, uint64_t end)
{
	int samples = 0;

	while (clock->now < end) {
		fake_clock_advance(clock, step);
		samples += htally_poll(tally, NULL);
	}
	return samples;
}

static void covers(const char *path, uint64_t length)
{
	struct htally_recording *recording = load(path);
	const struct htally_snapshot *snap;
	uint64_t last = 0, widest = 0;

	for (size_t i = 0; (snap = htally_recording_history(recording, i));
	     i++) {
		const uint64_t at =
			htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS);

		widest = at - last > widest ? at - last : widest;
		last = at;
	}
	widest = length - last > widest ? length - last : widest;
	tap_ok(widest <= length / (length < 600 * SEC ? 30 : 100),
	       "a run of %.1f s has no gap over %.2f%% of it",
	       (double)length / SEC, 100.0 * (double)widest / (double)length);
	htally_recording_close(recording);
}

/* With as many names as a preload, since they decide the timeline's room. */
static void any_length(void)
{
	static const uint64_t lengths[] = { 300 * MSEC, 3 * SEC,   30 * SEC,
					    100 * SEC,	600 * SEC, 3600 * SEC,
					    DAY,	3 * DAY };
	struct fake_clock clock = { 0 };
	const struct fixture fix =
		fixture_simple(&clock, "record=run,first-interval=1ms");

	for (int name = 'A'; name <= 'Z'; name++)
		fixture_purpose(fix.space, (char[]){ (char)name, 0 });
	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		poll_until(fix.tally, &clock, i < 4 ? MSEC / 10 : SEC,
			   lengths[i]);
		covers("run", lengths[i]);
	}
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_MISSED), 0,
	       "no period was missed");
	htally_destroy(fix.tally);
}

static void periods(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = fixture_new(&clock, "first-interval=1ms");
	int samples;

	tap_eq(poll_until(tally, &clock, MSEC / 10, 32 * MSEC), 32,
	       "the first periods are first-interval");
	/* A thousandfold, in steps of 33/32, takes 224.5 of them. */
	samples = poll_until(tally, &clock, MSEC / 100, 32 * SEC);
	tap_ok(samples == 224 || samples == 225, "%d more reach the interval",
	       samples);
	poll_until(tally, &clock, MSEC, 40 * SEC);
	tap_eq(poll_until(tally, &clock, 7 * MSEC, 740 * SEC), 700,
	       "from then on, late polls cause no drift");
	htally_destroy(tally);
}

static void idle(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = fixture_new(&clock, "first-interval=1ms");

	poll_until(tally, &clock, 5500 * MSEC, 1);
	tap_eq(fixture_stat(tally, HTALLY_STAT_MISSED), 5,
	       "only whole intervals count as missed");
	htally_destroy(tally);
}

static int samples_in_a_second(const char *options, uint64_t set)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = fixture_new(&clock, options);
	int samples;

	if (set)
		htally_set_interval(tally, set);
	samples = poll_until(tally, &clock, MSEC, SEC);
	htally_destroy(tally);
	return samples;
}

int main(void)
{
	scratch_enter();
	any_length();
	periods();
	idle();
	tap_eq(samples_in_a_second("first-interval=1ms", 100 * MSEC), 10,
	       "a new interval ends the ramp");
	tap_eq(samples_in_a_second("first-interval=1ms,interval=off", 0), 0,
	       "interval=off takes no sample");
	tap_eq(samples_in_a_second("first-interval=1h,interval=250ms", 0), 4,
	       "no period is longer than the interval");
	return tap_done();
}
