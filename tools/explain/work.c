// SPDX-License-Identifier: MIT
/*
 * A run by its allocations rather than by the clock. Where page faults are
 * slow, first filling a heap takes most of a short run, and little of its work.
 */
#include "tools/explain/evidence.h"

/* Start-up is followed by at least this many times its own work. */
#define WORK_AFTER_START 2

/* Bytes allocated between two snapshots; with no counters, a rough estimate. */
static double work_between(const struct evidence *evidence, int64_t purpose,
			   const struct htally_snapshot *from,
			   const struct htally_snapshot *to)
{
	const uint64_t *before = from->data->stats, *after = to->data->stats;
	const uint32_t count = MIN_OF(from->count, to->count);
	const uint32_t first = purpose < 0 ? 0 : (uint32_t)purpose;
	const uint32_t end = purpose < 0 ? count : MIN_OF(first + 1, count);
	double bytes = 0;

	if (!evidence->usage.counted)
		return (double)(after[HTALLY_STAT_ALLOC_SAMPLES] -
				before[HTALLY_STAT_ALLOC_SAMPLES]) *
		       (double)after[HTALLY_STAT_SAMPLE_BYTES_NOW];
	for (uint32_t id = first; id < end; id++)
		if (to->names[id].kind == HTALLY_ROW_PURPOSE &&
		    (purpose >= 0 || !htally_snapshot_nested(to, id)))
			bytes += (double)(htally_snapshot_added(to)[id].units -
					  htally_snapshot_added(from)[id]
						  .units) *
				 (double)to->names[id].unit_bytes;
	return bytes;
}

bool was_start_up(const struct evidence *evidence, int64_t purpose, size_t turn,
		  size_t last, double gain)
{
	const struct point *points = evidence->past.points;
	double work[2] = { 0, 0 };
	size_t from = SIZE_MAX;

	for (size_t i = 0; i <= last; i++) {
		if (!points[i].snap)
			continue;
		/* A period that has @turn in it may be all before it. */
		if (from != SIZE_MAX)
			work[from >= turn] +=
				work_between(evidence, purpose,
					     points[from].snap, points[i].snap);
		from = i;
	}
	return work[1] > WORK_AFTER_START * MAX_OF(work[0], gain);
}
