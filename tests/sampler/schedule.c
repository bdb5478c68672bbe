// SPDX-License-Identifier: MIT
/* When samples happen: the deadline grid, against a model that steps. */
#include <errno.h>
#include <time.h>

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

#define TIMERS 6
#define RUNS 100
#define STEPS 1000

struct timer {
	struct htally_callback *handle; /* NULL while it is not added */
	uint64_t interval;
	uint64_t deadline;
	uint64_t calls;
	uint64_t want_calls;
};

struct model {
	struct fake_clock clock;
	struct htally *tally;
	struct rng rng;
	struct timer period;
	struct timer timers[TIMERS];
	uint64_t start;
	uint64_t samples;
	uint64_t missed;
	uint64_t published_at;
};

static uint64_t deadlines_passed(struct timer *timer, uint64_t now)
{
	uint64_t passed = 0;

	if (!timer->interval || timer->interval == HTALLY_OFF)
		return 0;
	for (; timer->deadline <= now; timer->deadline += timer->interval)
		passed++;
	return passed;
}

static void expect_publication(struct model *model)
{
	model->samples++;
	model->published_at = model->clock.now - model->start;
	for (int i = 0; i < TIMERS; i++)
		if (model->timers[i].handle && !model->timers[i].interval)
			model->timers[i].want_calls++;
}

static bool expect_poll(struct model *model)
{
	const uint64_t now = model->clock.now;
	const uint64_t periods = deadlines_passed(&model->period, now);
	bool due = periods;

	if (periods) {
		model->missed += periods - 1;
		expect_publication(model);
	}
	for (int i = 0; i < TIMERS; i++) {
		struct timer *timer = &model->timers[i];

		if (timer->handle && deadlines_passed(timer, now)) {
			timer->want_calls++;
			due = true;
		}
	}
	return due;
}

static void toggle_timer(struct model *model)
{
	struct timer *timer = &model->timers[rng_below(&model->rng, TIMERS)];

	if (timer->handle) {
		htally_callback_remove(timer->handle);
		timer->handle = NULL;
		return;
	}
	timer->interval = rng_below(&model->rng, 4) * 7;
	timer->deadline = model->clock.now + timer->interval;
	tap_require(!htally_callback_add(model->tally, timer->interval,
					 fixture_count_calls, &timer->calls,
					 &timer->handle));
}

static void change_period(struct model *model)
{
	const uint64_t dice = rng_below(&model->rng, 40);

	model->period.interval = dice < 8 ? HTALLY_OFF : dice - 7;
	model->period.deadline = model->clock.now + model->period.interval;
	tap_require(!htally_set_interval(model->tally, model->period.interval));
}

static bool latest_matches(struct model *model)
{
	const struct htally_snapshot *snap;
	bool same = !model->samples;

	tap_require(!htally_read_begin(model->tally));
	snap = htally_read_latest(model->tally);
	if (snap)
		same = htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) ==
			       model->samples &&
		       htally_snapshot_stat(snap, HTALLY_STAT_MISSED) ==
			       model->missed &&
		       htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS) ==
			       model->published_at;
	htally_read_end(model->tally);
	return same;
}

/* Returns what differs, or NULL. */
static const char *step(struct model *model)
{
	const uint64_t dice = rng_below(&model->rng, 100);

	if (dice < 40) {
		fake_clock_advance(&model->clock,
				   rng_below(&model->rng, dice < 3 ? 200 : 8));
	} else if (dice < 88) {
		if (htally_poll(model->tally, NULL) != expect_poll(model))
			return "the poll's result";
	} else if (dice < 92) {
		tap_require(htally_sample(model->tally, NULL));
		expect_publication(model);
	} else if (dice < 98) {
		toggle_timer(model);
	} else {
		change_period(model);
	}
	for (int i = 0; i < TIMERS; i++)
		if (model->timers[i].calls != model->timers[i].want_calls)
			return "a callback's calls";
	return latest_matches(model) ? NULL : "the latest snapshot";
}

static bool run(int stream)
{
	struct model model = { .rng = rng_new(stream) };
	const char *difference = NULL;

	model.start = stream ? rng_next(&model.rng) >> 2 : 0;
	model.clock.now = model.start;
	model.period.interval = 10;
	model.period.deadline = model.start + 10;
	model.tally = fixture_new(&model.clock, "interval=10ns");
	for (int i = 0; i < STEPS && !difference; i++) {
		difference = step(&model);
		if (difference)
			tap_diag("stream %d, step %d: %s", stream, i,
				 difference);
	}
	htally_destroy(model.tally);
	return !difference;
}

