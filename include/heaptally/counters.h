/* SPDX-License-Identifier: MIT */
/*
 * Spaces, purposes, sources and gauges, and counting on them.
 *
 * Handles belong to the instance and last as long as it does. Names are
 * copied, and may hold any byte but NUL. The *_add() calls take a mutex, and
 * may overlap with each other and with counting and sampling. They fail with
 * -EINVAL (no name), -ENAMETOOLONG, -EEXIST or -ENOSPC (the max-* option is
 * reached), and then change nothing.
 */
#ifndef HEAPTALLY_COUNTERS_H
#define HEAPTALLY_COUNTERS_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* The longest name, in bytes. */
#define HTALLY_NAME_MAX 127
/* The most purposes that one space can live in. */
#define HTALLY_OUTERS_MAX 4

/**
 * htally_space_add() - register a pool that is counted in one unit
 * @tally: the instance
 * @name: unique among spaces
 * @unit_bytes: the size of a block or page, or 1 to count bytes
 * @out: receives the handle
 *
 * Context: Takes a mutex.
 * Return: 0, -EINVAL, -ENAMETOOLONG, -EEXIST or -ENOSPC.
 */
HTALLY_API int htally_space_add(struct htally *tally, const char *name,
				size_t unit_bytes, struct htally_space **out);

/**
 * htally_purpose_add() - register a use of a space's units
 * @space: the space
 * @name: unique among the purposes of @space
 * @out: receives the handle
 *
 * Snapshots list purposes in the order they were added. The name "unknown"
 * adds the purpose that htally_purpose_unknown() returns.
 *
 * Context: Takes a mutex.
 * Return: 0, -EINVAL, -ENAMETOOLONG, -EEXIST or -ENOSPC.
 */
HTALLY_API int htally_purpose_add(struct htally_space *space, const char *name,
				  struct htally_purpose **out);

/**
 * htally_purpose_unknown() - the purpose for what the host can't name
 * @space: the space
 *
 * It appears in snapshots from the first call on, and room for it is kept
 * beyond max-purposes.
 *
 * Context: The first call takes a mutex; later ones are wait-free.
 * Return: The handle; never NULL.
 */
HTALLY_API struct htally_purpose *
htally_purpose_unknown(struct htally_space *space);

/**
 * htally_space_nest() - say that a space lives in a purpose of another
 * @space: the inner space, such as an arena
 * @outer: the purpose that counts the memory which @space has mapped
 *
 * Totals over all spaces then leave @space out; its own rows stay as they are.
 * If it is spread over several purposes of one space, call this for each.
 *
 * Context: Takes a mutex.
 * Return: 0, also if it was said before; -EINVAL for NULL; -ELOOP if @space
 * would be inside itself; -EXDEV if @outer is of another instance, or of
 * another space than an earlier one; or -EMLINK past HTALLY_OUTERS_MAX.
 */
HTALLY_API int htally_space_nest(struct htally_space *space,
				 const struct htally_purpose *outer);

/**
 * htally_source_add() - register a named part of a space's mapped units
 * @space: the space
 * @name: unique among the sources of @space
 * @out: receives the handle
 *
 * Context: Takes a mutex.
 * Return: 0, -EINVAL, -ENAMETOOLONG, -EEXIST or -ENOSPC.
 */
HTALLY_API int htally_source_add(struct htally_space *space, const char *name,
				 struct htally_source **out);

/**
 * htally_gauge_add() - register a value that the host sets
 * @tally: the instance
 * @name: unique among gauges
 * @out: receives the handle; the gauge starts at 0
 *
 * Context: Takes a mutex.
 * Return: 0, -EINVAL, -ENAMETOOLONG, -EEXIST or -ENOSPC.
 */
HTALLY_API int htally_gauge_add(struct htally *tally, const char *name,
				struct htally_gauge **out);

/**
 * htally_add_strerror() - describe an error from *_add() or htally_space_nest()
 * @error: what the call returned
 *
 * Context: Wait-free.
 * Return: A static string.
 */
HTALLY_API const char *htally_add_strerror(int error);

/**
 * htally_count_alloc() - count one allocation
 * @purpose: what the units are for
 * @units: how many
 *
 * Count before another thread can free the memory.
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_count_alloc(struct htally_purpose *purpose,
				      uint64_t units);

/**
 * htally_count_free() - count one free, on any thread
 * @purpose: the purpose that the units were allocated for
 * @units: how many
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_count_free(struct htally_purpose *purpose,
				     uint64_t units);

/**
 * htally_count_alloc_batch() - count several allocations at once
 * @purpose: what the units are for
 * @units: their sum
 * @calls: how many allocations there were
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_count_alloc_batch(struct htally_purpose *purpose,
					    uint64_t units, uint64_t calls);

/**
 * htally_count_free_batch() - count several frees at once, as after a sweep
 * @purpose: the purpose that the units were allocated for
 * @units: their sum
 * @calls: how many frees there were
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_count_free_batch(struct htally_purpose *purpose,
					   uint64_t units, uint64_t calls);

/**
 * htally_count_resize() - count an allocation that grew or shrank
 * @purpose: its purpose
 * @old_units: its size before
 * @new_units: its size now
 *
 * Only the difference is added or removed, and no call is counted, so calls
 * allocated less calls freed stays the number of live allocations.
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_count_resize(struct htally_purpose *purpose,
				       uint64_t old_units, uint64_t new_units);

/**
 * htally_purpose_live() - the units that one purpose holds now
 * @purpose: the purpose
 *
 * It sums this purpose only, and raises no peak. As in a snapshot, counts that
 * race with it can make the result too low, but never too high or negative.
 *
 * Context: Wait-free.
 * Return: Units allocated less units freed.
 */
HTALLY_API int64_t htally_purpose_live(const struct htally_purpose *purpose);

/**
 * htally_count_map() - count units that a space took from the system
 * @space: the space
 * @units: how many
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_count_map(struct htally_space *space, uint64_t units);

/**
 * htally_count_unmap() - count units that a space gave back
 * @space: the space
 * @units: how many
 *
 * For 4 KiB or more, first raises the space's peak to what is mapped.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_count_unmap(struct htally_space *space, uint64_t units);

/**
 * htally_count_source_map() - count units mapped by a named source
 * @source: the source; its space's total includes these units
 * @units: how many
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_count_source_map(struct htally_source *source,
					uint64_t units);

/**
 * htally_count_source_unmap() - count units that a named source gave back
 * @source: the source
 * @units: how many
 *
 * Raises the peaks of the source and its space, as htally_count_unmap().
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_count_source_unmap(struct htally_source *source,
					  uint64_t units);

/**
 * htally_purpose_set() - set a purpose to a value that the host has polled
 * @purpose: a purpose that no other call counts on
 * @units: what it holds now
 *
 * For an allocator that keeps totals of its own; a collect callback is a good
 * place. The change is counted as added or removed, with no calls, and the peak
 * covers every value that was set. If calls on one purpose overlap, the last
 * stands, but a snapshot among them may be off by their changes.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_purpose_set(struct htally_purpose *purpose,
				   uint64_t units);

/**
 * htally_mapped_set() - as htally_purpose_set(), for what a space has mapped
 * @space: one that no other call maps; what its sources count comes on top
 * @units: what it has from the system now
 *
 * Each change counts as one map or unmap.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_mapped_set(struct htally_space *space, uint64_t units);

/**
 * htally_gauge_set() - set a gauge
 * @gauge: the gauge
 * @value: what snapshots show from now on
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_gauge_set(struct htally_gauge *gauge, int64_t value);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/counters.h>
#else
#include <heaptally/counters-inline.h>
#endif

#endif
