/* SPDX-License-Identifier: MIT */
/* The fast paths of allocation sampling. Nothing first named here is API. */
#ifndef HEAPTALLY_ALLOC_INLINE_H
#define HEAPTALLY_ALLOC_INLINE_H

#include <heaptally/alloc.h>

HTALLY_BEGIN_DECLS

/*
 * An instance begins with a count of live samples for each index.
 * Neighbouring objects share one, so frees find it in the cache.
 */
#define HTALLY_FILTER_SIZE 65536
#define HTALLY_FILTER_INDEX(address) ((uint16_t)((uintptr_t)(address) >> 8))

/* Left to itself, gcc takes three more instructions for the two tests below. */
#if defined(__x86_64__) && defined(__LP64__) &&                                \
	defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(__CHECKER__)
#define HTALLY_FLAG_OUTPUTS 1
#endif

/* The host's hand-over of the object orders this after its sample. */
static inline bool htally_filter_test(const uint16_t *counts,
				      const void *address)
{
	const uint16_t *count = &counts[HTALLY_FILTER_INDEX(address)];
	bool any;

#ifdef HTALLY_FLAG_OUTPUTS
	__asm__ __volatile__("cmpw $0, %1" : "=@ccnz"(any) : "m"(*count));
#else
	any = __atomic_load_n(count, __ATOMIC_RELAXED) != 0;
#endif
	return any;
}

HTALLY_INLINE bool htally_maybe_sampled(const struct htally *tally,
					const void *address)
{
	return htally_filter_test((const uint16_t *)(const void *)tally,
				  address);
}

HTALLY_INLINE void htally_free_note(struct htally *tally, const void *address)
{
	if (__builtin_expect(htally_maybe_sampled(tally, address), 0))
		htally_move_note(tally, address, NULL);
}

HTALLY_INLINE bool htally_alloc_due(struct htally_thread *thread, size_t size)
{
	uint64_t *left = &thread->gaps[HTALLY_STREAM_ALL].left;
	bool due;

#ifdef HTALLY_FLAG_OUTPUTS
	__asm__("subq %2, %0" : "+m"(*left), "=@ccc"(due) : "er"(size));
#else
	due = __builtin_sub_overflow(*left, size, left);
#endif
	return __builtin_expect(due, 0);
}

#undef HTALLY_FLAG_OUTPUTS

/*
 * Stacks start in the host, so htally_alloc_note() has no frame of its own at
 * any optimization level; or else, as a real symbol, it names its caller.
 */
#ifdef HTALLY_REAL_SYMBOLS
#define HTALLY_FRAMELESS
#define HTALLY_CALLER __builtin_return_address(0)
#else
#define HTALLY_FRAMELESS __attribute__((__always_inline__))
#define HTALLY_CALLER NULL
#endif

HTALLY_FRAMELESS
HTALLY_INLINE void htally_alloc_note(struct htally_thread *thread,
				     void *address, size_t size,
				     struct htally_purpose *purpose,
				     uint32_t type)
{
	if (htally_alloc_due(thread, size)) {
		const struct htally_allocation allocation = { address, size,
							      purpose, type,
							      HTALLY_CALLER };

		htally_alloc_sample(thread, &allocation);
	}
}

#undef HTALLY_FRAMELESS
#undef HTALLY_CALLER

HTALLY_INLINE char *htally_bump_arm(struct htally_bump *bump, char *cursor,
				    char *end)
{
	bump->armed_at = cursor;
	return bump->gap.left < (uint64_t)(end - cursor) ?
		       cursor + bump->gap.left :
		       end;
}

HTALLY_INLINE void htally_bump_disarm(struct htally_bump *bump,
				      const char *cursor)
{
	if (bump->armed_at)
		bump->gap.left -= (uint64_t)(cursor - bump->armed_at);
	bump->armed_at = NULL;
}

HTALLY_END_DECLS

#endif
