// SPDX-License-Identifier: MIT
/* Bad frames and corrupt unwind data end the walk, and nothing else. */
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/unwind/rig.h"
#include "tests/lib/unwind/shapes.h"

#if defined(HAS_TABLES) && !defined(SANITIZED) && !defined(EMULATED)

#define GUARD (1 << 20)
#define FIBER_SIZE (2 << 20)
#define PAINT 0xa5

/* arm64 has twice the registers. */
#if defined(__aarch64__)
#define STACK_ALLOWED 3584
#elif defined(__OPTIMIZE__)
#define STACK_ALLOWED 3072
#else
#define STACK_ALLOWED 4096
#endif

static struct rig_walk walk;
static struct rng rng;
static char *fiber;
static unsigned int cuts, wholes;

/* Calls @fn with sp at @top, and says nothing of that in its unwind data. */
void call_on(void (*fn)(void), char *top);
__asm__(".pushsection .text\n"
	"call_on: .cfi_startproc\n"
#ifdef __aarch64__
	"stp x19, x30, [sp, #-16]!\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset x30, -8\n"
	"mov x19, sp\n"
	"mov sp, x1\n"
	"blr x0\n"
	"mov sp, x19\n"
	"ldp x19, x30, [sp], #16\n"
#else
	"push %rbx\n"
	".cfi_def_cfa_offset 16\n"
	"mov %rsp, %rbx\n"
	"mov %rsi, %rsp\n"
	"call *%rdi\n"
	"mov %rbx, %rsp\n"
	"pop %rbx\n"
#endif
	"ret\n"
	".cfi_endproc\n"
	".popsection");

static void descend(unsigned int calls, void (*leaf)(void *))
{
	struct route route = {
		.rng = { rng_next(&rng) },
		.left = calls,
		.foreign = true,
		.leaf = leaf,
		.arg = &walk,
	};

	shapes_run(&route);
}

