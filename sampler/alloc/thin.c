// SPDX-License-Identifier: MIT
#include "sampler/alloc/thin.h"

#include "lib/hash.h"
#include "sampler/instance/instance.h"

/* Counts halve about four times a second. */
#define STRETCH_BITS 28
#define COUNT_BITS 24
#define COUNT_MAX ((UINT32_C(1) << COUNT_BITS) - 1)

/* A kind's quota with no debt, were there one then. */
#define QUOTA 2048
#define QUIET_QUOTA 512
/* So many of a kind may come out of the reserve. */
#define RESERVE_QUOTA 128
/* A sample that takes longer was stalled, or has a very deep stack. */
#define RESERVE_COST_MAX_NS 50000
/* A caller is spared as far as this share of its kind's quota. */
#define CALLER_SHARE 16
/* No kind is thinned so many times more than all would have to be. */
#define OVERSHOOT_MAX 3
#define DISTANCE_UNIT (64 << 10)
#define UNITS_MAX 512
/* The mean cost is of about so many samples. */
#define MEAN_SAMPLES 64
/* A weight's square must fit in a struct htally_measure many times over. */
#define DISTANCE_MAX 0x1p36
/* What a candidate costs the host and us, which is too short to time. */
#define CANDIDATE_NS 200

static uint32_t count_some(uint32_t *word, uint32_t more, uint64_t now)
{
	const uint32_t seen = load_relaxed(word);
	const uint8_t stretch = (uint8_t)(now >> STRETCH_BITS);
	const uint8_t age = (uint8_t)(stretch - (seen >> COUNT_BITS));
	uint32_t count = age < COUNT_BITS ? (seen & COUNT_MAX) >> age : 0;

	count = MIN_OF(count + more, COUNT_MAX);
	store_relaxed(word, (uint32_t)stretch << COUNT_BITS | count);
	return count;
}

static uint32_t count_key(uint32_t *table, uint64_t key, uint64_t now)
{
	return count_some(&table[htally_mix(key) % HTALLY_THIN_KINDS], 1, now);
}

static uint32_t count_candidate(const struct htally_thread *thread,
				const struct htally_candidate *candidate,
				uint64_t now)
{
	const struct htally_allocation *allocation = candidate->allocation;
	struct htally_thinning *thinning = &thread->tally->alloc.thinning;
	const struct htally_entry *purpose = (const void *)allocation->purpose;
	const uint64_t kind = (purpose ? purpose->counter.id + UINT64_C(1) : 0)
				      << 6 |
			      (uint64_t)__builtin_clzll(allocation->size);
	const uint64_t depth =
		thread->stack_high - (uintptr_t)__builtin_frame_address(0);
	const void *caller = htally_candidate_caller(candidate);
	const uint32_t of_kind = count_key(thinning->kinds, kind, now);
	const uint32_t of_caller =
		count_key(thinning->callers,
			  htally_mix(kind << 32 ^ depth) ^ (uintptr_t)caller ^
				  (uint64_t)(allocation->type ^
					     load_relaxed(&thread->place))
					  << 32,
			  now);

	return MIN_OF(of_kind, of_caller * CALLER_SHARE);
}

/*
 * Candidates that come closer together than the legs of the countdown cost much
 * themselves. Only a wider distance helps against that.
 */
static void charge_candidate(struct htally *tally, uint64_t size, uint64_t now)
{
	struct htally_alloc *alloc = &tally->alloc;

	if (size >= HTALLY_SAMPLE_DELAY ||
	    load_relaxed(&alloc->distances[HTALLY_STREAM_ALL]) >=
		    HTALLY_SAMPLE_DEFAULT)
		return;
	htally_budget_charge(&alloc->candidates, CANDIDATE_NS, now);
	htally_budget_review(&alloc->candidates, now);
}

/*
 * By what factor a kind is over its quota. A few preempted samples can run up a
 * debt that leaves almost none, so the quietest kinds feel it more slowly.
 */
static double excess_of(uint32_t count, uint32_t doublings)
{
	const double busy =
		(double)count * (double)(UINT64_C(1) << doublings) / QUOTA;
	const double quiet =
		(double)count * (1U << doublings / 3) / QUIET_QUOTA;

	return MIN_OF(busy, quiet * quiet);
}

