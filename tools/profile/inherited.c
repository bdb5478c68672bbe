// SPDX-License-Identifier: MIT
/*
 * A counter can't tell whose block was freed. So a child's own bytes are at
 * least its live ones less all that it inherited, and at most all that it has
 * allocated. We take the least, unless its samples show that there are more.
 */
#include "tools/profile/inherited.h"

#include "tools/profile/pool.h"

double inherited_bytes(const struct htally_recording *recording, uint32_t id)
{
	if (!recording->lineage.forked || id >= HTALLY_INHERITED_MAX ||
	    recording->names[id].kind != HTALLY_ROW_PURPOSE)
		return 0;
	return (double)MAX_OF(recording->lineage.inherited[id], 0) *
	       (double)recording->names[id].unit_bytes;
}

double inherited_total(const struct htally_recording *recording)
{
	double bytes = 0;

	for (uint32_t id = 0; id < recording->name_count; id++)
		if (!htally_snapshot_nested(&recording->current, id))
			bytes += inherited_bytes(recording, id);
	return bytes;
}

void inherited_split(const struct htally_recording *recording, uint32_t id,
		     enum htally_view view, struct pool *pool,
		     struct share *shares, size_t count)
{
	const double given = inherited_bytes(recording, id);
	const double added =
		(double)htally_snapshot_added(&recording->current)[id].units *
		(double)recording->names[id].unit_bytes;
	const double least = MAX_OF(pool->exact - given, 0);
	const double most = MAX_OF(MIN_OF(pool->exact, added - given), least);
	struct htally_estimate sampled = { pool_counted(shares, count), 0 };
	double own = least, low, high;

	if (given <= 0 || pool->rule == POOL_PLAIN)
		return;
	if (view == HTALLY_VIEW_ALLOCATED || pool->rule == POOL_CAPPED) {
		pool->exact = view == HTALLY_VIEW_ALLOCATED ? least : most;
		return;
	}
	for (size_t i = 0; i < count; i++)
		sampled.variance += shares[i].bytes * shares[i].weight;
	htally_estimate_interval(sampled, &low, &high);
	/* If it may have kept all that it allocated, that exact figure is better. */
	if (low > least)
		own = added - given <= pool->exact &&
				      most <= 2 * high - sampled.value ?
			      most :
			      MIN_OF(sampled.value, most);
	for (size_t i = 0; own > low && low > least && i < count; i++)
		shares[i].doubt = shares[i].bytes * (own - low) / sampled.value;
	pool->slack = MAX_OF(MIN_OF(high, most) - own, 0);
	pool->inherited = pool->exact - own;
	pool->exact = own;
}
