/* SPDX-License-Identifier: MIT */
/*
 * Mappings: who mapped the memory that lies outside the heap, and readings that
 * split the process's RSS among its owners. The max-mappings option turns them
 * on. Without it every call here does nothing.
 */
#ifndef HEAPTALLY_MAPPINGS_H
#define HEAPTALLY_MAPPINGS_H

#include <heaptally/alloc.h>

HTALLY_BEGIN_DECLS

/* What a mapping is for. Recordings store these numbers. */
enum htally_mapping_kind {
	HTALLY_MAPPING_ANONYMOUS = 1,
	HTALLY_MAPPING_SHARED,
	HTALLY_MAPPING_FILE,
	HTALLY_MAPPING_STACK,
	HTALLY_MAPPING_HEAP, /* it holds what the counters count */
	HTALLY_MAPPING_OWN,  /* heaptally's */
};

/**
 * struct htally_mapping - a range of addresses that has just been mapped
 * @start: its first byte
 * @size: in bytes; whole pages, unless it came from sbrk()
 * @witness: NULL; or, for one whose unmapping will go unreported, a word in it
 *	that holds its own address. It counts only while that is so.
 * @kind: an enum htally_mapping_kind
 * @origin: from htally_mapping_origin(), or 0
 * @replaces: it may lie over others, as with MAP_FIXED
 */
struct htally_mapping {
	const void *start;
	size_t size;
	const void *witness;
	uint32_t kind;
	uint32_t origin;
	bool replaces;
};

/**
 * htally_mapping_origin() - keep the calling thread's stack, for a mapping
 * @thread: the calling thread's state
 * @caller: the return address to start at, or NULL
 *
 * Context: Wait-free.
 * Return: A number that any thread may use with the same instance; 0 if there
 * is no profile or no room in it.
 */
HTALLY_API uint32_t htally_mapping_origin(struct htally_thread *thread,
					  const void *caller);

/**
 * htally_mapping_add() - report a mapping, after the call that made it
 * @tally: the instance
 * @mapping: copied
 *
 * One that finds no room is counted as lost, and its memory is unexplained.
 *
 * Context: Lock-free, and safe in a signal handler.
 */
HTALLY_API void htally_mapping_add(struct htally *tally,
				   const struct htally_mapping *mapping);

/**
 * htally_mapping_find() - look an address up
 * @tally: the instance
 * @address: any byte of a mapping
 * @out: receives what is left of that mapping around @address
 *
 * Context: Lock-free, and safe in a signal handler.
 * Return: Whether there is one.
 */
HTALLY_API bool htally_mapping_find(struct htally *tally, const void *address,
				    struct htally_mapping *out);

/**
 * htally_unmap_begin() - call before a system call that may unmap memory
 * @tally: the instance
 *
 * Another thread may be given the addresses before that call has returned.
 * The ticket tells its mapping from the one that went.
 *
 * Context: Wait-free.
 * Return: A ticket, which must go to htally_unmap_end().
 */
HTALLY_API uint64_t htally_unmap_begin(struct htally *tally);

/**
 * htally_unmap_end() - report what that call unmapped
 * @tally: the instance
 * @ticket: from htally_unmap_begin()
 * @start: the first byte; the range may cover parts of any number of mappings
 * @size: in bytes; 0 if the call failed
 *
 * Context: Lock-free, and safe in a signal handler.
 */
HTALLY_API void htally_unmap_end(struct htally *tally, uint64_t ticket,
				 const void *start, size_t size);

/**
 * htally_mappings_inherit() - give a forked child's new instance the old one's
 * @tally: the new instance, which has no mapping yet
 * @parent: the instance that came through fork()
 *
 * They lose their stacks, and show as inherited. Those of the kind
 * HTALLY_MAPPING_OWN are left out.
 *
 * Context: On the only thread. It may make system calls.
 */
HTALLY_API void htally_mappings_inherit(struct htally *tally,
					struct htally *parent);

/**
 * htally_account_allocator() - say whose the heap is
 * @tally: the instance
 * @name: such as "jemalloc"; the first 15 bytes are copied
 *
 * Tools choose their advice by it. With "glibc", whose mmap() calls nobody
 * sees, readings look for the headers of its arenas and mapped chunks.
 *
 * Context: Before the first reading.
 */
HTALLY_API void htally_account_allocator(struct htally *tally,
					 const char *name);

/**
 * htally_account_take() - read who has the process's RSS, into the recording
 * @tally: the instance
 * @max_age_ns: do nothing if the recording has a reading younger than this
 *
 * It walks the page tables, for tens of milliseconds a resident GiB.
 *
 * Context: Makes system calls. It takes no lock, calls no malloc(), keeps
 * errno and is no cancellation point.
 * Return: 0; -EALREADY if it did nothing for that reason; -ENOTSUP without
 * mappings or a recording; -EBUSY if another thread is at it; or why /proc
 * could not be read.
 */
HTALLY_API int htally_account_take(struct htally *tally, uint64_t max_age_ns);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/mappings.h>
#endif

#endif
