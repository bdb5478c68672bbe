/* SPDX-License-Identifier: MIT */
/* How much each member had in use through time, and how much all had at once. */
#ifndef HTALLY_TOOLS_TREE_SIZES_H
#define HTALLY_TOOLS_TREE_SIZES_H

#include <stdio.h>

#include "tools/tree/tree.h"

/* It stands until the next. Times are the tree's, and amounts in bytes. */
struct step {
	uint64_t ns;
	uint64_t late_ns; /* it may have come as late as this */
	double own;
	double inherited; /* what may be left of that */
};

struct size {
	const struct member *member;
	struct step *steps;
	size_t step_count;
	bool estimated; /* it has samples, but no counters */
	double peak;	/* of its own, as is the next */
	double live;
	uint64_t peak_ns;
	double inherited; /* at its start */
	double rss;	  /* the most; 0 if unknown */
	/* Its peak, or the private memory that it gained if that is much more. */
	double weight;
};

struct sizes {
	const struct tree *tree;
	struct size *of;	     /* by member */
	const struct size **largest; /* by falling weight */
	bool estimated;		     /* some member is */
	/* The most that was live at once, with what is shared counted once. */
	double peak;
	uint64_t peak_ns;
	double peak_high; /* if all that may have overlapped did */
	double live;	  /* with each as it was last seen */
};

void sizes_read(struct sizes *sizes, struct tree *tree);
void sizes_free(struct sizes *sizes);

/* All that was live at @ns. @own, if given, gets each member's own part. */
double sizes_at(const struct sizes *sizes, uint64_t ns, double *own);
/* Up to @room rising times that show the whole, its peak too. Returns how many. */
size_t sizes_times(const struct sizes *sizes, uint64_t *times, size_t room);

/* A table of the @limit largest. */
void sizes_print(FILE *file, const struct sizes *sizes, size_t limit);

#endif
