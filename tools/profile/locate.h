/* SPDX-License-Identifier: MIT */
/* Finding the files of a module, on this machine only, and proving them its own. */
#ifndef HTALLY_TOOLS_PROFILE_LOCATE_H
#define HTALLY_TOOLS_PROFILE_LOCATE_H

#include <sys/types.h>

#include <heaptally/sampled.h>

#include "tools/profile/object.h"

/*
 * Opens the module's own file and, if that has no DWARF, its debug file. Either
 * may stay closed. @pid is the live host, or 0. Returns NULL if one was found,
 * or else what is wrong with the file at the module's path, to be freed.
 */
char *locate_module(const struct htally_module *module, pid_t pid,
		    struct object *own, struct object *debug);

#endif
