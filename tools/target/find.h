/* SPDX-License-Identifier: MIT */
/* Finding recordings: in the folder of record=auto, and through /proc. */
#ifndef HTALLY_TOOLS_TARGET_FIND_H
#define HTALLY_TOOLS_TARGET_FIND_H

#include <dirent.h>

#include "tools/target/target.h"

/* Leave out hosts that are gone. */
#define FIND_LIVE 0x1u
/* Count what can't be read, but say nothing of it. */
#define FIND_QUIET 0x2u

/* Each file is there once. The oldest host comes first. */
struct targets {
	struct target *items;
	size_t count;
	size_t failures; /* folders and recordings that could not be read */
};

/* With HEAPTALLY_DIR set, looks only there. @load is HTALLY_LOAD_* flags. */
void find_all(struct targets *found, uint32_t load, uint32_t flags);
/* The live instances of @pid; if there are none, all else that had its id. */
void find_pid(struct targets *found, pid_t pid);
void targets_sort(struct targets *found);
void targets_free(struct targets *found);

/*
 * Opens the folder of record=auto, and puts its name in @path. Returns 0, with
 * NULL in @dir if there is none; or says why not and returns 1.
 */
int find_open_folder(DIR **dir, char *path, size_t size);

#endif
