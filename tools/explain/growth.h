/* SPDX-License-Identifier: MIT */
/* A steady rise: growth.c finds it, and growers.c says whose it is. */
#ifndef HTALLY_TOOLS_EXPLAIN_GROWTH_H
#define HTALLY_TOOLS_EXPLAIN_GROWTH_H

#include "tools/explain/evidence.h"

struct growth {
	struct series series;
	struct trend trend;
	int64_t purpose; /* or -1 for the whole heap */
	double filled;	 /* a gain that was only start-up */
	/* It is of a collected heap's survivors. Any other leaves that heap out. */
	bool survivors;
};

/* Samples may have no purposes, or be those of a space that overlaps this one. */
bool space_is_sampled(const struct evidence *evidence, uint32_t purpose);
/* Adds a finding for each holder that made it. False if there is none. */
bool growers_blame(struct evidence *evidence, struct growth growth);
void growers_say_none(struct evidence *evidence, const struct growth *growth);

#endif
