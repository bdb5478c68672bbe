/* SPDX-License-Identifier: MIT */
/* Every frame of a recording that an output could show. */
#ifndef HTALLY_TOOLS_PROFILE_FRAMES_H
#define HTALLY_TOOLS_PROFILE_FRAMES_H

#include "export/read/profile.h"

/* Passes each to @fn at least once, as lib/unwind/frame.h has it. */
void frames_visit(const struct htally_recording *recording,
		  void (*fn)(uint64_t frame, void *arg), void *arg);

/* Whether it is native code in no module, such as a JIT's. */
static inline bool frame_is_generated(uint64_t frame)
{
	return frame && !htally_frame_module(frame);
}

#endif