static void edges(void)
{
	struct fake_clock clock = { 5 * SEC };
	struct htally *tally = fixture_new(&clock, "");
	uint64_t calls = 0;

	fake_clock_advance(&clock, SEC - 1);
	tap_ok(!htally_poll(tally, NULL), "not due 1 ns before a second");
	fake_clock_advance(&clock, 1);
	tap_ok(htally_poll(tally, NULL), "due at a second, by default");
	tap_eq(htally_set_interval(tally, 0), -EINVAL, "0 is no interval");
	fake_clock_advance(&clock, SEC);
	tap_ok(htally_poll(tally, NULL), "and changes nothing");

	htally_set_interval(tally, 1);
	fake_clock_advance(&clock, 1000000 * SEC);
	htally_poll(tally, NULL);
	tap_eq(fixture_stat(tally, HTALLY_STAT_MISSED), 1000000 * SEC - 1,
	       "10^15 missed periods are skipped in one step");

	htally_set_interval(tally, HTALLY_OFF - 1);
	htally_callback_add(tally, HTALLY_OFF - 1, fixture_count_calls, &calls,
			    NULL);
	htally_callback_add(tally, HTALLY_OFF, fixture_count_calls, &calls,
			    NULL);
	fake_clock_advance(&clock, SEC);
	tap_ok(!htally_poll(tally, NULL) && !calls,
	       "a huge interval does not wrap into the past");
	htally_destroy(tally);
}

/* Takes half a second, after noting the time of its snapshot. */
static void note_time(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	*(uint64_t *)arg = htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS);
	fake_clock_advance(ctx, SEC / 2);
}

static void after_a_slow_callback(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = fixture_new(&clock, "");
	uint64_t shared = 0, own = 0;

	htally_callback_add(tally, 0, note_time, &shared, NULL);
	htally_callback_add(tally, SEC, note_time, &own, NULL);
	fake_clock_advance(&clock, SEC);
	htally_poll(tally, &clock);
	tap_eq(own - shared, SEC / 2, "a fresh snapshot has a fresh time");
	htally_destroy(tally);
}

static void safepoints(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = fixture_new(&clock, "");
	struct htally_countdown countdown = { 0 };
	int early = 0, longest = 0;

	for (int phase = 0; phase < 200; phase++) {
		int calls = 1;

		for (int i = 0; i < phase; i++)
			early += htally_safepoint(tally, &countdown, NULL);
		fake_clock_advance(&clock, SEC);
		while (calls < 999 &&
		       !htally_safepoint(tally, &countdown, NULL))
			calls++;
		longest = calls > longest ? calls : longest;
	}
	tap_eq(early, 0, "a safepoint never samples early");
	tap_eq(longest, 64, "and at most 64 calls late");
	htally_destroy(tally);
}

static uint64_t real_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

/* Both bounds hold however long the thread is kept off its CPU. */
static void real_clock(void)
{
	const uint64_t interval = 3 * MSEC;
	struct htally *tally = fixture_new(NULL, "");
	int early = 0, late = 0;

	for (int i = 0; i < 30; i++) {
		const uint64_t earliest = real_now() + interval;
		uint64_t latest, before;

		htally_set_interval(tally, interval);
		latest = real_now() + interval;
		do
			before = real_now();
		while (!htally_poll(tally, NULL) && before < latest);
		early += real_now() < earliest;
		late += fixture_stat(tally, HTALLY_STAT_SAMPLE) + late !=
			(uint64_t)i + 1;
	}
	tap_eq(early, 0, "on the real clock no poll samples early");
	/* A virtual CPU that loses its tick leaves the coarse clock behind. */
#ifdef SLOW_MACHINE
	tap_skip("an emulator's ticks come late");
#else
	tap_ok(late < 15, "and the coarse clock delays few (%d of 30)", late);
#endif
	htally_destroy(tally);
}

static void all_tests(void)
{
	int good = 0;

	while (good < RUNS && run(good))
		good++;
	tap_eq(good, RUNS, "polls, callbacks and missed match the model");
	edges();
	after_a_slow_callback();
	safepoints();
	real_clock();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
