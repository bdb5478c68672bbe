// SPDX-License-Identifier: MIT
#include "tools/target/rows.h"

#include "export/format/columns.h"
#include "export/format/escape.h"
#include "export/format/figures.h"
#include "export/read/reader.h"
#include "tools/target/names.h"
#include "tools/util/cli.h"

#define LINE_SIZE 8192
#define ROWS_MAX ((size_t)2 * HTALLY_NAMES_MAX)

enum gauge_field {
	GAUGE_NAME = 1,
	GAUGE_VALUE,
	GAUGE_FIELDS
};

int row_compare(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = strcmp(a->space, b->space);

	if (!order)
		order = strcmp(a->kind, b->kind);
	if (!order)
		order = strcmp(a->name, b->name);
	if (!order && a->unit_bytes != b->unit_bytes)
		order = a->unit_bytes < b->unit_bytes ? -1 : 1;
	return order;
}

#define FIELD_SIZE (HTALLY_ESCAPE_GROWTH * HTALLY_NAME_MAX + 1)

static char *as_field(char *buf, const char *name)
{
	htally_escape_to(buf, FIELD_SIZE, name, HTALLY_AS_FIELD);
	return buf;
}

int64_t rows_live(const struct rows *rows, const struct htally_row *row)
{
	char space[FIELD_SIZE], name[FIELD_SIZE];
	const struct row *found;
	struct row key;

	if (!rows->count)
		return 0;
	key = (struct row){
		.kind = htally_row_kind_name(row->kind),
		.space = as_field(space, row->space),
		.name = as_field(name, row->name),
		.unit_bytes =
			row->kind == HTALLY_ROW_GAUGE ? 0 : row->unit_bytes,
	};
	found = bsearch(&key, rows->items, rows->count, sizeof(key),
			row_compare);
	return found ? found->live : 0;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		free(rows->items[i].space);
		free(rows->items[i].name);
	}
	free(rows->items);
	*rows = (struct rows){ 0 };
}

static bool parse_signed(const char *text, int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(text, &end, 10);
	return !errno && !*end;
}

static bool parse_unit(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	return *text != '-' && *value && !errno && !*end;
}

static const char *add(struct rows *rows, struct row row, const char *space,
		       const char *name)
{
	if (rows->count == ROWS_MAX)
		return "there are too many rows";
	row.space = cli_format("%s", space);
	row.name = cli_format("%s", name);
	rows->items = cli_grow(rows->items, rows->count, sizeof(row));
	rows->items[rows->count++] = row;
	return NULL;
}

/* Later versions add columns and kinds of line. Returns NULL, or a cause. */
static const char *parse_line(struct rows *rows, char *line)
{
	static const char *const counters[] = { "mapped", "source", "purpose" };
	char *fields[COLUMNS], *rest = NULL;
	struct row row = { 0 };
	size_t count = 0;

	while (count < COLUMNS &&
	       (fields[count] = strtok_r(count ? NULL : line, " \r\n", &rest)))
		count++;
	if (!count)
		return NULL;
	if (!strcmp(fields[KIND], "host"))
		return "it has several hosts; export them one by one";
	if (!strcmp(fields[KIND], "gauge")) {
		row.kind = "gauge";
		if (count < GAUGE_FIELDS ||
		    !parse_signed(fields[GAUGE_VALUE], &row.live))
			return "a gauge is damaged";
		return add(rows, row, "", fields[GAUGE_NAME]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(fields[KIND], counters[i]))
			row.kind = counters[i];
	if (!row.kind)
		return NULL;
	if (count < COLUMNS || !parse_signed(fields[LIVE], &row.live) ||
	    !parse_unit(fields[UNIT], &row.unit_bytes))
		return "a row is damaged";
	return add(rows, row, fields[SPACE], fields[NAME]);
}

static int read_lines(struct rows *rows, FILE *file,
		      const struct htally_error *error)
{
	char line[LINE_SIZE];
	bool whole = false;
	size_t number = 0;

	while (fgets(line, sizeof(line), file)) {
		const char *why = NULL;

		if (!number++ && !starts_with(line, ROWS_SIGNATURE))
			return htally_fail(error, -ENOEXEC,
					   "not a text snapshot");
		if (!ends_with(line, "\n")) {
			why = feof(file) ? "it is cut short" : "it is not text";
		} else if (starts_with(line, ROWS_SIGNATURE "1.")) {
			rows_free(rows);
			whole = false;
		} else if (starts_with(line, ROWS_SIGNATURE)) {
			why = "it is from a newer version of heaptally";
		} else {
			whole |= *line == '#';
			why = parse_line(rows, line);
		}
		if (why)
			return htally_fail(error, -EBADMSG, "line %zu: %s",
					   number, why);
	}
	if (ferror(file))
		return htally_fail_errno(error, -errno, "can't read it");
	if (!whole)
		return htally_fail(error, -EBADMSG, "it is %s",
				   number ? "cut short" : "empty");
	return 0;
}

int rows_read(struct rows *rows, FILE *file, const struct htally_error *error)
{
	int ret;

	*rows = (struct rows){ 0 };
	ret = read_lines(rows, file, error);
	if (ret)
		rows_free(rows);
	if (rows->count)
		qsort(rows->items, rows->count, sizeof(*rows->items),
		      row_compare);
	return ret;
}
