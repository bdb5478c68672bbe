// SPDX-License-Identifier: MIT
/* Resetting peaks. Every host links this, since another process may ask. */
#include "sampler/instance/instance.h"

void htally_reset_peaks(struct htally *tally)
{
	uint64_t sampled;

	if (!htally_region_writable(&tally->region))
		return;
	htally_stats_reset_peaks(&tally->stats);
	if (!tally->profile.kept)
		return;
	sampled = load_relaxed(
		&tally->stats.values[HTALLY_STAT_PROFILE_LIVE_BYTES]);
	htally_sites_start_epoch(&tally->profile.sites,
				 sampled ? htally_clock_now(&tally->clock) : 0);
}
