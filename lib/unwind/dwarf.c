// SPDX-License-Identifier: MIT
/*
 * The walk by unwind tables, at three speeds.
 *
 * Nearly every frame needs only sp, fp and a rule that fits a cache entry:
 * sprint() takes those. htally_dwarf_step() takes any frame, reading the tables
 * if it must. The rare rule that needs another register has catch_up() redo the
 * frames since the anchor, the last one where all were known. The anchor only
 * moves outward, so no frame is redone twice. Code with no rule is for bridge.c.
 */
#include <string.h>

#include "lib/unwind/walk.h"

#ifdef HTALLY_HAVE_TABLES

#define WORD HTALLY_WORD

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

static bool is_sigreturn(struct htally_unwinding *walk, uintptr_t pc)
{
	const size_t size = sizeof(HTALLY_SIGRETURN) - 1;

	return htally_unwinding_identify(walk, pc) &&
	       htally_span_holds(htally_image_segment(&walk->image, pc), pc,
				 size) &&
	       !memcmp((const void *)pc, HTALLY_SIGRETURN, size);
}

static void sigreturn_rule(struct htally_rule *rule)
{
	*rule = (struct htally_rule){ .link = HTALLY_PC, .signal = true };
	rule->row.hows[HTALLY_CFA] = HTALLY_HOW_OFFSET;
	rule->row.cfa_register = HTALLY_SP;
	for (uint32_t reg = 0; reg < HTALLY_REGISTERS; reg++) {
		rule->row.hows[reg] = HTALLY_HOW_AT_OFFSET;
		rule->row.operands[reg] =
			(int32_t)htally_signal_word(reg) * WORD;
	}
}

/*
 * musl, arm64's vDSO, and runtimes with their own sigaction() describe no signal
 * frame. That vDSO once did, but without the interrupted address.
 */
static bool read_rule(struct htally_unwinding *walk, uintptr_t pc,
		      struct htally_rule *rule)
{
	const bool found = find_rule(walk, pc, rule);

	if (found && (!rule->signal || rule->link == HTALLY_PC))
		return true;
	if (!is_sigreturn(walk, pc))
		return found;
	sigreturn_rule(rule);
	return true;
}

/* Whether @reg was saved in the frame, and if so, how far @below the CFA. */
static bool is_saved(const struct htally_cfi_row *row, uint32_t reg,
		     int64_t *below)
{
	*below = -(int64_t)row->operands[reg];
	return row->hows[reg] == HTALLY_HOW_AT_OFFSET && *below >= WORD &&
	       *below <= row->operands[HTALLY_CFA] && *below % WORD == 0;
}

/* A shape reads nothing below its base register, or above the CFA. */
static bool find_shape(const struct htally_rule *rule,
		       struct htally_shape *shape)
{
	const struct htally_cfi_row *row = &rule->row;

	*shape = (struct htally_shape){ .distance = row->operands[HTALLY_CFA] };
	return !rule->signal && row->hows[HTALLY_CFA] == HTALLY_HOW_OFFSET &&
	       (row->cfa_register == HTALLY_SP ||
		row->cfa_register == HTALLY_FP) &&
	       shape->distance % WORD == 0 &&
	       row->hows[HTALLY_SP] == HTALLY_HOW_SAME &&
	       is_saved(row, rule->link, &shape->return_below) &&
	       (row->hows[HTALLY_FP] == HTALLY_HOW_SAME ||
		is_saved(row, HTALLY_FP, &shape->fp_below));
}

static uint32_t compact(const struct htally_rule *rule)
{
	struct htally_shape shape;
	uint32_t entry;

	if (rule->row.hows[rule->link] == HTALLY_HOW_UNDEFINED)
		return HTALLY_ENTRY_OUTERMOST;
	entry = find_shape(rule, &shape) ? htally_shape_pack(&shape) : 0;
	if (!entry)
		return HTALLY_ENTRY_COMPLEX;
	return rule->row.cfa_register == HTALLY_FP ?
		       entry | HTALLY_ENTRY_FROM_FP :
		       entry;
}

/* Replaces @frame with its caller, or leaves it be. */
static bool apply(struct htally_unwinding *walk, const struct htally_rule *rule,
		  struct htally_anchor *frame)
{
	const uintptr_t sp = frame->registers.values[HTALLY_SP];
	struct htally_registers caller;
	uintptr_t pc, caller_sp;

