/* SPDX-License-Identifier: MIT */
/* What a live host has of a module, whatever has become of its path. */
#ifndef HTALLY_TOOLS_PROFILE_LIVE_H
#define HTALLY_TOOLS_PROFILE_LIVE_H

#include <sys/types.h>

#include <heaptally/sampled.h>

#include "lib/compiler.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	char *path; /* to be freed; it may end in " (deleted)" */
};

/* Finds the mapping of a file that holds @address. */
bool live_mapping(pid_t pid, uint64_t address, struct mapping *mapping);
/*
 * Copies a module's segments from the host's memory to their places in a new
 * file, which has no sections. Returns its descriptor, or -1. This needs the
 * right to trace the host, but does not stop it.
 */
int live_copy(pid_t pid, const struct htally_module *module);

#endif
