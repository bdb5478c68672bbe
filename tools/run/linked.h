/* SPDX-License-Identifier: MIT */
/*
 * A recorded program, and the libraries that it starts with: those in which a
 * preload looks for its runtime. Files are only read; `ldd` may run their code.
 */
#ifndef HTALLY_TOOLS_RUN_LINKED_H
#define HTALLY_TOOLS_RUN_LINKED_H

#include <heaptally/recording.h>

#include "tools/profile/object.h"

struct linked {
	struct object
		*objects; /* in the loader's order, so the program is first */
	size_t count;
};

/* Leaves out those that it can't find. A loaded profile helps it to. */
void linked_open(struct linked *linked,
		 const struct htally_recording *recording);
void linked_close(struct linked *linked);
/* The first that exports @name, or NULL. */
const struct object *linked_find(const struct linked *linked, const char *name);

bool linked_exports(const struct object *object, const char *name);
/* The value of an exported constant of 64 bits; or 0. */
uint64_t linked_constant(const struct object *object, const char *name);

#endif
