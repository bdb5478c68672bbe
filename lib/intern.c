// SPDX-License-Identifier: MIT
#include "lib/intern.h"

#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "lib/hash.h"
#include "lib/vm.h"

#define PROBES 64

static size_t index_size(const struct htally_intern *set)
{
	return ((size_t)set->index_mask + 1) * sizeof(*set->index);
}

int htally_intern_init(struct htally_intern *set, void *arena,
		       uint64_t arena_size, uint32_t typical)
{
	uint32_t slots = PROBES;

	while (slots < 2 * (arena_size / typical))
		slots *= 2;
	*set = (struct htally_intern){
		.arena = arena,
		.arena_size = arena_size,
		.used = HTALLY_INTERN_ALIGN,
		.index_mask = slots - 1,
	};
	set->index = htally_vm_table(index_size(set));
	return set->index ? 0 : -ENOMEM;
}

void htally_intern_exit(struct htally_intern *set)
{
	htally_vm_unmap(set->index, index_size(set));
}

void htally_intern_clear(struct htally_intern *set)
{
	htally_vm_clear(set->index, index_size(set));
	set->used = HTALLY_INTERN_ALIGN;
}

static bool matches(const struct htally_intern *set, uint32_t id,
		    const struct htally_intern_key *key)
{
	const uint32_t size = key->sizes[0] + key->sizes[1];
	const struct htally_interned *entry =
		htally_interned_at(set->arena, set->arena_size, id);

	return entry && entry->size == size && entry->tag == key->tag &&
	       (uint64_t)id * HTALLY_INTERN_ALIGN + htally_interned_size(size) +
			       key->payload <=
		       set->arena_size &&
	       !memcmp(entry->bytes, key->parts[0], key->sizes[0]) &&
	       (!key->sizes[1] || !memcmp(entry->bytes + key->sizes[0],
					  key->parts[1], key->sizes[1]));
}

uint32_t htally_intern_take(struct htally_intern *set, uint64_t size)
{
	const uint64_t limit = htally_intern_size(set);
	uint64_t offset;

	if (load_relaxed(&set->used) + size > limit)
		return 0;
	offset = add_relaxed(&set->used, size);
	return offset + size > limit ? 0 : offset / HTALLY_INTERN_ALIGN;
}

static uint32_t store(struct htally_intern *set,
		      const struct htally_intern_key *key)
{
	const uint32_t size = key->sizes[0] + key->sizes[1];
	const uint32_t id =
		key->known_only ?
			0 :
			htally_intern_take(set, htally_interned_size(size) +
							key->payload);
	struct htally_interned *entry = htally_intern_place(set, id);

	if (!id)
		return 0;
	entry->size = size;
	entry->tag = key->tag;
	memcpy(entry->bytes, key->parts[0], key->sizes[0]);
	if (key->sizes[1])
		memcpy(entry->bytes + key->sizes[0], key->parts[1],
		       key->sizes[1]);
	return id;
}

uint32_t htally_intern(struct htally_intern *set,
		       const struct htally_intern_key *key)
{
	const uint64_t hash = htally_hash_bytes(
		htally_hash_bytes(key->tag, key->parts[0], key->sizes[0]),
		key->parts[1], key->sizes[1]);

	return htally_intern_hashed(set, key, hash);
}

uint32_t htally_intern_hashed(struct htally_intern *set,
			      const struct htally_intern_key *key,
			      uint64_t hash)
{
	const uint64_t mark = hash & ~(uint64_t)UINT32_MAX;
	uint32_t own = 0;

	for (uint32_t probe = 0; probe < PROBES; probe++) {
		uint64_t *slot = &set->index[(hash + probe) & set->index_mask];
		/*
		 * [intern] Pairs with the CAS below. Without it we could
		 * compare with an entry that is half written, and add the
		 * string twice. arm64: LDAR, CASAL.
		 */
		uint64_t seen = load_acquire(slot);

		if (!seen) {
			own = own ? own : store(set, key);
			htally_delay(HTALLY_DELAY_INTERN);
			if (!own || cas_seq(slot, &seen, mark | own))
				return own;
		}
		if ((seen & ~(uint64_t)UINT32_MAX) == mark &&
		    matches(set, (uint32_t)seen, key))
			return (uint32_t)seen;
	}
	return 0;
}

const struct htally_interned *
htally_interned_at(const char *arena, uint64_t arena_size, uint32_t id)
{
	const uint64_t offset = (uint64_t)id * HTALLY_INTERN_ALIGN;
	const struct htally_interned *entry;

	if (!id || offset + sizeof(*entry) > arena_size)
		return NULL;
	entry = (const void *)(arena + offset);
	return offset + htally_interned_size(entry->size) <= arena_size ?
		       entry :
		       NULL;
}
