/* SPDX-License-Identifier: MIT */
/* Words that tell a stack from others whose rows would look the same. */
#ifndef HTALLY_TOOLS_TOP_HINTS_H
#define HTALLY_TOOLS_TOP_HINTS_H

#include "tools/top/stacks.h"

/*
 * Names the first difference of @stack from each of its @rivals, as in
 * "via main.c:12". It is "" if they only go on where @stack ends. Free it.
 */
char *hint_for(const struct stack *stack, const struct stack *const *rivals,
	       size_t count);

#endif
