/* SPDX-License-Identifier: MIT */
/* Pages one at a time, from a page profile or from a recording's census. */
#ifndef HTALLY_TOOLS_PAGES_SOURCE_H
#define HTALLY_TOOLS_PAGES_SOURCE_H

#include <heaptally/census.h>

#include "lib/error.h"

/* Julia's, which its files don't state. */
#define PAGE_SIZE_DEFAULT 16384
#define PAGE_SIZE_MAX (UINT64_C(1) << 48)

/* @page lasts for the call. Empty pages come too. */
typedef void page_fn(const struct htally_census_page *page, void *arg);

/* What is known once all pages have been seen. */
struct page_source {
	const char *const *types; /* the names for the types in runs */
	uint32_t type_count;
	uint64_t pages_lost;
	uint64_t pages_invalid;
	uint64_t threads_missing;

	/* The rest is for a page profile. */
	uint64_t pages_doubtful; /* live, and then listed as ["empty"] */
	uint64_t page_size;	 /* taken for pages that state none */
	uint64_t stated_pages;	 /* that state their size */
	uint64_t assumed_pages;	 /* that don't, and list their slots */
	uint64_t short_pages;	 /* of those, with room for more slots */
	uint64_t likely_size;	 /* the least power of two that fits them */
	struct slots *slots;
};

struct profile_opts {
	uint64_t page_size; /* for pages that state none; 0 for the default */
	size_t window;	    /* a power of two; 0 for the default */
	bool progress;	    /* on standard error */
};

/* In order of address. The names last as long as the recording. */
void pages_from_census(struct page_source *source,
		       const struct htally_census *census, page_fn *fn,
		       void *arg);

/*
 * Each address comes once, by its last listing with slots, when the file has
 * ended. Its slots are out of order: there is one run for each type. A page with
 * no address, or with a size of its own, comes at once and as listed.
 *
 * Some of the names may be in no page. Returns 0 or -errno; free @source in
 * either case.
 */
int pages_from_profile(struct page_source *source, int fd,
		       const struct profile_opts *opts, page_fn *fn, void *arg,
		       const struct htally_error *error);

void page_source_free(struct page_source *source);

#endif
