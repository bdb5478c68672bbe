// SPDX-License-Identifier: MIT
/* Who made a steady rise: the profile's moments say, if their samples are enough. */
#include <math.h>
#include <string.h>

#include "lib/clock.h"
#include "tools/explain/gains.h"
#include "tools/explain/growth.h"
#include "tools/explain/survivors.h"

#define GROWERS_MAX 3

/* Of the moments in a part of the trend, the one nearest its line; or SIZE_MAX. */
static size_t moment_in(const struct evidence *evidence,
			const struct growth *growth, double from, double to)
{
	const struct point *points = evidence->past.points;
	const struct trend *trend = &growth->trend;
	const double start = (double)points[trend->first].ns;
	const double span = (double)points[trend->last].ns - start;
	double least = INFINITY;
	size_t best = SIZE_MAX;

	for (size_t i = 0; i < evidence->past.count; i++) {
		const double at = ((double)points[i].ns - start) / span;
		/* Those nearer the ends have more growth between them. */
		const double cost =
			fabs(trend_offset(trend, &growth->series, i)) +
			trend->gain * MIN_OF(fabs(at), fabs(1 - at)) / 2;

		if ((growth->survivors ?
			     point_has_survivors(&evidence->past, i) :
			     past_has_holders(&evidence->past, i)) &&
		    at >= from && at <= to && cost < least) {
			least = cost;
			best = i;
		}
	}
	return best;
}

static bool is_of(const struct evidence *evidence, const struct holder *holder,
		  int64_t purpose)
{
	const struct htally_name *names = evidence->recording->names;

	return purpose < 0 ||
	       (holder->purpose &&
		!strcmp(holder->purpose, names[purpose].text) &&
		!strcmp(holder->space, names[names[purpose].space].text));
}

static struct finding *add_growth(struct evidence *evidence, double bytes)
{
	/* The shorter the run, the more it takes to tell a leak from its work. */
	const bool brief =
		evidence->past.points[evidence->end].ns < NS_PER_S / 2;
	const double least =
		evidence->used.values[evidence->end] / (brief ? 8 : 200);
	const enum rank rank = bytes < MAX_OF(least, evidence->outside / 10) ?
				       RANK_DETAIL :
				       RANK_LEADING;

	evidence->grows = true;
	return finding_add(evidence->findings, "growth", rank, bytes);
}

static void say_growth(struct finding *finding, const struct evidence *evidence,
		       const struct growth *growth, bool about)
{
	const struct trend *trend = &growth->trend;
	const struct point *points = evidence->past.points;

	finding_say(finding, " kept growing: by %s%s from %s to %s, or %s/s",
		    about ? "about " : "", SIZE(finding->bytes),
		    points[trend->first].ns ? TIME(points[trend->first].ns) :
					      "the start",
		    TIME(points[trend->last].ns),
		    SIZE(trend->rate * finding->bytes / trend->gain));
	if (growth->survivors)
		finding_say(finding, ", in what survived collections");
	if (growth->purpose >= 0 && finding->holder) {
		finding_say(finding, ", in ");
		finding_say_purpose(finding, evidence,
				    (uint32_t)growth->purpose);
	}
	finding_say(finding, ".");
	if (evidence->end + 1 < evidence->past.count && !growth->survivors)
		finding_say(finding, " Most memory was freed at %s.",
			    TIME(points[evidence->end + 1].ns));
}

/*
 * One whose samples are all of one purpose gained no more than that did. If that
 * is much less than @bytes, it has moved on to others, as a buffer that doubles.
 */
static double within_purpose(const struct evidence *evidence,
			     const struct growth *growth,
			     const struct holder *holder, double bytes)
{
	const struct htally_recording *recording = evidence->recording;

	if (growth->survivors)
		return bytes;
	for (uint32_t id = 0; growth->purpose < 0 && id < recording->name_count;
	     id++) {
		struct series series;
		double rise;

		if (recording->names[id].kind != HTALLY_ROW_PURPOSE ||
		    !is_of(evidence, holder, id))
			continue;
		series = series_new(&evidence->past);
		series_add(&series, id, 1);
		rise = series.values[growth->trend.last] -
		       series.values[growth->trend.first];
		series_free(&series);
		return rise > bytes * 0.75 ? MIN_OF(rise, bytes) : bytes;
	}
	return bytes;
}

static void blame_grower(struct evidence *evidence, const struct growth *growth,
			 const struct gain *own, double all, bool alone)
{
	const double gain = growth->trend.gain;
	/* If it may be all that the counters gained, their figure is the better. */
	const bool biased = change_is_biased(own->change);
	const bool whole =
		alone && !biased && own->bytes + 2 * own->margin >= all * 0.99;
	const double bytes = within_purpose(
		evidence, growth, &own->change->holder,
		whole ? gain : gain * MIN_OF(own->bytes / all, 1));
	struct finding *finding = add_growth(evidence, bytes);

	finding_blame(finding, evidence, own->change->holder.site);
	say_growth(finding, evidence, growth,
		   !whole || bytes < gain || !evidence->usage.counted ||
			   growth->survivors);
	if (biased)
		finding_say(finding, " That rests on biased samples.");
	/* Then it is not what the reader came for. */
	if (finding->bytes < evidence->outside / 10) {
		free(finding->holder);
		finding->holder = NULL;
	}
}

