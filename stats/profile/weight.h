/* SPDX-License-Identifier: MIT */
/*
 * What a sample stands for, and sums of that.
 *
 * An allocation of z bytes is sampled with probability p = 1 - exp(-z / T). It
 * counts as 1 / p objects and w = z / p bytes, which is Horvitz and Thompson's
 * estimator; w (w - z) is then an unbiased estimate of its variance.
 *
 * Sums are in fixed point: an atomic add is wait-free where a floating one is
 * not, and taking a freed sample out again leaves exactly nothing.
 */
#ifndef HTALLY_STATS_PROFILE_WEIGHT_H
#define HTALLY_STATS_PROFILE_WEIGHT_H

#include <heaptally/profile.h>

#include "lib/compiler.h"

#define HTALLY_BYTE_BITS 4    /* bytes count in sixteenths */
#define HTALLY_OBJECT_BITS 10 /* and objects in 1,024ths */

struct htally_weight {
	uint64_t size;
	uint64_t bytes;
	uint64_t objects;
};

/* The variance is in 256ths, split so that neither word needs a carry. */
#define HTALLY_VARIANCE_BITS 8
#define HTALLY_VARIANCE_SPLIT 28

struct htally_measure {
	uint64_t value;
	uint64_t variance_high;
	uint64_t variance_low;
};

struct htally_amount {
	struct htally_measure bytes;
	struct htally_measure objects;
};

/* @size is at least 1. */
double htally_sample_chance(uint64_t size, uint64_t distance);
struct htally_weight htally_weight_of(uint64_t size, double chance);
/* What @size bytes that were sampled with @whole stand for; as no object. */
struct htally_weight htally_weight_part(const struct htally_weight *whole,
					uint64_t size);
struct htally_amount htally_amount_of(const struct htally_weight *weight);

/* Each word is atomic; the whole is not. */
void htally_amount_add(struct htally_amount *sum,
		       const struct htally_amount *amount, bool subtract);
/* Whether @part can be subtracted with no word going below zero. */
bool htally_amount_has(const struct htally_amount *sum,
		       const struct htally_amount *part);
void htally_amount_copy(struct htally_amount *to,
			const struct htally_amount *from);

struct htally_estimate htally_measure_read(const struct htally_measure *measure,
					   uint32_t fraction_bits);

#endif
