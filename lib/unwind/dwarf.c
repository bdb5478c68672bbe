// SPDX-License-Identifier: MIT
/*
 * The walk by unwind tables, at three speeds.
 *
 * Nearly every frame needs only rsp, rbp and a rule that fits a cache entry:
 * sprint() takes those. htally_dwarf_step() takes any frame, reading the tables
 * if it must. The rare rule that needs another register has catch_up() redo the
 * frames since the anchor, the last one where all were known. The anchor only
 * moves outward, so no frame is redone twice. Code with no rule is for bridge.c.
 */
#include <string.h>

#include "lib/unwind/walk.h"

#ifdef __x86_64__

#define WORD ((int32_t)sizeof(uint64_t))

/* Frames between a prefetch of an entry and its use. */
#define HINT_AHEAD 24
/* No walk is longer than this, with the frames that it skips. */
#define CATCH_UP_MAX (2 * HTALLY_DEPTH_MAX)

static inline __reads_stack uint64_t word_at(uintptr_t address)
{
	return *(const uint64_t *)address;
}

static bool find_rule(struct htally_unwinding *walk, uintptr_t pc,
		      struct htally_rule *rule)
{
	const struct htally_modules *modules = &walk->unwinder->modules;
	struct htally_tables tables;

	if (!htally_unwinding_identify(walk, pc))
		return false;
	tables.index = htally_image_index(&walk->image);
	if (tables.index.low)
		tables.frames = htally_image_segment(
			&walk->image, htally_cfi_frames(tables.index));
	else if (!*walk->image.name)
		tables.frames = modules->bare_frames;
	else
		return false;
	return htally_cfi_rule(&tables, pc - 1, rule);
}

/* musl, and runtimes with their own sigaction(), describe no such code. */
static bool is_sigreturn(struct htally_unwinding *walk, uintptr_t pc)
{
	/* mov $SYS_rt_sigreturn, %rax; syscall */
	static const uint8_t code[] = {
		0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05,
	};

	return htally_unwinding_identify(walk, pc) &&
	       htally_span_holds(htally_image_segment(&walk->image, pc), pc,
				 sizeof(code)) &&
	       !memcmp((const void *)pc, code, sizeof(code));
}

/* Once the handler has returned, rsp points at the kernel's ucontext. */
static void sigreturn_rule(struct htally_rule *rule)
{
	/* The word of it that holds each register. */
	static const uint8_t words[HTALLY_REGISTERS] = {
		18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12, 21,
	};

	*rule = (struct htally_rule){ .signal = true };
	rule->row.hows[HTALLY_CFA] = HTALLY_HOW_OFFSET;
	rule->row.cfa_register = HTALLY_RSP;
	for (uint32_t reg = 0; reg < HTALLY_REGISTERS; reg++) {
		rule->row.hows[reg] = HTALLY_HOW_AT_OFFSET;
		rule->row.operands[reg] = words[reg] * WORD;
	}
}

static bool read_rule(struct htally_unwinding *walk, uintptr_t pc,
		      struct htally_rule *rule)
{
	if (find_rule(walk, pc, rule))
		return true;
	if (!is_sigreturn(walk, pc))
		return false;
	sigreturn_rule(rule);
	return true;
}

