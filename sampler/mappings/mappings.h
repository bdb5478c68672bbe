/* SPDX-License-Identifier: MIT */
/* An instance's state for mappings and the account. */
#ifndef HTALLY_SAMPLER_MAPPINGS_MAPPINGS_H
#define HTALLY_SAMPLER_MAPPINGS_MAPPINGS_H

#include "stats/mappings/table.h"

struct htally_mappings {
	struct htally_mapping_table table;
	char allocator[HTALLY_ALLOCATOR_NAME_SIZE];
	bool reading;	   /* whoever sets this owns what follows */
	uint32_t readings; /* so far */
	uint64_t widest;   /* of their gaps */
};

/* NULL if mappings are off, or the region may not be written. */
struct htally_mapping_table *htally_mappings_of(struct htally *tally);

#endif
