/* SPDX-License-Identifier: MIT */
/*
 * Who keeps pages in use. Zero an analysis, give it each page, and finish it:
 *
 *	pages_from_census(&source, census, analysis_add, &analysis);
 *	analysis_finish(&analysis, &source);
 *
 * For a sample of the pages, set its @sample first and use analysis_add_seen().
 * All figures are then estimates for the whole heap.
 */
#ifndef HTALLY_TOOLS_PAGES_ANALYSIS_H
#define HTALLY_TOOLS_PAGES_ANALYSIS_H

#include "tools/pages/source.h"
#include "tools/pages/spread.h"
#include "tools/util/map.h"

#define OCCUPANCY_BINS 10

/* Some pages, and what is alive on them, of any type. */
struct page_sum {
	uint64_t pages;
	uint64_t bytes;
	uint64_t live_bytes;
};

/* The figures that have an interval. Those of pages are in bytes. */
enum page_figure {
	FIGURE_LIVE,
	FIGURE_OBJECTS,
	FIGURE_ON,
	FIGURE_WASTE,
	FIGURE_SPARSE,
	FIGURE_SPARSE_WASTE,
	FIGURE_PINNED,
	FIGURE_PINNED_WASTE,
	PAGE_FIGURES
};

/* What one type has on one page. */
struct page_part {
	uint64_t live_bytes;
	uint64_t objects;
	double scaled_bytes; /* by the live scales of a sample */
};

struct page_type {
	const char *name;
	uint32_t id; /* as in the pages' runs */
	uint64_t objects;
	uint64_t live_bytes; /* its own */
	struct page_sum on;
	struct page_sum pinned; /* where it alone is alive */
	/* The types on a page share it by their live bytes, so these add up. */
	double waste;
	/* Of pages at most half live. A fuller one's waste may be all headers. */
	double sparse_pages;
	double sparse_bytes;
	double sparse_waste;
	bool large;		/* one of its pages is a large object */
	struct page_part part;	/* of the page that is being added */
	struct spread *spreads; /* by figure; NULL unless pages are sampled */
};

/*
 * Pages alike in both sizes. The object size is 0 for pages of mixed sizes, and
 * both are 0 for all large objects.
 */
struct size_class {
	uint64_t object_size;
	uint64_t page_size;
	uint64_t objects;
	uint32_t slots; /* the most that one of its pages has */
	struct page_sum on;
	uint64_t freeable_pages; /* if its objects were packed */
};

/* How a page came to be seen. */
struct page_seen {
	uint64_t weight; /* it stands for so many */
	uint64_t place;	 /* as for spread_add() */
	/* What brings the estimates to the exact figures; about 1. */
	const double *live_scales; /* by run */
	double waste_scale;
};

struct page_sample {
	uint64_t page_size;  /* 0 if the pages are not a sample */
	double window_bytes; /* that one window stands for, beside its own */
	bool live_is_exact;
	double most_unused;   /* of waste and empty pages together */
	bool unused_is_exact; /* they are just that much */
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
	struct page_sample sample;

	/* The rest is private. */
	struct map class_ids;
	uint32_t *present; /* the types on the page that is being added */
	size_t present_room;
	struct spread spreads[PAGE_FIGURES];
	struct spread empty_spread;
	struct {
		double pages, live, unused, objects;
	} carry; /* what rounding has left over */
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
/* In order of address. A large page counts as all the pages that it covers. */
void analysis_add_seen(struct analysis *analysis,
		       const struct htally_census_page *page,
		       const struct page_seen *seen);
/* The names stay those of @source. */
void analysis_finish(struct analysis *analysis,
		     const struct page_source *source);
/* What a type is blamed for: in a sample its sparse waste, or else its pinned. */
double analysis_blame(const struct analysis *analysis,
		      const struct page_type *type);
/* The type with the most blame, or NULL. */
const struct page_type *analysis_culprit(const struct analysis *analysis);
void analysis_free(struct analysis *analysis);

struct page_estimate {
	double value;
	double low, high; /* the 95% interval */
};

/* Of a finished sample. With no @type: the heap's live, on or waste. */
struct page_estimate analysis_estimate(const struct analysis *analysis,
				       const struct page_type *type,
				       enum page_figure figure);
struct page_estimate analysis_empty(const struct analysis *analysis);
/* From bytes to pages. */
struct page_estimate analysis_in_pages(const struct analysis *analysis,
				       struct page_estimate bytes);

#endif
