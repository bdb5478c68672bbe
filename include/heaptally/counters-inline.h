/* SPDX-License-Identifier: MIT */
/*
 * The counting fast path. Nothing that is first named here is API.
 *
 * Each CPU has its own {units, calls} cell for a purpose. A restartable
 * sequence picks the cell and commits both words with one store. If the
 * kernel interrupts it, it is not retried: the count goes to separate atomic
 * words, which bounds the steps and lets a debugger walk through.
 */
#ifndef HEAPTALLY_COUNTERS_INLINE_H
#define HEAPTALLY_COUNTERS_INLINE_H

#include <heaptally/counters.h>

HTALLY_BEGIN_DECLS

enum htally_side {
	HTALLY_SIDE_ADDED,
	HTALLY_SIDE_REMOVED
};

struct htally_purpose {
	/*
	 * Where each CPU's row is, in units of 8 bytes. It is 0 until the CPU
	 * has counted; always without rseq; and in a child that still maps its
	 * parent's recording. Every 16-bit id has a word, so a count needs no
	 * other test. Few of them are ever resident.
	 */
	const uint32_t *gate;
	void *cells[2]; /* by side, less a row's place; NULL in htally_off() */
};

void htally_count_atomic(struct htally_purpose *purpose, enum htally_side side,
			 uint64_t units, uint64_t calls);

#if defined(__aarch64__) && !defined(__CHECKER__)
/*
 * [count-sum] Comes before a count's STP, since no release stores two words. A
 * free's is DMB ISH, a release, or a sum could see it and not the allocation that
 * another thread handed over. An allocation need only follow the thread's own
 * frees, or a sum could invent memory; DMB ISHST does that and holds up no load.
 */
static inline __attribute__((__always_inline__)) void
htally_count_fence(enum htally_side side)
{
	if (side == HTALLY_SIDE_ADDED)
		__asm__ __volatile__("dmb ishst" ::: "memory");
	else
		__asm__ __volatile__("dmb ish" ::: "memory");
}

/* Or the fast path would move @value to where the slow path's call wants it. */
#define htally_count_pin(value)                                                \
	__asm__ __volatile__("mov %0, %1" : "=&r"(value) : "r"(value))
#endif

