// SPDX-License-Identifier: MIT
/* The public face of stats/profile/survivors.h. A look does the work. */
#include "sampler/instance/instance.h"

/* Only a host that links this gives the survivors room. */
__exported const struct htally_part htally_survivors_part = {
	.needs = &htally_alloc_part,
};

void htally_mark_survivors(struct htally *tally)
{
	const uint64_t *figures = tally->stats.values;

	if (!tally->profile.survivors.section ||
	    !htally_region_writable(&tally->region))
		return;
	/*
	 * [watch-mark] Pairs with the look's exchange. If another thread does the
	 * work, it could otherwise find samples whose death we have reported.
	 * arm64: STLR.
	 */
	store_seq(&tally->alloc.watch.mark,
		  load_relaxed(&figures[HTALLY_STAT_GC_STARTS]) + 1);
	htally_watch_look(tally);
}
