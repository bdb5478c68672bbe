// SPDX-License-Identifier: MIT
/* The /proc-like format. It may only gain columns and kinds of line. */
#include <string.h>

#include "export/format/columns.h"
#include "export/format/escape.h"
#include "export/format/figures.h"
#include "export/format/format.h"
#include "export/format/inherited.h"
#include "export/read/reader.h"

static const char titles[COLUMNS][10] = {
	"#",	   "<space>",	"<name>", "<live>", "<%>",
	"<added>", "<removed>", "<peak>", "<unit>",
};

#define CROSSINGS_SHOWN 8
#define KIND_WIDTH 8
#define NAME_WIDTH 21

struct table {
	struct htally_text *out;
	size_t width[COLUMNS];
	size_t line_start;
	size_t column_end; /* from there */
};

static __cold void widen(struct table *table, enum column column, size_t width)
{
	table->width[column] = MAX_OF(table->width[column], width);
}

static __cold size_t field_width(const char *name)
{
	return htally_escape_to(NULL, 0, name, HTALLY_AS_FIELD);
}

static __cold void measure(struct table *table,
			   const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };

	table->width[KIND] = KIND_WIDTH;
	table->width[NAME] = NAME_WIDTH;
	for (uint32_t column = 0; column < COLUMNS; column++)
		widen(table, column, strlen(titles[column]));
	while (htally_snapshot_next(snap, &row) &&
	       row.kind != HTALLY_ROW_GAUGE) {
		widen(table, SPACE, field_width(row.space));
		widen(table, NAME, field_width(row.name));
		widen(table, LIVE, htally_i64_width(row.live));
		if (row.percent != HTALLY_NO_PERCENT)
			widen(table, PERCENT, htally_i64_width(row.percent));
		widen(table, ADDED, htally_u64_width(row.added));
		widen(table, REMOVED, htally_u64_width(row.removed));
		widen(table, PEAK, htally_i64_width(row.peak));
		widen(table, UNIT, htally_u64_width(row.unit_bytes));
	}
}

/* Moves to where a cell of @len bytes starts. One too wide borrows room. */
static __cold void seek(struct table *table, enum column column, size_t len)
{
	const size_t width = table->width[column];
	size_t start;

	if (column == KIND) {
		table->line_start = table->out->total;
		table->column_end = width;
		return;
	}
	start = table->column_end + 1;
	table->column_end = start + width;
	if (column > NAME && len < width)
		start += width - len;
	htally_text_char(table->out, ' ');
	htally_text_pad(table->out, table->line_start, start);
}

static __cold void put_word(struct table *table, enum column column,
			    const char *word)
{
	seek(table, column, strlen(word));
	htally_escape(table->out, word, HTALLY_AS_FIELD);
}

static __cold void put_signed(struct table *table, enum column column,
			      int64_t value)
{
	if (column == PERCENT && value == HTALLY_NO_PERCENT) {
		put_word(table, column, "-");
		return;
	}
	seek(table, column, htally_i64_width(value));
	htally_text_i64(table->out, value, 0);
}

static __cold void put_unsigned(struct table *table, enum column column,
				uint64_t value)
{
	seek(table, column, htally_u64_width(value));
	htally_text_u64(table->out, value, 0);
}

static __cold void put_share(struct table *table, const char *kind,
			     const struct htally_row *row, int64_t live,
			     int64_t percent)
{
	put_word(table, KIND, kind);
	put_word(table, SPACE, row->space);
	put_word(table, NAME, row->name);
	put_signed(table, LIVE, live);
	put_signed(table, PERCENT, percent);
}

static __cold void put_counter(struct table *table,
			       const struct htally_row *row)
{
	put_share(table, htally_row_kind_name(row->kind), row, row->live,
		  row->percent);
	put_unsigned(table, ADDED, row->added);
	put_unsigned(table, REMOVED, row->removed);
	put_signed(table, PEAK, row->peak);
	put_unsigned(table, UNIT, row->unit_bytes);
	htally_text_char(table->out, '\n');
}

static __cold void put_key(struct htally_text *out, const char *key)
{
	const size_t start = out->total;

	htally_text_str(out, key);
	htally_text_pad(out, start, KIND_WIDTH);
	htally_text_char(out, ' ');
}

