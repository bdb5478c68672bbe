// SPDX-License-Identifier: MIT
/*
 * Samples that the runtime picks.
 *
 * Here a candidate is dear, since the runtime leaves its compiled code to report
 * it, and only a wider distance helps against that. A short stack costs about as
 * much, so it is paid for with its pick: to thin it would save little, and lose
 * all. Deep stacks are kept within the budget by thinning, as for any candidate.
 *
 * A thread feels a new distance only after its next pick. A debt that widened
 * the distance until it was paid would therefore overshoot. So picks are counted
 * in short windows, and the distance moves by a small step after each.
 */
#include <heaptally/picked.h>

#include "sampler/instance/instance.h"

#define WINDOW_NS 20000000
/* What a pick costs the runtime and the host, with cold caches. We can't time it. */
#define PICK_NS 10000
/* Picks may be ahead of their share by that of so long, so a burst has them all. */
#define CREDIT_NS 6e9
/* After so many quiet windows, any distance has come all the way back. */
#define STEPS_MAX 64

static uint64_t asked_distance(const struct htally *tally)
{
	if (!htally_alloc_can_sample(tally))
		return 0;
	return load_relaxed(&tally->alloc.distances[HTALLY_STREAM_ALL]);
}

/* Between half of the share and all of it, the distance stays. */
static uint64_t step(struct htally_alloc *alloc, uint64_t distance,
		     uint64_t cost_ns, uint64_t elapsed)
{
	const double share =
		htally_budget_share(&alloc->budget, HTALLY_AIM_PICKS);
	const double cost = (double)cost_ns;
	const double allowed = share * (double)elapsed;
	const double credit = share * CREDIT_NS;
	const double ahead =
		(double)load_relaxed(&alloc->picking.ahead_ns) + cost - allowed;

	store_relaxed(&alloc->picking.ahead_ns,
		      (uint64_t)MAX_OF(MIN_OF(ahead, credit), 0.0));
	if (cost > allowed && ahead > credit)
		return MIN_OF(distance + distance / 4 + 1,
			      HTALLY_PICKED_WIDEST);
	if (cost >= allowed / 2)
		return distance;
	for (uint64_t i = MIN_OF(elapsed / WINDOW_NS, STEPS_MAX); i; i--)
		distance -= distance / 5;
	return distance;
}

/* Races only blur the counts. No weight depends on what is decided here. */
static void review(struct htally *tally, uint64_t asked)
{
	struct htally_picking *picking = &tally->alloc.picking;
	const uint64_t now = htally_clock_now(&tally->clock);
	uint64_t since = load_relaxed(&picking->since);
	uint64_t distance = load_relaxed(&picking->widened);

	if (now < since + WINDOW_NS || !cas_seq(&picking->since, &since, now))
		return;
	distance = step(&tally->alloc, MAX_OF(distance, asked),
			exchange_seq(&picking->cost_ns, 0), now - since);
	store_relaxed(&picking->widened, distance > asked ? distance : 0);
	htally_alloc_review(tally, now);
}

static bool is_budgeted(const struct htally *tally, uint64_t asked)
{
	return asked > HTALLY_SAMPLE_ALL &&
	       tally->alloc.budget.ppm != HTALLY_OFF;
}

uint64_t htally_picked_distance(struct htally *tally)
{
	const uint64_t *widened = &tally->alloc.picking.widened;
	const uint64_t asked = asked_distance(tally);

	if (!is_budgeted(tally, asked) || !load_relaxed(widened))
		return asked;
	review(tally, asked);
	return MAX_OF(load_relaxed(widened), asked);
}

void htally_picked_drawn(struct htally_thread *thread, uint64_t distance)
{
	thread->gaps[HTALLY_STREAM_ALL].distance =
		distance <= HTALLY_SAMPLE_MAX ? distance : 0;
}

bool htally_picked_record(struct htally_thread *thread,
			  const struct htally_allocation *allocation,
			  uint64_t next)
{
	struct htally *tally = thread->tally;
	const uint64_t asked = asked_distance(tally);
	const struct htally_candidate candidate = {
		.allocation = allocation,
		.distance = thread->gaps[HTALLY_STREAM_ALL].distance,
		.entry = __builtin_return_address(0),
		.picked = true,
	};

	htally_picked_drawn(thread, next);
	if (!asked || !candidate.distance || !allocation->size || thread->busy)
		return false;
	if (is_budgeted(tally, asked)) {
		add_relaxed(&tally->alloc.picking.cost_ns, PICK_NS);
		review(tally, asked);
	}
	return htally_alloc_take(thread, &candidate);
}
