// SPDX-License-Identifier: MIT
/*
 * Findings about steady growth. The counters say whether and by how much. Those
 * of a collected heap rise with its garbage, so there the survivors say.
 */
#include "tools/explain/growth.h"

#include <math.h>
#include <string.h>

#include "tools/explain/survivors.h"

static uint64_t added_by(const struct htally_snapshot *snap)
{
	uint64_t calls = 0;

	for (uint32_t id = 0; id < snap->count; id++)
		if (snap->names[id].kind == HTALLY_ROW_PURPOSE)
			calls += htally_snapshot_added(snap)[id].units;
	return calls + htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_SAMPLES);
}

/* A host that has stopped working has not stopped leaking. */
static size_t last_at_work(const struct evidence *evidence)
{
	const struct point *points = evidence->past.points;
	const double *used = evidence->used.values;
	const size_t end = evidence->end;
	const struct htally_snapshot *later = NULL;
	size_t last = end;

	for (size_t i = end; i && fabs(used[i] - used[end]) <= used[end] / 1000;
	     i--) {
		if (points[i].snap && later &&
		    added_by(later) - added_by(points[i].snap) >
			    added_by(later) / 1000)
			break;
		later = later ? later : points[i].snap;
		last = i;
	}
	/* After a short start, it is the start-up that has ended. */
	return points[last].ns > points[end].ns / 3 ? last : end;
}

/* A cache that is slow to fill looks like a leak, but then works on, level. */
static void find_trend(const struct evidence *evidence, struct growth *growth,
		       size_t last)
{
	const double *values = growth->series.values;
	const struct trend trend = series_trend(&growth->series, last);
	size_t full = last;

	if (trend.gain <= 0)
		return;
	while (full > trend.first &&
	       values[full - 1] >= values[trend.last] - trend.gain / 16)
		full--;
	if (was_start_up(evidence, growth->purpose, full, last, trend.gain))
		growth->filled = trend.gain;
	else
		growth->trend = trend;
}

static struct growth growth_of(const struct evidence *evidence, uint32_t id,
			       size_t last)
{
	struct growth growth = { series_new(&evidence->past), .purpose = id };

	series_add(&growth.series, id, 1);
	find_trend(evidence, &growth, last);
	return growth;
}

/* By how much a row fell steadily. */
static double fall_of(const struct evidence *evidence, uint32_t id, size_t last)
{
	const struct series series = series_new(&evidence->past);
	double fall;

	series_add(&series, id, -1);
	fall = series_trend(&series, last).gain;
	series_free(&series);
	return fall;
}

static void keep_steeper(struct growth *best, const struct growth *other,
			 bool take)
{
	series_free(take ? &best->series : &other->series);
	if (take)
		*best = *other;
}

bool space_is_sampled(const struct evidence *evidence, uint32_t purpose)
{
	const struct htally_name *names = evidence->recording->names;
	const struct htally_site *site;

	for (size_t i = 0;
	     (site = htally_recording_site(evidence->recording, i)); i++)
		if (!strcmp(site->space, names[names[purpose].space].text))
			return true;
	return false;
}

static bool lives_in(const struct htally_snapshot *snap, uint32_t id,
		     uint32_t purpose)
{
	for (; id < snap->count; id = htally_snapshot_outer_id(snap, id, 0))
		for (size_t i = 0; i < HTALLY_OUTERS_MAX; i++)
			if (htally_snapshot_outer_id(snap, id, i) == purpose)
				return true;
	return false;
}

/* Chunks grow because of what is put in them, so that is the better answer. */
static void look_inside(const struct evidence *evidence, struct growth *best,
			size_t last)
{
	const struct htally_snapshot *now = &evidence->recording->current;
	struct growth inner = { series_new(&evidence->past), .purpose = -1 };
	double gain = 0;

	for (uint32_t id = 0; id < now->count; id++) {
		struct growth one;

		if (now->names[id].kind != HTALLY_ROW_PURPOSE ||
		    !lives_in(now, id, (uint32_t)best->purpose) ||
		    !space_is_sampled(evidence, id))
			continue;
		one = growth_of(evidence, id, last);
		gain += one.trend.gain;
		keep_steeper(&inner, &one, one.trend.gain > inner.trend.gain);
	}
	keep_steeper(best, &inner, gain > best->trend.gain / 2);
}

