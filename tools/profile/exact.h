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
	bool simultaneous; /* else only each purpose's own peak is known */
	bool at_peak;
	double stretch; /* as in struct heap */
	uint8_t *flags; /* HTALLY_SAMPLED_*, by a space's id */
};

void exact_read(struct exact *exact, const struct htally_recording *recording,
		const struct heap_query *query);
void exact_free(struct exact *exact);

/* Whether row @id is inside a space that is both counted and sampled. */
bool exact_is_inner(const struct exact *exact, uint32_t id);
/* Sets the rule and the exact bytes for the samples of purpose @id. */
void exact_rule(const struct exact *exact, uint32_t id, struct pool *pool);
/* The most that all the samples can stand for; INFINITY if nothing says. */
double exact_ceiling(const struct exact *exact);

/* The gauge's row id, or -1. */
int64_t gauge_id(const struct htally_recording *recording, const char *name);

#endif
