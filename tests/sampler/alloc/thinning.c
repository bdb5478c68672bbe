// SPDX-License-Identifier: MIT
/* The budget thins what churns, and leaves what is quiet beside it. */
#include <math.h>

#include "tests/sampler/alloc/host.h"

#define SECONDS 4
#define STEPS 20000 /* in a second */
#define BUFFER (1 << 20)

static void slow_walker(struct htally_walk *walk, void *clock)
{
	(void)walk;
	fake_clock_advance(clock, 10000);
}

static void offer(struct host *host, size_t size, uint32_t type,
		  const void *caller)
{
	const struct htally_allocation allocation = { .size = size,
						      .purpose = host->purpose,
						      .type = type,
						      .caller = caller };

	if (htally_alloc_due(&host->thread, size))
		htally_alloc_sample(&host->thread, &allocation);
}

static void check_weight(const struct htally_sampled_alloc *sample, void *wrong)
{
	const double size = (double)sample->allocation.size;

	*(int *)wrong +=
		fabs(sample->weight_bytes *
			     -expm1(-size / (double)sample->distance) / size -
		     1) > 1e-6;
}

/* Every @every steps, @size bytes come from a quiet caller. */
static void beside_churn(const char *name, size_t size, int every)
{
	const double quiet = (double)size * SECONDS * STEPS / every;
	const double due = quiet / (double)size *
			   -expm1(-(double)size / HTALLY_SAMPLE_DEFAULT);
	struct fake_clock clock = { 0 };
	struct htally_site kept;
	struct host host;
	int wrong = 0;

	host_start(&host, &clock, "sample-bytes=on,budget=1%");
	htally_thread_set_walker(&host.thread, slow_walker, &clock);
	htally_alloc_callback_add(host.tally, HTALLY_STREAM_ALL, check_weight,
				  &wrong, NULL);
	for (int i = 0; i < SECONDS * STEPS; i++) {
		fake_clock_advance(&clock, SEC / STEPS);
		offer(&host, BUFFER, htally_type(host.tally, "buffer"), &host);
		if (i % every == 0)
			offer(&host, size, htally_type(host.tally, "quiet"),
			      &clock);
	}
	kept = host_sum(&host, "quiet");
	tap_ok(fabs((double)kept.samples - due) < 4 * sqrt(due),
	       "%s keeps its samples: %d of %.0f", name, (int)kept.samples,
	       due);
	check_near(host_sum(&host, "buffer").bytes[HTALLY_VIEW_ALLOCATED],
		   (double)BUFFER * SECONDS * STEPS, "the thinned buffers");
	tap_ok(fixture_stat(host.tally, HTALLY_STAT_OVERHEAD_NS) <=
		       clock.now / 100,
	       "within the budget");
	tap_ok(fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES_NOW) >
		       UINT64_C(8) * BUFFER,
	       "snapshots show the distance in force");
	tap_eq(wrong, 0, "and each sample's weight follows from its distance");
	host_stop(&host);
}

static void stalled_walker(struct htally_walk *walk, void *clock)
{
	(void)walk;
	fake_clock_advance(clock, SEC / 100);
}

/* Eight samples are preempted, and @wait_ms later a short leak begins. */
static void after_bad_luck(int wait_ms)
{
	const double due = 40000.0 * 1000 / HTALLY_SAMPLE_DEFAULT;
	struct fake_clock clock = { 0 };
	struct htally_site kept;
	struct host host;

	host_start(&host, &clock, "sample-bytes=on,budget=1%");
	for (int i = 0; i < 16; i++) {
		htally_thread_set_walker(&host.thread,
					 i % 2 ? slow_walker : stalled_walker,
					 &clock);
		offer(&host, (size_t)BUFFER << (i + 3), 0, &host);
	}
	for (int i = 0; i < wait_ms * STEPS / 1000; i++) {
		fake_clock_advance(&clock, SEC / STEPS);
		offer(&host, BUFFER, 0, &host);
	}
	for (int i = 0; i < 40000; i++) {
		fake_clock_advance(&clock, 1000);
		offer(&host, 1000, htally_type(host.tally, "quiet"), &clock);
	}
	kept = host_sum(&host, "quiet");
	tap_ok((double)kept.samples > due / 2,
	       "a leak %d ms after stalled samples keeps most of its own: %d of %.0f",
	       wait_ms, (int)kept.samples, due);
	host_stop(&host);
}

/* Stalls run up a debt of seconds. A kind that churns must not go unseen for those. */
static void deep_in_debt(void)
{
	struct fake_clock clock = { 0 };
	struct htally_site churn;
	struct host host;

	host_start(&host, &clock, "sample-bytes=on,budget=1%");
	for (int i = 0; i < 600; i++) {
		htally_thread_set_walker(&host.thread,
					 i % 30 ? slow_walker : stalled_walker,
					 &clock);
		offer(&host, (size_t)BUFFER << (3 + i % 30), 0, &host);
	}
	for (int i = 0; i < STEPS; i++) {
		fake_clock_advance(&clock, SEC / STEPS);
		offer(&host, BUFFER,
		      htally_type(host.tally, i < STEPS / 4 ? "early" : "late"),
		      &host);
	}
	churn = host_sum(&host, "late");
	tap_ok(churn.samples > 60,
	       "deep in debt, a busy kind still has %d samples",
	       (int)churn.samples);
	host_stop(&host);
}

static void deep_walker(struct htally_walk *walk, void *clock)
{
	static int calls;

	(void)walk;
	fake_clock_advance(clock, calls++ % 2 ? 100000 : 2000);
}

/* Each kind is quiet, but together they would take over 2% of the time. */
static void many_quiet_kinds(const char *name, htally_walk_fn *walker)
{
	struct fake_clock clock = { 0 };
	struct host host;

	host_start(&host, &clock, "sample-bytes=on,budget=1%");
	htally_thread_set_walker(&host.thread, walker, &clock);
	for (int i = 0; i < SECONDS * 2500; i++) {
		fake_clock_advance(&clock, SEC / 2500);
		offer(&host, (size_t)BUFFER << i % 10, 0, &host);
	}
	tap_ok(fixture_stat(host.tally, HTALLY_STAT_OVERHEAD_NS) <=
		       clock.now / 100,
	       "many quiet kinds stay within the budget, %s", name);
	host_stop(&host);
}

int main(void)
{
	beside_churn("a leak of another size", 1000, 1);
	beside_churn("a leak of the same size", BUFFER, 4000);
	after_bad_luck(0);
	after_bad_luck(150);
	deep_in_debt();
	many_quiet_kinds("at even cost", slow_walker);
	many_quiet_kinds("with some deep stacks", deep_walker);
	return tap_done();
}
