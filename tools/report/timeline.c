// SPDX-License-Identifier: MIT
/* The counters over the whole run, thinned to what a chart can show. */
#include "export/format/figures.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"
#include "tools/util/map.h"

#define POINTS_MAX 2000
#define POINTS_MIN 16
#define CELLS_MAX 500000

/* One for each row of the current snapshot, which has them all; by its id. */
struct column {
	double live;
	double high; /* since the last point */
};

static double bytes_of(const struct htally_row *row, int64_t units)
{
	return (double)units * (double)row->unit_bytes;
}

static void put_row(struct htally_json *json, const struct htally_row *row)
{
	htally_json_open(json, NULL, '{');
	htally_json_string(json, "kind", htally_row_kind_name(row->kind));
	htally_json_string(json, "space", row->space);
	htally_json_string(json, "name", row->name);
	report_number(json, "live", bytes_of(row, row->live));
	report_number(json, "peak", bytes_of(row, row->peak));
	report_number(json, "added",
		      (double)row->added * (double)row->unit_bytes);
	htally_json_u64(json, "calls", row->added_calls);
	htally_json_close(json, '}');
}

static void put_rows(struct htally_json *json, struct map *columns,
		     const struct htally_snapshot *now)
{
	struct htally_row row = { 0 };

	htally_json_open(json, "rows", '[');
	while (htally_snapshot_next(now, &row)) {
		if (map_find(columns, MAP_KEY(row.id)))
			continue;
		map_add(columns, MAP_KEY(row.id), sizeof(struct column));
		put_row(json, &row);
	}
	htally_json_close(json, ']');
}

static void absorb(struct map *columns, const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };

	while (htally_snapshot_next(snap, &row)) {
		struct column *column = map_get(columns, MAP_KEY(row.id));
		const double high = bytes_of(&row, MAX_OF(row.high, row.live));

		if (!column)
			continue;
		column->live = bytes_of(&row, row.live);
		column->high = MAX_OF(high, column->high);
	}
}

static void put_point(struct htally_json *json, struct map *columns,
		      const struct htally_snapshot *snap)
{
	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "ns",
			htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS));
	htally_json_open(json, "live", '[');
	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = columns->entries[i]->value;

		report_number(json, NULL, column->live);
	}
	htally_json_close(json, ']');
	htally_json_open(json, "high", '[');
	for (size_t i = 0; i < columns->count; i++) {
		struct column *column = columns->entries[i]->value;

		report_number(json, NULL, column->high);
		column->high = 0;
	}
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static double in_use(const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };
	double sum = 0;

	while (htally_snapshot_next(snap, &row)) {
		if (row.kind == HTALLY_ROW_PURPOSE)
			sum += bytes_of(&row, row.live);
	}
	return sum;
}

/* Of the snapshots from @first to before @end, the fullest is the point. */
static void put_stretch(struct htally_json *json, struct map *columns,
			const struct htally_recording *recording, size_t first,
			size_t end)
{
	double most = in_use(htally_recording_history(recording, first));
	size_t fullest = first;

	for (size_t i = first + 1; i < end; i++) {
		const double sum =
			in_use(htally_recording_history(recording, i));

		if (sum > most) {
			most = sum;
			fullest = i;
		}
	}
	for (size_t i = first; i < end; i++) {
		const struct htally_snapshot *snap =
			htally_recording_history(recording, i);

		absorb(columns, snap);
		if (i == fullest)
			put_point(json, columns, snap);
	}
}

void report_timeline(struct htally_json *json,
		     const struct htally_recording *recording)
{
	const struct htally_snapshot *now = htally_recording_current(recording);
	struct map columns = { 0 };
	size_t count = 0, points, stride;

	put_rows(json, &columns, now);
	while (htally_recording_history(recording, count))
		count++;
	points = MIN_OF(CELLS_MAX / (columns.count + 1), (size_t)POINTS_MAX);
	stride = count / MAX_OF(points, (size_t)POINTS_MIN) + 1;

	htally_json_open(json, "points", '[');
	for (size_t i = 0; i < count; i += stride)
		put_stretch(json, &columns, recording, i,
			    MIN_OF(i + stride, count));
	absorb(&columns, now);
	put_point(json, &columns, now);
	htally_json_close(json, ']');
	map_free(&columns);
}
