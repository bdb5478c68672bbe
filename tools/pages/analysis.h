/* SPDX-License-Identifier: MIT */
/*
 * Who keeps pages in use. Zero an analysis, give it each page, and finish it:
 *
 *	pages_from_census(&source, census, analysis_add, &analysis);
 *	analysis_finish(&analysis, &source);
 */
#ifndef HTALLY_TOOLS_PAGES_ANALYSIS_H
#define HTALLY_TOOLS_PAGES_ANALYSIS_H

#include "tools/pages/source.h"
#include "tools/util/map.h"

#define OCCUPANCY_BINS 10

/* Some pages, and what is alive on them, of any type. */
struct page_sum {
	uint64_t pages;
	uint64_t bytes;
	uint64_t live_bytes;
};

struct page_type {
	const char *name;
	uint32_t id; /* as in the pages' runs */
	uint64_t objects;
	uint64_t live_bytes; /* its own */
	struct page_sum on;
	struct page_sum pinned; /* where it alone is alive */
	uint64_t last_page;
};

/* Pages alike in both sizes; or, with both 0, all large objects. */
struct size_class {
	uint64_t object_size;
	uint64_t page_size;
	uint64_t objects;
	uint32_t slots; /* the most that one of its pages has */
	struct page_sum on;
	uint64_t freeable_pages; /* if its objects were packed */
};

/* Pages with no live object count only in @empty. */
struct analysis {
	struct page_sum total;
	struct page_sum empty;
	struct page_sum large;
	struct page_sum freeable;
	struct page_sum occupancy[OCCUPANCY_BINS];
	/* When finished: those in use, most pages first. */
	struct page_type *types;
	size_t type_count;
	struct size_class *classes;
	size_t class_count;
	struct map class_ids;
};

static inline uint64_t page_waste(const struct page_sum *sum)
{
	return sum->bytes - sum->live_bytes;
}

static inline double page_utilization(const struct page_sum *sum)
{
	return sum->bytes ? (double)sum->live_bytes / (double)sum->bytes : 0;
}

/* A page_fn. */
void analysis_add(const struct htally_census_page *page, void *analysis);
/* The names stay those of @source. */
void analysis_finish(struct analysis *analysis,
		     const struct page_source *source);
/* The type whose pinned pages waste the most, or NULL. */
const struct page_type *analysis_culprit(const struct analysis *analysis);
void analysis_free(struct analysis *analysis);

#endif
