/* SPDX-License-Identifier: MIT */
/* Which exact figures go with a view of the heap, and what they say of it. */
#ifndef HTALLY_TOOLS_PROFILE_EXACT_H
#define HTALLY_TOOLS_PROFILE_EXACT_H

#include "tools/profile/heap.h"
#include "tools/profile/past.h"

struct exact {
	const struct htally_recording *recording;
	/* Whose samples to read. The peak may turn out to be the present. */
	enum htally_view view;
	struct point point;
	/* In the view of survivors, for collected purposes: the mark's counters. */
	const struct htally_moment
		*mark; /* NULL in the past, which has only... */
	const struct htally_survivors_bound
		*bound;	    /* ...their sum; may be NULL */
	bool one_collected; /* so that sum is one purpose's */
	bool simultaneous;  /* else only each purpose's own peak is known */
	bool at_peak;
	double stretch, part_stretch; /* as in struct heap */
	uint8_t *flags;		      /* HTALLY_SAMPLED_*, by a space's id */
};

void exact_read(struct exact *exact, const struct htally_recording *recording,
		const struct heap_query *query);
void exact_free(struct exact *exact);

/* Whether row @id is inside a space that is both counted and sampled. */
bool exact_is_inner(const struct exact *exact, uint32_t id);
/* Sets the rule and the exact bytes for the samples of purpose @id. */
void exact_rule(const struct exact *exact, uint32_t id, struct pool *pool);
/* Then the rule for the first of @pools, which has the sites that no purpose's has. */
void exact_rule_the_rest(const struct exact *exact, struct pool *pools);
/* The survivors of purpose @id were scaled to a count that may have newer bytes. */
void exact_allow_for_young(const struct exact *exact, uint32_t id,
			   struct share *shares, size_t count);
/* The most that a collected heap can have had in that view, or INFINITY. */
double exact_survivors_ceiling(const struct exact *exact);
/* The most that all the samples can stand for; INFINITY if nothing says. */
double exact_ceiling(const struct exact *exact);
/*
 * That @ceiling, allowing for a peak between two readings of what is mapped.
 * @counted is the heap's exact size at the peak that was seen, or 0.
 */
double exact_reach(const struct exact *exact, double ceiling, double counted);

/* The gauge's row id, or -1. */
int64_t gauge_id(const struct htally_recording *recording, const char *name);

#endif
