// SPDX-License-Identifier: MIT
/* Room for pins in a recording that grows. Only a host that calls this links it. */
#include <errno.h>
#include <heaptally/recording.h>

#include "sampler/instance/grow.h"

/* Other threads may take the room that one has made. */
#define ATTEMPTS 16

static bool make_room(struct htally *tally)
{
	const struct htally_pins *pins = &tally->pins;

	return !htally_reserve_section(tally, HTALLY_SECTION_PIN_WINDOWS,
				       htally_pin_table_needs(&pins->table)) &&
	       !htally_reserve_section(tally, HTALLY_SECTION_PIN_STACKS,
				       htally_pins_stacks_need(pins)) &&
	       !htally_reserve(tally, 1, 0);
}

/* With a full disk the table is as large as it will be, so it is thinned to fit. */
static bool put_in_what_there_is(struct htally_pinning *object)
{
	struct htally_pin_table *table = &object->thread->tally->pins.table;

	while (!htally_pins_put(object))
		if (!htally_region_writable(&object->thread->tally->region) ||
		    !htally_room_has(table->room, table->records,
				     table->record_size) ||
		    !htally_pin_table_thin(table, htally_pin_level(table)))
			return false;
	return true;
}

void htally_pins_retry(struct htally_thread *thread, const void *address,
		       size_t size, const void *caller)
{
	struct htally *tally = thread->tally;
	struct htally_pinning object = {
		.thread = thread,
		.caller = caller ?: __builtin_return_address(0),
		.address = htally_untagged(address),
		.size = size,
	};
	const int saved = errno;

	for (uint32_t i = 1; !object.retry && tally->growth.on &&
			     htally_region_writable(&tally->region);
	     i++) {
		object.retry = !make_room(tally) || i == ATTEMPTS;
		if (object.retry ? put_in_what_there_is(&object) :
				   htally_pins_put(&object)) {
			add_relaxed(&tally->pins.table.section->lost, -1);
			break;
		}
	}
	errno = saved;
}
