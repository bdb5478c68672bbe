// SPDX-License-Identifier: MIT
#include "stats/pins/table.h"

#include <errno.h>

#include "lib/delay.h"
#include "lib/vm.h"

#define WINDOWS_MIN 8
#define HINTS_EACH 8
#define LARGE_PROBES 32

_Static_assert(HTALLY_PIN_SPACE_MAX / (HTALLY_WINDOW_MIN / 2) <= UINT16_MAX,
	       "a hint holds a record's index");

static uint32_t log2_above(uint64_t value)
{
	return value > 1 ? 64 - (uint32_t)__builtin_clzll(value - 1) : 0;
}

void htally_pin_table_plan(struct htally_pin_table *table,
			   struct htally_region *region, uint64_t one_in,
			   uint64_t space)
{
	struct htally_pins_section *shape = &table->shape;

	shape->page_size = (uint32_t)htally_vm_page();
	shape->window_size = MAX_OF(shape->page_size, HTALLY_WINDOW_MIN);
	table->record_size = htally_record_size(shape->window_size);
	shape->windows =
		(uint32_t)MAX_OF(space / table->record_size, WINDOWS_MIN);
	shape->larges =
		MAX_OF(UINT32_C(2) << log2_above(shape->windows), LARGE_PROBES);
	shape->mask = htally_level_mask(log2_above(one_in), shape->window_size);
	table->window_mask = -(uint64_t)shape->window_size;
	table->hint_mask = (HINTS_EACH << log2_above(shape->windows)) - 1;
	table->hint_shift =
		htally_unit_shift(shape->window_size) + log2_above(one_in);
	htally_region_plan(region, HTALLY_SECTION_PINS, sizeof(*shape),
			   HTALLY_CHILD_ZEROED);
	htally_region_plan(region, HTALLY_SECTION_PIN_WINDOWS,
			   htally_record_offset(shape, shape->windows),
			   HTALLY_CHILD_ZEROED);
}

static size_t private_size(const struct htally_pin_table *table)
{
	return table->shape.windows * sizeof(*table->owners) +
	       (table->hint_mask + 1) * sizeof(*table->hints);
}

int htally_pin_table_init(struct htally_pin_table *table,
			  const struct htally_region *region)
{
	char *base = htally_region_section(region, HTALLY_SECTION_PIN_WINDOWS);

	table->section = htally_region_section(region, HTALLY_SECTION_PINS);
	*table->section = table->shape;
	table->readings = (void *)base;
	table->larges = (void *)(base + htally_larges_offset(&table->shape));
	table->records = base + htally_record_offset(&table->shape, 0);
	table->room = &region->rooms[HTALLY_SECTION_PIN_WINDOWS];
	table->owners = htally_vm_table(private_size(table));
	if (!table->owners)
		return -ENOMEM;
	table->hints = (void *)(table->owners + table->shape.windows);
	return 0;
}

void htally_pin_table_exit(struct htally_pin_table *table)
{
	htally_vm_unmap(table->owners, private_size(table));
}

static bool is_live(const struct htally_pin_table *table, uint64_t owner)
{
	return owner & HTALLY_OWNER_SET &&
	       htally_window_watched(table, owner & table->window_mask);
}

/* They go to the top, so that the child's own records start its file. */
void htally_pin_table_inherit(struct htally_pin_table *table,
			      const struct htally_pin_table *from)
{
	uint32_t top = table->shape.windows;

	table->shape.mask |= from->shape.mask;
	table->hint_shift = MAX_OF(table->hint_shift, from->hint_shift);
	for (uint32_t i = from->shape.windows; top && i--;)
		if (is_live(table, from->owners[i]))
			table->owners[--top] =
				from->owners[i] | HTALLY_OWNER_INHERITED;
	for (uint32_t i = 0; i < top; i++)
		if (table->owners[i])
			table->owners[i] = 0;
	*table->section = table->shape;
	/* Never 0: the parent's large objects are unseen too. */
	table->section->inherited_bytes =
		((uint64_t)(table->shape.windows - top) *
			 table->shape.window_size
		 << htally_pin_level(table)) +
		1;
}

static bool is_vacant(const struct htally_pin_table *table, uint64_t owner)
{
	return owner != HTALLY_OWNER_BUSY && !is_live(table, owner);
}

uint64_t htally_pin_table_needs(const struct htally_pin_table *table)
{
	uint32_t index = 0;

	while (index < table->shape.windows &&
	       !is_vacant(table, load_relaxed(&table->owners[index])))
		index++;
	return htally_record_offset(&table->shape, index + 1);
}

