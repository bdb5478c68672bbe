/* SPDX-License-Identifier: MIT */
/*
 * For a host that wraps another's allocator, and so must plan around the
 * sampler: to count many objects down at once, to get ready for a sample, or to
 * be called before there is an instance. Most hosts need only <heaptally/alloc.h>.
 */
#ifndef HEAPTALLY_AHEAD_H
#define HEAPTALLY_AHEAD_H

#include <heaptally/alloc.h>

HTALLY_BEGIN_DECLS

/*
 * Where an instance may have live samples. A zeroed one has none, and can stand
 * in until there is an instance. Its fields are not API.
 */
struct htally_filter {
	uint16_t counts[65536];
};

/**
 * htally_alloc_leeway() - what a thread can allocate with no slow path
 * @thread: the calling thread's state; a zeroed one has no leeway
 *
 * Objects of up to so many bytes in all may be given to htally_alloc_due() as
 * one, and it returns false.
 *
 * Context: Wait-free.
 * Return: Bytes.
 */
HTALLY_INLINE uint64_t htally_alloc_leeway(const struct htally_thread *thread);

/**
 * htally_alloc_undo() - take back bytes that were counted down
 * @thread: the calling thread's state
 * @size: what htally_alloc_due() was given, since the last slow path
 *
 * It may follow either result. A host can so count down before it allocates, or
 * hold some of the leeway back to reach its own slow path sooner.
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_alloc_undo(struct htally_thread *thread, size_t size);

/**
 * htally_alloc_ahead() - how far off a thread's next sample is
 * @thread: the calling thread's state
 *
 * For a host that must prepare to describe it. A change of the distance, or the
 * budget, may yet cancel it.
 *
 * Context: Wait-free.
 * Return: The bytes before the one that is sampled, which are at least the
 * leeway; or UINT64_MAX if no sample is planned.
 */
HTALLY_INLINE uint64_t htally_alloc_ahead(const struct htally_thread *thread);

/**
 * htally_filter_of() - the table that htally_maybe_sampled() reads
 * @tally: the instance
 *
 * Context: Wait-free.
 * Return: The table, which lasts as long as @tally.
 */
HTALLY_INLINE const struct htally_filter *
htally_filter_of(const struct htally *tally);

/**
 * htally_filter_has() - htally_maybe_sampled(), on a table
 * @filter: an instance's, or a zeroed one
 * @address: any address
 *
 * Context: Wait-free.
 * Return: false if there is surely no live sample at @address.
 */
HTALLY_INLINE bool htally_filter_has(const struct htally_filter *filter,
				     const void *address);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/ahead.h>
#else
#include <heaptally/ahead-inline.h>
#endif

#endif
