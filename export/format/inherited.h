/* SPDX-License-Identifier: MIT */
/* What a format says of a forked child, so that a sum can count it once. */
#ifndef HTALLY_EXPORT_FORMAT_INHERITED_H
#define HTALLY_EXPORT_FORMAT_INHERITED_H

#include <heaptally/snapshot.h>

#include "export/format/format.h"
#include "export/read/reader.h"

/* NULL for a host alone, which has no sum to be counted in twice. */
static inline const struct htally_lineage *
htally_hosts_lineage(const struct htally_hosts *hosts, size_t index)
{
	return hosts->count > 1 ? &hosts->recordings[index]->lineage : NULL;
}

/*
 * Of a row's @live units, the most that can be left from the parent: a counter
 * can't tell whose block was freed. Negative if the row began with none.
 * @lineage may be NULL.
 */
static inline int64_t
htally_inherited_left(const struct htally_lineage *lineage,
		      const struct htally_row *row, int64_t live)
{
	if (!lineage || !lineage->forked || row->kind != HTALLY_ROW_PURPOSE ||
	    row->id >= HTALLY_INHERITED_MAX || lineage->inherited[row->id] <= 0)
		return -1;
	return live < 0 ? 0 : MIN_OF(live, lineage->inherited[row->id]);
}

#endif
