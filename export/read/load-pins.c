// SPDX-License-Identifier: MIT
/* Loading the watched windows, and the stacks of their objects. */
#include <stdlib.h>
#include <string.h>

#include "export/read/pins-table.h"
#include "lib/intern.h"
#include "stats/profile/frames.h"

#define PAGE_SIZE_MIN 4096
#define WINDOWS_MAX (HTALLY_PIN_SPACE_MAX / (HTALLY_WINDOW_MIN / 2))
#define OBJECT_MAX (UINT64_C(1) << 48)
/* Marks the numbers that are in use, until they get their sites. */
#define WANTED UINT16_MAX

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

static bool is_sound(const struct htally_pins_section *section)
{
	return is_power_of_two(section->page_size) &&
	       section->page_size >= PAGE_SIZE_MIN &&
	       section->page_size <= HTALLY_WINDOW_MAX &&
	       section->window_size ==
		       MAX_OF(section->page_size, HTALLY_WINDOW_MIN) &&
	       section->windows <= WINDOWS_MAX &&
	       section->larges <= 2 * WINDOWS_MAX;
}

static bool has_level(const struct htally_pins_section *section)
{
	const uint32_t level = htally_mask_level(section->mask);

	return level <= HTALLY_LEVEL_MAX &&
	       section->mask == htally_level_mask(level, section->window_size);
}

static int damaged(const struct htally_input *in)
{
	return htally_input_corrupt(in, "the table of pins is damaged");
}

static int load_window(struct htally_loaded_table *table,
		       const struct htally_input *in, uint32_t index)
{
	const struct htally_pins_section *shape = &table->section;
	const uint64_t offset = htally_record_offset(shape, index);
	const uint32_t count = shape->window_size / HTALLY_PIN_GRAIN;
	struct htally_loaded_window *window =
		&table->windows[table->window_count];
	struct htally_window_head head;
	uint32_t generation;
	int ret = htally_input_read(in, HTALLY_SECTION_PIN_WINDOWS, offset,
				    &head, sizeof(head));

	if (ret || !head.owner)
		return ret;
	*window = (struct htally_loaded_window){
		.address = head.owner & -(uint64_t)shape->window_size,
		.reading = index,
		.added = head.added,
		.touched = head.touched,
		.slots = malloc(count * sizeof(*window->slots)),
	};
	if (!window->slots)
		return htally_input_no_memory(in);
	table->window_count++;
	ret = htally_input_read(in, HTALLY_SECTION_PIN_WINDOWS,
				offset + sizeof(head), window->slots,
				count * sizeof(*window->slots));
	generation = (uint32_t)head.owner << HTALLY_PIN_GENERATION_SHIFT;
	for (uint32_t i = 0; !ret && i < count; i++) {
		const uint32_t slot = window->slots[i] ^ generation;
		const bool late = slot & HTALLY_PIN_GENERATION_MASK;

		window->late += late;
		window->slots[i] =
			late || !(slot & HTALLY_PIN_STACK_MASK) ? 0 : slot;
	}
	return ret;
}

static int load_larges(struct htally_loaded_table *table,
		       const struct htally_input *in)
{
	const struct htally_pins_section *shape = &table->section;
	struct htally_large_entry *entries =
		calloc(shape->larges + 1, sizeof(*entries));
	int ret;

	if (!entries)
		return htally_input_no_memory(in);
	ret = htally_input_read(in, HTALLY_SECTION_PIN_WINDOWS,
				htally_larges_offset(shape), entries,
				shape->larges * sizeof(*entries));
	for (uint32_t i = 0; !ret && i < shape->larges; i++) {
		const struct htally_loaded_large large = {
			htally_large_address(entries[i].state), entries[i].size,
			shape->windows + i, entries[i].stack, entries[i].added
		};

		/* One that fails the check was coming or going as we read. */
		if (entries[i].state <= HTALLY_LARGE_BUSY ||
		    entries[i].check !=
			    htally_large_check(large.address, large.size))
			continue;
		if (!large.size || large.size > OBJECT_MAX || !large.stack ||
		    large.stack > HTALLY_PIN_NO_STACK)
			ret = damaged(in);
		table->larges[table->large_count++] = large;
	}
	free(entries);
	return ret;
}

