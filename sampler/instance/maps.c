// SPDX-License-Identifier: MIT
/*
 * Counting what is mapped. It is highest just before an unmap, so that is when
 * its peak is raised. Summing every CPU's cells there would be slow, so each
 * space and source also keeps its level in one shared word. The level rises
 * after the cells and falls before them, and so is never above them.
 */
#include "sampler/instance/instance.h"

static struct htally *tally_of(const struct htally_entry *entry)
{
	return (void *)((char *)entry->owner - offsetof(struct htally, names));
}

/* The space that a source also counts towards; NULL for a space. */
static struct htally_entry *parent_of(const struct htally_entry *entry)
{
	const struct htally_names *names = entry->owner;
	const uint32_t id = entry->counter.id;
	const uint32_t space = names->table[id].space;

	return space == id ? NULL : &names->entries[space];
}

__noinline void htally_count_map(struct htally_space *space, uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)space;

	/* All its handles are one, so threads would fight over the level. */
	if (tally_of(entry)->region.off)
		return;
	htally_count_alloc(&entry->counter.fast, units);
	for (; entry; entry = parent_of(entry))
		add_relaxed(&entry->level, units);
}

__noinline void htally_count_unmap(struct htally_space *space, uint64_t units)
{
	struct htally_entry *first = (struct htally_entry *)space;
	const struct htally *tally = tally_of(first);

	if (tally->region.off)
		return;
	for (struct htally_entry *entry = first; entry;
	     entry = parent_of(entry)) {
		if (htally_region_writable(&tally->region))
			htally_stats_refresh(&tally->stats, entry->counter.id);
		add_relaxed(&entry->level, -units);
	}
	htally_count_free(&first->counter.fast, units);
}

void htally_count_source_map(struct htally_source *source, uint64_t units)
{
	htally_count_map((struct htally_space *)source, units);
}

void htally_count_source_unmap(struct htally_source *source, uint64_t units)
{
	htally_count_unmap((struct htally_space *)source, units);
}
