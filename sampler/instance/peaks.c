// SPDX-License-Identifier: MIT
/* Resetting peaks. Every host links this, since another process may ask. */
#include "sampler/instance/instance.h"

void htally_reset_peaks(struct htally *tally)
{
	if (!htally_region_writable(&tally->region))
		return;
	htally_stats_reset_peaks(&tally->stats);
	/*
	 * [watch-reset] Pairs with look(). Without it that could raise the
	 * profile's peak before we had cleared it, and leave it at 0.
	 * arm64: STLR.
	 */
	store_release(&tally->alloc.watch.reset, true);
	if (tally->look)
		tally->look(tally);
}
