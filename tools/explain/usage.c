// SPDX-License-Identifier: MIT
#include "tools/explain/usage.h"

#include <string.h>

#include "hosts/preload/launch.h"
#include "stats/mappings/look.h"
#include "tools/profile/exact.h"
#include "tools/util/cli.h"

static bool counts(const struct htally_recording *recording, uint32_t id)
{
	return recording->names[id].kind == HTALLY_ROW_PURPOSE &&
	       htally_snapshot_added(&recording->current)[id].units &&
	       !htally_snapshot_nested(&recording->current, id);
}

bool usage_has(const struct htally_recording *recording,
	       const struct usage *usage, uint32_t id)
{
	return usage->whole || recording->names[id].space == usage->space;
}

struct series usage_series(const struct past *past, const struct usage *usage)
{
	const struct htally_recording *recording = past->recording;
	const struct series series = series_new(past);

	for (uint32_t id = 0; id < recording->name_count; id++)
		if (counts(recording, id) && usage_has(recording, usage, id))
			series_add(&series, id, 1);
	return series;
}

struct series usage_estimate(const struct past *past, const struct series *more)
{
	const struct htally_loaded_profile *profile = past->recording->profile;
	const struct series used = series_new(past);
	double bytes = 0, reach = 0;

	for (size_t i = 0; profile && i < past->count; i++) {
		const struct point *point = &past->points[i];
		const struct heap_query query = { .moment = point->moment };
		struct heap heap;

		if (past_has_holders(past, i)) {
			heap_read(&heap, past->recording, &query);
			bytes = heap.bytes;
			reach = heap.interval.high - bytes;
			heap_free(&heap);
		} else if (point->snap && !profile->moment_count) {
			bytes = (double)htally_snapshot_stat(
				point->snap, HTALLY_STAT_PROFILE_LIVE_BYTES);
			reach = 0;
		}
		used.values[i] = bytes;
		if (more)
			more->values[i] = reach;
	}
	return used;
}

bool usage_is_exact(const struct htally_recording *recording,
		    const struct usage *usage)
{
	bool purposes = false;

	for (uint32_t id = 0; id < recording->name_count; id++)
		purposes |= recording->names[id].kind == HTALLY_ROW_PURPOSE;
	return usage->counted ||
	       (purposes && !htally_snapshot_stat(&recording->current,
						  HTALLY_STAT_ALLOC_SAMPLES));
}

static uint32_t first_space(const struct htally_recording *recording)
{
	uint32_t id = 0;

	while (recording->names[id].kind != HTALLY_ROW_MAPPED)
		id++;
	return id;
}

/*
 * Gives each space's sum at @point, and its largest purpose, in @sums. With
 * @whole there is one sum, in the place of the first space.
 */
static void sum_up(const struct htally_recording *recording,
		   const struct point *point, bool whole, struct usage *sums)
{
	memset(sums, 0, recording->name_count * sizeof(*sums));
	for (uint32_t id = 0; id < recording->name_count; id++) {
		struct usage *sum = &sums[whole ? first_space(recording) :
						  recording->names[id].space];
		const double bytes = point_bytes(recording, point, id);

		if (!counts(recording, id))
			continue;
		sum->live += MAX_OF(bytes, 0);
		if (!sum->counted || bytes > sum->largest_bytes) {
			sum->largest = id;
			sum->largest_bytes = bytes;
		}
		sum->counted = true;
	}
}

/* Highs of different purposes need not coincide, so only one at a time counts. */
static void take_highs(struct usage *usage, const struct past *past,
		       const struct point *point, uint64_t after_ns)
{
	const struct htally_recording *recording = past->recording;
	const bool last = point == &past->points[past->count - 1];

	for (uint32_t id = 0;
	     id < MIN_OF(point->snap->count, recording->name_count); id++) {
		const union htally_marks *marks =
			&htally_snapshot_marks(point->snap)[id];
		const double high =
			(double)(last ? MAX_OF(marks->high, marks->peak) :
					marks->high) *
			(double)recording->names[id].unit_bytes;

		if (counts(recording, id) && high > usage->peak)
			*usage = (struct usage){
				.space = recording->names[id].space,
				.peak = high,
				.peak_ns = point->ns,
				.between = true,
				.after_ns = after_ns,
				.largest = id,
				.largest_bytes = high,
			};
	}
}

