// SPDX-License-Identifier: MIT
/*
 * A plain malloc program that keeps 2 MiB in a process of 200. It loads rows,
 * indexes some, and frees the rows. docs/fragmentation.md mends it in two steps.
 * Usage: pinned [first|trim]
 */
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS 400000
#define ROW_BYTES 500
#define ROWS_PER_KEY 12
#define KEY_BYTES 56

/* So that the walk-through's names are the same with any compiler. */
#define separate __attribute__((noinline))

static char *rows[ROWS];
static char *volatile keys[ROWS / ROWS_PER_KEY + 1];
static char *volatile report;

static separate char *read_row(size_t number)
{
	char *row = malloc(ROW_BYTES);

	if (!row)
		abort();
	snprintf(row, ROW_BYTES, "row %zu", number);
	return row;
}

static separate char *new_key(void)
{
	char *key = malloc(KEY_BYTES);

	if (!key)
		abort();
	return key;
}

int main(int argc, char **argv)
{
	const bool trim = argc == 2 && !strcmp(argv[1], "trim");
	const bool first = trim || (argc == 2 && !strcmp(argv[1], "first"));

	if (argc > 1 + first) {
		fputs("Usage: pinned [first|trim]\n", stderr);
		return 2;
	}
	for (size_t i = 0; first && i < ROWS; i += ROWS_PER_KEY)
		keys[i / ROWS_PER_KEY] = new_key();
	for (size_t i = 0; i < ROWS; i++) {
		rows[i] = read_row(i);
		if (i % ROWS_PER_KEY)
			continue;
		if (!first)
			keys[i / ROWS_PER_KEY] = new_key();
		snprintf(keys[i / ROWS_PER_KEY], KEY_BYTES, "%.20s", rows[i]);
	}
	report = read_row(ROWS);
	for (size_t i = 0; i < ROWS; i++)
		free(rows[i]);
#ifdef __GLIBC__
	if (trim)
		malloc_trim(0);
#endif
	return 0;
}
