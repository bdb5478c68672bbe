/* SPDX-License-Identifier: MIT */
/*
 * Which named functions end by jumping to one with no name.
 *
 * A tail call leaves no frame. So in a stripped nginx, ngx_palloc() is on no
 * stack, and only its jump tells that the nameless helper is an allocator's.
 */
#ifndef HTALLY_TOOLS_PROFILE_TAILS_H
#define HTALLY_TOOLS_PROFILE_TAILS_H

#include "tools/profile/object.h"

/* In a nameless frame's system name: "x+0x1a2b from f or g". */
#define TAILS_FIRST " from "
#define TAILS_NEXT " or "

/* Of one object. It starts zeroed. */
struct tails {
	bool read;
	struct spans
		targets; /* each value is the address of the jump's function */
};

/* "", or those that jump to the function at @address, as above. To be freed. */
char *tails_find(struct tails *tails, struct object *object, uint64_t address);
void tails_free(struct tails *tails);

#endif
