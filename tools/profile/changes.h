/* SPDX-License-Identifier: MIT */
/* How holders changed from one heap to another. They match by name. */
#ifndef HTALLY_TOOLS_PROFILE_CHANGES_H
#define HTALLY_TOOLS_PROFILE_CHANGES_H

#include "tools/profile/holders.h"

/* For holders that were ranked by objects, the sides count those as their bytes. */
struct change {
	struct holder sides[2]; /* zeroed where it held nothing */
	struct holder holder;	/* has its names */
	int side;		/* that @holder is from */
	double margin;		/* of the change, at 95% */
	size_t order;		/* breaks ties */
};

struct changes {
	/* By how far each surely changed; then those that may not have. */
	struct change *items;
	size_t count;
	struct change total;
};

/* Its margin then serves to rank it, but is not to be shown. */
static inline bool change_is_biased(const struct change *change)
{
	return change->sides[0].biased || change->sides[1].biased;
}

static inline double change_of(const struct change *change)
{
	return change->sides[1].bytes - change->sides[0].bytes;
}

/*
 * The profiles share their symbols. With @nested, the samples of one include
 * all of the other's.
 */
void changes_find(struct changes *changes, const struct holders *before,
		  const struct holders *after, bool nested);
void changes_free(struct changes *changes);

#endif
