// SPDX-License-Identifier: MIT
/*
 * Samples come as Poisson counts. Given their exact sum, the likeliest truth for
 * a site with estimate x, each sample of which stands for w bytes, is
 * x / (1 + t w), with one tilt t for the whole pool. Where all w are alike that
 * is plain scaling. Where they differ, the coarse estimates take the correction,
 * and an object that was sure to be sampled keeps its size.
 */
#include "tools/profile/pool.h"

#include <math.h>

#define BISECTIONS 64
/* A shortfall of more deviations than this is no luck: memory went unseen. */
#define Z_PLAUSIBLE 3.5
/* A site with this part of its purpose's allocations is thinned in full. */
#define BUSY_PART 16

static double tilted(const struct share *share, double tilt)
{
	return 1 / (1 + tilt * share->weight);
}

static double sum_at(const struct share *shares, size_t count, double tilt)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += shares[i].bytes * shares[i].ratio *
		       tilted(&shares[i], tilt);
	return sum;
}

double pool_counted(const struct share *shares, size_t count)
{
	return sum_at(shares, count, 0);
}

static void multiply(struct share *share, double factor)
{
	share->bytes *= factor;
	share->objects *= factor;
	/* It rests on no more samples than before. */
	share->weight *= MAX_OF(factor, 1);
	share->object_weight *= MAX_OF(factor, 1);
}

/* Tilts as near to @exact as a tilt between @least and @most comes. */
static void tilt_to(struct share *shares, size_t count, double exact,
		    double least, double most)
{
	for (int i = 0; i < BISECTIONS; i++) {
		const double middle = (least + most) / 2;

		if (sum_at(shares, count, middle) > exact)
			least = middle;
		else
			most = middle;
	}
	for (size_t i = 0; i < count; i++)
		multiply(&shares[i], tilted(&shares[i], most));
}

void pool_cap(struct share *shares, size_t count, double exact)
{
	double most = 0x1p-60, sum;

	if (pool_counted(shares, count) <= exact)
		return;
	while (most < 0x1p20 && sum_at(shares, count, most) > exact)
		most *= 4;
	if (sum_at(shares, count, most) <= exact)
		tilt_to(shares, count, exact, 0, most);
	/* Sure samples are too much by themselves if they raced with the sum. */
	sum = pool_counted(shares, count);
	for (size_t i = 0; sum > exact && i < count; i++)
		multiply(&shares[i], exact / sum);
}

/* How far the score interval of @z deviations reaches above an estimate. */
static double reach_up(double bytes, double weight, double z)
{
	const double shift = z * z / 2 * weight;

	return shift + sqrt(shift * (2 * bytes + shift));
}

static double reach_down(double bytes, double weight)
{
	return reach_up(bytes, weight, Z95) - Z95 * Z95 * weight;
}

double pool_scale(const struct pool *pool, struct share *shares, size_t count,
		  double unseen)
{
	const double sum = pool_counted(shares, count);
	double widest = 0;

	if (sum >= pool->exact) {
		pool_cap(shares, count, pool->exact);
		return 0;
	}
	for (size_t i = 0; i < count; i++)
		widest = MAX_OF(widest, shares[i].weight * shares[i].ratio);
	if (widest > 0 &&
	    pool->exact - sum <= reach_up(sum, widest, Z_PLAUSIBLE)) {
		widest = unseen;
		for (size_t i = 0; i < count; i++)
			widest = MAX_OF(widest, shares[i].weight);
		tilt_to(shares, count, pool->exact, -1 / widest, 0);
	}
	return pool->exact - pool_counted(shares, count);
}

static double allocated_by(const struct share *share)
{
	return share->site->bytes[HTALLY_VIEW_ALLOCATED].value;
}

/*
 * The budget thins a purpose's busy sites alike. One that had no sample meanwhile
 * shows no sign of that, but is as uncertain as those that did.
 */
void pool_share_thinning(struct share *shares, size_t count)
{
	double bytes = 0, variance = 0, allocated = 0;

	for (size_t i = 0; i < count; i++) {
		bytes += shares[i].bytes;
		variance += shares[i].bytes * shares[i].weight;
		allocated += allocated_by(&shares[i]);
	}
	for (size_t i = 0; bytes > 0 && allocated > 0 && i < count; i++) {
		const double busy = MIN_OF(
			BUSY_PART * allocated_by(&shares[i]) / allocated, 1);

		shares[i].weight =
			MAX_OF(shares[i].weight, busy * variance / bytes);
	}
}

/* Two bounds on one figure leave this much of the first, squared. */
static double shrink(double own, double other)
{
	return own > 0 ? other * other / (own * own + other * other) : 1;
}

/* The bytes that the pool gave up may all have been this part's, or none. */
static void allow_for_lent(struct heap_sum *sum)
{
	const struct pool *pool = sum->pool;
	double gross;

	if (!pool || !(pool->lent > 0 && pool->bytes > 0) || sum->whole_heap)
		return;
	gross = sum->part + sum->part / pool->bytes * pool->lent;
	sum->lent_down += MAX_OF(sum->part - MAX_OF(gross - pool->lent, 0), 0) +
			  pool->lent_margin;
	sum->lent_up += MAX_OF(MIN_OF(gross, pool->bytes) - sum->part, 0) +
			pool->lent_margin;
}

