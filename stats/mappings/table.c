// SPDX-License-Identifier: MIT
#include "stats/mappings/table.h"

#include <errno.h>

#include "lib/vm.h"

#define NO_SLOT UINT32_MAX
#define HINTS_PER_SLOT 4
/* To search so few costs less than to touch the pages of an index. */
#define FEW_SLOTS GROUP_SLOTS
#define SEARCHES_MAX 8
#define GROUP_SLOTS 64

/* The low bits of a state. The others count the slot's records. */
enum phase {
	IDLE, /* vacant or owned */
	PENDING,
	LIVE,
	PHASES = 4
};

struct htally_mapping_slot {
	uint64_t state;
	uint64_t start;
	uint64_t end;
	uint64_t order;
	uint64_t witness;
	uint32_t origin;
	uint32_t next; /* in the list of vacant ones, + 1 */
	bool piece;
};

/* What a group of slots has ever covered, so that searches can pass it by. */
struct htally_mapping_reach {
	uint64_t below; /* the lowest start, inverted so that 0 means none */
	uint64_t end;
};

/* A slot as it was at one moment. */
struct sight {
	uint32_t slot;
	uint64_t state;
	bool piece;
	struct htally_mapping_record record;
};

struct cut {
	uint64_t start;
	uint64_t end;
	uint64_t order;	 /* only what is below this goes */
	uint64_t splits; /* that it has made itself */
};

static size_t group_count(const struct htally_mapping_table *table)
{
	return table->capacity / GROUP_SLOTS + 1;
}

static size_t table_size(const struct htally_mapping_table *table)
{
	return group_count(table) * sizeof(*table->reaches) +
	       table->capacity * (sizeof(*table->slots) +
				  HINTS_PER_SLOT * sizeof(*table->hints));
}

int htally_mapping_table_init(struct htally_mapping_table *table)
{
	table->slots = htally_vm_map(table_size(table));
	if (!table->slots)
		return -ENOMEM;
	table->reaches = (void *)(table->slots + table->capacity);
	table->hints = (void *)(table->reaches + group_count(table));
	return 0;
}

void htally_mapping_table_exit(struct htally_mapping_table *table)
{
	struct htally_mapping_slot *slots = table->slots;

	table->slots = NULL;
	htally_vm_unmap(slots, table_size(table));
}

static uint32_t *hint_for(const struct htally_mapping_table *table,
			  uint64_t address)
{
	return &table->hints[(htally_mix(address) >> 32) * table->capacity *
				     HINTS_PER_SLOT >>
			     32];
}

static uint64_t relink(uint64_t list, uint32_t first)
{
	return ((list >> 32) + 1) << 32 | first;
}

static uint32_t take_new_slot(struct htally_mapping_table *table)
{
	struct htally_mappings_section *section = table->section;
	uint32_t used = load_seq(&table->used);

	do {
		if (used == table->capacity ||
		    (section &&
		     !htally_room_has(table->room, &section->records[used],
				      sizeof(*section->records))))
			return NO_SLOT;
	} while (!cas_seq(&table->used, &used, used + 1));
	if (section)
		raise_seq(&section->used, used + 1);
	return used;
}

static uint32_t take_slot(struct htally_mapping_table *table)
{
	/*
	 * [vacant] Pairs with vacate(), or we could follow a stale link.
	 * arm64: LDAR, CASAL.
	 */
	uint64_t list = load_seq(&table->vacant);

	while ((uint32_t)list) {
		const uint32_t slot = (uint32_t)list - 1;

		if (cas_seq(&table->vacant, &list,
			    relink(list,
				   load_relaxed(&table->slots[slot].next))))
			return slot;
	}
	return take_new_slot(table);
}

/* For a slot that the caller has made idle. */
static void vacate(struct htally_mapping_table *table, uint32_t slot)
{
	uint64_t list = load_relaxed(&table->vacant);

	if (table->section)
		store_relaxed(&table->section->records[slot].check, 0);
	/*
	 * [vacant] Pairs with take_slot(). Without it the store above could
	 * wipe out the next owner's record. arm64: CASAL.
	 */
	do {
		store_relaxed(&table->slots[slot].next, (uint32_t)list);
	} while (!cas_seq(&table->vacant, &list, relink(list, slot + 1)));
}