bool htally_pin_table_thin(struct htally_pin_table *table, uint32_t level)
{
	const uint32_t size = table->shape.window_size;

	if (level++ >= HTALLY_LEVEL_MAX)
		return false;
	/*
	 * [pin-level] Pairs with the reader, which reads this last. The
	 * recording's goes first, or it could call a window watched whose record
	 * is gone, and the estimates would be too low. arm64: LDSETAL.
	 */
	__atomic_fetch_or(&table->section->mask, htally_level_mask(level, size),
			  __ATOMIC_SEQ_CST);
	__atomic_fetch_or(&table->shape.mask, htally_level_mask(level, size),
			  __ATOMIC_SEQ_CST);
	store_relaxed(&table->hint_shift,
		      htally_unit_shift(size) + htally_pin_level(table));
	return true;
}

static void hand_over(const struct htally_pin_table *table, uint32_t index,
		      uint64_t window)
{
	struct htally_window_record *record =
		htally_window_record(table, index);
	const uint32_t slots = table->shape.window_size / HTALLY_PIN_GRAIN;
	const uint64_t before = load_relaxed(&record->head.owner);
	const uint32_t generation =
		before ? (uint32_t)(before + 1) & HTALLY_OWNER_GENERATION : 0;

	store_relaxed(&record->head.owner, 0);
	for (uint32_t i = 0; before && i < slots; i++)
		store_relaxed(&record->slots[i],
			      generation << HTALLY_PIN_GENERATION_SHIFT);
	htally_delay(HTALLY_DELAY_PIN_CLAIM);
	store_relaxed(&record->head.added, 0);
	store_relaxed(&record->head.touched, 0);
	store_relaxed(&record->head.heat.credit, 0);
	store_relaxed(&record->head.heat.renewed_ms, 0);
	/*
	 * [pin-owner] Pairs with htally_window_hinted(), and with the reader.
	 * arm64: STLR.
	 */
	store_release(&record->head.owner,
		      window | HTALLY_OWNER_SET | generation);
	/*
	 * [pin-twin] Pairs with search(): of two claims, one sees the other.
	 * arm64: STLR.
	 */
	store_seq(&table->owners[index],
		  window | HTALLY_OWNER_SET | generation);
}

/* Takes the lowest vacant record, so that the file fills from its start. */
static enum htally_pin_found claim(struct htally_pin_table *table,
				   uint64_t window)
{
	for (uint32_t index = 0; index < table->shape.windows; index++) {
		uint64_t owner = load_relaxed(&table->owners[index]);

		if (!is_vacant(table, owner))
			continue;
		if (!htally_room_has(table->room,
				     htally_window_record(table, index),
				     table->record_size))
			return HTALLY_PIN_NO_ROOM;
		if (!cas_seq(&table->owners[index], &owner, HTALLY_OWNER_BUSY))
			continue;
		/* Wait-free, since the records bound its turns. */
		raise_seq(&table->section->used, index + 1);
		hand_over(table, index, window);
		return HTALLY_PIN_FOUND;
	}
	return HTALLY_PIN_UNWATCHED;
}

static bool is_of(const struct htally_pin_table *table, uint64_t owner,
		  uint64_t window)
{
	return (owner & (table->window_mask | HTALLY_OWNER_SET)) ==
	       (window | HTALLY_OWNER_SET);
}

/* If it fails, another thread has done it, or the window is no longer watched. */
static void mark_twin(const struct htally_pin_table *table, uint32_t index,
		      uint64_t owner)
{
	cas_seq(&table->owners[index], &owner, owner | HTALLY_OWNER_TWIN);
}

/*
 * Gives the owner of the window's first record, or 0. No thread uses a record
 * before some thread has been through here, so twins are marked in time.
 */
static uint64_t search(const struct htally_pin_table *table, uint64_t window,
		       uint32_t *index)
{
	uint16_t *hint = htally_window_hint(table, window);
	uint64_t first;

	*index = load_relaxed(hint);
	first = load_relaxed(&table->owners[*index]);
	if (is_of(table, first, window) && first & HTALLY_OWNER_INHERITED)
		return first;
	first = 0;
	for (uint32_t i = 0; i < table->shape.windows; i++) {
		/* [pin-twin] Pairs with hand_over(). arm64: LDAR. */
		const uint64_t owner = load_seq(&table->owners[i]);

		if (!is_of(table, owner, window))
			continue;
		if (first) {
			mark_twin(table, *index, first);
			mark_twin(table, i, owner);
			first |= HTALLY_OWNER_TWIN;
		} else {
			first = owner;
			*index = i;
		}
	}
	/* [pin-twin] Pairs with htally_window_hinted(). arm64: STLR. */
	if (first)
		store_release(hint, (uint16_t)*index);
	return first;
}