#if ((defined(__x86_64__) && defined(__SSE2__)) || defined(__AARCH64EL__)) &&  \
	defined(__LP64__) && !defined(__CHECKER__) && defined(__GLIBC__) &&    \
	(__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#define HTALLY_HAVE_RSEQ_PATH 1

/*
 * Where struct rseq lies from the thread pointer. Kept in the handle, it would
 * make the CPU number wait for two more loads. It is declared here because
 * <sys/rseq.h> would bring kernel headers into every host.
 */
extern const ptrdiff_t htally_libc_rseq_offset __asm__("__rseq_offset")
	__attribute__((__visibility__("default")));

/*
 * Offsets 4 and 8 are cpu_id and rseq_cs in the kernel's struct rseq. glibc
 * keeps one even where it could not register it, with a negative cpu_id, so one
 * test covers every reason to go the atomic way. rseq_cs is cleared on
 * each way out, since after dlclose() it would dangle. The "?" flag keeps both
 * sections in the COMDAT group of a C++ caller.
 */
#ifdef __x86_64__
typedef uint64_t htally_cell_vector __attribute__((__vector_size__(16)));

/* Each adds to the cell at (cells, rax, 8), and commits with its last store. */
/* clang-format off */
#ifdef __AVX__
#define HTALLY_ADD_BOTH \
	"vpaddq (%[cells], %%rax, 8), %[both], %%xmm15\n\t" \
	"vmovdqa %%xmm15, (%[cells], %%rax, 8)\n"
#define HTALLY_ADD_EACH \
	"vmovq %[units], %%xmm15\n\t" \
	"vpunpcklqdq %[calls], %%xmm15, %%xmm15\n\t" \
	"vpaddq (%[cells], %%rax, 8), %%xmm15, %%xmm15\n\t" \
	"vmovdqa %%xmm15, (%[cells], %%rax, 8)\n"
#else
#define HTALLY_ADD_BOTH \
	"movdqa (%[cells], %%rax, 8), %%xmm15\n\t" \
	"paddq %[both], %%xmm15\n\t" \
	"movdqa %%xmm15, (%[cells], %%rax, 8)\n"
#define HTALLY_ADD_EACH \
	"movq %[units], %%xmm15\n\t" \
	"punpcklqdq %[calls], %%xmm15\n\t" \
	"paddq (%[cells], %%rax, 8), %%xmm15\n\t" \
	"movdqa %%xmm15, (%[cells], %%rax, 8)\n"
#endif

/* x86 loads acquire and its stores release, as [row-taken] and [count-sum] ask. */
#define HTALLY_SEQUENCE(add, ...) \
	__asm__ __volatile__ goto( \
		".pushsection __rseq_cs, \"aw?\"\n\t" \
		".balign 32\n" \
		"3:\t.long 0, 0\n\t" \
		".quad 1f, 2f - 1f, 4f\n\t" \
		".popsection\n\t" \
		"leaq 3b(%%rip), %%rax\n\t" \
		"movq %%rax, %%fs:8(%[area])\n" \
		"1:\tmovzwl %%fs:4(%[area]), %%eax\n\t" \
		"movl (%[gate], %%rax, 4), %%eax\n\t" \
		"testl %%eax, %%eax\n\t" \
		"jz 4f\n\t" \
		add \
		"2:\tmovq $0, %%fs:8(%[area])\n\t" \
		".pushsection __rseq_failure, \"ax?\"\n\t" \
		/* glibc's signature, as the operand of a ud1. */ \
		".byte 0x0f, 0xb9, 0x3d\n\t" \
		".long 0x53053053\n" \
		"4:\tmovq $0, %%fs:8(%[area])\n\t" \
		"jmp %l[atomic]\n\t" \
		".popsection" \
		: \
		: [area] "r"(htally_libc_rseq_offset), \
		  [gate] "r"(purpose->gate), \
		  [cells] "r"(purpose->cells[side]), __VA_ARGS__ \
		: "rax", "xmm15", "cc", "memory" \
		: atomic)
/* clang-format on */

static inline __attribute__((__always_inline__)) void
htally_count_on(struct htally_purpose *purpose, enum htally_side side,
		uint64_t units, uint64_t calls)
{
	if (__builtin_constant_p(units)) {
		const htally_cell_vector both = { units, calls };

		HTALLY_SEQUENCE(HTALLY_ADD_BOTH, [both] "x"(both));
	} else {
		/* Joined inside, where the sum can overwrite the pair. */
		const htally_cell_vector low = { calls, 0 };

		HTALLY_SEQUENCE(
			HTALLY_ADD_EACH, [units] "r"(units), [calls] "x"(low));
	}
	return;
atomic:
	if (purpose->cells[0])
		htally_count_atomic(purpose, side, units, calls);
}

#undef HTALLY_ADD_BOTH
#undef HTALLY_ADD_EACH
#undef HTALLY_SEQUENCE
#else
/*
 * [row-taken] The cell's address depends on the LDR of the gate's word, which
 * orders the STP after it.
 */
static inline __attribute__((__always_inline__)) void
htally_count_on(struct htally_purpose *purpose, enum htally_side side,
		uint64_t units, uint64_t calls)
{
	uintptr_t area;

	/* Volatile, since a fiber may go on in another thread. */
	__asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(area));
	area += (uintptr_t)htally_libc_rseq_offset;
	htally_count_fence(side);
	/* clang-format off */
	__asm__ __volatile__ goto(
		".pushsection __rseq_cs, \"aw?\"\n\t"
		".balign 32\n"
		"3:\t.long 0, 0\n\t"
		".quad 1f, 2f - 1f, 4f\n\t"
		".popsection\n\t"
		"adrp x15, 3b\n\t"
		"add x15, x15, :lo12:3b\n\t"
		"str x15, [%[area], #8]\n"
		"1:\tldrh w15, [%[area], #4]\n\t"
		"ldr w15, [%[gate], x15, lsl #2]\n\t"
		"cbz w15, %l[atomic]\n\t"
		"add x15, %[cells], x15, lsl #3\n\t"
		"ldp x16, x17, [x15]\n\t"
		"add x16, x16, %[units]\n\t"
		"add x17, x17, %[calls]\n\t"
		"stp x16, x17, [x15]\n"
		"2:\tstr xzr, [%[area], #8]\n\t"
		".pushsection __rseq_failure, \"ax?\"\n\t"
		".balign 4\n\t"
		/* glibc's signature, which is a brk. */
		".inst 0xd428bc00\n"
		"4:\tb %l[atomic]\n\t"
		".popsection"
		:
		: [area] "r"(area), [gate] "r"(purpose->gate),
		  [cells] "r"(purpose->cells[side]), [units] "Ir"(units),
		  [calls] "Ir"(calls)
		: "x15", "x16", "x17", "memory"
		: atomic);
	/* clang-format on */
	return;
atomic:
	__asm__ __volatile__("str xzr, [%0, #8]" : : "r"(area) : "memory");
	htally_count_pin(units);
	if (purpose->cells[0])
		htally_count_atomic(purpose, side, units, calls);
}
#endif
#else
#define htally_count_on htally_count_atomic
#endif

HTALLY_INLINE void htally_count_alloc(struct htally_purpose *purpose,
				      uint64_t units)
{
	htally_count_on(purpose, HTALLY_SIDE_ADDED, units, 1);
}

HTALLY_INLINE void htally_count_free(struct htally_purpose *purpose,
				     uint64_t units)
{
	htally_count_on(purpose, HTALLY_SIDE_REMOVED, units, 1);
}

HTALLY_INLINE void htally_count_alloc_batch(struct htally_purpose *purpose,
					    uint64_t units, uint64_t calls)
{
	htally_count_on(purpose, HTALLY_SIDE_ADDED, units, calls);
}

HTALLY_INLINE void htally_count_free_batch(struct htally_purpose *purpose,
					   uint64_t units, uint64_t calls)
{
	htally_count_on(purpose, HTALLY_SIDE_REMOVED, units, calls);
}

HTALLY_INLINE void htally_count_resize(struct htally_purpose *purpose,
				       uint64_t old_units, uint64_t new_units)
{
	if (new_units >= old_units)
		htally_count_alloc_batch(purpose, new_units - old_units, 0);
	else
		htally_count_free_batch(purpose, old_units - new_units, 0);
}

HTALLY_END_DECLS

#endif
