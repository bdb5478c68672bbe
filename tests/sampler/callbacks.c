// SPDX-License-Identifier: MIT
/* Callbacks never nest or overlap, and come and go while sampling runs. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

struct run {
	struct fixture fix;
	struct fake_clock clock;
	struct htally_gauge *gauge;
	uint64_t inside;
	uint64_t calls;
	uint64_t faults;
	uint64_t stop;
	uint64_t removed;
	int64_t seen;
	char trace[64];
};

static void reenter(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct run *run = arg;

	(void)snap;
	run->calls++;
	if (run->inside++) {
		run->faults++;
	} else {
		htally_count_alloc(run->fix.purpose, 32);
		fake_clock_advance(&run->clock, SEC);
		run->faults += htally_poll(run->fix.tally, ctx);
		run->faults += htally_sample(run->fix.tally, ctx);
	}
	run->inside--;
}

static void reentry(void)
{
	struct run run = { 0 };

	run.fix = fixture_simple(&run.clock, "");
	htally_callback_add(run.fix.tally, 0, reenter, &run, NULL);
	fake_clock_advance(&run.clock, SEC);
	for (int i = 0; i < 100; i++) {
		htally_count_alloc(run.fix.purpose, 1000);
		htally_poll(run.fix.tally, NULL);
	}
	tap_eq(run.faults, 0, "a callback that polls does not nest");
	tap_eq(run.calls, 100, "it runs once a poll");
	tap_eq(fixture_row(run.fix.tally, run.fix.purpose).live, 103200,
	       "and what it allocates is counted");
	htally_destroy(run.fix.tally);
}

static void dawdle(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct run *run = arg;

	(void)ctx;
	if (shared_add(&run->inside, 1) > 1)
		shared_add(&run->faults, 1);
	run->seen = htally_snapshot_stat(snap, HTALLY_STAT_MISSED);
	if (shared_add(&run->calls, 1) < 50)
		fake_clock_advance(&run->clock, 3 * SEC);
	sleep_us(200);
	shared_add(&run->inside, -1);
}

static void *poll_until_stopped(void *arg)
{
	struct run *run = arg;

	while (!shared_get(&run->stop))
		if (!htally_poll(run->fix.tally, run))
			sched_yield();
	return NULL;
}

static void slow_callback(void)
{
	struct run run = { 0 };
	struct team team;

	run.fix = fixture_simple(&run.clock, "");
	htally_callback_add(run.fix.tally, 0, dawdle, &run, NULL);
	fake_clock_advance(&run.clock, SEC);
	team = team_start(4, poll_until_stopped, &run);
	shared_await(&run.calls, 50);
	shared_set(&run.stop, 1);
	team_join(&team);
	tap_eq(run.faults, 0, "a slow callback never overlaps the next");
	tap_eq(run.calls, 50, "4 polling threads sample once a deadline");
	tap_eq(run.seen, 98, "and the periods it outlasts count as missed");
	htally_destroy(run.fix.tally);
}

/* Writes its letter to the trace, then removes and adds as it was told. */
struct actor {
	char letter;
	struct htally_callback *handle;
	struct actor *removes;
	struct actor *adds;
};

static void enlist(struct run *run, struct actor *actor);

static void act(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct actor *actor = arg;
	struct run *run = ctx;

	(void)snap;
	if (strlen(run->trace) < sizeof(run->trace) - 1)
		strncat(run->trace, &actor->letter, 1);
	if (actor->removes)
		htally_callback_remove(actor->removes->handle);
	if (actor->adds)
		enlist(run, actor->adds);
	actor->removes = actor->adds = NULL;
}

static void enlist(struct run *run, struct actor *actor)
{
	tap_require(!htally_callback_add(run->fix.tally, 0, act, actor,
					 &actor->handle));
}

static const char *trace(struct run *run)
{
	memset(run->trace, 0, sizeof(run->trace));
	htally_sample(run->fix.tally, run);
	return run->trace;
}

static void changes_from_callbacks(void)
{
	struct run run = { .fix = fixture_simple(NULL, "max-callbacks=4") };
	struct actor a = { .letter = 'a' }, b = { .letter = 'b' };
	struct actor c = { .letter = 'c' }, d = { .letter = 'd' };

	enlist(&run, &a);
	enlist(&run, &b);
	enlist(&run, &c);
	tap_str(trace(&run), "abc", "callbacks run in the order added");
	htally_callback_remove(a.handle);
	enlist(&run, &a);
	tap_str(trace(&run), "bca", "also when one's place is used again");
	b.removes = &c;
	tap_str(trace(&run), "ba", "one removed by an earlier one doesn't run");
	b.removes = &b;
	tap_str(trace(&run), "ba", "one may remove itself");
	tap_str(trace(&run), "a", "and is then gone");
	enlist(&run, &b);
	enlist(&run, &c);
	a.removes = &a;
	a.adds = &d;
	tap_str(trace(&run), "abc", "replacing itself skips no other");
	tap_str(trace(&run), "bcd", "and the new one comes last");
	htally_destroy(run.fix.tally);
}

