/* SPDX-License-Identifier: MIT */
/* Keeps a view of the heap from having a nested space's bytes twice. */
#ifndef HTALLY_TOOLS_PROFILE_NESTED_H
#define HTALLY_TOOLS_PROFILE_NESTED_H

#include "tools/profile/exact.h"

/* Whether any space is inside another. */
bool nested_any(const struct htally_recording *recording);
/*
 * Takes what each nested space shows out of the purposes that it lives in. The
 * pools must be settled, and each purpose's shares be in its own.
 */
void nested_deduct(struct heap *heap, const struct exact *exact);

#endif
