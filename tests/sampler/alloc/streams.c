// SPDX-License-Identifier: MIT
/* The two streams, their callbacks, and the budget. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/mallocs.h"
#include "tests/lib/threads.h"
#include "tests/sampler/alloc/host.h"

static void both_streams(struct host *host, size_t size)
{
	const struct htally_allocation object = { .size = size };

	host_churn(host, size, 0, 1);
	htally_outline_note(&host->thread, &object);
}

static void defaults(void)
{
	struct host host;
	int outline;

	host_start(&host, NULL, "");
	for (int i = 0; i < 400 * 256; i++)
		both_streams(&host, 64 << 10);
	tap_eq(fixture_stat(host.tally, HTALLY_STAT_ALLOC_SAMPLES), 0,
	       "the first stream is off by default");
	outline = (int)fixture_stat(host.tally, HTALLY_STAT_OUTLINE_SAMPLES);
	tap_ok(abs(outline - 400) < 80, "400 x 16 MiB out of line: %d samples",
	       outline);
	tap_eq(htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL, 0),
	       -EINVAL, "a distance of 0 is refused");
	tap_eq(htally_set_sample_bytes(host.tally, 2, 1), -EINVAL,
	       "and a third stream");
	tap_eq(htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL,
				       HTALLY_SAMPLE_MAX + 1),
	       -ERANGE, "and too wide a distance");
	host_stop(&host);
}

static void mix_in(const struct htally_sampled_alloc *sample, void *arg)
{
	*(uint64_t *)arg = *(uint64_t *)arg * 31 + sample->allocation.size;
}

static uint64_t points_of(enum htally_stream stream, bool disturb)
{
	uint64_t points = 0;
	struct host host;

	host_start(&host, NULL, "seed=7,sample-bytes=1M,outline-bytes=1M");
	htally_alloc_callback_add(host.tally, stream, mix_in, &points, NULL);
	for (size_t size = 1; size < 20000; size++) {
		if (disturb)
			htally_set_sample_bytes(host.tally, !stream,
						size % 50 ? size : HTALLY_OFF);
		both_streams(&host, size);
	}
	host_stop(&host);
	return points;
}

static void streams_are_independent(enum htally_stream stream)
{
	const uint64_t points = points_of(stream, false);

	tap_ok(points && points == points_of(stream, true),
	       "stream %d has the same points while the other is resized",
	       stream);
}

struct switched {
	struct htally *tally;
	uint64_t started, on, complete;
};

static void *wait_for_all(void *arg)
{
	struct switched *test = arg;
	struct htally_thread thread;
	int sampled = 0;

	htally_thread_init_bare(&thread, test->tally);
	htally_alloc_note(&thread, NULL, 8, NULL, 0);
	shared_add(&test->started, 1);
	shared_await(&test->on, 1);
	for (uint64_t i = 0; i < HTALLY_SAMPLE_DELAY / 64; i++)
		htally_alloc_note(&thread, NULL, 64, NULL, 0);
	for (int i = 0; i < 400; i++)
		sampled += htally_alloc_due(&thread, 1) &&
			   htally_alloc_pick(&thread, 1) == HTALLY_SAMPLE_ALL;
	shared_add(&test->complete, sampled == 400);
	return NULL;
}

static void switching_reaches_running_threads(const char *options)
{
	struct switched test = { fixture_new(NULL, options), 0, 0, 0 };
	const struct team team = team_start(4, wait_for_all, &test);

	shared_await(&test.started, 4);
	htally_set_sample_bytes(test.tally, HTALLY_STREAM_ALL,
				HTALLY_SAMPLE_ALL);
	shared_set(&test.on, 1);
	team_join(&team);
	tap_eq(test.complete, 4, "%s, then all: 400 of 400 on each thread",
	       options);
	htally_destroy(test.tally);
}

struct seen {
	struct host host;
	struct htally_alloc_callback *handle;
	struct htally_sampled_alloc sample;
	int calls, removal;
};

static void look_and_allocate(const struct htally_sampled_alloc *sample,
			      void *arg)
{
	struct seen *seen = arg;

	seen->sample = *sample;
	seen->calls++;
	seen->removal = htally_alloc_callback_remove(seen->handle);
	host_alloc(&seen->host, 32, 0);
	errno = EPIPE;
}

static void callbacks_get_the_allocation(void)
{
	struct seen seen = { 0 };
	struct htally *tally;
	void *address;
	int added = 0;

	host_start(&seen.host, NULL, "sample-bytes=all");
	tally = seen.host.tally;
	htally_alloc_callback_add(tally, HTALLY_STREAM_ALL, look_and_allocate,
				  &seen, &seen.handle);
	errno = 0;
	address = host_alloc(&seen.host, 24, htally_type(tally, "String"));
	tap_eq(errno, 0, "a sample keeps errno");
	tap_ok(seen.sample.allocation.address == address &&
		       seen.sample.allocation.size == 24 &&
		       seen.sample.weight_bytes == 24 &&
		       seen.sample.weight_objects == 1 &&
		       !strcmp(seen.sample.purpose_name, "objects") &&
		       !strcmp(seen.sample.type_name, "String"),
	       "a callback gets address, size, weight, purpose and type");
	host_alloc(&seen.host, 1, 0);
	host_alloc(&seen.host, 0, 0);
	tap_eq(seen.calls, 2, "what it allocates is not sampled");
	tap_eq(seen.removal, -EDEADLK, "it can't wait for itself");
	htally_alloc_callback_remove(seen.handle);
	host_alloc(&seen.host, 8, 0);
	tap_eq(seen.calls, 2, "once removed it is not called");
	while (!htally_alloc_callback_add(tally, HTALLY_STREAM_OUTLINE, mix_in,
					  NULL, NULL))
		added++;
	tap_eq(added, 8, "there is room for 8");
	host_stop(&seen.host);
}

static uint64_t stop, late_calls, calls;

static void check_still_wanted(const struct htally_sampled_alloc *sample,
			       void *wanted)
{
	(void)sample;
	shared_add(&calls, 1);
	sleep_us(50);
	shared_add(&late_calls, !shared_get(wanted));
}

static void *allocate_until_stopped(void *tally)
{
	struct htally_thread thread;

	htally_thread_init_bare(&thread, tally);
	while (!shared_get(&stop))
		htally_alloc_note(&thread, NULL, 8, NULL, 0);
	return NULL;
}

static void removal_waits_for_running_calls(void)
{
	struct htally *tally = fixture_new(NULL, "sample-bytes=all");
	const struct team team = team_start(2, allocate_until_stopped, tally);
	static uint64_t wanted[50];

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		struct htally_alloc_callback *handle;

		shared_set(&wanted[i], 1);
		shared_set(&calls, 0);
		htally_alloc_callback_add(tally, HTALLY_STREAM_ALL,
					  check_still_wanted, &wanted[i],
					  &handle);
		shared_await(&calls, 1);
		htally_alloc_callback_remove(handle);
		shared_set(&wanted[i], 0);
	}
	shared_set(&stop, 1);
	team_join(&team);
	tap_eq(late_calls, 0, "no call outlasts its callback's removal");
	htally_destroy(tally);
}

static void stay_until_stopped(const struct htally_sampled_alloc *sample,
			       void *arg)
{
	(void)sample, (void)arg;
	shared_add(&calls, 1);
	shared_await(&stop, 1);
}

static int remove_callback(void *handle)
{
	return htally_alloc_callback_remove(handle);
}

/* With no address space left, the child gets no copy of the recording. */
static int fork_short_of_memory(void *options)
{
	struct htally *tally = fixture_new(NULL, options);
	const struct rlimit none = { 0, RLIM_INFINITY };
	struct htally_alloc_callback *handle;

	stop = calls = 0;
	htally_alloc_callback_add(tally, HTALLY_STREAM_ALL, stay_until_stopped,
				  NULL, &handle);
	thread_start(allocate_until_stopped, tally);
	shared_await(&calls, 1);
#if !defined(SANITIZED) && !defined(EMULATED)
	setrlimit(RLIMIT_AS, &none);
#endif
	(void)none;
	return child_run(remove_callback, handle);
}