/* A compact rule reads nothing below its base register, or above the CFA. */
static uint32_t compact(const struct htally_rule *rule)
{
	const struct htally_cfi_row *row = &rule->row;
	const int64_t distance = row->operands[HTALLY_CFA];
	const int64_t below = -(int64_t)row->operands[HTALLY_RBP];
	uint32_t entry = distance;

	if (row->hows[HTALLY_RIP] == HTALLY_HOW_UNDEFINED)
		return HTALLY_ENTRY_OUTERMOST;
	if (rule->signal || row->hows[HTALLY_CFA] != HTALLY_HOW_OFFSET ||
	    distance < WORD || distance > HTALLY_ENTRY_DISTANCE_MAX ||
	    distance % WORD || row->hows[HTALLY_RSP] != HTALLY_HOW_SAME ||
	    row->hows[HTALLY_RIP] != HTALLY_HOW_AT_OFFSET ||
	    row->operands[HTALLY_RIP] != -WORD)
		return HTALLY_ENTRY_COMPLEX;
	if (row->cfa_register == HTALLY_RBP)
		entry |= HTALLY_ENTRY_FROM_FP;
	else if (row->cfa_register != HTALLY_RSP)
		return HTALLY_ENTRY_COMPLEX;
	if (row->hows[HTALLY_RBP] == HTALLY_HOW_SAME)
		return entry;
	if (row->hows[HTALLY_RBP] != HTALLY_HOW_AT_OFFSET || below < WORD ||
	    below > distance || below % WORD ||
	    below / WORD > HTALLY_ENTRY_SLOT_MAX)
		return HTALLY_ENTRY_COMPLEX;
	return entry | below / WORD << HTALLY_ENTRY_SLOT_SHIFT;
}

/* Replaces @frame with its caller, or leaves it be. */
static bool apply(struct htally_unwinding *walk, const struct htally_rule *rule,
		  struct htally_anchor *frame)
{
	const uintptr_t sp = frame->registers.values[HTALLY_RSP];
	struct htally_registers caller;
	uintptr_t pc, caller_sp;

	if (!htally_rule_apply(rule, &walk->stack, &frame->registers, &caller))
		return false;
	pc = caller.values[HTALLY_RIP] + rule->signal;
	caller_sp = caller.values[HTALLY_RSP];
	if (caller_sp % WORD || (caller_sp == sp && pc == frame->pc))
		return false;
	/* On one stack callers lie higher, but a signal stack may be within. */
	if (caller_sp < sp && !rule->signal &&
	    htally_span_holds(walk->stack.window, caller_sp, sp - caller_sp))
		return false;
	frame->registers = caller;
	frame->pc = pc;
	return true;
}

static bool is_at(const struct htally_anchor *frame,
		  const struct htally_unwind_cursor *at)
{
	return frame->pc == at->pc &&
	       frame->registers.values[HTALLY_RSP] == at->sp;
}

/* Brings the anchor to the cursor, and leaves the cursor's rule in @rule. */
static bool catch_up(struct htally_unwinding *walk, struct htally_rule *rule)
{
	struct htally_anchor *anchor = &walk->anchor;

	for (uint32_t left = CATCH_UP_MAX; left--;) {
		if (!read_rule(walk, anchor->pc, rule))
			return false;
		if (is_at(anchor, &walk->at))
			return true;
		if (!apply(walk, rule, anchor))
			return false;
	}
	return false;
}

/* Expressions that read rip need a full anchor: it may be one less. */
static void anchor_partly(struct htally_anchor *frame,
			  const struct htally_unwind_cursor *at)
{
	*frame = (struct htally_anchor){ .pc = at->pc };
	frame->registers.values[HTALLY_RSP] = at->sp;
	frame->registers.values[HTALLY_RBP] = at->fp;
	frame->registers.known = 1u << HTALLY_RSP | 1u << HTALLY_RBP;
}

static bool follow_rule(struct htally_unwinding *walk, struct htally_rule *rule)
{
	struct htally_anchor partial, *frame = &walk->anchor;

	anchor_partly(&partial, &walk->at);
	if (!is_at(frame, &walk->at) && apply(walk, rule, &partial) &&
	    partial.registers.known & 1u << HTALLY_RBP) {
		if (rule->signal)
			walk->anchor = partial;
		frame = &partial;
	} else if ((!is_at(frame, &walk->at) && !catch_up(walk, rule)) ||
		   !apply(walk, rule, frame)) {
		return false;
	}
	walk->at.pc = frame->pc;
	walk->at.sp = frame->registers.values[HTALLY_RSP];
	walk->at.fp = frame->registers.values[HTALLY_RBP];
	return true;
}

