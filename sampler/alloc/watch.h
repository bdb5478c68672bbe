/* SPDX-License-Identifier: MIT */
/*
 * Watching the exact counters on behalf of the heap profile. The greatest of
 * many estimates is noise, so the counters say when the peak is. They are also
 * kept with the largest holders from time to time, for readers to scale by.
 *
 * Summing them is too dear for each allocation. Slow paths add up the bytes
 * that pass, and look each time that those could have changed the heap by 1/128.
 * Looks spread out while the heap only churns, and when they pass their share of
 * the budget. Whoever holds the token looks; the others pass by.
 */
#ifndef HTALLY_SAMPLER_ALLOC_WATCH_H
#define HTALLY_SAMPLER_ALLOC_WATCH_H

#include "sampler/alloc/budget.h"
#include "sampler/token.h"
#include "stats/profile/moments.h"
#include "stats/snapshot.h"

/* What stands for the size of the heap; each is used if the next can't be. */
enum htally_basis {
	HTALLY_BY_SAMPLES,
	HTALLY_BY_MAPPED,   /* of spaces that are sampled, but not counted */
	HTALLY_BY_PURPOSES, /* of spaces that have had a sample */
	HTALLY_BY_OBJECTS,  /* purposes that count just what is sampled */
};

struct htally_watch {
	uint64_t passed; /* bytes since the last look */
	uint64_t step;	 /* and until the next */
	uint64_t looked_ns;
	struct htally_budget budget;
	uint8_t *flags; /* by name; the section mirrors them */
	uint32_t names;
	bool reset;    /* of peaks, which no look has yet acted on */
	uint64_t mark; /* likewise of survivors: the collection plus 1, or 0 */

	struct htally_token token;
	/* The rest is the holder's. */
	struct htally_snapshot snap;
	enum htally_basis basis;
	int64_t peak;
	int64_t peak_inner; /* the bytes of inner spaces then */
	int64_t inner;	    /* and at the last moment */
	bool rose;	    /* the last look found a new peak */
	bool misled;	    /* what is mapped missed a peak that samples show */
	uint64_t pace;	    /* the step, before the budget widens it */
	uint64_t calm_at;   /* the heap's size at the last look */
	uint64_t removed;
	uint64_t sampled;      /* the profile's estimate, at the last moment */
	uint64_t peak_sampled; /* and at the peak */
};

int htally_watch_init(struct htally *tally, uint64_t budget_ppm);
void htally_watch_exit(struct htally_watch *watch);
void htally_watch_fork_child(struct htally *tally);

/* All below are wait-free, and need a kept profile and a writable region. */

void htally_watch_look(struct htally *tally);
/* Notes that @bytes were allocated or freed, and looks if that is due. */
void htally_watch_pass(struct htally *tally, uint64_t bytes);
/*
 * The same for a sample, or for a candidate that was thinned out. However the
 * looks are spaced, a @quiet one gets as many as it would have got alone.
 */
void htally_watch_sample(struct htally *tally, uint64_t size, uint64_t distance,
			 bool quiet);
/* After a sample has moved to another type's site. */
void htally_watch_retype(struct htally *tally,
			 const struct htally_retyping *move);
/* Before a sample of @space is added to the profile. */
void htally_watch_meet(struct htally *tally, uint32_t space);
/* Whether @space is inside one that is sampled. */
bool htally_watch_is_inner(const struct htally *tally, uint32_t space);

#endif