enum htally_pin_found htally_window_find(struct htally_pin_table *table,
					 uint64_t window,
					 struct htally_pin_place *place)
{
	uint32_t index;
	uint64_t owner;

	/* A turn is repeated only if the level rose, so HTALLY_LEVEL_MAX bounds them. */
	while (!(owner = search(table, window, &index))) {
		const uint32_t level = htally_pin_level(table);
		enum htally_pin_found claimed;

		if (!htally_window_watched(table, window))
			return HTALLY_PIN_UNWATCHED;
		claimed = claim(table, window);
		if (claimed == HTALLY_PIN_NO_ROOM ||
		    (claimed != HTALLY_PIN_FOUND &&
		     !htally_pin_table_thin(table, level)))
			return HTALLY_PIN_NO_ROOM;
	}
	*place = htally_window_place(table, index, owner);
	return owner & HTALLY_OWNER_INHERITED ? HTALLY_PIN_UNWATCHED :
						HTALLY_PIN_FOUND;
}

void htally_window_vacate(const struct htally_pin_table *table,
			  uint64_t address)
{
	const uint64_t window = address & table->window_mask;
	uint32_t index;
	const uint64_t first = search(table, window, &index);
	const uint32_t end =
		first & HTALLY_OWNER_TWIN ? table->shape.windows : index + 1;

	if (!first || first & HTALLY_OWNER_INHERITED)
		return;
	for (; index < end; index++) {
		/* [pin-owner] As htally_window_hinted(). arm64: LDAR. */
		const uint64_t owner = load_acquire(&table->owners[index]);

		if (is_of(table, owner, window))
			htally_slot_set(
				htally_window_place(table, index, owner),
				address - window, 0);
	}
}

static struct htally_large_entry *large_at(const struct htally_pin_table *table,
					   uint64_t address, uint32_t probe)
{
	return &table->larges[(htally_mix(address) + probe) &
			      (table->shape.larges - 1)];
}

static bool has_larges(const struct htally_pin_table *table)
{
	return htally_room_has(table->room, table->records, 0);
}

static struct htally_large_entry *
take_large(const struct htally_pin_table *table, uint64_t address,
	   uint32_t level)
{
	for (uint32_t probe = 0; probe < LARGE_PROBES; probe++) {
		struct htally_large_entry *entry =
			large_at(table, address, probe);
		uint64_t state = load_relaxed(&entry->state);

		if (state != HTALLY_LARGE_BUSY &&
		    !htally_large_is_watched(state, level) &&
		    cas_seq(&entry->state, &state, HTALLY_LARGE_BUSY))
			return entry;
	}
	return NULL;
}

enum htally_pin_found htally_large_claim(struct htally_pin_table *table,
					 uint64_t address, uint32_t level,
					 struct htally_large_entry **entry)
{
	/* The level rises in each turn, so there are few. */
	for (;;) {
		const uint32_t now = htally_pin_level(table);

		if (level < now)
			return HTALLY_PIN_UNWATCHED;
		if (!has_larges(table))
			return HTALLY_PIN_NO_ROOM;
		*entry = take_large(table, address, now);
		if (*entry)
			return HTALLY_PIN_FOUND;
		if (!htally_pin_table_thin(table, now))
			return HTALLY_PIN_NO_ROOM;
	}
}

void htally_large_fill(struct htally_large_entry *entry, uint64_t address,
		       uint64_t size, uint32_t level, uint32_t stack)
{
	store_relaxed(&entry->size, size);
	store_relaxed(&entry->stack, (uint16_t)stack);
	store_relaxed(&entry->added, load_relaxed(&entry->added) + 1);
	/*
	 * [pin-check] Pairs with load_larges(), which reads this and the stack as
	 * one word. It could otherwise pass the entry with an older stack.
	 * arm64: STLR.
	 */
	store_release(&entry->check, htally_large_check(address, size));
	/*
	 * [pin-large] Pairs with htally_pins_refresh(), and with whoever takes
	 * the entry next; our stores could otherwise land on theirs.
	 * arm64: STLR.
	 */
	store_release(&entry->state,
		      (uint64_t)level << HTALLY_LARGE_LEVEL_SHIFT | address);
}

/* An entry that ceased to be watched is never vacated, and may have this address. */
void htally_large_vacate(const struct htally_pin_table *table, uint64_t address)
{
	const uint32_t level = htally_pin_level(table);

	for (uint32_t probe = 0; has_larges(table) && probe < LARGE_PROBES;
	     probe++) {
		uint64_t *state = &large_at(table, address, probe)->state;
		uint64_t seen = load_relaxed(state);

		if (htally_large_address(seen) == address &&
		    htally_large_is_watched(seen, level) &&
		    cas_seq(state, &seen, 0))
			return;
	}
}