/* Whether the cursor's frame is one that @entry can take us out of. */
static bool reach_frame(struct htally_unwinding *walk, uint32_t entry)
{
	const struct htally_unwind_cursor *at = &walk->at;
	const uintptr_t base = entry & HTALLY_ENTRY_FROM_FP ? at->fp : at->sp;

	return base >= at->sp && base % WORD == 0 &&
	       htally_stack_reach(&walk->stack, base,
				  entry & HTALLY_ENTRY_DISTANCE_MAX);
}

static void follow_entry(struct htally_unwind_cursor *at, uint32_t entry)
{
	const uintptr_t slot = htally_entry_slot(entry);

	at->sp = (entry & HTALLY_ENTRY_FROM_FP ? at->fp : at->sp) +
		 (entry & HTALLY_ENTRY_DISTANCE_MAX);
	at->pc = word_at(at->sp - WORD);
	if (slot)
		at->fp = word_at(at->sp - slot * WORD);
}

/* The part of a step that needs the tables. @learn caches what it finds. */
static __noinline enum htally_unwinding_end
step_by_tables(struct htally_unwinding *walk, bool learn)
{
	const uintptr_t pc = walk->at.pc;
	struct htally_rule rule;
	const uint32_t entry = read_rule(walk, pc, &rule) ?
				       compact(&rule) :
				       HTALLY_ENTRY_NO_RULE;

	if (learn)
		htally_cache_put(&walk->unwinder->cache, pc, walk->module,
				 entry);
	if (entry == HTALLY_ENTRY_OUTERMOST)
		return HTALLY_WALK_WHOLE;
	if (entry == HTALLY_ENTRY_NO_RULE)
		return HTALLY_WALK_LOST;
	if (entry != HTALLY_ENTRY_COMPLEX && reach_frame(walk, entry))
		follow_entry(&walk->at, entry);
	else if (!follow_rule(walk, &rule))
		return HTALLY_WALK_LOST;
	return HTALLY_WALK_ON;
}

enum htally_unwinding_end htally_dwarf_step(struct htally_unwinding *walk,
					    uint64_t *frame)
{
	const uintptr_t pc = walk->at.pc;
	const uint64_t cached = htally_unwinding_entry(walk, pc);
	const uint32_t entry = cached & HTALLY_ENTRY_RULE_MASK;
	enum htally_unwinding_end end = HTALLY_WALK_ON;

	*frame = htally_frame_address(pc);
	if (!cached && !htally_unwinding_identify(walk, pc))
		return HTALLY_WALK_LOST;
	*frame |= htally_frame_pack(
		cached ? htally_entry_module(cached) : walk->module, 0);
	if (entry == HTALLY_ENTRY_OUTERMOST)
		return HTALLY_WALK_WHOLE;
	if (entry == HTALLY_ENTRY_NO_RULE)
		return HTALLY_WALK_LOST;
	if (entry & HTALLY_ENTRY_DISTANCE_MAX && reach_frame(walk, entry))
		follow_entry(&walk->at, entry);
	else
		end = step_by_tables(walk,
				     !cached || entry == HTALLY_ENTRY_UNREAD);
	/* Some runtimes end their stacks with a null return address. */
	return end == HTALLY_WALK_ON && !walk->at.pc ? HTALLY_WALK_WHOLE : end;
}

bool htally_dwarf_describes(struct htally_unwinding *walk, uintptr_t pc)
{
	uint32_t entry =
		htally_unwinding_entry(walk, pc) & HTALLY_ENTRY_RULE_MASK;
	struct htally_rule rule;

	if (entry == HTALLY_ENTRY_EMPTY || entry == HTALLY_ENTRY_UNREAD) {
		entry = read_rule(walk, pc, &rule) ? compact(&rule) :
						     HTALLY_ENTRY_NO_RULE;
		htally_cache_put(&walk->unwinder->cache, pc, walk->module,
				 entry);
	}
	return entry != HTALLY_ENTRY_NO_RULE;
}

