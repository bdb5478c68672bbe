// SPDX-License-Identifier: MIT
/* Samples that a runtime picks, with a model of one that has its own countdown. */
#include <heaptally/picked.h>
#include <math.h>

#include "tests/sampler/alloc/host.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define THREADS 64
#define FRAME_NS 400

struct runtime {
	struct host host;
	struct fake_clock clock;
	struct rng rng;
	struct htally_thread threads[THREADS];
	double left[THREADS];
	uint64_t interval;
	uint32_t frames, stall_every;
	/* What the test looks at. */
	uint64_t picks, kept, walks, widest;
	double largest_rise;
};

static void walker(struct htally_walk *walk, void *arg)
{
	struct runtime *runtime = arg;

	for (uint32_t i = 0; i < runtime->frames; i++)
		htally_walk_function(walk, 0, 1);
	fake_clock_advance(&runtime->clock,
			   (uint64_t)runtime->frames * FRAME_NS);
	runtime->walks++;
	if (runtime->stall_every && runtime->walks % runtime->stall_every == 0)
		fake_clock_advance(&runtime->clock, 4 * MSEC);
}

static double draw(struct runtime *runtime)
{
	return -log((double)(rng_below(&runtime->rng, GIB) + 1) / GIB) *
	       (double)runtime->interval;
}

static void start(struct runtime *runtime, const char *options, uint32_t frames)
{
	static uint64_t runs;

	*runtime = (struct runtime){ .rng = rng_new(++runs), .frames = frames };
	host_start(&runtime->host, &runtime->clock, options);
	runtime->interval = htally_picked_distance(runtime->host.tally);
	for (int i = 0; i < THREADS; i++) {
		struct htally_thread *thread = &runtime->threads[i];

		htally_thread_init_bare(thread, runtime->host.tally);
		htally_thread_set_walker(thread, walker, runtime);
		htally_picked_drawn(thread, runtime->interval);
		runtime->left[i] = draw(runtime);
	}
}

static void follow(struct runtime *runtime)
{
	const uint64_t distance = htally_picked_distance(runtime->host.tally);

	runtime->largest_rise =
		fmax(runtime->largest_rise,
		     (double)distance / (double)runtime->interval);
	runtime->interval = distance;
	if (distance > runtime->widest)
		runtime->widest = distance;
}

static void allocate(struct runtime *runtime, int thread, size_t size,
		     const char *type)
{
	struct htally_allocation allocation = { .size = size };

	runtime->left[thread] -= (double)size;
	if (runtime->left[thread] >= 0)
		return;
	runtime->left[thread] = draw(runtime);
	allocation.type = htally_type(runtime->host.tally, type);
	runtime->picks++;
	runtime->kept += htally_picked_record(&runtime->threads[thread],
					      &allocation, runtime->interval);
	follow(runtime);
}

/* One thread allocates @rate bytes a second, in objects of 16 KiB. */
static double churn(struct runtime *runtime, uint64_t rate, uint64_t seconds)
{
	const uint64_t size = 16 * KIB;

	for (uint64_t i = 0; i < rate / size * seconds; i++) {
		fake_clock_advance(&runtime->clock, SEC * size / rate);
		allocate(runtime, 0, size, "churn");
	}
	return (double)(rate * seconds);
}

static struct htally_estimate allocated(struct runtime *runtime,
					const char *type)
{
	return host_sum(&runtime->host, type).bytes[HTALLY_VIEW_ALLOCATED];
}

/* Most gaps outlast the distance that they were drawn at. */
static void distance_changes(struct runtime *runtime)
{
	const int rounds = 4000;

	start(runtime, "sample-bytes=64K", 0);
	for (int round = 0; round < rounds; round++) {
		htally_set_sample_bytes(runtime->host.tally, HTALLY_STREAM_ALL,
					round % 2 ? 16 * KIB : 256 * KIB);
		follow(runtime);
		for (int i = 0; i < 8 * THREADS; i++)
			allocate(runtime, i % THREADS, KIB,
				 round % 2 ? "narrow" : "wide");
	}
	check_near(allocated(runtime, "narrow"), 4.0 * rounds * THREADS * KIB,
		   "what came at the narrow distance");
	check_near(allocated(runtime, "wide"), 4.0 * rounds * THREADS * KIB,
		   "what came at the wide one");
	tap_eq((int64_t)runtime->kept, (int64_t)runtime->picks,
	       "with no budget, every pick is kept");
	host_stop(&runtime->host);
}

