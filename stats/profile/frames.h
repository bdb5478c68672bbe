/* SPDX-License-Identifier: MIT */
/*
 * Frames that a host supplies, such as an interpreter's. They share the word of
 * lib/unwind/frame.h, with 0xffff as the module, and string id << 20 | line
 * as the address.
 */
#ifndef HTALLY_STATS_PROFILE_FRAMES_H
#define HTALLY_STATS_PROFILE_FRAMES_H

#include <heaptally/sampled.h>

#include "lib/unwind/frame.h"

#define HTALLY_FRAME_HOST 0xffffu
#define HTALLY_FRAME_LINE_BITS 20

/* The string id of a host's frame; 0 for a native one. */
static inline uint32_t htally_frame_function(uint64_t frame)
{
	if (htally_frame_module(frame) != HTALLY_FRAME_HOST)
		return 0;
	return (uint32_t)(htally_frame_address(frame) >>
			  HTALLY_FRAME_LINE_BITS);
}

/* All but the module, given the arena of strings. */
void htally_frame_unpack(uint64_t word, const char *strings, uint64_t size,
			 struct htally_frame *frame);

#endif
