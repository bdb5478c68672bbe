/* SPDX-License-Identifier: MIT */
/*
 * The listing that counts for each address. Julia lists a page in each sweep,
 * and an early listing can show dead objects as alive. Any page may come again
 * and a pipe can't be read twice, so all are kept until the file ends.
 */
#ifndef HTALLY_TOOLS_PAGES_LISTINGS_H
#define HTALLY_TOOLS_PAGES_LISTINGS_H

#include "tools/pages/source.h"

/* It starts zeroed. */
struct listings {
	uint8_t *log; /* the records, in the file's order */
	size_t used;
	size_t room;
	size_t replaced; /* bytes of those used */

	uint32_t *index; /* by address: 1 + a record's offset, or 0 */
	size_t index_size;
	size_t count; /* of addresses */

	/* For one page at a time. Both have room for @type_room. */
	uint32_t *counts; /* by type; all 0 between pages */
	struct htally_census_run *runs;
	size_t type_room;
};

/* Replaces any earlier listing of the address. Returns 0 or -EFBIG. */
int listings_put(struct listings *listings,
		 const struct htally_census_page *page);

/*
 * For ["empty"], which Julia also writes for a page that it skipped. An earlier
 * listing stays, and is in doubt if it has a live object. Returns 0 or -EFBIG.
 */
int listings_put_empty(struct listings *listings,
		       const struct htally_census_page *page);

/*
 * Gives @fn each page, as one of @page_size bytes with a run for each type.
 * Returns how many are in doubt.
 */
uint64_t listings_each(struct listings *listings, uint64_t page_size,
		       page_fn *fn, void *arg);

void listings_free(struct listings *listings);

#endif
