/* SPDX-License-Identifier: MIT */
/*
 * How far a sum over the watched windows may be from that over all of them.
 *
 * The hash spaces those windows almost evenly, so this is a systematic sample:
 * a uniform stretch of heap adds nearly no error, however long it is. The
 * variance is therefore taken from the differences between neighbours in the
 * sample, and not from the values. tests/tools/pages/coverage.c calibrates it.
 */
#ifndef HTALLY_TOOLS_PAGES_SPREAD_H
#define HTALLY_TOOLS_PAGES_SPREAD_H

#include "lib/compiler.h"

/* A 95% interval. */
struct page_range {
	double low, high;
};

/* It starts zeroed. */
struct spread {
	double seen;	/* the sum without weights, which is sure to exist */
	double sum;	/* with them */
	double squares; /* of the differences between neighbours */
	double most;	/* in one window */
	double before;	/* in the window at @place - 1 */
	double now;	/* in that at @place */
	uint64_t place;
};

/*
 * @place numbers the watched windows in order of address, and never falls. One
 * that is skipped counts as 0. A @weight of 1 adds no doubt.
 */
void spread_add(struct spread *spread, uint64_t place, uint64_t weight,
		double value);
double spread_variance(const struct spread *spread);
/* @unseen is what one window might add, if it is more than any that was seen. */
struct page_range spread_range(const struct spread *spread, double unseen);

#endif
