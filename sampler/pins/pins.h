/* SPDX-License-Identifier: MIT */
/* An instance's state for pins. The objects are in stats/pins/table.h. */
#ifndef HTALLY_SAMPLER_PINS_PINS_H
#define HTALLY_SAMPLER_PINS_PINS_H

#include <heaptally/pins.h>

#include "lib/intern.h"
#include "sampler/alloc/budget.h"
#include "stats/pins/table.h"

#define HTALLY_PIN_CALLER_BITS 10

struct htally_pins {
	struct htally_pin_table table;
	/* Apart from the profile's, which so many short stacks would crowd out. */
	struct htally_intern stacks;
	/* For hot windows: a return address, above the number of its one frame. */
	uint64_t *callers;
	bool adapts; /* hot windows may raise the level */
	char gap[HTALLY_LINE];
	uint32_t walk_ns; /* about the median of the latest walks */
	struct htally_budget walks;
	struct htally_budget hot;
};

/* An object on its way into the table. */
struct htally_pinning {
	struct htally_thread *thread;
	const void *caller;
	uint64_t address;
	uint64_t size;
	uint32_t stack;	      /* 0 until it is known */
	uint32_t large_level; /* while its inside asks for that; or else 0 */
	bool retry; /* there will be no more room, so do with what there is */
};

/* arm64 ignores an address's top byte, where allocators keep tags. */
static inline uint64_t htally_untagged(const void *address)
{
#ifdef __aarch64__
	return (uintptr_t)address & UINT64_MAX >> 8;
#else
	return (uintptr_t)address;
#endif
}

/* All below are wait-free. */

static inline uint64_t *htally_caller_slot(const struct htally_pins *pins,
					   const void *caller)
{
	return &pins->callers[(uintptr_t)caller * HTALLY_GOLDEN >>
			      (64 - HTALLY_PIN_CALLER_BITS)];
}

static inline uint64_t htally_caller_key(const void *caller)
{
	return (uint64_t)(uintptr_t)caller << HTALLY_PIN_STACK_BITS;
}

/*
 * The common case of htally_pins_stack(): a hot window, and a caller that is
 * known. Otherwise it returns 0, and has done nothing.
 */
static inline uint32_t htally_pins_hot_stack(const struct htally_pins *pins,
					     struct htally_heat *heat,
					     const void *caller)
{
	const int32_t credit = load_relaxed(&heat->credit);
	const uint64_t stack = load_relaxed(htally_caller_slot(pins, caller)) ^
			       htally_caller_key(caller);

	if (credit >= 0 || stack > HTALLY_PIN_STACK_MASK)
		return 0;
	store_relaxed(&heat->credit, credit + 1);
	return (uint32_t)stack;
}

/* False if room is short. */
bool htally_pins_put(struct htally_pinning *object);

/*
 * Sets @object's stack, as far as @heat lets it be walked, and takes @cost from
 * that. False if room is short, or the host's walker forked and we are the child.
 */
bool htally_pins_stack(struct htally_pinning *object, struct htally_heat *heat,
		       uint32_t cost);

/* The bytes of their section that the next few stacks may need. */
uint64_t htally_pins_stacks_need(const struct htally_pins *pins);

#endif
