// SPDX-License-Identifier: MIT
/* Finding a row of a snapshot by its name or its handle, or a kind by number. */
#include <errno.h>
#include <string.h>

#include "stats/snapshot.h"

static int blank_row(struct htally_row *row)
{
	*row = (struct htally_row){ .space = "",
				    .name = "",
				    .unit_bytes = 1,
				    .percent = HTALLY_NO_PERCENT };
	return 0;
}

static bool same(const char *have, const char *want)
{
	return want && !strcmp(have, want);
}

int htally_snapshot_find(const struct htally_snapshot *snap,
			 enum htally_row_kind kind, const char *space,
			 const char *name, struct htally_row *row)
{
	if (htally_snapshot_blank(snap))
		return blank_row(row);
	for (uint32_t id = 0; id < snap->count; id++) {
		const struct htally_name *at = &snap->names[id];

		if (at->kind == kind &&
		    (kind == HTALLY_ROW_MAPPED || same(at->text, name)) &&
		    (kind == HTALLY_ROW_GAUGE ||
		     same(snap->names[at->space].text, space))) {
			htally_snapshot_row(snap, id, row);
			return 0;
		}
	}
	return -ENOENT;
}

static int row_of(const struct htally_snapshot *snap, const void *handle,
		  struct htally_row *row)
{
	const struct htally_entry *entry = handle;

	if (htally_snapshot_blank(snap))
		return blank_row(row);
	if (entry->owner->table != snap->names ||
	    entry->counter.id >= snap->count)
		return -ENOENT;
	htally_snapshot_row(snap, entry->counter.id, row);
	return 0;
}

int htally_snapshot_purpose(const struct htally_snapshot *snap,
			    const struct htally_purpose *purpose,
			    struct htally_row *row)
{
	return row_of(snap, purpose, row);
}

int htally_snapshot_space(const struct htally_snapshot *snap,
			  const struct htally_space *space,
			  struct htally_row *row)
{
	return row_of(snap, space, row);
}

bool htally_snapshot_outer(const struct htally_snapshot *snap,
			   const struct htally_row *row, size_t index,
			   struct htally_row *outer)
{
	uint32_t id;

	if (htally_snapshot_blank(snap) || row->id >= snap->count)
		return false;
	id = htally_snapshot_outer_id(snap, row->id, index);
	if (id == snap->count)
		return false;
	htally_snapshot_row(snap, id, outer);
	return true;
}

int htally_snapshot_source(const struct htally_snapshot *snap,
			   const struct htally_source *source,
			   struct htally_row *row)
{
	return row_of(snap, source, row);
}

int htally_snapshot_gauge(const struct htally_snapshot *snap,
			  const struct htally_gauge *gauge,
			  struct htally_row *row)
{
	return row_of(snap, gauge, row);
}

const char *htally_snapshot_gc_kind(const struct htally_snapshot *snap,
				    size_t index)
{
	return !htally_snapshot_blank(snap) && index < snap->kind_count ?
		       snap->kinds[index].name :
		       NULL;
}

uint64_t htally_snapshot_gc_stat(const struct htally_snapshot *snap,
				 size_t index, enum htally_stat stat)
{
	const enum htally_kind_word word = htally_kind_word(stat);

	return htally_snapshot_gc_kind(snap, index) &&
			       word < HTALLY_KIND_WORDS ?
		       snap->kind_totals[index][word] :
		       0;
}
