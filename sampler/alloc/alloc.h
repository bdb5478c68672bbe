/* SPDX-License-Identifier: MIT */
/*
 * An instance's state for allocation sampling.
 *
 * A deep stack's frames would not fit on the host's own stack. So a thread that
 * takes a sample borrows one of a fixed set of buffers, each behind a token.
 * Allocation callbacks run while it holds that token, and removing one
 * therefore waits for each buffer's holder in turn (see sampler/token.h).
 */
#ifndef HTALLY_SAMPLER_ALLOC_ALLOC_H
#define HTALLY_SAMPLER_ALLOC_ALLOC_H

#include <heaptally/label.h>

#include "lib/unwind/unwind.h"
#include "sampler/alloc/thin.h"
#include "sampler/alloc/watch.h"
#include "stats/profile/frames.h"
#include "stats/profile/profile.h"

#define HTALLY_STREAMS 2
#define HTALLY_ALLOC_CALLBACKS 8
#define HTALLY_STACK_BUFFERS 256

struct htally_alloc_callback {
	htally_alloc_fn *fn; /* NULL once removed */
	void *arg;
	struct htally *owner; /* under htally_lock(); NULL if vacant */
	uint32_t stream;
};

/* See picked.c. */
struct htally_picking {
	uint64_t widened; /* the distance, if the budget has widened it; or 0 */
	uint64_t since;	  /* when this window began */
	uint64_t cost_ns; /* of the picks in it */
	uint64_t ahead_ns; /* how far that cost has run ahead of its share */
};

struct htally_alloc {
	uint64_t distances[HTALLY_STREAMS]; /* as asked for; 0 if off */
	uint32_t forks;
	struct htally_budget budget;	 /* for samples: it thins them */
	struct htally_budget candidates; /* this one widens the distance */
	uint64_t thinned_to;		 /* the latest widened distance, or 0 */

	uint64_t seed;
	uint64_t threads; /* so far */
	enum htally_unwind_method method;
	bool probe;
	struct htally_unwinder *unwinder;
	struct htally_module_record *own_modules; /* if not in the region */
	uint32_t depth;
	uint64_t *frames; /* @depth for each buffer */
	htally_labeller_fn *labeller;
	void *labeller_arg;
	bool has_labeller; /* or soon will */
	struct htally_alloc_callback callbacks[HTALLY_ALLOC_CALLBACKS];
	struct htally_token buffers[HTALLY_STACK_BUFFERS];
	struct htally_thinning thinning;
	struct htally_watch watch;
	struct htally_picking picking;
};

/* Gives a thread its own streams of random numbers. Wait-free. */
void htally_thread_seed(struct htally_thread *thread);

/* False in a forked child, or if the instance has no buffers. Wait-free. */
bool htally_alloc_can_sample(const struct htally *tally);

/* All below are wait-free, and need the region to be writable. */

/* Takes a sample, unless the budget thins it out. */
bool htally_alloc_take(struct htally_thread *thread,
		       const struct htally_candidate *candidate);
void htally_alloc_take_failure(struct htally_thread *thread,
			       const struct htally_candidate *candidate);
/*
 * Stores the main stream's distance in the figures, as asked for and as the
 * budget has thinned the busiest allocations. Returns the one to draw points at.
 */
uint64_t htally_distance_publish(struct htally *tally);
/* The same, after bringing the budget up to date. */
uint64_t htally_alloc_review(struct htally *tally, uint64_t now);
/*
 * Counts the time since @start as ours; with @budgeted, against the budget.
 * Returns the time now.
 */
uint64_t htally_alloc_charge(struct htally *tally, uint64_t start,
			     bool budgeted);

/* The label for a sample: 0, a number that has a name, or HTALLY_LABEL_LOST. */
uint32_t htally_alloc_label(const struct htally_thread *thread);

/* Gives @trace room for frames. Returns the token to release, or NULL. */
struct htally_token *htally_alloc_borrow(struct htally_alloc *alloc,
					 struct htally_trace *trace);
/* Fills @trace by the thread's walker, or else the unwinder. */
void htally_alloc_trace(const struct htally_thread *thread, const void *caller,
			struct htally_trace *trace);

#endif
