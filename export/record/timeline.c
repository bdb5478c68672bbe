// SPDX-License-Identifier: MIT
#include "export/record/timeline.h"

#include <string.h>

#include "lib/delay.h"

/* With fewer, a merge might not make room for one more. */
#define SNAPSHOTS_MIN 8

__cold void htally_timeline_plan(struct htally_timeline *timeline,
				 struct htally_region *region,
				 uint32_t snapshots, uint32_t names)
{
	timeline->capacity = names;
	timeline->area_size = MAX_OF(snapshots, SNAPSHOTS_MIN) *
			      htally_snapshot_data_size(names);
	htally_region_plan(region, HTALLY_SECTION_TIMELINE,
			   htally_timeline_area(names, timeline->area_size, 1) +
				   timeline->area_size,
			   HTALLY_CHILD_ZEROED);
}

__cold void htally_timeline_init(struct htally_timeline *timeline,
				 const struct htally_region *region)
{
	if (!timeline->area_size)
		return;
	timeline->section =
		htally_region_section(region, HTALLY_SECTION_TIMELINE);
	timeline->section->area_size = timeline->area_size;
	timeline->section->capacity = timeline->capacity;
}

__cold void htally_timeline_fork_child(struct htally_timeline *timeline,
				       const struct htally_region *region)
{
	timeline->merges = 0;
	timeline->used = 0;
	timeline->to_skip = 0;
	htally_timeline_init(timeline, region);
}

static void *at(const struct htally_timeline *timeline, uint64_t merges,
		uint64_t offset)
{
	return (char *)timeline->section + offset +
	       htally_timeline_area(timeline->capacity, timeline->area_size,
				    merges);
}

static void expose(const struct htally_timeline *timeline)
{
	htally_delay(HTALLY_DELAY_TIMELINE);
	/*
	 * [timeline-state] Pairs with the reads around a reader's copy. Without
	 * the release, it could count in a snapshot that is half written.
	 * Without the fence, the next merge could overwrite the area just left
	 * before the reader can tell. arm64: STLR, DMB ISH.
	 */
	store_release(&timeline->section->state,
		      timeline->merges << HTALLY_TIMELINE_USED_BITS |
			      timeline->used);
	fence_release();
}

/* The count in the file is checked: another process could have changed it. */
static bool next_kept(const struct htally_timeline *timeline, uint64_t *offset,
		      struct htally_snapshot *snap)
{
	if (timeline->used - *offset < sizeof(*snap->data))
		return false;
	snap->data = at(timeline, timeline->merges, *offset);
	snap->count = load_relaxed(&snap->data->count);
	if (htally_snapshot_data_size(snap->count) > timeline->used - *offset)
		return false;
	*offset += htally_snapshot_data_size(snap->count);
	return true;
}

static struct htally_snapshot copy_to(void *place,
				      const struct htally_snapshot *snap)
{
	memcpy(place, snap->data, htally_snapshot_data_size(snap->count));
	return (struct htally_snapshot){ .data = place, .count = snap->count };
}

static void take_highs(const struct htally_snapshot *snap,
		       const struct htally_snapshot *earlier)
{
	const union htally_marks *from = htally_snapshot_marks(earlier);
	union htally_marks *to = htally_snapshot_marks(snap);

	for (uint32_t id = 0; id < MIN_OF(snap->count, earlier->count); id++)
		to[id].high = MAX_OF(to[id].high, from[id].high);
}

static __cold void merge_pairs(struct htally_timeline *timeline)
{
	struct htally_snapshot first, second;
	uint64_t offset = 0, used = 0;

	while (next_kept(timeline, &offset, &first)) {
		const bool paired =
			used && next_kept(timeline, &offset, &second);
		const struct htally_snapshot copy =
			copy_to(at(timeline, timeline->merges + 1, used),
				paired ? &second : &first);

		if (paired)
			take_highs(&copy, &first);
		used += htally_snapshot_data_size(copy.count);
	}
	timeline->merges++;
	store_relaxed(&timeline->used, used);
	expose(timeline);
}

static void keep(struct htally_timeline *timeline,
		 const struct htally_snapshot *snap)
{
	const size_t size = htally_snapshot_data_size(snap->count);
	uint64_t *open = timeline->section->open_highs;
	struct htally_snapshot copy;

	if (timeline->used + size > timeline->area_size &&
	    htally_room_has(timeline->room, at(timeline, 1, 0),
			    timeline->area_size))
		merge_pairs(timeline);
	if (timeline->used + size > timeline->area_size ||
	    !htally_room_has(timeline->room,
			     at(timeline, timeline->merges, timeline->used),
			     size))
		return;
	copy = copy_to(at(timeline, timeline->merges, timeline->used), snap);
	for (uint32_t id = 0; id < snap->count; id++)
		htally_snapshot_marks(&copy)[id].high =
			htally_mark_decode(open[id]);
	/* htally_reserve() reads it without the token. */
	store_relaxed(&timeline->used, timeline->used + size);
	expose(timeline);
	for (uint32_t id = 0; id < snap->count; id++)
		store_relaxed(&open[id], 0);
	timeline->to_skip = (UINT64_C(1) << MIN_OF(timeline->merges, 62)) - 1;
}

void htally_timeline_feed(struct htally_timeline *timeline,
			  const struct htally_snapshot *snap)
{
	if (!timeline->section || !snap)
		return;
	for (uint32_t id = 0; id < snap->count; id++) {
		uint64_t *open = &timeline->section->open_highs[id];
		const uint64_t high = htally_mark_encode(
			htally_snapshot_marks(snap)[id].high);

		if (high > *open)
			store_relaxed(open, high);
	}
	if (timeline->to_skip)
		timeline->to_skip--;
	else
		keep(timeline, snap);
}
