// SPDX-License-Identifier: MIT
#include "stats/profile/weight.h"

#include "lib/math.h"

/* Past any address space, and clear of overflow in fixed point. */
#define SIZE_MAX_COUNTED (UINT64_C(1) << 56)

/* The normal distribution's two-sided 95% point. */
#define Z_95 1.959963984540054

double htally_sample_chance(uint64_t size, uint64_t distance)
{
	if (distance == HTALLY_SAMPLE_ALL)
		return 1;
	return htally_one_less_exp((double)size / (double)distance);
}

static uint64_t fixed(double value, uint32_t fraction_bits)
{
	/* NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative */
	return (uint64_t)(value * (double)(UINT64_C(1) << fraction_bits) + 0.5);
}

struct htally_weight htally_weight_of(uint64_t size, double chance)
{
	size = MIN_OF(size, SIZE_MAX_COUNTED);
	return (struct htally_weight){
		.size = size,
		.bytes = fixed((double)size / chance, HTALLY_BYTE_BITS),
		.objects = fixed(1 / chance, HTALLY_OBJECT_BITS),
	};
}

struct htally_weight htally_weight_part(const struct htally_weight *whole,
					uint64_t size)
{
	size = MIN_OF(size, SIZE_MAX_COUNTED);
	if (!size || !whole->size)
		return (struct htally_weight){ 0 };
	return (struct htally_weight){
		.size = size,
		.bytes = (uint64_t)((unsigned __int128)whole->bytes * size /
				    whole->size),
	};
}

static struct htally_measure measure_of(uint64_t weight, uint64_t own,
					uint32_t fraction_bits)
{
	const unsigned __int128 variance =
		(unsigned __int128)weight *
			htally_sub_saturating(weight, own << fraction_bits) >>
		(2 * fraction_bits - HTALLY_VARIANCE_BITS);

	return (struct htally_measure){
		.value = weight,
		.variance_high = (uint64_t)(variance >> HTALLY_VARIANCE_SPLIT),
		.variance_low = (uint64_t)variance &
				((UINT64_C(1) << HTALLY_VARIANCE_SPLIT) - 1),
	};
}

struct htally_amount htally_amount_of(const struct htally_weight *weight)
{
	return (struct htally_amount){
		measure_of(weight->bytes, weight->size, HTALLY_BYTE_BITS),
		measure_of(weight->objects, 1, HTALLY_OBJECT_BITS),
	};
}

static void add_word(uint64_t *sum, uint64_t word, bool subtract)
{
	if (word)
		add_relaxed(sum, subtract ? -word : word);
}

static void add_measure(struct htally_measure *sum,
			const struct htally_measure *measure, bool subtract)
{
	add_word(&sum->value, measure->value, subtract);
	add_word(&sum->variance_high, measure->variance_high, subtract);
	add_word(&sum->variance_low, measure->variance_low, subtract);
}

void htally_amount_add(struct htally_amount *sum,
		       const struct htally_amount *amount, bool subtract)
{
	add_measure(&sum->bytes, &amount->bytes, subtract);
	add_measure(&sum->objects, &amount->objects, subtract);
}

static bool measure_has(const struct htally_measure *sum,
			const struct htally_measure *part)
{
	return load_relaxed(&sum->value) >= part->value &&
	       load_relaxed(&sum->variance_high) >= part->variance_high &&
	       load_relaxed(&sum->variance_low) >= part->variance_low;
}

bool htally_amount_has(const struct htally_amount *sum,
		       const struct htally_amount *part)
{
	return measure_has(&sum->bytes, &part->bytes) &&
	       measure_has(&sum->objects, &part->objects);
}

static void copy_measure(struct htally_measure *to,
			 const struct htally_measure *from)
{
	store_relaxed(&to->value, load_relaxed(&from->value));
	store_relaxed(&to->variance_high, load_relaxed(&from->variance_high));
	store_relaxed(&to->variance_low, load_relaxed(&from->variance_low));
}

void htally_amount_copy(struct htally_amount *to,
			const struct htally_amount *from)
{
	copy_measure(&to->bytes, &from->bytes);
	copy_measure(&to->objects, &from->objects);
}

struct htally_estimate htally_measure_read(const struct htally_measure *measure,
					   uint32_t fraction_bits)
{
	const double variance = (double)measure->variance_high *
					(UINT64_C(1) << HTALLY_VARIANCE_SPLIT) +
				(double)measure->variance_low;

	return (struct htally_estimate){
		.value = (double)measure->value /
			 (double)(UINT64_C(1) << fraction_bits),
		.variance = variance / (1 << HTALLY_VARIANCE_BITS),
	};
}

/*
 * The score interval: each truth m for which the estimate is within 1.96
 * deviations, taking the variance to grow in step with m. Unlike the estimate
 * plus or minus 1.96 of its own deviations, it holds for a handful of samples.
 */
void htally_estimate_interval(struct htally_estimate estimate, double *low,
			      double *high)
{
	const double shift =
		estimate.value > 0 ?
			Z_95 * Z_95 / 2 * estimate.variance / estimate.value :
			0;
	const double reach = htally_sqrt(shift * (2 * estimate.value + shift));

	*low = estimate.value + shift - reach;
	*high = estimate.value + shift + reach;
}
