// SPDX-License-Identifier: MIT
/* Keeping the recording's reserved room ahead of what is written to it. */
#include "hosts/preload/internal.h"

#include <heaptally/recording.h>

/* As many as the library walks stacks for at once. */
#define SAMPLES_AT_ONCE 64
/* A runtime's samples bring names too, and may come several to a poll. */
#define SAMPLES_PER_POLL 256

void preload_reserve_sample(void)
{
	htally_reserve(preload_tally, SAMPLES_AT_ONCE, 0);
}

void preload_reserve(void)
{
	if (preload_host.reserves)
		htally_reserve(preload_tally, 0, 0);
	else /* Any number of collections may pass without a poll. */
		htally_reserve(preload_tally, SAMPLES_PER_POLL, UINT32_MAX);
}
