/* SPDX-License-Identifier: MIT */
/* What <heaptally/ahead.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_AHEAD_H
#define HEAPTALLY_DISABLED_AHEAD_H

HTALLY_BEGIN_DECLS

HTALLY_API uint64_t htally_alloc_leeway(const struct htally_thread *thread)
{
	(void)thread;
	return UINT64_MAX;
}

HTALLY_API void htally_alloc_undo(struct htally_thread *thread, size_t size)
{
	(void)thread, (void)size;
}

HTALLY_API uint64_t htally_alloc_ahead(const struct htally_thread *thread)
{
	(void)thread;
	return UINT64_MAX;
}

HTALLY_API const struct htally_filter *
htally_filter_of(const struct htally *tally)
{
	(void)tally;
	return HTALLY_HANDLE(const struct htally_filter);
}

HTALLY_API bool htally_filter_has(const struct htally_filter *filter,
				  const void *address)
{
	(void)filter, (void)address;
	return false;
}

HTALLY_END_DECLS

#endif
