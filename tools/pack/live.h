/* SPDX-License-Identifier: MIT */
/* Holding still the file of a host that is writing it. live.c has the design. */
#ifndef HTALLY_TOOLS_PACK_LIVE_H
#define HTALLY_TOOLS_PACK_LIVE_H

#include "export/read/reader.h"
#include "tools/pack/bytes.h"

struct live {
	struct htally_recording *recording; /* what the reader made of it */
	char *image;
	uint64_t size; /* a multiple of 8 */

	/* The rest is private. */
	struct htally_input file;
	struct live_read *reads;
	size_t read_count;
	struct bytes seen; /* what they gave */
};

typedef void piece_fn(void *arg, uint64_t offset, const char *data,
		      size_t size);

/* In this order. Those that can fail return 0 or -errno. */
int live_read(struct live *live, const struct htally_input *file);
void live_make_room(struct live *live, uint64_t file_size);
piece_fn live_fill;
/* -EAGAIN if the host got in the way. */
int live_settle(struct live *live);
/* Also after a failure. */
void live_free(struct live *live);

#endif
