/* SPDX-License-Identifier: MIT */
/* A list of objects at made-up addresses, as the truth about their pages. */
#ifndef TESTS_SAMPLER_PINS_MODEL_H
#define TESTS_SAMPLER_PINS_MODEL_H

#include "export/read/pins.h"
#include "tests/export/record/scratch.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define BASE (UINT64_C(0x5a) << 32)
#define FILE_NAME "pins.htr"

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

struct object {
	uint64_t address;
	uint64_t size;
	uint32_t owner; /* its only frame is named by this number */
	bool live;
};

struct maker {
	struct htally_thread thread;
	uint32_t owner;
};

/* Records to a new FILE_NAME, with a profile and no budget, but for @options. */
struct htally *model_new(struct fake_clock *clock, const char *options);
void maker_init(struct maker *maker, struct htally *tally);
uint64_t window_size(void);

/* Each goes through the fast path's test, as a host would. */
void model_add(struct maker *maker, struct object *object);
void model_remove(struct htally *tally, struct object *object);

/* The number in a site's first frame, or -1. */
long owner_of(const struct htally_recording *recording, uint32_t site);

/*
 * How many of the recording's pieces are wrong, missing or too many. The live
 * ones of @objects are in order of address. Adds those that it checked to *@seen.
 */
uint64_t model_errors(const struct htally_recording *recording,
		      const struct object *objects, size_t count,
		      uint64_t *seen);

#endif
