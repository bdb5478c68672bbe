// SPDX-License-Identifier: MIT
/* Limits: against a model, in staged races, and across fork and a kill. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/delay.h"
#include "sampler/instance/instance.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

struct watch {
	struct htally_limit *limit;
	uint64_t fired;
	int64_t live;
	void *ctx;
	void (*then)(struct watch *watch);
};

static struct fake_clock now;
static struct fixture fix;

static void on_limit(int64_t live, void *ctx, void *arg)
{
	struct watch *watch = arg;

	watch->fired++;
	watch->live = live;
	watch->ctx = ctx;
	if (watch->then)
		watch->then(watch);
}

static void add(struct watch *watch, int64_t units)
{
	tap_require(!htally_limit_add(fix.purpose, units, on_limit, watch,
				      &watch->limit));
}

static void start(const char *options)
{
	htally_destroy(fix.tally);
	fix = fixture_simple(&now, options);
}

static bool poll_later(void)
{
	fake_clock_advance(&now, 10 * MSEC);
	return htally_poll(fix.tally, &now);
}

static void move_to(int64_t live)
{
	const int64_t rise = live - htally_purpose_live(fix.purpose);

	if (rise > 0)
		htally_count_alloc(fix.purpose, (uint64_t)rise);
	else
		htally_count_free(fix.purpose, (uint64_t)-rise);
}

static void test_model(const char *options)
{
	struct watch watch = { 0 };
	struct rng rng = { 1 };
	uint64_t fired = 0, samples = 0, wrong = 0;
	int64_t units = 16;
	bool armed = true;

	start(options);
	add(&watch, units);
	tap_require(!htally_callback_add(fix.tally, 0, fixture_count_calls,
					 &samples, NULL));
	for (int i = 0; i < 5000; i++) {
		const int64_t live = (int64_t)rng_below(&rng, 30);

		move_to(live);
		if (!rng_below(&rng, 10)) {
			units = 1 + (int64_t)rng_below(&rng, 28);
			armed = !htally_limit_set(watch.limit, units);
		}
		wrong += poll_later();
		if (armed && live >= units) {
			fired++;
			armed = false;
			wrong += watch.live != live || watch.ctx != &now;
		} else if (8 * live < 7 * units) {
			armed = true;
		}
		wrong += watch.fired != fired;
	}
	tap_ok(fired > 500 && !wrong, "%s: it fires as the model does",
	       options);
	tap_eq(samples + fixture_stat(fix.tally, HTALLY_STAT_SAMPLE), 0,
	       "and takes no sample");
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_LIMIT_CROSSINGS), fired,
	       "each crossing is counted");
}

static void test_period(void)
{
	struct watch watch = { 0 };
	uint64_t wrong = 0;

	start("interval=1s");
	add(&watch, 1);
	for (int ms = 1; ms <= 5000; ms++) {
		move_to(ms / 30 % 2);
		fake_clock_advance(&now, MSEC);
		wrong += htally_poll(fix.tally, NULL) != (ms % 1000 == 0);
	}
	tap_ok(!wrong && watch.fired == 83, "checks don't shift the period");
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_LIMITS), 1, "it is counted");
	htally_limit_remove(watch.limit);
	poll_later();
	tap_ok(!fixture_stat(fix.tally, HTALLY_STAT_LIMITS) &&
		       fix.tally->schedule.due == 6 * SEC,
	       "once it is removed, polls wait for the period again");
}

/* A poll may come late, but the first one after 10 ms must do. */
static void test_real_clock(void)
{
	struct watch watch = { 0 };

	htally_destroy(fix.tally);
	fix = fixture_simple(NULL, "interval=off");
	add(&watch, 10);
	for (int i = 0; i < 10; i++) {
		move_to(i % 2 ? 0 : 10);
		/* Twice that, for a coarse clock that a busy machine held up. */
		sleep_us(20000);
		htally_poll(fix.tally, NULL);
	}
	tap_eq(watch.fired, 5, "polls check on the system's clock too");
}

