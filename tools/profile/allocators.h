/* SPDX-License-Identifier: MIT */
/*
 * Which frames only allocate for others, and so can't be a holder.
 *
 * The answer rests on a frame's names, its source file, its module's path and
 * the environment. No file is read, so it is the same without the binaries.
 */
#ifndef HTALLY_TOOLS_PROFILE_ALLOCATORS_H
#define HTALLY_TOOLS_PROFILE_ALLOCATORS_H

#include "tools/profile/symbols.h"

enum frame_role {
	ROLE_PROGRAM,
	/*
	 * Like NumPy or libz. In a stack that has a script's frames, the script
	 * that called it is to blame. In any other it is as the program's.
	 */
	ROLE_INSTALLED,
	/* Like std::vector: what it calls may be the program's again. */
	ROLE_LIBRARY,
	/* Like palloc(): what it calls is the allocator's too, named or not. */
	ROLE_ALLOCATOR,
};

/* @module is a path; or NULL for a frame in none, such as an interpreter's. */
enum frame_role frame_role(const struct symbol *symbol, const char *module);
/* Whether a perf map's entry is a runtime's own glue, and no script's function. */
bool frame_is_stub(const struct symbol *symbol);

#endif
