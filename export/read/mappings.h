/* SPDX-License-Identifier: MIT */
/* A loaded recording's mappings, and its latest reading of RSS. */
#ifndef HTALLY_EXPORT_READ_MAPPINGS_H
#define HTALLY_EXPORT_READ_MAPPINGS_H

#include "export/read/profile.h"
#include "stats/mappings/sections.h"

/* Where mappings came from. */
struct htally_loaded_origin {
	struct htally_loaded_site site; /* has only a stack, or a stand-in */
	uint32_t origin;
};

struct htally_loaded_mappings {
	struct htally_mapping_record *records;
	size_t count;
	uint64_t lost;
	char allocator[HTALLY_ALLOCATOR_NAME_SIZE];
	struct htally_reading reading; /* the latest */
	struct htally_reading widest;
	bool looked; /* the command has tried to read afresh since the load */
	uint64_t outside_offset; /* in the file, of the place for that */
	/* Of the records and the readings, by rising number. */
	struct htally_loaded_origin *origins;
	size_t origin_count;
};

/* Before the profile, whose loader reads the origins' stacks. */
int htally_load_mappings(struct htally_recording *recording,
			 const struct htally_input *in);
void htally_free_mappings(struct htally_loaded_mappings *mappings);

/* For an origin of one of its records or shares. */
const struct htally_site *
htally_origin_site(const struct htally_loaded_mappings *mappings,
		   uint32_t origin);

#endif
