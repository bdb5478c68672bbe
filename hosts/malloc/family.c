// SPDX-License-Identifier: MIT
/*
 * The malloc family. A fast path is one test and a jump through the route, so
 * it costs the same whether we are starting, counting or idle.
 */
#include "hosts/malloc/allocator.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define slow_path __attribute__((noinline))

/* Not every libc declares it. */
void *pvalloc(size_t size);

slow_path void *malloc_slowly(size_t size, const void *caller)
{
	thread_undo(size, caller);
	return thread_offer(route.malloc(size), size, caller);
}

PRELOAD_EXPORT void *malloc(size_t size)
{
	return allocate(size);
}

static slow_path void *calloc_slowly(size_t count, size_t size,
				     const void *caller)
{
	size_t bytes;

	thread_undo(count * size, caller);
	if (__builtin_mul_overflow(count, size, &bytes))
		bytes = SIZE_MAX;
	return thread_offer(route.calloc(count, size), bytes, caller);
}

PRELOAD_EXPORT void *calloc(size_t count, size_t size)
{
	if (thread_due(count * size))
		return calloc_slowly(count, size, CALLER);
	return route.calloc(count, size);
}

/* Counted first: the profile may look at the counters as the sample ends. */
slow_path void free_slowly(void *block)
{
	bool sampled;

	if (!block || !preload_tally) {
		route.free(block);
		return;
	}
	uncount_block(block);
	sampled = htally_move_note(preload_latest, block, NULL);
	next.route.free(block);
	if (sampled)
		thread_poll(HTALLY_SAMPLE_DEFAULT);
}

PRELOAD_EXPORT void free(void *block)
{
	release(block);
}

always_inline void *offer(void *block, size_t size, const void *caller)
{
	if (!thread_due(size))
		return block;
	thread_undo(size, caller);
	return thread_offer(block, size, caller);
}

/*
 * A sample must leave its address before another thread can be given that, but
 * must stay if realloc() fails. So it waits at an address that no block has.
 */
slow_path void *realloc_sampled(void *old, size_t size, const void *caller)
{
	const void *parked = (char *)old + 1;
	const bool sampled =
		preload_tally && htally_move_note(preload_latest, old, parked);
	void *block;

	self.caller = caller;
	self.offering = true;
	block = route.realloc(old, size);
	if (sampled)
		htally_move_note(preload_latest, parked,
				 !block && size ? old : NULL);
	self.offering = false;
	if (!block)
		return thread_fail(size, caller);
	return offer(block, size, caller);
}

slow_path void *realloc_slowly(void *old, size_t size, const void *caller)
{
	thread_undo(size, caller);
	return thread_offer(route.realloc(old, size), size, caller);
}

PRELOAD_EXPORT void *realloc(void *block, size_t size)
{
	return reallocate(block, size);
}

void *adopt(void *block, size_t size, const void *caller)
{
	if (!block)
		return errno == ENOMEM ? thread_fail(size, caller) : NULL;
	count_block(block, caller);
	return offer(block, size, caller);
}

void *allocate_aligned(size_t alignment, size_t size, const void *caller)
{
	if (!allocator_ready())
		return refuse();
	return adopt(next.memalign(alignment, size), size, caller);
}

PRELOAD_EXPORT void *memalign(size_t alignment, size_t size)
{
	return allocate_aligned(alignment, size, CALLER);
}

PRELOAD_EXPORT void *valloc(size_t size)
{
	return allocate_aligned((size_t)getpagesize(), size, CALLER);
}

PRELOAD_EXPORT void *pvalloc(size_t size)
{
	const size_t page = (size_t)getpagesize();

	if (size > SIZE_MAX - page)
		return refuse();
	return allocate_aligned(page, (size + page - 1) & -page, CALLER);
}

PRELOAD_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	if (!allocator_ready())
		return refuse();
	return adopt(next.aligned_alloc(alignment, size), size, CALLER);
}

PRELOAD_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	const int err = allocator_ready() ?
				next.posix_memalign(block, alignment, size) :
				ENOMEM;

	if (!err)
		adopt(*block, size, CALLER);
	else if (err == ENOMEM)
		thread_fail(size, CALLER);
	return err;
}
