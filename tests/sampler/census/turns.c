// SPDX-License-Identifier: MIT
/* A census with no collection: threads walk their own pages in turn. */
#include "tests/sampler/census/common.h"

#define THREADS 6
#define ROUNDS 100

/* Reports one page if it is the walker's turn. */
static bool safepoint(struct htally_census_walker *walker)
{
	if (!htally_census_turn(walker))
		return false;
	report_pages(walker->tally, 1, 1);
	tap_require(!htally_census_turn_end(walker, NULL, 0));
	return true;
}

static void test_order(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = host_new(&clock, "");
	struct htally_census_walker a, b, late;
	struct htally_census census;

	htally_census_join(&a, tally);
	htally_census_join(&b, tally);
	tap_ok(!safepoint(&a), "no turn without a request");
	htally_census_request(tally, NULL);
	tap_require(htally_census_turn(&a));
	tap_ok(!safepoint(&b), "a thread passes by while another walks");
	tap_ok(!htally_census_begin(tally) &&
		       htally_census_end(tally, NULL, 0) == -EINVAL,
	       "a collection neither begins nor ends a census meanwhile");
	report_pages(tally, 1, 1);
	htally_census_turn_end(&a, NULL, 0);
	tap_ok(!safepoint(&a) && !latest(tally).number, "one turn each");
	htally_census_leave(&a);
	htally_census_join(&a, tally);
	htally_census_join(&late, tally);
	tap_ok(!safepoint(&a) && !safepoint(&late),
	       "and none for one that joins meanwhile");
	tap_ok(safepoint(&b), "the other has its turn later");
	census = latest(tally);
	tap_ok(census.page_count == 2 && !census.threads_missing &&
		       !census.collected,
	       "the last turn ends the census");

	htally_census_request(tally, NULL);
	tap_require(safepoint(&late) && safepoint(&a));
	htally_census_leave(&b);
	tap_eq(latest(tally).number, 2, "so does the last thread's leaving");
	htally_destroy(tally);
}

static void test_patience(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = host_new(&clock, "");
	struct htally_census_walker walkers[4];

	for (size_t i = 0; i < COUNT_OF(walkers); i++)
		htally_census_join(&walkers[i], tally);
	fake_clock_advance(&clock, 100 * SEC);
	htally_census_request(tally, NULL);
	for (size_t i = 0; i < 2; i++) {
		tap_require(safepoint(&walkers[i]));
		fake_clock_advance(&clock, HTALLY_CENSUS_PATIENCE_NS - 1);
		tap_ok(!safepoint(&walkers[0]) && !latest(tally).number,
		       "each turn renews the patience");
	}
	fake_clock_advance(&clock, 1);
	tap_ok(!safepoint(&walkers[0]) && latest(tally).threads_missing == 2 &&
		       latest(tally).page_count == 2,
	       "when it runs out, the rest count as missing");
	tap_ok(!safepoint(&walkers[2]), "and have no turn afterwards");
	htally_destroy(tally);
}

static void test_left(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = host_new(&clock, "");
	struct htally_census_walker gone, a, b;

	htally_census_join(&gone, tally);
	htally_census_join(&a, tally);
	htally_census_join(&b, tally);
	htally_census_leave(&gone);
	htally_census_request(tally, NULL);
	tap_ok(safepoint(&a) && !safepoint(&gone) && safepoint(&b),
	       "a thread that has left takes nobody's turn");

	htally_census_leave(&gone);
	htally_census_request(tally, NULL);
	tap_ok(safepoint(&a) && safepoint(&b) && latest(tally).page_count == 2,
	       "nor by leaving again");

	htally_census_join(&gone, tally);
	htally_census_request(tally, NULL);
	tap_ok(safepoint(&a) && safepoint(&b) && safepoint(&gone),
	       "and has its own once it is back");
	htally_destroy(tally);
}

struct crowd {
	struct htally *tally;
	uint64_t joined;
	uint64_t walking;
	uint64_t overlaps;
	uint64_t stop;
};

