/* SPDX-License-Identifier: MIT */
/*
 * Standard output, or -o FILE. A regular file is replaced in one step or not
 * at all. A link is followed; a device or FIFO is written in place.
 */
#ifndef HTALLY_TOOLS_UTIL_OUTPUT_H
#define HTALLY_TOOLS_UTIL_OUTPUT_H

#include <stdio.h>

#include "lib/draft.h"

/* The output is a recording: it is private, and may replace another. */
#define OUTPUT_RECORDING 0x1u
/* Say nothing of a failure. */
#define OUTPUT_QUIET 0x2u
/* The output is a pack: it is private, and may replace another pack. */
#define OUTPUT_PACK 0x4u

/* It must not move while it is open. */
struct output {
	FILE *file; /* has no fileno(); flush it before using fd */
	int fd;
	const char *name;
	uint32_t flags;
	int error; /* the first from file */
	bool replaces;
	char *target; /* what it replaces, past any links */
	struct htally_draft draft;
};

/* Notes that @fd is an input, which no later output may replace. */
void output_spare(int fd);
void output_spare_file(const struct stat *file);
/* @path is NULL or "-" for standard output. Returns 0, or says why not and 1. */
int output_open(struct output *out, const char *path, uint32_t flags);
/*
 * Puts the output in place, unless @error is not 0: the negative errno of a
 * write to fd. Returns 0, or says why not and returns 1.
 */
int output_close(struct output *out, int error);
/* Closes in silence, and leaves any old file as it was. */
void output_discard(struct output *out);

#endif