static __cold void put_gauge(struct htally_text *out,
			     const struct htally_row *row)
{
	put_key(out, htally_row_kind_name(row->kind));
	htally_escape(out, row->name, HTALLY_AS_FIELD);
	htally_text_char(out, ' ');
	htally_text_i64(out, row->live, 0);
	htally_text_char(out, '\n');
}

/* Ends the space whose mapped row this is, if any. */
static __cold void put_unaccounted(struct table *table,
				   struct htally_row *mapped)
{
	if (mapped->live > 0) {
		put_share(table, "unaccounted", mapped, mapped->unaccounted,
			  mapped->unaccounted_percent);
		htally_text_char(table->out, '\n');
	}
	mapped->live = 0;
}

static __cold void put_rows(struct htally_text *out,
			    const struct htally_snapshot *snap)
{
	struct table table = { .out = out };
	struct htally_row mapped = { 0 };
	struct htally_row row = { 0 };

	measure(&table, snap);
	for (uint32_t column = 0; column < COLUMNS; column++)
		put_word(&table, column, titles[column]);
	htally_text_char(out, '\n');
	while (htally_snapshot_next(snap, &row)) {
		if (row.kind == HTALLY_ROW_MAPPED ||
		    row.kind == HTALLY_ROW_GAUGE)
			put_unaccounted(&table, &mapped);
		if (row.kind == HTALLY_ROW_MAPPED)
			mapped = row;
		if (row.kind == HTALLY_ROW_GAUGE)
			put_gauge(out, &row);
		else
			put_counter(&table, &row);
	}
	put_unaccounted(&table, &mapped);
}

/* Begins a line about a row. */
static __cold void put_row_key(struct htally_text *out, const char *key,
			       uint32_t kind, const char *space,
			       const char *name)
{
	const char *const words[] = { htally_row_kind_name(kind), space, name };

	put_key(out, key);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		htally_escape(out, words[i], HTALLY_AS_FIELD);
		htally_text_char(out, ' ');
	}
}

/* After the table, so that its rows stay together. */
static __cold void put_doubts(struct htally_text *out,
			      const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };

	while (snap->notes && htally_snapshot_next(snap, &row)) {
		if (!htally_doubtful(row.live, row.doubt))
			continue;
		put_row_key(out, "doubt", row.kind, row.space, row.name);
		htally_text_i64(out, row.live, 0);
		htally_text_char(out, ' ');
		htally_text_i64(out, (int64_t)((uint64_t)row.live + row.doubt),
				0);
		htally_text_char(out, '\n');
	}
}

static __cold void put_outers(struct htally_text *out,
			      const struct htally_snapshot *snap,
			      uint32_t space)
{
	const struct htally_name *names = snap->names;
	uint32_t id;

	for (size_t i = 0;
	     (id = htally_snapshot_outer_id(snap, space, i)) < snap->count;
	     i++) {
		const uint32_t fields[] = { space, names[id].space, id };

		put_key(out, "inside");
		for (size_t at = 0; at < ARRAY_SIZE(fields); at++) {
			htally_escape(out, names[fields[at]].text,
				      HTALLY_AS_FIELD);
			htally_text_char(
				out, at + 1 < ARRAY_SIZE(fields) ? ' ' : '\n');
		}
	}
}

static __cold void put_stat(struct htally_text *out, const char *key,
			    uint64_t value)
{
	put_key(out, key);
	htally_text_u64(out, value, 0);
	htally_text_char(out, '\n');
}

static __cold void put_figure(struct htally_text *out,
			      const struct htally_figure *figure,
			      uint64_t value)
{
	htally_text_str(out, figure->key);
	if (figure->unit != HTALLY_UNIT_NS)
		htally_text_str(out, htally_unit_suffix(figure->unit));
	htally_text_char(out, ' ');
	if (figure->unit == HTALLY_UNIT_NS)
		htally_text_seconds(out, value);
	else
		htally_text_u64(out, value, 0);
	htally_text_char(out, '\n');
}