	if (!htally_rule_apply(rule, &walk->stack, &frame->registers, &caller))
		return false;
	pc = caller.values[HTALLY_PC] + rule->signal;
	caller_sp = caller.values[HTALLY_SP];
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
	       frame->registers.values[HTALLY_SP] == at->sp;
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

/* Expressions that read pc need a full anchor: it may be one less. */
static void anchor_partly(struct htally_anchor *frame,
			  const struct htally_unwind_cursor *at)
{
	*frame = (struct htally_anchor){ .pc = at->pc };
	frame->registers.values[HTALLY_SP] = at->sp;
	frame->registers.values[HTALLY_FP] = at->fp;
	frame->registers.known =
		HTALLY_KNOWN(HTALLY_SP) | HTALLY_KNOWN(HTALLY_FP);
}

static bool follow_rule(struct htally_unwinding *walk, struct htally_rule *rule)
{
	struct htally_anchor partial, *frame = &walk->anchor;

	anchor_partly(&partial, &walk->at);
	if (!is_at(frame, &walk->at) && apply(walk, rule, &partial) &&
	    partial.registers.known & HTALLY_KNOWN(HTALLY_FP)) {
		if (rule->signal)
			walk->anchor = partial;
		frame = &partial;
	} else if ((!is_at(frame, &walk->at) && !catch_up(walk, rule)) ||
		   !apply(walk, rule, frame)) {
		return false;
	}
	walk->at.pc = frame->pc;
	walk->at.sp = frame->registers.values[HTALLY_SP];
	walk->at.fp = frame->registers.values[HTALLY_FP];
	return true;
}

/* Whether the cursor's frame is one that @entry can take us out of. */
static bool reach_frame(struct htally_unwinding *walk, uint32_t entry)
{
	const struct htally_unwind_cursor *at = &walk->at;
	const uintptr_t base = entry & HTALLY_ENTRY_FROM_FP ? at->fp : at->sp;

	return base >= at->sp && base % WORD == 0 &&
	       htally_stack_reach(&walk->stack, base,
				  htally_shape_distance(entry));
}

static void follow_entry(struct htally_unwind_cursor *at, uint32_t entry)
{
	const uintptr_t base = entry & HTALLY_ENTRY_FROM_FP ? at->fp : at->sp;

	at->sp = base + htally_shape_distance(entry);
	at->pc = htally_bare_address(
		word_at(htally_shape_return_at(entry, base)));
	at->fp = word_at(htally_shape_fp_at(entry, base, (uintptr_t)&at->fp));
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
	if (htally_shape_distance(entry) && reach_frame(walk, entry))
		follow_entry(&walk->at, entry);
	else
		end = step_by_tables(walk,
				     !cached || entry == HTALLY_ENTRY_UNREAD);
	/* Some runtimes end their stacks with a null return address. */
	return end == HTALLY_WALK_ON && !walk->at.pc ? HTALLY_WALK_WHOLE : end;
}

bool htally_dwarf_find_sp(struct htally_unwinding *walk,
			  struct htally_unwind_cursor *at)
{
	struct htally_shape shape;
	struct htally_rule rule;
	uintptr_t sp;

	if (HTALLY_RECORD_ENDS_FRAME)
		return true;
	if (!read_rule(walk, at->pc, &rule))
		return false;
	if (rule.row.hows[rule.link] == HTALLY_HOW_UNDEFINED)
		return true;
	if (!find_shape(&rule, &shape) ||
	    shape.fp_below != shape.return_below + WORD)
		return false;
	/* Such a rule has no use for sp. */
	if (rule.row.cfa_register == HTALLY_FP)
		return true;
	sp = at->fp + shape.fp_below - shape.distance;
	if (sp < at->sp ||
	    !htally_span_holds(walk->stack.window, sp, shape.distance))
		return false;
	at->sp = sp;
	return true;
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

/*
 * Takes frames for as long as nothing is unusual. Its pace is that of two
 * dependent loads, the return address and its entry; the checks run beside them.
 */
static __reads_stack __noinline void sprint(struct htally_unwinding *walk)
{
	struct htally_cache *const cache = &walk->unwinder->cache;
	const uintptr_t high = walk->stack.window.high;
	uintptr_t pc = walk->at.pc, sp = walk->at.sp;
	/* Few frames need fp, so only note where it was last saved. */
	uintptr_t fp_at = (uintptr_t)&walk->at.fp;
	uint64_t *const limit = walk->end;
	uint64_t *next = walk->next;
	uint64_t module = 0, field = UINT64_MAX;

	if (!htally_span_holds(walk->stack.window, sp, 0))
		return;
	while (next < limit) {
		/*
		 * [cache] Pairs with htally_cache_put(), or the module's span
		 * could be unset. arm64: LDAR.
		 */
		uint64_t entry = load_acquire(htally_cache_first(cache, pc));
		uintptr_t base = sp, distance;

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
		distance = htally_shape_distance(entry);
		if (unlikely(!distance || base + distance > high))
			break;
		*next++ = module | pc;
		pc = htally_bare_address(
			word_at(htally_shape_return_at(entry, base)));
		sp = base + distance;
		htally_stack_prefetch(sp);
		/* The last walk's frames are still there, and hint at ours. */
		if (likely(limit - next > HINT_AHEAD))
			__builtin_prefetch(
				htally_cache_first(cache, next[HINT_AHEAD]));
		fp_at = htally_shape_fp_at(entry, base, fp_at);
	}
	walk->at = (struct htally_unwind_cursor){ pc, sp, word_at(fp_at) };
	walk->next = next;
}

static __noinline bool cross(struct htally_unwinding *walk, bool *doubt)
{
	/* A signal leaves the anchor here, and may have come before fp was set. */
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
