// SPDX-License-Identifier: MIT
/*
 * Code with no unwind tables, in the program and in no module. Each stub notes its
 * own return address, and calls the next of a plan; those notes are the truth.
 */
#include <string.h>
#include <sys/mman.h>

#include "tests/lib/child.h"
#include "tests/lib/rng.h"
#include "tests/lib/unwind/rig.h"

#if defined(HAS_TABLES) && !defined(SANITIZED) && !defined(EMULATED)

#define PLAN_MAX 3000
#define PAGE 4096
#define ROUNDS 2000

/* @fp is what the clobberer puts in that register. */
typedef void stub_fn(void *const *plan, uint64_t *notes, const void *fp);

/* clang-format off */
#define STUB(name) ".p2align 4\n.globl " #name "\n.hidden " #name "\n" #name ":\n"
#ifdef __aarch64__
#define NOTE "str x30, [x1], #8\n"
#define NEXT "ldr x9, [x0], #8\nblr x9\n"
#define SAVE "stp x29, x30, [sp, #-16]!\n"
#define SAVED ".cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
#define BACK "ldp x29, x30, [sp], #16\nret\n"

__asm__(".pushsection .text\n"
	STUB(stubs_start)
	STUB(keeper) NOTE
	SAVE "mov x29, sp\nstp xzr, xzr, [sp, #-16]!\n" NEXT "mov sp, x29\n" BACK
	STUB(leaver) NOTE
	"stp x30, xzr, [sp, #-16]!\n" NEXT "ldr x30, [sp], #16\nret\n"
	STUB(saver) NOTE SAVE NEXT BACK
	STUB(clobberer) NOTE SAVE "mov x29, x2\n" NEXT BACK
	STUB(stubs_end)
	STUB(described_keeper) ".cfi_startproc\n" NOTE
	SAVE SAVED "mov x29, sp\n" NEXT BACK ".cfi_endproc\n"
	/* Its rule looks like the keeper's, but x29 is not its own. */
	STUB(described_leaver) ".cfi_startproc\n" NOTE
	SAVE SAVED NEXT BACK ".cfi_endproc\n"
	STUB(described_by_register) ".cfi_startproc\n" NOTE
	"stp x19, x30, [sp, #-16]!\n.cfi_def_cfa_offset 16\n"
	".cfi_offset x19, -16\n.cfi_offset x30, -8\n"
	"mov x19, sp\n.cfi_def_cfa_register x19\n" NEXT
	"ldp x19, x30, [sp], #16\nret\n.cfi_endproc\n"
	".popsection");

/* Only its own frame pointer tells where a function's frame begins. */
#define LANDS_ANYWHERE false
#else
#define LANDS_ANYWHERE true
#define NOTE "mov (%rsp), %rax\nmov %rax, (%rsi)\nadd $8, %rsi\n"
#define NEXT "mov (%rdi), %rax\nadd $8, %rdi\ncall *%rax\n"

__asm__(".pushsection .text\n"
	STUB(stubs_start)
	STUB(keeper) NOTE
	"push %rbp\nmov %rsp, %rbp\npush $0\npush $0\n" NEXT "leave\nret\n"
	STUB(leaver) NOTE
	"push $0\n" NEXT "pop %rax\nret\n"
	STUB(saver) NOTE
	"push %rbp\n" NEXT "pop %rbp\nret\n"
	STUB(clobberer) NOTE
	"push %rbp\nmov %rdx, %rbp\n" NEXT "pop %rbp\nret\n"
	STUB(stubs_end)
	STUB(described_keeper) ".cfi_startproc\n" NOTE
	"push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n" NEXT
	"leave\nret\n.cfi_endproc\n"
	STUB(described_leaver) ".cfi_startproc\n" NOTE
	"push $0\n.cfi_def_cfa_offset 16\n" NEXT
	"pop %rax\nret\n.cfi_endproc\n"
	/* Its rule needs a register that no frame pointer can bring over. */
	STUB(described_by_register) ".cfi_startproc\n" NOTE
	"push %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset %rbx, -16\n"
	"mov %rsp, %rbx\n.cfi_def_cfa_register %rbx\n" NEXT
	"pop %rbx\nret\n.cfi_endproc\n"
	".popsection");
