// SPDX-License-Identifier: MIT
#include "tools/util/table.h"

#include <stdarg.h>
#include <string.h>

#include "tools/util/cli.h"
#include "tools/util/human.h"

#define CELL_SIZE 4200

static void escape_spaces(char **cell)
{
	const char *space;

	while ((space = strchr(*cell, ' '))) {
		char *next = cli_format("%.*s\\040%s", (int)(space - *cell),
					*cell, space + 1);

		free(*cell);
		*cell = next;
	}
}

void table_add(struct table *table, const char *fmt, ...)
{
	char raw[CELL_SIZE], safe[2 * CELL_SIZE], *cell;
	va_list args;

	va_start(args, fmt);
	vsnprintf(raw, sizeof(raw), fmt, args);
	va_end(args);
	cell = cli_format("%s",
			  *raw ? human_name(safe, sizeof(safe), raw) : "-");
	if ((table->count + 1) % strlen(table->align))
		escape_spaces(&cell);
	table->cells = cli_grow(table->cells, table->count, sizeof(char *));
	table->cells[table->count++] = cell;
}

/* In characters, which is near enough. */
static int width_of(const char *cell)
{
	int width = 0;

	for (; *cell; cell++)
		width += (*cell & 0xc0) != 0x80;
	return width;
}

void table_finish(struct table *table, FILE *file)
{
	const size_t columns = strlen(table->align);
	int *widths = cli_resize(NULL, columns, sizeof(*widths));

	memset(widths, 0, columns * sizeof(*widths));
	for (size_t i = 0; i < table->count; i++)
		widths[i % columns] =
			MAX_OF(widths[i % columns], width_of(table->cells[i]));
	for (size_t i = 0; i < table->count; i++) {
		const size_t column = i % columns;
		const int gap = widths[column] - width_of(table->cells[i]);
		const bool right = table->align[column] == 'r';

		fprintf(file, "%*s%s", right ? gap : 0, "", table->cells[i]);
		if (column == columns - 1)
			fputc('\n', file);
		else
			fprintf(file, "%*s", right ? 2 : gap + 2, "");
		free(table->cells[i]);
	}
	free(widths);
	free(table->cells);
	*table = (struct table){ .align = table->align };
}
