// SPDX-License-Identifier: MIT
#include "lib/unwind/stack.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whatever the limit, the kernel keeps this much free for the stack. */
#define MAIN_STACK_MAX (UINT64_C(128) << 20)

struct htally_span htally_stack_of_main(void)
{
	/* The kernel puts the program's name at the very top. */
	const uintptr_t top = getauxval(AT_EXECFN);
	struct rlimit limit;

	if (getrlimit(RLIMIT_STACK, &limit))
		limit.rlim_cur = 0;
	return (struct htally_span){
		htally_sub_saturating(top + HTALLY_PAGE_MIN,
				      MIN_OF(limit.rlim_cur, MAIN_STACK_MAX)),
		top,
	};
}

/*
 * The kernel copies the new mask in before it looks at how to apply it. Given
 * no valid way, the call changes nothing, and fails with EFAULT or EINVAL.
 */
static bool kernel_can_read(uintptr_t address)
{
	const int saved = errno;
	const bool readable = syscall(SYS_rt_sigprocmask, -1, address, NULL,
				      sizeof(uint64_t)) &&
			      errno == EINVAL;

	errno = saved;
	return readable;
}

static bool probe(struct htally_stack *stack, uintptr_t address, uint32_t size)
{
	const struct htally_span pages = {
		address & -(uintptr_t)HTALLY_PAGE_MIN,
		htally_align(address + size, HTALLY_PAGE_MIN),
	};

	if (!htally_span_holds(pages, address, size))
		return false;
	for (uintptr_t at = pages.low; at < pages.high; at += HTALLY_PAGE_MIN) {
		if (!htally_span_holds(stack->window, at, HTALLY_PAGE_MIN) &&
		    !kernel_can_read(at))
			return false;
	}
	if (!htally_span_holds(stack->window, pages.low, 0))
		stack->window.low = pages.low;
	stack->window.high = pages.high;
	return true;
}

bool htally_stack_move(struct htally_stack *stack, uintptr_t address,
		       uint32_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(stack->known); i++) {
		if (htally_span_holds(stack->known[i], address, size)) {
			stack->window = stack->known[i];
			return true;
		}
	}
	return stack->probe && probe(stack, address, size);
}

__reads_stack bool htally_stack_read(struct htally_stack *stack,
				     uintptr_t address, uint64_t *value)
{
	if (address % sizeof(*value) ||
	    !htally_stack_reach(stack, address, sizeof(*value)))
		return false;
	*value = *(const uint64_t *)address;
	return true;
}
