/* SPDX-License-Identifier: MIT */
/* From an address to functions, inlined ones too, and lines, through DWARF. */
#ifndef HTALLY_TOOLS_PROFILE_DEBUGINFO_H
#define HTALLY_TOOLS_PROFILE_DEBUGINFO_H

#include "tools/profile/object.h"

/* Inlining deeper than this shows as the function at this depth. */
#define DEBUGINFO_SCOPES 256

/* Its strings last until debuginfo_close(). Any of them may be NULL. */
struct debuginfo_scope {
	const char *name;
	const char *linkage_name;
	const char *qualified; /* with its scopes, if the last is not mangled */
	const char *folder;    /* that a relative file is in */
	const char *file;
	uint32_t line;
};

struct debuginfo;

/* Both must outlast it. @shared is dwz's shared file, or is closed. */
struct debuginfo *debuginfo_open(const struct object *object,
				 const struct object *shared);
/* What it could not read so far, in words that follow a path; or NULL. */
const char *debuginfo_problem(const struct debuginfo *info);
void debuginfo_close(struct debuginfo *info);

/* Fills @scopes, the real function first. Returns how many there are. */
size_t debuginfo_find(struct debuginfo *info, uint64_t address,
		      struct debuginfo_scope scopes[DEBUGINFO_SCOPES]);

#endif
