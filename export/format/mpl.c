// SPDX-License-Identifier: MIT
/* The block log of MPL, the MaPLe compiler. */
#include "export/format/escape.h"
#include "export/format/format.h"
#include "export/read/reader.h"

#define NAME_WIDTH 26

static __cold void put_name(struct htally_text *out,
			    const struct htally_row *row)
{
	const size_t start = out->total;

	if (row->kind == HTALLY_ROW_PURPOSE) {
		htally_escape(out, row->name, HTALLY_AS_FIELD);
	} else if (row->kind == HTALLY_ROW_SOURCE) {
		htally_text_str(out, "currently mapped (");
		htally_escape(out, row->name, HTALLY_AS_FIELD);
		htally_text_char(out, ')');
	} else {
		htally_text_str(out, "currently mapped");
	}
	htally_text_pad(out, start, NAME_WIDTH);
}

static __cold void put_row(struct htally_text *out,
			   const struct htally_row *row)
{
	htally_text_str(out, "  ");
	put_name(out, row);
	htally_text_char(out, ' ');
	htally_text_i64(out, row->live, 0);
	if (row->kind == HTALLY_ROW_PURPOSE) {
		htally_text_str(out, " (");
		htally_text_i64(
			out,
			row->percent == HTALLY_NO_PERCENT ? 0 : row->percent,
			0);
		htally_text_str(out, "%)");
	}
	htally_text_str(out, " (= ");
	htally_text_u64(out, row->added, 0);
	htally_text_str(out, " - ");
	htally_text_u64(out, row->removed, 0);
	htally_text_str(out, ")\n");
}

static __cold void print_snapshot(struct htally_text *out,
				  const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };

	while (htally_snapshot_next(snap, &row) &&
	       row.kind != HTALLY_ROW_GAUGE) {
		if (row.kind == HTALLY_ROW_MAPPED) {
			htally_text_str(out, "block-allocator(");
			htally_text_seconds(
				out, snap->data->stats[HTALLY_STAT_TIME_NS]);
			htally_text_str(out, ")\n");
		}
		put_row(out, &row);
	}
}

htally_printer_fn *htally_printer_mpl(void)
{
	return print_snapshot;
}

/* By their fields, since log-file must not link the reader into every host. */
static int print_recordings(struct htally_text *out,
			    const struct htally_recording *const *recordings,
			    size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < recordings[i]->history_count; at++)
			print_snapshot(out, &recordings[i]->history[at]);
	return 0;
}

const struct htally_export htally_export_mpl = {
	.name = "mpl",
	.summary = "the history, as the MaPLe compiler's block log",
	.load = HTALLY_LOAD_HISTORY,
	.print = print_recordings,
};
