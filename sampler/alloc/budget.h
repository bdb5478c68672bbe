/* SPDX-License-Identifier: MIT */
/*
 * A share of the overhead budget, as a leaky bucket. Time spent is paid off by
 * time that passes, at the share's rate. Its user does half as much for each
 * step of debt, and so settles where the two balance.
 * Races only blur a figure that is a heuristic anyway.
 */
#ifndef HTALLY_SAMPLER_ALLOC_BUDGET_H
#define HTALLY_SAMPLER_ALLOC_BUDGET_H

#include "lib/compiler.h"

/* A runtime may take so long to give each frame of a stack. */
#define HTALLY_FRAME_COST_MAX 1000

/*
 * The percentages of the budget to aim at. The rest is for what can't be timed:
 * the countdown, and evicted caches.
 */
#define HTALLY_AIM_SAMPLES 55
#define HTALLY_AIM_LOOKS 15   /* which is a part of the samples' share */
#define HTALLY_AIM_RESERVE 25 /* and so is this */
#define HTALLY_AIM_CANDIDATES 10
/* A runtime that picks its own samples has no countdown of ours to pay for. */
#define HTALLY_AIM_PICKS 45
/* With pins, these come on top. */
#define HTALLY_AIM_PIN_WALKS 25
#define HTALLY_AIM_HOT_WINDOWS 25

struct htally_budget {
	uint64_t ppm;	  /* or HTALLY_OFF */
	uint64_t paid_at; /* when the debt ends, plus the most credit */
	uint32_t doublings;
	uint32_t aim;
};

void htally_budget_init(struct htally_budget *budget, uint64_t ppm,
			uint32_t aim);
void htally_budget_charge(struct htally_budget *budget, uint64_t cost_ns,
			  uint64_t now);
/* Comes before that, for a sample whose @frames a runtime was slow to give. */
void htally_budget_charge_walk(struct htally_budget *budget, uint64_t cost_ns,
			       uint32_t frames, uint64_t now);
/* Whether there is credit; with @ample, at least half of the most. */
bool htally_budget_has(const struct htally_budget *budget, uint64_t now,
		       bool ample);
/* Gives it the credit that it started with. */
void htally_budget_forgive(struct htally_budget *budget, uint64_t now);
/* Brings budget->doublings up to date. */
void htally_budget_review(struct htally_budget *budget, uint64_t now);

/* @aim percent of the whole budget, as a share of the time that passes. */
static inline double htally_budget_share(const struct htally_budget *budget,
					 uint32_t aim)
{
	return (double)budget->ppm * aim / 1e8;
}

#endif
