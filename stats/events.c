// SPDX-License-Identifier: MIT
#include "stats/events.h"

#include "lib/delay.h"

bool htally_events_put(const struct htally_events *events,
		       const struct htally_event_body *body)
{
	struct htally_events_section *section = events->section;
	struct htally_event_slot *slot;
	uint64_t ticket, seen;

	if (!htally_room_has(events->room, section, sizeof(*section)))
		return false;
	ticket = add_relaxed(&section->tickets, 1);
	slot = &section->slots[ticket % events->slots];
	if (!htally_room_has(events->room, slot, sizeof(*slot)))
		return false;
	seen = load_relaxed(&slot->sequence);
	/*
	 * [event-sequence] The CAS pairs with the last writer's release, or two
	 * bodies could mix. The fence and the release below pair with
	 * load_batch(): without them a reader could find an even sequence
	 * around a torn body. arm64: CASAL, DMB ISH, STLR.
	 */
	if (seen % 2 || seen > 2 * ticket ||
	    !cas_seq(&slot->sequence, &seen, 2 * ticket + 1))
		return false;
	fence_release();
	htally_delay(HTALLY_DELAY_EVENT);
	slot->body = *body;
	store_release(&slot->sequence, 2 * ticket + 2);
	return true;
}
