// SPDX-License-Identifier: MIT
/*
 * A summer can be preempted for any time between two loads. Allocations read
 * after frees would then invent memory, and read before them could go below
 * zero. So it reads allocations (A1), frees (F), and allocations again (A2).
 * The truth between the first two passes is at least A1 - F, and at least 0
 * unless F passes even A2, which only a host's bug can cause. Hence added is
 * F clamped to [A1, A2].
 */
#include "purposes/sum.h"

#include <string.h>

#include "lib/delay.h"

#define RETRIES 2
/* Retry if the race could hide more than this part of a live value. */
#define TOLERATED_SHIFT 4

/* Rows added in one sweep: few enough streams for the prefetcher to follow. */
#define SWEEP_ROWS HTALLY_ROW_GROUP

#if defined(HTALLY_TSAN) || defined(__CHECKER__)
static inline void sweep(struct htally_cell *out, const char *first,
			 size_t stride, uint32_t rows, uint32_t count,
			 bool fresh)
{
	if (fresh)
		memset(out, 0, count * sizeof(*out));
	for (uint32_t row = 0; row < rows; row++) {
		const struct htally_cell *cells =
			(const void *)(first + row * stride);

		for (uint32_t i = 0; i < count; i++) {
			out[i].units += load_acquire(&cells[i].units);
			out[i].calls += load_relaxed(&cells[i].calls);
		}
	}
}
#else
/* Each aligned word of a vector load is as atomic as a relaxed load. */
typedef uint64_t cell_vector __attribute__((vector_size(16), may_alias));

/* Inlined, so that @rows and @fresh are constants. */
static inline __attribute__((always_inline)) void
sweep(struct htally_cell *out, const char *first, size_t stride, uint32_t rows,
      uint32_t count, bool fresh)
{
	cell_vector *sums = (void *)out;

	for (size_t i = 0; i < count; i++) {
		cell_vector sum = { 0 };

#pragma GCC unroll 4
		for (size_t row = 0; row < rows; row++)
			sum += ((
				const volatile cell_vector *)(first +
							      row * stride))[i];
		if (!fresh)
			sum += sums[i];
		sums[i] = sum;
	}
}
#endif

void htally_cells_add(struct htally_cell *out, const struct htally_cell *first,
		      size_t stride, uint32_t rows, uint32_t count)
{
	const char *at = (const char *)first;

	for (; rows >= SWEEP_ROWS;
	     rows -= SWEEP_ROWS, at += SWEEP_ROWS * stride)
		sweep(out, at, stride, SWEEP_ROWS, count, false);
	for (; rows; rows--, at += stride)
		sweep(out, at, stride, 1, count, false);
}

void htally_pass_counters(void *source, enum htally_side side,
			  struct htally_cell *out, uint32_t count)
{
	const struct htally_counters *counters = source;
	struct htally_cell __percpu *plane = counters->planes[side];
	const uint32_t rows =
		htally_align(htally_rows_used(counters), SWEEP_ROWS);
	const uint32_t stride = counters->stride;

	/* The first sweep overwrites, which saves clearing @out. */
	sweep(out, (const char *)htally_per_cpu(plane, stride, 0), stride,
	      SWEEP_ROWS, count, true);
	if (rows > SWEEP_ROWS)
		htally_cells_add(out, htally_per_cpu(plane, stride, SWEEP_ROWS),
				 stride, rows - SWEEP_ROWS, count);
}

/* Differences, not values, are compared: the totals may wrap. */
static bool hides_much(uint64_t added, uint64_t removed, uint64_t again)
{
	const int64_t gap = (int64_t)(again - added);

	return gap && gap > (int64_t)(added - removed) >> TOLERATED_SHIFT;
}

static bool too_racy(const struct htally_sum *sum)
{
	for (uint32_t id = 0; id < sum->count; id++)
		if (hides_much(sum->added[id].units, sum->removed[id].units,
			       sum->scratch[id].units) &&
		    sum->names[id].kind != HTALLY_ROW_GAUGE)
			return true;
	return false;
}

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
	if ((int64_t)(value - low) <= 0)
		return low;
	return (int64_t)(value - high) < 0 ? value : high;
}

static void add_cell(struct htally_cell *to, const struct htally_cell *cell)
{
	to->units += cell->units;
	to->calls += cell->calls;
}

static void settle(const struct htally_sum *sum)
{
	for (uint32_t id = 0; id < sum->count; id++) {
		const struct htally_name *name = &sum->names[id];
		const struct htally_cell *removed = &sum->removed[id];
		const struct htally_cell *again = &sum->scratch[id];
		struct htally_cell *added = &sum->added[id];

		if (name->kind == HTALLY_ROW_GAUGE)
			continue;
		added->units =
			clamp(removed->units, added->units, again->units);
		added->calls =
			clamp(removed->calls, added->calls, again->calls);
		if (name->kind == HTALLY_ROW_SOURCE) {
			add_cell(&sum->added[name->space], added);
			add_cell(&sum->removed[name->space], removed);
		}
	}
}

void htally_sum(const struct htally_sum *sum, htally_pass_fn *pass,
		void *source)
{
	pass(source, HTALLY_SIDE_ADDED, sum->added, sum->count);
	for (uint32_t retries = RETRIES;; retries--) {
		/*
		 * [count-sum] Both fences pair with the release in a count.
		 * Without the first, the frees could be read early and memory
		 * invented. Without the second, a free could be seen and not
		 * its allocation. arm64: DMB ISHLD.
		 */
		fence_acquire();
		htally_delay(HTALLY_DELAY_SUM_ADDED);
		pass(source, HTALLY_SIDE_REMOVED, sum->removed, sum->count);
		fence_acquire();
		htally_delay(HTALLY_DELAY_SUM_REMOVED);
		pass(source, HTALLY_SIDE_ADDED, sum->scratch, sum->count);
		/* All columns go again, so that they describe one moment. */
		if (!retries || !too_racy(sum))
			break;
		memcpy(sum->added, sum->scratch,
		       sum->count * sizeof(*sum->added));
	}
	settle(sum);
}

uint64_t htally_column_units(const struct htally_counters *counters,
			     enum htally_side side, uint32_t id)
{
	const uint32_t rows = htally_rows_used(counters);
	uint64_t units = 0;

	for (uint32_t row = 0; row < rows; row++)
		units += load_relaxed(
			&htally_per_cpu(counters->planes[side] + id,
					counters->stride, row)
				 ->units);
	/* [count-sum] As each fence in htally_sum(). arm64: DMB ISHLD. */
	fence_acquire();
	return units;
}

int64_t htally_purpose_live(const struct htally_purpose *purpose)
{
	const struct htally_counter *counter = (const void *)purpose;
	const struct htally_counters *all = counter->counters;
	const uint32_t id = counter->id;
	uint64_t added, removed, again;

	if (!htally_region_writable(all->region))
		return 0;
	again = htally_column_units(all, HTALLY_SIDE_ADDED, id);
	for (uint32_t retries = RETRIES;; retries--) {
		added = again;
		htally_delay(HTALLY_DELAY_SUM_ADDED);
		removed = htally_column_units(all, HTALLY_SIDE_REMOVED, id);
		htally_delay(HTALLY_DELAY_SUM_REMOVED);
		again = htally_column_units(all, HTALLY_SIDE_ADDED, id);
		if (!retries || !hides_much(added, removed, again))
			break;
	}
	return (int64_t)(clamp(removed, added, again) - removed);
}
