/* SPDX-License-Identifier: MIT */
/*
 * A snapshot is a private view of pointer-free data, which may lie in the
 * ring, in a caller's buffer, or in a reader's copy of a recording.
 */
#ifndef HTALLY_STATS_SNAPSHOT_H
#define HTALLY_STATS_SNAPSHOT_H

#include "purposes/sum.h"
#include "stats/kinds.h"

/* Room for every enum htally_stat, present and future: recordings fix it. */
#define HTALLY_STATS 56

/* Also the summer's scratch, until the sum is done. */
union htally_marks {
	struct {
		int64_t peak;
		int64_t high; /* the peak since the last published snapshot */
	};
	struct htally_cell scratch;
};

struct htally_snapshot_data {
	uint32_t count;
	uint32_t reserved[3];
	uint64_t stats[HTALLY_STATS];
	/* count of each: added, removed, union htally_marks */
	struct htally_cell cells[];
};

/* What a reader of a recording notes about a row's current value, in units. */
struct htally_row_notes {
	uint64_t doubt; /* as in struct htally_row */
	uint64_t
		assumed; /* added to a space with mapped-lags, to cover its use */
};

struct htally_snapshot {
	const struct htally_name *names;
	const struct htally_outers *outers; /* by id; or NULL */
	struct htally_snapshot_data *data;
	struct htally_row_notes *notes; /* by id; or NULL */
	uint32_t count;			/* trusted, unlike the one in data */
	/* Not in the data, so a recording's history doesn't pay for them. */
	uint32_t kind_count;
	const struct htally_gc_kind *kinds;
	uint64_t kind_totals[HTALLY_GC_KINDS][HTALLY_KIND_WORDS];
};

/*
 * Whether a total of GC pages stands for "no limit": HTALLY_OFF, or what a host
 * makes of its own word for that, such as SIZE_MAX divided by its page size.
 */
static inline bool htally_gc_unlimited(uint64_t total, uint64_t page_bytes)
{
	return (unsigned __int128)total * page_bytes >> 62;
}

/* True of what htally_off() gives: a snapshot with no data, or none at all. */
static inline bool htally_snapshot_blank(const struct htally_snapshot *snap)
{
	return !snap || !snap->data;
}

static inline size_t htally_snapshot_data_size(uint32_t count)
{
	return sizeof(struct htally_snapshot_data) +
	       (size_t)3 * count * sizeof(struct htally_cell);
}

static inline struct htally_cell *
htally_snapshot_added(const struct htally_snapshot *snap)
{
	return snap->data->cells;
}

static inline struct htally_cell *
htally_snapshot_removed(const struct htally_snapshot *snap)
{
	return snap->data->cells + snap->count;
}

static inline union htally_marks *
htally_snapshot_marks(const struct htally_snapshot *snap)
{
	return (union htally_marks *)(snap->data->cells +
				      (size_t)2 * snap->count);
}

static inline int64_t htally_snapshot_live(const struct htally_snapshot *snap,
					   uint32_t id)
{
	return (int64_t)(htally_snapshot_added(snap)[id].units -
			 htally_snapshot_removed(snap)[id].units);
}

/* Whether a doubt is over 1%, and so worth another try and a word. */
static inline bool htally_doubtful(int64_t live, uint64_t doubt)
{
	return doubt > (uint64_t)MAX_OF(live, 0) / 100;
}

/*
 * Fills added and removed, given the view's names, data and count. It leaves
 * the second sum of each column's allocations in the marks' scratch.
 */
void htally_snapshot_sum(const struct htally_snapshot *snap,
			 htally_pass_fn *pass, void *source);

/*
 * The id of purpose number @index that the space of row @id lives in; or
 * snap->count past the last, and if that purpose is newer than @snap.
 */
uint32_t htally_snapshot_outer_id(const struct htally_snapshot *snap,
				  uint32_t id, size_t index);
/*
 * Whether a total over all spaces must leave row @id out. It must not while the
 * purposes around it have counted nothing, or its bytes would be in no total.
 */
bool htally_snapshot_nested(const struct htally_snapshot *snap, uint32_t id);

/* @id must be below snap->count, here and above. */
void htally_snapshot_row(const struct htally_snapshot *snap, uint32_t id,
			 struct htally_row *row);

#endif