static void set_phase(struct htally_mapping_slot *slot, enum phase phase)
{
	/*
	 * [slot] Pairs with look_at(), which could miss the fields.
	 * arm64: STLR.
	 */
	store_seq(&slot->state,
		  (load_relaxed(&slot->state) / PHASES + 1) * PHASES + phase);
}

static void index_slot(struct htally_mapping_table *table, uint32_t number,
		       const struct htally_mapping_record *record)
{
	struct htally_mapping_reach *reach =
		&table->reaches[number / GROUP_SLOTS];

	/*
	 * [reach] Pairs with next_to_search(), which could pass the record by.
	 * arm64: CASAL.
	 */
	raise_seq(&reach->below, ~record->start);
	raise_seq(&reach->end, record->end);
	store_relaxed(hint_for(table, record->start), number);
	store_relaxed(hint_for(table, record->end - 1), number);
}

/* Returns its slot, or counts it as lost. */
static uint32_t put(struct htally_mapping_table *table,
		    struct htally_mapping_record record, enum phase phase)
{
	const uint32_t number = take_slot(table);
	struct htally_mapping_slot *slot;

	if (number == NO_SLOT) {
		if (table->section)
			add_relaxed(&table->section->lost, 1);
		return NO_SLOT;
	}
	slot = &table->slots[number];
	/*
	 * [slot] Pairs with the fence in look_at(): whoever sees one of these
	 * fields sees that the last record has gone, and so mixes no two.
	 * arm64: DMB ISH.
	 */
	fence_release();
	store_relaxed(&slot->start, record.start);
	store_relaxed(&slot->end, record.end);
	store_relaxed(&slot->order, record.order);
	store_relaxed(&slot->witness, record.witness);
	store_relaxed(&slot->origin, record.origin);
	store_relaxed(&slot->piece, phase == PENDING);
	record.check = htally_mapping_check(&record);
	if (table->section)
		table->section->records[number] = record;
	if (load_relaxed(&table->used) > FEW_SLOTS)
		index_slot(table, number, &record);
	set_phase(slot, phase);
	return number;
}

/* False if it has no record, or has just changed. */
static bool look_at(const struct htally_mapping_table *table, uint32_t number,
		    struct sight *sight)
{
	const struct htally_mapping_slot *slot = &table->slots[number];

	sight->slot = number;
	/*
	 * [slot] Both loads of the state pair with put() and set_phase().
	 * arm64: LDAR, DMB ISHLD.
	 */
	sight->state = load_seq(&slot->state);
	sight->piece = load_relaxed(&slot->piece);
	sight->record = (struct htally_mapping_record){
		.origin = load_relaxed(&slot->origin),
		.order = load_relaxed(&slot->order),
		.start = load_relaxed(&slot->start),
		.end = load_relaxed(&slot->end),
		.witness = load_relaxed(&slot->witness),
	};
	fence_acquire();
	return sight->state % PHASES != IDLE &&
	       load_relaxed(&slot->state) == sight->state;
}

/* The quick test of a search. look_at() has the last word. */
static bool may_overlap(const struct htally_mapping_slot *slot, uint64_t start,
			uint64_t end)
{
	/*
	 * [slot] Pairs with set_phase(), or the range could be an older one.
	 * arm64: LDAR.
	 */
	return load_seq(&slot->state) % PHASES != IDLE &&
	       load_relaxed(&slot->start) < end &&
	       load_relaxed(&slot->end) > start;
}

/* The first slot from @number on whose group may have part of the range. */
static uint32_t next_to_search(const struct htally_mapping_table *table,
			       uint32_t number, uint32_t used, uint64_t start,
			       uint64_t end)
{
	for (; number < used && number % GROUP_SLOTS == 0;
	     number += GROUP_SLOTS) {
		const struct htally_mapping_reach *reach =
			&table->reaches[number / GROUP_SLOTS];

		/* [reach] Pairs with index_slot(). arm64: LDAR. */
		if (~load_seq(&reach->below) < end &&
		    load_seq(&reach->end) > start)
			break;
	}
	return number;
}