static void a_child_waits_for_no_lost_thread(void)
{
	char folder[] = "/tmp/heaptally-streams.XXXXXX", options[100];

	tap_require(mkdtemp(folder));
	snprintf(options, sizeof(options), "sample-bytes=all,record=%s/r",
		 folder);
	tap_eq(child_run(fork_short_of_memory, options), 0,
	       "a child removes a callback that another thread was in");
	unlink(strchr(options, '/'));
	rmdir(folder);
}

static void slow_walker(struct htally_walk *walk, void *clock)
{
	(void)walk;
	fake_clock_advance(clock, 100000);
}

/* A host that allocates 1 GB/s, where a sample takes 100 us. */
static double spend(struct host *host, struct fake_clock *clock, int seconds)
{
	const uint64_t before =
		fixture_stat(host->tally, HTALLY_STAT_OVERHEAD_NS);
	const uint64_t start = clock->now;

	htally_thread_set_walker(&host->thread, slow_walker, clock);
	for (int i = 0; i < seconds * 100000; i++) {
		fake_clock_advance(clock, 10000);
		host_churn(host, 10000, 0, 1);
	}
	return (double)(fixture_stat(host->tally, HTALLY_STAT_OVERHEAD_NS) -
			before) /
	       (double)(clock->now - start);
}

