// SPDX-License-Identifier: MIT
/* Resetting peaks. Every host links this, since another process may ask. */
#include "sampler/instance/instance.h"

void htally_reset_peaks(struct htally *tally)
{
	if (!htally_region_writable(&tally->region))
		return;
	htally_stats_reset_peaks(&tally->stats);
	if (tally->look)
		tally->look(tally);
}