static uint32_t offer(struct htally_mapping_table *table,
		      struct htally_mapping_record whole, uint64_t start,
		      uint64_t end)
{
	whole.start = start;
	whole.end = end;
	return start < end ? put(table, whole, PENDING) : NO_SLOT;
}

/* False if another thread has cut it first. */
static bool cut_one(struct htally_mapping_table *table, struct cut *cut,
		    const struct sight *sight)
{
	const struct htally_mapping_record *whole = &sight->record;
	const uint32_t pieces[] = {
		offer(table, *whole, whole->start, cut->start),
		offer(table, *whole, cut->end, whole->end),
	};
	uint64_t state = sight->state;
	bool won;

	/*
	 * [split] Pairs with cut_all(). A search that misses both the whole and
	 * its pieces sees this change, or it would leave its range in a piece.
	 * arm64: LDADDAL, CASAL.
	 */
	if (pieces[0] != NO_SLOT || pieces[1] != NO_SLOT) {
		add_seq(&table->splits, 1);
		cut->splits++;
	}
	won = cas_seq(&table->slots[sight->slot].state, &state,
		      state - LIVE + IDLE);
	if (won)
		vacate(table, sight->slot);
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		if (pieces[i] == NO_SLOT)
			continue;
		set_phase(&table->slots[pieces[i]], won ? LIVE : IDLE);
		if (!won)
			vacate(table, pieces[i]);
	}
	return won;
}

/*
 * Whether a record has all of a range, with no other below or above it. Others
 * may lie over one whose unmapping goes unreported, and over a piece that a cut
 * had to pass by.
 */
static bool is_alone_in(const struct htally_mapping_table *table,
			const struct sight *sight, uint64_t start, uint64_t end)
{
	const struct htally_mapping_record *record = &sight->record;

	return sight->state % PHASES == LIVE && record->start <= start &&
	       record->end >= end && !record->witness &&
	       htally_mapping_kind(record) != HTALLY_MAPPING_HOLE &&
	       !(sight->piece && load_seq(&table->has_holes));
}

static bool find_by_hint(const struct htally_mapping_table *table,
			 uint64_t start, uint64_t end, struct sight *sight)
{
	const uint64_t keys[] = { start, end - 1 };

	if (load_relaxed(&table->used) <= FEW_SLOTS)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (look_at(table, load_relaxed(hint_for(table, keys[i])),
			    sight) &&
		    is_alone_in(table, sight, start, end))
			return true;
	return false;
}

/* False if something may be left. */
static bool cut_all(struct htally_mapping_table *table, struct cut *cut)
{
	/* [split] Both loads of the count pair with cut_one(). arm64: LDAR. */
	const uint64_t others = load_seq(&table->splits) - cut->splits;
	const uint32_t used = load_seq(&table->used);
	bool clean = true;

	for (uint32_t i = 0; i < used;
	     i = next_to_search(table, i + 1, used, cut->start, cut->end)) {
		struct sight sight;

		if (!may_overlap(&table->slots[i], cut->start, cut->end))
			continue;
		if (!look_at(table, i, &sight))
			clean = false;
		else if (sight.record.order < cut->order &&
			 sight.record.start < cut->end &&
			 sight.record.end > cut->start)
			clean &= sight.state % PHASES == LIVE &&
				 cut_one(table, cut, &sight);
	}
	return clean && load_seq(&table->splits) - cut->splits == others;
}

static void clear(struct htally_mapping_table *table, struct cut cut)
{
	for (int i = 0; i < SEARCHES_MAX; i++)
		if (cut_all(table, &cut))
			return;
	store_seq(&table->has_holes, true);
	put(table,
	    (struct htally_mapping_record){
		    .order = cut.order, .start = cut.start, .end = cut.end },
	    LIVE);
}

