/* SPDX-License-Identifier: MIT */
/* The state that the two ways of walking share. */
#ifndef HTALLY_LIB_UNWIND_WALK_H
#define HTALLY_LIB_UNWIND_WALK_H

#include "lib/unwind/cache.h"
#include "lib/unwind/cfi.h"
#include "lib/unwind/modules.h"

struct htally_unwinder {
	struct htally_cache cache;
	struct htally_span main_stack;
	struct htally_modules modules;
};

/* A frame that has not been written out yet. */
struct htally_unwind_cursor {
	uintptr_t pc; /* as in lib/unwind/frame.h: one past the instruction */
	uintptr_t sp;
	uintptr_t fp;
};

struct htally_anchor {
	uintptr_t pc; /* as a cursor's */
	struct htally_registers registers;
};

enum htally_unwinding_end {
	HTALLY_WALK_ON, /* the cursor is at a further frame */
	HTALLY_WALK_WHOLE,
	HTALLY_WALK_LOST,
};

struct htally_unwinding {
	struct htally_unwinder *unwinder;
	struct htally_unwind_cursor at;
	uint64_t *next;
	uint64_t *end;
	struct htally_stack stack;
	/* Modules known to be loaded: a frame on this stack keeps them so. */
	struct htally_module_set loaded;
	/* The last module identified, if its span isn't empty. */
	struct htally_image image;
	uint32_t module;
	struct htally_anchor anchor; /* see dwarf.c */
};

static inline bool htally_unwinding_trusts(const struct htally_unwinding *walk,
					   uint32_t module)
{
	return walk->loaded.words[(module - 1) / 64] >> (module - 1) % 64 & 1;
}

/* Sets the walk's image and module to those of @pc. False if it has none. */
bool htally_unwinding_identify(struct htally_unwinding *walk, uintptr_t pc);

/* The cache's entry for @pc, if it is of the module now there; else 0. */
uint64_t htally_unwinding_entry(struct htally_unwinding *walk, uintptr_t pc);

/* The rest need HTALLY_HAVE_TABLES. */

/* Sets @frame to the cursor's, and moves the cursor to its caller. */
enum htally_unwinding_end htally_dwarf_step(struct htally_unwinding *walk,
					    uint64_t *frame);
/* Writes frames until the stack or the room ends. Only this crosses bridges. */
enum htally_unwinding_end htally_dwarf_walk(struct htally_unwinding *walk);
/* Whether there is a rule for @pc, which lies in the walk's image. */
bool htally_dwarf_describes(struct htally_unwinding *walk, uintptr_t pc);
/*
 * @at came from a callee's frame record, so its sp may be too low. Mends that, by
 * where its own record lies in its frame. False if it has none.
 */
bool htally_dwarf_find_sp(struct htally_unwinding *walk,
			  struct htally_unwind_cursor *at);

/*
 * The cursor's frame has been written, and has no rule. Writes its callers up to
 * the next that has one, and leaves the cursor there. False if the way is lost;
 * some may still have been written. Sets @doubt if one may have been skipped.
 */
bool htally_bridge_cross(struct htally_unwinding *walk, bool *doubt);

#endif
