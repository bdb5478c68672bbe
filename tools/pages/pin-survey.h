/* SPDX-License-Identifier: MIT */
/* A first visit of the windows: the totals, and how a second reaches them. */
#ifndef HTALLY_TOOLS_PAGES_PIN_SURVEY_H
#define HTALLY_TOOLS_PAGES_PIN_SURVEY_H

#include "tools/pages/pins.h"

/* Numbers the watched windows, leaving out a number where some had no page. */
struct pin_places {
	const struct htally_loaded_pins *loaded;
	uint64_t place;
	uint64_t windows;
	uint64_t next; /* the number of the window after the last page's */
};

struct pin_totals {
	double live, waste, empty;
};

struct pin_survey {
	struct pin_totals totals;
	double *live_scales; /* by site */
	double waste_scale;
	/* Where the watched objects start that also have a sure page; rising. */
	uint64_t *heads;
	size_t head_count;
};

/* Also sets what @pins knows of the whole heap. */
struct pin_survey pins_survey(struct pins *pins, const struct target *target);
void pin_survey_free(struct pin_survey *survey);

/* As spread_add() wants it. Pages come in order of address. */
uint64_t pin_place(struct pin_places *places,
		   const struct htally_pin_page *page);

/* The inside of a large object, which counts that object just once. */
static inline bool pin_page_is_sure(const struct htally_pin_page *page)
{
	return page->large && page->weight == 1;
}

#endif