static void rearm(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct htally_callback **handle = arg;
	struct run *run = ctx;

	(void)snap;
	htally_callback_remove(*handle);
	if (++run->calls < 1000)
		run->faults += !!htally_callback_add(run->fix.tally, 0, rearm,
						     handle, handle);
}

static void one_shot_callbacks(const char *options)
{
	struct run run = { .fix = fixture_simple(NULL, options) };
	struct htally_callback *handles[2];

	for (int i = 0; i < 2; i++)
		htally_callback_add(run.fix.tally, 0, rearm, &handles[i],
				    &handles[i]);
	for (int i = 0; i < 100; i++)
		htally_sample(run.fix.tally, &run);
	tap_eq(run.calls, 200,
	       "two that add themselves again run once a sample");
	tap_eq(run.faults, 0, "and always find room with %s", options);
	htally_destroy(run.fix.tally);
}

static void collect(void *ctx, void *arg)
{
	struct run *run = arg;

	run->faults += ctx != run;
	htally_gauge_set(run->gauge, (int64_t)++run->calls);
}

static void note_gauge(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct run *run = arg;
	struct htally_row row;

	run->faults += ctx != run;
	run->seen =
		htally_snapshot_gauge(snap, run->gauge, &row) ? -1 : row.live;
}

static void collecting(void)
{
	struct run run = { 0 };
	struct htally_callback *handle;
	struct htally *tally;

	tally = fixture_new(&run.clock, "interval=off,max-callbacks=3");
	run.gauge = fixture_gauge(tally, "depth");
	htally_callback_add(tally, 0, note_gauge, &run, NULL);
	htally_callback_add(tally, SEC, note_gauge, &run, NULL);
	htally_collect_add(tally, collect, &run, &handle);
	htally_sample(tally, &run);
	tap_eq(run.seen, 1, "what a collect callback sets is in that sample");
	fake_clock_advance(&run.clock, SEC);
	htally_poll(tally, &run);
	tap_eq(run.seen, 2, "also in an unpublished one");
	tap_eq(run.faults, 0, "callbacks get the caller's context");
	tap_eq(htally_collect_add(tally, collect, &run, NULL), -ENOSPC,
	       "max-callbacks covers both kinds");
	htally_callback_remove(handle);
	htally_callback_remove(NULL);
	htally_sample(tally, &run);
	tap_eq(run.calls, 2, "a removed collect callback stops");
	tap_eq(htally_callback_add(tally, 0, NULL, NULL, NULL), -EINVAL,
	       "a sample callback needs a function");
	tap_eq(htally_collect_add(tally, NULL, NULL, NULL), -EINVAL,
	       "so does a collect callback");
	htally_destroy(tally);
}

struct lease {
	uint64_t valid;
	uint64_t calls;
};

static void use_lease(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct lease *lease = arg;
	struct run *run = ctx;

	(void)snap;
	shared_add(&lease->calls, 1);
	sleep_us(20);
	if (!shared_get(&lease->valid))
		shared_add(&run->faults, 1);
}

static void *add_and_remove(void *arg)
{
	struct run *run = arg;
	struct lease leases[60] = { 0 };

	for (size_t i = 0; i < COUNT_OF(leases); i++) {
		struct htally_callback *handle;

		leases[i].valid = 1;
		tap_require(!htally_callback_add(run->fix.tally, i % 2 * 1000,
						 use_lease, &leases[i],
						 &handle));
		shared_await(&leases[i].calls, 1);
		htally_callback_remove(handle);
		shared_set(&leases[i].valid, 0);
	}
	return NULL;
}

static void changes_from_other_threads(void)
{
	struct run run = { .fix = fixture_simple(NULL, "interval=1us") };
	const struct team pollers = team_start(2, poll_until_stopped, &run);
	const struct team changers = team_start(3, add_and_remove, &run);

	team_join(&changers);
	shared_set(&run.stop, 1);
	team_join(&pollers);
	tap_eq(run.faults, 0, "no callback runs once its removal has returned");
	htally_destroy(run.fix.tally);
}

static void all_tests(void)
{
	reentry();
	slow_callback();
	changes_from_callbacks();
	one_shot_callbacks("max-callbacks=64");
	one_shot_callbacks("max-callbacks=2");
	collecting();
	changes_from_other_threads();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