static enum htally_pin_reader
latest_reader(const struct htally_pins_section *section)
{
	return section->read_ns[HTALLY_PIN_READER_OUTSIDE] >
			       section->read_ns[HTALLY_PIN_READER_HOST] ?
		       HTALLY_PIN_READER_OUTSIDE :
		       HTALLY_PIN_READER_HOST;
}

/* A finished recording may be cut after its last record. */
static int load_objects(struct htally_loaded_table *table,
			const struct htally_input *in)
{
	const struct htally_pins_section *shape = &table->section;
	const uint64_t size = htally_input_size(in, HTALLY_SECTION_PIN_WINDOWS);
	const size_t readings = htally_readings_size(shape);
	int ret;

	table->readings = calloc(1, readings + 1);
	table->windows = calloc(shape->windows + 1, sizeof(*table->windows));
	table->larges = calloc(shape->larges + 1, sizeof(*table->larges));
	table->pieces = calloc(shape->page_size / HTALLY_PIN_GRAIN,
			       sizeof(*table->pieces));
	if (!table->readings || !table->windows || !table->larges ||
	    !table->pieces)
		return htally_input_no_memory(in);
	if (!size)
		return 0;
	ret = htally_input_read(in, HTALLY_SECTION_PIN_WINDOWS,
				latest_reader(shape) * readings,
				table->readings, readings);
	for (uint32_t i = 0; !ret && i < MIN_OF(shape->windows, shape->used) &&
			     htally_record_offset(shape, i) < size;
	     i++)
		ret = load_window(table, in, i);
	return ret ? ret : load_larges(table, in);
}