static bool rose_in(const struct gains *gains, const struct gain *gain)
{
	for (size_t i = 0; i < gains->changes.count; i++)
		if (gains->changes.items[i].holder.key ==
		    gain->change->holder.key)
			return change_of(&gains->changes.items[i]) > 0;
	return false;
}

/* @points are near the start, the end, and the middle; or the start again. */
static bool blame_growers(struct evidence *evidence,
			  const struct growth *growth, const size_t *points,
			  size_t depth)
{
	double all = growth->series.values[points[1]] -
		     growth->series.values[points[0]];
	const uint32_t by = HOLDERS_BY_LINE |
			    (growth->purpose >= 0 ? HOLDERS_BY_PURPOSE : 0);
	const size_t second_half[] = { points[2], points[1] };
	const struct gain *growers[GROWERS_MAX];
	struct gains gains, later;
	size_t count = 0;
	double sum = 0;

	gains_find(&gains, evidence, points, by, depth, all);
	/* One that gained only at first was loading. */
	gains_find(&later, evidence, second_half, by, depth, all);
	for (size_t i = 0; count < GROWERS_MAX && i < gains.count; i++)
		if (is_of(evidence, &gains.items[i].change->holder,
			  growth->purpose) &&
		    gains.items[i].change->holder.site->collected ==
			    growth->survivors &&
		    rose_in(&later, &gains.items[i]))
			growers[count++] = &gains.items[i];
	/* Where bytes with no sample fell, the stacks gained more than the whole. */
	for (size_t i = 0; growth->survivors && i < count; i++)
		sum += growers[i]->bytes;
	all = MAX_OF(all, sum);
	for (size_t i = 0; i < count; i++)
		blame_grower(evidence, growth, growers[i], all, count == 1);
	gains_free(&gains);
	gains_free(&later);
	return count;
}

/* With no moment to compare, a holder grew if all the others hold too little. */
static bool blame_by_size(struct evidence *evidence,
			  const struct growth *growth)
{
	const struct holders_query query = {
		.heap.view = evidence->end + 1 < evidence->past.count ?
				     HTALLY_VIEW_PEAK :
				     HTALLY_VIEW_LIVE,
		.heap.gross = growth->purpose >= 0,
		.by = HOLDERS_BY_LINE |
		      (growth->purpose >= 0 ? HOLDERS_BY_PURPOSE : 0),
		.depth = BLAME_DEPTH,
	};
	const double all = growth->series.values[growth->trend.last];
	struct holders holders;
	bool found = false;

	holders_find(&holders, &evidence->profile, &query);
	for (size_t i = 0; !found && i < holders.count; i++) {
		const struct holder *holder = &holders.items[i];
		struct finding *finding;

		/* That holds only of samples that the counters take in. */
		found = (growth->purpose >= 0 || holders.heap.scaled) &&
			is_of(evidence, holder, growth->purpose) &&
			site_names_code(holder->site) &&
			!holder->site->collected && !holder->biased &&
			all - holder->low < growth->trend.gain / 2 &&
			growth->trend.gain >= evidence->outside / 10;
		if (!found)
			continue;
		finding = add_growth(evidence,
				     MIN_OF(growth->trend.gain, holder->bytes));
		finding_blame(finding, evidence, holder->site);
		say_growth(finding, evidence, growth, true);
	}
	holders_free(&holders);
	return found;
}

void growers_say_none(struct evidence *evidence, const struct growth *growth)
{
	const struct point *points = evidence->past.points;
	const double gain = growth->trend.gain;
	const double distance =
		(double)evidence_figure(evidence, HTALLY_STAT_SAMPLE_BYTES);
	struct finding *finding = add_growth(evidence, gain);

	if (growth->purpose >= 0)
		finding_say_purpose(finding, evidence,
				    (uint32_t)growth->purpose);
	else
		finding_say(finding, "The heap");
	say_growth(finding, evidence, growth, false);
	finding_say(
		finding,
		evidence->recording->profile ?
			" The samples single out no stack for that." :
			" No heap profile was kept, so no stack can be named.");
	if (!evidence->recording->profile ||
	    !evidence->recording->profile->moment_count ||
	    gain < 100 * distance || !distance)
		finding_say_how_to_sample(finding, evidence, gain / 4);
	else
		finding_say(
			finding, " Next: heaptally diff --from=%s --to=%s %s",
			TIME(points[growth->trend.first].ns),
			TIME(points[growth->trend.last].ns), evidence->operand);
}

bool growers_blame(struct evidence *evidence, struct growth growth)
{
	const size_t first = moment_in(evidence, &growth, 0, 0.4);
	const size_t middle = moment_in(evidence, &growth, 0.25, 0.55);
	const size_t points[] = { first, moment_in(evidence, &growth, 0.6, 1),
				  middle == SIZE_MAX ? first : middle };

	if (growth.purpose >= 0 &&
	    !space_is_sampled(evidence, (uint32_t)growth.purpose))
		growth.purpose = -1;
	/* A leak may come by many paths through one function. */
	if (points[0] != SIZE_MAX && points[1] != SIZE_MAX &&
	    (blame_growers(evidence, &growth, points, BLAME_DEPTH) ||
	     blame_growers(evidence, &growth, points, 1)))
		return true;
	return !growth.survivors && blame_by_size(evidence, &growth);
}
