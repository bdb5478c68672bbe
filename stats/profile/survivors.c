// SPDX-License-Identifier: MIT
#include "stats/profile/survivors.h"

#include <errno.h>

#include "lib/vm.h"
#include "stats/profile/profile.h"

_Static_assert(sizeof(struct htally_survivor) == 32,
	       "recordings have this layout");

static size_t sum_count(const struct htally_survivors *survivors)
{
	return (size_t)survivors->sites + survivors->slices + survivors->names +
	       1;
}

static size_t sums_size(const struct htally_survivors *survivors)
{
	return sum_count(survivors) * sizeof(*survivors->sums);
}

void htally_survivors_plan(struct htally_profile *profile,
			   struct htally_region *region)
{
	struct htally_survivors *survivors = &profile->survivors;

	survivors->names = profile->moments.names;
	survivors->sites = profile->slices.max_sites;
	survivors->slices = profile->slices.max_blocks * HTALLY_BLOCK_SLICES;
	htally_region_plan(
		region, HTALLY_SECTION_SURVIVORS,
		htally_survivors_entry(survivors->names, sum_count(survivors)),
		HTALLY_CHILD_ZEROED);
}

int htally_survivors_init(struct htally_profile *profile, const uint8_t *flags)
{
	struct htally_survivors *survivors = &profile->survivors;

	survivors->flags = flags;
	survivors->table = profile->sites.stats->names;
	survivors->sums = htally_vm_map(sums_size(survivors));
	if (!survivors->sums)
		return -ENOMEM;
	survivors->section = htally_region_section(
		survivors->table->counters->region, HTALLY_SECTION_SURVIVORS);
	profile->spares.survivors = survivors->sums;
	return 0;
}

void htally_survivors_exit(struct htally_survivors *survivors)
{
	htally_vm_unmap(survivors->sums, sums_size(survivors));
}

void htally_survivors_fork_child(struct htally_survivors *survivors)
{
	if (survivors->collection)
		htally_vm_clear(survivors->sums, sums_size(survivors));
	survivors->first = survivors->count = 0;
	survivors->collection = survivors->writes = 0;
	survivors->unwritten = false;
}

bool htally_survivors_cover(const struct htally_survivors *survivors,
			    uint32_t purpose)
{
	const struct htally_names *names = survivors->table;

	if (!survivors->collection)
		return false;
	/* The purpose is from a file that others can write to. */
	if (!survivors->some_spaces || !purpose ||
	    purpose > htally_names_count(names))
		return true;
	return load_relaxed(
		       &survivors->flags[names->table[purpose - 1].space]) &
	       HTALLY_SAMPLED_COLLECTED;
}

static void start_afresh(struct htally_survivors *survivors)
{
	static const struct htally_amount nothing;

	while (survivors->first) {
		struct htally_survivor_sum *sum =
			&survivors->sums[survivors->first - 1];

		htally_amount_copy(&sum->amount, &nothing);
		survivors->first = sum->next;
	}
	survivors->count = 0;
	survivors->some_spaces = false;
	for (uint32_t id = 0; id < htally_names_count(survivors->table); id++)
		survivors->some_spaces |=
			!!(load_relaxed(&survivors->flags[id]) &
			   HTALLY_SAMPLED_COLLECTED);
}

static void add(struct htally_survivors *survivors, uint32_t index,
		uint32_t tag, const struct htally_weight *weight)
{
	const struct htally_amount amount = htally_amount_of(weight);
	struct htally_survivor_sum *sum = &survivors->sums[index];

	if (!weight->bytes)
		return;
	if (!sum->amount.bytes.value) {
		sum->next = survivors->first;
		survivors->first = index + 1;
		survivors->count++;
	}
	sum->tag = tag;
	htally_amount_add(&sum->amount, &amount, false);
}

static void gather_slot(struct htally_profile *profile, uint32_t slot,
			uint64_t collection)
{
	struct htally_survivors *survivors = &profile->survivors;
	const struct htally_site_record *record;
	struct htally_live_sample sample;
	uint32_t purpose, tag;

	if (!htally_live_peek(&profile->live, slot, &sample))
		return;
	record = &profile->sites.section->records[sample.site];
	purpose = htally_site_purpose(&profile->sites, sample.site);
	tag = load_relaxed(&record->tag);
	/* Only while the sample lasts is a spare sure to keep its owner. */
	if ((tag && !htally_live_stands(&profile->live, slot, &sample)) ||
	    !htally_survivors_cover(survivors, purpose))
		return;
	if (collection &&
	    (int32_t)(sample.collections - (uint32_t)collection) >= 0) {
		add(survivors, survivors->sites + survivors->slices + purpose,
		    0, &sample.weight);
		survivors->bound.young = 1;
		return;
	}
	add(survivors, sample.site, tag, &sample.weight);
	if (sample.slice)
		add(survivors, survivors->sites + sample.slice - 1, tag,
		    &sample.weight);
}

