/* SPDX-License-Identifier: MIT */
/* Names of types, functions, files and modules. Adding one is wait-free. */
#ifndef HTALLY_LIB_STRINGS_H
#define HTALLY_LIB_STRINGS_H

#include "lib/intern.h"
#include "lib/region.h"

/* Longer strings are cut. */
#define HTALLY_STRING_MAX 4095

struct htally_strings {
	struct htally_intern set;
	uint64_t *lost; /* counts the strings that found no room */
	bool in_region;
};

/* Optional: without it, the strings lie in private memory. */
void htally_strings_plan(struct htally_strings *strings,
			 struct htally_region *region, uint64_t size);
int htally_strings_init(struct htally_strings *strings,
			const struct htally_region *region, uint64_t size,
			uint64_t *lost);
void htally_strings_exit(struct htally_strings *strings);

/*
 * Returns an id, or 0 for "" or if there is no room. @text ends at a NUL or
 * after @length bytes. @tag is 0, or for the name of a function, the id of its
 * file. Needs the region to be writable.
 */
uint32_t htally_string_add(struct htally_strings *strings, const char *text,
			   size_t length, uint32_t tag);

/* These give "" and 0 for 0, and for anything else that is no string's id. */
const char *htally_string_text(const char *arena, uint64_t size, uint32_t id);
uint32_t htally_string_tag(const char *arena, uint64_t size, uint32_t id);

#endif
