// SPDX-License-Identifier: MIT
/* The ring: history, cursors, and readers that are slow or overlap. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <urcu/urcu-mb.h>

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

struct run {
	struct fixture fix;
	struct htally_gauge *gauge;
	uint64_t samples;
	uint64_t stop;
	uint64_t bad;
	uint64_t read;
	uint64_t sections;
	struct htally_cursor cursor;
	bool host_rcu;
};

static struct run run_new(const char *options)
{
	struct run run = { .fix = fixture_simple(NULL, options) };

	run.gauge = fixture_gauge(run.fix.tally, "checksum");
	return run;
}

static uint64_t number(const struct htally_snapshot *snap)
{
	return snap ? htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) : 0;
}

static int64_t checksum(uint64_t sample)
{
	return (int64_t)(sample * 0x9e3779b97f4a7c15);
}

/* Every value of a sample follows from its number. */
static void publish(struct run *run)
{
	htally_count_alloc(run->fix.purpose, 3);
	htally_gauge_set(run->gauge, checksum(++run->samples));
	tap_require(htally_sample(run->fix.tally, run));
}

static bool intact(const struct run *run, const struct htally_snapshot *snap,
		   uint64_t sample)
{
	struct htally_row purpose, gauge;

	return !htally_snapshot_purpose(snap, run->fix.purpose, &purpose) &&
	       !htally_snapshot_gauge(snap, run->gauge, &gauge) &&
	       purpose.added == 3 * sample && gauge.live == checksum(sample) &&
	       number(snap) == sample;
}

static uint64_t dropped(const struct run *run)
{
	return fixture_stat(run->fix.tally, HTALLY_STAT_DROPPED);
}

static bool next_matches(struct run *run, uint64_t history,
			 struct htally_cursor *cursor)
{
	struct htally_cursor want = *cursor;
	const struct htally_snapshot *snap;
	bool same;

	for (; want.position + history < run->samples; want.position++)
		want.lost++;
	tap_require(!htally_read_begin(run->fix.tally));
	snap = htally_read_next(run->fix.tally, cursor);
	same = want.position == run->samples ?
		       !snap :
		       snap && intact(run, snap, ++want.position);
	same &= number(htally_read_latest(run->fix.tally)) == run->samples;
	htally_read_end(run->fix.tally);
	return same && cursor->position == want.position &&
	       cursor->lost == want.lost;
}

static void cursors_match_model(int history)
{
	struct htally_cursor cursors[3] = { 0 };
	struct rng rng = rng_new(history);
	char options[32];
	struct run run;
	int wrong;

	snprintf(options, sizeof(options), "history=%d", history);
	run = run_new(options);
	wrong = !next_matches(&run, history, &cursors[0]);
	for (int i = 0; i < 2000; i++) {
		struct htally_cursor *cursor = &cursors[rng_below(&rng, 3)];
		const bool reading = rng_below(&rng, 2);

		for (int n = rng_below(&rng, 2 * history + 1); n >= 0; n--)
			if (reading)
				wrong += !next_matches(&run, history, cursor);
			else
				publish(&run);
	}
	tap_eq(wrong, 0, "cursors match the model with %s", options);
	htally_destroy(run.fix.tally);
}

static void check_own(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct run *run = ctx;

	(void)arg;
	run->read += intact(run, snap, run->samples);
}

static void long_section(void)
{
	struct run run = run_new("history=2");
	struct htally *tally = run.fix.tally;
	const struct htally_snapshot *held;
	uint64_t lost;

	htally_callback_add(tally, 0, check_own, NULL, NULL);
	publish(&run);
	tap_require(!htally_read_begin(tally));
	held = htally_read_latest(tally);
	for (int i = 0; i < 500; i++) {
		tap_require(!htally_read_begin(tally));
		htally_read_end(tally);
		publish(&run);
	}
	tap_ok(intact(&run, held, 1), "a snapshot lasts to the outermost end");
	htally_read_end(tally);
	lost = dropped(&run);
	tap_ok(lost > 0 && lost < 500, "a long section drops samples");
	tap_eq(run.read, 501, "callbacks get the dropped ones too");
	publish(&run);
	tap_require(!htally_read_begin(tally));
	tap_ok(intact(&run, htally_read_latest(tally), 502),
	       "the ring turns again once it ends");
	while (htally_read_next(tally, &run.cursor))
		;
	htally_read_end(tally);
	tap_eq(run.cursor.position + lost, 502,
	       "published + dropped = samples");
	htally_destroy(tally);
}

static bool read_slowly(struct run *run)
{
	const struct htally_snapshot *snap;

	tap_require(!htally_read_begin(run->fix.tally));
	snap = htally_read_next(run->fix.tally, &run->cursor);
	if (snap) {
		const uint64_t sample = number(snap);

		if (++run->read % 512 == 0)
			sleep_us(10);
		run->bad +=
			sample <= run->sections || !intact(run, snap, sample);
		run->sections = sample;
	}
	htally_read_end(run->fix.tally);
	return snap;
}

static void *slow_reader(void *arg)
{
	struct run *run = arg;

	while (!shared_get(&run->stop))
		if (!read_slowly(run))
			sched_yield();
	while (read_slowly(run))
		;
	return NULL;
}

