// SPDX-License-Identifier: MIT
/* Estimates against known totals, in the patterns that fool samplers. */
#include <math.h>

#include "lib/math.h"
#include "tests/lib/threads.h"
#include "tests/sampler/alloc/host.h"

#define ALLOCATED(site) ((site).bytes[HTALLY_VIEW_ALLOCATED])

static void own_math_agrees_with_libm(void)
{
	struct rng rng = rng_new(1);
	double worst = 0;

	for (int i = 0; i < SCALED(100000); i++) {
		const double x =
			ldexp(1 + (double)rng_below(&rng, 1 << 30) / (1 << 30),
			      (int)rng_below(&rng, 120) - 60);

		worst = fmax(worst, fabs(htally_log(x) / log(x) - 1));
		worst = fmax(worst,
			     fabs(htally_one_less_exp(x) / -expm1(-x) - 1));
		worst = fmax(worst, fabs(htally_sqrt(x) / sqrt(x) - 1));
	}
	tap_ok(worst < 1e-12, "log, exp and sqrt are within %g of libm", worst);
}

static void neighbours_do_not_skew(void)
{
	static const size_t sizes[] = { 1024, 256, 16 };
	static const char *const names[] = { "1024", "256", "16" };
	const int rounds = 40000;
	uint32_t types[3], large;
	struct host host;

	host_start(&host, NULL, "sample-bytes=512K");
	large = htally_type(host.tally, "large");
	for (int i = 0; i < 3; i++)
		types[i] = htally_type(host.tally, names[i]);
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < 3; i++) {
			host_churn(&host, 256 << 10, large, 1);
			host_churn(&host, sizes[i], types[i], 128);
		}
	}
	for (int i = 0; i < 3; i++)
		check_near(ALLOCATED(host_sum(&host, names[i])),
			   128.0 * rounds * (double)sizes[i], names[i]);
	check_near(ALLOCATED(host_sum(&host, "large")),
		   3.0 * rounds * (256 << 10), "their large neighbour");
	check_near(host_sum(&host, "16").objects[HTALLY_VIEW_ALLOCATED],
		   128.0 * rounds, "objects");
	host_stop(&host);
}

static void samples_follow_bytes(void)
{
	uint32_t small, big;
	struct host host;
	double share;

	host_start(&host, NULL, "sample-bytes=1K");
	small = htally_type(host.tally, "16");
	big = htally_type(host.tally, "24");
	for (int i = 0; i < 100000 * 1024 / 40; i++) {
		host_churn(&host, 16, small, 1);
		host_churn(&host, 24, big, 1);
	}
	share = ALLOCATED(host_sum(&host, "16")).value /
		ALLOCATED(host_sum(&host, NULL)).value;
	tap_ok(fabs(share - 0.4) <= 0.007, "16 and 24 bytes: %.4f", share);
	host_stop(&host);
}

static void large_objects_are_scaled_once(size_t size)
{
	struct host host;
	double ratio;

	host_start(&host, NULL, "sample-bytes=512K");
	host_churn(&host, size, 0, 100000);
	ratio = ALLOCATED(host_sum(&host, NULL)).value / 1e5 / (double)size;
	tap_ok(fabs(ratio - 1) <= 0.01,
	       "objects of %zu bytes: %.4f of the truth", size, ratio);
	host_stop(&host);
}

static void *allocate_once(void *tally)
{
	struct htally_thread thread;

	htally_thread_init_bare(&thread, tally);
	htally_alloc_note(&thread, NULL, 64, NULL, 0);
	return NULL;
}

static void a_first_allocation_is_like_any(void)
{
	struct host host;
	int samples;

	host_start(&host, NULL, "sample-bytes=4096");
	for (int i = 0; i < 10000; i++)
		thread_join(thread_start(allocate_once, host.tally));
	samples = (int)host_sum(&host, NULL).samples;
	tap_ok(abs(samples - 155) <= 50, "10,000 new threads gave %d samples",
	       samples);
	host_stop(&host);
}

/* Buffers of 4 KiB, as a collector's thread has them. */
struct buffer {
	struct htally_bump bump;
	char *cursor, *limit, *end;
	char memory[4096];
};

