/* SPDX-License-Identifier: MIT */
/*
 * Pairing each end of a collection with its start. All calls are wait-free.
 *
 * Open collections lie on a stack. It keeps running sums of the pause and the
 * pages that they have put in the totals, and a frame notes those at its start.
 * At an end, their rise is what inner ones have counted, and only the rest is
 * added. So each end leaves the totals right, and a start that is never ended
 * does no harm.
 *
 * A struct htally_gc_cycle has room for one start, and may be uninitialized
 * before it. So while it is open it borrows a stack, which is found by its
 * address. If none is free, it pairs only its latest start.
 */
#ifndef HTALLY_STATS_NESTS_H
#define HTALLY_STATS_NESTS_H

#include "stats/events.h"

#define HTALLY_LENT_STACKS 16

struct htally_nests {
	struct htally_gc_stack common; /* for calls with no stack or cycle */
	const struct htally_gc_cycle *borrowers[HTALLY_LENT_STACKS];
	struct htally_gc_stack lent[HTALLY_LENT_STACKS];
};

/* What a collection adds to the totals: its own, without nested ones'. */
struct htally_share {
	uint64_t pause_ns;
	uint64_t pages;
};

/* A call has @stack, @cycle or neither. This gives @start its outer one. */
void htally_nests_open(struct htally_nests *nests,
		       struct htally_gc_stack *stack,
		       struct htally_gc_cycle *cycle,
		       struct htally_event_body *start);
/* Gives @end its number, outer one, pause, pages and, if it has none, kind. */
struct htally_share htally_nests_close(struct htally_nests *nests,
				       struct htally_gc_stack *stack,
				       struct htally_gc_cycle *cycle,
				       uint64_t pause_ns,
				       struct htally_event_body *end);

#endif
