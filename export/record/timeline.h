/* SPDX-License-Identifier: MIT */
/*
 * The history of the whole run, in bounded room. It is fed each snapshot that
 * leaves the ring, and keeps one in every `span`. When its area fills, pairs
 * are merged into the other area and the span doubles. The first snapshot is
 * never merged, and each kept one has the highs of those left out before it,
 * so neither the start nor a spike is lost.
 *
 * Snapshots are packed, since most hosts fill little of their table. One word
 * exposes each change, so a kill leaves the state before it or after.
 */
#ifndef HTALLY_EXPORT_RECORD_TIMELINE_H
#define HTALLY_EXPORT_RECORD_TIMELINE_H

#include "stats/stats.h"

struct htally_timeline_section {
	/* merges so far << 40 | bytes used in area (merges % 2) */
	uint64_t state;
	uint64_t area_size;
	uint32_t capacity;
	uint32_t reserved[3];
	/*
	 * By name, as htally_mark_encode(): the highs of those left out since
	 * the last kept snapshot. The two areas follow.
	 */
	uint64_t open_highs[];
};

#define HTALLY_TIMELINE_USED_BITS 40

static inline uint64_t htally_timeline_used(uint64_t state)
{
	return state & ((UINT64_C(1) << HTALLY_TIMELINE_USED_BITS) - 1);
}

static inline uint64_t htally_timeline_merges(uint64_t state)
{
	return state >> HTALLY_TIMELINE_USED_BITS;
}

/* From the start of the section. */
static inline uint64_t htally_timeline_area(uint32_t capacity,
					    uint64_t area_size, uint64_t merges)
{
	return htally_align(sizeof(struct htally_timeline_section) +
				    capacity * sizeof(uint64_t),
			    HTALLY_LINE) +
	       merges % 2 * area_size;
}

struct htally_timeline {
	struct htally_timeline_section *section; /* NULL if there is none */
	const struct htally_room *room;		 /* may be NULL */
	uint64_t area_size;
	uint32_t capacity;
	uint64_t merges;
	uint64_t used;
	uint64_t to_skip;
};

void htally_timeline_plan(struct htally_timeline *timeline,
			  struct htally_region *region, uint32_t snapshots,
			  uint32_t names);
void htally_timeline_init(struct htally_timeline *timeline,
			  const struct htally_region *region);
void htally_timeline_fork_child(struct htally_timeline *timeline,
				const struct htally_region *region);
/* Needs the token. @snap may be NULL. */
void htally_timeline_feed(struct htally_timeline *timeline,
			  const struct htally_snapshot *snap);

#endif
