/* SPDX-License-Identifier: MIT */
/* An unwinder with no instance around it, and libgcc's as the truth. */
#ifndef TESTS_LIB_UNWIND_RIG_H
#define TESTS_LIB_UNWIND_RIG_H

#include "lib/unwind/unwind.h"
#include "tests/lib/fixture.h"

#define RIG_DEPTH 16384

extern struct htally_unwinder *rig_unwinder;
extern struct htally_module_record rig_modules[HTALLY_MODULES_MAX];

struct rig_walk {
	struct htally_unwind_request request;
	struct htally_trace trace;
	uint64_t frames[RIG_DEPTH];
	uint64_t truth[RIG_DEPTH];
	uint32_t truth_depth;
	uint32_t agreed; /* frames, from the top */
};

/* Makes rig_unwinder, in place of any earlier one. */
void rig_start(void);

/* Sets a walk up for the calling thread's stack. */
void rig_prepare(struct rig_walk *walk, enum htally_unwind_method method);

/* Both walk from their caller outward, and take a struct rig_walk. */
void rig_unwind(void *walk);
void rig_compare(void *walk);

/* Whether rig_compare() found the very same frames, and reached the end. */
bool rig_same(const struct rig_walk *walk);
/* One check of that. */
void rig_check(const struct rig_walk *walk, const char *name);
void rig_explain(const struct rig_walk *walk);

/* Of the module that a frame names; "" for none. */
const char *rig_path(uint64_t frame);

/* Keeps the call before it from becoming a jump. */
#define rig_stay() __asm__ __volatile__("" ::: "memory")

#endif
