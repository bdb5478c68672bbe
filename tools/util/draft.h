/* SPDX-License-Identifier: MIT */
/* A file that takes its name only when whole. One may be open at a time. */
#ifndef HTALLY_TOOLS_UTIL_DRAFT_H
#define HTALLY_TOOLS_UTIL_DRAFT_H

#include <sys/stat.h>

#include "lib/compiler.h"

struct draft {
	char *path;
	char *temporary;
	int unnamed; /* the file while it has no name at all, or -1 */
};

/*
 * Returns a descriptor for the caller to close, or -errno. The file has @mode
 * less the umask; or the mode and, if allowed, the owner of @old.
 */
int draft_open(struct draft *draft, const char *path, mode_t mode,
	       const struct stat *old);
/* Returns 0 or -errno. */
int draft_commit(struct draft *draft);
/* Removes the file, unless it was committed. */
void draft_close(struct draft *draft);

#endif
