// SPDX-License-Identifier: MIT
/* Built by the tests in many ways. They find its lines by their comments. */
#include <stddef.h>

#ifndef OUTER
#define OUTER outer
#endif

#define INLINE static inline __attribute__((always_inline))

void work(void *(*allocate)(size_t));

static void *volatile sink;

#ifdef DROPPED
/* Long enough that, moved to address 0 by the linker, it covers the real code. */
__attribute__((visibility("hidden"))) void dropped(void);

void dropped(void)
{
#define TEN(x) x x x x x x x x x x
	TEN(TEN(TEN(sink = 0;)))
	TEN(TEN(TEN(sink = 0;)))
}
#endif

INLINE void inner(void *(*allocate)(size_t))
{
	sink = allocate(4242); /* line of inner */
}

INLINE void middle(void *(*allocate)(size_t))
{
	inner(allocate); /* line of middle */
	sink = 0;
}

static __attribute__((noinline)) void OUTER(void *(*allocate)(size_t))
{
	middle(allocate); /* line of outer */
	sink = 0;
}

void work(void *(*allocate)(size_t))
{
	OUTER(allocate); /* line of work */
	sink = 0;
}
