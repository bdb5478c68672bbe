// SPDX-License-Identifier: MIT
#include "tests/lib/unwind/shapes.h"

#include <alloca.h>
#include <setjmp.h>

#define SHAPE static __attribute__((noinline)) void
#define keep(value) __asm__ __volatile__("" : : "r"(value) : "memory")

SHAPE plain(struct route *route)
{
	shapes_run(route);
	keep(route);
}

/* Saves every register that it can, the frame pointer's too. */
SHAPE crowded(struct route *route)
{
	uint64_t a = route->rng.state, b = a * 3, c = a * 5, d = a * 7,
		 e = a * 11, f = a * 13;

	__asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
	shapes_run(route);
	__asm__ __volatile__("" ::"r"(a), "r"(b), "r"(c), "r"(d), "r"(e),
			     "r"(f));
}

SHAPE growing(struct route *route)
{
	char *room = alloca(1 + route->rng.state % 200);

	keep(room);
	shapes_run(route);
	keep(room);
}

SHAPE aligned(struct route *route)
{
	_Alignas(128) char room[8];

	keep(room);
	shapes_run(route);
	keep(room);
}

/* gcc describes this one with expressions. */
SHAPE aligned_and_growing(struct route *route)
{
	_Alignas(64) char fixed[8];
	char *room = alloca(1 + route->rng.state % 200);

	keep(fixed);
	keep(room);
	shapes_run(route);
	keep(room);
}

#ifdef __ARM_FEATURE_SVE
/* Its frame's size depends on the CPU's vectors. */
SHAPE scalable(struct route *route)
{
	__SVInt8_t vector;

	keep(&vector);
	shapes_run(route);
	keep(&vector);
}
#endif

SHAPE realigned(struct route *route)
{
#ifdef __ARM_FEATURE_SVE
	if (route->left % 2) {
		scalable(route);
		return;
	}
#endif
	if (route->stepped)
		aligned(route);
	else
		aligned_and_growing(route);
}

/* Too large for a cache entry. */
SHAPE huge(struct route *route)
{
	char room[70000];

	keep(room);
	shapes_run(route);
	keep(room);
}

SHAPE seldom_huge(struct route *route)
{
	if (route->left < 16)
		huge(route);
	else
		plain(route);
	keep(route);
}

static __attribute__((noinline, noreturn)) void leave(struct route *route,
						      jmp_buf back)
{
	shapes_run(route);
	longjmp(back, 1);
}

/* Its return address is past its own end. */
SHAPE ends_in_call(struct route *route, jmp_buf back)
{
	leave(route, back);
}

SHAPE never_returns(struct route *route)
{
	jmp_buf back;

	if (route->stepped)
		plain(route);
	else if (!setjmp(back))
		ends_in_call(route, back);
}

static void tidy(struct route **route)
{
	keep(route);
}

/* With -fexceptions it has a personality routine and a handler table. */
SHAPE with_cleanup(struct route *route)
{
	struct route *held __attribute__((cleanup(tidy))) = route;

	shapes_run(held);
}

/* A sanitizer's qsort() compares more than once. */
static int compare(const void *a, const void *b)
{
	struct route **pending = *(void *const *)a;
	struct route *route = *pending;

	(void)b;
	*pending = NULL;
	if (route)
		shapes_run(route);
	return 0;
}

SHAPE through_libc(struct route *route)
{
	void *pair[] = { &route, &route };

	qsort(pair, 2, sizeof(*pair), compare);
}

#if (defined(__x86_64__) || defined(__aarch64__)) && defined(__GLIBC__)
#define HAND_MADE
void shape_by_register(struct route *route, void (*next)(struct route *));
void shape_by_memory(struct route *route, void (*next)(struct route *));
void shape_by_arithmetic(struct route *route, void (*next)(struct route *));
void shape_return_in_register(struct route *route,
			      void (*next)(struct route *));
#endif

SHAPE foreign(struct route *route)
{
#ifdef HAND_MADE
	static void (*const shapes[])(struct route *,
				      void (*)(struct route *)) = {
		shape_by_register,
		shape_by_memory,
		shape_by_arithmetic,
		shape_return_in_register,
	};
	const uint64_t choice = rng_below(&route->rng, 5);

	if (route->foreign && choice < 4) {
		shapes[choice](route, crowded);
		return;
	}
#endif
#ifdef __GLIBC__
	if (route->foreign) {
		through_libc(route);
		return;
	}
#endif
	(void)through_libc;
	plain(route);
}

void shapes_run(struct route *route)
{
	static void (*const shapes[])(struct route *) = {
		plain,	   crowded,	 growing,	aligned, seldom_huge,
		realigned, with_cleanup, never_returns, foreign,
	};

	if (!route->left) {
		route->leaf(route->arg);
		keep(route);
		return;
	}
	route->left--;
	shapes[rng_below(&route->rng, sizeof(shapes) / sizeof(*shapes))](route);
}

#ifdef HAND_MADE
/* clang-format off */
#define BEGIN(name)                                                            \
	".pushsection .text\n.globl " #name "\n.hidden " #name                 \
	"\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n"
#define END "ret\n.cfi_endproc\n.popsection\n"

#ifdef __x86_64__
/* As the dynamic linker's trampoline is. */
__asm__(BEGIN(shape_by_register)
	"push %rbx\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset %rbx, -16\n"
	"mov %rsp, %rbx\n"
	".cfi_def_cfa_register %rbx\n"
	"and $-64, %rsp\n"
	"call *%rsi\n"
	"mov %rbx, %rsp\n"
	".cfi_def_cfa_register %rsp\n"
	"pop %rbx\n"
	".cfi_def_cfa_offset 8\n"
	".cfi_restore %rbx\n" END);

