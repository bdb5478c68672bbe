// SPDX-License-Identifier: MIT
/* The loaded windows as resident pages, and reading their residency from outside. */
#include "export/read/pins-table.h"
#include "lib/file.h"
#include "stats/pins/resident.h"

/* So many mean distances between watched windows always have one in them. */
#define SURE_GAPS 2

struct visit {
	const struct htally_loaded_pins *pins;
	htally_pin_page_fn *fn;
	void *arg;
	uint64_t absent; /* live bytes that are not resident */
};

/* An object that has begun, and the offset in its window where it ends. */
struct open_object {
	uint32_t slot;
	uint32_t end;
};

void htally_pins_count_unread(struct htally_loaded_pins *pins)
{
	const struct htally_loaded_table *table = pins->table;

	pins->windows_unread = 0;
	for (uint32_t i = 0; i < table->window_count; i++)
		pins->windows_unread += !htally_reading_is_of(
			table->readings[table->windows[i].reading],
			table->windows[i].address);
	for (uint32_t i = 0; i < table->large_count; i++)
		pins->windows_unread += !htally_reading_is_current(
			table->readings[table->larges[i].reading],
			table->larges[i].address, table->larges[i].added);
}

/*
 * Fills the table's pieces for the page at @start. Objects overlap only in a
 * reading of a running host; the first then stands.
 */
static uint32_t cut_pieces(const struct htally_loaded_pins *pins,
			   const struct htally_loaded_window *window,
			   uint32_t start, struct open_object *open)
{
	const struct htally_loaded_table *table = pins->table;
	const uint32_t end = start + (uint32_t)pins->page_size;
	uint32_t count = 0;

	for (uint32_t at = start; at < end;) {
		const bool fresh = at >= open->end;
		uint32_t to;

		if (fresh) {
			open->slot = window->slots[at / HTALLY_PIN_GRAIN];
			open->end = at + htally_slot_size(open->slot);
		}
		to = MIN_OF(open->end, end);
		if (open->slot)
			table->pieces[count++] = (struct htally_pin_piece){
				.offset = at - start,
				.size = to - at,
				.site = table->sites[open->slot &
						     HTALLY_PIN_STACK_MASK] -
					1U,
				.starts = fresh &&
					  !(open->slot & HTALLY_PIN_CONTINUED),
			};
		at = to;
	}
	return count;
}

uint64_t htally_pin_page_live(const struct htally_pin_page *page)
{
	uint64_t live = 0;

	for (uint32_t i = 0; i < page->piece_count; i++)
		live += page->pieces[i].size;
	return live;
}

/*
 * A page that has never held an object may not be the allocator's. One that
 * holds an object from after the reading is taken to have been touched.
 */
static void visit_window(struct visit *visit,
			 const struct htally_loaded_window *window)
{
	const struct htally_loaded_pins *pins = visit->pins;
	const uint64_t reading = pins->table->readings[window->reading];
	const bool read = htally_reading_is_of(reading, window->address);
	const bool outdated = !htally_reading_is_current(
		reading, window->address, window->added);
	const uint32_t resident = read ? (uint16_t)reading : window->touched;
	struct open_object open = { 0 };

	for (uint32_t i = 0; i < pins->window_size / pins->page_size; i++) {
		const uint32_t start = i * (uint32_t)pins->page_size;
		const struct htally_pin_page page = {
			.address = window->address + start,
			.size = pins->page_size,
			.weight = pins->one_in,
			.pieces = pins->table->pieces,
			.piece_count = cut_pieces(pins, window, start, &open),
		};

		if (page.piece_count ? outdated || resident >> i & 1 :
				       (resident & window->touched) >> i & 1)
			visit->fn(&page, visit->arg);
		else
			visit->absent +=
				htally_pin_page_live(&page) * page.weight;
	}
}

/* There are few, since the object is not long enough to be sure of one. */
static uint64_t watched_among(const struct htally_loaded_table *table,
			      struct htally_inside inside)
{
	const uint32_t size = table->section.window_size;
	const uint32_t level = htally_mask_level(table->section.mask);
	uint64_t count = 0;

	for (uint64_t at = htally_window_next(inside.start, level, size);
	     at < inside.start + inside.count * size;
	     at = htally_window_next(at + size, level, size))
		count++;
	return count;
}

