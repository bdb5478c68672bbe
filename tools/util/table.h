/* SPDX-License-Identifier: MIT */
/* Aligned columns, safe for a terminal. */
#ifndef HTALLY_TOOLS_UTIL_TABLE_H
#define HTALLY_TOOLS_UTIL_TABLE_H

#include <stdio.h>

#include "lib/compiler.h"

struct table {
	const char *align; /* 'l' or 'r' for each column */
	char **cells;
	size_t count;
};

/* Cells come row by row. Spaces become \040, except in the last column. */
void table_add(struct table *table, const char *fmt, ...) __printf(2, 3);
/* Prints the table, and frees its cells. */
void table_finish(struct table *table, FILE *file);

#endif
