// SPDX-License-Identifier: MIT
/* A host that plans around the sampler gets the samples of one that doesn't. */
#include "tests/sampler/alloc/host.h"

#define OPTIONS "sample-bytes=4K,seed=1"
#define OBJECTS 20000
#define SIZE 48

static bool picked(struct host *host)
{
	return htally_alloc_due(&host->thread, SIZE) &&
	       htally_alloc_pick(&host->thread, SIZE);
}

static bool sampled[OBJECTS];

/* One at a time, with each sample foretold. Returns how many there were. */
static int plainly(void)
{
	int samples = 0, surprises = 0;
	struct host host;

	host_start(&host, NULL, OPTIONS);
	for (size_t i = 0; i < OBJECTS; i++) {
		const uint64_t ahead = htally_alloc_ahead(&host.thread);

		sampled[i] = picked(&host);
		samples += sampled[i];
		surprises +=
			ahead != UINT64_MAX && sampled[i] != (ahead < SIZE);
	}
	tap_ok(samples > 150 && !surprises, "each of %d samples is foretold",
	       samples);
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL, HTALLY_OFF);
	for (size_t i = 0; i < OBJECTS; i++)
		picked(&host);
	tap_ok(htally_alloc_ahead(&host.thread) == UINT64_MAX,
	       "with sampling off, none is");
	host_stop(&host);
	return samples;
}

static void in_batches(int samples)
{
	int wrong = 0;
	struct host host;

	host_start(&host, NULL, OPTIONS);
	for (size_t i = 0; i < OBJECTS; i++) {
		const size_t passed = htally_alloc_leeway(&host.thread) / SIZE;

		wrong += htally_alloc_due(&host.thread, passed * SIZE);
		i += passed;
		/* An allocation that fails, whether or not it was due. */
		htally_alloc_due(&host.thread, i % 100);
		htally_alloc_undo(&host.thread, i % 100);
		if (i < OBJECTS && picked(&host))
			samples -= sampled[i] ? 1 : OBJECTS;
	}
	tap_ok(!wrong && !samples, "batches and undoing change no sample");
	host_stop(&host);
}

static void filters(void)
{
	static const struct htally_filter none;
	const struct htally_filter *filter;
	struct host host;
	void *object;

	host_start(&host, NULL, "sample-bytes=all");
	filter = htally_filter_of(host.tally);
	object = host_alloc(&host, SIZE, 0);
	tap_ok(htally_filter_has(filter, object) &&
		       !htally_filter_has(&none, object),
	       "an instance's filter has its sample, and a zeroed one doesn't");
	htally_free_note(host.tally, object);
	tap_ok(!htally_filter_has(filter, object), "until it is freed");
	host_stop(&host);
}

int main(void)
{
	in_batches(plainly());
	filters();
	return tap_done();
}
