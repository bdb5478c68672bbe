// SPDX-License-Identifier: MIT
/* Marking a profile whose samples were not picked fairly. */
#include <errno.h>
#include <string.h>

#include "sampler/instance/instance.h"

/* A long reason is cut between UTF-8 characters. */
static size_t kept_length(const char *why)
{
	const size_t room = HTALLY_BIAS_SIZE - 1;
	size_t length = strnlen(why, room);

	while (length > room - 3 && ((uint8_t)why[length] & 0xc0) == 0x80)
		length--;
	return length;
}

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
	memcpy(sites->bias, why, kept_length(why));
	htally_sites_show_bias(sites);
	return 0;
}
