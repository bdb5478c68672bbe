/* SPDX-License-Identifier: MIT */
/* Writing and reading rows of bytes and unsigned LEB128 numbers. */
#ifndef HTALLY_TOOLS_PACK_BYTES_H
#define HTALLY_TOOLS_PACK_BYTES_H

#include "lib/compiler.h"

/* Start from a zeroed struct, and free @data. */
struct bytes {
	char *data;
	size_t size;
	size_t room;
};

void bytes_put(struct bytes *bytes, const void *data, size_t size);
void bytes_put_number(struct bytes *bytes, uint64_t number);

/* After a bad read, @bad stays set and all reads give 0 or NULL. */
struct cursor {
	const char *at;
	size_t left;
	bool bad;
};

/* A number above @max is bad. */
uint64_t cursor_number(struct cursor *cursor, uint64_t max);
const char *cursor_take(struct cursor *cursor, uint64_t size);

/* A count of things that are still to come, each of @least bytes or more. */
static inline size_t cursor_count(struct cursor *cursor, size_t least)
{
	return cursor_number(cursor, cursor->left / least);
}

#endif
