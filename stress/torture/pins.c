// SPDX-License-Identifier: MIT
/*
 * Objects for the watched windows, whose table is far too small for them. Each
 * has a fixed place and size, so one in another window's record shows.
 */
#include "stress/torture/torture.h"

#include "export/read/pins.h"
#include "stats/pins/windows.h"

#define BASE UINT64_C(0x200000000)
#define SPACING 10248

enum {
	ABSENT,
	BUSY,
	PRESENT
};

struct found {
	uint64_t objects;
	uint64_t strangers; /* that the oracle has as absent */
};

static uint64_t size_of(uint64_t index)
{
	return 8 + index * 104 % (SPACING - 8);
}

static void walk(struct htally_walk *frames, void *arg)
{
	(void)arg;
	htally_walk_frame(frames, "0", "torture", 0);
}

void act_pin(void)
{
	const uint64_t index = below(PINNED);
	const void *address = (void *)(uintptr_t)(BASE + index * SPACING);
	uint32_t *state = &this_round->pinned[index];
	uint32_t was = load_relaxed(state);
	struct htally_windows windows = { 0 };
	struct htally_thread thread;

	if (in_child || was == BUSY || !cas_seq(state, &was, BUSY))
		return;
	htally_pins_windows(tally, &windows);
	htally_thread_init_bare(&thread, tally);
	htally_thread_set_walker(&thread, walk, NULL);
	if (htally_pins_meet(&windows, address, size_of(index))) {
		if (was == PRESENT)
			htally_pins_remove(tally, address, size_of(index));
		else
			must(!htally_pins_add(&thread, address, size_of(index),
					      NULL));
	}
	store_release(state, was == PRESENT ? ABSENT : PRESENT);
}

static void check_page(const struct htally_pin_page *page, void *arg)
{
	struct found *found = arg;

	for (uint32_t i = 0; i < page->piece_count; i++) {
		const struct htally_pin_piece *piece = &page->pieces[i];
		const uint64_t at = page->address + piece->offset - BASE;
		const uint64_t index = at / SPACING, inside = at % SPACING;

		expect(index < PINNED && piece->starts == !inside &&
			       piece->size ==
				       MIN_OF(size_of(index) - inside,
					      page->size - piece->offset),
		       "a watched page has a piece of no object");
		found->objects += piece->starts;
		found->strangers +=
			index < PINNED &&
			load_relaxed(&this_round->pinned[index]) != PRESENT;
	}
}

void check_pins(const struct htally_recording *recording, bool settled)
{
	const struct htally_loaded_pins *pins = recording->pins;
	struct found found = { 0 };
	uint64_t present = 0;

	htally_pins_visit(pins, check_page, &found);
	if (!settled)
		return;
	for (uint64_t index = 0; index < PINNED; index++) {
		const uint64_t window =
			(BASE + index * SPACING) & -pins->window_size;

		present +=
			load_relaxed(&this_round->pinned[index]) == PRESENT &&
			htally_window_next(
				window, (uint32_t)__builtin_ctzll(pins->one_in),
				(uint32_t)pins->window_size) == window;
	}
	expect(!found.strangers && found.objects <= present &&
		       found.objects + pins->objects_lost >= present,
	       "the watched windows have %" PRIu64 " objects of %" PRIu64
	       ", and %" PRIu64 " that were removed",
	       found.objects, present, found.strangers);
	if (found.objects)
		did(DEED_PIN);
}
