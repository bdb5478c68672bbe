// SPDX-License-Identifier: MIT
#include "tools/profile/exact.h"

#include <math.h>
#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/util/cli.h"

/* The most that a host with time to spare lets pass between two looks. */
#define CALM_STRETCH (1 + 1.0 / 32)
#define CALM_BYTES (2.0 * HTALLY_SAMPLE_DEFAULT)

int64_t gauge_id(const struct htally_recording *recording, const char *name)
{
	struct htally_row row;

	if (htally_snapshot_find(&recording->current, HTALLY_ROW_GAUGE, NULL,
				 name, &row))
		return -1;
	return row.id;
}

/* The first release had no flags, so its own adapters are known by their names. */
static uint8_t flags_by_name(const struct htally_recording *recording,
			     uint32_t id)
{
	static const char *const telltales[][2] = {
		{ "file-cache", "memory-cache" }, /* SQLite */
		{ "userdata", "upvalue" },	  /* Lua */
	};
	const struct htally_name *space = &recording->names[id];
	struct htally_row row;

	if (space->unit_bytes != 1)
		return 0;
	if (!strcmp(space->text, "malloc") &&
	    gauge_id(recording, LAUNCH_GAUGE_PEAK_RSS) >= 0)
		return HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_ALLOCATED;
	for (size_t i = 0; i < ARRAY_SIZE(telltales); i++)
		if (!htally_snapshot_find(&recording->current,
					  HTALLY_ROW_PURPOSE, space->text,
					  telltales[i][0], &row) &&
		    !htally_snapshot_find(&recording->current,
					  HTALLY_ROW_PURPOSE, space->text,
					  telltales[i][1], &row))
			return HTALLY_SAMPLED_LIVE;
	return 0;
}

static uint8_t *read_flags(const struct htally_recording *recording)
{
	const struct htally_moments_section *watched =
		recording->profile->watched;
	uint8_t *flags = cli_resize(NULL, recording->name_count + 1, 1);

	for (uint32_t id = 0; id < recording->name_count; id++) {
		if (recording->names[id].kind != HTALLY_ROW_MAPPED)
			flags[id] = 0;
		else if (watched)
			flags[id] =
				id < watched->names ? watched->flags[id] : 0;
		else
			flags[id] = flags_by_name(recording, id);
	}
	return flags;
}

static struct htally_row row_of(const struct exact *exact, uint32_t id)
{
	struct htally_row row;

	htally_snapshot_row(&exact->recording->current, id, &row);
	return row;
}

bool exact_is_inner(const struct exact *exact, uint32_t id)
{
	const struct htally_snapshot *now = &exact->recording->current;
	uint32_t outer = id;

	while ((outer = htally_snapshot_outer_id(now, outer, 0)) < now->count)
		if (exact->flags[now->names[outer].space])
			return htally_snapshot_nested(now, id);
	return false;
}

struct totals {
	double live;
	double added;
};

/* Of the purposes in spaces that have any of @flags, as the host's watch sums. */
static struct totals totals_of(const struct exact *exact,
			       const struct point *point, uint8_t flags)
{
	const struct htally_recording *recording = exact->recording;
	struct totals totals = { 0 };

	for (uint32_t id = 0; id < recording->name_count; id++) {
		const struct htally_name *name = &recording->names[id];

		if (name->kind != HTALLY_ROW_PURPOSE ||
		    !(exact->flags[name->space] & flags) ||
		    exact_is_inner(exact, id))
			continue;
		totals.live += point_bytes(recording, point, id);
		totals.added +=
			(double)htally_snapshot_added(&recording->current)[id]
				.units *
			(double)name->unit_bytes;
	}
	return totals;
}

/* The peaks of the purposes that are sampled, as if they had coincided. */
static double sum_of_peaks(const struct exact *exact)
{
	double peaks = 0;

	for (uint32_t id = 0; id < exact->recording->name_count; id++) {
		const struct htally_name *name = &exact->recording->names[id];

		if (name->kind == HTALLY_ROW_PURPOSE &&
		    exact->flags[name->space] && !exact_is_inner(exact, id))
			peaks += (double)row_of(exact, id).peak *
				 (double)name->unit_bytes;
	}
	return peaks;
}

/* With no counters from the peak, only each purpose's own peak bounds it. */
static void guess_peak(struct exact *exact, double live)
{
	const struct htally_snapshot *now = &exact->recording->current;

	/* It is the present if each purpose is at its own, as after a leak. */
	exact->simultaneous =
		!exact->recording->profile->watched && live > 0 &&
		htally_snapshot_stat(now, HTALLY_STAT_SAMPLE_BYTES) !=
			HTALLY_SAMPLE_ALL &&
		sum_of_peaks(exact) <= live * 1.01;
	if (exact->simultaneous)
		exact->view = HTALLY_VIEW_LIVE;
	else
		exact->point.ns =
			htally_snapshot_stat(now, HTALLY_STAT_PROFILE_PEAK_NS);
}

