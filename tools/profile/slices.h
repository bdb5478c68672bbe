/* SPDX-License-Identifier: MIT */
/*
 * A heap by label. Its sites are made to agree with the counters first, and only
 * then divided, so that the labels of a holder add up to what it has without them.
 */
#ifndef HTALLY_TOOLS_PROFILE_SLICES_H
#define HTALLY_TOOLS_PROFILE_SLICES_H

#include "tools/profile/heap.h"

/* Replaces each share by one for each of its labels. @moment may be NULL. */
void slices_split(struct heap *heap,
		  const struct htally_loaded_profile *profile,
		  enum htally_view view, const struct htally_moment *moment);

/* Whether any two sites or slices differ in their labels. */
bool slices_differ(const struct htally_recording *recording);

#endif
