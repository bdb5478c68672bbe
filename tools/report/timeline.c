// SPDX-License-Identifier: MIT
/* The counters over the whole run, thinned to what a chart can show. */
#include "export/format/figures.h"
#include "export/format/json.h"
#include "tools/explain/usage.h"
#include "tools/profile/past.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"
#include "tools/util/map.h"

#define POINTS_MAX 2000
#define POINTS_MIN 16
#define CELLS_MAX 500000

static double bytes_of(const struct htally_row *row, int64_t units)
{
	return (double)units * (double)row->unit_bytes;
}

static void put_row(struct htally_json *json, const struct htally_snapshot *now,
		    const struct htally_row *row)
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
	htally_json_outers(json, now, row->id);
	htally_json_close(json, '}');
}

/* The current snapshot has every row. @columns gets their ids, in order. */
static void put_rows(struct htally_json *json, struct map *columns,
		     const struct htally_snapshot *now)
{
	struct htally_row row = { 0 };

	htally_json_open(json, "rows", '[');
	while (htally_snapshot_next(now, &row)) {
		if (map_find(columns, MAP_KEY(row.id)))
			continue;
		*(uint32_t *)map_add(columns, MAP_KEY(row.id),
				     sizeof(uint32_t)) = row.id;
		put_row(json, now, &row);
	}
	htally_json_close(json, ']');
}

static void put_point(struct htally_json *json, const struct map *columns,
		      const struct past *past, size_t index)
{
	const struct point *point = &past->points[index];

	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "ns", point->ns);
	htally_json_open(json, "live", '[');
	for (size_t i = 0; i < columns->count; i++) {
		const uint32_t *id = columns->entries[i]->value;

		report_number(json, NULL,
			      *id < past->recording->name_count ?
				      point_bytes(past->recording, point, *id) :
				      0);
	}
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static double in_use(const struct past *past, const struct usage *usage,
		     size_t index)
{
	const struct htally_recording *recording = past->recording;
	const struct point *point = &past->points[index];
	double sum = 0;

	for (uint32_t id = 0; id < recording->name_count; id++) {
		if (recording->names[id].kind == HTALLY_ROW_PURPOSE &&
		    usage_has(recording, usage, id))
			sum += MAX_OF(point_bytes(recording, point, id), 0);
	}
	return sum;
}

/* What @space had of the peak of all. Between two points, only one purpose is known. */
static double part_of_peak(const struct past *past, const struct usage *usage,
			   uint32_t space)
{
	const struct usage one = { .space = space };
	double most = usage->largest_bytes;

	for (size_t i = 0; !usage->between && i < past->count; i++)
		if (past->points[i].ns == usage->peak_ns)
			most = MAX_OF(most, in_use(past, &one, i));
	return most;
}

/* The one that the finding "peak" tells of. If it is of all spaces, one shows it. */
static void put_peak(struct htally_json *json, const struct past *past,
		     const struct usage *usage)
{
	const struct htally_name *names = past->recording->names;
	const uint32_t space =
		usage->whole ? names[usage->largest].space : usage->space;

	if (!usage->counted)
		return;
	htally_json_open(json, "peak", '{');
	htally_json_string(json, "space", names[space].text);
	report_number(json, "bytes",
		      usage->whole ? part_of_peak(past, usage, space) :
				     usage->peak);
	if (usage->whole)
		report_number(json, "total", usage->peak);
	htally_json_u64(json, "ns", usage->peak_ns);
	if (usage->between)
		htally_json_u64(json, "afterNs", usage->after_ns);
	htally_json_close(json, '}');
}

/* Of the points from @first to before @end, the one where most was in use. */
static size_t fullest(const struct past *past, const struct usage *usage,
		      size_t first, size_t end)
{
	double most = in_use(past, usage, first);
	size_t best = first;

	for (size_t i = first + 1; i < end; i++) {
		const double sum = in_use(past, usage, i);

		if (sum > most) {
			most = sum;
			best = i;
		}
	}
	return best;
}

/* A snapshot and a moment may be of one instant, and one point is enough. */
static bool repeats(const struct past *past, size_t index, size_t other)
{
	const struct point *a = &past->points[index], *b = &past->points[other];

	for (uint32_t id = 0; id < past->recording->name_count; id++) {
		if (point_units(a, id) != point_units(b, id))
			return false;
	}
	return a->ns == b->ns;
}

void report_timeline(struct htally_json *json,
		     const struct htally_recording *recording)
{
	struct map columns = { 0 };
	size_t last, points, stride;
	struct usage usage;
	struct past past;

	put_rows(json, &columns, htally_recording_current(recording));
	past_read(&past, recording);
	usage = usage_read(&past);
	put_peak(json, &past, &usage);
	last = past.count - 1;
	points = MIN_OF(CELLS_MAX / (columns.count + 1), (size_t)POINTS_MAX);
	stride = last / MAX_OF(points, (size_t)POINTS_MIN) + 1;

	htally_json_open(json, "points", '[');
	for (size_t i = 0; i < last; i += stride) {
		const size_t index =
			fullest(&past, &usage, i, MIN_OF(i + stride, last));

		if (stride > 1 || !repeats(&past, index, index + 1))
			put_point(json, &columns, &past, index);
	}
	put_point(json, &columns, &past, last);
	htally_json_close(json, ']');
	past_free(&past);
	map_free(&columns);
}
