// SPDX-License-Identifier: MIT
/* The counters over the whole run, thinned to what a chart can show. */
#include "export/format/figures.h"
#include "tools/profile/past.h"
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

static void absorb(struct map *columns, const struct past *past, size_t index)
{
	const struct htally_recording *recording = past->recording;
	const struct point *point = &past->points[index];

	for (uint32_t id = 0; id < recording->name_count; id++) {
		struct column *column = map_get(columns, MAP_KEY(id));
		struct htally_row row = { 0 };

		if (!column)
			continue;
		if (point->snap && id < point->snap->count)
			htally_snapshot_row(point->snap, id, &row);
		column->live = point_bytes(recording, &past->points[index], id);
		column->high =
			MAX_OF(column->high,
			       MAX_OF(column->live, bytes_of(&row, row.high)));
	}
}

static void put_point(struct htally_json *json, struct map *columns,
		      uint64_t ns)
{
	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "ns", ns);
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

static double in_use(const struct past *past, size_t index)
{
	const struct htally_recording *recording = past->recording;
	double sum = 0;

	for (uint32_t id = 0; id < recording->name_count; id++) {
		if (recording->names[id].kind == HTALLY_ROW_PURPOSE)
			sum += point_bytes(recording, &past->points[index], id);
	}
	return sum;
}

/* Of the points from @first to before @end, the fullest is written. */
static void put_stretch(struct htally_json *json, struct map *columns,
			const struct past *past, size_t first, size_t end)
{
	double most = in_use(past, first);
	size_t fullest = first;

	for (size_t i = first + 1; i < end; i++) {
		const double sum = in_use(past, i);

		if (sum > most) {
			most = sum;
			fullest = i;
		}
	}
	for (size_t i = first; i < end; i++) {
		absorb(columns, past, i);
		if (i == fullest)
			put_point(json, columns, past->points[i].ns);
	}
}

void report_timeline(struct htally_json *json,
		     const struct htally_recording *recording)
{
	struct map columns = { 0 };
	size_t last, points, stride;
	struct past past;

	put_rows(json, &columns, htally_recording_current(recording));
	past_read(&past, recording);
	last = past.count - 1;
	points = MIN_OF(CELLS_MAX / (columns.count + 1), (size_t)POINTS_MAX);
	stride = last / MAX_OF(points, (size_t)POINTS_MIN) + 1;

	htally_json_open(json, "points", '[');
	for (size_t i = 0; i < last; i += stride)
		put_stretch(json, &columns, &past, i, MIN_OF(i + stride, last));
	put_stretch(json, &columns, &past, last, past.count);
	htally_json_close(json, ']');
	past_free(&past);
	map_free(&columns);
}
