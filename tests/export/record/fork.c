// SPDX-License-Identifier: MIT
/* A forked child never writes to its parent's recording. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/threads.h"

#define FORKS SCALED(1000)
#define KEPT 1000

static struct fixture fix;
static struct htally_purpose *busy;
static struct htally_gauge *gauge;
static uint64_t counted, tickets, stop;

static void write_everywhere(void)
{
	struct htally_purpose *purpose;

	htally_count_alloc(fix.purpose, 5);
	htally_count_map(fix.space, 5);
	htally_gauge_set(gauge, 5);
	htally_gc_request(fix.tally, fix.space, "child", 1, 2);
	htally_gc_start(fix.tally, NULL, 1, 2);
	htally_gc_end(fix.tally, NULL, 1, 2);
	htally_gc_reserved(fix.tally, 1, 2);
	htally_reset_peaks(fix.tally);
	htally_sample(fix.tally, NULL);
	if (!shared_get(&tickets))
		htally_purpose_add(fix.space, "child", &purpose);
}

static int carry_on(void *unused)
{
	const struct htally_snapshot *snap;
	struct htally_recording *own;

	(void)unused;
	write_everywhere();
	if (htally_recording_path(fix.tally) ||
	    htally_recording_capture(fix.tally, HTALLY_LOAD_ALL, &own, NULL, 0))
		return 1;
	snap = htally_recording_history(own, 0);
	if (!snap || htally_recording_history(own, 1) ||
	    objects_in(snap).live != KEPT + 5 ||
	    htally_recording_host(own)->pid != (uint32_t)getpid())
		return 2;
	htally_destroy(fix.tally);
	return 0;
}

static void *work(void *unused)
{
	const uint64_t job = shared_add(&tickets, 1);

	while (!shared_get(&stop)) {
		for (int i = 0; i < 20; i++) {
			htally_count_alloc(busy, 1);
			if (job == 1) {
				htally_sample(fix.tally, NULL);
			} else if (!htally_read_begin(fix.tally)) {
				htally_read_latest(fix.tally);
				htally_read_end(fix.tally);
			}
		}
		shared_add(&counted, 20);
		sleep_us(50);
	}
	return unused;
}

static void under_load(void)
{
	const struct team team = team_start(2, work, NULL);
	struct htally_recording *recording;
	struct htally_row row;
	int status = 0;

	for (int i = 0; i < FORKS && !status; i++)
		status = child_run(carry_on, NULL);
	shared_set(&stop, 1);
	team_join(&team);
	tap_eq(status, 0, "each of %d children samples by itself", FORKS);
	recording = load(htally_recording_path(fix.tally));
	tap_require(!htally_snapshot_find(htally_recording_current(recording),
					  HTALLY_ROW_PURPOSE, "heap", "busy",
					  &row));
	tap_eq(row.live, counted, "the parent's recorded counts are exact");
	tap_ok(objects_in(htally_recording_current(recording)).live == KEPT &&
		       !htally_recording_event(recording, 0) &&
		       htally_recording_host(recording)->state ==
			       HTALLY_HOST_LIVE,
	       "and have nothing of the children's");
	htally_recording_close(recording);
}

static pid_t raw_fork(void)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void leaves_it_live(pid_t (*start)(void))
{
	const pid_t pid = start();

	tap_require(pid >= 0);
	if (!pid)
		exit(0); /* NOLINT(concurrency-mt-unsafe) */
	tap_ok(!child_wait(pid) && state_of(htally_recording_path(fix.tally)) ==
					   HTALLY_HOST_LIVE,
	       "with no wiped page, a child's exit leaves the recording live");
}

static void not_a_byte(pid_t (*start)(void), const char *how)
{
	const char *path = htally_recording_path(fix.tally);
	size_t size;
	char *before = read_file(path, &size), *after;
	const pid_t pid = start();

	tap_require(pid >= 0);
	if (!pid) {
		write_everywhere();
		exit(0); /* NOLINT(concurrency-mt-unsafe) */
	}
	tap_eq(child_wait(pid), 0, "a child of %s runs and exits", how);
	after = read_file(path, &size);
	tap_ok(!memcmp(before, after, size), "and changes no byte of the file");
	free(before);
	free(after);
}

