// SPDX-License-Identifier: MIT
#include "stats/profile/spares.h"

#include <errno.h>

#include "lib/delay.h"
#include "lib/hash.h"
#include "lib/vm.h"
#include "stats/profile/stacks.h"
#include "stats/profile/survivors.h"

#define CHOICES 32
/* A lost attempt means that another thread has just taken that spare. */
#define TAKE_ATTEMPTS 3

#define REFERENCES UINT64_C(0xffffffff)
/* No key's hash is 0 or this, since each has its top bit set. */
#define BUSY (UINT64_C(1) << 32)
#define TOP_BIT (UINT64_C(1) << 63)

int htally_spares_init(struct htally_spares *spares, struct htally_sites *sites,
		       char *arena, uint64_t offset)
{
	spares->sites = sites;
	spares->arena = arena;
	spares->offset = offset;
	if (!spares->count)
		return 0;
	spares->all = htally_vm_table(spares->count * sizeof(*spares->all));
	return spares->all ? 0 : -ENOMEM;
}

void htally_spares_exit(struct htally_spares *spares)
{
	htally_vm_unmap(spares->all, spares->count * sizeof(*spares->all));
}

void htally_spares_clear(struct htally_spares *spares)
{
	if (spares->used)
		htally_vm_clear(spares->all,
				spares->count * sizeof(*spares->all));
	spares->used = false;
}

static uint32_t choice_of(const struct htally_spares *spares, uint64_t hash,
			  uint32_t choice)
{
	return (uint32_t)(((hash & REFERENCES) + choice) % spares->count);
}

static void drop(struct htally_spare *spare)
{
	/*
	 * [spare] Pairs with the CAS in take(). Without it the next owner could
	 * hand the sums over before our last change to them. arm64: LDADDL.
	 */
	add_release(&spare->state, UINT64_MAX);
}

static bool hold(struct htally_spare *spare, uint64_t hash)
{
	if ((load_relaxed(&spare->state) ^ hash) & ~REFERENCES)
		return false;
	htally_delay(HTALLY_DELAY_SPARE);
	/*
	 * [spare] Pairs with the add that ends take(). Without it we could add
	 * to sums that are still being cleared. arm64: LDADDAL.
	 */
	if (!((add_seq(&spare->state, 1) ^ hash) & ~REFERENCES) &&
	    load_relaxed(&spare->hash) == hash)
		return true;
	drop(spare);
	return false;
}

/* Whether a site that has no live sample is a holder in another view. */
static bool is_shown(const struct htally_spares *spares, uint32_t site)
{
	return htally_site_in_peak(spares->sites, site) ||
	       (spares->survivors &&
		load_relaxed(&spares->survivors[site].amount.bytes.value));
}

/* Of those that hold nothing, the one whose sums will be missed least. */
static uint32_t pick(const struct htally_spares *spares, uint64_t hash)
{
	const struct htally_sites *sites = spares->sites;
	uint64_t fewest = UINT64_MAX;
	uint32_t best = UINT32_MAX;

	for (uint32_t i = 0; i < CHOICES && fewest; i++) {
		const uint32_t index = choice_of(spares, hash, i);
		const uint32_t site = sites->first_spare + index;
		uint64_t samples;

		if (load_relaxed(&spares->all[index].state) & REFERENCES)
			continue;
		samples = load_relaxed(&sites->section->records[site].samples);
		if (samples < fewest && !is_shown(spares, site)) {
			fewest = samples;
			best = index;
		}
	}
	return best;
}

static void rewrite(const struct htally_spares *spares, uint32_t index,
		    struct htally_site_key key, const uint64_t *frames,
		    uint32_t depth)
{
	const uint32_t site = spares->sites->first_spare + index;
	struct htally_site_record *record =
		&spares->sites->section->records[site];
	const uint32_t tag = load_relaxed(&record->tag) | 1;

	/*
	 * [spare-tag] Pairs with the reader's loads of the tag, before the key
	 * and after the stack. Without the fence and the release, it could give
	 * one site's sums to another's stack. arm64: DMB ISH, STLR.
	 */
	store_relaxed(&record->tag, tag);
	fence_release();
	htally_site_retire(spares->sites, site);
	htally_delay(HTALLY_DELAY_SPARE);
	if (!key.stack && depth > HTALLY_ROOM_FRAMES)
		key.flags |= HTALLY_SITE_CUT;
	if (!key.stack)
		key.stack = htally_stack_put(spares->arena,
					     spares->offset +
						     index * HTALLY_STACK_ROOM,
					     frames, depth);
	record->key_size = sizeof(key);
	record->key.stack = key.stack;
	/* A look reads this one meanwhile, and then goes by the tag. */
	store_relaxed(&record->key.purpose, key.purpose);
	record->key.type = key.type;
	record->key.flags = key.flags;
	store_release(&record->tag, tag + 1);
}

/* Leaves the spare BUSY, with one reference. */
static bool take(struct htally_spares *spares, uint32_t index)
{
	struct htally_spare *spare = &spares->all[index];
	const uint64_t idle = load_relaxed(&spare->state) & ~REFERENCES;
	uint64_t seen = idle;

	htally_delay(HTALLY_DELAY_SPARE);
	/*
	 * [spare] Pairs with drop(). Without it we could miss the last holder's
	 * sums, or that it saw a peak. arm64: CASAL.
	 */
	if (!cas_seq(&spare->state, &seen, BUSY | 1))
		return false;
	/* A sample may have come, seen a peak and gone since pick() looked. */
	if (!is_shown(spares, spares->sites->first_spare + index))
		return true;
	add_seq(&spare->state, idle - (BUSY | 1));
	return false;
}

uint32_t htally_spare_get(struct htally_spares *spares,
			  const struct htally_site_key *key,
			  const uint64_t *frames, uint32_t depth)
{
	const uint64_t hash =
		htally_hash_bytes(htally_hash_bytes(0, key, sizeof(*key)),
				  frames, depth * sizeof(*frames)) |
		TOP_BIT;
	uint32_t index;

	if (!spares->count || load_relaxed(&spares->withheld))
		return 0;
	for (uint32_t i = 0; i < CHOICES; i++) {
		index = choice_of(spares, hash, i);
		if (hold(&spares->all[index], hash))
			return spares->sites->first_spare + index;
	}
	for (uint32_t i = 0; i < TAKE_ATTEMPTS; i++) {
		index = pick(spares, hash);
		if (index == UINT32_MAX)
			break;
		/* First, or a child that is forked now would find it BUSY. */
		store_relaxed(&spares->used, true);
		if (!take(spares, index))
			continue;
		rewrite(spares, index, *key, frames, depth);
		store_relaxed(&spares->all[index].hash, hash);
		/*
		 * [spare] Pairs with hold(), or a finder's sums could be cleared
		 * with the old ones. arm64: LDADDAL.
		 */
		add_seq(&spares->all[index].state, (hash & ~REFERENCES) - BUSY);
		return spares->sites->first_spare + index;
	}
	return 0;
}

void htally_spare_put(struct htally_spares *spares, uint32_t site)
{
	if (site >= spares->sites->first_spare)
		drop(&spares->all[site - spares->sites->first_spare]);
}
