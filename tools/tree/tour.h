/* SPDX-License-Identifier: MIT */
/*
 * Visiting each member's heap profile, with a query that leaves out what an
 * earlier member has shown: memory that they share since a fork.
 *
 *	tour_start(&tour, &tree, &query, TOUR_LAST);
 *	while (tour_next(&tour))
 *		heap_read(&heap, tour.member->target->recording, &tour.query);
 */
#ifndef HTALLY_TOOLS_TREE_TOUR_H
#define HTALLY_TOOLS_TREE_TOUR_H

#include "tools/profile/heap.h"
#include "tools/tree/tree.h"
#include "tools/util/map.h"

/* For the time: each as it was last seen. */
#define TOUR_LAST UINT64_MAX

struct tour {
	const struct member *member;
	struct heap_query query;
	size_t visited;
	size_t unseen;	 /* passed over for want of a profile, or of its past */
	size_t survived; /* of those visited, that show survivors */
	size_t littered; /* and that show garbage too */
	double shared;	 /* bytes left out so far */

	/* The rest is private. */
	struct tree *tree;
	uint64_t at_ns;
	size_t next;
	struct map shown;
	double *covered;
};

/* @at_ns is since the tree's start. Those that did not run then are left out. */
void tour_start(struct tour *tour, struct tree *tree,
		const struct heap_query *query, uint64_t at_ns);
/* Call it until it returns false: it has then freed all that it took. */
bool tour_next(struct tour *tour);

bool tour_has_profile(struct tree *tree);
/* Returns 0 if the tour has something to show, or says why not and returns 1. */
int tour_possible(struct tree *tree, uint64_t at_ns);

#endif
