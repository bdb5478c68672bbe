// SPDX-License-Identifier: MIT
#include "tools/util/table.h"

#include <stdarg.h>
#include <string.h>

#include "export/format/escape.h"
#include "tools/util/cli.h"

#define CELL_SIZE 4200

void table_add(struct table *table, const char *fmt, ...)
{
	const bool last = (table->count + 1) % strlen(table->align) == 0;
	char raw[CELL_SIZE], safe[HTALLY_ESCAPE_GROWTH * CELL_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(raw, sizeof(raw), fmt, args);
	va_end(args);
	htally_escape_to(safe, sizeof(safe), *raw ? raw : "-",
			 last ? HTALLY_AS_TERMINAL : HTALLY_AS_CELL);
	table->cells = cli_grow(table->cells, table->count, sizeof(char *));
	table->cells[table->count++] = cli_format("%s", safe);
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
