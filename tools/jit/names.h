/* SPDX-License-Identifier: MIT */
/* Names for a recording's addresses in no module, from its process's perf map. */
#ifndef HTALLY_TOOLS_JIT_NAMES_H
#define HTALLY_TOOLS_JIT_NAMES_H

#include <sys/types.h>

#include "tools/jit/claims.h"

#define JIT_WARNINGS_MAX 3

/* It starts zeroed. */
struct jit_names {
	struct jit_claims claims; /* for jit_claims_at() */
	bool mapped;		  /* a map was read */
	/* It is V8's, and lacks --interpreted-frames-native-stack. */
	bool lacks_interpreted;
	char *warnings[JIT_WARNINGS_MAX];
	size_t warning_count;
	struct map_words version; /* of the recording that all this is for */
};

/*
 * Reads the map, unless it has done so for the same state of the recording.
 * Returns whether it did. @pid is the live host, or 0.
 */
bool jit_names_update(struct jit_names *names,
		      const struct htally_recording *recording, pid_t pid);
void jit_names_free(struct jit_names *names);

#endif
