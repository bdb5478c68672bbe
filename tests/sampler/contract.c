// SPDX-License-Identifier: MIT
/* The wait-free calls make no system call, never allocate, and keep errno. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/fixture.h"
#include "tests/lib/mallocs.h"
#include "tests/lib/threads.h"

struct run {
	struct fixture fix;
	struct htally_source *source;
	struct htally_gauge *gauge;
	uint64_t calls;
	unsigned long mallocs;
	int status;
	int error;
};

static void count_everything(const struct run *run)
{
	struct htally_local local;

	htally_count_alloc(run->fix.purpose, 9);
	htally_count_free(run->fix.purpose, 1);
	htally_count_alloc_batch(run->fix.purpose, 9, 3);
	htally_count_free_batch(run->fix.purpose, 2, 2);
	htally_count_resize(run->fix.purpose, 3, 1);
	htally_count_alloc(htally_purpose_unknown(run->fix.space), 1);
	htally_count_map(run->fix.space, 50);
	htally_count_unmap(run->fix.space, 1);
	htally_count_source_map(run->source, 5);
	htally_count_source_unmap(run->source, 1);
	htally_gauge_set(run->gauge, -1);
	htally_local_init(&local, run->fix.tally);
	htally_local_alloc(&local, run->fix.purpose, 2);
	htally_local_map(&local, run->fix.space, 8192);
	htally_local_unmap(&local, run->fix.space, 8192);
	htally_local_release(&local);
	htally_local_free(&local, run->fix.purpose, 2);
	htally_mapped_set(run->fix.space,
			  htally_purpose_live(run->fix.purpose) % 9);
}

static bool look(const struct run *run)
{
	static char memory[1 << 20], text[4096];
	const struct htally_snapshot *snap;
	struct htally_row row;

	return !htally_snapshot_take(run->fix.tally, memory, sizeof(memory),
				     &snap) &&
	       !htally_snapshot_find(snap, HTALLY_ROW_PURPOSE, "heap",
				     "objects", &row) &&
	       row.live > 0 &&
	       htally_snapshot_format(snap, HTALLY_FORMAT_TEXT, text,
				      sizeof(text)) > 0 &&
	       htally_snapshot_format(snap, HTALLY_FORMAT_MPL, text, 9) > 0;
}

/* Returns 0 if every call did its job. It laps the ring several times. */
static int wait_free_calls(void *arg)
{
	struct run *run = arg;
	struct htally *tally = run->fix.tally;
	struct htally_countdown countdown = { 0 };

	run->calls = 0;
	for (int i = 0; i < 50; i++) {
		count_everything(run);
		htally_set_interval(tally, 20000);
		while (!htally_poll(tally, NULL))
			;
		while (!htally_safepoint(tally, &countdown, NULL))
			;
		htally_reset_peaks(tally);
		if (!htally_sample(tally, NULL) || !look(run))
			return 1;
	}
	return run->calls >= 150 ? 0 : 2;
}

/* A thread's first call is where lazy set-up would show. */
static void *on_a_new_thread(void *arg)
{
	struct run *run = arg;
	const unsigned long before = mallocs;

	errno = EDOM;
	run->status = wait_free_calls(run);
	run->error = errno;
	run->mallocs = mallocs - before;
	return NULL;
}

static void all_tests(void)
{
	struct run run = { .fix = fixture_simple(NULL, "history=2") };

	run.source = fixture_source(run.fix.space, "pool");
	run.gauge = fixture_gauge(run.fix.tally, "gauge");
	htally_purpose_unknown(run.fix.space);
	htally_callback_add(run.fix.tally, 0, fixture_count_calls, &run.calls,
			    NULL);
	htally_callback_add(run.fix.tally, 30000, fixture_count_calls,
			    &run.calls, NULL);
#ifndef SANITIZED
	child_check_sealed(wait_free_calls, &run, "no system call");
#endif
	thread_join(thread_start(on_a_new_thread, &run));
	tap_eq(run.status, 0, "the calls work on a new thread");
	tap_eq(run.error, EDOM, "errno is kept");
	mallocs_check_none(run.mallocs, "no malloc");
	htally_destroy(run.fix.tally);
}

static int make_a_system_call(void *arg)
{
	(void)arg;
	return getppid() < 0;
}

static void the_seal_holds(void)
{
	const int status = child_run_sealed(make_a_system_call, NULL);

	if (status == CHILD_NO_SECCOMP)
		tap_skip("no seccomp filters here");
	else
		tap_eq(status, 128 + SIGSYS, "a system call would be seen");
}

static void *set_up_cancelled(void *finished)
{
	pthread_cancel(pthread_self());
	htally_destroy(fixture_new(NULL, "log-file=/dev/null"));
	*(bool *)finished = true;
	pthread_testcancel();
	return NULL;
}

static void test_cancellation(void)
{
	bool finished = false;

	tap_ok(thread_join(thread_start(set_up_cancelled, &finished)) ==
			       PTHREAD_CANCELED &&
		       finished,
	       "a cancellation waits for set-up and teardown");
}

int main(void)
{
	the_seal_holds();
	fixture_each_rseq(all_tests);
	test_cancellation();
	return tap_done();
}
