// SPDX-License-Identifier: MIT
/*
 * Cutting a finished recording's tables down to what they hold, in memory. The
 * result is a file of the same version that says the same. Nothing in it is
 * trusted: a section whose shape is not as expected keeps its size.
 */
#include "tools/run/shrink.h"

#include <string.h>

#include "export/record/census-store.h"
#include "export/record/timeline.h"
#include "export/ring.h"
#include "lib/strings.h"
#include "lib/unwind/modules.h"
#include "purposes/counters.h"
#include "stats/events.h"
#include "stats/mappings/sections.h"
#include "stats/pins/format.h"
#include "stats/profile/stacks.h"
#include "stats/profile/survivors.h"

/* An entry may end in zeros, and none is longer than the longest string. */
#define ARENA_SLACK htally_interned_size(HTALLY_STRING_MAX + 1)

_Static_assert(HTALLY_BLOCK_SIZE <= HTALLY_STRING_MAX &&
		       sizeof(struct htally_sliced_moment) <= HTALLY_STRING_MAX,
	       "they lie among the strings");

struct section {
	void *data;
	uint64_t *size;
	uint64_t used; /* only zeros follow */
};

static struct htally_region_header *header_of(const struct image *image)
{
	return (void *)image->bytes;
}

static struct section section_of(const struct image *image, uint32_t id)
{
	struct htally_extent *at = &header_of(image)->sections[id];

	return (struct section){ image->bytes + (at->size ? at->offset : 0),
				 &at->size, image->used[id] };
}

static void cut(struct section section, uint64_t size)
{
	*section.size = MIN_OF(*section.size, size);
}

/* How many items of @size, which begin at @start, reach what is used. */
static uint64_t items_used(struct section section, uint64_t start,
			   uint64_t size)
{
	return section.used > start ? (section.used - start + size - 1) / size :
				      0;
}

static void cut_array(struct section section, uint64_t start, uint64_t size)
{
	cut(section,
	    start + MAX_OF(items_used(section, start, size), 1) * size);
}

static void shrink_counters(struct section section)
{
	struct htally_counters_header *head = section.data;
	char *planes = (char *)head + HTALLY_LINE;
	uint64_t plane, kept;

	if (*section.size < HTALLY_LINE || !head->used ||
	    head->used >= head->rows)
		return;
	plane = (uint64_t)head->rows * head->stride;
	kept = (uint64_t)head->used * head->stride;
	if (plane != (*section.size - HTALLY_LINE) / 2)
		return;
	memmove(planes + kept, planes + plane, kept);
	head->rows = head->used;
	cut(section, HTALLY_LINE + 2 * kept);
}

static void shrink_ring(struct section section)
{
	struct htally_ring_header *head = section.data;
	uint64_t slots;

	if (*section.size < HTALLY_LINE || !head->slot_size ||
	    head->slot_size > *section.size)
		return;
	slots = MAX_OF(items_used(section, HTALLY_LINE, head->slot_size), 1);
	if (slots >= head->slots)
		return;
	head->slots = (uint32_t)slots;
	head->history = MIN_OF(head->history, head->slots);
	cut(section, HTALLY_LINE + slots * head->slot_size);
}

static void shrink_timeline(struct section section)
{
	struct htally_timeline_section *head = section.data;
	uint64_t used, first;
	char *areas;

	if (*section.size < sizeof(*head) || head->area_size > *section.size)
		return;
	used = htally_timeline_used(head->state);
	first = htally_timeline_area(head->capacity, 0, 0);
	if (used > head->area_size ||
	    first + 2 * head->area_size != *section.size)
		return;
	areas = (char *)head + first;
	if (htally_timeline_merges(head->state) % 2) {
		memmove(areas + used, areas + head->area_size, used);
		memset(areas, 0, used);
	} else {
		memset(areas + used, 0, used);
	}
	head->area_size = used;
	cut(section, first + 2 * used);
}

static void shrink_moments(struct section section)
{
	struct htally_moments_section *head = section.data;
	uint64_t slots;

	if (*section.size < sizeof(*head))
		return;
	slots = items_used(section,
			   htally_moment_offset(head->names, head->holders, 0),
			   htally_moment_size(head->names, head->holders));
	slots = MAX_OF(slots, HTALLY_PEAK_MOMENTS);
	if (slots >= head->slots)
		return;
	head->slots = (uint32_t)slots;
	cut(section, htally_moment_offset(head->names, head->holders, slots));
}

static void shrink_survivors(struct section section)
{
	const struct htally_survivors_section *head = section.data;

	if (!section.used)
		cut(section, 0);
	else if (*section.size >= sizeof(*head))
		cut_array(section, htally_survivors_entry(head->names, 0),
			  HTALLY_SURVIVOR_BANKS *
				  sizeof(struct htally_survivor));
}

/* Returns how many records are left. */
static uint64_t shrink_sites(struct section section)
{
	const struct htally_sites_section *head = section.data;
	const uint64_t size = sizeof(*head->records);
	uint64_t count;

	if (*section.size < sizeof(*head))
		return 0;
	count = items_used(section, sizeof(*head), size);
	cut(section, sizeof(*head) + MAX_OF(count, head->overflows) * size);
	return (*section.size - sizeof(*head)) / size;
}

