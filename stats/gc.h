/* SPDX-License-Identifier: MIT */
/* GC events, and the figures derived from them. All calls are wait-free. */
#ifndef HTALLY_STATS_GC_H
#define HTALLY_STATS_GC_H

#include "lib/clock.h"
#include "stats/nests.h"
#include "stats/stats.h"

/* When one kind of event last refreshed the peaks. Only a hint, so unordered. */
struct htally_gc_look {
	uint64_t most_pages; /* reserved, at any of those times */
	uint64_t rested_ns;  /* when the last has been paid for */
};

struct htally_gc {
	const struct htally_stats *stats;
	const struct htally_clock *clock;
	/* Apart, so that a flood of changes can't push collections out. */
	struct htally_events collections;
	struct htally_events changes;

	uint64_t requested; /* the earliest waiting request's time + 1, or 0 */
	uint64_t last_end_ns;
	/* In bytes, at the latest of each. */
	uint64_t allocated_at_end;
	uint64_t allocated_at_start;
	uint64_t page_bytes;
	/* What was allocated: by the rises in reserved, until the host tells. */
	uint64_t risen_pages;
	uint64_t told_bytes;
	bool told;
	struct htally_gc_look looks[HTALLY_EVENT_RESERVED_PAGES + 1];
	struct htally_nests nests;
};

struct htally_gc_pages {
	uint64_t reserved;
	uint64_t total;
};

/* A start or an end. It has @stack, @cycle or neither. */
struct htally_gc_call {
	struct htally_gc_stack *stack;
	struct htally_gc_cycle *cycle;
	const struct htally_gc_kind *kind;
	uint64_t pause_ns; /* an end's */
	struct htally_gc_pages pages;
};

/* These need the region to be writable. */
void htally_gc_note_request(struct htally_gc *gc,
			    const struct htally_space *space,
			    const char *reason, struct htally_gc_pages pages);
void htally_gc_note_start(struct htally_gc *gc,
			  const struct htally_gc_call *call);
void htally_gc_note_end(struct htally_gc *gc,
			const struct htally_gc_call *call);
void htally_gc_note_allocated(struct htally_gc *gc, uint64_t bytes);
void htally_gc_note_reserved(struct htally_gc *gc,
			     struct htally_gc_pages pages);

#endif
