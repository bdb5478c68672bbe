// SPDX-License-Identifier: MIT
/* Restartable sequences do commit, and do abort, and no count is lost either way. */
#include <signal.h>
#include <time.h>

#include "sampler/instance/instance.h"
#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

#define THREADS 4
#define BATCH 1000
#define ABORTS_WANTED 20

static struct fixture fix;
static uint64_t counted, handled, done;

/* Row 0 has the counts that were aborted, and each CPU's first. */
static uint64_t calls_in(uint32_t first_row, uint32_t end)
{
	const struct htally_counters *counters = &fix.tally->counters;
	const struct htally_counter *counter = (void *)fix.purpose;
	uint64_t calls = 0;

	for (uint32_t row = first_row; row < end; row++)
		calls += load_relaxed(
			&htally_per_cpu(counters->planes[HTALLY_SIDE_ADDED] +
						counter->id,
					counters->stride, row)
				 ->calls);
	return calls;
}

static void count_in_handler(int number)
{
	(void)number;
	htally_count_alloc(fix.purpose, 3);
	shared_add(&handled, 1);
}

static void *count(void *unused)
{
	while (!load_relaxed(&done)) {
		for (int i = 0; i < BATCH; i++) {
			htally_count_alloc(fix.purpose, 3);
			htally_count_free(fix.purpose, 1);
		}
		shared_add(&counted, BATCH);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	uint64_t firsts, aborted, committed;

	fix = fixture_simple(NULL, "");
	if (!htally_uses_rseq(fix.tally)) {
		tap_skip("no rseq here");
		htally_destroy(fix.tally);
		return tap_done();
	}
	firsts = (uint64_t)(2 * THREADS) * fix.tally->counters.cpus;
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = count_in_handler }, NULL);
	for (int i = 0; i < THREADS; i++)
		threads[i] = thread_start(count, NULL);
	for (int i = 0; i < 200000 && calls_in(0, 1) < firsts + ABORTS_WANTED;
	     i++) {
		pthread_kill(threads[i % THREADS], SIGUSR1);
		nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
	}
	store_relaxed(&done, 1);
	for (int i = 0; i < THREADS; i++)
		thread_join(threads[i]);
	aborted = calls_in(0, 1);
	committed = calls_in(1, htally_rows_used(&fix.tally->counters));
	tap_ok(aborted >= firsts + ABORTS_WANTED,
	       "%llu counts went the atomic way, of which at most %llu were a CPU's first",
	       (unsigned long long)aborted, (unsigned long long)firsts);
	tap_ok(committed > aborted, "%llu sequences committed",
	       (unsigned long long)committed);
	tap_eq(committed + aborted, counted + handled,
	       "each count is in one or the other");
	tap_eq(fixture_row(fix.tally, fix.purpose).live,
	       2 * counted + 3 * handled, "and so are its units");
	htally_destroy(fix.tally);
	return tap_done();
}
