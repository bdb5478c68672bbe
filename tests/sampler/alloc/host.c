// SPDX-License-Identifier: MIT
#include "tests/sampler/alloc/host.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/lib/threads.h"

void host_start(struct host *host, struct fake_clock *clock,
		const char *options)
{
	static uint64_t instances;
	struct rng rng = rng_new(++instances);
	struct fixture fixture;
	char all[4400];

	snprintf(all, sizeof(all), "seed=%" PRIu64 ",budget=off,unwind=off,%s",
		 rng_below(&rng, INT32_MAX) + 1, options);
	fixture = fixture_simple(clock, all);
	*host = (struct host){ fixture.tally, fixture.space, fixture.purpose,
			       .next = 0x10000 };
	tap_require(!htally_thread_init(&host->thread, host->tally));
}

void host_stop(struct host *host)
{
	htally_destroy(host->tally);
}

void *host_alloc(struct host *host, size_t size, uint32_t type)
{
	void *address = (void *)host->next;

	host->next += (size + 15) / 16 * 16;
	htally_alloc_note(&host->thread, address, size, host->purpose, type);
	return address;
}

void host_churn(struct host *host, size_t size, uint32_t type, uint64_t count)
{
	while (count--)
		htally_alloc_note(&host->thread, NULL, size, NULL, type);
}

struct htally_recording *host_capture(struct host *host)
{
	struct htally_recording *recording;
	char err[200];

	if (htally_recording_capture(host->tally, HTALLY_LOAD_PROFILE,
				     &recording, err, sizeof(err)))
		tap_bail("%s", err);
	return recording;
}

static void add(struct htally_estimate *sum, struct htally_estimate part)
{
	sum->value += part.value;
	sum->variance += part.variance;
}

struct htally_site sum_sites(const struct htally_recording *recording,
			     const char *type)
{
	struct htally_site sum = { 0 };
	const struct htally_site *site;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		if (type && strcmp(site->type, type) != 0)
			continue;
		sum.samples += site->samples;
		for (int view = 0; view < HTALLY_VIEWS; view++) {
			add(&sum.bytes[view], site->bytes[view]);
			add(&sum.objects[view], site->objects[view]);
		}
		add(&sum.survived_bytes, site->survived_bytes);
		add(&sum.survived_objects, site->survived_objects);
		for (int n = 0; n < HTALLY_LIFETIME_CLASSES; n++)
			sum.lifetimes[n] += site->lifetimes[n];
	}
	return sum;
}

struct htally_site host_sum(struct host *host, const char *type)
{
	struct htally_recording *recording = host_capture(host);
	const struct htally_site sum = sum_sites(recording, type);

	htally_recording_close(recording);
	return sum;
}

void check_near(struct htally_estimate estimate, double truth, const char *name)
{
	const double sigma = sqrt(estimate.variance);

	/* A variance so large that anything passes is a failure too. */
	tap_ok(fabs(estimate.value - truth) <= 4 * sigma && sigma < truth / 8,
	       "%s: %.0f +- %.0f for %.0f", name, estimate.value, sigma, truth);
}

void count_samples(const struct htally_sampled_alloc *sample, void *arg)
{
	(void)sample;
	shared_add(arg, 1);
}
