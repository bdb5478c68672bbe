// SPDX-License-Identifier: MIT
/* Totals stay exact across threads, CPUs and both ways of counting. */
#include <sched.h>
#include <stdio.h>

#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

#define OBJECTS SCALED(INT64_C(1000000))
#define SHORT_THREADS SCALED(INT64_C(10000))

struct run {
	struct fixture fix;
	uint64_t allocated;
	uint64_t finished;
	uint64_t may_exit;
	uint64_t tickets;
	uint64_t turn;
	int cpus[16];
	int nr_cpus;
};

static void *linger(struct run *run)
{
	shared_add(&run->finished, 1);
	shared_await(&run->may_exit, 1);
	return NULL;
}

static void *producer(void *arg)
{
	struct run *run = arg;

	for (int64_t i = 1; i <= OBJECTS; i++) {
		htally_count_alloc(run->fix.purpose, 64);
		shared_set(&run->allocated, i);
	}
	return linger(run);
}

static void *consumer(void *arg)
{
	struct run *run = arg;

	for (uint64_t i = 1; i <= OBJECTS; i++) {
		while (shared_get(&run->allocated) < i)
			sched_yield();
		htally_count_free(run->fix.purpose, 64);
	}
	return linger(run);
}

static void frees_on_another_thread(void)
{
	struct run run = { .fix = fixture_simple(NULL, "") };
	const pthread_t first = thread_start(producer, &run);
	const pthread_t second = thread_start(consumer, &run);
	struct htally_row row;
	int negative = 0;

	while (shared_get(&run.finished) < 2)
		negative +=
			fixture_row(run.fix.tally, run.fix.purpose).live < 0;
	row = fixture_row(run.fix.tally, run.fix.purpose);
	tap_eq(negative, 0, "frees on another thread never show a negative");
	tap_eq(row.live, 0, "live is 0 while both threads are alive");
	tap_eq(row.added, OBJECTS * 64, "every unit was counted");
	tap_eq(row.removed_calls, OBJECTS, "every call was counted");
	shared_set(&run.may_exit, 1);
	thread_join(first);
	thread_join(second);
	htally_destroy(run.fix.tally);
}

static void *keep_100(void *purpose)
{
	htally_count_alloc(purpose, 100);
	return NULL;
}

static void exited_threads(void)
{
	const struct fixture fix = fixture_simple(NULL, "");

	for (int i = 0; i < SHORT_THREADS / 10; i++) {
		const struct team team = team_start(10, keep_100, fix.purpose);

		team_join(&team);
	}
	tap_eq(fixture_row(fix.tally, fix.purpose).live, 100 * SHORT_THREADS,
	       "exited threads keep their counts");
	htally_destroy(fix.tally);
}

static uint64_t take_cpu(struct run *run)
{
	const uint64_t ticket = shared_add(&run->tickets, 1) - 1;

	pin_to_cpu(run->cpus[ticket % run->nr_cpus]);
	return ticket;
}

static void *hold_100_in_turn(void *arg)
{
	struct run *run = arg;

	shared_await(&run->turn, take_cpu(run));
	htally_count_alloc(run->fix.purpose, 100);
	htally_sample(run->fix.tally, NULL);
	htally_count_free(run->fix.purpose, 100);
	shared_add(&run->turn, 1);
	return NULL;
}

static void peak_is_of_the_sum(void)
{
	struct run run = { .fix = fixture_simple(NULL, "") };
	struct team team;

	run.nr_cpus = allowed_cpus(run.cpus, COUNT_OF(run.cpus));
	team = team_start(8, hold_100_in_turn, &run);
	team_join(&team);
	tap_eq(fixture_row(run.fix.tally, run.fix.purpose).peak, 100,
	       "8 threads that take turns to hold 100 peak at 100");
	htally_destroy(run.fix.tally);
}

