// SPDX-License-Identifier: MIT
/* A thread is stopped in each race window while this one goes on. */
#include <errno.h>
#include <stdlib.h>

#include "lib/delay.h"
#include "tests/lib/child.h"
#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

static struct fixture fix;
static struct fake_clock fake;
static uint64_t calls;

static struct {
	pthread_t thread;
	void *(*fn)(void *arg);
	enum htally_delay_point point;
	uint64_t stopped;
	uint64_t resumed;
} victim;

static __thread bool is_victim;

static void stop_once(enum htally_delay_point point)
{
	if (!is_victim || point != victim.point)
		return;
	is_victim = false;
	shared_set(&victim.stopped, 1);
	shared_await(&victim.resumed, 1);
}

static void *run_victim(void *arg)
{
	is_victim = true;
	return victim.fn(arg);
}

/* Returns once a new thread that runs @fn has stopped at @point. */
static void stop_at(enum htally_delay_point point, void *(*fn)(void *arg))
{
	victim.fn = fn;
	victim.point = point;
	victim.stopped = victim.resumed = 0;
	victim.thread = thread_start(run_victim, NULL);
	shared_await(&victim.stopped, 1);
}

static void *resume(void)
{
	shared_set(&victim.resumed, 1);
	return thread_join(victim.thread);
}

static void set_up(const char *options)
{
	fake.now = calls = 0;
	fix = fixture_simple(&fake, options);
}

static void *sample(void *arg)
{
	htally_sample(fix.tally, arg);
	return NULL;
}

static void *poll_when_due(void *arg)
{
	fake_clock_advance(&fake, SEC);
	htally_poll(fix.tally, arg);
	return NULL;
}

static struct rng churn_rng;
static bool holding;

/* Stands for a thread that holds 0 or 100, and runs between the passes. */
static void churn(enum htally_delay_point point)
{
	if (point != HTALLY_DELAY_SUM_ADDED &&
	    point != HTALLY_DELAY_SUM_REMOVED)
		return;
	for (int n = rng_below(&churn_rng, 2) * rng_below(&churn_rng, 50); n;
	     n--) {
		(holding ? htally_count_free : htally_count_alloc)(fix.purpose,
								   100);
		holding = !holding;
	}
}

static void preempted_summer(void)
{
	int wrong = 0, held = 0;

	set_up("");
	holding = false;
	churn_rng = rng_new(0);
	htally_delay_hook = churn;
	for (int i = 0; i < 5000; i++) {
		const struct htally_row row =
			fixture_row(fix.tally, fix.purpose);

		wrong += row.live < 0 || row.live > 100 || row.peak > 100;
		held += row.live == 100;
	}
	htally_delay_hook = stop_once;
	tap_ok(!wrong && held, "a preempted summer invents no memory");
	htally_destroy(fix.tally);
}

static void peak_races(void)
{
	set_up("");
	htally_count_alloc(fix.purpose, 10);
	stop_at(HTALLY_DELAY_PEAK, sample);
	htally_count_alloc(fix.purpose, 90);
	fixture_snapshot(fix.tally);
	htally_count_free(fix.purpose, 100);
	resume();
	tap_eq(fixture_row(fix.tally, fix.purpose).peak, 100,
	       "a late summer does not lower a peak");
	htally_destroy(fix.tally);
}

static void *add_purpose(void *arg)
{
	fixture_purpose(fix.space, "late");
	return arg;
}

static int find_late(void)
{
	struct htally_row row;

	return htally_snapshot_find(fixture_snapshot(fix.tally),
				    HTALLY_ROW_PURPOSE, "heap", "late", &row);
}

static int child_adds(void *arg)
{
	add_purpose(arg);
	return find_late() != 0;
}

static void stopped_while_naming(void)
{
	set_up("");
	htally_purpose_unknown(fix.space);
	stop_at(HTALLY_DELAY_NAME, add_purpose);
	htally_count_alloc(htally_purpose_unknown(fix.space), 1);
	tap_ok(htally_sample(fix.tally, NULL) && find_late() == -ENOENT,
	       "sampling goes past a name that is half added");
	tap_eq(child_run(child_adds, NULL), 0, "so does fork()");
	resume();
	tap_eq(find_late(), 0, "which then appears");
	htally_destroy(fix.tally);
}

static uint64_t latest_sample(void)
{
	const struct htally_snapshot *snap;
	uint64_t number = 0;

	tap_require(!htally_read_begin(fix.tally));
	snap = htally_read_latest(fix.tally);
	if (snap)
		number = htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);
	htally_read_end(fix.tally);
	return number;
}

static int child_samples(void *arg)
{
	(void)arg;
	if (latest_sample())
		return 1;
	calls = 0;
	for (int i = 0; i < 20; i++) {
		fake_clock_advance(&fake, SEC);
		if (!htally_poll(fix.tally, NULL) ||
		    latest_sample() !=
			    fixture_stat(fix.tally, HTALLY_STAT_SAMPLE))
			return 2;
	}
	return calls == 20 ? 0 : 3;
}

