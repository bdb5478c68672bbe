// SPDX-License-Identifier: MIT
/* Setting pins up, and what a fork does to them. */
#include <errno.h>

#include "sampler/instance/instance.h"

#define CALLERS_SIZE (sizeof(uint64_t) << HTALLY_PIN_CALLER_BITS)
#define TYPICAL_STACK_BYTES 64

static int plan(struct htally *tally, const struct htally_opts *opts,
		const struct htally_error *error)
{
	const bool possible =
		tally->profile.kept && htally_vm_page() <= HTALLY_WINDOW_MAX;
	uint64_t one_in = opts->pins;

	tally->pins.adapts = one_in == HTALLY_PINS_AUTO;
	if (tally->pins.adapts)
		one_in = possible && opts->exact != HTALLY_SWITCH_OFF ?
				 HTALLY_PINS_DEFAULT :
				 HTALLY_OFF;
	if (one_in == HTALLY_OFF)
		return 0;
	if (!possible)
		return htally_fail(error, -EINVAL, "pins: needs %s",
				   tally->profile.kept ?
					   "pages of at most 64 KiB" :
					   "profile=on");
	htally_pin_table_plan(&tally->pins.table, &tally->region, one_in,
			      opts->pin_space);
	htally_region_plan(&tally->region, HTALLY_SECTION_PIN_STACKS,
			   HTALLY_PIN_STACKS_SIZE, HTALLY_CHILD_ZEROED);
	return 0;
}

static int set_up(struct htally *tally, const struct htally_opts *opts,
		  const struct htally_error *error)
{
	const struct htally_region *region = &tally->region;
	struct htally_pins *pins = &tally->pins;

	if (!pins->table.shape.windows)
		return 0;
	htally_budget_init(&pins->walks, opts->budget_ppm,
			   HTALLY_AIM_PIN_WALKS);
	htally_budget_init(&pins->hot, opts->budget_ppm,
			   HTALLY_AIM_HOT_WINDOWS);
	pins->callers = htally_vm_table(CALLERS_SIZE);
	if (!pins->callers || htally_pin_table_init(&pins->table, region) ||
	    htally_intern_init(
		    &pins->stacks,
		    htally_region_section(region, HTALLY_SECTION_PIN_STACKS),
		    HTALLY_PIN_STACKS_SIZE, TYPICAL_STACK_BYTES))
		return htally_fail_errno(error, -ENOMEM,
					 "can't map the tables for pins");
	pins->stacks.room = &region->rooms[HTALLY_SECTION_PIN_STACKS];
	return 0;
}

/* The child's sections start empty, since a copy would slow every fork. */
static void fork_child(struct htally *tally)
{
	struct htally_pins *pins = &tally->pins;

	if (!pins->table.shape.windows ||
	    !htally_region_writable(&tally->region))
		return;
	htally_pin_table_inherit(&pins->table, &pins->table);
	if (pins->stacks.used == HTALLY_INTERN_ALIGN)
		return;
	htally_intern_clear(&pins->stacks);
	htally_vm_clear(pins->callers, CALLERS_SIZE);
}

static void tear_down(struct htally *tally)
{
	htally_intern_exit(&tally->pins.stacks);
	htally_pin_table_exit(&tally->pins.table);
	htally_vm_unmap(tally->pins.callers, CALLERS_SIZE);
}

/* A host that asks for the windows, below, or adds an object links this. */
__exported const struct htally_part htally_pins_part = {
	.needs = &htally_alloc_part,
	.plan = plan,
	.set_up = set_up,
	.fork_child = fork_child,
	.tear_down = tear_down,
};

/* Other threads have these in their caches, so only a change is stored. */
static void renew(uint64_t *word, uint64_t value)
{
	if (load_relaxed(word) != value)
		store_relaxed(word, value);
}

/* Any mix of older and newer words only passes more than it needs to. */
bool htally_pins_windows(const struct htally *tally,
			 struct htally_windows *windows)
{
	const struct htally_pin_table *table = &tally->pins.table;
	const bool on = table->shape.windows;
	const uint64_t exact = load_relaxed(&table->shape.mask);

	/* Without its lowest bit, it takes in the unit after a picked one. */
	renew(&windows->near, on ? exact & (exact - 1) : UINT64_MAX);
	renew(&windows->exact, on ? exact : UINT64_MAX);
	renew(&windows->within, ~table->window_mask);
	return on;
}

void htally_pins_inherit(struct htally *tally, const struct htally *former)
{
	if (tally->pins.table.shape.windows &&
	    former->pins.table.shape.windows &&
	    htally_region_writable(&tally->region))
		htally_pin_table_inherit(&tally->pins.table,
					 &former->pins.table);
}
