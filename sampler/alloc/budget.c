// SPDX-License-Identifier: MIT
#include "sampler/alloc/budget.h"

#include <heaptally/base.h>

#define MS UINT64_C(1000000)

/* Idle time earns credit, so that a short burst is sampled in full. */
#define CREDIT_MAX (500 * MS)
#define CREDIT_AT_START (200 * MS)
#define DEBT_STEP (24 * MS)
#define DOUBLINGS_MAX 30
/* A sample that took longer was preempted, or stopped with the world. */
#define COST_MAX (MS / 2)

void htally_budget_init(struct htally_budget *budget, uint64_t ppm,
			uint32_t aim)
{
	*budget = (struct htally_budget){
		.ppm = ppm,
		.aim = aim,
		.paid_at = CREDIT_MAX - CREDIT_AT_START,
	};
}

static uint64_t time_to_pay(const struct htally_budget *budget,
			    uint64_t cost_ns)
{
	return cost_ns * 1000000 * 100 / (budget->ppm * budget->aim);
}

static void owe(struct htally_budget *budget, uint64_t cost_ns, uint64_t now)
{
	uint64_t paid_at = load_relaxed(&budget->paid_at);

	/*
	 * Unused credit is capped by moving the time up to now. One attempt is
	 * enough: if it fails, another thread has just done the same.
	 */
	if (paid_at < now)
		cas_seq(&budget->paid_at, &paid_at, now);
	add_relaxed(&budget->paid_at, time_to_pay(budget, cost_ns));
}

void htally_budget_charge(struct htally_budget *budget, uint64_t cost_ns,
			  uint64_t now)
{
	if (budget->ppm != HTALLY_OFF)
		owe(budget, MIN_OF(cost_ns, COST_MAX), now);
}

void htally_budget_charge_walk(struct htally_budget *budget, uint64_t cost_ns,
			       uint32_t frames, uint64_t now)
{
	const uint64_t most = (uint64_t)frames * HTALLY_FRAME_COST_MAX;

	if (budget->ppm != HTALLY_OFF && cost_ns > COST_MAX)
		owe(budget, MIN_OF(cost_ns - COST_MAX, most), now);
}

bool htally_budget_has(const struct htally_budget *budget, uint64_t now,
		       bool ample)
{
	return budget->ppm == HTALLY_OFF ||
	       load_relaxed(&budget->paid_at) <
		       now + (ample ? CREDIT_MAX / 2 : CREDIT_MAX);
}

void htally_budget_forgive(struct htally_budget *budget, uint64_t now)
{
	store_relaxed(&budget->paid_at, now + CREDIT_MAX - CREDIT_AT_START);
}

void htally_budget_review(struct htally_budget *budget, uint64_t now)
{
	const uint64_t debt = htally_sub_saturating(
		load_relaxed(&budget->paid_at), now + CREDIT_MAX);
	const uint32_t doublings = MIN_OF(debt / DEBT_STEP, DOUBLINGS_MAX);

	if (doublings != load_relaxed(&budget->doublings))
		store_relaxed(&budget->doublings, doublings);
}