static void stopped_holder(enum htally_delay_point point, const char *where)
{
	bool passed_by;

	set_up("history=2");
	htally_callback_add(fix.tally, 0, fixture_count_calls, &calls, NULL);
	for (int i = 0; i < 10; i++)
		htally_sample(fix.tally, NULL);
	htally_count_alloc(fix.purpose, 1);
	stop_at(point, poll_when_due);
	htally_count_alloc(fix.purpose, 6);
	fake_clock_advance(&fake, SEC);
	passed_by = !htally_poll(fix.tally, NULL) &&
		    !htally_sample(fix.tally, NULL);
	htally_reset_peaks(fix.tally);
	tap_ok(passed_by && fixture_row(fix.tally, fix.purpose).live == 7 &&
		       latest_sample() >= 10,
	       "others go on with the sampler stopped %s", where);
	tap_eq(child_run(child_samples, NULL), 0, "so does a forked child");
	resume();
	poll_when_due(NULL);
	tap_eq(latest_sample(), 12, "and then the sampler");
	htally_destroy(fix.tally);
}

static void deadline_races(void)
{
	set_up("");
	stop_at(HTALLY_DELAY_DEADLINE, poll_when_due);
	htally_set_interval(fix.tally, MSEC);
	resume();
	fake_clock_advance(&fake, MSEC);
	tap_ok(htally_poll(fix.tally, NULL),
	       "an interval set during a sample is not lost");

	htally_set_interval(fix.tally, SEC);
	stop_at(HTALLY_DELAY_DEADLINE, poll_when_due);
	htally_callback_add(fix.tally, MSEC, fixture_count_calls, &calls, NULL);
	resume();
	fake_clock_advance(&fake, MSEC);
	htally_poll(fix.tally, NULL);
	tap_eq(calls, 1, "nor is a callback's deadline");
	htally_destroy(fix.tally);
}

static uint64_t removed;

static void *remove_callback(void *handle)
{
	htally_callback_remove(handle);
	shared_set(&removed, 1 + shared_get(&calls));
	return NULL;
}

static void removal_waits(void)
{
	struct htally_callback *handle;
	pthread_t remover;

	set_up("");
	removed = 0;
	htally_callback_add(fix.tally, 0, fixture_count_calls, &calls, &handle);
	stop_at(HTALLY_DELAY_CALLBACK, sample);
	remover = thread_start(remove_callback, handle);
	sleep_us(50000);
	tap_eq(htally_callback_add(fix.tally, HTALLY_OFF, fixture_count_calls,
				   &calls, NULL),
	       0, "a waiting removal does not block additions");
	resume();
	thread_join(remover);
	tap_eq(removed - 1, calls, "removal waits for a callback just picked");
	htally_destroy(fix.tally);
}

static uint64_t read_number;
static struct htally_cursor cursor;

static void *read_next(void *arg)
{
	const struct htally_snapshot *snap;

	tap_require(!htally_read_begin(fix.tally));
	snap = htally_read_next(fix.tally, &cursor);
	read_number = snap ? htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) : 0;
	htally_read_end(fix.tally);
	return arg;
}

static void stopped_reader(int laps)
{
	set_up("history=2");
	cursor = (struct htally_cursor){ 0 };
	htally_sample(fix.tally, NULL);
	stop_at(HTALLY_DELAY_RING_READ, read_next);
	for (int i = 0; i < laps; i++)
		htally_sample(fix.tally, NULL);
	resume();
	tap_ok(read_number && read_number == cursor.position &&
		       cursor.lost == cursor.position - 1,
	       "a reader stopped for %d samples knows its place", laps);
	htally_destroy(fix.tally);
}

static void all_tests(void)
{
	preempted_summer();
	peak_races();
	stopped_while_naming();
	stopped_holder(HTALLY_DELAY_TOKEN, "as it takes the token");
	stopped_holder(HTALLY_DELAY_SUM_ADDED, "before the frees");
	stopped_holder(HTALLY_DELAY_SUM_REMOVED, "after the frees");
	stopped_holder(HTALLY_DELAY_PEAK, "at a peak");
	stopped_holder(HTALLY_DELAY_RING_FILLED, "with a slot filled");
	stopped_holder(HTALLY_DELAY_RING_RETIRE, "with a slot displaced");
	stopped_holder(HTALLY_DELAY_CALLBACK, "before a callback");
	stopped_holder(HTALLY_DELAY_DEADLINE, "before the next deadline");
	deadline_races();
	removal_waits();
	stopped_reader(1);
	stopped_reader(2);
	stopped_reader(3);
	stopped_reader(100);
}

int main(void)
{
	htally_delay_hook = stop_once;
	fixture_each_rseq(all_tests);
	return tap_done();
}
