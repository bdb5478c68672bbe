/* SPDX-License-Identifier: MIT */
/*
 * Garbage collection events. Each call updates the totals in snapshots, is
 * kept in a ring of recent events, and fires a USDT probe. It also raises the
 * rows' peaks, so tell of a collection's start before counting its frees. With
 * a large table, or for a change of reserved pages, that is rationed.
 *
 * Every call takes the pages that the heap has reserved now and the total
 * that it may reserve, or HTALLY_OFF if it has no limit. Reserved may exceed
 * the total. The gc-page-size option says how large these pages are.
 *
 * A collection that starts before another with the same stack or cycle has ended
 * is nested in it, as when an incremental step calls the full collection. Each
 * counts as a collection, but the time and pages that they share count once.
 */
#ifndef HEAPTALLY_GC_H
#define HEAPTALLY_GC_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* How much of a reason is kept, with its terminator. */
#define HTALLY_GC_REASON_SIZE 32

/* The most kinds of collection that an instance can have. */
#define HTALLY_GC_KINDS 8
/* How deep collections may nest and all be timed. */
#define HTALLY_GC_DEPTH 16
/* For a pause: the time since the collection's start. */
#define HTALLY_GC_TIMED UINT64_MAX

struct htally_gc_kind;

/*
 * Pairs a start with its end where collections overlap. htally_gc_start() fills
 * it in. Its fields are not API.
 */
struct htally_gc_cycle {
	uint64_t number;
	uint64_t start_ns;
	uint64_t reserved_pages;
};

/*
 * The collections that are under way in one heap, each inside the one before.
 * Start it zeroed; zero it again to abandon them. Its fields are not API.
 */
struct htally_gc_stack {
	uint64_t depth;
	uint64_t counted[2];
	struct htally_gc_frame {
		struct htally_gc_cycle cycle;
		uint64_t counted[2];
		uint64_t kind;
	} frames[HTALLY_GC_DEPTH];
};

/**
 * htally_gc_kind_add() - register a kind of collection, such as "minor"
 * @tally: the instance
 * @name: unique among kinds; it is copied
 * @out: receives the handle, which lasts as long as @tally
 *
 * Each kind has its own count, pauses and reclaimed pages. Those of a nested
 * collection go to its own kind, and not to that of the one around it.
 *
 * Context: Takes a mutex.
 * Return: 0, -EINVAL, -ENAMETOOLONG, -EEXIST, or -ENOSPC past HTALLY_GC_KINDS.
 */
HTALLY_API int htally_gc_kind_add(struct htally *tally, const char *name,
				  struct htally_gc_kind **out);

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
 * @cycle: state to pass to htally_gc_end(), one for each collection that may run
 *	beside others; or NULL for the instance's stack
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
 * htally_gc_start_as() - note that a collection of some kind begins
 * @tally: the instance
 * @stack: that of its heap, if heaps collect side by side; or NULL for the
 *	instance's
 * @kind: its kind, or NULL
 * @reserved_pages: pages reserved now
 * @total_pages: pages that may be reserved
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_start_as(struct htally *tally,
				   struct htally_gc_stack *stack,
				   const struct htally_gc_kind *kind,
				   uint64_t reserved_pages,
				   uint64_t total_pages);

/**
 * htally_gc_end_as() - note that a collection is over, with its kind or pause
 * @tally: the instance
 * @stack: what was given to htally_gc_start_as()
 * @kind: what it turned out to be, or NULL for the kind that it started as
 * @pause_ns: how long it stopped the program, with those nested in it; or
 *	HTALLY_GC_TIMED
 * @reserved_pages: pages reserved now
 * @total_pages: pages that may be reserved
 *
 * It ends the innermost collection of @stack. A host that learns of collections
 * only afterwards needs no start: it calls just this, with the pause.
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_end_as(struct htally *tally,
				 struct htally_gc_stack *stack,
				 const struct htally_gc_kind *kind,
				 uint64_t pause_ns, uint64_t reserved_pages,
				 uint64_t total_pages);

/**
 * htally_gc_allocated() - note bytes that the collected heap has handed out
 * @tally: the instance
 * @bytes: those since the previous call
 *
 * A collector that keeps its pages fills them again with no rise in reserved
 * pages. From the first call on, these bytes give the allocated pages and the
 * allocation rate in place of those rises. Once before each start is enough.
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_API void htally_gc_allocated(struct htally *tally, uint64_t bytes);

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
