/* SPDX-License-Identifier: MIT */
/*
 * Reading a pack's container: its checksum, limits and index, and one block at
 * a time. It keeps no descriptor, since a folder may hold thousands of packs.
 */
#ifndef HTALLY_TOOLS_PACK_FILE_H
#define HTALLY_TOOLS_PACK_FILE_H

#include <sys/stat.h>

#include "lib/error.h"
#include "tools/pack/names.h"

struct pack_block {
	uint64_t offset;
	uint64_t packed;
	uint64_t unpacked;
};

struct pack_member {
	struct pack_block block;
	uint64_t size; /* of the recording, with its holes */
	uint32_t pid;
};

struct pack {
	char *path;
	struct stat info;
	struct pack_member *members;
	size_t count;
	struct pack_block names_block;
	struct pack_names *names; /* NULL until pack_load_names() */
	size_t users;
};

/*
 * By its first bytes. If @path is a pipe, or "-" for standard input, the pack is
 * read now. A named pipe that has anything else may lose it.
 */
bool pack_is_named(const char *path);

/* These return 0, or -errno with a cause. */
int pack_open(const char *path, struct pack **out,
	      const struct htally_error *error);
/* Free @out->data, also after a failure. */
int pack_unpack(const struct pack *pack, const struct pack_block *block,
		struct bytes *out, const struct htally_error *error);
int pack_load_names(struct pack *pack, const struct htally_error *error);
/* Whether the sizes of @pack's blocks and members are within the limits. */
int pack_check_limits(const struct pack *pack, uint64_t file_size,
		      const struct htally_error *error);
/* Says that @what is @size, and over @limit. Returns -EFBIG. */
int pack_over_limit(const struct htally_error *error, const char *what,
		    uint64_t size, uint64_t limit);

static inline struct pack *pack_hold(struct pack *pack)
{
	pack->users++;
	return pack;
}

/* Undoes pack_open() or pack_hold(). Takes NULL. */
void pack_release(struct pack *pack);

#endif
