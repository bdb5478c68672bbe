// SPDX-License-Identifier: MIT
/*
 * A poll and a safepoint that are not due, against the plain way to ask: read
 * the precise clock, and divide by the interval to see if a period has begun.
 */
#include <stdio.h>
#include <time.h>

#include "stress/bench/bench.h"

#define HOUR_NS UINT64_C(3600000000000)

struct periods {
	uint64_t start_ns, interval_ns, last;
};

static uint64_t precise_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Out of line, as htally_poll() is. */
static __attribute__((noinline)) bool plain_poll(const struct periods *periods)
{
	return (precise_ns() - periods->start_ns) / periods->interval_ns >
	       periods->last;
}

static inline void not_due(bool due)
{
	if (due)
		bench_die("a sample fell due");
	bench_barrier();
}

static void run_plain(void *periods, uint64_t ops)
{
	while (ops--)
		not_due(plain_poll(periods));
}

static void run_poll(void *tally, uint64_t ops)
{
	while (ops--)
		not_due(htally_poll(tally, NULL));
}

static void run_safepoint(void *tally, uint64_t ops)
{
	struct htally_countdown countdown = { 0 };

	/* In memory, as in a host's thread state, rather than in a register. */
	bench_keep(&countdown);
	while (ops--)
		not_due(htally_safepoint(tally, &countdown, NULL));
}

static void on_limit(int64_t live, void *ctx, void *arg)
{
	(void)live;
	(void)ctx;
	(void)arg;
	bench_die("a limit fired");
}

/* Its polls pay for the checks too, which come every few milliseconds. */
static struct htally *instance_with_limit(void)
{
	struct htally *tally = bench_instance("interval=1h");
	struct htally_purpose *purpose;
	struct htally_space *space;

	if (htally_space_add(tally, "heap", 1, &space) ||
	    htally_purpose_add(space, "objects", &purpose) ||
	    htally_limit_add(purpose, 1000, on_limit, NULL, NULL))
		bench_die("can't add a limit");
	return tally;
}

int main(void)
{
	enum {
		POLL,
		LIMITED,
		PLAIN,
		SAFEPOINT
	};
	struct periods periods = { precise_ns(), HOUR_NS, 0 };
	struct htally *tally = bench_instance("interval=1h");
	struct htally *limited = instance_with_limit();
	struct bench_case cases[] = {
		[POLL] = { .run = run_poll, .arg = tally },
		[LIMITED] = { .run = run_poll, .arg = limited },
		[PLAIN] = { .run = run_plain, .arg = &periods },
		[SAFEPOINT] = { .run = run_safepoint, .arg = tally },
	};
	struct bench_plan plan = { 0 };

	for (plan.threads = 1; plan.threads <= 2; plan.threads++) {
		printf(" not due, %u thread%s\n", plan.threads,
		       plan.threads == 1 ? "" : "s");
		if (!bench_run(cases, BENCH_LEN(cases), &plan))
			break;
		bench_compare("poll / clock read and division", &cases[POLL],
			      &cases[PLAIN], "<= 0.3");
		bench_compare("poll with a limit / the same", &cases[LIMITED],
			      &cases[PLAIN], "<= 0.3");
		bench_compare("safepoint / clock read and division",
			      &cases[SAFEPOINT], &cases[PLAIN], "<= 0.05");
	}
	htally_destroy(limited);
	htally_destroy(tally);
	return 0;
}
