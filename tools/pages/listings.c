// SPDX-License-Identifier: MIT
/*
 * A record is a byte of flags and then LEB128 numbers: the address, the object
 * size, the dead slots, each live type, and 0. A type with one object is
 * 2 * (type + 1); with more, it is the next odd number and then their count.
 * No figure depends on the order of slots, and it would cost bytes for each.
 */
#include "tools/pages/listings.h"

#include <string.h>

#include "lib/hash.h"
#include "tools/util/cli.h"

#define RECORD_LIVE 0x1
#define RECORD_LARGE 0x2
#define RECORD_DOUBTFUL 0x4
#define RECORD_REPLACED 0x8

/* The most that a 64-bit number takes, or a type with its count. */
#define NUMBER_BYTES ((size_t)10)
#define INDEX_MIN 64

static uint8_t *put_number(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

static uint64_t take_number(const uint8_t **at)
{
	uint64_t value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		const uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

static uint64_t address_of(const uint8_t *record)
{
	record++;
	return take_number(&record);
}

/* Sets all of @page but its size, and returns the record's length. */
static size_t unpack(struct listings *listings, const uint8_t *record,
		     struct htally_census_page *page)
{
	struct htally_census_run *run = listings->runs;
	const uint8_t *at = record + 1;
	uint32_t dead;

	page->large = *record & RECORD_LARGE;
	page->address = take_number(&at);
	page->object_size = take_number(&at);
	dead = (uint32_t)take_number(&at);
	page->live_slots = 0;
	for (uint64_t code; (code = take_number(&at)); run++) {
		run->type = (uint32_t)(code / 2 - 1);
		run->count = code % 2 ? (uint32_t)take_number(&at) : 1;
		page->live_slots += run->count;
	}
	if (dead)
		*run++ = (struct htally_census_run){ HTALLY_GARBAGE, dead };
	page->slots = page->live_slots + dead;
	page->runs = listings->runs;
	page->run_count = (uint32_t)(run - listings->runs);
	return (size_t)(at - record);
}

static size_t length_of(struct listings *listings, const uint8_t *record)
{
	struct htally_census_page page;

	return unpack(listings, record, &page);
}

/* The entry that has @address, or the free one that would. */
static uint32_t *find(const struct listings *listings, uint64_t address)
{
	for (size_t i = htally_mix(address);; i++) {
		uint32_t *entry =
			&listings->index[i & (listings->index_size - 1)];

		if (!*entry ||
		    address_of(listings->log + *entry - 1) == address)
			return entry;
	}
}

/* Drops the replaced records, and indexes the rest in @size entries. */
static void rebuild(struct listings *listings, size_t size)
{
	uint8_t *log = listings->log;
	size_t kept = 0;

	free(listings->index);
	listings->index = cli_resize(NULL, size, sizeof(*listings->index));
	memset(listings->index, 0, size * sizeof(*listings->index));
	listings->index_size = size;
	for (size_t at = 0, len; at < listings->used; at += len) {
		len = length_of(listings, log + at);
		if (log[at] & RECORD_REPLACED)
			continue;
		memmove(log + kept, log + at, len);
		*find(listings, address_of(log + kept)) = (uint32_t)kept + 1;
		kept += len;
	}
	listings->used = kept;
	listings->replaced = 0;
}

/* Each rebuild waits for a share of the whole, so their time is linear. */
static uint32_t *entry_for(struct listings *listings, uint64_t address)
{
	if (listings->count >= listings->index_size / 4 * 3)
		rebuild(listings, MAX_OF(2 * listings->index_size, INDEX_MIN));
	else if (listings->replaced > listings->used / 4)
		rebuild(listings, listings->index_size);
	return find(listings, address);
}

static void grow_types(struct listings *listings, size_t needed)
{
	const size_t old = listings->type_room, room = 2 * needed;

	listings->counts =
		cli_resize(listings->counts, room, sizeof(*listings->counts));
	memset(listings->counts + old, 0,
	       (room - old) * sizeof(*listings->counts));
	listings->runs =
		cli_resize(listings->runs, room, sizeof(*listings->runs));
	listings->type_room = room;
}

/*
 * Adds up the page's slots in counts[], and lists each type once in runs[].
 * Returns how many types. Both hold type + 1, which makes garbage 0, so dead
 * slots take no branch of their own.
 */
static size_t count_types(struct listings *listings,
			  const struct htally_census_page *page)
{
	size_t kinds = 0;

	for (uint32_t i = 0; i < page->run_count; i++) {
		const uint32_t key = page->runs[i].type + 1;

		if (unlikely((size_t)key + 1 >= listings->type_room))
			grow_types(listings, (size_t)key + 1);
		listings->runs[kinds].type = key;
		kinds += !listings->counts[key];
		listings->counts[key] += page->runs[i].count;
	}
	return kinds;
}

static int append(struct listings *listings,
		  const struct htally_census_page *page)
{
	const size_t kinds = count_types(listings, page);
	const size_t most = listings->used + (kinds + 4) * NUMBER_BYTES;
	uint8_t *at;

	if (most > UINT32_MAX)
		return -EFBIG;
	if (most > listings->room) {
		listings->room = most + most / 2;
		listings->log = cli_resize(listings->log, listings->room, 1);
	}
	at = listings->log + listings->used;
	*at++ = (page->live_slots ? RECORD_LIVE : 0) |
		(page->large ? RECORD_LARGE : 0);
	at = put_number(at, page->address);
	at = put_number(at, page->object_size);
	at = put_number(at, page->slots - page->live_slots);
	for (size_t i = 0; i < kinds; i++) {
		const uint32_t key = listings->runs[i].type;
		const uint32_t count = listings->counts[key];

		listings->counts[key] = 0;
		if (!key)
			continue;
		at = put_number(at, 2 * (uint64_t)key + (count > 1));
		if (count > 1)
			at = put_number(at, count);
	}
	*at++ = 0;
	listings->used = (size_t)(at - listings->log);
	return 0;
}

int listings_put(struct listings *listings,
		 const struct htally_census_page *page)
{
	uint32_t *entry = entry_for(listings, page->address);

	if (*entry) {
		uint8_t *old = listings->log + *entry - 1;

		*old |= RECORD_REPLACED;
		listings->replaced += length_of(listings, old);
	} else {
		listings->count++;
	}
	*entry = (uint32_t)listings->used + 1;
	return append(listings, page);
}

int listings_put_empty(struct listings *listings,
		       const struct htally_census_page *page)
{
	const uint32_t entry = *entry_for(listings, page->address);

	if (!entry)
		return listings_put(listings, page);
	if (listings->log[entry - 1] & RECORD_LIVE)
		listings->log[entry - 1] |= RECORD_DOUBTFUL;
	return 0;
}

uint64_t listings_each(struct listings *listings, uint64_t page_size,
		       page_fn *fn, void *arg)
{
	struct htally_census_page page = { .size = page_size };
	uint64_t doubtful = 0;

	for (size_t at = 0; at < listings->used;) {
		const uint8_t *record = listings->log + at;

		at += unpack(listings, record, &page);
		if (*record & RECORD_REPLACED)
			continue;
		doubtful += !!(*record & RECORD_DOUBTFUL);
		fn(&page, arg);
	}
	return doubtful;
}

void listings_free(struct listings *listings)
{
	free(listings->log);
	free(listings->index);
	free(listings->counts);
	free(listings->runs);
}
