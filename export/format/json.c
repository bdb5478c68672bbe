// SPDX-License-Identifier: MIT
/* A snapshot as one line of JSON. docs/formats.md has the schema. */
#include "export/format/json.h"

#include <string.h>

#include "export/format/escape.h"
#include "export/format/figures.h"
#include "export/format/format.h"

static void put_key(struct htally_text *out, const char *key)
{
	htally_text_str(out, ",\"");
	htally_text_str(out, key);
	htally_text_str(out, "\":");
}

void htally_json_put_u64(struct htally_text *out, const char *key,
			 uint64_t value)
{
	put_key(out, key);
	htally_text_u64(out, value, 0);
}

static void put_i64(struct htally_text *out, const char *key, int64_t value)
{
	put_key(out, key);
	htally_text_i64(out, value, 0);
}

void htally_json_put_bool(struct htally_text *out, const char *key, bool value)
{
	put_key(out, key);
	htally_text_str(out, value ? "true" : "false");
}

void htally_json_put_string(struct htally_text *out, const char *key,
			    const char *value)
{
	put_key(out, key);
	htally_escape(out, value, HTALLY_AS_JSON);
}

static void put_counts(struct htally_text *out, const struct htally_row *row)
{
	htally_json_put_u64(out, "added", row->added);
	htally_json_put_u64(out, "removed", row->removed);
	htally_json_put_u64(out, "added_calls", row->added_calls);
	htally_json_put_u64(out, "removed_calls", row->removed_calls);
	htally_json_put_u64(out, "unit_bytes", row->unit_bytes);
	put_key(out, "live_bytes");
	htally_text_product(out, row->live, row->unit_bytes);
	if (row->kind == HTALLY_ROW_MAPPED && row->live > 0)
		put_i64(out, "unaccounted", row->unaccounted);
}

static void put_row(struct htally_text *out, const struct htally_row *row)
{
	const bool gauge = row->kind == HTALLY_ROW_GAUGE;

	htally_text_str(out, "{\"kind\":");
	htally_escape(out, htally_row_kind_name(row->kind), HTALLY_AS_JSON);
	if (!gauge)
		htally_json_put_string(out, "space", row->space);
	htally_json_put_string(out, "name", row->name);
	put_i64(out, gauge ? "value" : "live", row->live);
	put_i64(out, "peak", row->peak);
	put_i64(out, "high", row->high);
	if (!gauge)
		put_counts(out, row);
	htally_text_char(out, '}');
}

static void put_rows(struct htally_text *out,
		     const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };

	put_key(out, "rows");
	htally_text_char(out, '[');
	for (bool first = true; htally_snapshot_next(snap, &row);
	     first = false) {
		if (!first)
			htally_text_char(out, ',');
		put_row(out, &row);
	}
	htally_text_char(out, ']');
}

/* An object for each group, in use or not, so that all lines are alike. */
static void put_figures(struct htally_text *out,
			const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = htally_figure_after(NULL);

	for (bool opens = true; figure;) {
		const struct htally_figure *next = htally_figure_after(figure);

		if (opens)
			put_key(out, figure->group);
		htally_text_str(out, opens ? "{\"" : ",\"");
		htally_text_snake(out, figure->key);
		htally_text_snake(out, htally_unit_suffix(figure->unit));
		htally_text_str(out, "\":");
		htally_text_u64(out, htally_snapshot_stat(snap, figure->stat),
				0);
		opens = !next || strcmp(next->group, figure->group) != 0;
		if (opens)
			htally_text_char(out, '}');
		figure = next;
	}
}

void htally_json_put_snapshot(struct htally_text *out,
			      const struct htally_snapshot *snap)
{
	const uint64_t *stats = snap->data->stats;

	htally_json_put_u64(out, "time_ns", stats[HTALLY_STAT_TIME_NS]);
	htally_json_put_u64(out, "sample", stats[HTALLY_STAT_SAMPLE]);
	htally_json_put_u64(out, "missed", stats[HTALLY_STAT_MISSED]);
	htally_json_put_u64(out, "dropped", stats[HTALLY_STAT_DROPPED]);
	put_rows(out, snap);
	put_figures(out, snap);
}

void htally_print_json(struct htally_text *out,
		       const struct htally_snapshot *snap)
{
	htally_text_str(out, "{\"type\":\"snapshot\"");
	htally_json_put_snapshot(out, snap);
	htally_text_str(out, "}\n");
}
