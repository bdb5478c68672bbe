// SPDX-License-Identifier: MIT
/* What runs in the pause: packing one thread's pages into chunks. */
#include <string.h>

#include "stats/census/image.h"

#define CHUNK_SIZE 4096
/* The most bytes for each part of a page, with the 0 that ends it. */
#define HEAD_ROOM (10 + 8 + 7 + 1)
#define RUN_ROOM (4 + 5 + 1)
#define MIXED_RUN_ROOM (4 + 5 + 4 + 1)

enum page_state {
	PAGE_NONE,
	PAGE_OPEN,
	PAGE_LOST,
	PAGE_INVALID,
};

static inline unsigned char *put_number(unsigned char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (unsigned char)(value | 0x80);
	*at++ = (unsigned char)value;
	return at;
}

/* The one chunk that meets the end of the space is cut short there. */
static struct htally_census_chunk *take_chunk(struct htally_census_draft *draft,
					      uint64_t size)
{
	struct htally_census_chunk *chunk;
	uint64_t offset;

	if (load_relaxed(&draft->taken) >= draft->space)
		return NULL;
	offset = add_relaxed(&draft->taken, size);
	if (offset >= draft->space)
		return NULL;
	chunk = (void *)((char *)(draft->image + 1) + offset);
	*chunk = (struct htally_census_chunk){
		.size = (uint32_t)MIN_OF(size, draft->space - offset),
	};
	return chunk;
}

static void leave_chunk(const struct htally_census_writer *writer)
{
	struct htally_census_chunk *chunk = writer->chunk;

	if (chunk)
		chunk->used =
			(uint32_t)(writer->page - (unsigned char *)(chunk + 1));
}

/* Doubling keeps the copying of a long page linear. */
static __noinline bool move_page(struct htally_census_writer *writer,
				 size_t room)
{
	const size_t written = (size_t)(writer->cursor - writer->page);
	const size_t need = sizeof(struct htally_census_chunk) + written + room;
	struct htally_census_chunk *chunk = take_chunk(
		writer->draft, htally_align(need + written, CHUNK_SIZE));

	if (!chunk || chunk->size < need) {
		writer->state = PAGE_LOST;
		return false;
	}
	leave_chunk(writer);
	if (written)
		memcpy(chunk + 1, writer->page, written);
	writer->chunk = chunk;
	writer->page = (unsigned char *)(chunk + 1);
	writer->cursor = writer->page + written;
	writer->end = (unsigned char *)chunk + chunk->size;
	return true;
}

static inline bool make_room(struct htally_census_writer *writer, size_t room)
{
	return likely((size_t)(writer->end - writer->cursor) >= room) ||
	       move_page(writer, room);
}

/* Looks before it stores, so that the line stays shared among the writers. */
static inline void note_type(const struct htally_census_writer *writer,
			     uint32_t type)
{
	if (type < writer->type_limit &&
	    unlikely(!load_relaxed(&writer->types[type])))
		store_relaxed(&writer->types[type], 1);
}

static inline void end_run(struct htally_census_writer *writer)
{
	const uint64_t count = writer->count;

	if (!count)
		return;
	if (unlikely(count > writer->slots_left)) {
		writer->state = PAGE_INVALID;
		return;
	}
	writer->slots_left -= count;
	if (unlikely(writer->state != PAGE_OPEN) ||
	    !make_room(writer, RUN_ROOM))
		return;
	note_type(writer, writer->type);
	writer->cursor = put_number(put_number(writer->cursor, count),
				    (uint32_t)(writer->type + 1));
}

/* Writes the run of a mixed page, and starts one of @type where that ends. */
static void next_mixed_run(struct htally_census_writer *writer, uint32_t type)
{
	const uint32_t bytes = writer->run_end - writer->run_start;

	if (bytes && likely(writer->state == PAGE_OPEN) &&
	    make_room(writer, MIXED_RUN_ROOM)) {
		unsigned char *at = put_number(writer->cursor, bytes);

		note_type(writer, writer->run_type);
		at = put_number(at, (uint32_t)(writer->run_type + 1));
		if (writer->run_type != HTALLY_GARBAGE)
			at = put_number(at, writer->run_objects);
		writer->cursor = at;
	}
	writer->run_start = writer->run_end;
	writer->run_type = type;
	writer->run_objects = 0;
}

