/* SPDX-License-Identifier: MIT */
/* The fast path of pins.h. Nothing first named here is API. */
#ifndef HEAPTALLY_PINS_INLINE_H
#define HEAPTALLY_PINS_INLINE_H

#include <heaptally/pins.h>

HTALLY_BEGIN_DECLS

/*
 * It sets the distance between watched windows. A search picked it to keep that
 * distance, at every rate, far from a whole number or a simple fraction.
 */
#define HTALLY_PINS_FACTOR 445055
/* An object of up to so many bytes is tested by its address alone. */
#define HTALLY_PINS_SMALL 2048

static inline bool htally_pins_picks(const uint64_t *mask, uint64_t address)
{
	return !(address * HTALLY_PINS_FACTOR &
		 __atomic_load_n(mask, __ATOMIC_RELAXED));
}

/* The first test passes twice as much as is watched, so a second looks closer. */
HTALLY_INLINE bool htally_pins_meet(const struct htally_windows *windows,
				    const void *address, size_t size)
{
	const uint64_t start = (uintptr_t)address;
	uint64_t within;

	if (__builtin_expect(size <= HTALLY_PINS_SMALL &&
				     !htally_pins_picks(&windows->near, start),
			     1))
		return false;
	within = __atomic_load_n(&windows->within, __ATOMIC_RELAXED);
	return size > within ||
	       htally_pins_picks(&windows->exact,
				 (start & ~within) - HTALLY_PINS_SMALL) ||
	       htally_pins_picks(&windows->exact,
				 ((start + size - 1) & ~within) -
					 HTALLY_PINS_SMALL);
}

HTALLY_END_DECLS

#endif
