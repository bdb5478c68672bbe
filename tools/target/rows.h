/* SPDX-License-Identifier: MIT */
/* The live values in a text snapshot, such as saved output of cat. */
#ifndef HTALLY_TOOLS_TARGET_ROWS_H
#define HTALLY_TOOLS_TARGET_ROWS_H

#include <stdio.h>

#include <heaptally/snapshot.h>

#include "lib/error.h"

#define ROWS_SIGNATURE "heaptally - version: "

struct row {
	const char *kind;
	char *space; /* both as printed, with their escapes */
	char *name;
	int64_t live;
	uint64_t unit_bytes; /* 0 for a gauge */
};

struct rows {
	struct row *items; /* sorted by row_compare() */
	size_t count;
};

/* From a log, reads the last snapshot. Trusts nothing. Returns 0 or -errno. */
int rows_read(struct rows *rows, FILE *file, const struct htally_error *error);
void rows_free(struct rows *rows);

/* The live value of the row that counts the same as @row; or 0. */
int64_t rows_live(const struct rows *rows, const struct htally_row *row);

/* For qsort(). 0 means that two rows count the same thing. */
int row_compare(const void *left, const void *right);

#endif
