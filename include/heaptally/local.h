/* SPDX-License-Identifier: MIT */
/*
 * Thread-owned counters, for a host that counts each object.
 *
 * A local counts on the same purposes as htally_count_alloc() and its kin, and
 * the two may be mixed freely: what one allocated, the other or another local
 * may free. It has a row of counters to itself, so it needs no rseq. That row
 * is in the recording, so nothing is ever flushed, and a kill loses nothing.
 *
 * One thread at a time may use a local. Its signal handlers may count on it too,
 * whatever they interrupt, but not release it under a count. To move it to
 * another thread, hand it over as you would any data.
 *
 * A forked child may go on with any of its parent's locals, and the rows of
 * those that it doesn't use are free there.
 */
#ifndef HEAPTALLY_LOCAL_H
#define HEAPTALLY_LOCAL_H

#include <heaptally/counters.h>

HTALLY_BEGIN_DECLS

/*
 * To be kept inside the host's own thread state. One that is zeroed or released
 * counts per CPU. Don't use both it and a copy of it. Its fields are not API.
 */
struct htally_local {
	uintptr_t added_row;
	const bool *valid;
	uintptr_t removed_row;
	const void *owner;
	void *place;
};

/**
 * htally_local_init() - give a thread a row of counters of its own
 * @local: need not be zeroed; if it has a row, release that first
 * @tally: the instance
 *
 * There are max-locals rows. A snapshot's time grows with the most that have
 * been held at once.
 *
 * Context: Wait-free.
 * Return: 0, or -ENOSPC if all rows are held: @local then works as well, but
 * counts per CPU.
 */
HTALLY_API int htally_local_init(struct htally_local *local,
				 struct htally *tally);

/**
 * htally_local_release() - give a local's row back, for another to use
 * @local: a local that is set up, zeroed or released
 *
 * Its counts stay. Call it as the thread ends: if you don't, the counts stay
 * too, but the row is never used again. After htally_destroy() there is nothing
 * to release, and it must not be called.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_local_release(struct htally_local *local);

/**
 * htally_local_alloc() - count one allocation
 * @local: the thread's
 * @purpose: what the units are for; it must be of the local's instance
 * @units: how many
 *
 * Count before another thread can free the memory.
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_local_alloc(struct htally_local *local,
				      struct htally_purpose *purpose,
				      uint64_t units);

/**
 * htally_local_free() - count one free
 * @local: the thread's, whichever thread allocated
 * @purpose: the purpose that the units were allocated for
 * @units: how many
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_local_free(struct htally_local *local,
				     struct htally_purpose *purpose,
				     uint64_t units);

/**
 * htally_local_alloc_batch() - count several allocations at once
 * @local: the thread's
 * @purpose: what the units are for
 * @units: their sum
 * @calls: how many allocations there were
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_local_alloc_batch(struct htally_local *local,
					    struct htally_purpose *purpose,
					    uint64_t units, uint64_t calls);

/**
 * htally_local_free_batch() - count several frees at once
 * @local: the thread's
 * @purpose: the purpose that the units were allocated for
 * @units: their sum
 * @calls: how many frees there were
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_local_free_batch(struct htally_local *local,
					   struct htally_purpose *purpose,
					   uint64_t units, uint64_t calls);

/**
 * htally_local_resize() - as htally_count_resize(), through a local
 * @local: the thread's
 * @purpose: the allocation's purpose
 * @old_units: its size before
 * @new_units: its size now
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_local_resize(struct htally_local *local,
				       struct htally_purpose *purpose,
				       uint64_t old_units, uint64_t new_units);

/**
 * htally_local_map() - as htally_count_map(), through a local
 * @local: the thread's
 * @space: the space
 * @units: how many it took from the system
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_local_map(struct htally_local *local,
				 struct htally_space *space, uint64_t units);

/**
 * htally_local_unmap() - as htally_count_unmap(), through a local
 * @local: the thread's
 * @space: the space
 * @units: how many it gave back
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_local_unmap(struct htally_local *local,
				   struct htally_space *space, uint64_t units);

/**
 * htally_local_owns() - whether a local has a row of its own
 * @local: the thread's
 *
 * A count makes this test itself, and calls the library if it fails. A host that
 * asks first pays nothing more, and can take its own slow path instead: to set
 * the local up at a thread's first count, or to keep a fast path free of calls.
 *
 * Context: Wait-free.
 * Return: False for a local that is zeroed, released or was refused a row; and
 * in a forked child, until its first count there.
 */
HTALLY_INLINE bool htally_local_owns(const struct htally_local *local);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/local.h>
#else
#include <heaptally/local-inline.h>
#endif

#endif
