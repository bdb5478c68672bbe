/* SPDX-License-Identifier: MIT */
/*
 * From several TARGETs to their recordings. There may be thousands, so each is
 * opened with no history or profile, and commands load them in turn.
 */
#ifndef HTALLY_TOOLS_TARGET_SET_H
#define HTALLY_TOOLS_TARGET_SET_H

#include "tools/target/find.h"

/*
 * A folder stands for the recordings in it. The oldest host comes first.
 * Returns 0, or says why not and returns 1 with @set empty.
 */
int targets_open(struct targets *set, char *const *words, size_t count);

#endif
