// SPDX-License-Identifier: MIT
#include "stats/mappings/look.h"

#include <errno.h>
#include <string.h>

#include "stats/snapshot.h"

/* Without PAGEMAP_SCAN: the words read of an area, and more for each resident page. */
#define WORDS_PER_AREA (UINT64_C(1) << 18)
#define WORDS_PER_PAGE 16
/* After so many pages that had no header, only a range's first are tried. */
#define SEARCHED_MAX (UINT64_C(1) << 18)

static uint64_t part_of(uint64_t bytes, uint64_t part, uint64_t whole)
{
	return (uint64_t)((unsigned __int128)bytes * part / whole);
}

static uint64_t resident_until(struct htally_look *look, uint64_t to)
{
	struct htally_pagemap *map = &look->pagemap;
	const struct htally_area *area = &look->area;
	uint64_t from = look->at, sum = 0;

	if (to == area->end)
		return look->left;
	if (area->rss == area->end - area->start)
		return to - from;
	while (from < to && sum < look->left) {
		const int count = htally_pagemap_next(map, &from, to, 0);

		if (count < 0) {
			look->reading.flags |= HTALLY_READING_SHARED_OUT;
			return sum + part_of(look->left - sum, to - from,
					     area->end - from);
		}
		for (int i = 0; i < count; i++)
			sum += map->runs[i].end - map->runs[i].start;
	}
	return sum;
}

/* @bytes of the area, which lie before @to, are @owner's. */
static uint64_t hand_out(struct htally_look *look, uint32_t owner, uint64_t to,
			 uint64_t bytes)
{
	bytes = MIN_OF(bytes, look->left);
	look->left -= bytes;
	look->at = to;
	look->reading.resident[owner] += bytes;
	if (owner == HTALLY_MAPPING_HEAP)
		look->reading.huge +=
			part_of(look->area.huge, bytes, look->area.rss);
	return bytes;
}

static uint64_t give(struct htally_look *look, uint32_t owner, uint64_t to)
{
	return to > look->at ?
		       hand_out(look, owner, to, resident_until(look, to)) :
		       0;
}

/*
 * Searches the next @most resident pages or fewer for a header of glibc's.
 * False if there are none, or it can't tell which they are.
 */
static bool search_some(struct htally_look *look, uint64_t to, uint64_t most)
{
	struct htally_pagemap *map = &look->pagemap;
	uint64_t from = look->at, first, at, size;
	int count = 0;

	while (!count && from < to)
		count = htally_pagemap_next(map, &from, to, most);
	if (!count) {
		hand_out(look, HTALLY_OWNER_UNKNOWN, to, 0);
		return false;
	}
	at = first = count < 0 ? look->at : map->runs->start;
	most = count < 0 ? 1 : MIN_OF(most, (map->runs->end - at) / map->page);
	size = count > 0 || htally_peek_is_harmless(&look->peeker, at) ?
		       htally_peek_glibc(&look->peeker, &at, most) :
		       0;
	if (look->peeker.refused || (count < 0 && !size)) {
		look->reading.flags |= HTALLY_READING_UNSEARCHED;
		return false;
	}
	look->searched += (at - first) / map->page;
	hand_out(look, HTALLY_OWNER_UNKNOWN, at, at - first);
	if (size)
		look->heap_end = at + size;
	return true;
}

static void give_to_glibc(struct htally_look *look, uint64_t to)
{
	uint64_t most = 1;

	while (look->at < to && look->left) {
		if (look->heap_end > look->at) {
			give(look, HTALLY_MAPPING_HEAP,
			     MIN_OF(look->heap_end, to));
			most = 1;
		} else if (most > 1 && look->searched > SEARCHED_MAX) {
			look->reading.flags |= HTALLY_READING_UNSEARCHED;
			return;
		} else if (search_some(look, to, most)) {
			most = MIN_OF(4 * most, HTALLY_PEEK_PAGES);
		} else {
			return;
		}
	}
}

