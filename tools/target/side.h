/* SPDX-License-Identifier: MIT */
/* One side of a comparison: a TARGET, or saved output of cat. */
#ifndef HTALLY_TOOLS_TARGET_SIDE_H
#define HTALLY_TOOLS_TARGET_SIDE_H

#include "tools/target/rows.h"
#include "tools/target/target.h"

/* It starts as { .target.fd = -1 }. */
struct side {
	struct rows rows;
	struct target target; /* has no recording if the side is saved text */
};

/* These return 0, or say why not and return 1. "-" is standard input. */
int side_read(struct side *side, const char *word);
int side_rows(struct rows *rows, const struct target *target);
int side_rows_of(struct rows *rows, const struct htally_snapshot *snap,
		 const char *name);
void side_free(struct side *side);

#endif
