/* SPDX-License-Identifier: MIT */
/* The memory that a walk may read, other than unwind data. */
#ifndef HTALLY_LIB_UNWIND_STACK_H
#define HTALLY_LIB_UNWIND_STACK_H

#include "lib/unwind/arch.h"
#include "lib/unwind/image.h"

struct htally_stack {
	struct htally_span window; /* where the last read was */
	struct htally_span known[3];
	bool probe;
};

/* Where the first thread's stack may grow. Makes a system call. */
struct htally_span htally_stack_of_main(void);

/* Moves the window over the @size bytes at @address, if they may be read. */
bool htally_stack_move(struct htally_stack *stack, uintptr_t address,
		       uint32_t size);

static inline bool htally_stack_reach(struct htally_stack *stack,
				      uintptr_t address, uint32_t size)
{
	return likely(htally_span_holds(stack->window, address, size)) ||
	       htally_stack_move(stack, address, size);
}

/* For the frames to come. It can't fault, wherever it points. */
static inline void htally_stack_prefetch(uintptr_t sp)
{
	__builtin_prefetch((const void *)(sp + 4096));
	__builtin_prefetch((const void *)(sp + 4096 + 64));
}

/* False if the word is out of bounds or misaligned. */
bool htally_stack_read(struct htally_stack *stack, uintptr_t address,
		       uint64_t *value);

#endif
