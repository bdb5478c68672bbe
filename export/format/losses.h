/* SPDX-License-Identifier: MIT */
/*
 * The figures that count what the library could not do. This is the only list
 * of them: a format asks it which they are, and the command how to word them.
 */
#ifndef HTALLY_EXPORT_FORMAT_LOSSES_H
#define HTALLY_EXPORT_FORMAT_LOSSES_H

#include "export/format/figures.h"

/* Where the command tells of losses in its own words. */
enum htally_loss_view {
	HTALLY_LOSS_TOP,     /* top's header, as "WORDS: N" */
	HTALLY_LOSS_PROFILE, /* beside a heap profile, as "N WORDS" */
	HTALLY_LOSS_SUMMARY, /* run's line on samples, as "; N WORDS" */
	HTALLY_LOSS_VIEWS,
};

struct htally_loss {
	enum htally_stat stat;
	bool rare;	 /* hardly ever seen, so no format shows it at zero */
	bool of_samples; /* it counts some of the allocation samples */
	bool spoils_profile; /* the profile then lacks stacks, names or bytes */
	struct {
		uint32_t place; /* from 1; 0 if the view leaves it out */
		const char *words;
	} views[HTALLY_LOSS_VIEWS];
};

/* NULL if @stat is no loss. */
const struct htally_loss *htally_loss_of(enum htally_stat stat);
/* What @view shows in @place, from 1; NULL past the last. */
const struct htally_loss *htally_loss_at(enum htally_loss_view view,
					 uint32_t place);

#endif
