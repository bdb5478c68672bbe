/* SPDX-License-Identifier: MIT */
/*
 * Garbage collection events. Each call updates the totals in snapshots, is
 * kept in a ring of recent events, and fires a USDT probe. It also raises the
 * rows' peaks, so tell of a collection's start before counting its frees. With
 * a large table, or for a change of reserved pages, that is rationed.
 *
 * Every call takes the pages that the heap has reserved now and the total
 * that it may reserve. Reserved may exceed the total. The gc-page-size option
 * says how large these pages are.
 */
#ifndef HEAPTALLY_GC_H
#define HEAPTALLY_GC_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* How much of a reason is kept, with its terminator. */
#define HTALLY_GC_REASON_SIZE 32

/*
 * Pairs a start with its end where collections overlap. htally_gc_start() fills
 * it in. Its fields are not API.
 */
struct htally_gc_cycle {
	uint64_t number;
	uint64_t start_ns;
	uint64_t reserved_pages;
};

/**
 * htally_gc_request() - note that a collection was asked for
 * @tally: the instance
 * @space: the space that ran out, or NULL
 * @reason: a few words, which are copied; or NULL
 * @reserved_pages: pages reserved now
 * @total_pages: pages that may be reserved
 *
 * The next start measures its latency from the earliest waiting request.
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_request(struct htally *tally,
				  const struct htally_space *space,
				  const char *reason, uint64_t reserved_pages,
				  uint64_t total_pages);

/**
 * htally_gc_start() - note that a collection begins
 * @tally: the instance
 * @cycle: state to pass to htally_gc_end(), or NULL if collections never
 *	overlap
 * @reserved_pages: pages reserved now
 * @total_pages: pages that may be reserved
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_start(struct htally *tally,
				struct htally_gc_cycle *cycle,
				uint64_t reserved_pages, uint64_t total_pages);

/**
 * htally_gc_end() - note that a collection is over
 * @tally: the instance
 * @cycle: what was given to htally_gc_start()
 * @reserved_pages: pages reserved now
 * @total_pages: pages that may be reserved
 *
 * An end with no start counts as a collection of no length.
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_end(struct htally *tally,
			      struct htally_gc_cycle *cycle,
			      uint64_t reserved_pages, uint64_t total_pages);

/**
 * htally_gc_reserved() - note that the reserved or total pages changed
 * @tally: the instance
 * @reserved_pages: pages reserved now
 * @total_pages: pages that may be reserved
 *
 * Values count in the order of the calls. One that is overtaken by a newer one
 * looks like a release, and the pages between them count as allocated twice.
 * For exact figures, call it under the lock that guards the host's own count.
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_reserved(struct htally *tally,
				   uint64_t reserved_pages,
				   uint64_t total_pages);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/gc.h>
#endif

#endif
