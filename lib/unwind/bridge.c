// SPDX-License-Identifier: MIT
/*
 * Crossing code that has no unwind tables, such as a JIT's, by frame pointers.
 *
 * Such code need not keep one, and then fp holds anything. So a chain of frame
 * records counts only if it climbs the stack that we are on, and lands just after
 * a call in code that has tables. Otherwise none of it is kept.
 *
 * A chain may be real and still skip frames, since a function that leaves fp
 * alone passes its caller's on. Those frames lie between the stack pointer and
 * the record, so we look there for their traces. Stale words look the same, so a
 * trace only marks the stack as cut. But the last frame of a chain is as a rule a
 * runtime's entry stub, which has no stale words: a clear trace there ends the walk.
 */
#include "lib/unwind/walk.h"

#ifdef HTALLY_HAVE_TABLES

#define WORD sizeof(uint64_t)
#define RECORD (2 * WORD)
/* A larger frame is not searched, and so not crossed. */
#define FRAME_MAX (256 << 10)
/* A runtime keeps its generated code within so many bytes. */
#define CODE_HEAP_MAX (UINT64_C(256) << 20)
#define V8_TYPE_MAX 126

enum place {
	PLACE_NO_CODE,
	PLACE_GENERATED, /* in no module, so we dare not read it */
	PLACE_BARE,	 /* in a module, with no rule */
	PLACE_DESCRIBED,
};

enum trace {
	TRACE_NONE,
	TRACE_FAINT, /* an address that may be of generated code, or that we dare not read */
	TRACE_CLEAR, /* one just after a call, in a module */
};

static __reads_stack uint64_t word_at(uintptr_t address)
{
	return *(const uint64_t *)address;
}

/* Whether a return address lies in code, with room for any call before it. */
static bool is_code(const struct htally_image *image, uintptr_t pc)
{
	return htally_image_is_code(image, pc - HTALLY_CALL_MAX,
				    HTALLY_CALL_MAX);
}

static bool may_be_code(const struct htally_unwinding *walk, uintptr_t pc)
{
	return pc > HTALLY_PAGE_MIN && pc == htally_frame_address(pc) &&
	       !htally_span_holds(walk->stack.window, pc, 0);
}

/* Leaves the walk's image and module at those of @pc, if it has any. */
static enum place place_of(struct htally_unwinding *walk, uintptr_t pc)
{
	if (!may_be_code(walk, pc))
		return PLACE_NO_CODE;
	if (!htally_unwinding_identify(walk, pc))
		return PLACE_GENERATED;
	if (!is_code(&walk->image, pc))
		return PLACE_NO_CODE;
	/* V8 makes up return addresses in its own code, so no call is asked for. */
	if (!htally_dwarf_describes(walk, pc))
		return PLACE_BARE;
	return htally_follows_call(pc) ? PLACE_DESCRIBED : PLACE_NO_CODE;
}

static bool is_near(uintptr_t a, uintptr_t b)
{
	return a - b + CODE_HEAP_MAX < 2 * CODE_HEAP_MAX;
}

/* Any other module may be unloaded by another thread while we read it. */
static bool stays_loaded(const struct htally_unwinding *walk, uintptr_t address)
{
	const struct htally_span *spans = walk->unwinder->modules.spans;

	for (uint32_t i = 0; i < ARRAY_SIZE(walk->loaded.words); i++)
		for (uint64_t bits = walk->loaded.words[i]; bits;
		     bits &= bits - 1)
			if (htally_span_holds(
				    spans[64 * i + __builtin_ctzll(bits)],
				    address, 1))
				return true;
	return false;
}

/*
 * Looks for return addresses in the cursor's frame, where the ABI puts them.
 * @generated is one of its own or its caller's that is in no module; or 0.
 */