static void *count_and_migrate(void *arg)
{
	struct run *run = arg;

	for (int round = 0; round < 10; round++) {
		take_cpu(run);
		for (int i = 0; i < OBJECTS / 10; i++) {
			htally_count_alloc(run->fix.purpose, 3);
			htally_count_free(run->fix.purpose, 1);
			htally_count_map(run->fix.space, 5);
		}
	}
	return NULL;
}

static void *set_up_on_one_cpu(void *arg)
{
	struct run *run = arg;

	pin_to_cpu(run->cpus[0]);
	run->fix = fixture_simple(NULL, "");
	return NULL;
}

static void check_exact(struct run *run, const char *when)
{
	const struct team team = team_start(4, count_and_migrate, run);
	struct htally_row row, mapped;

	team_join(&team);
	row = fixture_row(run->fix.tally, run->fix.purpose);
	htally_snapshot_space(fixture_snapshot(run->fix.tally), run->fix.space,
			      &mapped);
	tap_eq(row.live, 4 * OBJECTS * 2, "exact units %s", when);
	tap_eq(row.added_calls, 4 * OBJECTS, "exact calls %s", when);
	tap_eq(mapped.live, 4 * OBJECTS * 5, "exact mapped %s", when);
	htally_destroy(run->fix.tally);
}

static void cpus_beyond_those_at_set_up(void)
{
	struct run run = { .fix = fixture_simple(NULL, "max-cpus=1") };

	run.nr_cpus = allowed_cpus(run.cpus, COUNT_OF(run.cpus));
	check_exact(&run, "with CPU ids above max-cpus");
	thread_join(thread_start(set_up_on_one_cpu, &run));
	check_exact(&run, "with affinity widened after set-up");
}

static void host_bugs_show(void)
{
	const struct fixture fix = fixture_simple(NULL, "");
	struct htally_purpose *other = fixture_purpose(fix.space, "other");

	htally_count_alloc(fix.purpose, 4);
	htally_count_free(other, 4);
	tap_eq(fixture_row(fix.tally, other).live, -4,
	       "a free for the wrong purpose shows as negative");
	tap_eq(fixture_row(fix.tally, other).peak, 0, "and raises no peak");
	tap_eq(fixture_row(fix.tally, fix.purpose).percent, HTALLY_NO_PERCENT,
	       "with nothing mapped there is no percentage");
	htally_count_unmap(fix.space, 1);
	tap_eq(fixture_row(fix.tally, other).percent, HTALLY_NO_PERCENT,
	       "nor with less than nothing");
	htally_destroy(fix.tally);
}

static void resizes(void)
{
	static const int64_t sizes[] = { 0, 1000, 100, 100, 0 };
	const struct fixture fix = fixture_simple(NULL, "");

	for (size_t i = 1; i < COUNT_OF(sizes); i++) {
		htally_count_resize(fix.purpose, sizes[i - 1], sizes[i]);
		tap_eq(fixture_row(fix.tally, fix.purpose).live, sizes[i],
		       "a resize to %d", (int)sizes[i]);
	}
	htally_destroy(fix.tally);
}

static void totals_wrap_around(void)
{
	const struct fixture fix = fixture_simple(NULL, "");
	const uint64_t step = (UINT64_C(1) << 62) - 1;
	int wrong = 0;

	htally_count_map(fix.space, step);
	for (int i = 0; i < 10; i++) {
		struct htally_row row;

		htally_count_alloc(fix.purpose, step);
		row = fixture_row(fix.tally, fix.purpose);
		wrong += row.live != (int64_t)step || row.percent != 100;
		htally_count_free(fix.purpose, step);
		wrong += fixture_row(fix.tally, fix.purpose).live != 0;
	}
	tap_eq(wrong, 0, "live and percent are right as totals pass 2^64");
	htally_destroy(fix.tally);
}

static void all_tests(void)
{
	frees_on_another_thread();
	exited_threads();
	peak_is_of_the_sum();
	cpus_beyond_those_at_set_up();
	host_bugs_show();
	resizes();
	totals_wrap_around();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
