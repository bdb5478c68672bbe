/* SPDX-License-Identifier: MIT */
/*
 * From a return address to its module and the way to its caller.
 *
 * An entry is one word, so it can't be torn, and any thread may overwrite any:
 *
 *   63-32           31-22        21         20-0
 *   tag             module - 1   from fp    shape
 *
 * The tag and the place give the address. The shape, which each architecture packs
 * in its own way, says how far the CFA (the caller's sp) is from sp or fp, and
 * where the return address and fp were saved. If it has no distance, it is an enum
 * htally_entry_kind instead.
 *
 * A new entry goes to the first table, and pushes the old one to the second,
 * which scatters the addresses that collide in the first.
 */
#ifndef HTALLY_LIB_UNWIND_CACHE_H
#define HTALLY_LIB_UNWIND_CACHE_H

#include "lib/hash.h"
#include "lib/unwind/arch.h"
#include "lib/unwind/frame.h"

#define HTALLY_CACHE_SIZE UINT64_C(32768)
/* Bytes of code to a place. Calls are seldom closer. */
#define HTALLY_CACHE_GRAIN 4

#define HTALLY_ENTRY_FROM_FP (1u << HTALLY_SHAPE_BITS)
#define HTALLY_ENTRY_MODULE_SHIFT 22
#define HTALLY_ENTRY_RULE_MASK ((1u << HTALLY_ENTRY_MODULE_SHIFT) - 1)

_Static_assert(HTALLY_MODULES_MAX == 1 << (32 - HTALLY_ENTRY_MODULE_SHIFT),
	       "each module's number fits an entry");

enum htally_entry_kind {
	HTALLY_ENTRY_EMPTY,
	HTALLY_ENTRY_UNREAD = 1 << HTALLY_SLOT_SHIFT, /* just a module */
	HTALLY_ENTRY_COMPLEX = 2 << HTALLY_SLOT_SHIFT,
	HTALLY_ENTRY_OUTERMOST = 3 << HTALLY_SLOT_SHIFT,
	HTALLY_ENTRY_NO_RULE = 4 << HTALLY_SLOT_SHIFT,
};

struct htally_cache {
	uint64_t first[HTALLY_CACHE_SIZE];
	uint64_t second[HTALLY_CACHE_SIZE];
};

/* All of @pc but the bits that pick its place. */
static inline uint64_t htally_cache_tag(uintptr_t pc)
{
	return pc / HTALLY_CACHE_GRAIN / HTALLY_CACHE_SIZE *
		       HTALLY_CODE_PHASES +
	       pc % HTALLY_CODE_PHASES;
}

static inline bool htally_entry_is_for(uint64_t entry, uintptr_t pc)
{
	return entry >> 32 == htally_cache_tag(pc);
}

/* That, and that its module's field is @field, in one comparison. */
static inline bool htally_entry_is(uint64_t entry, uintptr_t pc, uint64_t field)
{
	return entry >> HTALLY_ENTRY_MODULE_SHIFT ==
	       (htally_cache_tag(pc) * HTALLY_MODULES_MAX | field);
}

static inline uint32_t htally_entry_module(uint64_t entry)
{
	return ((uint32_t)entry >> HTALLY_ENTRY_MODULE_SHIFT) + 1;
}

static inline uint64_t *htally_cache_first(struct htally_cache *cache,
					   uintptr_t pc)
{
	/* Spelled so that one mask is all that stands between two loads. */
	const uintptr_t bits =
		pc & (HTALLY_CACHE_SIZE - 1) * HTALLY_CACHE_GRAIN;

	return (uint64_t *)((char *)cache->first +
			    bits * (sizeof(uint64_t) / HTALLY_CACHE_GRAIN));
}

/* Only the bits of @pc that pick a place count, beside @tag. */
static inline uint64_t *htally_cache_second(struct htally_cache *cache,
					    uint64_t tag, uintptr_t pc)
{
	return &cache->second[(pc / HTALLY_CACHE_GRAIN ^
			       tag * HTALLY_GOLDEN >> 40) %
			      HTALLY_CACHE_SIZE];
}

/* An entry that fails htally_entry_is_for(), or an empty one, is a miss. */
static inline uint64_t htally_cache_get(struct htally_cache *cache,
					uintptr_t pc)
{
	/*
	 * [cache] Both loads pair with htally_cache_put(). Without that we
	 * could find a module's number before its span was stored. arm64: LDAR.
	 */
	const uint64_t entry = load_acquire(htally_cache_first(cache, pc));

	if (likely(htally_entry_is_for(entry, pc)))
		return entry;
	return load_acquire(
		htally_cache_second(cache, htally_cache_tag(pc), pc));
}

static inline void htally_cache_put(struct htally_cache *cache, uintptr_t pc,
				    uint32_t module, uint32_t rule)
{
	const uint64_t tag = htally_cache_tag(pc);
	uint64_t old;

	if (!module || tag < HTALLY_CODE_PHASES || tag > UINT32_MAX)
		return;
	/*
	 * [cache] Both stores pair with htally_cache_get(), or a walk could use
	 * a module whose span it does not yet see. arm64: SWPAL, STLR.
	 */
	old = exchange_seq(
		htally_cache_first(cache, pc),
		tag << 32 | (module - 1) << HTALLY_ENTRY_MODULE_SHIFT | rule);
	if (old && old >> 32 != tag)
		store_release(htally_cache_second(cache, old >> 32, pc), old);
}

#endif
