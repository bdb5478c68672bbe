/* SPDX-License-Identifier: MIT */
/*
 * From what stands between a name's quotes to a type. Whether \n is a newline
 * or two characters depends on the whole file, so names are given at its end.
 */
#ifndef HTALLY_TOOLS_PAGES_SPELLING_H
#define HTALLY_TOOLS_PAGES_SPELLING_H

#include <string.h>

#include <heaptally/census.h>

#include "tools/util/map.h"

struct spellings {
	struct map written; /* each gives its type */
	struct map decoded; /* the types by their names, until raw */
	uint32_t type_count;
	bool raw; /* some name was not JSON, so none is */
};

static inline bool spelling_is_empty(const char *text, size_t len)
{
	return len == 5 && !memcmp(text, "empty", 5);
}

static inline bool spelling_is_dead(const char *text, size_t len)
{
	return (len == 7 && !memcmp(text, "garbage", 7)) ||
	       spelling_is_empty(text, len);
}

static inline bool spelling_find(const struct spellings *names,
				 const char *text, size_t len, uint32_t *type)
{
	const uint32_t *known;

	*type = HTALLY_GARBAGE;
	if (spelling_is_dead(text, len))
		return true;
	known = map_get(&names->written, text, len);
	if (known)
		*type = *known;
	return known;
}

/* For a spelling that was not found. A quote follows it, and it has no NUL. */
uint32_t spelling_add(struct spellings *names, const char *text, size_t len);
/* The name of each type. Free the array; its strings last as long as @names. */
const char **spellings_list(const struct spellings *names);
void spellings_free(struct spellings *names);

#endif
