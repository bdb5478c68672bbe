// SPDX-License-Identifier: MIT
/* The short cuts to watched windows, against testing each window in turn. */
#include "stats/pins/windows.h"

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"

static bool watched(uint64_t window, uint32_t level, uint32_t size)
{
	return !(htally_window_hash(window) & htally_level_mask(level, size));
}

static uint64_t any_window(struct rng *rng, uint32_t size)
{
	return (rng_next(rng) >> (7 + rng_below(rng, 36))) & -(uint64_t)size;
}

static void test_short_cuts(uint32_t size)
{
	struct rng rng = rng_new(size);
	int wrong_next = 0, wrong_level = 0;

	for (int i = 0; i < SCALED(20000); i++) {
		const struct htally_inside inside = {
			any_window(&rng, size),
			1 + rng_below(&rng, 1 << rng_below(&rng, 11))
		};
		const uint32_t level = (uint32_t)rng_below(&rng, 10);
		uint64_t next = inside.start;
		uint32_t last = 0;

		while (!watched(next, level, size))
			next += size;
		wrong_next +=
			htally_window_next(inside.start, level, size) != next;
		for (uint64_t n = 0; n < inside.count; n++)
			while (last < HTALLY_LEVEL_MAX &&
			       watched(inside.start + n * size, last + 1, size))
				last++;
		wrong_level += htally_inside_level(inside, size) != last;
	}
	tap_eq(wrong_next, 0, "%u KiB: the next watched window", size >> 10);
	tap_eq(wrong_level, 0, "and the last level that watches one of a run");
}

static void test_fast_path(uint32_t size)
{
	struct rng rng = rng_new(size + 1);
	int missed = 0, met = 0;

	for (int i = 0; i < SCALED(20000); i++) {
		const uint32_t level = (uint32_t)rng_below(&rng, 20);
		const uint64_t mask = htally_level_mask(level, size);
		const struct htally_windows windows = { mask & (mask - 1), mask,
							size - 1 };
		const uint64_t window =
			htally_window_next(any_window(&rng, size), level, size);
		const uint64_t starts[] = { window - HTALLY_PINS_SMALL + 1,
					    window, window + size - 1 };

		for (size_t n = 0; n < COUNT_OF(starts); n++)
			missed += !htally_pins_meet(
				&windows, (void *)(uintptr_t)starts[n],
				HTALLY_PINS_SMALL);
		missed += !htally_pins_meet(
			&windows, (void *)(uintptr_t)(window - size + 2),
			size - 1);
		met += !watched(window + size, level, size) &&
		       htally_pins_meet(&windows,
					(void *)(uintptr_t)(window + size), 16);
	}
	tap_eq(missed, 0, "%u KiB: the fast path meets all that overlaps one",
	       size >> 10);
	tap_eq(met, 0, "and not what is just past it");
}

/* Chance alone would miss 200 by 14, as a standard deviation. */
static void test_evenness(uint32_t size)
{
	struct rng rng = rng_new(size + 2);
	int worst = 0;

	for (uint32_t level = 1; level <= 16; level++) {
		for (int i = 0; i < 50; i++) {
			uint64_t at = any_window(&rng, size);
			const uint64_t end =
				at + (200 * (uint64_t)size << level);
			int count = 0;

			for (; (at = htally_window_next(at, level, size)) < end;
			     at += size)
				count++;
			worst = MAX_OF(worst, abs(count - 200));
		}
	}
	tap_ok(worst <= 8, "%u KiB: a run that should have 200 is off by %d",
	       size >> 10, worst);
}

int main(void)
{
	for (uint32_t size = HTALLY_WINDOW_MIN; size <= HTALLY_WINDOW_MAX;
	     size *= 4) {
		test_short_cuts(size);
		test_fast_path(size);
		test_evenness(size);
	}
	return tap_done();
}
