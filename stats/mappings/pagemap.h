/* SPDX-License-Identifier: MIT */
/*
 * Which pages of a range are in a process's RSS. mincore() won't do: for a file
 * or shared memory it tells of the page cache. Since Linux 6.7 the kernel passes
 * over empty page tables for us. Before, each page costs a word to read, so only
 * a bounded number are.
 */
#ifndef HTALLY_STATS_MAPPINGS_PAGEMAP_H
#define HTALLY_STATS_MAPPINGS_PAGEMAP_H

#include "lib/compiler.h"

#define HTALLY_PAGEMAP_RUNS 256

/* The kernel's struct page_region. */
struct htally_page_run {
	uint64_t start;
	uint64_t end;
	uint64_t categories;
};

struct htally_pagemap {
	long fd; /* of /proc/PID/pagemap, or -1 */
	uint64_t page;
	bool by_words;	/* the kernel has no PAGEMAP_SCAN */
	uint64_t words; /* that may still be read, if so */
	uint64_t entries[2 * HTALLY_PAGEMAP_RUNS];
	struct htally_page_run runs[HTALLY_PAGEMAP_RUNS];
};

/*
 * Fills in @runs for the start of the range, as far as about @most resident
 * pages if that is not 0, and moves *@from past that. Returns how many there
 * are, or -1 if it can't tell.
 */
int htally_pagemap_next(struct htally_pagemap *map, uint64_t *from, uint64_t to,
			uint64_t most);

#endif
