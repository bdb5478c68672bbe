/* SPDX-License-Identifier: MIT */
/*
 * The places where an ELF file may be. A file is taken only if it proves to be
 * the one wanted, so a guess costs nothing but time. Once one has been found,
 * these calls do nothing.
 */
#ifndef HTALLY_TOOLS_PROFILE_SEARCH_H
#define HTALLY_TOOLS_PROFILE_SEARCH_H

#include <sys/types.h>

#include "tools/profile/object.h"

enum search_kind {
	SEARCH_BINARY,
	SEARCH_DWARF,
	SEARCH_SYMBOLS, /* a debug file that has only a symbol table */
};

struct search {
	enum search_kind kind;
	/* Where it was, or its binary. The second may be "". */
	const char *paths[2];
	const char *build_id;
	/* With no build id, a binary has these two and a debug file the next. */
	uint64_t size;
	uint64_t mtime_ns;
	const char *link; /* from the binary's .gnu_debuglink; or NULL */
	GElf_Word link_crc;
	pid_t pid; /* the live host, or 0 */
	struct object *found;
};

/* Returns 0, the error from opening it, or -ESTALE for another build. */
int search_path(struct search *search, const char *fmt, ...) __printf(2, 3);
/* Tries each entry of @folder whose name starts with @start. */
void search_entries(struct search *search, const char *folder,
		    const char *start);
/* HEAPTALLY_DEBUG_PATH, the system's debug folder and debuginfod's cache. */
void search_folders(struct search *search);

#endif