static void find_peak(struct exact *exact)
{
	const struct htally_loaded_profile *profile = exact->recording->profile;
	const struct point now = exact->point;
	const uint8_t flags =
		totals_of(exact, &now, HTALLY_SAMPLED_LIVE).added ?
			HTALLY_SAMPLED_LIVE :
			UINT8_MAX;
	const struct totals last = totals_of(exact, &now, flags);
	double most, ceiling;

	if (!profile->peak || !last.added) {
		guess_peak(exact, last.live);
		return;
	}
	exact->point = point_of_moment(profile->peak);
	most = totals_of(exact, &exact->point, flags).live;
	/* The heap may have grown since the host last looked. */
	if (last.live > most) {
		most = last.live;
		exact->point = now;
		exact->view = HTALLY_VIEW_LIVE;
	}
	ceiling = MAX_OF((double)profile->watched->ceiling,
			 last.added - (double)profile->watched->removed);
	/* That bound is sure, but useless where much came and went between looks. */
	ceiling = MIN_OF(ceiling,
			 MAX_OF(most, sum_of_peaks(exact)) * CALM_STRETCH +
				 CALM_BYTES);
	if (most > 0 && ceiling > most)
		exact->stretch = ceiling / most;
}

void exact_read(struct exact *exact, const struct htally_recording *recording,
		const struct heap_query *query)
{
	*exact = (struct exact){
		.recording = recording,
		.view = query->moment ? HTALLY_VIEW_LIVE : query->view,
		.point = query->moment ? point_of_moment(query->moment) :
					 point_of_snapshot(&recording->current),
		.simultaneous = true,
		.stretch = 1,
		.flags = read_flags(recording),
	};
	exact->at_peak = exact->view == HTALLY_VIEW_PEAK;
	if (exact->at_peak && query->raw)
		exact->point.ns = htally_snapshot_stat(
			&recording->current, HTALLY_STAT_PROFILE_PEAK_NS);
	else if (exact->at_peak)
		find_peak(exact);
}

void exact_free(struct exact *exact)
{
	free(exact->flags);
}

void exact_rule(const struct exact *exact, uint32_t id, struct pool *pool)
{
	const struct htally_recording *recording = exact->recording;
	const struct htally_name *name = &recording->names[id];
	const uint8_t flags = exact->flags[name->space];
	const double unit = (double)name->unit_bytes;
	const uint64_t added =
		htally_snapshot_added(&recording->current)[id].units;

	*pool = (struct pool){ .rule = POOL_PLAIN };
	if (name->kind != HTALLY_ROW_PURPOSE || !added)
		return;
	/* With no sample here, the holders outside say more than [not sampled]. */
	if (!(flags & HTALLY_SPACE_SEEN) && exact_is_inner(exact, id))
		return;
	if (exact->view == HTALLY_VIEW_ALLOCATED) {
		/* Objects come and go in blocks that stay, so it is no ceiling. */
		if (flags & HTALLY_SAMPLED_ALLOCATED)
			*pool = (struct pool){ POOL_SCALED,
					       .exact = (double)added * unit };
	} else if (!exact->simultaneous) {
		pool->rule = POOL_CAPPED;
		pool->exact =
			(double)htally_snapshot_marks(&recording->current)[id]
				.peak *
			unit;
	} else if (point_units(&exact->point, id) >= 0) {
		pool->rule =
			flags & HTALLY_SAMPLED_LIVE ? POOL_SCALED : POOL_CAPPED;
		pool->exact = point_bytes(recording, &exact->point, id);
		pool->has_gaps = flags & HTALLY_SAMPLED_GAPS;
	}
}

/* Whether each sample is known to lie in a space whose mapped units are counted. */
static bool mapped_covers_samples(const struct exact *exact)
{
	const struct htally_recording *recording = exact->recording;
	const struct htally_loaded_profile *profile = recording->profile;
	const struct htally_cell *added =
		htally_snapshot_added(&recording->current);
	bool sampled_space = false;

	for (uint32_t id = 0; id < recording->name_count; id++)
		sampled_space |= exact->flags[id] & HTALLY_SAMPLED_LIVE &&
				 added[id].units;
	for (size_t i = 0; i < profile->site_count; i++) {
		const uint32_t purpose = profile->sites[i].key.purpose;

		if (purpose ?
			    !added[recording->names[purpose - 1].space].units :
			    !sampled_space)
			return false;
	}
	return sampled_space || profile->site_count;
}

double exact_ceiling(const struct exact *exact)
{
	const struct htally_recording *recording = exact->recording;
	const int64_t peak_rss = gauge_id(recording, LAUNCH_GAUGE_PEAK_RSS);
	double then = 0, most = 0;

	if (exact->view == HTALLY_VIEW_ALLOCATED)
		return INFINITY;
	if (!mapped_covers_samples(exact))
		return peak_rss >= 0 && exact->at_peak &&
				       !exact->simultaneous &&
				       row_of(exact, peak_rss).peak > 0 ?
			       (double)row_of(exact, peak_rss).peak :
			       INFINITY;
	for (uint32_t id = 0; id < recording->name_count; id++) {
		if (recording->names[id].kind != HTALLY_ROW_MAPPED)
			continue;
		then += point_bytes(recording, &exact->point, id);
		most += (double)row_of(exact, id).peak *
			(double)recording->names[id].unit_bytes;
	}
	if (exact->at_peak)
		return most;
	return exact->point.moment ?
		       MIN_OF(then + then / LAUNCH_MAPPED_LAG, most) :
		       MAX_OF(then, 0);
}
