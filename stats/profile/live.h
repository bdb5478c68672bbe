/* SPDX-License-Identifier: MIT */
/*
 * The samples that are not yet freed, by address, for any number of wait-free
 * writers. The table is private, and in memory that no collector scans.
 *
 * A slot's key goes from free to busy by one CAS, to an address once its
 * sample is written, to busy by one CAS, and to free once it is read. Nothing
 * ever moves, so nobody waits for a busy slot, and there are no tombstones.
 *
 * An address may lie in one group of slots on each level, and levels grow
 * fourfold. The lowest with room is used, so memory, lookups and sweeps cost
 * what the most samples ever live need, and not what max-live allows.
 *
 * A free asks the filter first: a count of samples for each hash of an address.
 */
#ifndef HTALLY_STATS_PROFILE_LIVE_H
#define HTALLY_STATS_PROFILE_LIVE_H

#include "stats/profile/weight.h"

struct htally_live_sample {
	struct htally_weight weight;
	uint64_t born_ns;
	uint64_t grown;	      /* of its size, the bytes that were allocated */
	uint32_t rounding;    /* the bytes counted beyond those */
	uint32_t epoch;	      /* the sites': later peaks have this sample */
	uint32_t collections; /* those that had started */
	uintptr_t moving_to;
	uint32_t next_moving; /* a slot */
	uint32_t slice;	      /* or 0 */
	uint32_t site : 31;
	uint32_t resized : 1; /* its lifetime was counted before that */
};

struct htally_live {
	uint16_t *filter;
	uintptr_t *keys;
	struct htally_live_sample *samples;
	uint32_t slots;
	uint32_t levels;
	uint32_t first_groups; /* on level 0; a power of two */
	uint32_t max;
	uint32_t count;
	uint32_t levels_used; /* a bit for each */
};

int htally_live_init(struct htally_live *live, uint16_t *filter, uint32_t max);
void htally_live_exit(struct htally_live *live);
void htally_live_clear(struct htally_live *live);

/* All below are wait-free. */

#define HTALLY_NO_SLOT UINT32_MAX

/* Gives a busy slot, to be filled and published; or HTALLY_NO_SLOT. */
uint32_t htally_live_reserve(struct htally_live *live, uintptr_t address);
void htally_live_publish(struct htally_live *live, uint32_t slot,
			 uintptr_t address);
/* Gives the slot of the sample at @address, busy until it is published again. */
uint32_t htally_live_hold(struct htally_live *live, uintptr_t address);
bool htally_live_take(struct htally_live *live, uintptr_t address,
		      struct htally_live_sample *out);

/* Slots from this number on have never had a sample. */
uint32_t htally_live_slots_used(const struct htally_live *live);
/* Copies a slot's sample without claiming it, which would hide it from a free. */
bool htally_live_peek(const struct htally_live *live, uint32_t slot,
		      struct htally_live_sample *out);
/* Whether the slot still has that sample. */
bool htally_live_stands(const struct htally_live *live, uint32_t slot,
			const struct htally_live_sample *sample);

/* Receives a sample that has left the table, and its new address or 0. */
typedef void htally_live_fn(void *owner,
			    const struct htally_live_sample *sample,
			    uintptr_t to);

/* Asks @survivor of each sample, and gives the dead and the moved to @gone. */
void htally_live_sweep(struct htally_live *live, htally_survivor_fn *survivor,
		       void *arg, htally_live_fn *gone, void *owner);

#endif
