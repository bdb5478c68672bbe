/* SPDX-License-Identifier: MIT */
/* Kinds of collection: a small table of names that only grows, and totals. */
#ifndef HTALLY_STATS_KINDS_H
#define HTALLY_STATS_KINDS_H

#include <heaptally/counters.h>
#include <heaptally/gc.h>
#include <heaptally/snapshot.h>

#include "lib/compiler.h"

struct htally_gc_kind {
	char name[HTALLY_NAME_MAX + 1];
};

struct htally_kind_table {
	uint64_t count;
	struct htally_gc_kind kinds[HTALLY_GC_KINDS];
};

/* Recordings store a kind's totals in this order. */
enum htally_kind_word {
	HTALLY_KIND_COLLECTIONS,
	HTALLY_KIND_RECLAIMED_PAGES,
	HTALLY_KIND_PAUSE_NS,
	HTALLY_KIND_PAUSE_MAX_NS,
	HTALLY_KIND_WORDS
};

struct htally_kinds_section {
	struct htally_kind_table table; /* mirrors the private one */
	uint64_t totals[HTALLY_GC_KINDS][HTALLY_KIND_WORDS];
};

/* HTALLY_KIND_WORDS for a figure that kinds don't have. */
static inline enum htally_kind_word htally_kind_word(enum htally_stat stat)
{
	switch (stat) {
	case HTALLY_STAT_GC_COLLECTIONS:
		return HTALLY_KIND_COLLECTIONS;
	case HTALLY_STAT_GC_RECLAIMED_PAGES:
		return HTALLY_KIND_RECLAIMED_PAGES;
	case HTALLY_STAT_GC_PAUSE_NS:
		return HTALLY_KIND_PAUSE_NS;
	case HTALLY_STAT_GC_PAUSE_MAX_NS:
		return HTALLY_KIND_PAUSE_MAX_NS;
	default:
		return HTALLY_KIND_WORDS;
	}
}

#endif
