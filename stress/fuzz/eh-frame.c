// SPDX-License-Identifier: MIT
/*
 * Unwind data, from the index to the registers of the caller. An input is a
 * byte for the index's size, a byte for the address, the index, and .eh_frame.
 * Addresses count from the input's start.
 */
#include <string.h>

#include "lib/unwind/cfi.h"
#include "stress/fuzz/fuzz.h"

#define PAGE 4096

/* Reads of a stack are hidden from ASan, so this one has guard pages. */
static struct htally_span guarded_stack(void)
{
	static uint64_t *words;

	if (!words) {
		char *all = mmap(NULL, (size_t)3 * PAGE, PROT_NONE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		fuzz_check(all != MAP_FAILED);
		words = (uint64_t *)(all + PAGE);
		fuzz_check(!mprotect(words, PAGE, PROT_READ | PROT_WRITE));
		for (size_t i = 0; i < PAGE / 8; i++)
			words[i] = (uintptr_t)&words[i * 7 % (PAGE / 8)];
	}
	return (struct htally_span){ (uintptr_t)words,
				     (uintptr_t)words + PAGE };
}

static void try(const struct htally_tables *tables, uintptr_t address)
{
	struct htally_stack stack = { .known = { guarded_stack() } };
	struct htally_registers callee = { .known = 0x1f0ca }, caller;
	struct htally_rule rule;
	struct htally_fde fde;

	if (!htally_cfi_rule(tables, address, &rule))
		return;
	fuzz_check(htally_cfi_find(tables, address, &fde));
	fuzz_check(address - fde.start < fde.size);
	for (size_t reg = 0; reg < HTALLY_REGISTERS; reg++)
		callee.values[reg] = stack.known[0].high - 64 * reg;
	if (htally_rule_apply(&rule, &stack, &callee, &caller))
		fuzz_check(caller.known >> HTALLY_PC == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uintptr_t start = (uintptr_t)data;
	struct htally_tables tables;

	if (size < 2)
		return 0;
	tables.index.low = start + 2;
	tables.index.high = start + MIN_OF(size, 2u + data[0]);
	tables.frames.low = tables.index.high;
	tables.frames.high = start + size;
	try(&tables, start + data[1]);
	return 0;
}