struct usage usage_read(const struct past *past)
{
	const struct htally_recording *recording = past->recording;
	struct usage *sums =
		cli_resize(NULL, recording->name_count + 1, sizeof(*sums));
	struct usage usage = { .peak = -1 }, high = { 0 };
	const bool whole = htally_spaces_are_apart(&recording->current);
	uint64_t after_ns = 0;

	for (size_t i = 0; i < past->count; i++) {
		const struct point *point = &past->points[i];

		sum_up(recording, point, whole, sums);
		for (uint32_t id = 0; id < recording->name_count; id++) {
			if (!sums[id].counted || sums[id].live <= usage.peak)
				continue;
			usage = sums[id];
			usage.space = id;
			usage.peak = sums[id].live;
			usage.peak_ns = point->ns;
		}
		if (point->snap) {
			take_highs(&high, past, point, after_ns);
			after_ns = point->ns;
		}
	}
	if (high.peak > MAX_OF(usage.peak, 0))
		usage = high;
	usage.peak = MAX_OF(usage.peak, 0);
	usage.whole = whole;
	if (whole)
		usage.space = first_space(recording);
	for (uint32_t id = 0; id < recording->name_count; id++) {
		usage.spaces += sums[id].counted;
		usage.most_live = MAX_OF(usage.most_live, sums[id].live);
	}
	usage.counted = usage.spaces;
	usage.live = usage.counted ? sums[usage.space].live : 0;
	free(sums);
	return usage;
}

double usage_most_mapped(const struct past *past, const struct usage *usage)
{
	const struct htally_recording *recording = past->recording;
	const struct series sum = series_new(past);
	double most = 0;

	for (uint32_t id = 0; id < recording->name_count; id++) {
		const struct htally_name *name = &recording->names[id];
		const union htally_marks *marks =
			&htally_snapshot_marks(&recording->current)[id];

		if (name->kind != HTALLY_ROW_MAPPED ||
		    (usage->counted && !usage_has(recording, usage, id)))
			continue;
		most = MAX_OF(most,
			      (double)marks->peak * (double)name->unit_bytes);
		if (usage->whole &&
		    !htally_snapshot_nested(&recording->current, id))
			series_add(&sum, id, 1);
	}
	for (size_t i = 0; i < past->count; i++)
		most = MAX_OF(most, sum.values[i]);
	series_free(&sum);
	return most;
}

int64_t usage_gauge(const struct htally_recording *recording, const char *name)
{
	struct htally_row row;

	return htally_snapshot_find(&recording->current, HTALLY_ROW_GAUGE, NULL,
				    name, &row) ?
		       0 :
		       row.live;
}

bool usage_rss_unknown(const struct htally_recording *recording)
{
	return usage_gauge(recording, LAUNCH_GAUGE_RSS) == LAUNCH_UNKNOWN;
}

double usage_mapped_reading(const struct htally_recording *recording)
{
	const struct htally_snapshot *now = &recording->current;
	struct htally_row row;

	if (gauge_id(recording, LAUNCH_GAUGE_PEAK_RSS) < 0 ||
	    htally_snapshot_find(now, HTALLY_ROW_MAPPED, "malloc", NULL, &row))
		return -1;
	return (double)row.live -
	       (now->notes ? (double)now->notes[row.id].assumed : 0);
}

double usage_peak_rss(const struct htally_recording *recording)
{
	static const char *const gauges[] = { LAUNCH_GAUGE_RSS,
					      LAUNCH_GAUGE_PEAK_RSS };
	double most = 0;

	if (usage_gauge(recording, LAUNCH_GAUGE_PEAK_RSS) == LAUNCH_UNKNOWN)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
		const int64_t id = gauge_id(recording, gauges[i]);

		if (id >= 0)
			most = MAX_OF(most, (double)htally_snapshot_marks(
						    &recording->current)[id]
						    .peak);
	}
	return most;
}