static __cold void put_figures(struct htally_text *out,
			       const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = NULL;

	while ((figure = htally_figure_next(snap, figure))) {
		put_key(out, figure->group);
		put_figure(out, figure,
			   htally_snapshot_stat(snap, figure->stat));
	}
	for (uint32_t i = 0; i < snap->kind_count; i++) {
		while ((figure = htally_kind_figure_after(figure))) {
			put_key(out, "gc-kind");
			htally_escape(out, snap->kinds[i].name,
				      HTALLY_AS_FIELD);
			htally_text_char(out, ' ');
			put_figure(out, figure,
				   htally_kind_value(snap, i, figure));
		}
	}
}

static __cold void put_host(struct htally_text *out,
			    const struct htally_host *host)
{
	put_key(out, "host");
	htally_escape(out, *host->name ? host->name : "-", HTALLY_AS_FIELD);
	htally_text_char(out, ' ');
	htally_text_u64(out, host->pid, 0);
	htally_text_char(out, ' ');
	htally_text_u64(out, host->instance, 0);
	htally_text_char(out, '\n');
}

/* With a line that names @host, unless that is NULL. */
static __cold void put_snapshot(struct htally_text *out,
				const struct htally_snapshot *snap,
				const struct htally_host *host)
{
	const uint64_t *stats = snap->data->stats;

	htally_text_str(out, "heaptally - version: 1.0\n");
	if (host)
		put_host(out, host);
	put_stat(out, "sample", stats[HTALLY_STAT_SAMPLE]);
	put_key(out, "time");
	htally_text_seconds(out, stats[HTALLY_STAT_TIME_NS]);
	htally_text_char(out, '\n');
	put_stat(out, "missed", stats[HTALLY_STAT_MISSED]);
	put_stat(out, "dropped", stats[HTALLY_STAT_DROPPED]);
	put_rows(out, snap);
	for (uint32_t id = 0; id < snap->count; id++)
		if (snap->names[id].kind == HTALLY_ROW_MAPPED)
			put_outers(out, snap, id);
	put_doubts(out, snap);
	put_figures(out, snap);
}

static void print_snapshot(struct htally_text *out,
			   const struct htally_snapshot *snap)
{
	put_snapshot(out, snap, NULL);
}

htally_printer_fn *htally_printer_text(void)
{
	return print_snapshot;
}

static __cold void put_crossings(struct htally_text *out,
				 const struct htally_recording *recording)
{
	const size_t count = recording->crossing_count;

	for (size_t i = count - MIN_OF(count, CROSSINGS_SHOWN); i < count;
	     i++) {
		const struct htally_crossing *at = &recording->crossings[i];

		put_row_key(out, "crossed", at->kind, at->space, at->name);
		htally_text_i64(out, at->live, 0);
		htally_text_char(out, ' ');
		htally_text_i64(out, at->limit, 0);
		htally_text_char(out, ' ');
		htally_text_seconds(out, at->time_ns);
		htally_text_char(out, '\n');
	}
}

static __cold void put_inherited(struct htally_text *out,
				 const struct htally_recording *recording)
{
	struct htally_row row = { 0 };

	while (htally_snapshot_next(&recording->current, &row)) {
		const int64_t left = htally_inherited_left(&recording->lineage,
							   &row, row.live);

		if (left < 0)
			continue;
		put_row_key(out, "inherited", row.kind, row.space, row.name);
		htally_text_i64(out, left, 0);
		htally_text_char(out, '\n');
	}
}

/* By their fields, since log-file must not link the reader into every host. */
static int print_recordings(struct htally_text *out,
			    const struct htally_hosts *hosts)
{
	const bool several = hosts->count > 1;

	for (size_t i = 0; i < hosts->count; i++) {
		const struct htally_recording *recording =
			htally_hosts_load(hosts, i);

		if (!recording)
			continue;
		put_snapshot(out, &recording->current,
			     several ? &recording->host : NULL);
		put_crossings(out, recording);
		if (several)
			put_inherited(out, recording);
	}
	return 0;
}

const struct htally_export htally_export_text = {
	.name = "text",
	.summary = "the current counters, as cat prints them",
	.load = HTALLY_LOAD_CROSSINGS,
	.print = print_recordings,
};
