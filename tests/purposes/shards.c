// SPDX-License-Identifier: MIT
/* Threads spread over the counters' rows, and stay inside them. */
#include <stdlib.h>
#include <string.h>

#include "lib/delay.h"
#include "sampler/instance/instance.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/threads.h"

struct run {
	struct fixture fix;
	int cpus[16];
	uint64_t tickets;
	uint64_t counted;
};

/* Places from @first up to @end that hold at least @least allocations. */
static int rows_used(const struct run *run, uint32_t first, uint32_t end,
		     uint64_t least)
{
	const struct htally_counters *counters = &run->fix.tally->counters;
	const struct htally_counter *counter = (void *)run->fix.purpose;
	int used = 0;

	for (uint32_t place = first; place < end; place++) {
		const uint32_t row = counters->places[place].row;

		used += row &&
			htally_per_cpu(counters->planes[HTALLY_SIDE_ADDED] +
					       counter->id,
				       counters->stride, row - 1)
					->calls >= least;
	}
	return used;
}

static int shards_used(const struct run *run, uint64_t least)
{
	return rows_used(run, 0, run->fix.tally->counters.shards, least);
}

static int cpus_used(const struct run *run, uint64_t least)
{
	const struct htally_counters *counters = &run->fix.tally->counters;

	return rows_used(run, counters->shards,
			 counters->shards + counters->cpus, least);
}

static void *count_pinned(void *arg)
{
	struct run *run = arg;

	pin_to_cpu(run->cpus[shared_add(&run->tickets, 1) - 1]);
	for (int i = 0; i < 1000; i++)
		htally_count_alloc(run->fix.purpose, 1);
	return NULL;
}

static void a_row_for_each_cpu(void)
{
	struct run run = { .fix = fixture_simple(NULL, "") };
	const struct htally_counters *counters = &run.fix.tally->counters;
	const int cpus = allowed_cpus(run.cpus, COUNT_OF(run.cpus));
	const struct team team = team_start(cpus, count_pinned, &run);

	team_join(&team);
	if (htally_uses_rseq(run.fix.tally))
		tap_eq(cpus_used(&run, 500), cpus,
		       "with rseq, each CPU counts in its own row");
	else if (counters->rdpid)
		tap_eq(shards_used(&run, 500), cpus,
		       "with rdpid, each CPU counts in its own shard");
	else
		tap_skip("neither rseq nor rdpid here");
	htally_destroy(run.fix.tally);
}

/* All are alive at once, so that none has the stack of another. */
static void *count_and_meet(void *arg)
{
	struct run *run = arg;

	htally_count_alloc(run->fix.purpose, 1);
	shared_add(&run->counted, 1);
	shared_await(&run->counted, 16);
	return NULL;
}

/* Only where libc gives no CPU id either: see no-rseq.sh. */
static void shards_by_thread(void)
{
	struct run run = { .fix = fixture_simple(NULL, "rseq=0,max-cpus=8") };
	struct team team;

	tap_ok(!htally_uses_rseq(run.fix.tally), "rseq=0 turns it off");
	if (htally_cpu_rseq_offset()) {
		htally_destroy(run.fix.tally);
		return;
	}
	run.fix.tally->counters.rdpid = false;
	team = team_start(16, count_and_meet, &run);
	team_join(&team);
	tap_ok(shards_used(&run, 1) > 1,
	       "with no CPU id, threads use %d shards", shards_used(&run, 1));
	htally_destroy(run.fix.tally);
}

#ifdef HTALLY_HAVE_RSEQ_PATH
/*
 * The kernel rewrites the id when it reschedules the thread, so this tries
 * until counts have been made under @cpu. Returns the counts made.
 */
static int count_as_cpu(const struct run *run, uint32_t cpu)
{
	volatile uint32_t *id = (void *)((char *)__builtin_thread_pointer() +
					 htally_cpu_rseq_offset() + 4);
	const uint32_t real = *id;
	int counts = 0;

	do {
		*id = cpu;
		/* A CPU's first count only opens its row. */
		htally_count_alloc(run->fix.purpose, 1);
		htally_count_alloc(run->fix.purpose, 1);
		counts += 2;
	} while (*id != cpu);
	*id = real;
	return counts;
}

