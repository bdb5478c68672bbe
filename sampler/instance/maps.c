// SPDX-License-Identifier: MIT
/*
 * Counting what is mapped, and levels that the host sets. Each is highest just
 * before it falls, so that is when its peak is raised. That sums a column, so
 * only the first of a run of falls does it, and no unmap of less than a page: a
 * host that calls so for each object must stay fast.
 */
#include "sampler/instance/maps.h"

static struct htally_entry *space_of(const struct htally_entry *entry)
{
	const struct htally_names *names = entry->owner;

	return &names->entries[names->table[entry->counter.id].space];
}

__noinline void htally_raise_before_fall(struct htally_entry *entry)
{
	const struct htally_names *names = entry->owner;
	const struct htally *tally =
		(const void *)((const char *)names -
			       offsetof(struct htally, names));

	if (!load_relaxed(&entry->rose) ||
	    !htally_region_writable(&tally->region))
		return;
	store_relaxed(&entry->rose, false);
	htally_stats_refresh(&tally->stats, entry->counter.id);
}

__noinline void htally_count_map(struct htally_space *space, uint64_t units)
{
	htally_count_alloc((struct htally_purpose *)space, units);
	htally_note_rise((struct htally_entry *)space);
}

__noinline void htally_count_unmap(struct htally_space *space, uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)space;

	if (unlikely(units >= entry->page_units))
		htally_raise_before_fall(entry);
	htally_count_free(&entry->counter.fast, units);
}

void htally_count_source_map(struct htally_source *source, uint64_t units)
{
	htally_count_map((struct htally_space *)source, units);
	htally_note_rise(space_of((struct htally_entry *)source));
}

void htally_count_source_unmap(struct htally_source *source, uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)source;

	if (units >= entry->page_units)
		htally_raise_before_fall(space_of(entry));
	htally_count_unmap((struct htally_space *)source, units);
}

/* The change since the last call is counted, as so many @calls. */
static void set_level(struct htally_entry *entry, uint64_t units,
		      uint64_t calls)
{
	uint64_t before;

	if (entry->owner->counters->region->off)
		return;
	if (!load_relaxed(&entry->is_set))
		store_relaxed(&entry->is_set, true);
	/* One step, so that no two calls count the same change. */
	before = exchange_seq(&entry->level, units);
	if (units > before) {
		htally_count_alloc_batch(&entry->counter.fast, units - before,
					 calls);
		htally_note_rise(entry);
	} else if (units < before) {
		htally_raise_before_fall(entry);
		htally_count_free_batch(&entry->counter.fast, before - units,
					calls);
	}
}

void htally_purpose_set(struct htally_purpose *purpose, uint64_t units)
{
	set_level((struct htally_entry *)purpose, units, 0);
}

void htally_mapped_set(struct htally_space *space, uint64_t units)
{
	set_level((struct htally_entry *)space, units, 1);
}
