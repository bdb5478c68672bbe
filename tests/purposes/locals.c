// SPDX-License-Identifier: MIT
/* Thread-owned counters, against the threads' own totals. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler/instance/instance.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"
#include "tests/lib/stepping.h"
#include "tests/lib/threads.h"

#define DEFAULT_LOCALS 16

static struct fixture fix;
static struct htally_local own;

static struct htally_row objects(void)
{
	return fixture_row(fix.tally, fix.purpose);
}

static uint32_t rows_used(void)
{
	return htally_rows_used(&fix.tally->counters);
}

struct model {
	uint64_t added, removed, added_calls, removed_calls;
};

static void random_call(struct htally_local *local, struct rng *rng,
			struct htally_purpose *purpose, struct model *model)
{
	const uint64_t units = rng_next(rng) >> (24 + rng_below(rng, 40));
	const uint64_t calls = rng_below(rng, 9);

	switch (rng_below(rng, 4)) {
	case 0:
		htally_local_alloc(local, purpose, units);
		htally_count_free(purpose, units / 2);
		model->added_calls++;
		model->removed_calls++;
		break;
	case 1:
		htally_count_alloc(purpose, units);
		htally_local_free(local, purpose, units / 2);
		model->added_calls++;
		model->removed_calls++;
		break;
	case 2:
		htally_local_alloc_batch(local, purpose, units, 2 * calls);
		htally_local_free_batch(local, purpose, units / 2, calls);
		model->added_calls += 2 * calls;
		model->removed_calls += calls;
		break;
	default:
		htally_local_resize(local, purpose, 7, 7 + units);
		htally_local_resize(local, purpose, 7 + units / 2, 7);
	}
	model->added += units;
	model->removed += units / 2;
}

/* Three locals share two rows, so each is in every state in turn. */
static void as_a_model(void)
{
	struct htally_purpose *purposes[100];
	struct model models[COUNT_OF(purposes)] = { 0 };
	struct htally_local locals[3] = { 0 };
	struct rng rng = { 1 };
	int wrong = 0, refused = 0;

	fix = fixture_simple(NULL, "max-locals=2");
	for (size_t i = 0; i < COUNT_OF(purposes); i++)
		purposes[i] = fixture_purpose(fix.space,
					      (char[]){ (char)(i + 1), 0 });
	for (int step = 0; step < 20000; step++) {
		const size_t i = rng_below(&rng, COUNT_OF(purposes));
		struct htally_local *local = &locals[rng_below(&rng, 3)];

		if (!rng_below(&rng, 20))
			htally_local_release(local);
		else if (!htally_local_owns(local) && !rng_below(&rng, 10))
			refused +=
				htally_local_init(local, fix.tally) == -ENOSPC;
		random_call(local, &rng, purposes[i], &models[i]);
	}
	for (size_t i = 0; i < COUNT_OF(purposes); i++) {
		const struct htally_row row =
			fixture_row(fix.tally, purposes[i]);
		const struct model got = { row.added, row.removed,
					   row.added_calls, row.removed_calls };

		wrong += memcmp(&got, &models[i], sizeof(got)) != 0 ||
			 htally_purpose_live(purposes[i]) != row.live;
	}
	tap_ok(!wrong && refused, "mixed with per-CPU counts, all agree");
	htally_destroy(fix.tally);
}

static void rows_are_handed_on(void)
{
	static struct htally_local locals[DEFAULT_LOCALS + 1];
	struct htally_local *last = &locals[DEFAULT_LOCALS];
	int given = 0;

	fix = fixture_simple(NULL, "max-cpus=2");
	while (given < DEFAULT_LOCALS &&
	       !htally_local_init(&locals[given], fix.tally))
		htally_local_alloc(&locals[given++], fix.purpose, 1);
	tap_eq(given, DEFAULT_LOCALS, "by default, 2 CPUs have 16 rows");
	tap_eq(htally_local_init(last, fix.tally), -ENOSPC, "and no more");
	htally_local_release(last);
	tap_ok(htally_local_init(last, fix.tally) && !htally_local_owns(last),
	       "releasing one that was refused frees none");
	htally_local_release(&locals[5]);
	tap_ok(!htally_local_init(last, fix.tally), "a released row is reused");
	htally_local_release(&locals[5]);
	tap_eq(htally_local_init(&locals[5], fix.tally), -ENOSPC,
	       "a second release doesn't take it from its new owner");
	htally_local_alloc(last, fix.purpose, 1000);
	tap_eq(objects().live, DEFAULT_LOCALS + 1000, "its counts stayed");
	htally_destroy(fix.tally);

	fix = fixture_simple(NULL, "max-cpus=50");
	for (given = 0; given < 200 && !htally_local_init(last, fix.tally);)
		given++;
	tap_eq(given, 100, "and 50 CPUs have 100");
	htally_destroy(fix.tally);

	fix = fixture_simple(NULL, "max-locals=off");
	tap_eq(htally_local_init(last, fix.tally), -ENOSPC, "off gives none");
	htally_destroy(fix.tally);
}

