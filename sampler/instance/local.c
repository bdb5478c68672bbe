// SPDX-License-Identifier: MIT
/* Thread-owned counters, for an instance. */
#include "purposes/local.h"

#include "sampler/instance/maps.h"

int htally_local_init(struct htally_local *local, struct htally *tally)
{
	return htally_local_start(local, &tally->names);
}

void htally_local_map(struct htally_local *local, struct htally_space *space,
		      uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)space;

	htally_local_alloc(local, &entry->counter.fast, units);
	htally_note_rise(entry);
}

void htally_local_unmap(struct htally_local *local, struct htally_space *space,
			uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)space;

	if (unlikely(units >= entry->page_units))
		htally_raise_before_fall(entry);
	htally_local_free(local, &entry->counter.fast, units);
}