static void test_adding(void)
{
	struct watch first = { 0 }, second = { 0 };

	start("interval=off,max-callbacks=2");
	tap_ok(htally_limit_add(NULL, 1, on_limit, NULL, NULL) == -EINVAL &&
		       htally_space_limit_add(NULL, 1, on_limit, NULL, NULL) ==
			       -EINVAL &&
		       htally_limit_add(fix.purpose, 0, on_limit, NULL, NULL) ==
			       -EINVAL &&
		       htally_limit_add(fix.purpose, 1, NULL, NULL, NULL) ==
			       -EINVAL,
	       "bad arguments are refused");
	move_to(50);
	add(&first, 50);
	add(&second, 60);
	htally_poll(fix.tally, NULL);
	tap_ok(first.fired == 1 && !second.fired,
	       "one that is reached already fires at the next poll");
	tap_eq(htally_limit_add(fix.purpose, 1, on_limit, NULL, NULL), -ENOSPC,
	       "max-callbacks bounds them");
	tap_eq(htally_limit_set(first.limit, -1), -EINVAL,
	       "a bad change is refused");
	move_to(70);
	htally_sample(fix.tally, NULL);
	tap_ok(first.fired == 1 && second.fired == 1, "a forced sample checks");
	htally_limit_set(second.limit, 80);
	move_to(90);
	poll_later();
	move_to(0);
	tap_eq(fixture_row(fix.tally, fix.purpose).peak, 90,
	       "the peak covers a crossing that no snapshot saw");
}

static void free_all(struct watch *watch)
{
	(void)watch;
	move_to(0);
}

static void double_it(struct watch *watch)
{
	htally_limit_set(watch->limit, 2 * watch->live);
}

static void replace_it(struct watch *watch)
{
	htally_limit_remove(watch->limit);
	add(watch, 1);
}

/* Returns how often it fires, in 8 checks that find 100, 200 and so on. */
static uint64_t firings(void (*then)(struct watch *watch))
{
	struct watch watch = { .then = then };

	start("interval=off,max-callbacks=1");
	add(&watch, 100);
	for (int64_t i = 1; i <= 8; i++) {
		move_to(100 * i);
		poll_later();
	}
	return watch.fired;
}

static void test_from_callbacks(void)
{
	tap_eq(firings(NULL), 1, "a limit fires once on the way up");
	tap_eq(firings(free_all), 8, "a callback that frees arms it again");
	tap_eq(firings(double_it), 4, "a callback may raise it");
	tap_eq(firings(replace_it), 8, "or replace it");
}

static struct htally_source *sources[2];
static struct watch *raced;
static void (*race)(enum htally_delay_point point);

/* What other threads would do while the poller is stopped at @point. */
static void run_race(enum htally_delay_point point)
{
	htally_delay_hook = NULL;
	race(point);
	htally_delay_hook = run_race;
}

static void poll_in(void (*fn)(enum htally_delay_point point))
{
	race = fn;
	htally_delay_hook = run_race;
	poll_later();
	htally_delay_hook = NULL;
}

static void dip(enum htally_delay_point point)
{
	(void)point;
	htally_count_free(fix.purpose, 90);
	htally_count_alloc(fix.purpose, 90);
}

static void spike(enum htally_delay_point point)
{
	(void)point;
	htally_count_alloc(fix.purpose, 90);
	htally_count_free(fix.purpose, 90);
}

static void raise_it(enum htally_delay_point point)
{
	if (point == HTALLY_DELAY_LIMIT)
		htally_limit_set(raced->limit, 1000);
}

static void test_races(void)
{
	struct watch watch = { 0 };

	start("interval=off");
	raced = &watch;
	add(&watch, 100);
	move_to(99);
	poll_in(dip);
	tap_eq(watch.fired, 0, "counts in mid-check don't fire a limit");
	move_to(100);
	poll_later();
	poll_in(spike);
	poll_later();
	tap_eq(watch.fired, 1, "nor arm it");
	move_to(0);
	poll_in(raise_it);
	move_to(999);
	poll_later();
	tap_eq(watch.fired, 1, "arming it doesn't undo a change");
	htally_limit_set(watch.limit, 100);
	poll_in(raise_it);
	move_to(1000);
	poll_later();
	tap_ok(watch.fired == 2 && watch.live == 1000, "nor does firing it");
}

static void hand_over(enum htally_delay_point point)
{
	static int from;

	(void)point;
	htally_count_source_unmap(sources[from], 60);
	from = !from;
	htally_count_source_map(sources[from], 60);
}

static void test_space(void)
{
	struct watch watch = { 0 };

	start("interval=off");
	sources[0] = fixture_source(fix.space, "a");
	sources[1] = fixture_source(fix.space, "b");
	tap_require(!htally_space_limit_add(fix.space, 100, on_limit, &watch,
					    NULL));
	move_to(5000);
	htally_count_source_map(sources[0], 60);
	poll_in(hand_over);
	tap_eq(watch.fired, 0, "what moves between sources counts once");
	htally_count_map(fix.space, 41);
	poll_later();
	tap_ok(watch.fired == 1 && watch.live == 101,
	       "a space's limit is on all that it has mapped");
}

