// SPDX-License-Identifier: MIT
/* The block log of MPL, the MaPLe compiler: its messages, or whole records. */
#include "export/format/escape.h"
#include "export/format/format.h"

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

/* The level, the worker in two columns, and the function that logs it in MPL. */
static __cold void put_prefix(struct htally_text *out, int64_t worker)
{
	htally_text_str(out, "INFO   [P");
	if (worker >= 0 && worker < 10)
		htally_text_char(out, '0');
	htally_text_i64(out, worker, 0);
	htally_text_str(out, "|logCurrentBlockUsage]: ");
}

/* As a record, each space's block has a prefix, and an empty line after it. */
static __cold void put_blocks(struct htally_text *out,
			      const struct htally_snapshot *snap, bool records)
{
	const uint64_t *stats = snap->data->stats;
	struct htally_row row = { 0 };
	bool open = false;

	while (htally_snapshot_next(snap, &row) &&
	       row.kind != HTALLY_ROW_GAUGE) {
		if (row.kind == HTALLY_ROW_MAPPED) {
			if (open)
				htally_text_char(out, '\n');
			if (records)
				put_prefix(out,
					   (int64_t)stats[HTALLY_STAT_WORKER]);
			open = records;
			htally_text_str(out, "block-allocator(");
			htally_text_seconds(out, stats[HTALLY_STAT_TIME_NS]);
			htally_text_str(out, ")\n");
		}
		put_row(out, &row);
	}
	if (open)
		htally_text_char(out, '\n');
}

static void print_messages(struct htally_text *out,
			   const struct htally_snapshot *snap)
{
	put_blocks(out, snap, false);
}

static void print_records(struct htally_text *out,
			  const struct htally_snapshot *snap)
{
	put_blocks(out, snap, true);
}

htally_printer_fn *htally_printer_mpl(void)
{
	return print_messages;
}

htally_printer_fn *htally_printer_mpl_record(void)
{
	return print_records;
}