/*
 * Purposes are judged one by one: in the whole, a small leak may be lost, and a
 * cache that is still filling may pass for part of it.
 */
static struct growth find_in_rows(const struct evidence *evidence, size_t last)
{
	const struct htally_recording *recording = evidence->recording;
	/* With no purposes, what is mapped is steadier than the estimates. */
	const uint32_t kind = evidence->usage.counted ? HTALLY_ROW_PURPOSE :
							HTALLY_ROW_MAPPED;
	struct growth best = { series_new(&evidence->past), .purpose = -1 };
	struct growth all = { series_new(&evidence->past), .purpose = -1 };
	double fall = 0, filled = 0;

	for (uint32_t id = 0; id < recording->name_count; id++) {
		const struct htally_name *name = &recording->names[id];
		struct growth one;

		if (name->kind != kind || row_is_collected(recording, id) ||
		    !htally_snapshot_added(&recording->current)[id].units)
			continue;
		fall = MAX_OF(fall, fall_of(evidence, id, last));
		one = growth_of(evidence, id, last);
		filled = MAX_OF(filled, one.filled);
		if (one.trend.gain > 0 &&
		    usage_has(recording, &evidence->usage, id))
			series_add(&all.series, id, 1);
		keep_steeper(&best, &one, one.trend.gain > best.trend.gain);
	}
	find_trend(evidence, &all, last);
	keep_steeper(&best, &all, all.trend.gain > best.trend.gain * 1.1);
	if (kind == HTALLY_ROW_MAPPED)
		best.purpose = -1;
	/* Memory that moves from one purpose to another has not grown. */
	if (fall > best.trend.gain * 0.75)
		best.trend.gain = 0;
	if (best.purpose >= 0 && best.trend.gain > 0)
		look_inside(evidence, &best, last);
	best.filled = filled;
	return best;
}

/* With no counters, its garbage can't be told apart, and nothing is left. */
static void leave_out_collected(const struct evidence *evidence,
				const struct series *whole)
{
	const struct htally_recording *recording = evidence->recording;

	memset(whole->values, 0, evidence->past.count * sizeof(*whole->values));
	for (uint32_t id = 0; id < recording->name_count; id++)
		if (recording->names[id].kind == HTALLY_ROW_PURPOSE &&
		    usage_has(recording, &evidence->usage, id) &&
		    !htally_snapshot_nested(&recording->current, id) &&
		    !row_is_collected(recording, id))
			series_add(whole, id, 1);
}

/* The whole may rise steadily where no purpose does, as when buffers double. */
static struct growth find_steepest(const struct evidence *evidence)
{
	const size_t last = last_at_work(evidence);
	struct growth best = find_in_rows(evidence, last);
	struct growth whole = { series_new(&evidence->past), .purpose = -1 };

	memcpy(whole.series.values, evidence->used.values,
	       evidence->past.count * sizeof(*whole.series.values));
	if (has_garbage(evidence->recording))
		leave_out_collected(evidence, &whole.series);
	find_trend(evidence, &whole, last);
	keep_steeper(&best, &whole,
		     whole.trend.gain >
			     8 * MAX_OF(best.trend.gain, best.filled));
	return best;
}

/* They stand still from the last collection on, and that is no levelling off. */
static void find_in_survivors(struct evidence *evidence)
{
	struct growth growth = { evidence->survivors, .purpose = -1,
				 .survivors = true };
	size_t last = series_before_fall(&growth.series);

	while (last && !point_has_survivors(&evidence->past, last))
		last--;
	find_trend(evidence, &growth, last);
	if (growth.trend.gain <= 0 && growth.filled <= 0)
		growth.trend = survivors_trend(&growth.series, last);
	if (growth.trend.gain > 0)
		growers_blame(evidence, growth);
}

void find_growth(struct evidence *evidence)
{
	const struct growth growth = find_steepest(evidence);

	find_in_survivors(evidence);
	/* Estimates alone wander, and that is no growth. */
	if (growth.trend.gain > 0 && !growers_blame(evidence, growth) &&
	    evidence->usage.counted)
		growers_say_none(evidence, &growth);
	series_free(&growth.series);
}