static void damped(struct runtime *runtime)
{
	struct htally *tally;
	double bytes;

	start(runtime, "sample-bytes=on,budget=1%", 20);
	tally = runtime->host.tally;
	bytes = churn(runtime, 64 * MIB, 8);
	bytes += churn(runtime, GIB / 2, 1);
	tap_eq((int64_t)runtime->widest, HTALLY_SAMPLE_DEFAULT,
	       "a modest rate, and a burst, keep the distance");
	bytes += churn(runtime, 4 * GIB, 2);
	runtime->picks = 0;
	bytes += churn(runtime, 4 * GIB, 4);
	tap_ok(runtime->picks / 4 > 120 && runtime->picks / 4 < 360,
	       "a high one settles within the share: %d picks a second of 8192",
	       (int)runtime->picks / 4);
	tap_ok(fixture_stat(tally, HTALLY_STAT_SAMPLE_BYTES_NOW) >=
		       runtime->interval,
	       "snapshots show that");
	bytes += churn(runtime, 64 * GIB, 1);
	tap_eq((int64_t)runtime->widest, HTALLY_PICKED_WIDEST,
	       "no rate takes it past the bound");
	tap_ok(runtime->largest_rise < 1.26, "it rises in small steps");
	check_near(allocated(runtime, "churn"), bytes, "all that");
	tap_ok(runtime->kept == runtime->walks &&
		       runtime->kept ==
			       fixture_stat(tally, HTALLY_STAT_ALLOC_SAMPLES),
	       "just the samples are walked, and said to be kept");
	fake_clock_advance(&runtime->clock, 2 * SEC);
	tap_eq((int64_t)htally_picked_distance(tally), HTALLY_SAMPLE_DEFAULT,
	       "it comes back with no pick at all");
	tap_eq((int64_t)fixture_stat(tally, HTALLY_STAT_SAMPLE_BYTES_NOW),
	       HTALLY_SAMPLE_DEFAULT, "and so does the figure");
	host_stop(&runtime->host);
}

/* An unbiased estimate may still be far too low in nearly every run. */
static void deep(struct runtime *runtime)
{
	const int runs = SCALED(20);
	double share = 0;
	int near = 0;

	for (int run = 0; run < runs; run++) {
		double ratio;

		start(runtime, "sample-bytes=on,budget=1%", 3000);
		ratio = churn(runtime, 2 * GIB, 20);
		ratio = allocated(runtime, "churn").value / ratio;
		near += ratio > 0.7 && ratio < 1.3;
		share += (double)runtime->walks * runtime->frames * FRAME_NS /
			 (double)runtime->clock.now / runs;
		host_stop(&runtime->host);
	}
	tap_ok(share < 0.008, "walks of 1.2 ms take %.2f%% of the time",
	       100 * share);
	tap_ok(near >= runs - (runs + 2) / 7,
	       "and %d of %d runs are within 30%%", near, runs);
}

/* A burst, in which some samples are preempted, must not end in a blind spell. */
static void burst(struct runtime *runtime, uint32_t frames, uint64_t least)
{
	const uint64_t size = 16 * KIB, count = 3 * GIB / size;
	const int runs = SCALED(10);
	uint64_t fewest = UINT64_MAX;

	for (int run = 0; run < runs; run++) {
		start(runtime, "sample-bytes=on,budget=1%", frames);
		runtime->stall_every = 200;
		for (uint64_t i = 0; i < count; i++) {
			if (i == count / 4)
				runtime->kept = 0;
			fake_clock_advance(&runtime->clock, SEC / 2 / count);
			allocate(runtime, (int)(i / 1000 % 4), size, "churn");
		}
		if (runtime->kept < fewest)
			fewest = runtime->kept;
		host_stop(&runtime->host);
	}
	tap_ok(fewest >= least,
	       "at %u frames, a burst's last three quarters have %d samples or more",
	       frames, (int)fewest);
}

static void refusals(struct runtime *runtime)
{
	const struct htally_allocation allocation = { .size = KIB };
	struct htally_thread *thread = &runtime->host.thread;

	start(runtime, "sample-bytes=all,budget=1%", 0);
	tap_eq((int64_t)runtime->interval, HTALLY_SAMPLE_ALL, "all is all");
	tap_ok(!htally_picked_record(thread, &allocation, UINT64_MAX),
	       "a gap of unknown distance gives no sample");
	tap_ok(!htally_picked_record(thread, &allocation, KIB),
	       "nor does one of an impossible distance");
	tap_ok(htally_picked_record(thread, &allocation, KIB), "the next does");
	htally_set_sample_bytes(runtime->host.tally, HTALLY_STREAM_ALL,
				HTALLY_OFF);
	tap_ok(!htally_picked_distance(runtime->host.tally) &&
		       !htally_picked_record(thread, &allocation, KIB),
	       "off is off");
	host_stop(&runtime->host);
}

int main(void)
{
	static struct runtime runtime;

	distance_changes(&runtime);
	damped(&runtime);
	deep(&runtime);
	burst(&runtime, 10, 500);
	burst(&runtime, 150, 6);
	refusals(&runtime);
	return tap_done();
}