/* Returns the size that the arena of strings must keep for the blocks. */
static uint64_t shrink_labels(struct section section, uint64_t sites)
{
	struct htally_labels_section *head = section.data;
	uint32_t *blocks, count;
	uint64_t end = 0;

	if (*section.size < sizeof(*head) ||
	    *section.size != htally_labels_section_size(
				     head->labels, head->blocks, head->sites))
		return 0;
	blocks = head->ids + head->labels + 1;
	for (count = head->blocks; count && !blocks[count - 1];)
		count--;
	for (uint32_t i = 0; i < count; i++)
		end = MAX_OF(end, (uint64_t)blocks[i] * HTALLY_INTERN_ALIGN);
	head->sites = (uint32_t)MIN_OF(head->sites, sites);
	memmove(blocks + count, blocks + head->blocks,
		head->sites * sizeof(uint16_t));
	head->blocks = count;
	cut(section,
	    htally_labels_section_size(head->labels, count, head->sites));
	return MAX_OF(end + HTALLY_BLOCK_SIZE,
		      (uint64_t)count * HTALLY_BLOCK_SIZE);
}

static void shrink_profile(const struct image *image)
{
	const struct section stacks = section_of(image, HTALLY_SECTION_STACKS);
	const struct section strings =
		section_of(image, HTALLY_SECTION_STRINGS);
	const uint64_t sites =
		shrink_sites(section_of(image, HTALLY_SECTION_SITES));
	const uint64_t for_blocks =
		shrink_labels(section_of(image, HTALLY_SECTION_LABELS), sites);

	cut(section_of(image, HTALLY_SECTION_ROUNDING),
	    sites * sizeof(uint64_t));
	cut(stacks, stacks.used + HTALLY_STACK_ROOM);
	cut(strings, MAX_OF(strings.used + ARENA_SLACK, for_blocks));
	cut_array(section_of(image, HTALLY_SECTION_MODULES), 0,
		  sizeof(struct htally_module_record));
	shrink_moments(section_of(image, HTALLY_SECTION_MOMENTS));
	shrink_survivors(section_of(image, HTALLY_SECTION_SURVIVORS));
}

static void shrink_pins(const struct image *image)
{
	const struct section head = section_of(image, HTALLY_SECTION_PINS);
	const struct section windows =
		section_of(image, HTALLY_SECTION_PIN_WINDOWS);
	const struct section stacks =
		section_of(image, HTALLY_SECTION_PIN_STACKS);
	const struct htally_pins_section *shape = head.data;
	uint64_t first;

	if (*head.size < sizeof(*shape))
		return;
	first = htally_record_offset(shape, 0);
	cut(windows,
	    windows.used ?
		    htally_record_offset(
			    shape, items_used(windows, first,
					      htally_record_size(
						      shape->window_size))) :
		    0);
	cut(stacks, stacks.used ? stacks.used + HTALLY_STACK_ROOM : 0);
}

static void shrink_mappings(struct section section)
{
	const struct htally_mappings_section *head = section.data;

	if (*section.size >= sizeof(*head) && head->used <= HTALLY_MAPPINGS_MAX)
		cut(section,
		    sizeof(*head) + head->used * sizeof(*head->records));
}

/* In rising order, so that none is moved over one that is still to move. */
static uint64_t close_up(const struct image *image)
{
	struct htally_region_header *header = header_of(image);
	uint64_t end = sizeof(*header), passed = 0;

	for (;;) {
		const uint64_t to = htally_align(end, HTALLY_LINE);
		struct htally_extent *next = NULL, *at = header->sections;

		for (; at < header->sections + HTALLY_SECTIONS; at++)
			if (at->size && at->offset > passed &&
			    (!next || at->offset < next->offset))
				next = at;
		if (!next)
			return end;
		passed = next->offset;
		memset(image->bytes + end, 0, to - end);
		memmove(image->bytes + to, image->bytes + passed, next->size);
		next->offset = to;
		end = to + next->size;
	}
}

/* Only the latest image is kept. Returns the end of the file. */
static uint64_t move_census(const struct image *image, uint64_t old_end)
{
	const struct section section = section_of(image, HTALLY_SECTION_CENSUS);
	struct htally_census_section *head = section.data;
	const uint64_t end = header_of(image)->size;
	struct htally_extent *latest;

	if (*section.size < sizeof(*head) || !head->stored)
		return end;
	latest = &head->images[head->stored % 2];
	if (latest->offset < old_end || latest->offset > image->size ||
	    latest->size > image->size - latest->offset)
		return 0;
	memmove(image->bytes + end, image->bytes + latest->offset,
		latest->size);
	latest->offset = end;
	head->images[(head->stored + 1) % 2] = (struct htally_extent){ 0 };
	return end + latest->size;
}

bool image_is_shrunk(const struct htally_region_header *header)
{
	return header->size % HTALLY_LINE;
}

bool image_shrink(struct image *image)
{
	static const uint8_t rings[] = { HTALLY_SECTION_COLLECTIONS,
					 HTALLY_SECTION_RESERVED_PAGES,
					 HTALLY_SECTION_CROSSINGS };
	struct htally_region_header *header = header_of(image);
	const uint64_t old_end = header->size;
	uint64_t end;

	shrink_counters(section_of(image, HTALLY_SECTION_COUNTERS));
	shrink_ring(section_of(image, HTALLY_SECTION_RING));
	shrink_timeline(section_of(image, HTALLY_SECTION_TIMELINE));
	for (size_t i = 0; i < ARRAY_SIZE(rings); i++)
		cut_array(section_of(image, rings[i]),
			  sizeof(struct htally_events_section),
			  sizeof(struct htally_event_slot));
	shrink_profile(image);
	shrink_pins(image);
	shrink_mappings(section_of(image, HTALLY_SECTION_MAPPINGS));
	cut_array(section_of(image, HTALLY_SECTION_ACCOUNT), 0,
		  sizeof(struct htally_reading));
	end = close_up(image);
	/* No host's file has such a size, so it shows that this was done. */
	header->size = htally_align(end, HTALLY_LINE) + sizeof(uint64_t);
	if (header->size > old_end)
		return false;
	memset(image->bytes + end, 0, header->size - end);
	image->size = move_census(image, old_end);
	return image->size;
}
