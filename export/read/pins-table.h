/* SPDX-License-Identifier: MIT */
/* What load-pins.c leaves for pins.c. */
#ifndef HTALLY_EXPORT_READ_PINS_TABLE_H
#define HTALLY_EXPORT_READ_PINS_TABLE_H

#include "export/read/pins.h"
#include "stats/pins/format.h"

struct htally_loaded_window {
	uint64_t address;
	uint32_t reading; /* an index into the readings */
	uint32_t added;
	uint32_t touched;
	uint32_t late;	 /* slots that a stalled thread spoiled */
	uint32_t *slots; /* with no generation */
};

struct htally_loaded_large {
	uint64_t address;
	uint64_t size;
	uint32_t reading;
	uint32_t stack;
	uint32_t added;
};

/* Only what is still watched, by rising address. */
struct htally_loaded_table {
	struct htally_pins_section section;
	uint64_t section_offset; /* in the file */
	uint64_t readings_offset;
	uint64_t *readings;
	struct htally_loaded_window *windows;
	uint32_t window_count;
	struct htally_loaded_large *larges;
	uint32_t large_count;
	struct htally_loaded_arena stacks;
	/* By a stack's number: its site, plus 1. */
	uint16_t sites[HTALLY_PIN_NO_STACK + 1];
	struct htally_pin_piece *pieces; /* room for one page's */
};

/* Brings windows_unread up to date. */
void htally_pins_count_unread(struct htally_loaded_pins *pins);

#endif
