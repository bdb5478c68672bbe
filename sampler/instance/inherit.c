// SPDX-License-Identifier: MIT
/* The instance of a forked child takes over its parent's live counts. */
#include <errno.h>

#include "sampler/instance/instance.h"

int htally_inherit(struct htally *tally, const struct htally_snapshot *parent,
		   uint32_t parent_pid)
{
	struct htally_lineage *lineage;
	uint32_t count;

	if (!tally || !parent)
		return -EINVAL;
	if (!htally_region_writable(&tally->region))
		return 0;
	lineage = htally_host_lineage(&tally->region);
	count = htally_names_count(&tally->names);
	if (lineage->forked)
		return -EEXIST;
	if (count > HTALLY_INHERITED_MAX)
		return -ENOSPC;
	lineage->parent = parent_pid;
	lineage->forked = 1;
	for (uint32_t id = 0; id < count; id++) {
		const struct htally_name *name = &tally->names.table[id];
		struct htally_row row;

		if (name->kind != HTALLY_ROW_PURPOSE ||
		    htally_snapshot_find(parent, HTALLY_ROW_PURPOSE,
					 tally->names.table[name->space].text,
					 name->text, &row))
			continue;
		lineage->inherited[id] = row.live;
		htally_count_alloc_batch(&tally->names.entries[id].counter.fast,
					 (uint64_t)row.live,
					 row.added_calls - row.removed_calls);
	}
	return 0;
}
