/* SPDX-License-Identifier: MIT */
/* Folded stacks: "root;caller;leaf BYTES", as flame graph tools read them. */
#ifndef HTALLY_TOOLS_PROFILE_FOLDED_H
#define HTALLY_TOOLS_PROFILE_FOLDED_H

#include "tools/profile/holders.h"

/* Start from a zeroed struct. */
struct folder {
	struct map names;
	char *line;
	size_t room;
};

/* Writes a holder's stack, under any label, less the weight and the newline. */
void folder_write(struct folder *folder, FILE *file,
		  const struct holders *holders, const struct holder *holder);
void folder_free(struct folder *folder);

#endif
