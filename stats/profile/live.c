// SPDX-License-Identifier: MIT
#include "stats/profile/live.h"

#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "lib/hash.h"
#include "lib/vm.h"

#define GROUP 8 /* keys in a cache line */
/* The top level has nowhere to spill, so it tries more groups. */
#define TOP_PROBES 8
#define FIRST_GROUPS_MAX 128
/* Well short of where a count would wrap, however many threads race. */
#define FILTER_LIMIT 60000

enum key {
	KEY_FREE,
	KEY_BUSY,
	KEY_FIRST_ADDRESS,
};

static uint32_t groups_on(const struct htally_live *live, uint32_t level)
{
	return live->first_groups << 2 * level;
}

static uint32_t first_slot_on(const struct htally_live *live, uint32_t level)
{
	return (groups_on(live, level) - live->first_groups) / 3 * GROUP;
}

static uint32_t choices_on(const struct htally_live *live, uint32_t level)
{
	return level == live->levels - 1 ? TOP_PROBES * GROUP : GROUP;
}

static uint32_t slot_at(const struct htally_live *live, uint32_t level,
			uint64_t hash, uint32_t choice)
{
	const uint32_t start = (uint32_t)(hash >> 3 * level) * GROUP;

	return first_slot_on(live, level) +
	       ((start + choice) & (groups_on(live, level) * GROUP - 1));
}

static size_t table_size(const struct htally_live *live)
{
	return live->slots * (sizeof(*live->keys) + sizeof(*live->samples));
}

int htally_live_init(struct htally_live *live, uint16_t *filter, uint32_t max)
{
	uint32_t groups = TOP_PROBES;

	while (groups * GROUP < 2 * max)
		groups *= 2;
	*live = (struct htally_live){ .filter = filter,
				      .max = max,
				      .levels = 1 };
	for (; groups > FIRST_GROUPS_MAX; groups /= 4)
		live->levels++;
	live->first_groups = groups;
	live->slots = first_slot_on(live, live->levels);
	live->keys = htally_vm_map(table_size(live));
	if (!live->keys)
		return -ENOMEM;
	live->samples = (void *)(live->keys + live->slots);
	return 0;
}

void htally_live_exit(struct htally_live *live)
{
	htally_vm_unmap(live->keys, table_size(live));
}

void htally_live_clear(struct htally_live *live)
{
	if (live->levels_used) {
		htally_vm_clear(live->keys, table_size(live));
		htally_vm_clear(live->filter,
				HTALLY_FILTER_SIZE * sizeof(*live->filter));
	}
	live->count = 0;
	live->levels_used = 0;
}

static uint16_t *filter_of(const struct htally_live *live, uintptr_t address)
{
	return &live->filter[HTALLY_FILTER_INDEX(address)];
}

/*
 * [live-slot] Pairs with the two releases of a key. Without it we could read a
 * sample before it was written, or overwrite one that is still being read.
 * arm64: CASAL.
 */
static bool claim_slot(struct htally_live *live, uint32_t slot, uintptr_t key)
{
	return load_relaxed(&live->keys[slot]) == key &&
	       cas_seq(&live->keys[slot], &key, KEY_BUSY);
}

static uint32_t claim_free_slot(struct htally_live *live, uint64_t hash)
{
	for (uint32_t level = 0; level < live->levels; level++) {
		if (!(load_relaxed(&live->levels_used) & 1u << level))
			__atomic_fetch_or(&live->levels_used, 1u << level,
					  __ATOMIC_RELAXED);
		for (uint32_t i = 0; i < choices_on(live, level); i++) {
			const uint32_t slot = slot_at(live, level, hash, i);

			if (claim_slot(live, slot, KEY_FREE))
				return slot;
		}
	}
	return HTALLY_NO_SLOT;
}

uint32_t htally_live_reserve(struct htally_live *live, uintptr_t address)
{
	uint32_t slot = HTALLY_NO_SLOT;

	if (address < KEY_FIRST_ADDRESS ||
	    load_relaxed(filter_of(live, address)) >= FILTER_LIMIT)
		return slot;
	if (add_relaxed(&live->count, 1) < live->max)
		slot = claim_free_slot(live, htally_mix(address));
	if (slot == HTALLY_NO_SLOT)
		add_relaxed(&live->count, UINT32_MAX);
	return slot;
}

void htally_live_publish(struct htally_live *live, uint32_t slot,
			 uintptr_t address)
{
	add_relaxed(filter_of(live, address), 1);
	htally_delay(HTALLY_DELAY_LIVE);
	/*
	 * [live-slot] Pairs with claim_slot(), or a free could read the sample
	 * half written. arm64: STLR.
	 */
	store_release(&live->keys[slot], address);
}

static void vacate(struct htally_live *live, uint32_t slot,
		   struct htally_live_sample *out)
{
	htally_delay(HTALLY_DELAY_LIVE);
	*out = live->samples[slot];
	/*
	 * [live-slot] Pairs with claim_slot(), or the next owner could
	 * overwrite the sample before we had copied it. arm64: STLR.
	 */
	store_release(&live->keys[slot], KEY_FREE);
	add_relaxed(&live->count, UINT32_MAX);
}