/* A branch here would be mispredicted, and compilers choose one. */
static inline uintptr_t unless_zero(uintptr_t test, uintptr_t then,
				    uintptr_t otherwise)
{
	__asm__("test %1, %1\n\tcmovnz %2, %0"
		: "+r"(otherwise)
		: "r"(test), "r"(then)
		: "cc");
	return otherwise;
}

/*
 * Takes frames for as long as nothing is unusual. Its pace is that of two
 * dependent loads, the return address and its entry; the checks run beside them.
 */
static __reads_stack __noinline void sprint(struct htally_unwinding *walk)
{
	struct htally_cache *const cache = &walk->unwinder->cache;
	const uintptr_t high = walk->stack.window.high;
	uintptr_t pc = walk->at.pc, sp = walk->at.sp;
	/* Few frames need rbp, so only note where it was last saved. */
	uintptr_t fp_at = (uintptr_t)&walk->at.fp;
	uint64_t *const limit = walk->end;
	uint64_t *next = walk->next;
	uint64_t module = 0, field = UINT64_MAX;

	if (!htally_span_holds(walk->stack.window, sp, 0))
		return;
	while (next < limit) {
		/*
		 * [cache] Pairs with htally_cache_put(), or the module's span
		 * could be unset.
		 */
		uint64_t entry = load_acquire(htally_cache_first(cache, pc));
		uintptr_t base = sp, distance, slot;

		if (unlikely(!htally_entry_is(entry, pc, field))) {
			entry = htally_cache_get(cache, pc);
			module = htally_entry_module(entry);
			if (!htally_entry_is_for(entry, pc) ||
			    !htally_unwinding_trusts(walk, module))
				break;
			field = module - 1;
			module = htally_frame_pack(module, 0);
		}
		if (entry & HTALLY_ENTRY_FROM_FP) {
			base = word_at(fp_at);
			if (unlikely(base < sp || base > high || base % WORD))
				break;
		}
		distance = entry & HTALLY_ENTRY_DISTANCE_MAX;
		if (unlikely(!distance || base + distance > high))
			break;
		*next++ = module | pc;
		pc = word_at(base + distance - WORD);
		sp = base + distance;
		htally_stack_prefetch(sp);
		/* The last walk's frames are still there, and hint at ours. */
		if (likely(limit - next > HINT_AHEAD))
			__builtin_prefetch(
				htally_cache_first(cache, next[HINT_AHEAD]));
		slot = htally_entry_slot(entry);
		fp_at = unless_zero(slot, sp - slot * WORD, fp_at);
	}
	walk->at = (struct htally_unwind_cursor){ pc, sp, word_at(fp_at) };
	walk->next = next;
}

static __noinline bool cross(struct htally_unwinding *walk, bool *doubt)
{
	/* A signal leaves the anchor here, and may have come before rbp was set. */
	if (is_at(&walk->anchor, &walk->at) ||
	    !htally_bridge_cross(walk, doubt))
		return false;
	/* No rule could bring it over, so the other registers are lost. */
	anchor_partly(&walk->anchor, &walk->at);
	return true;
}

enum htally_unwinding_end htally_dwarf_walk(struct htally_unwinding *walk)
{
	enum htally_unwinding_end end;
	bool doubt = false;

	do {
		sprint(walk);
		if (!walk->at.pc)
			end = HTALLY_WALK_WHOLE;
		else if (walk->next == walk->end)
			return HTALLY_WALK_ON;
		else
			end = htally_dwarf_step(walk, walk->next++);
	} while (end == HTALLY_WALK_ON ||
		 (end == HTALLY_WALK_LOST && cross(walk, &doubt)));
	return doubt ? HTALLY_WALK_LOST : end;
}

#endif
