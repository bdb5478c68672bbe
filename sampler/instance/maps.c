// SPDX-License-Identifier: MIT
/*
 * Counting what is mapped. It is highest just before an unmap, so that is when
 * its peak is raised. That sums every CPU's cell, so only the first of a run of
 * unmaps does it, and none that gives back less than a page: a host that calls
 * so for each object must stay fast.
 */
#include "sampler/instance/instance.h"

static struct htally_entry *space_of(const struct htally_entry *entry)
{
	const struct htally_names *names = entry->owner;

	return &names->entries[names->table[entry->counter.id].space];
}

static inline void note_rise(struct htally_entry *entry)
{
	/* A needless store would take the cache line from every other CPU. */
	if (unlikely(!load_relaxed(&entry->rose)))
		store_relaxed(&entry->rose, true);
}

static __noinline void raise_peak(struct htally_entry *entry)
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
	note_rise((struct htally_entry *)space);
}

__noinline void htally_count_unmap(struct htally_space *space, uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)space;

	if (unlikely(units >= entry->page_units))
		raise_peak(entry);
	htally_count_free(&entry->counter.fast, units);
}

void htally_count_source_map(struct htally_source *source, uint64_t units)
{
	htally_count_map((struct htally_space *)source, units);
	note_rise(space_of((struct htally_entry *)source));
}

void htally_count_source_unmap(struct htally_source *source, uint64_t units)
{
	struct htally_entry *entry = (struct htally_entry *)source;

	if (units >= entry->page_units)
		raise_peak(space_of(entry));
	htally_count_unmap((struct htally_space *)source, units);
}
