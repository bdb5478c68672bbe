/* SPDX-License-Identifier: MIT */
/*
 * A ring of events for any number of writers, none of which waits.
 *
 * A writer draws a ticket, and claims that ticket's slot with one CAS of the
 * slot's sequence: to 2 * ticket + 1 while it writes, then 2 * ticket + 2. If
 * the slot is odd or newer, a writer was stopped there for a whole lap, and
 * the event is lost. Readers keep a slot whose sequence is even, and the same
 * before and after they copy it.
 */
#ifndef HTALLY_STATS_EVENTS_H
#define HTALLY_STATS_EVENTS_H

#include <heaptally/recording.h>

#include "lib/region.h"

#define HTALLY_EVENTS_MAX (1 << 20)
#define HTALLY_NO_SPACE UINT32_MAX
/*
 * The one kind in the ring of limits' crossings. Such an event has @live and
 * @limit, its number in @cycle, and its row in @space.
 */
#define HTALLY_CROSSED_UPWARD 1

struct htally_event_body {
	uint64_t time_ns;
	union {
		uint64_t reserved_pages;
		int64_t live;
	};
	union {
		uint64_t total_pages;
		int64_t limit;
	};
	/* For a change of pages: the tickets that the other ring has drawn. */
	uint64_t cycle;
	uint64_t duration_ns; /* a start's latency, an end's pause */
	uint64_t pages;	      /* a start's rate, an end's reclaimed */
	uint32_t kind;
	uint32_t space;
	union {
		char reason[HTALLY_GC_REASON_SIZE]; /* a request's */
		struct {
			uint32_t
				no_reason; /* 0, for the first release's reader */
			uint32_t gc_kind; /* its index plus 1, or 0 */
			uint64_t
				outer; /* the collection open around it, or 0 */
		};
	};
};

struct htally_event_slot {
	uint64_t sequence;
	struct htally_event_body body;
};

/* The number of slots follows from the section's size. */
struct htally_events_section {
	uint64_t tickets;
	uint64_t reserved;
	struct htally_event_slot slots[];
};

struct htally_events {
	struct htally_events_section *section;
	const struct htally_room *room; /* may be NULL */
	uint32_t slots;
};

static inline uint64_t htally_events_tickets(const struct htally_events *events)
{
	const struct htally_events_section *section = events->section;

	return htally_room_has(events->room, section, sizeof(*section)) ?
		       load_relaxed(&section->tickets) :
		       0;
}

/* False if the event was lost. */
bool htally_events_put(const struct htally_events *events,
		       const struct htally_event_body *body);

#endif