static void no_history(pid_t (*start)(void), const char *how)
{
	const struct fixture parent = record_simple("auto", KEPT);
	struct htally_cursor cursor = { 0 };
	pid_t pid;

	htally_sample(parent.tally, NULL);
	/* Registers this thread, which a raw child could not do safely. */
	tap_require(!htally_read_begin(parent.tally));
	htally_read_end(parent.tally);
	pid = start();
	tap_require(pid >= 0);
	if (!pid)
		_exit(htally_read_begin(parent.tally) ||
		      htally_read_latest(parent.tally) ||
		      htally_read_next(parent.tally, &cursor));
	tap_eq(child_wait(pid), 0,
	       "a child of %s gets no slot that its parent may reuse", how);
	htally_destroy(parent.tally);
}

static struct {
	bool done;
	bool in_child;
	bool untouched;
} split;

/* The parent stays in the callback, while the child returns from it. */
static void split_once(void)
{
	const char *path = htally_recording_path(fix.tally);
	char *before, *after;
	size_t size;
	pid_t pid;

	if (split.done)
		return;
	split.done = true;
	before = read_file(path, &size);
	pid = raw_fork();
	tap_require(pid >= 0);
	split.in_child = !pid;
	if (pid) {
		split.untouched = !child_wait(pid);
		after = read_file(path, &size);
		split.untouched &= !memcmp(before, after, size);
		free(after);
	}
	free(before);
}

static void split_in_collect(void *ctx, void *arg)
{
	(void)ctx;
	(void)arg;
	split_once();
}

static void split_in_sample(const struct htally_snapshot *snap, void *ctx,
			    void *arg)
{
	(void)snap;
	/* A new peak, for whichever snapshot comes next. */
	htally_count_alloc(fix.purpose, 1);
	split_in_collect(ctx, arg);
}

static void split_in_walker(struct htally_walk *walk, void *arg)
{
	split_in_collect(NULL, arg);
	htally_walk_frame(walk, "function", "file", 1);
}

static void check_split(const char *where)
{
	if (split.in_child)
		_exit(0);
	tap_ok(split.untouched,
	       "a child of clone() in %s returns, and changes no byte", where);
	split.done = split.untouched = false;
}

static void clone_in_callbacks(void)
{
	struct fake_clock clock = { 0 };
	struct htally_callback *callback;
	struct htally_thread thread;
	uint64_t calls = 0;

	fix = fixture_simple(&clock,
			     "record=auto,interval=1s,sample-bytes=all");
	htally_collect_add(fix.tally, split_in_collect, NULL, &callback);
	htally_sample(fix.tally, NULL);
	check_split("a collect callback");
	htally_callback_remove(callback);

	htally_callback_add(fix.tally, 0, split_in_sample, NULL, NULL);
	htally_callback_add(fix.tally, SEC, fixture_count_calls, &calls, NULL);
	fake_clock_advance(&clock, SEC);
	htally_poll(fix.tally, NULL);
	check_split("a sample callback");

	htally_thread_init_bare(&thread, fix.tally);
	htally_thread_set_walker(&thread, split_in_walker, NULL);
	htally_alloc_note(&thread, &calls, sizeof(calls), fix.purpose, 0);
	check_split("a walker");
	htally_destroy(fix.tally);
}

static void all_tests(void)
{
#ifdef SANITIZED
	const bool may_clone = false;
#else
	const bool may_clone = true;
#endif

	counted = tickets = stop = 0;
	fix = record_simple("auto,history=2,timeline=8,events=8", KEPT);
	busy = fixture_purpose(fix.space, "busy");
	gauge = fixture_gauge(fix.tally, "gauge");
	not_a_byte(fork, "fork()");
	if (may_clone && child_pages_are_wiped())
		not_a_byte(raw_fork, "clone()");
	else if (may_clone)
		leaves_it_live(raw_fork);
	under_load();
	htally_destroy(fix.tally);
	no_history(fork, "fork()");
	if (may_clone && child_pages_are_wiped()) {
		no_history(raw_fork, "clone()");
		clone_in_callbacks();
	}
}

int main(void)
{
	scratch_enter();
	set_auto_dir("auto");
	fixture_each_rseq(all_tests);
	return tap_done();
}