static bool is_private(const struct htally_area *area)
{
	return area->type == HTALLY_AREA_ANONYMOUS ||
	       area->type == HTALLY_AREA_BREAK;
}

/* For a range that no record covers. */
static void give_by_evidence(struct htally_look *look, uint64_t to)
{
	static const uint8_t owners[] = {
		[HTALLY_AREA_ANONYMOUS] = HTALLY_OWNER_UNKNOWN,
		[HTALLY_AREA_BREAK] = HTALLY_MAPPING_HEAP,
		[HTALLY_AREA_MAIN_STACK] = HTALLY_MAPPING_STACK,
		[HTALLY_AREA_KERNEL] = HTALLY_OWNER_IMAGES,
		[HTALLY_AREA_FILE] = HTALLY_OWNER_IMAGES,
		[HTALLY_AREA_SHARED] = HTALLY_OWNER_UNKNOWN,
	};
	const enum htally_area_type type = look->area.type;
	uint64_t bytes;

	if (to <= look->at)
		return;
	/* A module's zeroed data is anonymous, and follows its file. */
	if (is_private(&look->area) && look->image) {
		const uint64_t end =
			htally_peek_image_end(&look->peeker, look->image);

		give(look, HTALLY_OWNER_IMAGES, MIN_OF(end, to));
		if (end <= to)
			look->image = 0;
	}
	if (type == HTALLY_AREA_ANONYMOUS && !strcmp(look->allocator, "glibc"))
		give_to_glibc(look, to);
	bytes = give(look, owners[type], to);
	if (type == HTALLY_AREA_MAIN_STACK)
		look->main_stack.bytes += bytes;
}

/* sbrk() gives parts of pages. Each goes to whoever has its first byte. */
static void next_span(struct htally_look *look)
{
	struct htally_painted *span = &look->span;

	if (!htally_paint_next(&look->painter, span)) {
		span->item = NULL;
		return;
	}
	span->start = htally_align(span->start, look->pagemap.page);
	span->end = htally_align(span->end, look->pagemap.page);
}

/* If not, the mapping went by a raw system call, and this is another. */
static bool fits(uint32_t kind, const struct htally_area *area)
{
	if (kind == HTALLY_MAPPING_SHARED || kind == HTALLY_MAPPING_FILE)
		return !is_private(area);
	return kind == HTALLY_MAPPING_OWN || kind == HTALLY_MAPPING_HEAP ||
	       area->type != HTALLY_AREA_FILE;
}

static void give_area(struct htally_look *look)
{
	const struct htally_painted *span = &look->span;
	const uint64_t end = look->area.end;

	for (; span->item && span->start < end; next_span(look)) {
		const uint32_t kind = htally_mapping_kind(&span->item->record);

		if (span->end > look->at && fits(kind, &look->area)) {
			give_by_evidence(look, span->start);
			span->item->bytes +=
				give(look, kind, MIN_OF(span->end, end));
			look->heap_end = 0;
			/* To read the program's own files would page them in. */
			if (!is_private(&look->area))
				look->image = 0;
		}
		if (span->end > end)
			break;
	}
	give_by_evidence(look, end);
	hand_out(look, HTALLY_OWNER_UNKNOWN, end, look->left);
}

static void take_area(const struct htally_area *area, void *arg)
{
	struct htally_look *look = arg;

	/* The kernel may show an area twice if it changes between two reads. */
	if (area->start < look->area.end || area->end <= area->start)
		return;
	if (area->start != look->area.end || !is_private(area))
		look->heap_end = 0;
	if (area->type == HTALLY_AREA_FILE && !area->offset)
		look->image = area->rss ? area->start : 0;
	if (area->type == HTALLY_AREA_MAIN_STACK)
		look->main_stack.mapped += area->end - area->start;
	look->area = *area;
	look->at = area->start;
	look->left = area->rss;
	look->pagemap.words = WORDS_PER_AREA +
			      WORDS_PER_PAGE * area->rss / look->pagemap.page;
	if (area->rss)
		give_area(look);
}

