/* SPDX-License-Identifier: MIT */
/* Deadlines on a fixed grid, so that lateness never adds up to drift. */
#ifndef HTALLY_SAMPLER_PERIOD_H
#define HTALLY_SAMPLER_PERIOD_H

#include <heaptally/base.h>

#include "lib/compiler.h"

struct htally_period {
	uint64_t interval;
	uint64_t deadline; /* HTALLY_OFF for never */
};

static inline void htally_period_start(struct htally_period *period,
				       uint64_t interval, uint64_t now)
{
	period->interval = interval;
	period->deadline = htally_add_saturating(now, interval);
}

/* Moves past @now, and returns how many deadlines that was. */
static inline uint64_t htally_period_advance(struct htally_period *period,
					     uint64_t now)
{
	uint64_t late;

	if (now < period->deadline || period->deadline == HTALLY_OFF)
		return 0;
	late = now - period->deadline;
	period->deadline = htally_add_saturating(now - late % period->interval,
						 period->interval);
	return late / period->interval + 1;
}

/*
 * A young instance samples more often, so that a short run has a history too.
 * Its next deadline is @first away, or this part of the time so far if that is
 * more. The interval stays, so only whole ones count as missed.
 */
#define HTALLY_PERIOD_RAMP 32

static inline void htally_period_hasten(struct htally_period *period,
					uint64_t first, uint64_t now)
{
	const uint64_t step = MAX_OF(first, now / HTALLY_PERIOD_RAMP);

	if (step < period->interval && period->deadline != HTALLY_OFF)
		period->deadline = now + step;
}

#endif
