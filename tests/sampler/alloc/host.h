/* SPDX-License-Identifier: MIT */
/* A make-believe allocator: its addresses are never touched. */
#ifndef TESTS_SAMPLER_ALLOC_HOST_H
#define TESTS_SAMPLER_ALLOC_HOST_H

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"

struct host {
	struct htally *tally;
	struct htally_space *space;
	struct htally_purpose *purpose;
	struct htally_thread thread;
	uintptr_t next;
};

/* Seeded, with no budget and no native stacks unless @options say otherwise. */
void host_start(struct host *host, struct fake_clock *clock,
		const char *options);
void host_stop(struct host *host);

/* Neither is counted. The second is not followed until it is freed. */
void *host_alloc(struct host *host, size_t size, uint32_t type);
void host_churn(struct host *host, size_t size, uint32_t type, uint64_t count);

struct htally_recording *host_capture(struct host *host);

/* All sites of a type added up, or with NULL, all sites. */
struct htally_site sum_sites(const struct htally_recording *recording,
			     const char *type);
struct htally_site host_sum(struct host *host, const char *type);

/* One check that an estimate is within four of its own deviations. */
void check_near(struct htally_estimate estimate, double truth,
		const char *name);

/* An allocation callback that adds one to the uint64_t at @arg. */
void count_samples(const struct htally_sampled_alloc *sample, void *arg);

#endif
