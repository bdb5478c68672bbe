/* SPDX-License-Identifier: MIT */
/* Whole reads and writes, without stdio or malloc. */
#ifndef HTALLY_LIB_FILE_H
#define HTALLY_LIB_FILE_H

#include <sys/types.h>

#include "lib/compiler.h"

/* Returns 0 or -errno, and keeps errno. */
int htally_write_all(int fd, const void *data, size_t size);
/* The same at @offset, with no promise for errno. */
int htally_write_all_at(int fd, const void *data, size_t size, uint64_t offset);

/* Reads the start of a small file as a string. Returns its length or -errno. */
ssize_t htally_read_small(const char *path, char *buf, size_t size);

/*
 * A descriptor that we keep in a host, which may close it or dup2() over it
 * without knowing. A zeroed one is closed.
 */
struct htally_kept_fd {
	bool kept;
	int fd;
	dev_t device;
	ino_t inode;
};

/* Takes @fd over, and moves it away from the numbers that hosts count on. */
void htally_fd_keep(struct htally_kept_fd *file, int fd);
/* Whether the number still means our file. */
bool htally_fd_ours(const struct htally_kept_fd *file);
/*
 * Opens @path for writing, with @flags too, if it is still the file that was
 * kept. Returns 0 or -errno. The old number is not closed.
 */
int htally_fd_reopen(struct htally_kept_fd *file, const char *path, int flags);
void htally_fd_close(struct htally_kept_fd *file);

#endif