static uint64_t entered, left;

static void linger(struct watch *watch)
{
	(void)watch;
	shared_set(&entered, 1);
	sleep_us(20000);
	shared_set(&left, 1);
}

static void *poll_once(void *arg)
{
	htally_poll(fix.tally, NULL);
	return arg;
}

static void test_removal(void)
{
	struct watch watch = { .then = linger };
	pthread_t thread;

	start("interval=off");
	move_to(1);
	add(&watch, 1);
	thread = thread_start(poll_once, NULL);
	shared_await(&entered, 1);
	htally_limit_remove(watch.limit);
	tap_ok(shared_get(&left), "a removal waits for the callback");
	thread_join(thread);
	htally_limit_remove(NULL);
}

static int cross_again(void *arg)
{
	const struct watch *watch = arg;

	poll_later();
	if (watch->fired != 1)
		return 1;
	move_to(0);
	poll_later();
	move_to(20);
	poll_later();
	return watch->fired != 2;
}

static pid_t forked;

static void fork_here(struct watch *watch)
{
	(void)watch;
	forked = fork();
}

static uint64_t crossings_in(const char *path)
{
	struct htally_recording *recording = load(path);
	uint64_t count = 0;

	while (htally_recording_crossing(recording, count))
		count++;
	htally_recording_close(recording);
	return count;
}

static void test_fork(void)
{
	struct watch watch = { .then = fork_here }, next = { 0 };

	start("interval=off,record=fork.htr");
	add(&watch, 10);
	add(&next, 10);
	move_to(10);
	poll_later();
	if (!forked)
		_exit(next.fired != 1);
	tap_eq(child_wait(forked), 0, "a callback's child ends the check");
	watch.then = NULL;
	tap_eq(child_run(cross_again, &watch), 0,
	       "a child has its parent's limits, as they stood");
	tap_eq(crossings_in("fork.htr"), 2, "and keeps out of its recording");
	child_check_sealed(cross_again, &watch, "a check makes no system call");
}

static void cross_often(void *arg)
{
	struct watch watch = { .then = double_it };

	(void)arg;
	now.now = 0;
	fix = fixture_simple(&now, "interval=off,record=killed.htr,events=24");
	add(&watch, 2);
	for (int64_t live = 3; live <= 48; live *= 2) {
		move_to(live);
		poll_later();
	}
	host_ready();
}

static void test_kill(void)
{
	const struct htally_crossing *at;
	struct htally_recording *recording;
	size_t i = 0;

	host_kill(host_start(cross_often, NULL));
	recording = load("killed.htr");
	while ((at = htally_recording_crossing(recording, i)) &&
	       at->number == i + 3 && at->time_ns == (i + 3) * 10 * MSEC &&
	       at->live == 12 << i && at->limit == 12 << i &&
	       at->kind == HTALLY_ROW_PURPOSE && at->unit_bytes == 1 &&
	       !strcmp(at->space, "heap") && !strcmp(at->name, "objects"))
		i++;
	tap_ok(i == 3 && !at, "a killed host leaves its latest crossings");
	tap_eq(htally_snapshot_stat(htally_recording_current(recording),
				    HTALLY_STAT_LIMIT_CROSSINGS),
	       5, "and the number of all");
	htally_recording_close(recording);
}

static void set_level(void *ctx, void *arg)
{
	(void)ctx, (void)arg;
	htally_purpose_set(fix.purpose, 20);
}

static void test_polled_level(void)
{
	struct watch watch = { 0 };

	start("interval=off");
	add(&watch, 16);
	tap_require(!htally_collect_add(fix.tally, set_level, NULL, NULL));
	htally_sample(fix.tally, NULL);
	tap_ok(watch.fired == 1 && watch.live == 20,
	       "a value that a collect callback sets fires in that sample");
}

int main(void)
{
	scratch_enter();
	test_model("interval=off");
	test_model("interval=1000h,rseq=off");
	test_period();
	test_real_clock();
	test_adding();
	test_from_callbacks();
	test_polled_level();
	test_races();
	test_space();
	test_removal();
	test_fork();
	test_kill();
	htally_destroy(fix.tally);
	return tap_done();
}