static void *pretend(void *arg)
{
	static const uint32_t ids[] = { 0, 3, 4, 151, 4095, 4096, UINT32_MAX };
	struct run *run = arg;

	allowed_cpus(run->cpus, 1);
	pin_to_cpu(run->cpus[0]);
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		run->counted += count_as_cpu(run, ids[i]);
	return NULL;
}

static void high_cpu_ids(const char *options, int rows)
{
	struct run run = { .fix = fixture_simple(NULL, options) };

	if (htally_uses_rseq(run.fix.tally)) {
		thread_join(thread_start(pretend, &run));
		tap_eq(fixture_row(run.fix.tally, run.fix.purpose).live,
		       run.counted, "%s: exact under any CPU id", options);
		tap_ok(cpus_used(&run, 1) >= rows && shards_used(&run, 1),
		       "ids in range have rows, and the rest have shards");
		tap_ok(htally_rows_used(&run.fix.tally->counters) <= 10,
		       "a sum reads only the rows of those that counted");
	} else {
		tap_skip("no rseq here");
	}
	htally_destroy(run.fix.tally);
}
#else
#define high_cpu_ids(options, rows) tap_skip("no rseq path on this machine")
#endif

static struct fixture raced;
static int64_t seen_inside, seen_outside;

/* As threads would that overtake one that is taking its row. */
static void overtake(enum htally_delay_point point)
{
	struct htally_local local;

	if (point != HTALLY_DELAY_ROW)
		return;
	htally_delay_hook = NULL;
	htally_count_alloc(raced.purpose, 20);
	tap_require(!htally_local_init(&local, raced.tally));
	htally_local_alloc(&local, raced.purpose, 300);
	seen_inside = htally_purpose_live(raced.purpose);
	seen_outside = objects_of("raced.htr");
}

static void a_row_half_taken(void)
{
	struct htally_local local;

	raced = fixture_simple(NULL, "record=raced.htr");
	htally_delay_hook = overtake;
	tap_require(!htally_local_init(&local, raced.tally));
	htally_local_alloc(&local, raced.purpose, 1);
	tap_ok(seen_inside == 320 && seen_outside == 320 &&
		       objects_of("raced.htr") == 321,
	       "a thread that is stopped with a row half taken hides no count");
	htally_destroy(raced.tally);
}

static struct htally_local latecomer;

/* The free lands in a row that the sum reads, and its allocation in a new one. */
static void come_late(enum htally_delay_point point)
{
	struct htally_local others[HTALLY_ROW_GROUP];

	if (point != HTALLY_DELAY_SUM_ADDED)
		return;
	htally_delay_hook = NULL;
	for (size_t i = 0; i < COUNT_OF(others); i++)
		tap_require(!htally_local_init(&others[i], raced.tally));
	htally_local_alloc(&others[HTALLY_ROW_GROUP - 1], raced.purpose, 9);
	htally_local_free(&latecomer, raced.purpose, 9);
}

static void a_row_taken_in_mid_sum(bool outside)
{
	raced = fixture_simple(NULL, "record=raced.htr");
	tap_require(!htally_local_init(&latecomer, raced.tally));
	htally_delay_hook = come_late;
	tap_eq(outside ? objects_of("raced.htr") :
			 fixture_row(raced.tally, raced.purpose).live,
	       0, "a row that is taken during a sum is in it, %s",
	       outside ? "from outside" : "in the host");
	tap_require(!htally_delay_hook);
	htally_destroy(raced.tally);
}

static void tunable(void)
{
	const char *tunables = getenv("GLIBC_TUNABLES");
	struct htally *tally;

	if (!tunables || !strstr(tunables, "glibc.pthread.rseq=0"))
		return;
	tally = fixture_new(NULL, "");
	tap_ok(!htally_uses_rseq(tally), "glibc's tunable turns rseq off");
	htally_destroy(tally);
}

int main(void)
{
	scratch_enter();
	fixture_each_rseq(a_row_for_each_cpu);
	shards_by_thread();
	high_cpu_ids("max-cpus=4", 2);
	high_cpu_ids("max-cpus=4096", 5);
	fixture_each_rseq(a_row_half_taken);
	a_row_taken_in_mid_sum(false);
	a_row_taken_in_mid_sum(true);
	tunable();
	return tap_done();
}
