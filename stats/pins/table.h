/* SPDX-License-Identifier: MIT */
/*
 * The objects in the watched windows, for any number of wait-free writers.
 *
 * A window gets a record when an object first reaches it. @owners says whose
 * each record is, and @hints only caches a search of that. Objects don't overlap,
 * so each slot has one writer at a time, whoever holds the object, and a plain
 * store will do.
 *
 *   owner:  0 --claim--> BUSY --cleared--> a window --the level rises-->
 *           a window that is no longer watched --claim--> BUSY ...
 *
 * When no record is vacant the level rises, which vacates half of them with no
 * pass over the table. A thread that stalls just before its store may then write
 * to a record that has changed hands. So each claim starts a generation, which
 * writers put in their slots: readers count a late one as a loss, and never take
 * it for an object. It repeats after eight claims, each a level later.
 *
 * Two threads may claim a record for one window at once. Both records serve, and
 * are marked as twins: a removal then vacates its slot in each, and readers merge
 * them.
 *
 * The inside of a large object takes no record, or a few such objects would
 * fill the table. It has one entry in a small hash table, for as long as any
 * window inside it is watched.
 */
#ifndef HTALLY_STATS_PINS_TABLE_H
#define HTALLY_STATS_PINS_TABLE_H

#include "lib/region.h"
#include "stats/pins/format.h"

struct htally_pin_table {
	/* The sizes that we trust, and the mask. All are 0 if pins are off. */
	struct htally_pins_section shape;
	uint64_t window_mask; /* keeps a window's part of an address */
	uint64_t record_size;
	char *records;
	uint64_t *owners;
	uint16_t *hints;
	uint32_t hint_mask;
	uint32_t hint_shift;
	struct htally_pins_section *section;
	uint64_t *readings;
	struct htally_large_entry *larges;
	const struct htally_room *room;
};

/* An owner is as in a record's head, but may have these too. */
#define HTALLY_OWNER_TWIN 16
#define HTALLY_OWNER_INHERITED 32 /* it has no record, and is not followed */
#define HTALLY_OWNER_BUSY 64

/* A window's record, as it was when it was found. */
struct htally_pin_place {
	struct htally_window_record *record;
	uint32_t generation; /* where it goes in a slot */
};

enum htally_pin_found {
	HTALLY_PIN_FOUND,
	HTALLY_PIN_UNWATCHED,
	HTALLY_PIN_NO_ROOM,
};

void htally_pin_table_plan(struct htally_pin_table *table,
			   struct htally_region *region, uint64_t one_in,
			   uint64_t space);
int htally_pin_table_init(struct htally_pin_table *table,
			  const struct htally_region *region);
void htally_pin_table_exit(struct htally_pin_table *table);
/* In a forked child: the windows of @from, which may be @table, are not ours. */
void htally_pin_table_inherit(struct htally_pin_table *table,
			      const struct htally_pin_table *from);
/* The bytes of its section that one more claim may need. */
uint64_t htally_pin_table_needs(const struct htally_pin_table *table);

/* All below are wait-free, and need the region to be writable. */

static inline uint32_t htally_pin_level(const struct htally_pin_table *table)
{
	return htally_mask_level(load_relaxed(&table->shape.mask));
}

/* Goes on from @level, unless another thread has. False if that is the last. */
bool htally_pin_table_thin(struct htally_pin_table *table, uint32_t level);

static inline struct htally_window_record *
htally_window_record(const struct htally_pin_table *table, uint32_t index)
{
	return (void *)(table->records + index * table->record_size);
}

static inline bool htally_window_watched(const struct htally_pin_table *table,
					 uint64_t window)
{
	return !(htally_window_hash(window) & load_relaxed(&table->shape.mask));
}

/* A picked unit has one window or two, so neighbours never share a hint. */
static inline uint16_t *htally_window_hint(const struct htally_pin_table *table,
					   uint64_t window)
{
	const uint64_t unit =
		htally_window_hash(window) >> load_relaxed(&table->hint_shift);

	return &table->hints[(2 * unit + !(window & table->shape.window_size)) &
			     table->hint_mask];
}

static inline struct htally_pin_place
htally_window_place(const struct htally_pin_table *table, uint32_t index,
		    uint64_t owner)
{
	return (struct htally_pin_place){
		htally_window_record(table, index),
		(uint32_t)owner << HTALLY_PIN_GENERATION_SHIFT
	};
}

/* The quick way to a window's record. False if it takes the functions below. */
static inline bool htally_window_hinted(const struct htally_pin_table *table,
					uint64_t window,
					struct htally_pin_place *place)
{
	/*
	 * [pin-twin] Pairs with the hint's store, or we could miss a twin's
	 * mark. arm64: LDAR.
	 */
	const uint32_t index = load_acquire(htally_window_hint(table, window));
	/*
	 * [pin-owner] Pairs with the store that ends a claim. Without it the
	 * claim's clearing could wipe a slot that we go on to fill.
	 * arm64: LDAR.
	 */
	const uint64_t owner = load_acquire(&table->owners[index]);

	*place = htally_window_place(table, index, owner);
	return (owner & ~(uint64_t)HTALLY_OWNER_GENERATION) ==
	       (window | HTALLY_OWNER_SET);
}

/* @value is 0 to vacate it. The hand-over of an object orders its slot's stores. */
static inline void htally_slot_set(struct htally_pin_place place,
				   uint64_t offset, uint32_t value)
{
	/*
	 * [pin-stack] Pairs with the reader, which reads the stacks afterwards.
	 * arm64: STLR.
	 */
	store_release(&place.record->slots[offset / HTALLY_PIN_GRAIN],
		      place.generation | value);
}

/* Finds a watched window's record, or claims one. */
enum htally_pin_found htally_window_find(struct htally_pin_table *table,
					 uint64_t window,
					 struct htally_pin_place *place);
/* Vacates the slot of @address in each record that its window has. */
void htally_window_vacate(const struct htally_pin_table *table,
			  uint64_t address);

/*
 * Takes an entry for an object that is watched up to @level. It stays busy until
 * htally_large_fill().
 */
enum htally_pin_found htally_large_claim(struct htally_pin_table *table,
					 uint64_t address, uint32_t level,
					 struct htally_large_entry **entry);
void htally_large_fill(struct htally_large_entry *entry, uint64_t address,
		       uint64_t size, uint32_t level, uint32_t stack);
void htally_large_vacate(const struct htally_pin_table *table,
			 uint64_t address);

#endif