/*
 * The part's interval reaches up by @reach already. But bytes that its samples
 * missed would have been drawn at the pool's widest distance, not at their own.
 */
static void allow_for_blind(struct heap_sum *sum, double reach)
{
	const struct pool *pool = sum->pool;
	double up;

	if (!(pool->blind > 0))
		return;
	up = reach_up(sum->part_variance / pool->blind, pool->blind, Z95);
	if (pool->rule != POOL_PLAIN)
		up = MIN_OF(up, sum->whole_pools ? 0 : pool->exact - sum->part);
	sum->lent_up += MAX_OF(up - reach, 0);
}

/*
 * In a scaled pool a part can be larger only if the rest is smaller, and smaller
 * only if the rest is larger. The rest may have had no sample at all.
 */
static void close_pool(struct heap_sum *sum)
{
	const struct pool *pool = sum->pool;
	double weight, rest, rest_weight, up = 1, down = 1;

	allow_for_lent(sum);
	if (!pool || sum->part_variance <= 0)
		return;
	weight = sum->part_variance / sum->part;
	rest = MAX_OF(pool->bytes - sum->part, 0);
	rest_weight =
		rest > pool->bytes / 1e9 ?
			MAX_OF(pool->variance - sum->part_variance, 0) / rest :
			0;
	if (pool->rule == POOL_SCALED && sum->whole_pools) {
		up = down = 0;
	} else if (pool->rule == POOL_SCALED && !pool->has_gaps) {
		up = shrink(reach_up(sum->part, weight, Z95),
			    reach_down(rest, rest_weight));
		down = shrink(reach_down(sum->part, weight),
			      MAX_OF(reach_up(rest, rest_weight, Z95),
				     Z95 * Z95 * pool->widest));
		/* Counts come in whole samples, which a smooth curve flatters. */
		up *= pow(1 + weight / 4 / reach_up(sum->part, weight, Z95), 2);
		down *= pow(
			1 + weight / 4 /
					MAX_OF(reach_down(sum->part, weight),
					       weight),
			2);
	} else if (pool->rule != POOL_PLAIN) {
		up = pow(MAX_OF(pool->exact - sum->part, 0) /
				 reach_up(sum->part, weight, Z95),
			 2);
		up = MIN_OF(up, 1);
	}
	allow_for_blind(sum, reach_up(sum->part, weight, Z95) * sqrt(up));
	sum->variance_up += sum->part_variance * up;
	sum->variance_down += sum->part_variance * down;
}

void heap_sum_add(struct heap_sum *sum, const struct share *share)
{
	const double variance = share->bytes * share->weight;

	if (share->pool != sum->pool) {
		close_pool(sum);
		sum->pool = share->pool;
		sum->part = sum->part_variance = 0;
		sum->missed += share->pool->missed;
		sum->lent_up += sum->whole_pools ? 0 : share->pool->slack;
	}
	/* This share is those bytes. */
	if (site_is_made_up(share->site))
		sum->missed -= share->pool->missed;
	sum->part += share->bytes;
	sum->part_variance += variance;
	sum->bytes += share->bytes;
	sum->variance += variance;
	sum->objects += share->objects;
	sum->object_variance += share->objects * share->object_weight;
	sum->doubt += share->doubt;
	sum->biased |= share->site->biased &&
		       !(sum->whole_pools && share->pool->rule == POOL_SCALED);
	if (share->weight > 0 && share->pool->rule == POOL_SCALED)
		sum->rounding += share->bytes * (share->ratio - 1);
}

double heap_collected(const struct heap *heap)
{
	double bytes = 0;

	for (size_t i = 0; i < heap->count; i++)
		if (heap->shares[i].site->collected)
			bytes += heap->shares[i].bytes;
	return bytes;
}

void heap_cap_collected(struct heap *heap, double exact)
{
	const double bytes = heap_collected(heap);

	if (bytes < exact + 1)
		return;
	heap->capped = true;
	for (size_t i = 0; i < heap->count; i++)
		if (heap->shares[i].site->collected)
			multiply(&heap->shares[i], MAX_OF(exact, 1) / bytes);
}

/* It takes in the rounding too, which was itself estimated. */
struct interval heap_sum_finish(struct heap_sum *sum, const struct heap *heap)
{
	double down = sum->doubt + sum->rounding, up = sum->rounding;

	close_pool(sum);
	sum->pool = NULL;
	down += sum->lent_down;
	up += sum->lent_up;
	if (sum->variance > 0) {
		const double weight = sum->variance / sum->bytes;

		down += reach_down(sum->bytes, weight) *
			sqrt(sum->variance_down / sum->variance);
		up += reach_up(sum->bytes, weight, Z95) *
		      sqrt(sum->variance_up / sum->variance);
	}
	up += sum->bytes + sum->missed;
	if (sum->whole_pools)
		up *= heap->stretch;
	else if (sum->variance > 0)
		up *= heap->part_stretch;
	return (struct interval){
		MAX_OF(sum->bytes - down, 0),
		MAX_OF(MIN_OF(up, heap->interval.high), sum->bytes),
	};
}