/* All candidates are counted by distance, or the rate before a widening would show. */
static uint32_t units_of(uint64_t distance)
{
	return (uint32_t)MIN_OF(distance / DISTANCE_UNIT + 1, UNITS_MAX);
}

/*
 * Without a bound, a debt would be paid by taking no samples at all. What began
 * meanwhile would be unseen, and nothing would show by how much.
 */
static double excess_max(const struct htally_alloc *alloc, uint32_t of_all,
			 uint32_t units)
{
	/* A count is of one to two stretches. */
	const double allowed =
		htally_budget_share(&alloc->budget, HTALLY_AIM_SAMPLES) * 1.5 *
		(1 << STRETCH_BITS);

	return OVERSHOOT_MAX * ((double)of_all / units) *
	       (double)load_relaxed(&alloc->thinning.mean_ns) / allowed;
}

/*
 * Whatever the debt, a leak that has just begun should get some samples. But
 * where all are costly, the reserve would buy too few to name anything.
 */
static bool may_use_reserve(struct htally_thinning *thinning, uint32_t count,
			    uint64_t now)
{
	if (count > RESERVE_QUOTA ||
	    load_relaxed(&thinning->cheapest_ns) > RESERVE_COST_MAX_NS)
		return false;
	htally_budget_review(&thinning->reserve, now);
	return !load_relaxed(&thinning->reserve.doublings);
}

void htally_thin_charge(struct htally_thinning *thinning, bool reserved,
			uint32_t frames, uint64_t start, uint64_t end)
{
	const uint64_t cost = htally_sub_saturating(end, start);
	const uint64_t mean = load_relaxed(&thinning->mean_ns);
	/* Thinning would do nothing against a rare stall. */
	const uint64_t usual = MAX_OF(
		8 * mean,
		RESERVE_COST_MAX_NS + (uint64_t)frames * HTALLY_FRAME_COST_MAX);
	/* It rises by steps, so that a few stalls in a row don't show. */
	const uint64_t most = 2 * load_relaxed(&thinning->cheapest_ns) + 1000;

	store_relaxed(&thinning->cheapest_ns, MIN_OF(cost, most));
	store_relaxed(&thinning->mean_ns,
		      (mean * (MEAN_SAMPLES - 1) + MIN_OF(cost, usual)) /
			      MEAN_SAMPLES);
	if (reserved)
		htally_budget_charge(&thinning->reserve,
				     MIN_OF(cost, RESERVE_COST_MAX_NS), end);
}

uint64_t htally_thin(struct htally_thread *thread,
		     const struct htally_candidate *candidate, uint64_t now,
		     bool *reserved)
{
	struct htally_alloc *alloc = &thread->tally->alloc;
	const uint64_t size = candidate->allocation->size;
	const uint64_t distance = candidate->distance;
	const uint32_t units = units_of(distance);
	double excess, luck;
	uint32_t count, of_all, doublings;
	uint64_t wider;

	if (alloc->budget.ppm == HTALLY_OFF || distance == HTALLY_SAMPLE_ALL)
		return distance;
	if (!candidate->picked)
		charge_candidate(thread->tally, size, now);
	count = count_candidate(thread, candidate, now);
	of_all = count_some(&alloc->thinning.all, units, now);
	doublings = load_relaxed(&alloc->budget.doublings);
	if (!doublings)
		return distance;
	excess = MIN_OF(excess_of(count, doublings),
			excess_max(alloc, of_all, units));
	if (excess <= 1)
		return distance;
	*reserved = may_use_reserve(&alloc->thinning, count, now);
	if (*reserved)
		return distance;
	wider = (uint64_t)MIN_OF((double)MAX_OF(distance, size) * excess,
				 DISTANCE_MAX);
	store_relaxed(&alloc->thinned_to, wider);
	luck = (double)(htally_random(&thread->random[HTALLY_STREAM_ALL]) >>
			11) *
	       0x1p-53;
	if (luck * htally_sample_chance(size, distance) >=
	    htally_sample_chance(size, wider))
		return 0;
	return wider;
}