/* Both kinds of item begin with their address. */
static int by_address(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left,
		       b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void merge_twin(struct htally_loaded_window *window,
		       const struct htally_loaded_window *twin, uint32_t slots)
{
	window->touched |= twin->touched;
	for (uint32_t i = 0; i < slots; i++)
		if (twin->slots[i])
			window->slots[i] = twin->slots[i];
}

static void keep_watched_windows(struct htally_loaded_table *table)
{
	const uint32_t size = table->section.window_size;
	struct htally_loaded_window *all = table->windows;
	uint32_t kept = 0;

	qsort(all, table->window_count, sizeof(*all), by_address);
	for (uint32_t i = 0; i < table->window_count; i++) {
		if (kept && all[kept - 1].address == all[i].address) {
			merge_twin(&all[kept - 1], &all[i],
				   size / HTALLY_PIN_GRAIN);
		} else if (!(htally_window_hash(all[i].address) &
			     table->section.mask)) {
			table->section.lost += all[i].late;
			all[kept++] = all[i];
			continue;
		}
		free(all[i].slots);
	}
	table->window_count = kept;
}

/* Two that overlap were read at different times; the first stands. */
static void keep_watched_larges(struct htally_loaded_table *table)
{
	const uint32_t size = table->section.window_size;
	struct htally_loaded_large *all = table->larges;
	uint64_t end = 0;
	uint32_t kept = 0;

	qsort(all, table->large_count, sizeof(*all), by_address);
	for (uint32_t i = 0; i < table->large_count; i++) {
		const struct htally_inside inside =
			htally_inside_of(all[i].address, all[i].size, size);

		if (all[i].address < end || !inside.count ||
		    htally_inside_level(inside, size) <
			    htally_mask_level(table->section.mask))
			continue;
		end = all[i].address + all[i].size;
		all[kept++] = all[i];
	}
	table->large_count = kept;
}

/* Returns the highest number that has an entry. */
static uint32_t want_stacks(struct htally_loaded_table *table)
{
	const uint32_t slots = table->section.window_size / HTALLY_PIN_GRAIN;
	uint32_t last = HTALLY_PIN_NO_STACK - 1;

	for (uint32_t i = 0; i < table->window_count; i++)
		for (uint32_t j = 0; j < slots; j++)
			table->sites[table->windows[i].slots[j] &
				     HTALLY_PIN_STACK_MASK] = WANTED;
	for (uint32_t i = 0; i < table->large_count; i++)
		table->sites[table->larges[i].stack] = WANTED;
	table->sites[0] = 0;
	while (last && !table->sites[last])
		last--;
	return last;
}

/* Until htally_name_pins(), a site's stack is an id in our own arena. */
static bool add_site(struct htally_loaded_pins *pins, uint32_t number)
{
	const struct htally_loaded_arena *stacks = &pins->table->stacks;
	const uint32_t id = htally_pin_stack_id(number);
	struct htally_pin_site *site = &pins->sites[pins->site_count++];
	const struct htally_interned *entry;
	const uint64_t *frames;

	pins->table->sites[number] = (uint16_t)pins->site_count;
	site->stack = HTALLY_PIN_NONE;
	if (number == HTALLY_PIN_NO_STACK)
		return true;
	entry = htally_interned_at(stacks->bytes, stacks->size, id);
	if (!entry || entry->size % sizeof(*frames) ||
	    entry->size > HTALLY_PIN_FRAMES * sizeof(*frames))
		return false;
	site->stack = entry->tag & HTALLY_PIN_STACK_HOT ? HTALLY_PIN_HOT :
							  HTALLY_PIN_WALKED;
	site->site.key.stack = entry->size ? id : 0;
	site->site.site.depth = entry->size / sizeof(*frames);
	site->site.site.cut = entry->tag & HTALLY_PIN_STACK_CUT;
	site->site.key.flags = site->site.site.cut ? HTALLY_SITE_CUT : 0;
	frames = (const void *)entry->bytes;
	for (uint32_t i = 0; i < site->site.site.depth; i++)
		pins->last_string = MAX_OF(pins->last_string,
					   htally_frame_function(frames[i]));
	return true;
}

/*
 * [pin-stack] Pairs with htally_slot_set(): after the slots, so that none lacks
 * its stack. arm64: DMB ISHLD.
 */
static int load_sites(struct htally_loaded_pins *pins,
		      const struct htally_input *in)
{
	struct htally_loaded_table *table = pins->table;
	const uint32_t last = want_stacks(table);
	const uint64_t needed =
		last ? (uint64_t)htally_pin_stack_id(last) *
					HTALLY_INTERN_ALIGN +
				htally_interned_size(HTALLY_PIN_FRAMES *
						     sizeof(uint64_t)) :
		       0;
	size_t count = 1;
	int ret = 0;

	for (uint32_t number = 1; number <= last; number++)
		count += table->sites[number] == WANTED;
	table->stacks.size = MIN_OF(
		needed, htally_input_size(in, HTALLY_SECTION_PIN_STACKS));
	table->stacks.bytes = malloc(table->stacks.size + 1);
	pins->sites = calloc(count, sizeof(*pins->sites));
	if (!table->stacks.bytes || !pins->sites)
		return htally_input_no_memory(in);
	if (table->stacks.size)
		ret = htally_input_read(in, HTALLY_SECTION_PIN_STACKS, 0,
					table->stacks.bytes,
					table->stacks.size);
	for (uint32_t number = 1; !ret && number <= HTALLY_PIN_NO_STACK;
	     number++)
		if (table->sites[number] && !add_site(pins, number))
			ret = damaged(in);
	return ret;
}

static void describe(struct htally_loaded_pins *pins)
{
	const struct htally_pins_section *section = &pins->table->section;
	uint64_t each;

	pins->page_size = section->page_size;
	pins->window_size = section->window_size;
	pins->one_in = UINT64_C(1) << htally_mask_level(section->mask);
	pins->windows = pins->table->window_count;
	pins->read_ns = section->read_ns[latest_reader(section)];
	pins->objects_lost = section->lost;
	pins->walks = section->walks;
	pins->walks_skipped = section->walks_skipped;
	each = pins->window_size * pins->one_in;
	if (section->inherited_bytes)
		pins->windows_inherited =
			MAX_OF(section->inherited_bytes / each, 1);
	htally_pins_count_unread(pins);
}

int htally_load_pins(struct htally_recording *recording,
		     const struct htally_input *in)
{
	struct htally_loaded_table *table;
	struct htally_loaded_pins *pins;
	int ret;

	if (!htally_input_size(in, HTALLY_SECTION_PINS))
		return 0;
	pins = recording->pins = calloc(1, sizeof(*pins));
	table = pins ? pins->table = calloc(1, sizeof(*table)) : NULL;
	if (!table)
		return htally_input_no_memory(in);
	table->section_offset = in->header.sections[HTALLY_SECTION_PINS].offset;
	table->readings_offset =
		in->header.sections[HTALLY_SECTION_PIN_WINDOWS].offset;
	ret = htally_input_read(in, HTALLY_SECTION_PINS, 0, &table->section,
				sizeof(table->section));
	if (!ret)
		ret = is_sound(&table->section) ? load_objects(table, in) :
						  damaged(in);
	/*
	 * [pin-level] Pairs with htally_pin_table_thin(): no record that this
	 * watches has gone. arm64: DMB ISHLD.
	 */
	if (!ret)
		ret = htally_input_read(
			in, HTALLY_SECTION_PINS,
			offsetof(struct htally_pins_section, mask),
			&table->section.mask, sizeof(table->section.mask));
	if (ret || !has_level(&table->section))
		return ret ? ret : damaged(in);
	keep_watched_windows(table);
	keep_watched_larges(table);
	describe(pins);
	return load_sites(pins, in);
}

/* Each becomes one chunk at the end of the profile's, so that all who name stacks can. */
int htally_name_pins(struct htally_recording *recording,
		     const struct htally_input *in)
{
	struct htally_loaded_pins *pins = recording->pins;
	struct htally_loaded_arena *all;
	uint64_t start;
	char *bytes;

	if (!pins)
		return 0;
	if (!recording->profile)
		return damaged(in);
	all = &recording->profile->stacks;
	start = htally_align(all->size, HTALLY_INTERN_ALIGN);
	bytes = realloc(all->bytes, start + pins->table->stacks.size + 1);
	if (!bytes)
		return htally_input_no_memory(in);
	memcpy(bytes + start, pins->table->stacks.bytes,
	       pins->table->stacks.size);
	*all = (struct htally_loaded_arena){ bytes,
					     start + pins->table->stacks.size };
	for (uint32_t i = 0; i < pins->site_count; i++) {
		struct htally_loaded_site *site = &pins->sites[i].site;
		struct htally_interned *chunk;

		site->site.type = site->site.label = "";
		site->site.space = site->site.purpose = "";
		if (!site->key.stack)
			continue;
		site->key.stack += (uint32_t)(start / HTALLY_INTERN_ALIGN);
		chunk = (void *)(bytes + (uint64_t)site->key.stack *
						 HTALLY_INTERN_ALIGN);
		chunk->tag = 0;
	}
	return 0;
}

void htally_free_pins(struct htally_loaded_pins *pins)
{
	struct htally_loaded_table *table = pins ? pins->table : NULL;

	if (table) {
		for (uint32_t i = 0; i < table->window_count; i++)
			free(table->windows[i].slots);
		free(table->windows);
		free(table->larges);
		free(table->readings);
		free(table->pieces);
		free(table->stacks.bytes);
		free(table);
		free(pins->sites);
	}
	free(pins);
}
