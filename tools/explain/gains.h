/* SPDX-License-Identifier: MIT */
/* Who is behind a rise of the heap from one moment to another. */
#ifndef HTALLY_TOOLS_EXPLAIN_GAINS_H
#define HTALLY_TOOLS_EXPLAIN_GAINS_H

#include "tools/explain/evidence.h"
#include "tools/profile/changes.h"

#define GAINS_MAX 32

struct gain {
	const struct change *change;
	double bytes; /* less what it only took over from other stacks */
	double margin;
};

struct gains {
	/* Those that surely made a good part of the rise, the largest first. */
	struct gain items[GAINS_MAX];
	size_t count;
	struct holders holders[2];
	struct changes changes;
};

/* Compares two @points that have holders, between which the counters rose by @rise. */
void gains_find(struct gains *gains, struct evidence *evidence,
		const size_t *points, uint32_t by, size_t depth, double rise);
void gains_free(struct gains *gains);

#endif