/* As cryptographic code is: CFA = *(rsp + 8) + 8. */
__asm__(BEGIN(shape_by_memory)
	"mov %rsp, %rax\n"
	".cfi_def_cfa_register %rax\n"
	"sub $32, %rsp\n"
	"and $-32, %rsp\n"
	"mov %rax, 8(%rsp)\n"
	".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
	"call *%rsi\n"
	"mov 8(%rsp), %rsp\n"
	".cfi_def_cfa_register %rsp\n" END);

/* rip is at rsp + 8, the long way. Comments show the stack above rsp. */
__asm__(BEGIN(shape_by_arithmetic)
	"sub $8, %rsp\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_escape 0x10, 16, 79, 0x92, 7, 0\n"
	".cfi_escape 0x09, -100, 0x37, 0x1b\n" /* -14 */
	".cfi_escape 0x19, 0x35, 0x1d\n" /* 4 */
	".cfi_escape 0x0a, 0, 1, 0x32, 0x25\n" /* 4 64 */
	".cfi_escape 0x11, 0x70, 0x31, 0x26\n" /* 4 64 -8 */
	".cfi_escape 0x17, 0x16, 0x1c\n" /* -8 60 */
	".cfi_escape 0x14, 0x1f, 0x1e\n" /* -8 480 */
	".cfi_escape 0x16, 0x20, 0x27\n" /* 487 */
	".cfi_escape 0x10, 0x8f, 0, 0x1a\n" /* 7 */
	".cfi_escape 0x12, 0x38, 0x2d, 0x24\n" /* 14 */
	".cfi_escape 0x15, 0, 0x3e, 0x29, 0x21\n" /* 15 */
	".cfi_escape 0x0b, -1, -1, 0x30, 0x2b, 0x22\n" /* 15 */
	".cfi_escape 0x31, 0x31, 0x2a, 0x31, 0x2c, 0x22\n" /* 16 */
	".cfi_escape 0x31, 0x32, 0x2e, 0x28, 1, 0, 0x1f\n" /* 16 */
	".cfi_escape 0x2f, 1, 0, 0x1f, 0x96\n" /* 16 */
	".cfi_escape 0x77, 8, 0x94, 2, 0x13\n" /* 16 */
	".cfi_escape 0x0c, 0, 0, 0, 0, 0x22, 0x22, 0x38, 0x1c\n"
	"call *%rsi\n"
	"add $8, %rsp\n"
	".cfi_def_cfa_offset 8\n"
	".cfi_offset %rip, -8\n" END);

/* As vfork() is, but in a register that lasts through a call. */
__asm__(BEGIN(shape_return_in_register)
	"push %r12\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset %r12, -16\n"
	"mov 8(%rsp), %r12\n"
	".cfi_remember_state\n"
	".cfi_register %rip, %r12\n"
	"movq $1, 8(%rsp)\n"
	"call *%rsi\n"
	"mov %r12, 8(%rsp)\n"
	".cfi_restore_state\n"
	"pop %r12\n"
	".cfi_def_cfa_offset 8\n"
	".cfi_restore %r12\n" END);
#else
/* It has no frame record, and a CFA that no cache entry can give. */
__asm__(BEGIN(shape_by_register)
	"stp x30, x19, [sp, #-16]!\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset x30, -16\n"
	".cfi_offset x19, -8\n"
	"mov x19, sp\n"
	".cfi_def_cfa_register x19\n"
	"and sp, x19, #-64\n"
	"blr x1\n"
	"mov sp, x19\n"
	".cfi_def_cfa_register sp\n"
	"ldp x30, x19, [sp], #16\n"
	".cfi_def_cfa_offset 0\n"
	".cfi_restore x30\n"
	".cfi_restore x19\n" END);

/* CFA = *(sp + 8) + 16, and the return address is signed with the B key. */
__asm__(BEGIN(shape_by_memory)
	".cfi_b_key_frame\n"
	"hint #27\n" /* PACIBSP */
	".cfi_negate_ra_state\n"
	"str x30, [sp, #-16]!\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset x30, -16\n"
	"mov x9, sp\n"
	".cfi_def_cfa_register x9\n"
	"sub sp, sp, #32\n"
	"str x9, [sp, #8]\n"
	".cfi_escape 0x0f, 5, 0x8f, 8, 0x06, 0x23, 16\n"
	"blr x1\n"
	"ldr x9, [sp, #8]\n"
	"mov sp, x9\n"
	".cfi_def_cfa sp, 16\n"
	"ldr x30, [sp], #16\n"
	".cfi_def_cfa_offset 0\n"
	".cfi_restore x30\n"
	"hint #31\n" /* AUTIBSP */
	".cfi_negate_ra_state\n" END);

/* The return address is far from both ends of the frame. */
__asm__(BEGIN(shape_by_arithmetic)
	"sub sp, sp, #1024\n"
	".cfi_def_cfa_offset 1024\n"
	"str x30, [sp, #504]\n"
	".cfi_offset x30, -520\n"
	"blr x1\n"
	"ldr x30, [sp, #504]\n"
	".cfi_restore x30\n"
	"add sp, sp, #1024\n"
	".cfi_def_cfa_offset 0\n" END);

/* As rawmemchr() is, but in a register that lasts through a call. */
__asm__(BEGIN(shape_return_in_register)
	"str x20, [sp, #-16]!\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset x20, -16\n"
	"mov x20, x30\n"
	".cfi_register x30, x20\n"
	"blr x1\n"
	"mov x30, x20\n"
	".cfi_restore x30\n"
	"ldr x20, [sp], #16\n"
	".cfi_def_cfa_offset 0\n"
	".cfi_restore x20\n" END);
#endif
/* clang-format on */
#endif
