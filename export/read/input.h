/* SPDX-License-Identifier: MIT */
/*
 * Bounds-checked reads from a region that someone else may be writing. A file
 * is read with pread(): mapped, it would raise SIGBUS if it shrank.
 */
#ifndef HTALLY_EXPORT_READ_INPUT_H
#define HTALLY_EXPORT_READ_INPUT_H

#include "lib/error.h"
#include "lib/region.h"

/* What a file of `heaptally pack` starts with. */
#define HTALLY_PACK_MAGIC "heappak\n"

struct htally_input {
	int fd;		    /* or -1, for... */
	const char *memory; /* ...a region in this process */
	uint64_t size;
	char *census; /* with @memory: a copy of the latest image, or NULL */
	size_t census_size;
	/* If set, it does all reading. Returns 0, or fails with a cause. */
	int (*read)(const struct htally_input *in, uint64_t offset, char *buf,
		    size_t size);
	void *source; /* for @read */
	/* For a copy that stands still: the host's state when it was made. */
	uint32_t copied_state;
	struct htally_region_header header;
	struct htally_error error;
};

/* Opens a regular file with O_RDONLY or O_RDWR, and sets the fd and size. */
int htally_input_open(struct htally_input *in, const char *path, int access);
/* Reads and checks the header, given the other fields. */
int htally_input_start(struct htally_input *in);

static inline uint64_t htally_input_size(const struct htally_input *in,
					 enum htally_section id)
{
	return in->header.sections[id].size;
}

/* Reads are ordered among themselves. Returns 0, or fails with a cause. */
int htally_input_read(const struct htally_input *in, enum htally_section id,
		      uint64_t offset, void *buf, size_t size);
/* The same from the start of the input, where the caller checks the bounds. */
int htally_input_read_at(const struct htally_input *in, uint64_t offset,
			 char *buf, size_t size);

#define htally_input_corrupt(in, what)                                         \
	htally_fail(&(in)->error, -EBADMSG, "the recording is corrupt: %s",    \
		    what)
#define htally_input_no_memory(in)                                             \
	htally_fail(&(in)->error, -ENOMEM, "out of memory")

#endif
