/* SPDX-License-Identifier: MIT */
/* The holders of several processes, as one table. */
#ifndef HTALLY_TOOLS_TREE_MERGE_H
#define HTALLY_TOOLS_TREE_MERGE_H

#include "tools/profile/holders.h"
#include "tools/tree/tour.h"

/*
 * Takes the whole of @tour, which has just been started with query->heap. The
 * holders have no site, and @all no heap or profile; free it as any other.
 */
void holders_merge(struct holders *all, struct tour *tour,
		   struct symbols *symbols, const struct holders_query *query);

/* It is shown each member's own holders, while the tour is there. */
struct merge_watcher {
	void (*see)(const struct holders *holders, void *arg);
	void *arg;
};

void holders_merge_watched(struct holders *all, struct tour *tour,
			   struct symbols *symbols,
			   const struct holders_query *query,
			   const struct merge_watcher *watcher);

/* Sentences on what such a sum means, to be freed. @tour has ended. */
char *merge_coverage(const struct tree *tree, const struct tour *tour);
/* Words on who lost samples, to be freed; or NULL. */
char *merge_losses(const struct tree *tree);
/* On standard error: who lost samples, and with @live who has freed most. */
void merge_notes_say(const struct tree *tree, bool live);

#endif