#endif
/* clang-format on */

extern char stubs_start[], stubs_end[], keeper[], leaver[], saver[],
	clobberer[], described_keeper[], described_leaver[],
	described_by_register[];

static struct rig_walk walk;
static struct rng rng;
static char *copy; /* of the stubs, in no module */
static void *plan[PLAN_MAX + 1];
static uint64_t notes[PLAN_MAX + 1];
static uint32_t count; /* of stubs in the plan */
static uint64_t truth[RIG_DEPTH];
static uint32_t truth_depth;

static void *generated(const char *stub)
{
	return copy + (stub - stubs_start);
}

static void copy_stubs(void)
{
	copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	tap_require(copy != MAP_FAILED);
	memcpy(copy, stubs_start, (size_t)(stubs_end - stubs_start));
	tap_require(!mprotect(copy, PAGE, PROT_READ | PROT_EXEC));
	__builtin___clear_cache(copy, copy + PAGE);
}

static __noinline void leaf(void *const *rest, uint64_t *note, const void *fp)
{
	(void)rest, (void)fp;
	*note = (uintptr_t)__builtin_return_address(0);
	walk.request.first = __builtin_return_address(0);
	htally_unwind(rig_unwinder, &walk.request, &walk.trace);
	rig_stay();
}

/* Runs the plan. What lies above the stubs is known from libgcc. */
static __noinline void run(const void *fp)
{
	static struct rig_walk above;

	above.request = walk.request;
	above.trace = (struct htally_trace){ .frames = above.frames,
					     .capacity = RIG_DEPTH };
	rig_compare(&above);
	plan[count] = (void *)leaf;
	((stub_fn *)plan[0])(plan + 1, notes, fp);
	for (truth_depth = 0; truth_depth <= count; truth_depth++)
		truth[truth_depth] = notes[count - truth_depth];
	for (uint32_t i = 1; i < above.truth_depth; i++)
		truth[truth_depth++] = above.truth[i];
}

/* From the outermost. */
#define run_plan(fp, ...)                                                      \
	do {                                                                   \
		void *const stubs[] = { __VA_ARGS__ };                         \
                                                                               \
		count = COUNT_OF(stubs);                                       \
		memcpy(plan, stubs, sizeof(stubs));                            \
		run(fp);                                                       \
	} while (0)

static bool is_true(uint32_t frame, uint32_t place)
{
	const bool in_copy = truth[place] - (uintptr_t)copy < PAGE;

	return htally_frame_address(walk.frames[frame]) == truth[place] &&
	       !htally_frame_module(walk.frames[frame]) == in_copy;
}

/* Whether it has the first @depth frames, and no more. */
static bool has_first(uint32_t depth)
{
	for (uint32_t i = 0; i < depth; i++)
		if (!is_true(i, i))
			return false;
	return walk.trace.depth == depth;
}

static bool is_whole(void)
{
	return !walk.trace.cut && has_first(truth_depth);
}

static bool is_cut_after(uint32_t depth)
{
	return walk.trace.cut && has_first(depth);
}

static bool invents_none(void)
{
	uint32_t found = 0;

	for (uint32_t i = 0; i < truth_depth && found < walk.trace.depth; i++)
		found += is_true(found, i);
	return found && found == walk.trace.depth;
}

static void plan_at_random(void *const *stubs, size_t kinds, uint32_t length)
{
	for (count = 0; count < length; count++)
		plan[count] = stubs[rng_below(&rng, kinds)];
}

static void check_keepers(void)
{
	void *const stubs[] = { keeper, generated(keeper), described_keeper,
				described_leaver };
	uint32_t whole = 0;

	for (uint32_t i = 0; i < ROUNDS; i++) {
		plan_at_random(stubs, LANDS_ANYWHERE ? 4 : 3, 1 + i % 20);
		run(NULL);
		whole += is_whole();
	}
	tap_eq(whole, ROUNDS, "code that keeps frame pointers is crossed");
	plan_at_random(stubs, 2, PLAN_MAX);
	run(NULL);
	tap_ok(is_whole(), "3,000 such frames in a row");
}

