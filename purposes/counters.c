// SPDX-License-Identifier: MIT
#include "purposes/counters.h"

#include "lib/process.h"
#include "purposes/cpu.h"

/* Beside rseq, shards only take the counts of interrupted sequences. */
#define FALLBACK_SHARDS_MAX 64

static uint32_t rows_of(const struct htally_counters *counters)
{
	return counters->cpus + counters->shards;
}

__cold void htally_counters_plan(struct htally_counters *counters,
				 struct htally_region *region, uint32_t names,
				 uint32_t cpus, bool rseq)
{
	counters->region = region;
	counters->rseq_offset = rseq ? htally_cpu_rseq_offset() : 0;
	counters->rdpid = htally_cpu_has_rdpid();
	counters->stride =
		htally_align(names * sizeof(struct htally_cell), HTALLY_LINE);
	counters->cpus = counters->rseq_offset ? cpus : 0;
	if (counters->rseq_offset)
		cpus = MIN_OF(cpus, FALLBACK_SHARDS_MAX);
	for (counters->shards = 2; counters->shards < cpus;)
		counters->shards *= 2;
	htally_region_plan(region, HTALLY_SECTION_COUNTERS,
			   HTALLY_LINE + (size_t)2 * rows_of(counters) *
						 counters->stride,
			   HTALLY_CHILD_COPY);
}

__cold void htally_counters_init(struct htally_counters *counters)
{
	struct htally_counters_header *header = htally_region_section(
		counters->region, HTALLY_SECTION_COUNTERS);
	char *plane = (char *)header + HTALLY_LINE;

	header->rows = rows_of(counters);
	header->stride = counters->stride;
	for (uint32_t side = 0; side < 2; side++) {
		counters->planes[side] =
			(struct htally_cell __percpu __force *)plane;
		plane += (size_t)rows_of(counters) * counters->stride;
	}
	htally_counters_arm(counters);
}

void htally_counters_arm(const struct htally_counters *counters)
{
	counters->region->gate->rseq_cpus = counters->cpus;
}

__cold void htally_counter_init(struct htally_counter *counter,
				const struct htally_counters *counters,
				uint32_t id)
{
	counter->counters = counters;
	counter->id = id;
	counter->fast.gate = &counters->region->gate->rseq_cpus;
	counter->fast.stride = counters->stride;
	for (uint32_t side = 0; side < 2; side++)
		counter->fast.cells[side] =
			htally_per_cpu(counters->planes[side] + id, 0, 0);
}

/* Not sched_getcpu(), which without rseq may be a system call. */
static uint32_t pick_shard(const struct htally_counters *counters)
{
#ifdef __x86_64__
	if (counters->rdpid) {
		uint64_t cpu;

		__asm__ __volatile__("rdpid %0" : "=r"(cpu));
		/* The node is in the bits above. */
		return cpu & 0xfff & (counters->shards - 1);
	}
#endif
	return ((htally_thread_id() >> 12) * UINT64_C(0x9e3779b97f4a7c15) >>
		40) &
	       (counters->shards - 1);
}

static struct htally_cell *cell_of(struct htally_counter *counter,
				   enum htally_side side, uint32_t row)
{
	const struct htally_counters *counters = counter->counters;

	if (!htally_region_writable(counters->region))
		return &counter->stash[side];
	return htally_per_cpu(counters->planes[side] + counter->id,
			      counters->stride, row);
}

void htally_count_atomic(struct htally_purpose *purpose, enum htally_side side,
			 uint64_t units, uint64_t calls)
{
	struct htally_counter *counter = (struct htally_counter *)purpose;
	const struct htally_counters *counters = counter->counters;
	struct htally_cell *cell;

	/* All its handles are one, so threads would fight over the stash. */
	if (counters->region->off)
		return;
	cell = cell_of(counter, side, counters->cpus + pick_shard(counters));
	/*
	 * [count-sum] Pairs with the acquire fences in htally_sum(). Without it
	 * a sum could see a free and not the allocation before it, and show a
	 * negative live value.
	 */
	add_release(&cell->units, units);
	add_relaxed(&cell->calls, calls);
}

/*
 * A gauge uses one cell of its column. The others stay zero, so the column's
 * sum is its value.
 */
void htally_gauge_set(struct htally_gauge *gauge, int64_t value)
{
	struct htally_counter *counter = (struct htally_counter *)gauge;
	struct htally_cell *cell;

	if (counter->counters->region->off)
		return;
	cell = cell_of(counter, HTALLY_SIDE_ADDED, 0);
	store_relaxed(&cell->units, (uint64_t)value);
	store_relaxed(&cell->calls, 1);
}

__cold void htally_counter_unstash(struct htally_counter *counter, bool gauge)
{
	for (uint32_t side = 0; side < 2; side++) {
		const struct htally_cell held = counter->stash[side];

		if (!held.units && !held.calls)
			continue;
		counter->stash[side] = (struct htally_cell){ 0 };
		if (gauge)
			htally_gauge_set((struct htally_gauge *)counter,
					 (int64_t)held.units);
		else
			htally_count_atomic(&counter->fast, side, held.units,
					    held.calls);
	}
}
