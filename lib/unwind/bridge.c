// SPDX-License-Identifier: MIT
/*
 * Crossing code that has no unwind tables, such as a JIT's, by frame pointers.
 *
 * Such code need not keep one, and then rbp holds anything. So a chain of frame
 * records counts only if it climbs the stack that we are on, and lands just after
 * a call in code that has tables. Otherwise none of it is kept.
 *
 * A chain may be real and still skip frames, since a function that leaves rbp
 * alone passes its caller's on. Those frames lie between the stack pointer and
 * the record, so we look there for their traces. Stale words look the same, so a
 * trace only marks the stack as cut. But the last frame of a chain is as a rule a
 * runtime's entry stub, which has no stale words: a clear trace there ends the walk.
 */
#include "lib/unwind/walk.h"

#ifdef __x86_64__

#define WORD sizeof(uint64_t)
#define RECORD (2 * WORD)
/* A larger frame is not searched, and so not crossed. */
#define FRAME_MAX (256 << 10)
/* A runtime keeps its generated code within so many bytes. */
#define CODE_HEAP_MAX (UINT64_C(256) << 20)
#define V8_TYPE_MAX 126

#define CALL_DIRECT 0xe8
#define CALL_DIRECT_SIZE 5
#define CALL_INDIRECT 0xff
#define CALL_INDIRECT_MAX 7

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
	return htally_image_is_code(image, pc - CALL_INDIRECT_MAX,
				    CALL_INDIRECT_MAX);
}

/* Of an instruction with that ModRM byte, and that SIB byte if it has one. */
static uint32_t indirect_size(uint8_t modrm, uint8_t sib)
{
	const uint32_t mode = modrm >> 6;
	const bool indexed = mode != 3 && (modrm & 7) == 4;
	const uint32_t base = (indexed ? sib : modrm) & 7;

	if (mode == 2 || (!mode && base == 5))
		return 2 + indexed + 4;
	return 2 + indexed + (mode == 1);
}

static __reads_stack bool follows_call(uintptr_t pc)
{
	for (uint32_t size = 2; size <= CALL_INDIRECT_MAX; size++) {
		const uint8_t *call = (const uint8_t *)pc - size;

		if (call[0] == CALL_INDIRECT && (call[1] >> 3 & 7) == 2 &&
		    indirect_size(call[1], size > 2 ? call[2] : 0) == size)
			return true;
	}
	return *(const uint8_t *)(pc - CALL_DIRECT_SIZE) == CALL_DIRECT;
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
	return follows_call(pc) ? PLACE_DESCRIBED : PLACE_NO_CODE;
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

	for (uintptr_t slot = at->sp | WORD; slot < at->fp; slot += RECORD) {
		const uintptr_t pc = word_at(slot);

		if (!may_be_code(walk, pc))
			continue;
		if (!htally_modules_have(modules, pc - 1)) {
			if (generated && is_near(pc, generated))
				found = TRACE_FAINT;
		} else if (!stays_loaded(walk, pc - 1)) {
			found = TRACE_FAINT;
		} else if (htally_modules_find(modules, pc - 1, &image) &&
			   is_code(&image, pc) && follows_call(pc)) {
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
			.pc = word_at(callee.fp + WORD),
			.sp = callee.fp + RECORD,
			.fp = word_at(callee.fp),
		};
		place = place_of(walk, at.pc);
		if (place == PLACE_GENERATED)
			generated = at.pc;
		if (place == PLACE_DESCRIBED) {
			const enum trace trace =
				find_trace(walk, &callee, generated);

			walk->at = at;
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
