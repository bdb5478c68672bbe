// SPDX-License-Identifier: MIT
/* Reading a snapshot's values. */
#include "stats/snapshot.h"

void htally_snapshot_sum(const struct htally_snapshot *snap,
			 htally_pass_fn *pass, void *source)
{
	const struct htally_sum sum = {
		.names = snap->names,
		.count = snap->count,
		.added = htally_snapshot_added(snap),
		.removed = htally_snapshot_removed(snap),
		.scratch = &htally_snapshot_marks(snap)->scratch,
	};

	snap->data->count = snap->count;
	htally_sum(&sum, pass, source);
}

uint64_t htally_snapshot_stat(const struct htally_snapshot *snap,
			      enum htally_stat stat)
{
	const uint64_t *stats;

	if (htally_snapshot_blank(snap))
		return 0;
	stats = snap->data->stats;
	if ((stat == HTALLY_STAT_GC_TOTAL_PAGES ||
	     stat == HTALLY_STAT_GC_FREE_PAGES) &&
	    htally_gc_unlimited(stats[HTALLY_STAT_GC_TOTAL_PAGES],
				stats[HTALLY_STAT_GC_PAGE_BYTES]))
		return HTALLY_OFF;
	/* Worked out here, so that it agrees with the two beside it. */
	if (stat == HTALLY_STAT_GC_FREE_PAGES)
		return htally_sub_saturating(
			stats[HTALLY_STAT_GC_TOTAL_PAGES],
			stats[HTALLY_STAT_GC_RESERVED_PAGES]);
	return (uint32_t)stat < HTALLY_STATS ? stats[stat] : 0;
}

uint32_t htally_snapshot_outer_id(const struct htally_snapshot *snap,
				  uint32_t id, size_t index)
{
	uint32_t outer;

	if (!snap->outers || index >= HTALLY_OUTERS_MAX)
		return snap->count;
	outer = load_relaxed(&snap->outers[snap->names[id].space].of[index]) -
		1;
	return MIN_OF(outer, snap->count);
}

bool htally_snapshot_nested(const struct htally_snapshot *snap, uint32_t id)
{
	for (; id < snap->count; id = htally_snapshot_outer_id(snap, id, 0)) {
		uint32_t outer;

		for (size_t i = 0;
		     (outer = htally_snapshot_outer_id(snap, id, i)) <
		     snap->count;
		     i++)
			if (htally_snapshot_added(snap)[outer].units)
				return true;
	}
	return false;
}

static __noinline int64_t percent_of(int64_t live, int64_t mapped)
{
	__int128 percent;

	if (mapped <= 0)
		return HTALLY_NO_PERCENT;
	percent = (__int128)live * 100 / mapped;
	return (int64_t)MAX_OF(MIN_OF(percent, INT64_MAX), -INT64_MAX);
}

static __noinline uint32_t scan(const struct htally_snapshot *snap,
				uint32_t kind, uint32_t space, uint32_t id)
{
	const bool any_space =
		kind == HTALLY_ROW_MAPPED || kind == HTALLY_ROW_GAUGE;

	for (; id < snap->count; id++)
		if (snap->names[id].kind == kind &&
		    (any_space || snap->names[id].space == space))
			break;
	return id;
}

static int64_t unaccounted(const struct htally_snapshot *snap, uint32_t space)
{
	uint64_t rest = (uint64_t)htally_snapshot_live(snap, space);
	uint32_t id = space;

	while ((id = scan(snap, HTALLY_ROW_PURPOSE, space, id + 1)) <
	       snap->count)
		rest -= (uint64_t)htally_snapshot_live(snap, id);
	return (int64_t)rest;
}

void htally_snapshot_row(const struct htally_snapshot *snap, uint32_t id,
			 struct htally_row *row)
{
	const struct htally_name *name = &snap->names[id];

	*row = (struct htally_row){
		.kind = name->kind,
		.id = id,
		.space = "",
		.name = name->text,
		.unit_bytes = name->unit_bytes,
		.live = htally_snapshot_live(snap, id),
		.peak = htally_snapshot_marks(snap)[id].peak,
		.high = htally_snapshot_marks(snap)[id].high,
		.percent = HTALLY_NO_PERCENT,
		.doubt = snap->notes ? snap->notes[id].doubt : 0,
	};
	if (name->kind == HTALLY_ROW_GAUGE)
		return;
	row->space = snap->names[name->space].text;
	row->added = htally_snapshot_added(snap)[id].units;
	row->added_calls = htally_snapshot_added(snap)[id].calls;
	row->removed = htally_snapshot_removed(snap)[id].units;
	row->removed_calls = htally_snapshot_removed(snap)[id].calls;
	row->percent =
		percent_of(row->live, htally_snapshot_live(snap, name->space));
	if (name->kind == HTALLY_ROW_MAPPED) {
		row->name = "total";
		row->unaccounted = unaccounted(snap, id);
		row->unaccounted_percent =
			percent_of(row->unaccounted, row->live);
	}
}

static uint32_t row_after(const struct htally_snapshot *snap, uint32_t id)
{
	const uint32_t kind = snap->names[id].kind;
	const uint32_t space = snap->names[id].space;
	uint32_t next = snap->count;

	if (kind == HTALLY_ROW_GAUGE)
		return scan(snap, kind, 0, id + 1);
	if (kind != HTALLY_ROW_PURPOSE) {
		next = scan(snap, HTALLY_ROW_SOURCE, space, id + 1);
		id = space;
	}
	if (next == snap->count)
		next = scan(snap, HTALLY_ROW_PURPOSE, space, id + 1);
	if (next == snap->count)
		next = scan(snap, HTALLY_ROW_MAPPED, 0, space + 1);
	return next < snap->count ? next : scan(snap, HTALLY_ROW_GAUGE, 0, 0);
}

bool htally_snapshot_next(const struct htally_snapshot *snap,
			  struct htally_row *row)
{
	uint32_t id;

	if (htally_snapshot_blank(snap))
		return false;
	if (row->kind)
		id = row->id < snap->count ? row_after(snap, row->id) :
					     snap->count;
	else if ((id = scan(snap, HTALLY_ROW_MAPPED, 0, 0)) == snap->count)
		id = scan(snap, HTALLY_ROW_GAUGE, 0, 0);
	if (id == snap->count)
		return false;
	htally_snapshot_row(snap, id, row);
	return true;
}
