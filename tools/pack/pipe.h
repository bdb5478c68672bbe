/* SPDX-License-Identifier: MIT */
/*
 * Packs that come through a pipe, or as standard input. That can be read only
 * once and a pack's index is at its end, so it is kept in memory until we exit.
 */
#ifndef HTALLY_TOOLS_PACK_PIPE_H
#define HTALLY_TOOLS_PACK_PIPE_H

#include <sys/stat.h>

#include "tools/pack/bytes.h"

struct pack_pipe {
	struct pack_pipe *next;
	char *word;
	struct stat info;
	struct bytes bytes;
	int error; /* from reading: 0, -errno, or -EFBIG past PACK_PIPED_MAX */
};

/*
 * If a pack comes through @fd, reads it and keeps it under @word. Otherwise it
 * gives NULL, and has taken nothing out of @fd, which must be blocking. It waits
 * for a writer's data, but not for a writer.
 */
const struct pack_pipe *pack_pipe_take(int fd, const char *word);
/* What was kept under @word, or NULL. */
const struct pack_pipe *pack_pipe_find(const char *word);

#endif
