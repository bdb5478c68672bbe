/* SPDX-License-Identifier: MIT */
/*
 * A census in a recording. Its size isn't known at set-up, and most hosts take
 * none, so its image is written to the file past the region, clear of the one
 * before. One store then switches from that to this: a kill at any moment
 * leaves one of the two whole. With pwrite(), a full disk is only an error.
 */
#ifndef HTALLY_EXPORT_RECORD_CENSUS_STORE_H
#define HTALLY_EXPORT_RECORD_CENSUS_STORE_H

#include "export/record/record.h"
#include "stats/census/image.h"

struct htally_census_section {
	uint64_t enabled;
	uint64_t stored; /* images so far; the latest is images[stored % 2] */
	struct htally_extent images[2]; /* from the start of the file */
};

/* What the host trusts of that. */
struct htally_census_store {
	struct htally_census_section *section;
	uint64_t start; /* the end of the region */
	uint64_t stored;
	struct htally_extent latest;
};

void htally_census_store_plan(struct htally_region *region);
void htally_census_store_init(struct htally_census_store *store,
			      const struct htally_region *region);

/* Does nothing without a file. Returns 0 or -errno. */
int htally_census_store(struct htally_census_store *store,
			const struct htally_record *record,
			const struct htally_census_header *image);

#endif