static void *mutate(void *arg)
{
	struct htally_census_walker walker;
	struct htally_census_writer writer;
	struct crowd *crowd = arg;
	uint64_t id;

	htally_census_join(&walker, crowd->tally);
	id = shared_add(&crowd->joined, 1);
	for (; !shared_get(&crowd->stop); sleep_us(50)) {
		if (!htally_census_turn(&walker))
			continue;
		if (shared_add(&crowd->walking, 1) != 1)
			shared_add(&crowd->overlaps, 1);
		htally_census_open(&writer, crowd->tally);
		htally_census_add_page(&writer, AT(id * PAGE), PAGE, 64);
		sleep_us(50);
		htally_census_add_slots(&writer, HTALLY_GARBAGE, 64);
		htally_census_close(&writer);
		shared_add(&crowd->walking, (uint64_t)-1);
		htally_census_turn_end(&walker, NULL, 0);
	}
	htally_census_leave(&walker);
	return NULL;
}

static void test_threads(void)
{
	struct fake_clock clock = { 0 };
	struct crowd crowd = { .tally = host_new(&clock, "") };
	const struct team team = team_start(THREADS, mutate, &crowd);
	int wrong = 0;

	shared_await(&crowd.joined, THREADS);
	for (uint64_t round = 1; round <= ROUNDS; round++) {
		struct htally_recording *recording;

		htally_census_request(crowd.tally, NULL);
		while (latest(crowd.tally).number < round)
			sleep_us(200);
		recording = capture(crowd.tally);
		wrong += !has_pages(htally_recording_census(recording), THREADS,
				    0);
		htally_recording_close(recording);
	}
	shared_set(&crowd.stop, 1);
	team_join(&team);
	tap_eq(wrong, 0, "each census has each thread's page once");
	tap_eq(crowd.overlaps, 0, "and no two turns overlap");
	htally_destroy(crowd.tally);
}

static int in_child(void *arg)
{
	struct htally_census_walker *walker = arg;

	if (safepoint(walker))
		return 1;
	htally_census_request(walker->tally, NULL);
	return safepoint(walker) && latest(walker->tally).page_count == 1 ? 0 :
									    2;
}

static void test_fork(void)
{
	struct htally *tally = host_new(NULL, "");
	struct htally_census_walker own, other;

	htally_census_join(&own, tally);
	htally_census_join(&other, tally);
	htally_census_request(tally, NULL);
	tap_require(htally_census_turn(&other));
	tap_eq(child_run(in_child, &own), 0,
	       "a child waits for none of its parent's threads");
	htally_destroy(tally);
}

static int leave_in_child(void *arg)
{
	struct htally_census_walker *walker = arg;
	struct htally *tally = walker->tally;

	htally_census_leave(walker);
	htally_census_request(tally, NULL);
	return safepoint(walker);
}

static void test_left_in_child(void)
{
	struct htally *tally = host_new(NULL, "");
	struct htally_census_walker own;

	htally_census_join(&own, tally);
	tap_eq(child_run(leave_in_child, &own), 0,
	       "a child's thread can leave");
	htally_destroy(tally);
}

static struct {
	bool wanted;
	struct htally *tally;
	struct htally_census_walker other;
} late;

/* This runs after the library's own handler, so no copy is made of it. */
static void start_during_fork(void)
{
	if (!late.wanted)
		return;
	late.wanted = false;
	late.tally = host_recording(scratch("late.htr"), "");
	htally_census_join(&late.other, late.tally);
	htally_census_request(late.tally, NULL);
	tap_require(htally_census_turn(&late.other));
}

static int join_and_leave(void *unused)
{
	struct htally_census_walker own;

	(void)unused;
	htally_census_join(&own, late.tally);
	htally_census_request(late.tally, NULL);
	if (safepoint(&own))
		return 1;
	htally_census_leave(&own);
	return htally_census_enable(late.tally) == -ECHILD ? 0 : 2;
}

static void test_fork_with_no_copy(void)
{
	late.wanted = true;
	tap_eq(child_run(join_and_leave, NULL), 0,
	       "a child with no copy of the recording waits for no turn");
	htally_destroy(late.tally);
}

int main(void)
{
	alarm(120);
	tap_require(!pthread_atfork(start_during_fork, NULL, NULL));
	test_order();
	test_left();
	test_patience();
	test_threads();
	test_fork();
	test_left_in_child();
	test_fork_with_no_copy();
	return tap_done();
}
