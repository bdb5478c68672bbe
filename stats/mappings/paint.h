/* SPDX-License-Identifier: MIT */
/* From records, which may overlap, to the ranges where each one counts. */
#ifndef HTALLY_STATS_MAPPINGS_PAINT_H
#define HTALLY_STATS_MAPPINGS_PAINT_H

#include "stats/mappings/sections.h"

struct htally_weighed {
	struct htally_mapping_record record;
	uint64_t bytes; /* resident, which the user finds out */
	/* The painter adds to these, for each span where the record counts. */
	uint64_t mapped;
	uint64_t count;
};

struct htally_painted {
	uint64_t start;
	uint64_t end;
	struct htally_weighed *item;
};

struct htally_painter {
	struct htally_weighed *items;
	size_t count;
	size_t begun; /* those that start at or before @at */
	size_t open; /* the first so many are a heap of those, the newest on top */
	uint64_t at;
};

/*
 * Adds up the figures of each origin and kind, for the program's own kinds, and
 * puts the most resident first. Returns how many items are left.
 */
size_t htally_weighed_merge(struct htally_weighed *items, size_t count);

/* It reorders @items as it goes, and loses none. */
struct htally_painter htally_paint(struct htally_weighed *items, size_t count);
/* By rising address, and with no holes. @span's item lasts until the next call. */
bool htally_paint_next(struct htally_painter *painter,
		       struct htally_painted *span);

#endif
