/* SPDX-License-Identifier: MIT */
/* Finding the files of a module, on this machine only, and proving them its own. */
#ifndef HTALLY_TOOLS_PROFILE_LOCATE_H
#define HTALLY_TOOLS_PROFILE_LOCATE_H

#include <sys/types.h>

#include <heaptally/sampled.h>

#include "tools/profile/object.h"

/* Any of them may stay closed. */
struct module_files {
	struct object own;
	struct object debug;  /* if the first has no DWARF */
	struct object shared; /* DWARF that dwz took out of several files */
	struct object mini;   /* the symbols in the first's .gnu_debugdata */
};

/*
 * Opens a module's files. @pid is the live host, or 0. Returns NULL, or what is
 * wrong, in words that follow the module's path and are to be freed. Sets
 * @dwarf to the file whose DWARF is whole and ready for libdw, or NULL.
 */
char *locate_module(const struct htally_module *module, pid_t pid,
		    struct module_files *files, const struct object **dwarf);
void module_files_close(struct module_files *files);
bool module_files_rewritten(const struct module_files *files);
/* As object_symbol(), from whichever of them has it. */
const char *module_files_symbol(struct module_files *files, uint64_t address);

#endif