static void lapped_reader(void)
{
	struct run run = run_new("history=4,max-cpus=2");
	const pthread_t reader = thread_start(slow_reader, &run);

	while (run.samples < SCALED(1000000))
		publish(&run);
	shared_set(&run.stop, 1);
	thread_join(reader);
	tap_ok(run.read && !run.bad, "a lapped reader sees no bad snapshot");
	tap_eq(run.read + run.cursor.lost, run.samples - dropped(&run),
	       "read + lost = published");
	htally_destroy(run.fix.tally);
}

/* Leaves only once the other reader is in, or seems to be waiting for us. */
static void *relay_reader(void *arg)
{
	struct run *run = arg;

	if (run->host_rcu)
		urcu_mb_register_thread();
	while (!shared_get(&run->stop)) {
		const struct htally_snapshot *snap;
		uint64_t ticket, sample;

		tap_require(!htally_read_begin(run->fix.tally));
		snap = htally_read_latest(run->fix.tally);
		sample = number(snap);
		ticket = shared_add(&run->sections, 1);
		for (int i = 0; i < 20; i++) {
			sleep_us(50);
			if (shared_get(&run->sections) != ticket)
				break;
		}
		shared_add(&run->bad, !intact(run, snap, sample));
		htally_read_end(run->fix.tally);
	}
	if (run->host_rcu)
		urcu_mb_unregister_thread();
	return NULL;
}

static void overlapping_readers(const char *options, bool host_rcu)
{
	struct run run = run_new(options);
	struct team team;

	run.host_rcu = host_rcu;
	publish(&run);
	team = team_start(2, relay_reader, &run);
	while (run.samples < 200) {
		shared_await(&run.sections, shared_get(&run.sections) + 3);
		publish(&run);
	}
	shared_set(&run.stop, 1);
	team_join(&team);
	tap_eq(run.bad, 0, "%s: overlapping readers see no overwrite", options);
	tap_ok(dropped(&run) < 50, "and keep the ring turning (%d dropped)",
	       (int)dropped(&run));
	htally_destroy(run.fix.tally);
}

static void read_within(const struct htally_snapshot *snap, void *ctx,
			void *arg)
{
	struct run *run = ctx;

	(void)arg;
	tap_require(!htally_read_begin(run->fix.tally));
	run->read +=
		intact(run, htally_read_latest(run->fix.tally), number(snap));
	htally_read_end(run->fix.tally);
}

static void reading_in_callbacks(void)
{
	struct run run = run_new("history=1");

	htally_callback_add(run.fix.tally, 0, read_within, NULL, NULL);
	while (run.samples < 100)
		publish(&run);
	tap_eq(run.read, 100, "a callback finds its own sample in the ring");
	htally_destroy(run.fix.tally);
}

static void many_instances(void)
{
	struct htally *tallies[9];

	for (int i = 0; i < 9; i++) {
		tallies[i] = fixture_new(NULL, "history=1");
		if (i < 8)
			tap_require(!htally_read_begin(tallies[i]));
	}
	tap_eq(htally_read_begin(tallies[8]), -EMFILE,
	       "a thread reads at most 8 instances at once");
	htally_read_end(tallies[0]);
	tap_eq(htally_read_begin(tallies[8]), 0, "in any order");
	for (int i = 0; i < 9; i++) {
		if (i)
			htally_read_end(tallies[i]);
		htally_destroy(tallies[i]);
	}
}

static void *read_once(void *tally)
{
	tap_require(!htally_read_begin(tally));
	htally_read_end(tally);
	return NULL;
}

/* A thread left in liburcu's registry would hang the grace periods below. */
static void readers_exit(void)
{
	struct htally *tally = fixture_new(NULL, "");

	for (int i = 0; i < 50; i++)
		thread_join(thread_start(read_once, tally));
	htally_destroy(tally);
}

/* A second reader finds the spares gone, and starts a grace period. */
static void grace_period_waits(const char *options)
{
	struct run run = run_new(options);
	const struct htally_snapshot *held;
	pthread_t reader;

	publish(&run);
	tap_require(!htally_read_begin(run.fix.tally));
	held = htally_read_latest(run.fix.tally);
	while (!dropped(&run) && run.samples < 1000)
		publish(&run);
	reader = thread_start(read_once, run.fix.tally);
	for (int i = 0; i < 50; i++) {
		sleep_us(1000);
		publish(&run);
	}
	tap_ok(intact(&run, held, 1), "%s: a newer reader frees no held slot",
	       options);
	htally_read_end(run.fix.tally);
	thread_join(reader);
	htally_destroy(run.fix.tally);
}

static void *die_in_section(void *tally)
{
	tap_require(!htally_read_begin(tally) && !htally_read_begin(tally));
	pthread_cancel(pthread_self());
	pthread_testcancel();
	return NULL;
}

static void cancelled_reader(void)
{
	struct run run = run_new("history=2");

	thread_join(thread_start(die_in_section, run.fix.tally));
	while (run.samples < 100)
		publish(&run);
	tap_eq(dropped(&run), 0, "a cancelled reader does not stop the ring");
	htally_destroy(run.fix.tally);
}

static void all_tests(void)
{
	cursors_match_model(1);
	cursors_match_model(4);
	cursors_match_model(7);
	long_section();
	lapped_reader();
	readers_exit();
	cancelled_reader();
	grace_period_waits("history=2,rcu=auto");
	grace_period_waits("history=2,rcu=off");
	overlapping_readers("history=2,rcu=auto", false);
	overlapping_readers("history=2,rcu=host", true);
	reading_in_callbacks();
	many_instances();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