/*
 * Relaxed will do. The host orders a free after its allocation, and so after
 * the sample that first used the level.
 */
static uint32_t levels_in_use(const struct htally_live *live)
{
	/* They are used from the lowest up. */
	return (uint32_t)__builtin_ctz(~load_relaxed(&live->levels_used));
}

static bool claim_sample(struct htally_live *live, uint32_t slot,
			 uintptr_t address)
{
	if (!claim_slot(live, slot, address))
		return false;
	add_relaxed(filter_of(live, address), UINT16_MAX);
	return true;
}

uint32_t htally_live_hold(struct htally_live *live, uintptr_t address)
{
	const uint32_t levels = levels_in_use(live);
	const uint64_t hash = htally_mix(address);

	if (address < KEY_FIRST_ADDRESS ||
	    !load_relaxed(filter_of(live, address)))
		return HTALLY_NO_SLOT;
	for (uint32_t level = 0; level < levels; level++) {
		for (uint32_t i = 0; i < choices_on(live, level); i += GROUP) {
			const uint32_t first = slot_at(live, level, hash, i);

			for (uint32_t slot = first; slot < first + GROUP;
			     slot++)
				if (claim_sample(live, slot, address))
					return slot;
		}
	}
	return HTALLY_NO_SLOT;
}

bool htally_live_take(struct htally_live *live, uintptr_t address,
		      struct htally_live_sample *out)
{
	const uint32_t slot = htally_live_hold(live, address);

	if (slot == HTALLY_NO_SLOT)
		return false;
	vacate(live, slot, out);
	return true;
}

uint32_t htally_live_slots_used(const struct htally_live *live)
{
	return first_slot_on(live, levels_in_use(live));
}

/* It races by design with the slot's next owner, so callers copy twice. */
static void __no_tsan
copy_sample(struct htally_live_sample *out,
	    const volatile struct htally_live_sample *from)
{
	out->weight.size = from->weight.size;
	out->weight.bytes = from->weight.bytes;
	out->weight.objects = from->weight.objects;
	out->born_ns = from->born_ns;
	out->collections = from->collections;
	out->slice = from->slice;
	out->site = from->site;
}

static bool copy_slot(const struct htally_live *live, uint32_t slot,
		      struct htally_live_sample *out)
{
	/*
	 * [live-slot] Pairs with htally_live_publish(), or the copy could be of
	 * the slot's last sample. The fence keeps it ahead of the next copy's key.
	 * arm64: LDAR, DMB ISHLD.
	 */
	if (load_acquire(&live->keys[slot]) < KEY_FIRST_ADDRESS)
		return false;
	copy_sample(out, &live->samples[slot]);
	fence_acquire();
	return true;
}

bool htally_live_stands(const struct htally_live *live, uint32_t slot,
			const struct htally_live_sample *sample)
{
	struct htally_live_sample now;

	return copy_slot(live, slot, &now) && now.born_ns == sample->born_ns &&
	       now.collections == sample->collections &&
	       now.site == sample->site && now.slice == sample->slice &&
	       !memcmp(&now.weight, &sample->weight, sizeof(now.weight));
}

bool htally_live_peek(const struct htally_live *live, uint32_t slot,
		      struct htally_live_sample *out)
{
	return copy_slot(live, slot, out) &&
	       htally_live_stands(live, slot, out);
}

/*
 * Two passes, since a sample that went back in at once could be asked about
 * again, or land on the old address of one that has not been asked about yet.
 * Meanwhile it stays busy, on a list of this sweep's own: others may overlap.
 */
void htally_live_sweep(struct htally_live *live, htally_survivor_fn *survivor,
		       void *arg, htally_live_fn *gone, void *owner)
{
	const uint32_t slots = htally_live_slots_used(live);
	struct htally_live_sample sample;
	uint32_t moving = HTALLY_NO_SLOT;

	for (uint32_t slot = 0; slot < slots; slot++) {
		/*
		 * [live-slot] Pairs with htally_live_publish(). The host may
		 * look into the object, and could otherwise find it
		 * uninitialized. arm64: LDAR.
		 */
		const uintptr_t from = load_acquire(&live->keys[slot]);
		uintptr_t to;

		if (from < KEY_FIRST_ADDRESS)
			continue;
		to = (uintptr_t)survivor((void *)from, arg);
		if (to == from || !claim_sample(live, slot, from))
			continue;
		if (!to) {
			vacate(live, slot, &sample);
			gone(owner, &sample, 0);
			continue;
		}
		live->samples[slot].moving_to = to;
		live->samples[slot].next_moving = moving;
		moving = slot;
	}
	for (; moving != HTALLY_NO_SLOT; moving = sample.next_moving) {
		vacate(live, moving, &sample);
		gone(owner, &sample, sample.moving_to);
	}
}
