/* SPDX-License-Identifier: MIT */
/*
 * How much of a table has blocks in its file. To touch the rest, even to read
 * it, would raise SIGBUS on a full disk, so the table treats that as taken.
 * sampler/instance/room.c reserves more, and then moves the end up.
 */
#ifndef HTALLY_LIB_ROOM_H
#define HTALLY_LIB_ROOM_H

#include "lib/compiler.h"

struct htally_room {
	uintptr_t end; /* an address, which only rises; or 0 for no limit */
};

/* How many of @size bytes from @start may be touched. @room may be NULL. */
static inline uint64_t htally_room_clamp(const struct htally_room *room,
					 const void *start, uint64_t size)
{
	/* It orders nothing: the kernel had the blocks before the store. */
	const uintptr_t end = room ? load_relaxed(&room->end) : 0;

	if (!end)
		return size;
	return end > (uintptr_t)start ? MIN_OF(size, end - (uintptr_t)start) :
					0;
}

static inline bool htally_room_has(const struct htally_room *room,
				   const void *start, uint64_t size)
{
	/* As above. */
	const uintptr_t end = room ? load_relaxed(&room->end) : 0;

	return !end || (uintptr_t)start + size <= end;
}

#endif
