/* SPDX-License-Identifier: MIT */
/* Two heap profiles side by side. Stacks match by name, not by address. */
#ifndef HTALLY_TOOLS_PROFILE_COMPARE_H
#define HTALLY_TOOLS_PROFILE_COMPARE_H

#include "tools/profile/choices.h"
#include "tools/target/target.h"

enum compare_style {
	COMPARE_CHANGED, /* a table, the surest change first */
	COMPARE_ALL,	 /* with unchanged holders too */
	COMPARE_FOLDED,	 /* "STACK BYTES-IN-A BYTES-IN-B" */
};

struct compared {
	const struct target *target;
	const struct htally_moment *moment; /* or NULL */
};

/* Compares two @sides. Warnings go to standard error. */
void profile_compare(FILE *file, const struct compared *sides,
		     const struct choices *choices, enum compare_style style);

#endif
