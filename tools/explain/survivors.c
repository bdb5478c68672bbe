// SPDX-License-Identifier: MIT
#include "tools/explain/survivors.h"

#include "lib/clock.h"
#include "tools/profile/garbage.h"

/* So many collections must each have left more than the one before. */
#define RISES_MIN 3
#define GAIN_MIN (64 << 10)

bool row_is_collected(const struct htally_recording *recording, uint32_t id)
{
	const struct htally_snapshot *now = &recording->current;

	/* So does one that lives in such a row, as a JVM's pools do. */
	for (; id < now->count; id = htally_snapshot_outer_id(now, id, 0))
		if (htally_purpose_collected(recording, id + 1))
			return true;
	return false;
}

static struct heap_query query_at(const struct past *past, size_t index)
{
	return (struct heap_query){ .view = VIEW_HELD,
				    .moment = past->points[index].moment };
}

/* As a moment's epoch: the collection plus 1, or 0. */
static uint64_t mark_at(const struct past *past, size_t index)
{
	const struct heap_query query = query_at(past, index);

	if (!past_has_holders(past, index) ||
	    heap_view(past->recording, &query) != HTALLY_VIEW_SURVIVED)
		return 0;
	return (query.moment ?: past->recording->profile->survivors.counters)
		->epoch;
}

bool point_has_survivors(const struct past *past, size_t index)
{
	const uint64_t mark = mark_at(past, index);

	/* A host that reports no collections gives all its marks one number. */
	while (mark > 1 && index--)
		if (past_has_holders(past, index))
			return mark_at(past, index) != mark;
	return mark;
}

struct series survivors_series(const struct past *past)
{
	const struct series series = series_new(past);
	double bytes = 0;

	for (size_t i = 0; i < past->count; i++) {
		const struct heap_query query = query_at(past, i);
		struct heap heap;

		if (point_has_survivors(past, i)) {
			heap_read(&heap, past->recording, &query);
			bytes = heap_collected(&heap);
			heap_free(&heap);
		}
		series.values[i] = bytes;
	}
	return series;
}

static double time_of(const struct series *series, size_t index)
{
	return (double)series->past->points[index].ns;
}

/* As for any trend, one step is a load, and a rise that has died away is a cache. */
static bool rises_at_each(const struct series *series,
			  const struct trend *trend)
{
	const double *values = series->values;
	const double end = time_of(series, trend->last);
	const double span = end - time_of(series, trend->first);
	size_t before = trend->first, rises = 0;
	double late = 0;

	for (size_t i = before + 1; i <= trend->last; i++) {
		const double step = values[i] - values[before];
		const double ns = time_of(series, i) - time_of(series, before);

		if (!point_has_survivors(series->past, i))
			continue;
		if (step < -trend->gain / 8 ||
		    step > trend->gain * MAX_OF(0.55, 1.25 * ns / span))
			return false;
		rises += step > trend->gain / 16;
		late += time_of(series, i) > end - span / 3 ? step : 0;
		before = i;
	}
	return rises >= RISES_MIN && late >= trend->gain / 5;
}

struct trend survivors_trend(const struct series *series, size_t last)
{
	struct trend trend = { .first = last, .last = last };

	/* Back to the last collection of the run's first quarter. */
	for (size_t i = last;
	     i-- && time_of(series, trend.first) > time_of(series, last) / 4;)
		if (point_has_survivors(series->past, i))
			trend.first = i;
	trend.gain = series->values[last] - series->values[trend.first];
	if (trend.gain < GAIN_MIN ||
	    time_of(series, last) <= time_of(series, trend.first) ||
	    !rises_at_each(series, &trend))
		return (struct trend){ 0 };
	trend.rate = trend.gain * NS_PER_S /
		     (time_of(series, last) - time_of(series, trend.first));
	return trend;
}