static struct htally_survivors_bound
bound_of(const struct htally_survivors *survivors,
	 const struct htally_snapshot *snap)
{
	struct htally_survivors_bound bound = {
		.pages = snap->data->stats[HTALLY_STAT_GC_RESERVED_PAGES],
	};

	for (uint32_t id = 0; id < snap->count; id++)
		if (snap->names[id].kind == HTALLY_ROW_PURPOSE &&
		    htally_survivors_cover(survivors, id + 1) &&
		    htally_snapshot_live(snap, id) > 0)
			bound.counted +=
				(uint64_t)htally_snapshot_live(snap, id) *
				snap->names[id].unit_bytes;
	return bound;
}

void htally_survivors_gather(struct htally_profile *profile,
			     const struct htally_snapshot *snap,
			     uint64_t collection)
{
	const uint32_t slots = htally_live_slots_used(&profile->live);

	profile->survivors.collection = collection + 1;
	profile->survivors.unwritten = true;
	start_afresh(&profile->survivors);
	profile->survivors.bound = bound_of(&profile->survivors, snap);
	for (uint32_t slot = 0; slot < slots; slot++)
		gather_slot(profile, slot, collection);
}

static uint32_t id_of(const struct htally_survivors *survivors, uint32_t index)
{
	enum htally_survivor_kind kind = HTALLY_SURVIVOR_SITE;

	if (index >= survivors->sites + survivors->slices) {
		kind = HTALLY_SURVIVOR_YOUNG;
		index -= survivors->sites + survivors->slices;
	} else if (index >= survivors->sites) {
		kind = HTALLY_SURVIVOR_SLICE;
		index -= survivors->sites - 1;
	}
	return (uint32_t)kind << HTALLY_SURVIVOR_NUMBER_BITS | index;
}

static float variance_each(const struct htally_measure *measure,
			   uint32_t fraction_bits)
{
	const struct htally_estimate estimate =
		htally_measure_read(measure, fraction_bits);

	return measure->value ? (float)(estimate.variance / estimate.value) : 0;
}

static void write_entries(const struct htally_survivors *survivors,
			  struct htally_survivor *entry)
{
	for (uint32_t at = survivors->first; at;
	     at = survivors->sums[at - 1].next,
		      entry += HTALLY_SURVIVOR_BANKS) {
		const struct htally_survivor_sum *sum =
			&survivors->sums[at - 1];

		*entry = (struct htally_survivor){
			.id = id_of(survivors, at - 1),
			.tag = sum->tag,
			.bytes = sum->amount.bytes.value,
			.objects = sum->amount.objects.value,
			.variance = variance_each(&sum->amount.bytes,
						  HTALLY_BYTE_BITS),
			.object_variance = variance_each(&sum->amount.objects,
							 HTALLY_OBJECT_BITS),
		};
	}
}

static void write_bound(const struct htally_survivors *survivors,
			struct htally_survivors_bound *to, uint64_t sequence)
{
	/*
	 * [moment] As for a slot, or a reader could take it for its last one's.
	 * arm64: DMB ISH, STLR.
	 */
	store_relaxed(&to->sequence, 0);
	fence_release();
	store_relaxed(&to->counted, survivors->bound.counted);
	store_relaxed(&to->pages, survivors->bound.pages);
	store_relaxed(&to->young, survivors->bound.young);
	store_release(&to->sequence, sequence);
}

void htally_survivors_note_moment(const struct htally_survivors *survivors,
				  uint32_t index, uint64_t sequence)
{
	/* Once a bank has been written, the head has its room. */
	if (survivors->collection && survivors->writes)
		write_bound(survivors, &survivors->section->of_moments[index],
			    sequence);
}

void htally_survivors_write(struct htally_survivors *survivors,
			    const struct htally_snapshot *snap)
{
	const uint32_t names = survivors->names;
	const uint32_t index = survivors->writes % HTALLY_SURVIVOR_BANKS;
	char *start = (char *)survivors->section;
	struct htally_moment *bank =
		(void *)(start + htally_survivors_bank(names, index));
	struct htally_survivor *entries =
		(void *)(start + htally_survivors_entry(names, 0));

	if (!htally_room_has(survivors->room, start,
			     htally_survivors_entry(names, survivors->count)))
		return;
	survivors->section->names = names;
	htally_moment_begin(bank, ++survivors->writes, snap);
	bank->epoch = survivors->collection;
	bank->holders = survivors->count;
	write_bound(survivors, &survivors->section->of_banks[index],
		    2 * survivors->writes);
	write_entries(survivors, entries + index);
	htally_moment_finish(bank, survivors->writes);
	survivors->unwritten = false;
}
