// SPDX-License-Identifier: MIT
/* A child goes on by itself, whatever its parent's threads were doing. */
#include <sched.h>
#include <unistd.h>
#include <urcu/urcu-mb.h>

#include "tests/lib/child.h"
#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

#define FORKS SCALED(1000)
#define KEPT 1000

struct run {
	struct fixture fix;
	struct htally_purpose *kept;
	struct htally_callback *handle;
	struct htally_cursor cursor;
	uint64_t calls;
	uint64_t counted;
	uint64_t tickets;
	uint64_t stop;
	pid_t pid;
};

static struct run run_new(void)
{
	struct run run = { .fix = fixture_simple(NULL, "history=2") };

	run.kept = fixture_purpose(run.fix.space, "kept");
	htally_count_alloc(run.kept, KEPT);
	return run;
}

/* Returns -1 if nothing is published. */
static int64_t published(const struct run *run)
{
	const struct htally_snapshot *snap;
	struct htally_row row = { .live = -1 };

	tap_require(!htally_read_begin(run->fix.tally));
	snap = htally_read_latest(run->fix.tally);
	if (snap)
		htally_snapshot_purpose(snap, run->kept, &row);
	htally_read_end(run->fix.tally);
	return row.live;
}

static void add_and_remove(struct run *run)
{
	struct htally_callback *handle;
	struct htally_purpose *purpose;

	tap_require(!htally_callback_add(run->fix.tally, 0, fixture_count_calls,
					 &run->calls, &handle));
	htally_callback_remove(handle);
	tap_require(htally_purpose_add(run->fix.space, "kept", &purpose) < 0);
}

static int ring_turns(struct run *run)
{
	for (int i = 1; i <= 30; i++) {
		htally_count_alloc(run->kept, 1);
		if (!htally_sample(run->fix.tally, NULL))
			return 2;
		if (published(run) != KEPT + i)
			return 3;
	}
	add_and_remove(run);
	htally_destroy(run->fix.tally);
	return 0;
}

static int carry_on(void *arg)
{
	return published(arg) == -1 ? ring_turns(arg) : 1;
}

static void *load(void *arg)
{
	struct run *run = arg;
	const uint64_t job = shared_add(&run->tickets, 1);

	while (!shared_get(&run->stop)) {
		for (int i = 0; i < 50; i++) {
			htally_count_alloc(run->fix.purpose, 1);
			if (job == 1)
				htally_sample(run->fix.tally, NULL);
			else if (job == 2)
				published(run);
			else
				add_and_remove(run);
		}
		shared_add(&run->counted, 50);
		sleep_us(20);
	}
	return NULL;
}

static void under_load(void)
{
	struct run run = run_new();
	const struct team team = team_start(3, load, &run);
	int forks = 0, status = 0;

	while (forks++ < FORKS && !status)
		status = child_run(carry_on, &run);
	shared_set(&run.stop, 1);
	team_join(&team);
	tap_eq(status, 0, "each of %d children samples and reads", FORKS);
	tap_eq(fixture_row(run.fix.tally, run.fix.purpose).live, run.counted,
	       "the parent's counts are exact");
	tap_eq(fixture_row(run.fix.tally, run.kept).live, KEPT,
	       "and have none of the children's");
	htally_destroy(run.fix.tally);
}

static int end_section(void *arg)
{
	struct run *run = arg;

	htally_read_end(run->fix.tally);
	/* A host that uses liburcu too would wait for this thread for ever. */
	return urcu_mb_read_ongoing() ? 4 : carry_on(run);
}

static void in_a_read_section(void)
{
	struct run run = run_new();

	htally_sample(run.fix.tally, NULL);
	tap_require(!htally_read_begin(run.fix.tally));
	tap_eq(child_run(end_section, &run), 0,
	       "a child ends the section that it was forked in");
	htally_read_end(run.fix.tally);
	htally_destroy(run.fix.tally);
}

static int catch_up(struct run *run)
{
	int count = 0;

	tap_require(!htally_read_begin(run->fix.tally));
	while (htally_read_next(run->fix.tally, &run->cursor))
		count++;
	htally_read_end(run->fix.tally);
	return count;
}

static int follow_cursor(void *arg)
{
	struct run *run = arg;

	if (catch_up(run) || run->cursor.lost != 1)
		return 1;
	for (int i = 0; i < 20; i++) {
		htally_sample(run->fix.tally, NULL);
		if (catch_up(run) != 1)
			return 2;
	}
	return run->cursor.lost == 1 ? 0 : 3;
}

static void inherited_cursor(void)
{
	struct run run = run_new();

	for (int i = 0; i < 5; i++) {
		catch_up(&run);
		htally_sample(run.fix.tally, NULL);
	}
	tap_eq(child_run(follow_cursor, &run), 0,
	       "a child's cursor loses what was unread, and nothing after");
	htally_destroy(run.fix.tally);
}

static void fork_once(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct run *run = arg;
	struct htally_row row;

	(void)ctx;
	htally_callback_remove(run->handle);
	run->pid = fork();
	tap_require(run->pid >= 0);
	if (run->pid)
		return;
	alarm(60);
	if (htally_sample(run->fix.tally, NULL))
		_exit(4);
	if (htally_snapshot_purpose(snap, run->kept, &row) || row.live != KEPT)
		_exit(5);
}

static void in_a_callback(void)
{
	struct run run = run_new();

	htally_callback_add(run.fix.tally, 0, fork_once, &run, &run.handle);
	htally_sample(run.fix.tally, NULL);
	if (!run.pid)
		_exit(ring_turns(&run));
	tap_eq(child_wait(run.pid), 0,
	       "a child forked in a callback finishes that sample");
	htally_destroy(run.fix.tally);
}

static int fork_again(void *arg)
{
	struct run *run = arg;

	htally_sample(run->fix.tally, NULL);
	return child_run(carry_on, run);
}

static void generations(void)
{
	struct run gone = run_new(), run = run_new();

	htally_destroy(gone.fix.tally);
	tap_eq(child_run(fork_again, &run), 0, "a grandchild goes on too");
	htally_destroy(run.fix.tally);
}

static void all_tests(void)
{
	under_load();
	in_a_read_section();
	inherited_cursor();
	in_a_callback();
	generations();
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
