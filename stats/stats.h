/* SPDX-License-Identifier: MIT */
/* An instance's running figures and peaks, and taking snapshots of it. */
#ifndef HTALLY_STATS_STATS_H
#define HTALLY_STATS_STATS_H

#include "stats/peaks.h"
#include "stats/snapshot.h"

struct htally_stats {
	const struct htally_names *names;
	uint64_t *values;		 /* by enum htally_stat */
	struct htally_mark_words *marks; /* by name */
	struct htally_peaks *peaks;
	struct htally_kinds_section *kinds_section;
	struct htally_kind_table kinds;
};

/* Maps order onto unsigned, so that a zeroed word is "nothing seen yet". */
static inline uint64_t htally_mark_encode(int64_t value)
{
	return (uint64_t)value ^ (UINT64_C(1) << 63);
}

static inline int64_t htally_mark_decode(uint64_t word)
{
	return (int64_t)(word ^ (UINT64_C(1) << 63));
}

/* A counter was 0 when it began, but a gauge may never have been. */
static inline int64_t htally_peak_floor(const struct htally_name *name,
					int64_t live)
{
	return live < 0 && name->kind != HTALLY_ROW_GAUGE ? 0 : live;
}

/* Exact counters hold the profile's peak down, and its estimate can't be more. */
static inline void htally_stats_cap_profile(uint64_t *figures)
{
	figures[HTALLY_STAT_PROFILE_LIVE_BYTES] =
		MIN_OF(figures[HTALLY_STAT_PROFILE_LIVE_BYTES],
		       figures[HTALLY_STAT_PROFILE_PEAK_BYTES]);
}

void htally_stats_plan(struct htally_region *region, uint32_t names);
void htally_stats_init(struct htally_stats *stats,
		       const struct htally_names *names,
		       struct htally_peaks *peaks);

/* All below are wait-free, and need the region to be writable. */

static inline void htally_stats_add(const struct htally_stats *stats,
				    enum htally_stat stat, uint64_t amount)
{
	add_relaxed(&stats->values[stat], amount);
}

static inline void htally_stats_set(const struct htally_stats *stats,
				    enum htally_stat stat, uint64_t value)
{
	store_relaxed(&stats->values[stat], value);
}

/* Where htally_raise() counts the times that it gave up. */
static inline uint64_t *htally_stats_lost(const struct htally_stats *stats)
{
	return &stats->values[HTALLY_STAT_PEAKS_LOST];
}

static inline void htally_stats_raise(const struct htally_stats *stats,
				      enum htally_stat stat, uint64_t value)
{
	htally_raise(&stats->values[stat], value, htally_stats_lost(stats));
}

/* Fills snap->data, which has room for @count names, and the view. */
void htally_stats_take(const struct htally_stats *stats,
		       struct htally_snapshot *snap, uint32_t count,
		       uint64_t now);
/* Keeps what an unpublished snapshot saw for the next published one. */
void htally_stats_keep_highs(const struct htally_stats *stats,
			     const struct htally_snapshot *snap);
/* Starts the next stretch for each row's high, as @snap is published. */
void htally_stats_close_highs(const struct htally_stats *stats,
			      const struct htally_snapshot *snap);
/*
 * Raises one row's marks to its present value, without a whole snapshot.
 * Returns that, which a race can only make too low.
 */
int64_t htally_stats_refresh(const struct htally_stats *stats, uint32_t id);
/* One row's present value, which a race can only make too high. */
int64_t htally_stats_most(const struct htally_stats *stats, uint32_t id);
void htally_stats_refresh_all(const struct htally_stats *stats);
/* Lets each peak start again from its live value, and the profile's from 0. */
void htally_stats_reset_peaks(const struct htally_stats *stats);

#endif