static void maps_raise_the_peak(void)
{
	struct htally_row row;

	fix = fixture_simple(NULL, "");
	tap_require(!htally_local_init(&own, fix.tally));
	htally_local_map(&own, fix.space, 1 << 20);
	htally_local_unmap(&own, fix.space, 3 << 18);
	tap_require(!htally_snapshot_find(fixture_snapshot(fix.tally),
					  HTALLY_ROW_MAPPED, "heap", NULL,
					  &row));
	tap_ok(row.live == 1 << 18 && row.peak == 1 << 20,
	       "an unmap raises the peak first");
	htally_destroy(fix.tally);
}

/* Every eighth thread ends without a release. */
static void *live_briefly(void *arg)
{
	const uint64_t ticket = shared_add(arg, 1);
	struct htally_local local;

	htally_local_init(&local, fix.tally);
	for (int i = 0; i < 100; i++) {
		htally_local_alloc(&local, fix.purpose, 3);
		htally_local_free(&local, fix.purpose, 2);
	}
	if (ticket % 8)
		htally_local_release(&local);
	return NULL;
}

static void many_threads(void)
{
	const uint64_t wanted = SCALED(10000);
	uint64_t threads = 0;

	fix = fixture_simple(NULL, "max-cpus=2");
	while (threads < wanted) {
		const struct team team = team_start(16, live_briefly, &threads);

		team_join(&team);
	}
	tap_ok(objects().live == (int64_t)threads * 100 &&
		       objects().added_calls == threads * 100,
	       "%d threads come and go, and no count is lost", (int)threads);
	tap_ok(rows_used() <= DEFAULT_LOCALS + 4, "they used %u rows",
	       rows_used());
	htally_destroy(fix.tally);
}

static uint64_t signals;

static void count_in_handler(int number)
{
	(void)number;
	htally_local_alloc(&own, fix.purpose, 1 << 20);
	signals++;
}

#ifdef CAN_STEP
/* Returns 0 if every count arrived, and the local holds just one row. */
static int step_through(void)
{
	const int64_t before = objects().live;
	struct htally_local other[2];

	signals = 0;
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_handler = count_in_handler }, NULL);
	toggle_stepping();
	htally_local_release(&own);
	htally_local_init(&own, fix.tally);
	htally_local_alloc(&own, fix.purpose, 5);
	htally_local_free(&own, fix.purpose, 2);
	toggle_stepping();
	return objects().live - before != 3 + (int64_t)(signals << 20) ||
	       !htally_local_owns(&own) ||
	       htally_local_init(&other[0], fix.tally) ||
	       !htally_local_init(&other[1], fix.tally);
}

#ifdef SLOW_MACHINE
#define STRIDE 17
#else
#define STRIDE 1
#endif

/* The handler stays quiet for so many steps, and so may land in a renewal. */
static uint64_t quiet_steps;

static void count_later(int number)
{
	if (quiet_steps)
		quiet_steps--;
	else
		count_in_handler(number);
}

static int renew_under_signals(void *unused)
{
	struct htally_local other;

	(void)unused;
	signals = 0;
	sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = count_later },
		  NULL);
	toggle_stepping();
	htally_local_alloc(&own, fix.purpose, 5);
	toggle_stepping();
	if (!signals)
		return 2;
	return htally_purpose_live(fix.purpose) !=
		       5 + (int64_t)(signals << 20) ||
	       !htally_local_owns(&own) || htally_local_init(&other, fix.tally);
}

static void a_signal_at_every_instruction(void)
{
	int status;

	fix = fixture_simple(NULL, "max-locals=2");
	tap_require(!htally_local_init(&own, fix.tally));
	for (quiet_steps = 0; !(status = child_run(renew_under_signals, NULL));)
		quiet_steps += STRIDE;
	if (status == 2 && !quiet_steps)
		tap_skip("this machine doesn't single-step");
	else
		tap_eq(status, 2,
		       "a child renews a local once, at any of %d steps",
		       (int)quiet_steps);
	tap_eq(step_through(), 0,
	       "a handler counts on the same local, after every instruction");
	htally_destroy(fix.tally);
}
#else
static void a_signal_at_every_instruction(void)
{
	(void)count_in_handler;
	tap_skip("single steps need x86-64 or arm64, and no sanitizer");
}
#endif

static struct htally_local absent; /* of a thread that no child has */

