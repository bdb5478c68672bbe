// SPDX-License-Identifier: MIT
#include "stats/profile/slices.h"

#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "lib/hash.h"
#include "lib/vm.h"

#define PROBES 32

void htally_slices_plan(struct htally_slices *slices,
			struct htally_region *region, uint32_t sites,
			const struct htally_opts *opts)
{
	slices->max_labels = (uint32_t)opts->max_labels;
	slices->max_blocks = opts->string_space / 2 / HTALLY_BLOCK_SIZE;
	slices->max_sites = sites;
	htally_region_plan(region, HTALLY_SECTION_LABELS,
			   htally_labels_section_size(slices->max_labels,
						      slices->max_blocks,
						      sites),
			   HTALLY_CHILD_ZEROED);
}

static size_t private_size(const struct htally_slices *slices)
{
	return ((size_t)slices->index_mask + 1 + slices->max_blocks) *
	       sizeof(uint32_t);
}

static void describe(struct htally_slices *slices)
{
	slices->section->labels = slices->max_labels;
	slices->section->blocks = slices->max_blocks;
	slices->section->sites = slices->max_sites;
}

/* Readers get a copy of the blocks' ids. */
static uint32_t *shown_blocks(const struct htally_slices *slices)
{
	return slices->section->ids + slices->max_labels + 1;
}

int htally_slices_init(struct htally_slices *slices,
		       const struct htally_region *region,
		       struct htally_labels *labels, struct htally_sites *sites)
{
	uint32_t slots = PROBES;

	while (slots < 2 * HTALLY_BLOCK_SLICES * slices->max_blocks)
		slots *= 2;
	slices->section = htally_region_section(region, HTALLY_SECTION_LABELS);
	slices->labels = labels;
	slices->sites = sites;
	slices->index_mask = slots - 1;
	slices->index = htally_vm_table(private_size(slices));
	if (!slices->index)
		return -ENOMEM;
	slices->blocks = slices->index + slots;
	sites->owners = (void *)(shown_blocks(slices) + slices->max_blocks);
	describe(slices);
	return 0;
}

void htally_slices_exit(struct htally_slices *slices)
{
	htally_vm_unmap(slices->index, private_size(slices));
}

/* The child has a copy of the arena, so it clears the blocks and keeps them. */
void htally_slices_fork_child(struct htally_slices *slices)
{
	const uint32_t used = htally_slices_used(slices);

	describe(slices);
	if (!used)
		return;
	for (uint32_t slice = 1; slice <= used; slice += HTALLY_BLOCK_SLICES)
		if (htally_slice_at(slices, slice))
			memset(htally_slice_at(slices, slice), 0,
			       HTALLY_BLOCK_SIZE);
	memset(slices->index, 0,
	       (slices->index_mask + 1) * sizeof(*slices->index));
	slices->count = 0;
}

struct htally_site_record *htally_slice_at(const struct htally_slices *slices,
					   uint32_t slice)
{
	const uint32_t id = load_relaxed(
		&slices->blocks[(slice - 1) / HTALLY_BLOCK_SLICES]);
	struct htally_site_record *block =
		htally_intern_place(slices->labels->strings, id);

	return id ? &block[(slice - 1) % HTALLY_BLOCK_SLICES] : NULL;
}

static bool have_block(struct htally_slices *slices, uint32_t block)
{
	uint32_t id = load_relaxed(&slices->blocks[block]);

	if (!id) {
		const uint32_t own =
			htally_labels_take(slices->labels, HTALLY_BLOCK_SIZE);

		/* It orders nothing, since a new block is all zeros. */
		if (own && cas_seq(&slices->blocks[block], &id, own))
			id = own;
	}
	/* Not left to the winner, which may be stopped until after a kill. */
	if (id)
		store_relaxed(&shown_blocks(slices)[block], id);
	return id;
}

static bool has_room(const struct htally_slices *slices, uint32_t label)
{
	const uint32_t used = htally_slices_used(slices);

	if (label == HTALLY_LABEL_LOST)
		return used < slices->max_blocks * HTALLY_BLOCK_SLICES;
	return used < slices->labels->strings->arena_size / HTALLY_SLICES_PART /
			      sizeof(struct htally_site_record);
}

static uint32_t make(struct htally_slices *slices,
		     const struct htally_slice_key *key)
{
	uint32_t slice, block;

	if (!has_room(slices, key->label))
		return 0;
	slice = add_relaxed(&slices->count, 1) + 1;
	block = (slice - 1) / HTALLY_BLOCK_SLICES;
	if (block >= slices->max_blocks || !have_block(slices, block))
		return 0;
	memcpy(&htally_slice_at(slices, slice)->key, key, sizeof(*key));
	return slice;
}

static uint32_t find(struct htally_slices *slices,
		     const struct htally_slice_key *key)
{
	const uint64_t hash = htally_hash_bytes(0, key, sizeof(*key));
	uint32_t own = 0;

	for (uint32_t probe = 0; probe < PROBES; probe++) {
		uint32_t *slot =
			&slices->index[(hash + probe) & slices->index_mask];
		/*
		 * [slice] Pairs with the CAS below. Without it we could find a
		 * number before its block or its key. arm64: LDAR, CASAL.
		 */
		uint32_t seen = load_acquire(slot);

		if (!seen) {
			own = own ? own : make(slices, key);
			htally_delay(HTALLY_DELAY_LABEL);
			if (!own || cas_seq(slot, &seen, own))
				return own;
		}
		if (!memcmp(&htally_slice_at(slices, seen)->key, key,
			    sizeof(*key)))
			return seen;
	}
	return 0;
}

/* As labels are used, so that a forked child's section gets their names too. */
static void show_name(const struct htally_slices *slices, uint32_t label)
{
	const uint32_t name = htally_labels_name(slices->labels, label);

	if (name && load_relaxed(&slices->section->ids[label]) != name)
		store_relaxed(&slices->section->ids[label], name);
}

static uint32_t slice_unless_owner(struct htally_slices *slices,
				   struct htally_slice_key key, bool *lost)
{
	uint32_t slice;

	if (htally_site_claim(slices->sites, key.site, key.label))
		return 0;
	htally_site_mark(slices->sites, key.site, HTALLY_OWNER_SHARED);
	key.tag = load_relaxed(&slices->sites->section->records[key.site].tag);
	slice = find(slices, &key);
	if (slice)
		return slice;
	*lost = true;
	key.label = HTALLY_LABEL_LOST;
	if (htally_site_claim(slices->sites, key.site, key.label))
		return 0;
	slice = find(slices, &key);
	if (!slice)
		htally_site_mark(slices->sites, key.site, HTALLY_LABEL_LOST);
	return slice;
}

uint32_t htally_slice_for(struct htally_slices *slices, uint32_t site,
			  uint32_t label)
{
	const struct htally_slice_key key = { .site = site, .label = label };
	bool lost = label == HTALLY_LABEL_LOST;
	uint32_t slice;

	show_name(slices, label);
	slice = slice_unless_owner(slices, key, &lost);
	if (lost)
		htally_stats_add(slices->sites->stats, HTALLY_STAT_LABELS_LOST,
				 1);
	return slice;
}
