/* SPDX-License-Identifier: MIT */
/*
 * A file less its zeros, as runs of 8-byte words. It is read as it lies, so a
 * hole takes no memory, and no time unless it is read.
 */
#ifndef HTALLY_TOOLS_PACK_SPARSE_H
#define HTALLY_TOOLS_PACK_SPARSE_H

#include "tools/pack/bytes.h"

/* Start from a zeroed struct, and free @runs.data. */
struct sparse_writer {
	struct bytes runs;
	uint64_t end; /* in the file, of the last run */
};

/* Pieces come in rising order. @offset and @size are multiples of 8. */
void sparse_add(struct sparse_writer *writer, uint64_t offset, const char *data,
		size_t size);

struct sparse_run {
	uint64_t offset;
	uint64_t size;
	const char *data;
};

/* Free @runs. They point into what was parsed. */
struct sparse {
	struct sparse_run *runs;
	size_t count;
};

/* Takes the rest of @cursor, which turns bad unless all fits in @size bytes. */
void sparse_parse(struct sparse *sparse, struct cursor *cursor, uint64_t size);
void sparse_read(const struct sparse *sparse, uint64_t offset, char *buf,
		 size_t size);

#endif
