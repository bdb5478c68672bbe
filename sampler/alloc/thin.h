/* SPDX-License-Identifier: MIT */
/*
 * Keeping samples within the budget by thinning what churns.
 *
 * A sample point only makes a candidate, which is cheap; the stack is what
 * costs. Candidates are counted by kind. While the budget is in debt each kind
 * has a quota, which halves with each step of the debt, and a kind that is over
 * it keeps only a share of its candidates. That share is chosen so that they
 * are exactly what a wider distance would have drawn, and they are weighted by
 * that distance. A quiet kind stays under the quota, and loses nothing; in a
 * deep debt, it draws on a small reserve. A burst runs up more debt than its rate
 * calls for, so thinning has a bound too, from the rate and cost of candidates.
 *
 * A kind is a purpose and a power of two of the size. Within it, a caller at one
 * depth of the stack, and one place of a script, that has few of its candidates is
 * thinned less. The counts are a heuristic: races and collisions change the rates,
 * but bias nothing.
 */
#ifndef HTALLY_SAMPLER_ALLOC_THIN_H
#define HTALLY_SAMPLER_ALLOC_THIN_H

#include <heaptally/alloc.h>

#include "sampler/alloc/budget.h"

#define HTALLY_THIN_KINDS 512

struct htally_candidate {
	const struct htally_allocation *allocation;
	enum htally_stream stream;
	uint64_t distance; /* that it was drawn at */
	const void *entry; /* returns from us to the host */
	uint64_t rounding; /* bytes that were counted beyond its size */
	uint64_t old_size; /* if it was resized */
	bool picked;	   /* by the runtime: see picked.c */
};

struct htally_thinning {
	/* Each word has the number of a stretch of time, and a count that fades. */
	uint32_t kinds[HTALLY_THIN_KINDS];
	uint32_t callers[HTALLY_THIN_KINDS];
	uint32_t all;
	struct htally_budget reserve; /* for the quietest kinds, in any debt */
	uint64_t cheapest_ns;	      /* of the recent samples */
	uint64_t mean_ns;	      /* likewise */
};

/*
 * The distance that @candidate stands for, or 0 to pass it over. Sets *@reserved
 * if the reserve is to pay for it. Both are wait-free.
 */
uint64_t htally_thin(struct htally_thread *thread,
		     const struct htally_candidate *candidate, uint64_t now,
		     bool *reserved);
/* Notes how long a sample took. */
void htally_thin_charge(struct htally_thinning *thinning, bool reserved,
			uint32_t frames, uint64_t start, uint64_t end);

static inline const void *
htally_candidate_caller(const struct htally_candidate *candidate)
{
	return candidate->allocation->caller ? candidate->allocation->caller :
					       candidate->entry;
}

#endif
