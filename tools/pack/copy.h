/* SPDX-License-Identifier: MIT */
/* A copy of a recording's file, which stands still, and reads as the file did. */
#ifndef HTALLY_TOOLS_PACK_COPY_H
#define HTALLY_TOOLS_PACK_COPY_H

#include "export/read/reader.h"
#include "tools/pack/bytes.h"

struct copy {
	uint64_t size; /* of the file, with its holes */
	bool was_live;
	/* Pairs of numbers: a row, and the doubt that a busy host left in it. */
	struct bytes doubts;
	struct bytes runs; /* as in sparse.h */
};

/* Each returns 0, or -errno with a cause. Free the copy in either case. */
int copy_take(struct copy *copy, int fd, const struct htally_error *error);
int copy_load(const struct copy *copy, uint32_t load,
	      struct htally_recording **out, const struct htally_error *error);
void copy_free(struct copy *copy);

#endif
