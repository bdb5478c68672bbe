/* SPDX-License-Identifier: MIT */
/* The arithmetic of making one pool's estimates agree with its counter. */
#ifndef HTALLY_TOOLS_PROFILE_POOL_H
#define HTALLY_TOOLS_PROFILE_POOL_H

#include "tools/profile/heap.h"

/* The normal distribution's two-sided 95% point. */
#define Z95 1.96

/* The counted bytes that @shares stand for. */
double pool_counted(const struct share *shares, size_t count);
/* Lowers them to @exact, if they are above it. */
void pool_cap(struct share *shares, size_t count, double exact);
/*
 * Moves them towards pool->exact, as far as chance can explain. @unseen is what
 * a sample would stand for at a site that the budget thinned, and that has none.
 * Returns the bytes that are left over.
 */
double pool_scale(const struct pool *pool, struct share *shares, size_t count,
		  double unseen);
/* Scales a collected heap's shares down to @exact, whatever their pools. */
void heap_cap_collected(struct heap *heap, double exact);
/* For a pool in which the budget has thinned some site. */
void pool_share_thinning(struct share *shares, size_t count);

#endif