static void visit_large(struct visit *visit,
			const struct htally_loaded_large *large)
{
	const struct htally_loaded_pins *pins = visit->pins;
	const struct htally_inside inside = htally_inside_of(
		large->address, large->size, (uint32_t)pins->window_size);
	const uint64_t reading = pins->table->readings[large->reading];
	const uint64_t share = htally_reading_is_current(
				       reading, large->address, large->added) ?
				       (uint16_t)reading :
				       HTALLY_READING_WHOLE;
	const bool sure = inside.count >= SURE_GAPS * pins->one_in;
	const uint64_t pages =
		(sure ? inside.count : watched_among(pins->table, inside)) *
		(pins->window_size / pins->page_size);
	const struct htally_pin_piece piece = {
		.size = (pages * share + HTALLY_READING_WHOLE / 2) /
			HTALLY_READING_WHOLE * pins->page_size,
		.site = pins->table->sites[large->stack] - 1U,
	};
	const struct htally_pin_page page = {
		.address = inside.start,
		.size = piece.size,
		.weight = sure ? 1 : pins->one_in,
		.pieces = &piece,
		.piece_count = 1,
		.large = true,
	};

	visit->absent += (pages * pins->page_size - page.size) * page.weight;
	if (page.size)
		visit->fn(&page, visit->arg);
}

static void visit_all(struct visit *visit)
{
	const struct htally_loaded_pins *pins = visit->pins;
	const struct htally_loaded_table *table = pins->table;
	uint64_t covered = 0;
	uint32_t next = 0;

	for (uint32_t i = 0; i < table->window_count; i++) {
		const struct htally_loaded_window *window = &table->windows[i];

		for (; next < table->large_count &&
		       table->larges[next].address < window->address;
		     next++) {
			const struct htally_loaded_large *large =
				&table->larges[next];

			visit_large(visit, large);
			covered = (large->address + large->size - 1) &
				  -pins->window_size;
		}
		/* It has a record from the small objects that were there before. */
		if (window->address >= covered)
			visit_window(visit, window);
	}
	for (; next < table->large_count; next++)
		visit_large(visit, &table->larges[next]);
}

void htally_pins_visit(const struct htally_loaded_pins *pins,
		       htally_pin_page_fn *fn, void *arg)
{
	visit_all(&(struct visit){ pins, fn, arg, 0 });
}

static void add_to_totals(const struct htally_pin_page *page, void *arg)
{
	const uint64_t live = htally_pin_page_live(page);
	struct htally_pin_totals *totals = arg;

	totals->live += live * page->weight;
	*(live ? &totals->waste : &totals->empty) +=
		(page->size - live) * page->weight;
}

struct htally_pin_totals
htally_pins_totals(const struct htally_loaded_pins *pins)
{
	struct htally_pin_totals totals = { 0 };
	struct visit visit = { pins, add_to_totals, &totals, 0 };

	visit_all(&visit);
	totals.absent = visit.absent;
	return totals;
}

int htally_pins_look(struct htally_loaded_pins *pins, int pagemap,
		     uint64_t now_ns)
{
	const struct htally_loaded_table *table = pins->table;
	const struct htally_prober prober = {
		{ .pagemap = pagemap, .page = table->section.page_size },
		table->section.window_size
	};
	uint64_t reading;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < table->window_count; i++) {
		const struct htally_loaded_window *window = &table->windows[i];

		ret = htally_read_window(&prober, window->address,
					 window->added, &reading);
		if (!ret)
			table->readings[window->reading] = reading;
	}
	for (uint32_t i = 0; !ret && i < table->large_count; i++) {
		const struct htally_loaded_large *large = &table->larges[i];

		ret = htally_read_large(&prober, large->address, large->size,
					large->added, table->large_count,
					&reading);
		if (!ret)
			table->readings[large->reading] = reading;
	}
	if (!ret)
		pins->read_ns = now_ns;
	htally_pins_count_unread(pins);
	return ret;
}

int htally_pins_store_look(const struct htally_loaded_pins *pins, int fd)
{
	const struct htally_loaded_table *table = pins->table;
	const size_t size = htally_readings_size(&table->section);
	const size_t time = offsetof(struct htally_pins_section,
				     read_ns[HTALLY_PIN_READER_OUTSIDE]);
	int ret = 0;

	/* With nothing watched, the readings may have no room on the disk. */
	if (table->window_count || table->large_count)
		ret = htally_write_all_at(fd, table->readings, size,
					  table->readings_offset +
						  HTALLY_PIN_READER_OUTSIDE *
							  size);
	if (ret)
		return ret;
	return htally_write_all_at(fd, &pins->read_ns, sizeof(pins->read_ns),
				   table->section_offset + time);
}