static void drop_unwitnessed(struct htally_look *look)
{
	size_t kept = 0;

	for (size_t i = 0; i < look->count; i++) {
		const struct htally_mapping_record record =
			look->items[i].record;

		if (!record.witness ||
		    htally_peek_witness(&look->peeker, record.witness))
			look->items[kept++] =
				(struct htally_weighed){ .record = record };
	}
	look->count = kept;
}

static void keep_shares(struct htally_look *look)
{
	struct htally_reading *reading = &look->reading;
	struct htally_weighed *items = look->items;
	size_t count;

	while (look->span.item)
		next_span(look);
	items[look->count] = look->main_stack;
	count = htally_weighed_merge(items, look->count + 1);
	reading->share_count = (uint32_t)MIN_OF(count, HTALLY_READING_SHARES);
	for (uint32_t i = 0; i < reading->share_count; i++)
		reading->shares[i] = (struct htally_mapped_share){
			.origin = items[i].record.origin,
			.kind = htally_mapping_kind(&items[i].record),
			.resident = items[i].bytes,
			.mapped = items[i].mapped,
			.count = items[i].count,
		};
}

int htally_look(struct htally_look *look)
{
	const long smaps = htally_proc_open(look->pid, "smaps");
	int ret;

	if (smaps < 0)
		return -errno;
	htally_peeker_open(&look->peeker, look->pid);
	look->pagemap.fd = look->peeker.residence.pagemap;
	look->pagemap.page = look->peeker.page;
	look->main_stack = (struct htally_weighed){
		.record.origin = HTALLY_ORIGIN_MAIN_STACK,
		.record.order = HTALLY_MAPPING_STACK,
		.count = 1,
	};
	drop_unwitnessed(look);
	look->painter = htally_paint(look->items, look->count);
	next_span(look);
	ret = htally_smaps_read(&look->smaps, smaps, take_area, look);
	/* Of a process that ends meanwhile, smaps just stops short of the stack. */
	if (!ret && look->pid && !look->main_stack.mapped)
		ret = -ESRCH;
	htally_proc_close(smaps);
	htally_proc_close(look->pagemap.fd);
	htally_proc_close(look->peeker.memory);
	if (look->peeker.refused)
		look->reading.flags |= HTALLY_READING_UNSEARCHED;
	keep_shares(look);
	return ret;
}

bool htally_spaces_are_apart(const struct htally_snapshot *snap)
{
	struct htally_row row;
	uint32_t spaces = 0;

	for (uint32_t id = 0; id < snap->count; id++)
		spaces += snap->names[id].kind == HTALLY_ROW_MAPPED;
	return spaces > 1 &&
	       !htally_snapshot_find(snap, HTALLY_ROW_GAUGE, NULL, "peak-rss",
				     &row) &&
	       !htally_snapshot_find(snap, HTALLY_ROW_MAPPED, "malloc", NULL,
				     &row);
}

void htally_reading_count(struct htally_reading *reading,
			  const struct htally_snapshot *snap)
{
	const bool apart = htally_spaces_are_apart(snap);
	struct htally_row row = { 0 };
	bool counted = false;
	int64_t live = 0;

	while (htally_snapshot_next(snap, &row)) {
		if (htally_snapshot_nested(snap, row.id))
			continue;
		if (row.kind == HTALLY_ROW_MAPPED && counted && !apart)
			break;
		if (row.kind != HTALLY_ROW_PURPOSE || !row.added)
			continue;
		counted = true;
		live = (int64_t)((uint64_t)live +
				 (uint64_t)row.live * row.unit_bytes);
	}
	reading->flags |= counted ? HTALLY_READING_COUNTED : 0;
	if (live > (int64_t)reading->live)
		reading->live = (uint64_t)live;
}
