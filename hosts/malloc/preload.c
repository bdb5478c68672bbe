// SPDX-License-Identifier: MIT
/* The malloc part as a preload of its own. */
#include "hosts/malloc/part.h"

const struct preload_host preload_host = {
	/* Narrow rows, which leave room for those of many threads. */
	.defaults = MALLOC_DEFAULTS, .start = malloc_start,
	.leave = malloc_leave,	     .rejoin = malloc_rejoin,
	.origin = maps_origin,	     .reserves = true,
	.wraps_malloc = true,
};
