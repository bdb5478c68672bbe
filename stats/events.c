// SPDX-License-Identifier: MIT
#include "stats/events.h"

#include "lib/delay.h"

bool htally_events_put(const struct htally_events *events,
		       const struct htally_event_body *body)
{
	const uint64_t ticket = add_relaxed(&events->section->tickets, 1);
	struct htally_event_slot *slot =
		&events->section->slots[ticket % events->slots];
	uint64_t seen = load_relaxed(&slot->sequence);

	/*
	 * [event-sequence] The CAS pairs with the last writer's release, or two
	 * bodies could mix. The fence and the release below pair with
	 * load_batch(): without them a reader could find an even sequence
	 * around a torn body.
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
