// SPDX-License-Identifier: MIT
#include "tools/profile/changes.h"

#include <math.h>

#include "tools/profile/pool.h"
#include "tools/util/cli.h"

static double sure_part(const struct change *change)
{
	return MAX_OF(fabs(change_of(change)) - change->margin, 0);
}

static int surest_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (sure_part(a) != sure_part(b))
		return sure_part(a) > sure_part(b) ? -1 : 1;
	if (fabs(change_of(a)) != fabs(change_of(b)))
		return fabs(change_of(a)) > fabs(change_of(b)) ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

/* The counters bound only bytes, so the interval of objects is the plain one. */
static struct holder side_of(const struct holders *holders,
			     struct holder holder)
{
	const struct htally_estimate objects = { holder.objects,
						 holder.object_variance };

	if (!holders->query.by_objects)
		return holder;
	holder.bytes = objects.value;
	holder.weight = weight_of(objects);
	htally_estimate_interval(objects, &holder.low, &holder.high);
	return holder;
}

static void add_side(struct changes *changes, struct map *places,
		     const struct holders *holders, int side)
{
	for (size_t i = 0; i < holders->count; i++) {
		const struct holder *holder = &holders->items[i];
		const struct map_words key = { .a = holder->key };
		size_t *place = map_get(places, MAP_KEY(key));
		struct change *change;

		if (!place) {
			place = map_add(places, MAP_KEY(key), sizeof(*place));
			*place = changes->count++;
			changes->items[*place] = (struct change){
				.holder = *holder,
				.side = side,
				.order = *place,
			};
		}
		change = &changes->items[*place];
		change->sides[side] = side_of(holders, *holder);
		holder_keep_shared_names(&change->holder, holder);
	}
}

/*
 * The margin on the side of no change. Errors add for two runs. Two moments of
 * one run share samples, whose errors cancel: exactly so for allocated bytes, and
 * otherwise the sum errs wide.
 */
static void set_margin(struct change *change, bool nested)
{
	const struct holder *more = &change->sides[change_of(change) >= 0];
	const struct holder *less = &change->sides[change_of(change) < 0];
	/* With no sample, it may still have held a few samples' worth. */
	const double up = less->high > 0 ? less->high - less->bytes :
					   Z95 * Z95 * more->weight;

	change->margin = hypot(more->bytes - more->low, up);
	if (nested && more->weight > 0)
		change->margin =
			MIN_OF(change->margin,
			       Z95 * sqrt(fabs(more->bytes * more->weight -
					       less->bytes * less->weight)));
}

void changes_find(struct changes *changes, const struct holders *before,
		  const struct holders *after, bool nested)
{
	struct map places = { 0 };

	*changes = (struct changes){
		.items = cli_resize(NULL, before->count + after->count,
				    sizeof(*changes->items)),
		.total.sides = { side_of(before, before->total),
				 side_of(after, after->total) },
	};
	add_side(changes, &places, after, 1);
	add_side(changes, &places, before, 0);
	map_free(&places);
	for (size_t i = 0; i < changes->count; i++) {
		struct holder *sides = changes->items[i].sides;

		/* That an unfair sampler found nothing says little. */
		sides[0].biased |= !sides[0].bytes && before->total.biased &&
				   !after->total.biased;
		sides[1].biased |= !sides[1].bytes && after->total.biased &&
				   !before->total.biased;
		set_margin(&changes->items[i], nested);
	}
	set_margin(&changes->total, nested);
	qsort(changes->items, changes->count, sizeof(*changes->items),
	      surest_first);
}

void changes_free(struct changes *changes)
{
	free(changes->items);
}
