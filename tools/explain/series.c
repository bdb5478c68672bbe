// SPDX-License-Identifier: MIT
#include "tools/explain/series.h"

#include <math.h>
#include <string.h>

#include "lib/clock.h"
#include "tools/util/cli.h"

/* A trend is judged by the least value in each of so many equal stretches. */
#define PARTS 6
#define POINTS_MIN 4
#define GAIN_MIN (64 << 10)
/* A shorter run is all start-up. */
#define RUN_MIN_NS 2e7

struct series series_new(const struct past *past)
{
	double *values = cli_resize(NULL, past->count, sizeof(*values));

	memset(values, 0, past->count * sizeof(*values));
	return (struct series){ past, values };
}

void series_add(const struct series *series, uint32_t id, double sign)
{
	const struct past *past = series->past;

	for (size_t i = 0; i < past->count; i++)
		series->values[i] += sign * point_bytes(past->recording,
							&past->points[i], id);
}

void series_free(const struct series *series)
{
	free(series->values);
}

static double time_of(const struct series *series, size_t index)
{
	return (double)series->past->points[index].ns;
}

/*
 * Spikes and garbage come and go above a leak, so each stretch is given by its
 * floor. One with no point has the value that then stood. Returns the points.
 */
static size_t find_floors(const struct series *series, size_t last,
			  double start, size_t *floors)
{
	const double part = (time_of(series, last) - start) / PARTS;
	size_t next = 0, first;

	while (next < last && time_of(series, next) < start)
		next++;
	first = next;
	for (size_t i = 0; i < PARTS; i++) {
		const size_t from = next;

		floors[i] = next ? next - 1 : 0;
		for (; next <= last &&
		       (i == PARTS - 1 ||
			time_of(series, next) < start + part * (double)(i + 1));
		     next++)
			if (next == from ||
			    series->values[next] < series->values[floors[i]])
				floors[i] = next;
	}
	return next - first;
}

/* One step is a load, and a rise that has died away is a cache that filled. */
static bool is_steady(const double *values, const size_t *floors)
{
	const double gain = values[floors[PARTS - 1]] - values[floors[0]];
	size_t rises = 0;

	for (size_t i = 1; i < PARTS; i++) {
		const double step = values[floors[i]] - values[floors[i - 1]];

		if (step < -gain / 8 || step > gain * 0.55)
			return false;
		rises += step > gain / 50;
	}
	return gain >= GAIN_MIN && rises >= PARTS - 2 &&
	       values[floors[PARTS - 1]] - values[floors[PARTS - 3]] >=
		       gain / 5;
}

double trend_offset(const struct trend *trend, const struct series *series,
		    size_t index)
{
	return series->values[index] - series->values[trend->first] -
	       trend->rate / NS_PER_S *
		       (time_of(series, index) - time_of(series, trend->first));
}

/* Follows the line through two floors both ways, for as long as it holds. */
static struct trend extend(const struct series *series, size_t last,
			   size_t from, size_t to)
{
	const double *values = series->values;
	const double slack = (values[to] - values[from]) / 16;
	const double reach = (time_of(series, to) - time_of(series, from)) / 4;
	const struct trend line = {
		.first = from,
		.rate = (values[to] - values[from]) * NS_PER_S /
			MAX_OF(time_of(series, to) - time_of(series, from), 1),
	};
	struct trend trend = { .first = from, .last = to };

	/* Past a long stretch above it, start-up would only be crossing it. */
	for (size_t i = from;
	     i-- && trend_offset(&line, series, i) >= -slack &&
	     time_of(series, trend.first) - time_of(series, i) < reach;)
		if (trend_offset(&line, series, i) <= slack)
			trend.first = i;
	for (size_t i = to; i <= last; i++)
		if (fabs(trend_offset(&line, series, i)) <= 2 * slack &&
		    values[i] >= values[to])
			trend.last = i;
	trend.gain = values[trend.last] - values[trend.first];
	trend.rate = trend.gain * NS_PER_S /
		     MAX_OF(time_of(series, trend.last) -
				    time_of(series, trend.first),
			    1);
	return trend;
}

/* Start-up may take a good part of a run, and a leak may begin late. */
struct trend series_trend(const struct series *series, size_t last)
{
	static const double starts[] = { 1.0 / 4, 5.0 / 8, 13.0 / 16 };
	size_t floors[PARTS];

	if (time_of(series, last) < RUN_MIN_NS)
		return (struct trend){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (find_floors(series, last, starts[i] * time_of(series, last),
				floors) >= POINTS_MIN &&
		    is_steady(series->values, floors))
			return extend(series, last, floors[0],
				      floors[PARTS - 1]);
	return (struct trend){ 0 };
}

/* Whether the fall from @top only ends a spike, after which the run goes on. */
static bool goes_on(const struct series *series, size_t top)
{
	const size_t last = series->past->count - 1;
	const double *values = series->values;
	const double end = time_of(series, last);
	double level = values[top];
	size_t foot = top;

	while (foot < last &&
	       values[foot] > values[last] + (values[top] - values[last]) / 8)
		foot++;
	for (size_t i = top; i && time_of(series, i) > end / 2; i--)
		level = MIN_OF(level, values[i - 1]);
	return values[last] >= level / 2 && time_of(series, foot) < 0.95 * end;
}

/* A value stands until the next point, so a fall begins with its first point. */
size_t series_before_fall(const struct series *series)
{
	const size_t last = series->past->count - 1;
	const double *values = series->values;
	size_t top = last;

	for (size_t i = last;
	     i-- && time_of(series, i + 1) >= 0.75 * time_of(series, last);) {
		if (values[i] < values[top] - values[top] / 8)
			break;
		if (values[i] > values[top] + values[top] / 32)
			top = i;
	}
	return values[last] < values[top] / 2 && !goes_on(series, top) ? top :
									 last;
}

size_t series_spikes(const struct series *series, size_t last, double height,
		     struct spike *spikes, size_t room)
{
	const double *values = series->values;
	size_t count = 0;

	for (size_t floor = 0, top = 0, i = 1; i <= last; i++) {
		struct spike spike = { top, top, i };

		if (values[i] > values[top])
			top = i;
		if (values[top] - values[i] < height)
			continue;
		/* It has fallen to a level, and rose from about the same. */
		while (i < last && values[i + 1] < values[i])
			spike.after = ++i;
		while (spike.before > floor &&
		       values[spike.before] > values[i] + height / 8)
			spike.before--;
		if (values[top] - values[spike.before] >= height &&
		    count++ < room)
			spikes[count - 1] = spike;
		floor = top = i;
	}
	return count;
}
