// SPDX-License-Identifier: MIT
#include "tools/tree/tour.h"

#include "tools/profile/garbage.h"
#include "tools/profile/inherited.h"
#include "tools/profile/notes.h"
#include "tools/profile/past.h"
#include "tools/util/cli.h"

void tour_start(struct tour *tour, struct tree *tree,
		const struct heap_query *query, uint64_t at_ns)
{
	*tour = (struct tour){ .query = *query, .tree = tree, .at_ns = at_ns };
}

/* The bytes of a purpose that have been shown, of those that @source handed down. */
static double *shown_of(struct tour *tour, const struct member *source,
			bool orphans, const struct htally_name *names,
			uint32_t id)
{
	const char *space = names[names[id].space].text;
	const struct map_words key = {
		(uintptr_t)source + orphans,
		htally_hash_bytes(0, space, strlen(space)),
		htally_hash_bytes(0, names[id].text, strlen(names[id].text)),
	};

	return map_get(&tour->shown, MAP_KEY(key)) ?:
		       map_add(&tour->shown, MAP_KEY(key), sizeof(double));
}

/*
 * Nothing tells which blocks two processes still have in common, so within a
 * purpose they are taken to overlap as far as they can.
 */
static void share(struct tour *tour)
{
	const struct member *member = tour->member;
	const struct htally_recording *recording = member->target->recording;
	const struct htally_name *names = recording->names;
	struct heap heap;

	tour->query.covered = NULL;
	heap_read(&heap, recording, &tour->query);
	tour->covered = cli_resize(tour->covered, recording->name_count + 1,
				   sizeof(*tour->covered));
	for (uint32_t id = 0; id < recording->name_count; id++) {
		const struct pool *pool = &heap.pools[id + 1];
		double *before, handed = 0;

		tour->covered[id] = 0;
		if (names[id].kind != HTALLY_ROW_PURPOSE)
			continue;
		if (member->source) {
			before = shown_of(tour, member->source, !member->parent,
					  names, id);
			tour->covered[id] = *before;
			tour->shared += MIN_OF(*before, pool->inherited);
			handed =
				MIN_OF(*before, inherited_bytes(recording, id));
			*before = MAX_OF(*before, pool->inherited);
		}
		if (member->forks)
			*shown_of(tour, member, false, names, id) =
				pool->exact + MAX_OF(pool->inherited, handed);
	}
	tour->query.covered = tour->covered;
	heap_free(&heap);
}

static bool ran_at(const struct member *member, uint64_t ns)
{
	return ns == TOUR_LAST ||
	       (member->start_ns <= ns &&
		(ns <= member->last_ns ||
		 target_host(member->target)->state == HTALLY_HOST_LIVE));
}

static bool visit(struct tour *tour, const struct member *member)
{
	const struct htally_recording *recording;

	if (!ran_at(member, tour->at_ns) ||
	    !tree_load(tour->tree, member, HTALLY_LOAD_PROFILE))
		return false;
	recording = member->target->recording;
	if (tour->at_ns != TOUR_LAST)
		tour->query.moment =
			tour->at_ns < member->last_ns ?
				past_moment_at(recording,
					       tour->at_ns - member->start_ns) :
				NULL;
	if (!recording->profile ||
	    (tour->at_ns < member->last_ns && !tour->query.moment)) {
		tour->unseen++;
		tree_unload(member);
		return false;
	}
	tour->member = member;
	tour->visited++;
	if (heap_view(recording, &tour->query) == HTALLY_VIEW_SURVIVED)
		tour->survived++;
	else if (tour->query.view != HTALLY_VIEW_ALLOCATED)
		tour->littered += has_garbage(recording);
	if (tour->tree->related)
		share(tour);
	return true;
}

bool tour_next(struct tour *tour)
{
	if (tour->member)
		tree_unload(tour->member);
	tour->member = NULL;
	while (tour->next < tour->tree->count)
		if (visit(tour, &tour->tree->members[tour->next++]))
			return true;
	map_free(&tour->shown);
	free(tour->covered);
	tour->query.covered = tour->covered = NULL;
	tour->query.moment = NULL;
	return false;
}

bool tour_has_profile(struct tree *tree)
{
	bool any = false;

	for (size_t i = 0; !any && i < tree->count; i++) {
		const struct member *member = &tree->members[i];

		any = tree_load(tree, member, HTALLY_LOAD_PROFILE) &&
		      member->target->recording->profile;
		tree_unload(member);
	}
	return any;
}

int tour_possible(struct tree *tree, uint64_t at_ns)
{
	if (at_ns != TOUR_LAST &&
	    past_too_late(tree->operands, at_ns, tree->last_ns))
		return EXIT_FAILURE;
	return tour_has_profile(tree) ? 0 :
					profile_required(tree->members->target);
}
