// SPDX-License-Identifier: MIT
/* A snapshot as one line of JSON. docs/formats.md has the schema. */
#include "export/format/json.h"

#include <string.h>

#include "export/format/format.h"
#include "export/format/inherited.h"
#include "export/format/losses.h"

static void put_counts(struct htally_json *json, const struct htally_row *row)
{
	htally_json_u64(json, "added", row->added);
	htally_json_u64(json, "removed", row->removed);
	htally_json_u64(json, "added_calls", row->added_calls);
	htally_json_u64(json, "removed_calls", row->removed_calls);
	htally_json_u64(json, "unit_bytes", row->unit_bytes);
	htally_text_product(htally_json_key(json, "live_bytes"), row->live,
			    row->unit_bytes);
	if (row->kind == HTALLY_ROW_MAPPED && row->live > 0)
		htally_json_i64(json, "unaccounted", row->unaccounted);
	if (htally_doubtful(row->live, row->doubt))
		htally_json_u64(json, "doubt", row->doubt);
}

void htally_json_outers(struct htally_json *json,
			const struct htally_snapshot *snap, uint32_t id)
{
	uint32_t outer;

	if (htally_snapshot_outer_id(snap, id, 0) == snap->count)
		return;
	htally_json_open(json, "inside", '[');
	for (size_t i = 0;
	     (outer = htally_snapshot_outer_id(snap, id, i)) < snap->count;
	     i++) {
		const struct htally_name *name = &snap->names[outer];

		htally_json_open(json, NULL, '{');
		htally_json_string(json, "space",
				   snap->names[name->space].text);
		htally_json_string(json, "name", name->text);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

static void put_row(struct htally_json *json,
		    const struct htally_snapshot *snap,
		    const struct htally_row *row, int64_t inherited)
{
	const bool gauge = row->kind == HTALLY_ROW_GAUGE;

	htally_json_open(json, NULL, '{');
	htally_json_string(json, "kind", htally_row_kind_name(row->kind));
	if (!gauge)
		htally_json_string(json, "space", row->space);
	htally_json_string(json, "name", row->name);
	htally_json_i64(json, gauge ? "value" : "live", row->live);
	htally_json_i64(json, "peak", row->peak);
	htally_json_i64(json, "high", row->high);
	if (!gauge)
		put_counts(json, row);
	if (inherited >= 0)
		htally_text_product(htally_json_key(json, "inherited_bytes"),
				    inherited, row->unit_bytes);
	htally_json_outers(json, snap, row->id);
	htally_json_close(json, '}');
}

static void put_rows(struct htally_json *json,
		     const struct htally_snapshot *snap,
		     const struct htally_lineage *lineage)
{
	struct htally_row row = { 0 };

	htally_json_open(json, "rows", '[');
	while (htally_snapshot_next(snap, &row))
		put_row(json, snap, &row,
			htally_inherited_left(lineage, &row, row.live));
	htally_json_close(json, ']');
}

static void put_figure(struct htally_json *json,
		       const struct htally_snapshot *snap,
		       const struct htally_figure *figure)
{
	const struct htally_figure_word key = htally_figure_word(figure, false);

	if (htally_figure_absent(figure, snap))
		htally_json_string(json, key.text, NULL);
	else
		htally_json_u64(json, key.text,
				htally_snapshot_stat(snap, figure->stat));
}

/* An object for each group, in use or not, so that lines are alike. */
static void put_figures(struct htally_json *json,
			const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = htally_figure_after(NULL);

	while (figure) {
		const struct htally_loss *loss = htally_loss_of(figure->stat);
		const char *group = figure->group;

		if (loss && loss->rare && !htally_figure_in_use(figure, snap)) {
			figure = htally_figure_after(figure);
			continue;
		}
		htally_json_open(json, group, '{');
		for (; figure && !strcmp(figure->group, group);
		     figure = htally_figure_after(figure))
			put_figure(json, snap, figure);
		htally_json_close(json, '}');
	}
}

void htally_json_kinds(struct htally_json *json,
		       const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = NULL;

	if (!snap->kind_count)
		return;
	htally_json_open(json, "gc_kinds", '[');
	for (uint32_t i = 0; i < snap->kind_count; i++) {
		htally_json_open(json, NULL, '{');
		htally_json_string(json, "name", snap->kinds[i].name);
		while ((figure = htally_kind_figure_after(figure)))
			htally_json_u64(json,
					htally_figure_word(figure, false).text,
					htally_kind_value(snap, i, figure));
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

void htally_json_snapshot(struct htally_json *json,
			  const struct htally_snapshot *snap,
			  const struct htally_lineage *lineage)
{
	const uint64_t *stats = snap->data->stats;

	htally_json_u64(json, "time_ns", stats[HTALLY_STAT_TIME_NS]);
	htally_json_u64(json, "sample", stats[HTALLY_STAT_SAMPLE]);
	htally_json_u64(json, "missed", stats[HTALLY_STAT_MISSED]);
	htally_json_u64(json, "dropped", stats[HTALLY_STAT_DROPPED]);
	put_rows(json, snap, lineage);
	put_figures(json, snap);
	htally_json_kinds(json, snap);
}

static void print_snapshot(struct htally_text *out,
			   const struct htally_snapshot *snap)
{
	struct htally_json json = htally_json_start(out);

	htally_json_open(&json, NULL, '{');
	htally_json_string(&json, "type", "snapshot");
	htally_json_snapshot(&json, snap, NULL);
	htally_json_end_line(&json);
}

htally_printer_fn *htally_printer_json(void)
{
	return print_snapshot;
}
