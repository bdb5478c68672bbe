// SPDX-License-Identifier: MIT
#include "tools/explain/gains.h"

#include <math.h>

/* A smaller part of the rise than this is no cause. */
#define RISE_PART 10

static size_t shared_frames(const struct gains *gains, const struct change *a,
			    const struct change *b)
{
	const struct symbol *const *stack;
	const char *names[BLAME_DEPTH];
	size_t count =
		holders_stack(&gains->holders[a->side], &a->holder, &stack);
	size_t shared = 0, depth;

	count = MIN_OF(count, BLAME_DEPTH);
	for (size_t i = 0; i < count; i++)
		names[i] = stack[i]->name;
	depth = holders_stack(&gains->holders[b->side], &b->holder, &stack);
	while (shared < MIN_OF(count, depth) &&
	       names[shared] == stack[shared]->name)
		shared++;
	return shared;
}

/*
 * A cache that is filled by one path and refreshed by another moves from stack
 * to stack, and that is no growth. So a fall is set against the gain with the
 * most frames in common; or else, in its purpose, the nearest in size, if it
 * is @sure to be more than the noise of that gain.
 */
static void set_against(struct gains *gains, const struct change *fall,
			bool sure)
{
	struct gain *heir = NULL;
	size_t most = 0;

	for (struct gain *gain = gains->items;
	     gain < gains->items + gains->count; gain++) {
		const size_t shared = shared_frames(gains, gain->change, fall);

		if (gain->change->holder.purpose != fall->holder.purpose &&
		    gain->change->holder.purpose && fall->holder.purpose)
			continue;
		if (!heir || shared > most ||
		    (shared == most &&
		     fabs(gain->bytes + change_of(fall)) <
			     fabs(heir->bytes + change_of(fall)))) {
			heir = gain;
			most = shared;
		}
	}
	if (!heir || (!most && !sure))
		return;
	heir->bytes += change_of(fall);
	heir->margin = hypot(heir->margin, fall->margin);
}

static bool is_cause(double bytes, double margin, double rise)
{
	return rise > 0 && bytes > margin && bytes > rise / RISE_PART;
}

static int largest_first(const void *left, const void *right)
{
	const struct gain *a = left, *b = right;

	return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static void keep_causes(struct gains *gains, double rise)
{
	const struct changes *changes = &gains->changes;
	size_t kept = 0;
	double sum = 0;

	for (size_t i = 0; i < changes->count && gains->count < GAINS_MAX;
	     i++) {
		const struct change *change = &changes->items[i];

		if (!is_cause(change_of(change), 0, rise) ||
		    !site_names_code(change->holder.site))
			continue;
		gains->items[gains->count++] =
			(struct gain){ change, change_of(change),
				       change->margin };
		sum += MAX_OF(change_of(change) - change->margin, 0);
	}
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];

		if (is_cause(-change_of(change), 0, rise) &&
		    site_names_code(change->holder.site))
			set_against(gains, change,
				    sum > rise || -change_of(change) >
							  2 * change->margin);
	}
	for (size_t i = 0; i < gains->count; i++)
		if (is_cause(gains->items[i].bytes, gains->items[i].margin,
			     rise))
			gains->items[kept++] = gains->items[i];
	gains->count = kept;
	qsort(gains->items, kept, sizeof(*gains->items), largest_first);
}

void gains_find(struct gains *gains, struct evidence *evidence,
		const size_t *points, uint32_t by, size_t depth, double rise)
{
	for (int side = 0; side < 2; side++) {
		const struct holders_query query = {
			.heap.view = VIEW_HELD,
			.heap.moment =
				evidence->past.points[points[side]].moment,
			/* Those are set against one purpose's own counter. */
			.heap.gross = by & HOLDERS_BY_PURPOSE,
			.by = by,
			.depth = depth,
		};

		holders_find(&gains->holders[side], &evidence->profile, &query);
	}
	changes_find(&gains->changes, &gains->holders[0], &gains->holders[1],
		     false);
	gains->count = 0;
	keep_causes(gains, rise);
}

void gains_free(struct gains *gains)
{
	changes_free(&gains->changes);
	holders_free(&gains->holders[0]);
	holders_free(&gains->holders[1]);
}