static void the_budget_widens_and_relents(void)
{
	struct fake_clock clock = { 0 };
	struct host host;
	double share;

	host_start(&host, &clock, "sample-bytes=64K,budget=1%");
	share = spend(&host, &clock, 20);
	tap_ok(share > 0.005 && share <= 0.01, "budget=1%% spent %.2f%%",
	       100 * share);
	tap_ok(fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES) == 64 << 10 &&
		       fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES_NOW) >
			       1 << 20 &&
		       fixture_stat(host.tally, HTALLY_STAT_ALLOC_WIDENED) >
			       1000,
	       "snapshots say that it widened");
	check_near(host_sum(&host, NULL).bytes[HTALLY_VIEW_ALLOCATED], 2e10,
		   "widened samples");
	fake_clock_advance(&clock, SEC);
	host_churn(&host, HTALLY_SAMPLE_DELAY, 0, 1);
	tap_eq(fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES_NOW), 64 << 10,
	       "after a rest the distance is as asked");
	host_stop(&host);
}

static void what_ignores_the_budget(const char *options)
{
	struct fake_clock clock = { 0 };
	struct host host;

	host_start(&host, &clock, options);
	tap_ok(spend(&host, &clock, 1) > 0.5 &&
		       !fixture_stat(host.tally, HTALLY_STAT_ALLOC_WIDENED),
	       "%s is never widened", options);
	host_stop(&host);
}

static void *same_place(void *address, void *arg)
{
	(void)arg;
	return address;
}

static int do_everything(void *arg)
{
	struct host *host = arg;

	for (int i = 0; i < 1000; i++) {
		char *address =
			host_alloc(host, 64, htally_type(host->tally, "t"));

		both_streams(host, 1 << 20);
		htally_move_note(host->tally, address, address + 16);
		htally_sweep_samples(host->tally, same_place, NULL);
		htally_free_note(host->tally, address + 16);
	}
	return 0;
}

static void keeps_the_contract(const char *options)
{
	uint64_t samples = 0, before;
	struct host host;

	host_start(&host, NULL, options);
	htally_alloc_callback_add(host.tally, HTALLY_STREAM_OUTLINE,
				  count_samples, &samples, NULL);
	child_check_sealed(do_everything, &host, options);
	before = mallocs;
	do_everything(&host);
	mallocs_check_none(mallocs - before, "nor does it call malloc");
	tap_require(samples);
	host_stop(&host);
}

int main(void)
{
	defaults();
	streams_are_independent(HTALLY_STREAM_ALL);
	streams_are_independent(HTALLY_STREAM_OUTLINE);
	switching_reaches_running_threads("sample-bytes=off");
	switching_reaches_running_threads("sample-bytes=1G");
	callbacks_get_the_allocation();
	removal_waits_for_running_calls();
	a_child_waits_for_no_lost_thread();
	the_budget_widens_and_relents();
	what_ignores_the_budget("sample-bytes=64K,budget=off");
	what_ignores_the_budget("sample-bytes=all,budget=1%");
	keeps_the_contract("sample-bytes=all,unwind=dwarf");
	keeps_the_contract("sample-bytes=1K,unwind=fp,budget=1%");
	return tap_done();
}
