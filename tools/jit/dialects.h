/* SPDX-License-Identifier: MIT */
/*
 * What each runtime writes as an entry's text:
 *
 *   V8         JS:*fill /srv/app.js:5:19
 *   CPython    py::Cache.fill:/srv/app.py
 *   HotSpot    void app.Cache.fill(int)
 *
 * Any other text is a name as it stands.
 */
#ifndef HTALLY_TOOLS_JIT_DIALECTS_H
#define HTALLY_TOOLS_JIT_DIALECTS_H

#include "lib/compiler.h"

/* It is the same for all tiers of one function. */
struct jit_function {
	char *name; /* never empty */
	char *file; /* "" if unknown */
	uint32_t line;
};

/* @text is not empty. Both strings are to be freed. */
struct jit_function jit_function_of(const char *text);

/* Whether V8 wrote it for a function that it interprets. */
bool jit_is_bytecode(const char *text);
/* Or for one that its optimizer compiled, with others inlined perhaps. */
bool jit_is_optimized(const char *text);

#endif
