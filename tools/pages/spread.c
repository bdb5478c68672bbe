// SPDX-License-Identifier: MIT
#include "tools/pages/spread.h"

#include <math.h>

#define Z_95 1.96
/* Even a uniform stretch gets about one window more or less than its due. */
#define FLOOR_WINDOWS 1.0
/* What is rare is more often missed than overcounted, as a Poisson count is. */
#define MISSED_WINDOWS 2.0

static void move_to(struct spread *spread, uint64_t place)
{
	const double step = spread->now - spread->before;

	spread->squares += step * step;
	spread->most = MAX_OF(spread->most, spread->now);
	spread->before = spread->now;
	if (place != spread->place + 1) {
		spread->squares += spread->now * spread->now;
		spread->before = 0;
	}
	spread->now = 0;
	spread->place = place;
}

void spread_add(struct spread *spread, uint64_t place, uint64_t weight,
		double value)
{
	spread->seen += value;
	spread->sum += value * (double)weight;
	if (weight == 1)
		return;
	if (place != spread->place)
		move_to(spread, place);
	/* Squared, this is the finite population's w^2 (1 - 1/w). */
	spread->now += value * sqrt((double)weight * (double)(weight - 1));
}

double spread_variance(const struct spread *spread)
{
	struct spread all = *spread;

	move_to(&all, all.place + 2);
	return all.squares / 2 + FLOOR_WINDOWS * all.most * all.most;
}

struct page_range spread_range(const struct spread *spread, double unseen)
{
	const double reach = Z_95 * sqrt(spread_variance(spread));
	const double most = MAX_OF(MAX_OF(spread->most, spread->now), unseen);

	return (struct page_range){
		.low = MAX_OF(spread->sum - reach, spread->seen),
		.high = spread->sum + reach + MISSED_WINDOWS * most,
	};
}
