// SPDX-License-Identifier: MIT
/* An object's way into the watched windows and out: its two ends, and its inside. */
#include "lib/delay.h"
#include "sampler/instance/instance.h"

/* As if a large object filled so much of a window, for its share of walks. */
#define LARGE_COST_PART 8

/* A host that adds every object, with no test first, needs the part too. */
static const struct htally_part *const needed __attribute__((used)) =
	&htally_pins_part;

static bool is_on(const struct htally *tally)
{
	return tally->pins.table.shape.windows &&
	       htally_region_writable(&tally->region);
}

static inline uint32_t pages_of(const struct htally_pin_table *table,
				uint64_t offset, uint64_t size)
{
	const uint32_t shift = (uint32_t)__builtin_ctz(table->shape.page_size);

	return (UINT32_C(2) << ((offset + size - 1) >> shift)) -
	       (UINT32_C(1) << (offset >> shift));
}

/* Races only blur @added, which tells a reader that its reading is out of date. */
static inline void fill(const struct htally_pin_table *table,
			struct htally_pin_place place, uint64_t offset,
			uint64_t size, uint32_t stack)
{
	struct htally_window_head *head = &place.record->head;
	const uint32_t pages = pages_of(table, offset, size);

	htally_delay(HTALLY_DELAY_PIN_SLOT);
	htally_slot_set(place, offset, htally_slot_pack(stack, size));
	store_relaxed(&head->added, load_relaxed(&head->added) + 1);
	if (unlikely(pages & ~load_relaxed(&head->touched)))
		__atomic_fetch_or(&head->touched, pages, __ATOMIC_RELAXED);
}

/* The part of @object from @from on that lies in one window, if that is watched. */
static bool put_part(struct htally_pin_table *table,
		     struct htally_pinning *object, uint64_t from)
{
	const uint64_t window = from & table->window_mask;
	const uint64_t size = MIN_OF(object->address + object->size,
				     window + table->shape.window_size) -
			      from;
	struct htally_pin_place place;
	enum htally_pin_found found = HTALLY_PIN_FOUND;

	if (!htally_window_watched(table, window))
		return true;
	if (!htally_window_hinted(table, window, &place))
		found = htally_window_find(table, window, &place);
	if (found != HTALLY_PIN_FOUND)
		return found == HTALLY_PIN_UNWATCHED;
	if (!object->stack &&
	    !htally_pins_stack(object, &place.record->head.heat,
			       (uint32_t)size))
		return false;
	/* A walk is long enough for the record to have changed hands. */
	if (htally_window_watched(table, window))
		fill(table, place, from - window, size,
		     object->stack |
			     (from == object->address ? 0 :
							HTALLY_PIN_CONTINUED));
	return true;
}

/* Whether a window inside the object is watched, and up to what level. */
static bool is_large(const struct htally_pin_table *table, uint64_t address,
		     uint64_t size, uint32_t *level)
{
	const struct htally_inside inside =
		htally_inside_of(address, size, table->shape.window_size);

	if (!inside.count)
		return false;
	*level = htally_inside_level(inside, table->shape.window_size);
	return *level >= htally_pin_level(table);
}

static bool put_inside(struct htally_pin_table *table,
		       struct htally_pinning *object)
{
	struct htally_large_entry *entry;
	enum htally_pin_found found;
	uint32_t level;

	if (!is_large(table, object->address, object->size, &level))
		return true;
	found = htally_large_claim(table, object->address, level, &entry);
	if (found != HTALLY_PIN_FOUND)
		return found == HTALLY_PIN_UNWATCHED;
	object->large_level = level;
	if (object->stack ||
	    htally_pins_stack(object, &entry->heat,
			      table->shape.window_size / LARGE_COST_PART)) {
		htally_large_fill(entry, object->address, object->size, level,
				  object->stack);
		return true;
	}
	/* [pin-large] As htally_large_fill(). arm64: STLR. */
	if (is_on(object->thread->tally))
		store_release(&entry->state, 0);
	return false;
}

bool htally_pins_put(struct htally_pinning *object)
{
	struct htally_pin_table *table = &object->thread->tally->pins.table;
	const uint64_t last =
		(object->address + object->size - 1) & table->window_mask;

	return put_part(table, object, object->address) &&
	       (last <= object->address ||
		(put_part(table, object, last) && put_inside(table, object)));
}

static __noinline bool add_slowly(struct htally_thread *thread,
				  uint64_t address, uint64_t size,
				  const void *caller)
{
	struct htally *tally = thread->tally;
	struct htally_pinning object = {
		.thread = thread,
		.caller = caller,
		.address = address,
		.size = size,
	};

	if (!is_on(tally) || !size || htally_pins_put(&object) || !is_on(tally))
		return true;
	add_relaxed(&tally->pins.table.section->lost, 1);
	return false;
}

/* Always false while pins are off, since a window then has no bytes. */
static inline bool is_in_one(const struct htally_pin_table *table,
			     uint64_t offset, uint64_t size)
{
	return likely(size - 1 < table->shape.window_size) &&
	       likely(offset + size <= table->shape.window_size);
}

/* All that a hot window needs is here, with no call. */
bool htally_pins_add(struct htally_thread *thread, const void *address,
		     size_t size, const void *caller)
{
	const struct htally *tally = thread->tally;
	const struct htally_pin_table *table = &tally->pins.table;
	const uint64_t window = htally_untagged(address) & table->window_mask;
	const uint64_t offset = htally_untagged(address) - window;
	struct htally_pin_place place;
	uint32_t stack;

	caller = caller ?: __builtin_return_address(0);
	if (is_in_one(table, offset, size)) {
		if (!htally_window_watched(table, window))
			return true;
		if (htally_region_writable(&tally->region) &&
		    htally_window_hinted(table, window, &place) &&
		    (stack = htally_pins_hot_stack(
			     &tally->pins, &place.record->head.heat, caller))) {
			fill(table, place, offset, size, stack);
			return true;
		}
	}
	return add_slowly(thread, htally_untagged(address), size, caller);
}

static inline void remove_part(const struct htally *tally, uint64_t from)
{
	const struct htally_pin_table *table = &tally->pins.table;
	const uint64_t window = from & table->window_mask;
	struct htally_pin_place place;

	if (!htally_window_watched(table, window) ||
	    !htally_region_writable(&tally->region))
		return;
	if (unlikely(!htally_window_hinted(table, window, &place))) {
		htally_window_vacate(table, from);
		return;
	}
	htally_delay(HTALLY_DELAY_PIN_SLOT);
	htally_slot_set(place, from - window, 0);
}

static __noinline void remove_slowly(const struct htally *tally,
				     uint64_t address, uint64_t size)
{
	const struct htally_pin_table *table = &tally->pins.table;
	uint32_t level;

	if (!is_on(tally) || !size)
		return;
	remove_part(tally, address);
	remove_part(tally, (address + size - 1) & table->window_mask);
	if (is_large(table, address, size, &level))
		htally_large_vacate(table, address);
}

void htally_pins_remove(struct htally *tally, const void *address, size_t size)
{
	const struct htally_pin_table *table = &tally->pins.table;

	if (is_in_one(table, htally_untagged(address) & ~table->window_mask,
		      size))
		remove_part(tally, htally_untagged(address));
	else
		remove_slowly(tally, htally_untagged(address), size);
}