static enum trace find_trace(const struct htally_unwinding *walk,
			     const struct htally_unwind_cursor *at,
			     uintptr_t generated)
{
	const struct htally_modules *modules = &walk->unwinder->modules;
	enum trace found = TRACE_NONE;
	struct htally_image image;

	for (uintptr_t slot = at->sp | (HTALLY_RETURN_STRIDE - WORD);
	     slot < at->fp; slot += HTALLY_RETURN_STRIDE) {
		const uintptr_t pc = htally_bare_address(word_at(slot));

		if (!may_be_code(walk, pc))
			continue;
		if (!htally_modules_have(modules, pc - 1)) {
			if (generated && is_near(pc, generated))
				found = TRACE_FAINT;
		} else if (!stays_loaded(walk, pc - 1)) {
			found = TRACE_FAINT;
		} else if (htally_modules_find(modules, pc - 1, &image) &&
			   is_code(&image, pc) && htally_follows_call(pc)) {
			return TRACE_CLEAR;
		}
	}
	return found;
}

static bool is_tagged(uint64_t word)
{
	return word > HTALLY_PAGE_MIN && word % 4 == 1;
}

/*
 * V8 keeps a frame pointer everywhere, and a tenth of its stacks have stale return
 * addresses. Its frames start with a small even number that is their type, or with
 * tagged pointers to a context and a function.
 */
static bool is_v8s(const struct htally_unwind_cursor *at)
{
	uint64_t first;

	if (at->fp - at->sp < RECORD)
		return false;
	first = word_at(at->fp - WORD);
	if (first && first <= V8_TYPE_MAX && first % 2 == 0)
		return true;
	return is_tagged(first) && is_tagged(word_at(at->fp - RECORD));
}

static bool has_record(const struct htally_unwinding *walk,
		       const struct htally_unwind_cursor *at)
{
	return at->fp - at->sp <= FRAME_MAX && at->fp % WORD == 0 &&
	       htally_span_holds(walk->stack.window, at->sp,
				 at->fp - at->sp + RECORD);
}

/*
 * Moves the cursor to @at, which has a rule. If its sp has to be found from its fp,
 * that may be a further caller's. If so, it has saved that same fp lower down.
 */
static enum trace land(struct htally_unwinding *walk,
		       const struct htally_unwind_cursor *at)
{
	walk->at = *at;
	if (!htally_dwarf_find_sp(walk, &walk->at))
		return TRACE_CLEAR;
	for (uintptr_t slot = at->sp; walk->at.sp != at->sp && slot < at->fp;
	     slot += WORD)
		if (word_at(slot) == at->fp)
			return TRACE_CLEAR;
	return TRACE_NONE;
}

bool htally_bridge_cross(struct htally_unwinding *walk, bool *doubt)
{
	struct htally_unwind_cursor at = walk->at;
	enum place place = place_of(walk, at.pc);
	uint64_t *next = walk->next;

	/* Its rule is there, and has failed. */
	if (place == PLACE_DESCRIBED)
		return false;
	/* Past the end of the room, we only see whether it lands. */
	for (uint32_t left = HTALLY_DEPTH_MAX;
	     left && place != PLACE_NO_CODE && has_record(walk, &at); left--) {
		const struct htally_unwind_cursor callee = at;
		uintptr_t generated = place == PLACE_GENERATED ? at.pc : 0;

		at = (struct htally_unwind_cursor){
			.pc = htally_bare_address(word_at(callee.fp + WORD)),
			.sp = callee.fp + RECORD,
			.fp = word_at(callee.fp),
		};
		place = place_of(walk, at.pc);
		if (place == PLACE_GENERATED)
			generated = at.pc;
		if (place == PLACE_DESCRIBED) {
			const enum trace trace =
				MAX_OF(find_trace(walk, &callee, generated),
				       land(walk, &at));

			walk->next = next;
			*doubt |= trace != TRACE_NONE;
			return trace != TRACE_CLEAR;
		}
		if (!*doubt && !is_v8s(&callee))
			*doubt = find_trace(walk, &callee, generated) !=
				 TRACE_NONE;
		if (next < walk->end)
			*next++ = htally_frame_pack(
				place == PLACE_BARE ? walk->module : 0, at.pc);
	}
	return false;
}

#endif