/* Counts @depth down a chain of forks. */
static int go_on_in_child(void *arg)
{
	const int64_t before = objects().live;
	struct htally_local other;
	int *depth = arg;

	/* The new local takes the row that @own had. */
	if (htally_local_owns(&own) || htally_local_init(&other, fix.tally))
		return 1;
	htally_local_alloc(&own, fix.purpose, 100);
	if (!htally_local_owns(&own) || own.added_row == other.added_row)
		return 2;
	htally_local_release(&absent);
	if (htally_local_init(&absent, fix.tally) != -ENOSPC)
		return 3;
	htally_local_alloc(&own, fix.purpose, 20);
	htally_local_alloc(&other, fix.purpose, 3);
	if (before < 42 || objects().live != before + 123)
		return 4;
	return --*depth ? child_run(go_on_in_child, depth) : 0;
}

static void forks(const char *options)
{
	int depth = 3;

	fix = fixture_simple(NULL, options);
	tap_require(!htally_local_init(&own, fix.tally) &&
		    !htally_local_init(&absent, fix.tally));
	htally_local_alloc(&own, fix.purpose, 40);
	htally_local_alloc(&absent, fix.purpose, 2);
	tap_eq(child_run(go_on_in_child, &depth), 0,
	       "%s: children inherit the counts, and have every row free",
	       options);
	tap_ok(htally_local_owns(&own) && objects().live == 42,
	       "the parent is as it was");
	htally_destroy(fix.tally);
}

static bool early;

static void init_early(void)
{
	if (early && !htally_local_init(&own, fix.tally))
		htally_local_alloc(&own, fix.purpose, 4);
}

static int use_early(void *unused)
{
	(void)unused;
	htally_local_alloc(&own, fix.purpose, 3);
	return !htally_local_owns(&own) || objects().live != 7;
}

static void set_up_before_our_handler(void)
{
	if (!child_pages_are_wiped()) {
		tap_skip("this kernel wipes no page in a child");
		return;
	}
	fix = record_simple("early.htr", 0);
	early = true;
	tap_eq(child_run(use_early, NULL), 0,
	       "a local that an earlier fork handler sets up gets a row");
	early = false;
	htally_destroy(fix.tally);
}

static int be_too_far_down(void *unused)
{
	(void)unused;
	htally_local_alloc(&own, fix.purpose, 7);
	return htally_local_owns(&own) || objects().live != 7 ||
	       htally_local_init(&own, fix.tally) != -ENOSPC;
}

static void a_long_chain_of_forks(void)
{
	fix = fixture_simple(NULL, "");
	for (int i = 1; i < HTALLY_GENERATIONS; i++)
		htally_counters_fork_child(&fix.tally->counters);
	tap_require(!htally_local_init(&own, fix.tally));
	tap_eq(child_run(be_too_far_down, NULL), 0,
	       "past the last generation, locals count per CPU");
	htally_destroy(fix.tally);
}

static void a_child_with_no_handlers(void)
{
	pid_t pid;

	if (!child_pages_are_wiped()) {
		tap_skip("this kernel wipes no page in a child");
		return;
	}
	fix = record_simple("raw.htr", 9);
	tap_require(!htally_local_init(&own, fix.tally));
	pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!pid) {
		htally_local_alloc(&own, fix.purpose, 1000);
		htally_local_release(&own);
		htally_local_init(&own, fix.tally);
		htally_local_alloc(&own, fix.purpose, 1000);
		_exit(0);
	}
	tap_ok(!child_wait(pid) && objects_of("raw.htr") == 9,
	       "a raw child's counts stay out of its parent's recording");
	htally_destroy(fix.tally);
}

static void *count_until_killed(void *arg)
{
	struct htally_local local;
	uint64_t *done = arg;

	tap_require(!htally_local_init(&local, fix.tally));
	for (;;) {
		htally_local_alloc(&local, fix.purpose, 3);
		shared_add(done, 1);
		if (shared_get(done) % 1024 == 0)
			sched_yield();
	}
	return NULL;
}

static void be_a_busy_host(void *done)
{
	fix = record_simple("killed.htr", 0);
	team_start(3, count_until_killed, done);
	shared_await(done, SCALED(100000));
	host_ready();
}

static void killed(void)
{
	uint64_t *done = mmap(NULL, sizeof(*done), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int64_t more;

	tap_require(done != MAP_FAILED);
	host_kill(host_start(be_a_busy_host, done));
	more = objects_of("killed.htr") - 3 * (int64_t)*done;
	tap_ok(more >= 0 && more <= 9 && more % 3 == 0,
	       "after SIGKILL, the recording has every count that had ended");
	munmap(done, sizeof(*done));
}

int main(void)
{
	tap_require(!pthread_atfork(NULL, NULL, init_early));
	scratch_enter();
	fixture_each_rseq(as_a_model);
	rows_are_handed_on();
	maps_raise_the_peak();
	many_threads();
	a_signal_at_every_instruction();
	forks("max-locals=2");
	forks("max-locals=2,record=forks.htr");
	set_up_before_our_handler();
	a_long_chain_of_forks();
	a_child_with_no_handlers();
	killed();
	return tap_done();
}
