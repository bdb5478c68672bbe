// SPDX-License-Identifier: MIT
#include "export/format/losses.h"

#define TOP(place, words) .views[HTALLY_LOSS_TOP] = { place, words }
#define PROFILE(place, words) .views[HTALLY_LOSS_PROFILE] = { place, words }
#define SUMMARY(place, words) .views[HTALLY_LOSS_SUMMARY] = { place, words }

/* Missed periods are none: a host that is idle has nothing new to sample. */
static const struct htally_loss losses[] = {
	{ .stat = HTALLY_STAT_DROPPED, TOP(5, "samples") },
	{ .stat = HTALLY_STAT_LOG_ERRORS },
	{ .stat = HTALLY_STAT_GC_EVENTS_LOST, TOP(4, "GC events") },
	{
		.stat = HTALLY_STAT_ALLOC_WIDENED,
		.of_samples = true,
		PROFILE(3,
			"were drawn at a wider distance, to keep within the budget"),
		SUMMARY(1, "were sparser, to keep the budget"),
	},
	{
		.stat = HTALLY_STAT_ALLOC_CUT,
		.of_samples = true,
		PROFILE(1,
			"have a stack that ends in [cut]: past stack-depth, or not walkable"),
	},
	{
		.stat = HTALLY_STAT_ALLOC_OVERFLOWS,
		.of_samples = true,
		.spoils_profile = true,
		TOP(2, "stacks"),
		PROFILE(2,
			"are under [overflow]: raise max-sites or stack-space"),
	},
	{
		.stat = HTALLY_STAT_ALLOC_UNTRACKED_BYTES,
		.spoils_profile = true,
		TOP(1, "untracked bytes"),
		PROFILE(4,
			"is counted as allocated but never as live: raise max-live"),
		SUMMARY(2, "was not followed, past max-live"),
	},
	{ .stat = HTALLY_STAT_ALLOC_CALLBACKS_LOST },
	{
		.stat = HTALLY_STAT_STRINGS_LOST,
		.spoils_profile = true,
		TOP(3, "names"),
		PROFILE(5, "names were lost: raise string-space"),
	},
	{
		.stat = HTALLY_STAT_LABELS_LOST,
		.of_samples = true,
		TOP(7, "labels"),
		PROFILE(6,
			"have the label [overflow]: raise max-labels or string-space"),
	},
	{ .stat = HTALLY_STAT_CENSUS_PAGES_LOST },
	{ .stat = HTALLY_STAT_CENSUS_ERRORS },
	{ .stat = HTALLY_STAT_PEAKS_LOST, .rare = true, TOP(6, "peaks") },
	{
		.stat = HTALLY_STAT_ROOM_REFUSED,
		.rare = true,
		TOP(8, "requests for disk space"),
		PROFILE(7,
			"requests for disk space were refused, so the tables filled early: free some"),
		SUMMARY(3, "requests for disk space were refused"),
	},
};

const struct htally_loss *htally_loss_of(enum htally_stat stat)
{
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++)
		if (losses[i].stat == stat)
			return &losses[i];
	return NULL;
}

const struct htally_loss *htally_loss_at(enum htally_loss_view view,
					 uint32_t place)
{
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++)
		if (losses[i].views[view].place == place)
			return &losses[i];
	return NULL;
}
