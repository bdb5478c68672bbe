// SPDX-License-Identifier: MIT
#include "stats/mappings/paint.h"

typedef bool before_fn(const struct htally_weighed *a,
		       const struct htally_weighed *b);

static void swap(struct htally_weighed *a, struct htally_weighed *b)
{
	const struct htally_weighed kept = *a;

	*a = *b;
	*b = kept;
}

/* In a heap whose top comes last in the order. */
static void sink(struct htally_weighed *items, size_t count, size_t at,
		 before_fn *before)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count &&
			 before(&items[child], &items[child + 1]);
		if (!before(&items[at], &items[child]))
			return;
		swap(&items[at], &items[child]);
	}
}

static void pop(struct htally_weighed *items, size_t count, before_fn *before)
{
	swap(items, &items[count - 1]);
	sink(items, count - 1, 0, before);
}

/* In place, since qsort() may call malloc(). */
static void sort(struct htally_weighed *items, size_t count, before_fn *before)
{
	for (size_t i = count / 2; i--;)
		sink(items, count, i, before);
	for (; count > 1; count--)
		pop(items, count, before);
}

static bool is_lower(const struct htally_weighed *a,
		     const struct htally_weighed *b)
{
	return a->record.start < b->record.start;
}

static bool is_older(const struct htally_weighed *a,
		     const struct htally_weighed *b)
{
	return a->record.order < b->record.order;
}

struct htally_painter htally_paint(struct htally_weighed *items, size_t count)
{
	sort(items, count, is_lower);
	return (struct htally_painter){ .items = items, .count = count };
}

static void open_next(struct htally_painter *painter)
{
	struct htally_weighed *items = painter->items;
	size_t at = painter->open++;

	swap(&items[at], &items[painter->begun++]);
	for (; at && is_older(&items[(at - 1) / 2], &items[at]);
	     at = (at - 1) / 2)
		swap(&items[(at - 1) / 2], &items[at]);
}

static uint64_t next_start(const struct htally_painter *painter)
{
	return painter->begun < painter->count ?
		       painter->items[painter->begun].record.start :
		       UINT64_MAX;
}

bool htally_paint_next(struct htally_painter *painter,
		       struct htally_painted *span)
{
	struct htally_weighed *top = painter->items;

	while (painter->open || painter->begun < painter->count) {
		if (painter->open && top->record.end <= painter->at) {
			pop(top, painter->open--, is_older);
		} else if (!painter->open ||
			   next_start(painter) <= painter->at) {
			painter->at = MAX_OF(painter->at, next_start(painter));
			open_next(painter);
		} else {
			*span = (struct htally_painted){
				painter->at,
				MIN_OF(top->record.end, next_start(painter)),
				top
			};
			painter->at = span->end;
			top->mapped += span->end - span->start;
			top->count = 1;
			if (htally_mapping_kind(&top->record) !=
			    HTALLY_MAPPING_HOLE)
				return true;
		}
	}
	return false;
}

static uint64_t share_key(const struct htally_weighed *item)
{
	return (uint64_t)htally_mapping_kind(&item->record) << 32 |
	       item->record.origin;
}

static bool by_share(const struct htally_weighed *a,
		     const struct htally_weighed *b)
{
	return share_key(a) < share_key(b);
}

static bool is_larger(const struct htally_weighed *a,
		      const struct htally_weighed *b)
{
	return a->bytes != b->bytes ? a->bytes > b->bytes :
				      a->mapped > b->mapped;
}

size_t htally_weighed_merge(struct htally_weighed *items, size_t count)
{
	size_t kept = 0;

	sort(items, count, by_share);
	for (size_t i = 0; i < count; i++) {
		const uint32_t kind = htally_mapping_kind(&items[i].record);

		if (kind == HTALLY_MAPPING_HOLE || kind > HTALLY_MAPPING_STACK)
			continue;
		if (!kept ||
		    share_key(&items[kept - 1]) != share_key(&items[i])) {
			items[kept++] = items[i];
			continue;
		}
		items[kept - 1].bytes += items[i].bytes;
		items[kept - 1].mapped += items[i].mapped;
		items[kept - 1].count += items[i].count;
	}
	sort(items, kept, is_larger);
	return kept;
}
