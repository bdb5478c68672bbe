/* SPDX-License-Identifier: MIT */
/* Deciding, at each of the watch's looks, whether the heap is at a new peak. */
#ifndef HTALLY_SAMPLER_ALLOC_PEAK_H
#define HTALLY_SAMPLER_ALLOC_PEAK_H

#include "sampler/alloc/watch.h"
#include "stats/peaks.h"

/* The part of the heap's size that passes between looks. */
#define HTALLY_WATCH_PART 128

struct htally_watch_heap {
	enum htally_basis basis;
	int64_t total;
	int64_t inner; /* of nested spaces, which the total has already */
	uint64_t added;
	uint64_t removed;
};

/* What held as a look began. */
struct htally_watch_start {
	bool reset;
	struct htally_raiser raiser;
	uint64_t now;
};

/*
 * For the holder of the watch's token. Returns whether the heap has outgrown its
 * peak by a good part of a step.
 */
bool htally_watch_follow_peak(struct htally *tally,
			      const struct htally_watch_heap *heap,
			      const struct htally_watch_start *look);

#endif
