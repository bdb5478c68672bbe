/* SPDX-License-Identifier: MIT */
/* Naming every address of the recordings that go into a pack. */
#ifndef HTALLY_TOOLS_PACK_NAMING_H
#define HTALLY_TOOLS_PACK_NAMING_H

#include "tools/pack/bytes.h"
#include "tools/profile/profile.h"

/* Set @symbols, and zero the rest. */
struct naming {
	struct symbols *symbols;
	struct map binaries;
	size_t warnings;	/* those of @symbols that have a binary */
	struct bytes processes; /* those with generated code, encoded */
	size_t process_count;
};

/* Appends to @modules as pack_member_encode() wants it. */
void naming_add(struct naming *naming, const struct htally_recording *recording,
		pid_t pid, struct bytes *modules);
/* The block that names.c reads. */
void naming_encode(const struct naming *naming, struct bytes *block);
/* All but its symbols. */
void naming_free(struct naming *naming);

#endif