static void check_capacity(void)
{
	uint32_t wrong = 0;

	for (uint32_t room = 1; room < 20; room++) {
		walk.trace.capacity = room;
		walk.frames[room] = 1;
		run_plan(NULL, keeper, generated(keeper), generated(keeper));
		wrong +=
			walk.frames[room] != 1 ||
			!(room < truth_depth ? is_cut_after(room) : is_whole());
	}
	walk.trace.capacity = RIG_DEPTH;
	tap_eq(wrong, 0, "with little room, the innermost are kept");
}

static void check_mixtures(void)
{
	void *const in_program[] = { keeper,	      keeper,
				     leaver,	      saver,
				     clobberer,	      described_keeper,
				     described_leaver };
	void *const in_copy[] = { generated(keeper),	generated(keeper),
				  generated(leaver),	generated(saver),
				  generated(clobberer), described_keeper,
				  described_leaver };
	uint32_t invented = 0, lied = 0, whole = 0;

	for (uint32_t i = 0; i < 2 * ROUNDS; i++) {
		plan_at_random(i % 2 ? in_copy : in_program, COUNT_OF(in_copy),
			       1 + i / 2 % 8);
		run((void *)(rng_next(&rng) >> rng_below(&rng, 64)));
		invented += !invents_none();
		lied += !walk.trace.cut && !is_whole();
		whole += is_whole();
	}
	tap_eq(invented, 0, "where only some keep them, no frame is invented");
	tap_eq(lied, 0, "and a stack that lacks a frame is never whole");
	tap_ok(whole > ROUNDS / 4 && whole < ROUNDS, "%u were whole", whole);
}

/* Data on the stack that looks like a chain of frame records. */
static void check_decoys(void)
{
	uint64_t list[6] = { (uintptr_t)&list[2], (uintptr_t)copy + 40,
			     (uintptr_t)&list[4], (uintptr_t)copy + 80 };

	run_plan(list, generated(clobberer));
	tap_ok(is_cut_after(1), "a list that ends in NULL is no chain");
	list[5] = (uintptr_t)described_keeper + 1;
	run_plan(list, generated(clobberer));
	tap_ok(is_cut_after(1), "nor one with an address that follows no call");
	list[5] = (uintptr_t)&walk;
	run_plan(list, clobberer);
	tap_ok(is_cut_after(1), "nor one with an address of data");
	list[2] = (uintptr_t)list;
	run_plan(list, clobberer);
	tap_ok(is_cut_after(1), "nor a ring");
	run_plan(copy + PAGE, generated(clobberer));
	tap_ok(is_cut_after(1), "nothing is read outside the stack");
}

static void check_edges(void)
{
	run_plan(NULL, described_keeper, generated(leaver));
	tap_ok(is_cut_after(1),
	       "a caller's frame pointer is not taken for its own");
	run_plan(NULL, described_by_register, generated(keeper));
	tap_ok(is_cut_after(1 + LANDS_ANYWHERE),
	       "a rule that needs a lost register ends the walk");
	run_plan(NULL, generated(keeper), described_leaver,
		 described_by_register);
	tap_ok(is_whole(), "one below the crossing does not");
}

static int cross_once(void *unused)
{
	(void)unused;
	run_plan(NULL, keeper, generated(keeper));
	return !is_whole();
}

int main(void)
{
	rng = rng_new(1);
	copy_stubs();
	rig_start();
	rig_prepare(&walk, HTALLY_BY_TABLES);
	check_keepers();
	check_capacity();
	check_mixtures();
	check_decoys();
	check_edges();
	rig_start();
	child_check_sealed(cross_once, NULL, "a crossing makes no system call");
	return tap_done();
}

#else

int main(void)
{
	tap_skip("needs unwind tables and glibc, and no sanitizer or valgrind");
	return tap_done();
}

#endif
