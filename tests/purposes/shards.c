// SPDX-License-Identifier: MIT
/* Threads spread over the counters' rows, and stay inside them. */
#include <stdlib.h>
#include <string.h>

#include "purposes/cpu.h"
#include "sampler/instance/instance.h"
#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

struct run {
	struct fixture fix;
	int cpus[16];
	uint64_t tickets;
	uint64_t counted;
};

/* Rows from @first up to @end that hold at least @least allocations. */
static int rows_used(const struct run *run, uint32_t first, uint32_t end,
		     uint64_t least)
{
	const struct htally_counters *counters = &run->fix.tally->counters;
	const struct htally_counter *counter = (void *)run->fix.purpose;
	int used = 0;

	for (uint32_t row = first; row < end; row++)
		used += htally_per_cpu(counters->planes[HTALLY_SIDE_ADDED] +
					       counter->id,
				       counters->stride, row)
				->calls >= least;
	return used;
}

static int shards_used(const struct run *run, uint64_t least)
{
	const struct htally_counters *counters = &run->fix.tally->counters;

	return rows_used(run, counters->cpus, counters->cpus + counters->shards,
			 least);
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
		tap_eq(rows_used(&run, 0, counters->cpus, 500), cpus,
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

static void shards_by_thread(void)
{
	struct run run = { .fix = fixture_simple(NULL, "rseq=0,max-cpus=8") };
	struct team team;

	tap_ok(!htally_uses_rseq(run.fix.tally), "rseq=0 turns it off");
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
 * until one count has been made under @cpu. Returns the counts made.
 */
static int count_as_cpu(const struct run *run, uint32_t cpu)
{
	volatile uint32_t *id = (void *)((char *)__builtin_thread_pointer() +
					 htally_cpu_rseq_offset() + 4);
	const uint32_t real = *id;
	int counts = 0;

	do {
		*id = cpu;
		htally_count_alloc(run->fix.purpose, 1);
		counts++;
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
	const struct htally_counters *counters = &run.fix.tally->counters;

	if (htally_uses_rseq(run.fix.tally)) {
		thread_join(thread_start(pretend, &run));
		tap_eq(fixture_row(run.fix.tally, run.fix.purpose).live,
		       run.counted, "%s: exact under any CPU id", options);
		tap_ok(rows_used(&run, 0, counters->cpus, 1) >= rows &&
			       shards_used(&run, 1),
		       "ids in range have rows, and the rest have shards");
	} else {
		tap_skip("no rseq here");
	}
	htally_destroy(run.fix.tally);
}
#else
#define high_cpu_ids(options, rows) tap_skip("no rseq path on this machine")
#endif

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
	fixture_each_rseq(a_row_for_each_cpu);
	shards_by_thread();
	high_cpu_ids("max-cpus=4", 2);
	high_cpu_ids("max-cpus=4096", 5);
	tunable();
	return tap_done();
}