static void bump_alloc(struct host *host, struct buffer *buffer, size_t size,
		       bool outside)
{
	const struct htally_allocation object = { .size = size };

	if (!outside && size <= (size_t)(buffer->limit - buffer->cursor)) {
		buffer->cursor += size;
		return;
	}
	htally_bump_disarm(&buffer->bump, buffer->cursor);
	if (!outside && size > (size_t)(buffer->end - buffer->cursor))
		buffer->cursor = buffer->memory;
	if (!outside)
		buffer->cursor += size;
	htally_bump_sample(&host->thread, &buffer->bump, &object);
	buffer->limit =
		htally_bump_arm(&buffer->bump, buffer->cursor, buffer->end);
}

static struct htally_estimate bump_total(const char *options, int count)
{
	struct buffer buffer = { 0 };
	struct htally_estimate total;
	struct host host;

	buffer.cursor = buffer.limit = buffer.memory;
	buffer.end = buffer.memory + sizeof(buffer.memory);
	host_start(&host, NULL, options);
	for (int i = 0; i < count; i++)
		bump_alloc(&host, &buffer, 1400, i % 7 == 0);
	total = ALLOCATED(host_sum(&host, NULL));
	host_stop(&host);
	return total;
}

static void buffer_tails_are_not_counted(void)
{
	tap_eq((int64_t)bump_total("sample-bytes=all", 10000).value, 14000000,
	       "a lowered limit sees exactly the objects' bytes");
	check_near(bump_total("sample-bytes=2K", 200000), 1400.0 * 200000,
		   "a lowered limit at 2 KiB");
	check_near(bump_total("sample-bytes=256K", 2000000), 1400.0 * 2000000,
		   "a lowered limit at 256 KiB");
}

/* Each change falls on an object that ends a leg, and might cover the point. */
static void changing_the_distance_is_fair(void)
{
	const int rounds = SCALED(400000);
	struct host host;

	host_start(&host, NULL, "sample-bytes=on");
	for (int i = 0; i < rounds; i++) {
		htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL,
					i % 3 ? 30000 : 400000);
		host_churn(&host, 40000, 0, 1);
	}
	check_near(ALLOCATED(host_sum(&host, NULL)), 40000.0 * rounds,
		   "a distance that keeps changing");
	host_stop(&host);
}

static void intervals_cover_the_truth(int samples, double least, double most)
{
	const int trials = 1500;
	int covered[2] = { 0 };
	struct htally_recording *recording;
	const struct htally_site *site;
	struct host host;

	host_start(&host, NULL, "sample-bytes=8K");
	for (int trial = 0; trial < trials; trial++) {
		const char name[] = { (char)(trial % 100 + 1),
				      (char)(trial / 100 + 1), 0 };
		const uint32_t type = htally_type(host.tally, name);

		host_churn(&host, 96, type, (uint64_t)samples * 64);
		host_churn(&host, 2048, type, (uint64_t)samples);
	}
	recording = host_capture(&host);
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		double low, high;

		htally_estimate_interval(ALLOCATED(*site), &low, &high);
		covered[0] +=
			low <= 8192.0 * samples && 8192.0 * samples <= high;
		htally_estimate_interval(site->objects[HTALLY_VIEW_ALLOCATED],
					 &low, &high);
		covered[1] += low <= 65.0 * samples && 65.0 * samples <= high;
	}
	for (int i = 0; i < 2; i++)
		tap_ok(covered[i] >= least * trials &&
			       covered[i] <= most * trials,
		       "about %d samples: %.1f%% of the intervals cover the %s",
		       samples, 100.0 * covered[i] / trials,
		       i ? "objects" : "bytes");
	htally_recording_close(recording);
	host_stop(&host);
}

int main(void)
{
	own_math_agrees_with_libm();
	changing_the_distance_is_fair();
#ifdef SLOW_MACHINE
	tap_skip("the rest need more samples than an emulator has time for");
	return tap_done();
#endif
	neighbours_do_not_skew();
	samples_follow_bytes();
	large_objects_are_scaled_once(512 << 10);
	large_objects_are_scaled_once(64 << 20);
	a_first_allocation_is_like_any();
	buffer_tails_are_not_counted();
	intervals_cover_the_truth(8, 0.92, 0.98);
	intervals_cover_the_truth(100, 0.93, 0.97);
	return tap_done();
}
