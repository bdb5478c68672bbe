// SPDX-License-Identifier: MIT
/*
 * Nothing is disassembled. Any bytes that look like a jump count if they lead
 * exactly to the start of a function, which .eh_frame_hdr lists.
 */
#include "tools/profile/tails.h"

#include <string.h>

#include "tools/util/cli.h"

/* Wrappers are short, and reading only those keeps a large file quick. */
#define FUNCTION_MAX 512
#define NAMES_MAX 8

/* Pairs of a function's start and its unwind data, both relative to @base. */
struct starts {
	const char *pairs;
	size_t count;
	uint64_t base;
};

static int32_t word_at(const void *bytes)
{
	int32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static struct starts read_starts(const struct object *object)
{
	/* The version and encodings that every linker writes. */
	static const uint8_t usual[] = { 1, 0x1b, 0x03, 0x3b };
	const size_t header = 12, pair = 8;
	Elf_Scn *section = object_section(object, ".eh_frame_hdr");
	const Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr head;

	if (!data || data->d_size < header || !gelf_getshdr(section, &head) ||
	    memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return (struct starts){ 0 };
	return (struct starts){
		.pairs = (const char *)data->d_buf + header,
		.count =
			MIN_OF((uint32_t)word_at((const char *)data->d_buf + 8),
			       (data->d_size - header) / pair),
		.base = head.sh_addr,
	};
}

static uint64_t start_at(const struct starts *starts, size_t index)
{
	return starts->base + (uint64_t)word_at(starts->pairs + 8 * index);
}

/* Where the next function starts, if one starts at @address; or else 0. */
static uint64_t end_of(const struct starts *starts, uint64_t address)
{
	size_t low = 0, high = starts->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (start_at(starts, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && low < starts->count &&
			       start_at(starts, low - 1) == address ?
		       start_at(starts, low) :
		       0;
}

/* Where the @left bytes at @address jump to; or 0. */
static uint64_t jump_target(int machine, const uint8_t *code, size_t left,
			    uint64_t address)
{
	/* b, whose low 26 bits are a signed count of instructions. */
	if (machine == EM_AARCH64 && left >= 4 && !(address % 4) &&
	    code[3] >> 2 == 5)
		return address +
		       (uint64_t)((int32_t)((uint32_t)word_at(code) << 6) / 16);
	if (machine != EM_X86_64)
		return 0;
	/* jmp, its conditional forms, and the short jmp. */
	if (left >= 5 && code[0] == 0xe9)
		return address + 5 + (uint64_t)word_at(code + 1);
	if (left >= 6 && code[0] == 0x0f && code[1] >> 4 == 8)
		return address + 6 + (uint64_t)word_at(code + 2);
	if (left >= 2 && code[0] == 0xeb)
		return address + 2 + (uint64_t)(int8_t)code[1];
	return 0;
}

static void read_jumps(struct tails *tails, struct object *object)
{
	const struct starts starts = read_starts(object);
	Elf_Scn *section = object_section(object, ".text");
	const Elf_Data *data = elf_getdata(section, NULL);
	const struct spans *functions = object_functions(object);
	GElf_Shdr text;
	GElf_Ehdr elf;

	if (!starts.count || !data || !gelf_getshdr(section, &text) ||
	    !gelf_getehdr(object->elf, &elf))
		return;
	for (size_t i = 0; i < functions->count; i++) {
		const uint64_t start = functions->items[i].start;
		const uint64_t size = functions->items[i].end - start;
		const uint64_t offset = start - text.sh_addr;

		if (size > FUNCTION_MAX || offset > data->d_size ||
		    size > data->d_size - offset)
			continue;
		for (size_t at = 0; at < size; at++) {
			const uint64_t to = jump_target(
				elf.e_machine,
				(const uint8_t *)data->d_buf + offset + at,
				size - at, start + at);
			const uint64_t end = to ? end_of(&starts, to) : 0;

			if (end)
				spans_add(&tails->targets, to, end, start);
		}
	}
	spans_sort(&tails->targets);
}

char *tails_find(struct tails *tails, struct object *object, uint64_t address)
{
	char *text = cli_format("%s", "");
	const struct span *last;
	uint64_t previous = 0;
	size_t names = 0;

	if (!tails->read)
		read_jumps(tails, object);
	tails->read = true;
	last = spans_find(&tails->targets, address);
	for (size_t i = last ? (size_t)(last - tails->targets.items) + 1 : 0;
	     i-- && names < NAMES_MAX;) {
		const struct span *jump = &tails->targets.items[i];
		const char *name = object_symbol(object, jump->value);
		char *longer;

		if (jump->start != last->start)
			break;
		if (!name || jump->value == previous)
			continue;
		previous = jump->value;
		longer = cli_format("%s%s%s", text,
				    names++ ? TAILS_NEXT : TAILS_FIRST, name);
		free(text);
		text = longer;
	}
	return text;
}

void tails_free(struct tails *tails)
{
	spans_free(&tails->targets);
	tails->read = false;
}
