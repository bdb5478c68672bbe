/* SPDX-License-Identifier: MIT */
/* x86-64, for lib/unwind/arch.h. A call pushes its return address. */
#ifndef HTALLY_LIB_UNWIND_X86_64_H
#define HTALLY_LIB_UNWIND_X86_64_H

#include "lib/unwind/arch.h"

#define HTALLY_HAVE_TABLES 1

enum {
	HTALLY_FP = 6,
	HTALLY_SP = 7,
	HTALLY_PC = 16,
	HTALLY_REGISTERS
};

#define HTALLY_CODE_PHASES 4
#define HTALLY_CALL_MAX 7
#define HTALLY_RETURN_STRIDE 16
#define HTALLY_RECORD_ENDS_FRAME true
/* mov $SYS_rt_sigreturn, %rax; syscall */
#define HTALLY_SIGRETURN "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"

#define htally_may_link(column) ((column) == HTALLY_PC)
#define htally_fixed_register(reg, value) false
#define htally_bare_address(pc) (pc)
#ifdef __CHECKER__
#define htally_own_cfa() NULL
#else
#define htally_own_cfa() __builtin_dwarf_cfa()
#endif

/* rbx, rbp, rsp, and r12 to r15. */
#define HTALLY_SAVED UINT64_C(0xf0c8)
#define htally_save_registers(values, pc)                                      \
	__asm__ __volatile__("movq %%rbx, 8 * 3(%1)\n\t"                       \
			     "movq %%rbp, 8 * 6(%1)\n\t"                       \
			     "movq %%rsp, 8 * 7(%1)\n\t"                       \
			     "movq %%r12, 8 * 12(%1)\n\t"                      \
			     "movq %%r13, 8 * 13(%1)\n\t"                      \
			     "movq %%r14, 8 * 14(%1)\n\t"                      \
			     "movq %%r15, 8 * 15(%1)\n\t"                      \
			     "leaq 0(%%rip), %0"                               \
			     : "=a"(pc)                                        \
			     : "c"(values)                                     \
			     : "memory")

/* rsp points at the kernel's ucontext. */
static inline uint32_t htally_signal_word(uint32_t reg)
{
	static const uint8_t words[HTALLY_REGISTERS] = {
		18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12, 21,
	};

	return words[reg];
}

/* Of an instruction with that ModRM byte, and that SIB byte if it has one. */
static inline uint32_t htally_indirect_size(uint8_t modrm, uint8_t sib)
{
	const uint32_t mode = modrm >> 6;
	const bool indexed = mode != 3 && (modrm & 7) == 4;
	const uint32_t base = (indexed ? sib : modrm) & 7;

	if (mode == 2 || (!mode && base == 5))
		return 2 + indexed + 4;
	return 2 + indexed + (mode == 1);
}

static inline __reads_stack bool htally_follows_call(uintptr_t pc)
{
	const uint8_t direct = 0xe8, direct_size = 5, indirect = 0xff;

	for (uint32_t size = 2; size <= HTALLY_CALL_MAX; size++) {
		const uint8_t *call = (const uint8_t *)pc - size;

		if (call[0] == indirect && (call[1] >> 3 & 7) == 2 &&
		    htally_indirect_size(call[1], size > 2 ? call[2] : 0) ==
			    size)
			return true;
	}
	return *(const uint8_t *)(pc - direct_size) == direct;
}

/* The low bits are the distance, and the slot is rbp's, in words below the CFA. */
static inline uint32_t htally_shape_pack(const struct htally_shape *shape)
{
	if (shape->distance > HTALLY_SHAPE_LOW ||
	    shape->return_below != HTALLY_WORD ||
	    shape->fp_below / HTALLY_WORD > HTALLY_SLOT_MAX)
		return 0;
	return shape->distance | shape->fp_below / HTALLY_WORD
					 << HTALLY_SLOT_SHIFT;
}

static inline uintptr_t htally_shape_distance(uint64_t shape)
{
	return shape & HTALLY_SHAPE_LOW;
}

static inline uintptr_t htally_shape_return_at(uint64_t shape, uintptr_t base)
{
	return base + htally_shape_distance(shape) - HTALLY_WORD;
}

/* A branch here would be mispredicted, and compilers choose one. */
static inline uintptr_t htally_shape_fp_at(uint64_t shape, uintptr_t base,
					   uintptr_t unchanged)
{
	const uintptr_t slot = htally_shape_slot(shape);

	__asm__("test %1, %1\n\tcmovnz %2, %0"
		: "+r"(unchanged)
		: "r"(slot),
		  "r"(base + htally_shape_distance(shape) - slot * HTALLY_WORD)
		: "cc");
	return unchanged;
}

#endif
