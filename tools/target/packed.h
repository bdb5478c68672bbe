/* SPDX-License-Identifier: MIT */
/*
 * Packs as TARGETs. FILE is all of a pack, and FILE:PID one recording in it. If
 * several have that id, as after an exec, they are FILE:PID.1, FILE:PID.2...
 */
#ifndef HTALLY_TOOLS_TARGET_PACKED_H
#define HTALLY_TOOLS_TARGET_PACKED_H

#include "tools/target/find.h"

/* Whether @word is a pack, or a part of one. A file of that very name wins. */
bool packed_is(const char *word);

/* These return 0, or say why not and return 1. This one opens with load 0. */
int packed_add(struct targets *set, const char *word);
/* If @word stands for several recordings, it says how to name one. */
int packed_open(struct target *target, const char *word, uint32_t load);

#endif
