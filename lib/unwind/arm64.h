/* SPDX-License-Identifier: MIT */
/*
 * arm64, for lib/unwind/arch.h. A call leaves its return address in x30, where a
 * leaf keeps it. Others save it, just above x29 if they save that too: gcc near
 * the bottom of the frame, and clang near its top.
 */
#ifndef HTALLY_LIB_UNWIND_ARM64_H
#define HTALLY_LIB_UNWIND_ARM64_H

#include <sys/auxv.h>

#include "lib/unwind/arch.h"

#define HTALLY_HAVE_TABLES 1

enum {
	HTALLY_FP = 29,
	HTALLY_SP = 31,
	HTALLY_PC = 32,
	HTALLY_REGISTERS
};

/* An instruction's own address, and that plus one if it was interrupted. */
#define HTALLY_CODE_PHASES 2
#define HTALLY_CALL_MAX 4
#define HTALLY_RETURN_STRIDE 8
#define HTALLY_RECORD_ENDS_FRAME false
/* mov x8, #SYS_rt_sigreturn; svc #0 */
#define HTALLY_SIGRETURN "\x68\x11\x80\xd2\x01\0\0\xd4"

/* Some of glibc's assembly names another register than x30. */
#define htally_may_link(column)                                                \
	((column) < HTALLY_FP || (column) == 30 || (column) == HTALLY_PC)
/* clang's __builtin_dwarf_cfa() gives the frame pointer here. */
#ifdef __clang__
#define htally_own_cfa() __builtin_sponentry()
#else
#define htally_own_cfa() __builtin_dwarf_cfa()
#endif

/* x19 to x30, and sp. */
#define HTALLY_SAVED UINT64_C(0xfff80000)
#define htally_save_registers(values, pc)                                      \
	__asm__ __volatile__("stp x19, x20, [%1, #8 * 19]\n\t"                 \
			     "stp x21, x22, [%1, #8 * 21]\n\t"                 \
			     "stp x23, x24, [%1, #8 * 23]\n\t"                 \
			     "stp x25, x26, [%1, #8 * 25]\n\t"                 \
			     "stp x27, x28, [%1, #8 * 27]\n\t"                 \
			     "stp x29, x30, [%1, #8 * 29]\n\t"                 \
			     "mov %0, sp\n\t"                                  \
			     "str %0, [%1, #8 * 31]\n\t"                       \
			     "adr %0, . + 4"                                   \
			     : "=&r"(pc)                                       \
			     : "r"(values)                                     \
			     : "memory")

/* After the siginfo, the head of the ucontext, and the fault's address. */
static inline uint32_t htally_signal_word(uint32_t reg)
{
	return 39 + reg;
}

/* VG, the words in a vector, by which a frame that holds SVE's is measured. */
static inline bool htally_fixed_register(uint64_t reg, uint64_t *value)
{
	if (reg != 46 || !(getauxval(AT_HWCAP) & HWCAP_SVE))
		return false;
	/* CNTD X16, which an assembler takes by name only when told of SVE. */
	__asm__ __volatile__(".inst 0x04e0e3f0\n\t"
			     "mov %0, x16"
			     : "=r"(*value)
			     :
			     : "x16");
	return true;
}

/* Whatever the tables say is signed: this leaves any other address as it is. */
static inline uintptr_t htally_bare_address(uintptr_t pc)
{
	register uintptr_t link __asm__("x30") = pc;

	/* XPACLRI, a no-op where there is no pointer authentication. */
	__asm__("hint #7" : "+r"(link));
	return link;
}

static inline __reads_stack bool htally_follows_call(uintptr_t pc)
{
	const uint32_t code = pc % 4 ? 0 : *(const uint32_t *)(pc - 4);

	return (code & 0xfc000000) == 0x94000000 || /* BL */
	       (code & 0xfffffc1f) == 0xd63f0000 || /* BLR */
	       (code & 0xfefff800) == 0xd63f0800;   /* BLRAA and its kin */
}

/* Frames are multiples of 16 bytes, which leaves the distance bits to spare. */
#define HTALLY_SHAPE_FLAGS 15u
#define HTALLY_SHAPE_SAVES_FP 1u
/* The slot, which is x30's, counts words up from the base and not down from the CFA. */
#define HTALLY_SHAPE_UPWARD 2u

static inline uint32_t htally_shape_pack(const struct htally_shape *shape)
{
	const int64_t above = shape->distance - shape->return_below;
	const bool upward = above < shape->return_below;
	const int64_t slot =
		(upward ? above : shape->return_below) / HTALLY_WORD;

	if (shape->distance > HTALLY_SHAPE_LOW ||
	    shape->distance & HTALLY_SHAPE_FLAGS || slot > HTALLY_SLOT_MAX ||
	    (shape->fp_below &&
	     shape->fp_below != shape->return_below + HTALLY_WORD))
		return 0;
	return shape->distance | slot << HTALLY_SLOT_SHIFT |
	       (upward ? HTALLY_SHAPE_UPWARD : 0) |
	       (shape->fp_below ? HTALLY_SHAPE_SAVES_FP : 0);
}

static inline uintptr_t htally_shape_distance(uint64_t shape)
{
	return shape & HTALLY_SHAPE_LOW & ~HTALLY_SHAPE_FLAGS;
}

static inline uintptr_t htally_shape_return_at(uint64_t shape, uintptr_t base)
{
	const uintptr_t offset = htally_shape_slot(shape) * HTALLY_WORD;

	return base + (shape & HTALLY_SHAPE_UPWARD ?
			       offset :
			       htally_shape_distance(shape) - offset);
}

static inline uintptr_t htally_shape_fp_at(uint64_t shape, uintptr_t base,
					   uintptr_t unchanged)
{
	return shape & HTALLY_SHAPE_SAVES_FP ?
		       htally_shape_return_at(shape, base) - HTALLY_WORD :
		       unchanged;
}

#endif