static void end_page(struct htally_census_writer *writer)
{
	end_run(writer);
	if (writer->mixed_size) {
		next_mixed_run(writer, HTALLY_GARBAGE);
		writer->mixed_size = 0;
	}
	if (writer->state == PAGE_OPEN) {
		*writer->cursor++ = 0;
		writer->page = writer->cursor;
	}
	writer->pages_lost += writer->state == PAGE_LOST;
	writer->pages_invalid += writer->state == PAGE_INVALID;
	writer->cursor = writer->page;
	writer->state = PAGE_NONE;
	writer->slots_left = 0;
	writer->count = 0;
}

static void start_page(struct htally_census_writer *writer, uint64_t address,
		       uint64_t size, uint64_t object_size, bool large)
{
	unsigned char *at;

	end_page(writer);
	if (!size || size > HTALLY_CENSUS_PAGE_MAX || object_size > size ||
	    address + size < address) {
		writer->state = PAGE_INVALID;
		return;
	}
	writer->state = PAGE_OPEN;
	if (object_size)
		writer->slots_left = large ? 1 :
					     MIN_OF(size / object_size,
						    HTALLY_CENSUS_SLOTS_MAX);
	if (!make_room(writer, HEAD_ROOM))
		return;
	at = put_number(writer->cursor, address);
	at = put_number(at, 2 * size + large);
	writer->cursor = put_number(at, object_size);
}

void htally_census_add_page(struct htally_census_writer *writer,
			    const void *address, size_t size,
			    size_t object_size)
{
	if (likely(writer->draft))
		start_page(writer, (uintptr_t)address, size, object_size,
			   false);
}

void htally_census_add_slots(struct htally_census_writer *writer, uint32_t type,
			     size_t count)
{
	/* Enough to overfill any page, too few to wrap the sum. */
	count = MIN_OF(count, HTALLY_CENSUS_SLOTS_MAX + 1);
	if (unlikely(!count))
		return;
	if (type == writer->type) {
		writer->count += count;
		return;
	}
	end_run(writer);
	writer->type = type;
	writer->count = count;
}

void htally_census_add_large(struct htally_census_writer *writer,
			     const void *address, size_t size,
			     size_t object_size, uint32_t type)
{
	if (unlikely(!writer->draft))
		return;
	start_page(writer, (uintptr_t)address, size, object_size, true);
	writer->type = type;
	writer->count = 1;
	end_page(writer);
}

void htally_census_add_mixed_page(struct htally_census_writer *writer,
				  const void *address, size_t size)
{
	if (unlikely(!writer->draft))
		return;
	start_page(writer, (uintptr_t)address, size, 0, false);
	if (size > HTALLY_CENSUS_SLOTS_MAX)
		writer->state = PAGE_INVALID;
	if (writer->state == PAGE_INVALID)
		return;
	writer->mixed_address = (uintptr_t)address;
	writer->mixed_size = (uint32_t)size;
	writer->run_start = 0;
	writer->run_end = 0;
	writer->run_type = HTALLY_GARBAGE;
}

void htally_census_add_object(struct htally_census_writer *writer,
			      const void *address, size_t size, uint32_t type)
{
	const uint64_t page = writer->mixed_address, start = (uintptr_t)address;
	const uint64_t from = htally_sub_saturating(start, page);
	const uint64_t to = MIN_OF(
		htally_sub_saturating(htally_add_saturating(start, size), page),
		writer->mixed_size);

	if (unlikely(!size || type == HTALLY_GARBAGE))
		return;
	if (unlikely(from >= to || from < writer->run_end)) {
		writer->state = PAGE_INVALID;
		return;
	}
	if (from > writer->run_end) {
		next_mixed_run(writer, HTALLY_GARBAGE);
		writer->run_end = (uint32_t)from;
	}
	if (type != writer->run_type)
		next_mixed_run(writer, type);
	writer->run_end = (uint32_t)to;
	writer->run_objects += start >= page;
}

void htally_census_writer_start(struct htally_census_writer *writer,
				struct htally_census_draft *draft)
{
	*writer = (struct htally_census_writer){
		.type = HTALLY_GARBAGE,
		.draft = draft,
		.types = draft ? draft->types : NULL,
		.type_limit = draft ? draft->type_limit : 0,
	};
}

/* The host orders these before htally_census_end(), as it joins its sweepers. */
void htally_census_writer_finish(struct htally_census_writer *writer,
				 uint64_t now)
{
	struct htally_census_draft *draft = writer->draft;

	if (!draft)
		return;
	end_page(writer);
	leave_chunk(writer);
	add_relaxed(&draft->pages_lost, writer->pages_lost);
	add_relaxed(&draft->pages_invalid, writer->pages_invalid);
	htally_raise(&draft->closed_ns, now, draft->raises_lost);
	htally_census_writer_start(writer, NULL);
}
