// SPDX-License-Identifier: MIT
/*
 * The inner space's holders stand, since they say what the memory is for. The
 * outer purposes keep the rest: free room in chunks, and whatever else they
 * hold. No sample tells which of their sites made the chunks, so all give up the
 * same part, and heap_sum_finish() widens their intervals to match.
 */
#include "tools/profile/nested.h"

#include <math.h>
#include <string.h>

#include "tools/profile/pool.h"
#include "tools/util/cli.h"

/* What the view shows of a space, and of all those inside it. */
struct shown {
	double bytes;
	double counted;	 /* the part of struct heap's that is theirs */
	double variance; /* of the bytes that no counter fixes */
	uint32_t inside; /* spaces in it that are still to be deducted */
};

/* The space that @id lives in, or snap->count. */
static uint32_t space_around(const struct htally_snapshot *snap, uint32_t id)
{
	const uint32_t outer = htally_snapshot_outer_id(snap, id, 0);

	return outer < snap->count ? snap->names[outer].space : outer;
}

bool nested_any(const struct htally_recording *recording)
{
	const struct htally_snapshot *now = &recording->current;

	for (uint32_t id = 0; id < now->count; id++)
		if (space_around(now, id) < now->count)
			return true;
	return false;
}

static void show_pool(struct shown *shown, const struct pool *pool)
{
	if (pool->rule == POOL_SCALED) {
		shown->bytes += MAX_OF(pool->exact, pool->bytes);
		shown->counted += pool->exact;
	} else {
		shown->bytes += pool->bytes;
		shown->variance += pool->variance;
	}
}

/* It has as many objects as before, and is as uncertain in bytes. */
static void shrink_share(struct share *share, double left)
{
	const double deviation = sqrt(share->bytes * share->weight);

	share->bytes *= left;
	share->doubt *= left;
	if (left > 0)
		share->weight = MIN_OF(share->weight / left,
				       share->weight + deviation / 2);
}

static void take_from(struct heap *heap, struct pool *pool, double part,
		      double margin)
{
	const double taken = pool->bytes * part;
	size_t kept = 0;

	pool->variance = 0;
	for (size_t i = 0; i < heap->count; i++) {
		struct share share = heap->shares[i];

		if (share.pool == pool) {
			shrink_share(&share, 1 - part);
			pool->variance += share.bytes * share.weight;
		}
		if (share.pool != pool || share.bytes >= 0.5)
			heap->shares[kept++] = share;
	}
	heap->count = kept;
	pool->bytes -= taken;
	pool->missed *= 1 - part;
	pool->exact = MAX_OF(pool->exact - taken, 0);
	pool->lent += taken;
	pool->lent_margin = hypot(pool->lent_margin, margin);
}

/* Chunks are used again and again, but were allocated outside only once. */
static double most_taken(const struct exact *exact, uint32_t space)
{
	const struct htally_snapshot *now = &exact->recording->current;
	const uint64_t mapped = htally_snapshot_added(now)[space].units;

	return exact->view == HTALLY_VIEW_ALLOCATED && mapped ?
		       (double)mapped * (double)now->names[space].unit_bytes :
		       INFINITY;
}

static void deduct_space(struct heap *heap, const struct exact *exact,
			 uint32_t space, const struct shown *inner)
{
	const struct htally_snapshot *now = &exact->recording->current;
	const double most = most_taken(exact, space);
	struct pool *outers[HTALLY_OUTERS_MAX];
	double room = 0, part;
	size_t count = 0;
	uint32_t id;

	while ((id = htally_snapshot_outer_id(now, space, count)) <
	       now->count) {
		outers[count] = &heap->pools[id + 1];
		room += outers[count++]->bytes;
	}
	if (!(room > 0 && inner->bytes > 0))
		return;
	part = MIN_OF(MIN_OF(inner->bytes, most) / room, 1);
	for (size_t i = 0; i < count; i++) {
		const double taken = outers[i]->bytes * part;

		if (outers[i]->rule == POOL_SCALED)
			heap->counted -= taken * inner->counted / inner->bytes;
		take_from(heap, outers[i], part,
			  inner->bytes > most ? 0 :
						Z95 * sqrt(inner->variance));
	}
}

/* Goes outwards from @space, as far as the spaces inside have been deducted. */
static void deduct_from(struct heap *heap, const struct exact *exact,
			struct shown *shown, uint32_t space)
{
	const struct htally_snapshot *now = &exact->recording->current;
	uint32_t around;

	for (; !shown[space].inside &&
	       (around = space_around(now, space)) < now->count;
	     space = around) {
		struct shown *inner = &shown[space];

		for (uint32_t id = 0; id < now->count; id++)
			if (now->names[id].space == space)
				show_pool(inner, &heap->pools[id + 1]);
		deduct_space(heap, exact, space, inner);
		inner->inside = UINT32_MAX;
		shown[around].bytes += inner->bytes;
		shown[around].counted += inner->counted;
		shown[around].variance += inner->variance;
		shown[around].inside--;
	}
}

void nested_deduct(struct heap *heap, const struct exact *exact)
{
	const struct htally_snapshot *now = &exact->recording->current;
	struct shown *shown = cli_resize(NULL, now->count + 1, sizeof(*shown));

	memset(shown, 0, (now->count + 1) * sizeof(*shown));
	for (uint32_t id = 0; id < now->count; id++)
		if (now->names[id].space == id)
			shown[space_around(now, id)].inside++;
	for (uint32_t id = 0; id < now->count; id++)
		if (now->names[id].space == id)
			deduct_from(heap, exact, shown, id);
	free(shown);
}