static void make_fiber(void)
{
	char *all = mmap(NULL, FIBER_SIZE + 2 * GUARD, PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	tap_require(all != MAP_FAILED);
	fiber = all + GUARD;
	tap_require(!mprotect(fiber, FIBER_SIZE, PROT_READ | PROT_WRITE));
}

static void on_fiber(void (*fn)(void), bool told, bool probe)
{
	rig_prepare(&walk, HTALLY_BY_TABLES);
	if (told) {
		walk.request.stack_low = (uintptr_t)fiber;
		walk.request.stack_high = (uintptr_t)fiber + FIBER_SIZE;
	}
	walk.request.probe = probe;
	cuts = wholes = 0;
	call_on(fn, fiber + FIBER_SIZE);
}

static void walk_deep(void)
{
	descend(100, rig_unwind);
}

static void check_fiber(void)
{
	on_fiber(walk_deep, true, false);
	tap_ok(walk.trace.cut && walk.trace.depth > 100,
	       "a rule that points past a fiber's top ends the walk there");
	errno = EDOM;
	on_fiber(walk_deep, false, true);
	tap_ok(walk.trace.cut && walk.trace.depth > 100 && errno == EDOM,
	       "so it does when probing, which keeps errno");
	on_fiber(walk_deep, false, false);
	tap_ok(walk.trace.cut && walk.trace.depth && walk.trace.depth < 100,
	       "on an unknown stack it ends within the page");
}

static uint64_t plausible_word(uint64_t old)
{
	switch (rng_below(&rng, 5)) {
	case 0:
		return rng_next(&rng) >> rng_below(&rng, 64);
	case 1:
		return (uintptr_t)fiber + rng_below(&rng, FIBER_SIZE + GUARD);
	case 2:
		return (uintptr_t)fiber + FIBER_SIZE - 8 * rng_below(&rng, 64);
	case 3:
		return (uintptr_t)qsort + rng_below(&rng, 400000) - 100000;
	default:
		return old + rng_below(&rng, 64) - 32;
	}
}

static void walk_both_ways(void)
{
	for (int method = HTALLY_BY_TABLES; method <= HTALLY_BY_FRAME_POINTERS;
	     method++) {
		walk.request.method = method;
		rig_unwind(&walk);
		if (method == HTALLY_BY_TABLES) {
			cuts += walk.trace.depth < 20;
			wholes += walk.trace.depth >= 20;
		}
	}
}

/* Damages the frames above its own, and mends them before it returns. */
static __noinline void walk_smashed(void *unused)
{
	uint64_t *const above = (uint64_t *)__builtin_frame_address(0);
	const size_t words = (uint64_t *)(fiber + FIBER_SIZE) - above;
	static uint64_t saved[256];
	const size_t count = MIN_OF(words, COUNT_OF(saved));

	(void)unused;
	memcpy(saved, above, count * sizeof(*above));
	for (int round = 0; round < 50; round++) {
		for (int left = round; left--;) {
			const size_t i = rng_below(&rng, count);

			above[i] = plausible_word(above[i]);
		}
		walk_both_ways();
		memcpy(above, saved, count * sizeof(*above));
	}
}

static void smash_stacks(void)
{
	for (int left = 300; left--;)
		descend(20, walk_smashed);
}

static uint8_t *tables, *tables_end;

/* .eh_frame follows its index, up to the end of their segment. */
static int find_tables(struct dl_phdr_info *info, size_t size, void *unused)
{
	const Elf64_Phdr *const end = info->dlpi_phdr + info->dlpi_phnum;
	const Elf64_Phdr *header;

	(void)size, (void)unused;
	for (header = info->dlpi_phdr; header < end; header++) {
		if (header->p_type == PT_GNU_EH_FRAME)
			tables = (uint8_t *)info->dlpi_addr + header->p_vaddr;
	}
	for (header = info->dlpi_phdr; header < end; header++) {
		uint8_t *low = (uint8_t *)info->dlpi_addr + header->p_vaddr;

		if (header->p_type == PT_LOAD && low <= tables &&
		    tables < low + header->p_filesz)
			tables_end = low + header->p_filesz;
	}
	return 1;
}

static void walk_corrupted(void *unused)
{
	static uint8_t saved[1 << 18];
	const size_t size =
		MIN_OF((size_t)(tables_end - tables), sizeof(saved));

	(void)unused;
	memcpy(saved, tables, size);
	for (uint64_t left = rng_below(&rng, size / 50); left--;)
		tables[rng_below(&rng, size)] = rng_next(&rng);
	if (!rng_below(&rng, 8))
		tables[rng_below(&rng, 12)] = rng_next(&rng);
	rig_start();
	walk_both_ways();
	memcpy(tables, saved, size);
}

static void corrupt_tables(void)
{
	for (int left = 1500; left--;)
		descend(20, walk_corrupted);
}

static void check_damage(void)
{
	uint8_t *page;

	on_fiber(smash_stacks, true, false);
	tap_ok(cuts && wholes, "smashed frames: %u short walks, %u long", cuts,
	       wholes);
	on_fiber(smash_stacks, false, true);
	tap_ok(cuts && wholes, "and when probing");

	dl_iterate_phdr(find_tables, NULL);
	page = tables - (uintptr_t)tables % getpagesize();
	tap_require(!mprotect(page, tables_end - page,
			      PROT_READ | PROT_WRITE | PROT_EXEC));
	on_fiber(corrupt_tables, true, false);
	tap_ok(cuts && wholes, "corrupt tables: %u short walks, %u long", cuts,
	       wholes);
}

static size_t stack_used;

static __noinline void walk_painted(void *unused)
{
	volatile uint8_t *const top = __builtin_frame_address(0);
	size_t depth;

	(void)unused;
	for (depth = 256; depth < 16384; depth++)
		top[-(ptrdiff_t)depth] = PAINT;
	rig_unwind(&walk);
	while (top[-(ptrdiff_t)--depth] == PAINT)
		;
	stack_used = depth;
}

static void measure_stack(void)
{
	rig_start();
	descend(3000, walk_painted);
}

static int walk_first(void *unused)
{
	(void)unused;
	descend(200, rig_unwind);
	return walk.trace.cut || walk.trace.depth < 200;
}

int main(void)
{
	rng = rng_new(1);
	rig_start();
	rig_prepare(&walk, HTALLY_BY_TABLES);
	child_check_sealed(walk_first, NULL,
			   "a first walk makes no system call");
	make_fiber();
	check_fiber();
	check_damage();
	on_fiber(measure_stack, true, false);
	tap_ok(walk.trace.depth > 3000 && stack_used < STACK_ALLOWED,
	       "a first, deep walk takes %zu bytes of stack", stack_used);
	return tap_done();
}

#else

int main(void)
{
	tap_skip("needs unwind tables and glibc, and no sanitizer or valgrind");
	return tap_done();
}

#endif
