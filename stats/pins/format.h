/* SPDX-License-Identifier: MIT */
/* The three sections of pins, as docs/recording-format.md describes them. */
#ifndef HTALLY_STATS_PINS_FORMAT_H
#define HTALLY_STATS_PINS_FORMAT_H

#include "stats/pins/windows.h"

#define HTALLY_PIN_SPACE_MAX (UINT64_C(256) << 20)

/*
 * The host and `heaptally run` each have their own readings of residency. In a
 * shared place, a tool that stalled would store an old one over the host's last.
 */
enum htally_pin_reader {
	HTALLY_PIN_READER_HOST,
	HTALLY_PIN_READER_OUTSIDE,
	HTALLY_PIN_READERS
};

/* HTALLY_SECTION_PINS. */
struct htally_pins_section {
	uint32_t page_size;
	uint32_t window_size;
	uint32_t windows;	  /* records */
	uint32_t larges;	  /* entries; a power of two */
	uint64_t mask;		  /* see htally_level_mask() */
	uint64_t inherited_bytes; /* an estimate for the whole heap */
	uint64_t lost;
	uint64_t walks;
	uint64_t walks_skipped;
	uint64_t read_ns[HTALLY_PIN_READERS];
	uint64_t used; /* no later record has had a window */
};

/*
 * A slot stands for each 8 bytes of a window, and describes the object that
 * starts there. A window's first may hold the rest of one from before it.
 *
 *   bits 31-29   28          27-15                  14-0
 *   generation   continued   size in slots, less 1  stack; 0 if it is vacant
 *
 * One whose generation is not its record's was written late, and says nothing.
 */
#define HTALLY_PIN_GRAIN 8
#define HTALLY_PIN_STACK_BITS 15
#define HTALLY_PIN_STACK_MASK ((UINT32_C(1) << HTALLY_PIN_STACK_BITS) - 1)
#define HTALLY_PIN_CONTINUED (UINT32_C(1) << 28)
#define HTALLY_PIN_GENERATION_SHIFT 29
#define HTALLY_PIN_GENERATION_MASK (UINT32_C(7) << HTALLY_PIN_GENERATION_SHIFT)

static inline uint32_t htally_slot_pack(uint32_t stack, uint64_t size)
{
	return (uint32_t)((size - 1) / HTALLY_PIN_GRAIN)
		       << HTALLY_PIN_STACK_BITS |
	       stack;
}

static inline uint32_t htally_slot_size(uint32_t slot)
{
	return ((slot % HTALLY_PIN_CONTINUED >> HTALLY_PIN_STACK_BITS) + 1) *
	       HTALLY_PIN_GRAIN;
}

/* How many more stacks a place may have walked for now. Readers ignore it. */
struct htally_heat {
	/* Above 0, in bytes of objects; below, objects to go before it asks again. */
	int32_t credit;
	uint32_t renewed_ms;
};

struct htally_window_head {
	/* Its address, plus 8, plus its slots' generation; 0 if there is none. */
	uint64_t owner;
	uint32_t added;	  /* objects so far, roughly */
	uint32_t touched; /* a bit for each page that has held one */
	struct htally_heat heat;
	uint64_t reserved[5];
};

#define HTALLY_OWNER_SET 8
#define HTALLY_OWNER_GENERATION 7

struct htally_window_record {
	struct htally_window_head head;
	uint32_t slots[];
};

/* An object with a watched window inside it. Its ends are in slots. */
struct htally_large_entry {
	/* Its address, with the last level that watches it in the top bits. */
	uint64_t state;
	uint64_t size;
	uint16_t stack;
	uint16_t added; /* objects that have had the entry */
	uint32_t check; /* of the address and size, to show a torn read */
	struct htally_heat heat;
};

#define HTALLY_LARGE_BUSY 1
#define HTALLY_LARGE_LEVEL_SHIFT 59

static inline uint64_t htally_large_address(uint64_t state)
{
	return state & ((UINT64_C(1) << HTALLY_LARGE_LEVEL_SHIFT) - 1);
}

static inline bool htally_large_is_watched(uint64_t state, uint32_t level)
{
	return state > HTALLY_LARGE_BUSY &&
	       state >> HTALLY_LARGE_LEVEL_SHIFT >= level;
}

static inline uint32_t htally_large_check(uint64_t address, uint64_t size)
{
	return (uint32_t)htally_mix(address * HTALLY_GOLDEN + size);
}

/*
 * What was resident, in one word so that any thread may store it at any time.
 *
 *   bits 63-32                  31-16               15-0
 *   an odd tag of the address   added, back then    a bit for each page; or
 *                                                   65,535ths of a large object
 */
#define HTALLY_READING_WHOLE UINT16_MAX

static inline uint64_t htally_reading_pack(uint64_t address, uint32_t added,
					   uint16_t value)
{
	return (htally_mix(address) | 1) << 32 |
	       (uint32_t)(uint16_t)added << 16 | value;
}

static inline bool htally_reading_is_of(uint64_t reading, uint64_t address)
{
	return reading >> 32 == htally_reading_pack(address, 0, 0) >> 32;
}

/* Whether it is also of the objects that are there now. */
static inline bool htally_reading_is_current(uint64_t reading, uint64_t address,
					     uint32_t added)
{
	return reading >> 16 == htally_reading_pack(address, added, 0) >> 16;
}

/*
 * HTALLY_SECTION_PIN_WINDOWS has, for each reader, a reading for each record and
 * then for each large entry; then those entries; and then the records.
 */
static inline uint64_t
htally_readings_size(const struct htally_pins_section *shape)
{
	return ((uint64_t)shape->windows + shape->larges) * sizeof(uint64_t);
}

static inline uint64_t
htally_larges_offset(const struct htally_pins_section *shape)
{
	return htally_align(HTALLY_PIN_READERS * htally_readings_size(shape),
			    HTALLY_LINE);
}

static inline uint64_t htally_record_size(uint64_t window_size)
{
	return sizeof(struct htally_window_record) +
	       window_size / HTALLY_PIN_GRAIN * sizeof(uint32_t);
}

static inline uint64_t
htally_record_offset(const struct htally_pins_section *shape, uint64_t index)
{
	return htally_larges_offset(shape) +
	       (uint64_t)shape->larges * sizeof(struct htally_large_entry) +
	       index * htally_record_size(shape->window_size);
}

/*
 * HTALLY_SECTION_PIN_STACKS is an arena as in lib/intern.h, of frames with these
 * flags as their tag. Each entry is padded, so that a short number can name it.
 */
#define HTALLY_PIN_FRAMES 16
#define HTALLY_PIN_STACK_CUT 1
#define HTALLY_PIN_STACK_HOT 2
#define HTALLY_PIN_STACK_UNIT 32
/* The number for an object with no stack. No entry has it. */
#define HTALLY_PIN_NO_STACK HTALLY_PIN_STACK_MASK
#define HTALLY_PIN_STACKS_SIZE                                                 \
	((uint64_t)(HTALLY_PIN_NO_STACK - 1) * HTALLY_PIN_STACK_UNIT)

static inline uint32_t htally_pin_stack_number(uint32_t id)
{
	return id / (HTALLY_PIN_STACK_UNIT / 8) + 1;
}

static inline uint32_t htally_pin_stack_id(uint32_t number)
{
	return (number - 1) * (HTALLY_PIN_STACK_UNIT / 8) + 1;
}

#endif
