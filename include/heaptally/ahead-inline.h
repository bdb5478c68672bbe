/* SPDX-License-Identifier: MIT */
/* The inline functions of ahead.h. Nothing first named here is API. */
#ifndef HEAPTALLY_AHEAD_INLINE_H
#define HEAPTALLY_AHEAD_INLINE_H

#include <heaptally/ahead.h>

HTALLY_BEGIN_DECLS

HTALLY_INLINE uint64_t htally_alloc_leeway(const struct htally_thread *thread)
{
	return thread->gaps[HTALLY_STREAM_ALL].left;
}

HTALLY_INLINE void htally_alloc_undo(struct htally_thread *thread, size_t size)
{
	thread->gaps[HTALLY_STREAM_ALL].left += size;
}

HTALLY_INLINE uint64_t htally_alloc_ahead(const struct htally_thread *thread)
{
	const struct htally_gap *gap = &thread->gaps[HTALLY_STREAM_ALL];

	return gap->distance ? gap->left + gap->beyond : UINT64_MAX;
}

HTALLY_INLINE const struct htally_filter *
htally_filter_of(const struct htally *tally)
{
	return (const struct htally_filter *)(const void *)tally;
}

HTALLY_INLINE bool htally_filter_has(const struct htally_filter *filter,
				     const void *address)
{
	return htally_filter_test(filter->counts, address);
}

HTALLY_END_DECLS

#endif
