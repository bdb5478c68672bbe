/* SPDX-License-Identifier: MIT */
/*
 * The overhead budget, as a leaky bucket. Time spent on a sample is paid off
 * by time that passes, at the budget's rate. While there is debt, the sampling
 * distance doubles with each step of it, so it settles where the two balance.
 * Races only blur a figure that is a heuristic anyway.
 */
#ifndef HTALLY_SAMPLER_ALLOC_BUDGET_H
#define HTALLY_SAMPLER_ALLOC_BUDGET_H

#include "lib/compiler.h"

struct htally_budget {
	uint64_t ppm;	  /* or HTALLY_OFF */
	uint64_t paid_at; /* when the debt ends, plus the most credit */
	uint32_t doublings;
	bool widened; /* ever */
};

void htally_budget_init(struct htally_budget *budget, uint64_t ppm);
void htally_budget_charge(struct htally_budget *budget, uint64_t cost_ns,
			  uint64_t now);
/* Brings budget->doublings up to date. */
void htally_budget_review(struct htally_budget *budget, uint64_t now);

#endif
