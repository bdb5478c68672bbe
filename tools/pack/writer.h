/* SPDX-License-Identifier: MIT */
/* Writing a pack's container, front to back. The first error sticks. */
#ifndef HTALLY_TOOLS_PACK_WRITER_H
#define HTALLY_TOOLS_PACK_WRITER_H

#include "tools/pack/file.h"

struct pack_writer {
	int fd;
	int error;     /* from writing: 0 or -errno */
	uint64_t size; /* so far */
	uint64_t unpacked;
	uint64_t members; /* that there will be */
	uint32_t sum;
	struct pack pack; /* only what its index has */
};

void pack_writer_start(struct pack_writer *writer, int fd, uint64_t members);
/* It fills in @member's block. @contents is from pack_member_contents(). */
void pack_writer_add(struct pack_writer *writer, const struct bytes *block,
		     struct pack_member member, uint64_t contents);
void pack_writer_finish(struct pack_writer *writer, const struct bytes *names);
void pack_writer_free(struct pack_writer *writer);

#endif
