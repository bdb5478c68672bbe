/* SPDX-License-Identifier: MIT */
/* A finished recording without its unused room. */
#ifndef HTALLY_TOOLS_RUN_SHRINK_H
#define HTALLY_TOOLS_RUN_SHRINK_H

#include "lib/region.h"

/* A whole file in memory, whose header has passed htally_input_start(). */
struct image {
	char *bytes;
	uint64_t size;
	uint64_t used[HTALLY_SECTIONS]; /* in each, only zeros follow */
};

/* Lowers its size. If that fails, the bytes are of no more use. */
bool image_shrink(struct image *image);
bool image_is_shrunk(const struct htally_region_header *header);

#endif
