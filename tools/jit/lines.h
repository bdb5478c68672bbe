/* SPDX-License-Identifier: MIT */
/*
 * The lines of a perf map: "START SIZE TEXT", with both numbers in hexadecimal.
 * One line is held at a time, so a map of any size takes the same memory.
 */
#ifndef HTALLY_TOOLS_JIT_LINES_H
#define HTALLY_TOOLS_JIT_LINES_H

#include <stdio.h>

#include "lib/compiler.h"

/* The rest of a longer one is dropped. */
#define JIT_LINE_MAX 8192

/* Set the first three, and zero the rest. */
struct jit_lines {
	FILE *file;
	uint64_t left; /* bytes to read: a live runtime goes on writing */
	bool finished; /* so a last line with no newline was not cut short */

	uint64_t start;
	uint64_t end;
	const char *text;

	uint64_t bad; /* lines that were none, and not blank */
	char buf[JIT_LINE_MAX + sizeof("...")];
};

/* Sets start, end and text to the next entry's. False at the end. */
bool jit_lines_next(struct jit_lines *lines);

#endif
