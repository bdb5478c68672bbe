/* SPDX-License-Identifier: MIT */
/* What a forked child's counters began with, and how much of that is left. */
#ifndef HTALLY_TOOLS_PROFILE_INHERITED_H
#define HTALLY_TOOLS_PROFILE_INHERITED_H

#include "tools/profile/heap.h"

/* Of row @id; 0 in a process that began with nothing. */
double inherited_bytes(const struct htally_recording *recording, uint32_t id);
/* Of all rows, but for those of nested spaces. */
double inherited_total(const struct htally_recording *recording);

/*
 * Moves what is inherited from pool->exact to pool->inherited, so that @shares,
 * which are all since the fork, are scaled to the rest.
 */
void inherited_split(const struct htally_recording *recording, uint32_t id,
		     enum htally_view view, struct pool *pool,
		     struct share *shares, size_t count);

#endif
