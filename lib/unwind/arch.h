/* SPDX-License-Identifier: MIT */
/*
 * All that the unwinder knows of an architecture is in one header, which gives:
 *
 *   HTALLY_FP, _SP, _PC, _REGISTERS  DWARF's numbers for registers
 *   HTALLY_CODE_PHASES               how many of 4 addresses in a row can be a frame's
 *   HTALLY_CALL_MAX                  the bytes of the longest call
 *   HTALLY_RETURN_STRIDE             a saved return address ends so many aligned bytes
 *   HTALLY_RECORD_ENDS_FRAME         whether a frame record lies just below the CFA
 *   HTALLY_SIGRETURN                 the code that a signal handler returns to
 *   htally_signal_word()             where that finds a register, in words above sp
 *   htally_may_link()                whether a column may hold the return address
 *   htally_fixed_register()          one that is the same in every frame
 *   htally_bare_address()            a return address without its signature
 *   htally_follows_call()            whether the code before an address is a call
 *   htally_own_cfa()                 the CFA of the function in which it is written
 *   htally_save_registers()          those that a callee must keep, likewise
 *   htally_shape_pack()              a common frame in HTALLY_SHAPE_BITS, or 0
 *   htally_shape_distance(), _return_at(), _fp_at()   and back
 *
 * Without HTALLY_HAVE_TABLES, stacks come from frame pointers alone.
 */
#ifndef HTALLY_LIB_UNWIND_ARCH_H
#define HTALLY_LIB_UNWIND_ARCH_H

#include "lib/compiler.h"

#define HTALLY_WORD 8
#define HTALLY_SHAPE_BITS 21
/* A shape has one of these bits, and keeps a slot in those above. */
#define HTALLY_SHAPE_LOW 0xffffu
#define HTALLY_SLOT_SHIFT 16
#define HTALLY_SLOT_MAX 31

/* A bad frame may point at any part of a stack, poisoned or shared. */
#ifdef __CHECKER__
#define __reads_stack
#else
#define __reads_stack __attribute__((no_sanitize("address", "thread")))
#endif

/* A frame whose CFA is a distance above its base, which is sp or fp. */
struct htally_shape {
	int64_t distance;
	/* How far below the CFA each was saved. 0 if fp is unchanged. */
	int64_t return_below;
	int64_t fp_below;
};

static inline uintptr_t htally_shape_slot(uint64_t shape)
{
	return (uint32_t)shape >> HTALLY_SLOT_SHIFT & HTALLY_SLOT_MAX;
}

#if defined(__x86_64__)
#include "lib/unwind/x86-64.h"
#elif defined(__AARCH64EL__)
#include "lib/unwind/arm64.h"
#else
enum {
	HTALLY_FP,
	HTALLY_SP,
	HTALLY_PC,
	HTALLY_REGISTERS
};
#define HTALLY_CODE_PHASES 4
#define htally_may_link(column) false
#define htally_fixed_register(reg, value) false
#define htally_bare_address(pc) (pc)
#define htally_own_cfa() __builtin_dwarf_cfa()
#endif

#endif
