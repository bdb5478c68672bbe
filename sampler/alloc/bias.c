// SPDX-License-Identifier: MIT
/* Marking a profile whose samples were not picked fairly. */
#include <errno.h>
#include <string.h>

#include "lib/text.h"
#include "sampler/instance/instance.h"

int htally_mark_biased(struct htally *tally, const char *why)
{
	struct htally_sites *sites = &tally->profile.sites;

	if (!why || !*why)
		return -EINVAL;
	if (!tally->profile.kept || !htally_region_writable(&tally->region))
		return 0;
	/* One step, so that only one thread writes. It orders nothing. */
	if (exchange_seq(&sites->biased, true))
		return -EBUSY;
	memcpy(sites->bias, why,
	       htally_text_fitting(why, HTALLY_BIAS_SIZE - 1));
	htally_sites_show_bias(sites);
	return 0;
}
