/* SPDX-License-Identifier: MIT */
/*
 * Which windows of the address space are watched.
 *
 * An address times a constant is cut into units, each a little longer than a
 * window. At level L every 2^L-th unit is picked, and the windows that start in
 * it, less a margin, are watched: one in 2^L exactly. So:
 *
 * - the next level keeps half of the same windows;
 * - they are spread almost evenly, at a distance that is no round number for a
 *   heap's layout to keep step with. Estimates are far closer than by chance;
 * - a small object that overlaps one starts in a picked unit or the one after.
 *   So the fast path needs one test of its address, and none of its end.
 */
#ifndef HTALLY_STATS_PINS_WINDOWS_H
#define HTALLY_STATS_PINS_WINDOWS_H

#include <heaptally/pins.h>

#include "lib/hash.h"

/* Or a page, if that is larger. */
#define HTALLY_WINDOW_MIN (UINT32_C(16) << 10)
#define HTALLY_WINDOW_MAX (UINT32_C(64) << 10)
#define HTALLY_LEVEL_MAX 28
/* A unit is a window's size times 2 to this. */
#define HTALLY_UNIT_BITS 19

_Static_assert((uint64_t)HTALLY_PINS_FACTOR *(HTALLY_WINDOW_MIN +
					      HTALLY_PINS_SMALL) <=
		       (uint64_t)HTALLY_WINDOW_MIN << HTALLY_UNIT_BITS,
	       "a window and its margin fit in a unit");

static inline uint64_t htally_window_hash(uint64_t window)
{
	return (window - HTALLY_PINS_SMALL) * HTALLY_PINS_FACTOR;
}

static inline uint32_t htally_unit_shift(uint32_t window_size)
{
	return (uint32_t)__builtin_ctz(window_size) + HTALLY_UNIT_BITS;
}

/* The bits of a hash that are 0 if it is watched. OR gives the later of two. */
static inline uint64_t htally_level_mask(uint32_t level, uint32_t window_size)
{
	return ((UINT64_C(1) << level) - 1) << htally_unit_shift(window_size);
}

static inline uint32_t htally_mask_level(uint64_t mask)
{
	return mask ? 64U - (uint32_t)__builtin_clzll(mask) -
			       (uint32_t)__builtin_ctzll(mask) :
		      0;
}

/* The first watched window from @window on. */
static inline uint64_t htally_window_next(uint64_t window, uint32_t level,
					  uint32_t window_size)
{
	const uint64_t period = UINT64_C(1)
				<< (htally_unit_shift(window_size) + level);
	const uint64_t step = (uint64_t)HTALLY_PINS_FACTOR * window_size;
	const uint64_t hash = htally_window_hash(window);

	if (!(hash & htally_level_mask(level, window_size)))
		return window;
	return window +
	       (period - hash % period + step - 1) / step * window_size;
}

/* The windows between an object's first and last. */
struct htally_inside {
	uint64_t start;
	uint64_t count;
};

static inline struct htally_inside
htally_inside_of(uint64_t address, uint64_t size, uint32_t window_size)
{
	const uint64_t start = (address & -(uint64_t)window_size) + window_size;
	const uint64_t last = (address + size - 1) & -(uint64_t)window_size;

	return (struct htally_inside){
		start,
		last > start ? (last - start) >> __builtin_ctz(window_size) : 0
	};
}

/*
 * The last level that watches one of them; there are some. They skip no unit, so
 * it is the most zeros that end any number from the first unit's to the last's.
 */
static inline uint32_t htally_inside_level(struct htally_inside inside,
					   uint32_t window_size)
{
	const uint32_t shift = htally_unit_shift(window_size);
	const uint64_t first = htally_window_hash(inside.start) >> shift;
	const uint64_t last =
		htally_window_hash(inside.start +
				   (inside.count - 1) * window_size) >>
		shift;

	if (!first || last < first || inside.count >> HTALLY_LEVEL_MAX > 1)
		return HTALLY_LEVEL_MAX;
	return MIN_OF(63U - (uint32_t)__builtin_clzll((first - 1) ^ last),
		      HTALLY_LEVEL_MAX);
}

#endif
