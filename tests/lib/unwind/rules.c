// SPDX-License-Identifier: MIT
/*
 * Every rule of whole libraries, against readelf's reading of them: libc's, or
 * those of the libraries named as arguments.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/unwind/cfi.h"
#include "tests/lib/fixture.h"

/* readelf calls the column of the return address "ra", whichever it is. */
static const char *const names[] = {
#ifdef __aarch64__
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",
	"x9",  "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17",
	"x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26",
	"x27", "x28", "x29", "x30", "sp",  "ra",  "CFA",
#else
	"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
	"r9",  "r10", "r11", "r12", "r13", "r14", "r15", "ra",	"CFA",
#endif
};

struct reading {
	struct htally_tables tables;
	uintptr_t bias;
	uint64_t end; /* of the function; 0 in a CIE */
	size_t columns[64];
	size_t count;
	unsigned long rows, wrong;
};

/* In readelf's notation, which has "u" for a register that was never named. */
static bool reads_as(const struct htally_cfi_row *row, size_t reg,
		     const char *cell)
{
	const int32_t operand = row->operands[reg];
	char text[32];

	switch (row->hows[reg]) {
	case HTALLY_HOW_SAME:
		return !strcmp(cell, "s") || !strcmp(cell, "u");
	case HTALLY_HOW_UNDEFINED:
		return !strcmp(cell, "u");
	case HTALLY_HOW_AT_EXPRESSION:
		return !strcmp(cell, "exp");
	case HTALLY_HOW_EXPRESSION:
		return !strcmp(cell, reg == HTALLY_CFA ? "exp" : "vexp");
	case HTALLY_HOW_REGISTER:
		snprintf(text, sizeof(text), "r%d", operand);
		break;
	case HTALLY_HOW_AT_OFFSET:
		snprintf(text, sizeof(text), "c%+d", operand);
		break;
	default:
		snprintf(text, sizeof(text), "%s%+d",
			 reg == HTALLY_CFA ? names[row->cfa_register] : "v",
			 operand);
	}
	return !strcmp(cell, text);
}

/* A register's number is followed by its name, in brackets. */
static char *next_cell(char **rest)
{
	char *cell;

	do
		cell = strtok_r(NULL, " \n", rest);
	while (cell && *cell == '(');
	return cell;
}

static void read_heading(struct reading *reading, char **rest)
{
	const char *cell;

	reading->count = 0;
	while ((cell = next_cell(rest)) &&
	       reading->count < COUNT_OF(reading->columns)) {
		size_t reg = 0;

		while (reg < COUNT_OF(names) && strcmp(cell, names[reg]) != 0)
			reg++;
		reading->columns[reading->count++] = reg;
	}
}

static void check_row(struct reading *reading, uint64_t address, char **rest)
{
	struct htally_rule rule;
	bool same = htally_cfi_rule(&reading->tables, reading->bias + address,
				    &rule);

	for (size_t i = 0; same && i < reading->count; i++) {
		const char *cell = next_cell(rest);
		const size_t reg = reading->columns[i];

		same = cell &&
		       (reg == COUNT_OF(names) ||
			reads_as(&rule.row, reg == HTALLY_PC ? rule.link : reg,
				 cell));
	}
	reading->rows++;
	if (!same && !reading->wrong++)
		tap_diag("they differ at %llx", (unsigned long long)address);
}

static void read_line(struct reading *reading, char *line)
{
	const char *first;
	char *rest;

	if (strstr(line, " CIE") || strstr(line, " ZERO")) {
		reading->end = 0;
	} else if (strstr(line, " FDE ")) {
		reading->end = strtoull(strrchr(line, '.') + 1, NULL, 16);
	} else if (reading->end) {
		first = strtok_r(line, " \n", &rest);
		if (first && !strcmp(first, "LOC"))
			read_heading(reading, &rest);
		else if (first && strtoull(first, NULL, 16) < reading->end)
			check_row(reading, strtoull(first, NULL, 16), &rest);
	}
}

static void check_library(const char *name)
{
	void *library = dlopen(name, RTLD_LAZY);
	struct reading reading = { 0 };
	struct htally_image image;
	struct link_map *map;
	char line[4200];
	FILE *readelf;

	tap_require(library && !dlinfo(library, RTLD_DI_LINKMAP, &map));
	reading.bias = image.bias = map->l_addr;
	tap_require(htally_image_open(&image, map->l_addr));
	reading.tables.index = htally_image_index(&image);
	reading.tables.frames = htally_image_segment(
		&image, htally_cfi_frames(reading.tables.index));
	snprintf(line, sizeof(line), "readelf -wFN '%s' 2>/dev/null",
		 map->l_name);
	readelf = popen(line, "r");
	tap_require(readelf);
	while (fgets(line, sizeof(line), readelf))
		read_line(&reading, line);
	if (pclose(readelf) && !reading.rows)
		tap_skip("not installed: readelf");
	else
		tap_ok(reading.rows && !reading.wrong, "%s: %lu rules", name,
		       reading.rows);
}

int main(int argc, char **argv)
{
#ifdef HAS_TABLES
	if (argc == 1)
		check_library("libc.so.6");
#else
	tap_skip("needs unwind tables and glibc");
#endif
	while (--argc)
		check_library(*++argv);
	return tap_done();
}