static bool clear_by_hint(struct htally_mapping_table *table, struct cut cut)
{
	struct sight sight;

	return find_by_hint(table, cut.start, cut.end, &sight) &&
	       sight.record.order < cut.order && cut_one(table, &cut, &sight);
}

static uint64_t next_order(struct htally_mapping_table *table)
{
	return (add_seq(&table->tickets, 1) + 1) << 8;
}

void htally_mapping_table_add(struct htally_mapping_table *table,
			      const struct htally_mapping *mapping)
{
	const struct cut cut = {
		.start = (uintptr_t)mapping->start,
		.end = (uintptr_t)mapping->start + mapping->size,
		.order = next_order(table),
	};
	/*
	 * [unmaps] Pairs with htally_mapping_table_end(). What was here may not
	 * have been cut yet, and must not be left for a hint to find.
	 * arm64: LDAR.
	 */
	const bool contested = load_seq(&table->unmaps);

	if (contested || mapping->witness ||
	    (mapping->replaces && !clear_by_hint(table, cut)))
		clear(table, cut);
	put(table,
	    (struct htally_mapping_record){
		    .origin = mapping->origin,
		    .order = cut.order | mapping->kind,
		    .start = cut.start,
		    .end = cut.end,
		    .witness = (uintptr_t)mapping->witness,
	    },
	    LIVE);
}

uint64_t htally_mapping_table_begin(struct htally_mapping_table *table)
{
	add_seq(&table->unmaps, 1);
	return next_order(table);
}

void htally_mapping_table_end(struct htally_mapping_table *table,
			      uint64_t ticket, uint64_t start, uint64_t end)
{
	const struct cut cut = { .start = start, .end = end, .order = ticket };

	if (start < end && !clear_by_hint(table, cut))
		clear(table, cut);
	/* [unmaps] Pairs with htally_mapping_table_add(). arm64: LDADDAL. */
	add_seq(&table->unmaps, -1);
}

/* A pending piece may turn live as we look, and then stays as it is. */
static bool look_twice(const struct htally_mapping_table *table,
		       uint32_t number, struct sight *sight)
{
	if (look_at(table, number, sight))
		return true;
	return look_at(table, number, sight);
}

static void find_newest(const struct htally_mapping_table *table,
			uint64_t address, struct htally_mapping_record *newest)
{
	const uint32_t used = load_seq(&table->used);
	struct sight sight;

	for (uint32_t i = 0; i < used;
	     i = next_to_search(table, i + 1, used, address, address + 1))
		if (may_overlap(&table->slots[i], address, address + 1) &&
		    look_twice(table, i, &sight) &&
		    sight.record.order > newest->order &&
		    sight.record.start <= address && sight.record.end > address)
			*newest = sight.record;
}

bool htally_mapping_table_find(const struct htally_mapping_table *table,
			       uint64_t address,
			       struct htally_mapping_record *out)
{
	struct sight sight;
	uint64_t splits;

	*out = (struct htally_mapping_record){ 0 };
	if (find_by_hint(table, address, address + 1, &sight)) {
		*out = sight.record;
		return true;
	}
	/* [split] As in cut_all(). arm64: LDAR. */
	do {
		splits = load_seq(&table->splits);
		find_newest(table, address, out);
	} while (!out->order && load_seq(&table->splits) != splits);
	return htally_mapping_kind(out) != HTALLY_MAPPING_HOLE;
}

bool htally_mapping_table_get(const struct htally_mapping_table *table,
			      uint32_t slot, struct htally_mapping_record *out)
{
	struct sight sight;
	const bool found = look_at(table, slot, &sight);

	*out = sight.record;
	return found;
}

void htally_mapping_table_adopt(struct htally_mapping_table *table,
				const struct htally_mapping_record *record)
{
	const bool hole = htally_mapping_kind(record) == HTALLY_MAPPING_HOLE;
	const uint32_t slot = put(table, *record, LIVE);

	table->tickets = MAX_OF(table->tickets, record->order >> 8);
	table->has_holes |= hole;
	if (slot != NO_SLOT)
		table->slots[slot].piece = true;
}
