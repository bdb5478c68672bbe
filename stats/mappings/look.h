/* SPDX-License-Identifier: MIT */
/*
 * One reading of who has a process's RSS, from inside it or from outside.
 *
 * smaps gives the RSS of each of the kernel's areas, and all of that is handed
 * out, so the parts add up. An area that has one owner costs nothing more. One
 * with several is split by pagemap. What no record covers goes to an owner only
 * on evidence: the area's name, or a header in its memory.
 */
#ifndef HTALLY_STATS_MAPPINGS_LOOK_H
#define HTALLY_STATS_MAPPINGS_LOOK_H

#include <heaptally/snapshot.h>

#include "stats/mappings/headers.h"
#include "stats/mappings/pagemap.h"
#include "stats/mappings/paint.h"
#include "stats/mappings/smaps.h"

/* Too large for a stack. Start it zeroed. */
struct htally_look {
	/* The caller sets these. */
	pid_t pid; /* 0 for this process */
	const char *allocator;
	struct htally_weighed *items; /* are overwritten */
	size_t count;		      /* there is room for one more */

	/* The result, less its time and check. */
	struct htally_reading reading;

	struct htally_painter painter;
	struct htally_painted
		span; /* the next; its item is NULL after the last */
	struct htally_area area;
	uint64_t at;	   /* in the area: all below has been handed out */
	uint64_t left;	   /* of its RSS */
	uint64_t image;	   /* where the latest file's first page is */
	uint64_t heap_end; /* of what glibc's latest header claims */
	uint64_t searched; /* pages, for such headers */
	struct htally_weighed main_stack;
	struct htally_smaps smaps;
	struct htally_pagemap pagemap;
	struct htally_peeker peeker;
};

/* Returns 0 or -errno. It calls no malloc(), and is no cancellation point. */
int htally_look(struct htally_look *look);

/*
 * Whether there are several spaces, known to hold different memory. So it is under
 * a preload that has a runtime's heap beside malloc's.
 */
bool htally_spaces_are_apart(const struct htally_snapshot *snap);

/*
 * Raises what is live to that of the spaces that are apart, or else of the first
 * that counts and is in no other. Call it for a snapshot from before the look
 * and one from after, or what the process allocates meanwhile would seem free but
 * kept.
 */
void htally_reading_count(struct htally_reading *reading,
			  const struct htally_snapshot *snap);

#endif
