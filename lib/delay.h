/* SPDX-License-Identifier: MIT */
/*
 * Delay hooks sit in the race windows. They are empty in the product; in the
 * archive built for tests, a test can stop or slow a thread at each.
 */
#ifndef HTALLY_LIB_DELAY_H
#define HTALLY_LIB_DELAY_H

enum htally_delay_point {
	HTALLY_DELAY_SUM_ADDED,	   /* allocations summed, frees not yet */
	HTALLY_DELAY_SUM_REMOVED,  /* frees summed, allocations not again */
	HTALLY_DELAY_PEAK,	   /* a peak read, not yet raised */
	HTALLY_DELAY_PEAK_BANK,	   /* a peak's bank found, not yet entered */
	HTALLY_DELAY_PEAK_RESET,   /* a reset counted, its bank not cleared */
	HTALLY_DELAY_NAME,	   /* a name written, not yet exposed */
	HTALLY_DELAY_TOKEN,	   /* the token just taken */
	HTALLY_DELAY_DEADLINE,	   /* the next deadline found, not stored */
	HTALLY_DELAY_CALLBACK,	   /* a callback picked, not yet called */
	HTALLY_DELAY_RING_CLAIMED, /* a slot marked as being written */
	HTALLY_DELAY_RING_FILLED,  /* a slot filled, not yet exchanged in */
	HTALLY_DELAY_RING_RETIRE,  /* a slot displaced, not yet stamped */
	HTALLY_DELAY_RING_READ,	   /* a reader has the head, not the slot */
	HTALLY_DELAY_EVENT,	   /* an event's slot claimed, not yet filled */
	HTALLY_DELAY_TIMELINE,	   /* the timeline written, not yet exposed */
	HTALLY_DELAY_LIVE,	   /* a live sample's slot is busy */
	HTALLY_DELAY_CENSUS_STORE, /* a census written, not yet exposed */
	HTALLY_DELAY_CENSUS_READ,  /* a census found, not yet read */
	HTALLY_DELAY_SLOT_READ,	   /* a slot's sequence read, its data not */
	HTALLY_DELAY_INTERN,	   /* a string stored, not yet indexed */
	HTALLY_DELAY_SITE_PEAK,	   /* a site's peak found stale, not saved */
	HTALLY_DELAY_LETTER,	   /* a request taken, not yet copied */
	HTALLY_DELAY_FORK,	   /* the child's copy made, the fork not */
	HTALLY_DELAY_SPARE,	   /* a spare site half read or rewritten */
	HTALLY_DELAY_MOMENT,	   /* a moment written, not yet exposed */
	HTALLY_DELAY_LIMIT,	   /* a limit measured, its state not changed */
	HTALLY_DELAY_LABEL,	   /* a label or slice made, not yet offered */
	HTALLY_DELAY_ROW,	   /* a row of counters half taken */
	HTALLY_DELAY_PIN_CLAIM,	   /* a window's record cleared, not owned */
	HTALLY_DELAY_PIN_SLOT,	   /* a record found, its slot not written */
	HTALLY_DELAY_POINTS,
};

#ifdef HTALLY_DELAY_HOOKS
/* Set it before other threads start. */
extern void (*htally_delay_hook)(enum htally_delay_point point);

static inline void htally_delay(enum htally_delay_point point)
{
	if (htally_delay_hook)
		htally_delay_hook(point);
}
#else
#define htally_delay(point) ((void)0)
#endif

#endif
