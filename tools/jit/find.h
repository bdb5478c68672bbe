/* SPDX-License-Identifier: MIT */
/*
 * Finding a process's perf-PID.map. Nothing in one says whose it is, ids repeat,
 * and anyone may write to /tmp. So its owner and its time must fit the process.
 */
#ifndef HTALLY_TOOLS_JIT_FIND_H
#define HTALLY_TOOLS_JIT_FIND_H

#include <stdio.h>
#include <sys/types.h>

#include "export/read/reader.h"

#define JIT_MAP_MAX (UINT64_C(4) << 30)

/* The caller closes the file, and frees the strings. */
struct jit_map {
	FILE *file; /* NULL if none fits */
	char *path;
	uint64_t size;
	char *refusal; /* why the first that was there does not fit; or NULL */
};

/* @pid is the live host, or 0. */
struct jit_map jit_map_find(const struct htally_recording *recording,
			    pid_t pid);

#endif
