/* SPDX-License-Identifier: MIT */
/*
 * The program's own libgc. The preload does not link with it, since that would
 * load it into every wrapper script's shell too.
 */
#ifndef HOSTS_BOEHM_LIBGC_H
#define HOSTS_BOEHM_LIBGC_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <stdbool.h>
#include <stdint.h>

/* The collector's HBLKSIZE. An object of over half that has its own pages. */
#define PAGE_BYTES ((size_t)4096)
#define SMALL_MAX (PAGE_BYTES / 2)

#define LIBGC_PROOF "GC_get_heap_size"

/* clang-format off */
#define LIBGC_NEEDED(X)							\
	X(base) X(call_with_alloc_lock) X(clear_stack)			\
	X(enumerate_reachable_objects_inner) X(free) X(gcollect)	\
	X(gcollect_and_unmap) X(generic_malloc)				\
	X(generic_malloc_ignore_off_page) X(generic_malloc_many)	\
	X(generic_malloc_uncollectable) X(generic_or_special_malloc)	\
	X(get_bytes_since_gc) X(get_find_leak)		\
	X(get_heap_size) X(get_kind_and_size) X(get_version)		\
	X(malloc_atomic_ignore_off_page) X(malloc_ignore_off_page)	\
	X(malloc_explicitly_typed_ignore_off_page) X(memalign)		\
	X(get_on_collection_event) X(get_prof_stats) X(is_disabled)	\
	X(is_init_called) X(is_marked) X(set_finalize_on_demand)	\
	X(set_finalizer_notifier) X(set_on_collection_event)		\
	X(set_start_callback) X(size)
/* These depend on how it was configured. */
#define LIBGC_OPTIONAL(X)						\
	X(gcj_malloc) X(gcj_malloc_ignore_off_page)			\
	X(get_prof_stats_unsafe) X(malloc_atomic_uncollectable)		\
	X(malloc_kind_global) X(thread_is_registered)
/* clang-format on */

struct libgc {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name. */
#define MEMBER(name) __typeof__(&GC_##name) name;
	LIBGC_NEEDED(MEMBER)
	LIBGC_OPTIONAL(MEMBER)
#undef MEMBER
	const char *missing; /* a needed function that it lacks */
};

extern struct libgc gc;

/* Fills gc, if the program starts with a shared libgc. */
bool libgc_find(void);

/* The caller holds the allocator lock. */
struct GC_prof_stats_s libgc_stats_locked(void);

static inline uint64_t pages_total(const struct GC_prof_stats_s *stats)
{
	return stats->heapsize_full / PAGE_BYTES;
}

static inline uint64_t pages_used(const struct GC_prof_stats_s *stats)
{
	return (stats->heapsize_full - stats->free_bytes_full) / PAGE_BYTES;
}

#endif
