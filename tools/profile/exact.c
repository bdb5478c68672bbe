// SPDX-License-Identifier: MIT
#include "tools/profile/exact.h"

#include <math.h>
#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/profile/pool.h"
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
			HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_COLLECTED :
			UINT8_MAX;
	const struct totals last = totals_of(exact, &now, flags);
	double most, ceiling, swing;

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
	/*
	 * That bound is sure, but useless where much came and went between looks.
	 * A heap hides no more between two than it was seen to move between any.
	 */
	swing = 1024.0 * profile->watched->swing;
	ceiling = MIN_OF(ceiling,
			 MAX_OF(most, sum_of_peaks(exact)) * CALM_STRETCH +
				 CALM_BYTES + swing);
	if (most > 0 && ceiling > most) {
		exact->stretch = ceiling / most;
		exact->part_stretch =
			MIN_OF(exact->stretch, HEAP_STRETCH + swing / most);
	}
}

/* How many purposes of the collected heap have counted anything. */
static uint32_t collected_purposes(const struct htally_recording *recording)
{
	uint32_t count = 0;

	for (uint32_t id = 0; id < recording->name_count; id++)
		count += recording->names[id].kind == HTALLY_ROW_PURPOSE &&
			 htally_snapshot_added(&recording->current)[id].units &&
			 htally_purpose_collected(recording, id + 1) &&
			 !htally_snapshot_nested(&recording->current, id);
	return count;
}

static void find_mark(struct exact *exact, const struct htally_moment *moment)
{
	const struct htally_loaded_survivors *survivors =
		&exact->recording->profile->survivors;

	exact->mark = moment ? NULL : survivors->counters;
	exact->bound = htally_survivors_bound_at(survivors, moment);
	exact->one_collected = collected_purposes(exact->recording) == 1;
}

enum htally_view heap_view(const struct htally_recording *recording,
			   const struct heap_query *query)
{
	const bool marked = htally_recording_survivors(recording);

	if (query->moment)
		return query->moment->epoch && marked ? HTALLY_VIEW_SURVIVED :
							HTALLY_VIEW_LIVE;
	return query->view == HTALLY_VIEW_SURVIVED && !marked ?
		       HTALLY_VIEW_LIVE :
		       query->view;
}

void exact_read(struct exact *exact, const struct htally_recording *recording,
		const struct heap_query *query)
{
	*exact = (struct exact){
		.recording = recording,
		.view = heap_view(recording, query),
		.point = query->moment ? point_of_moment(query->moment) :
					 point_of_snapshot(&recording->current),
		.simultaneous = true,
		.stretch = 1,
		.part_stretch = 1,
		.flags = read_flags(recording),
	};
	if (exact->view == HTALLY_VIEW_SURVIVED)
		find_mark(exact, query->moment);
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

/* What the collector has reserved holds all of its survivors. */
static double reserved_bytes(const struct exact *exact)
{
	if (!exact->bound || !exact->bound->pages)
		return INFINITY;
	return (double)exact->bound->pages *
	       (double)exact->recording->host.gc_page_bytes;
}

/* Its counter has all that is live, so only with nothing newer is it the sum. */
static void rule_survivors(const struct exact *exact, uint32_t id,
			   struct pool *pool)
{
	const struct htally_recording *recording = exact->recording;
	const struct point point =
		exact->mark ? point_of_moment(exact->mark) : exact->point;
	bool alone = false;

	if (point_units(&point, id) < 0)
		return;
	pool->exact = point_bytes(recording, &point, id);
	if (exact->mark) {
		alone = !htally_survivor_find(&recording->profile->survivors,
					      HTALLY_SURVIVOR_YOUNG, id + 1);
	} else if (exact->bound) {
		pool->exact =
			MIN_OF(pool->exact, (double)exact->bound->counted);
		alone = exact->one_collected && !exact->bound->young;
	}
	pool->rule = alone && exact->flags[recording->names[id].space] &
					     HTALLY_SAMPLED_LIVE ?
			     POOL_SCALED :
			     POOL_CAPPED;
}

double exact_survivors_ceiling(const struct exact *exact)
{
	const struct htally_recording *recording = exact->recording;
	const struct htally_loaded_profile *profile = recording->profile;
	const struct htally_cell *added =
		htally_snapshot_added(&recording->current);

	if (!exact->bound)
		return INFINITY;
	for (size_t i = 0; i < profile->site_count; i++) {
		const uint32_t purpose = profile->sites[i].key.purpose;

		if (profile->sites[i].site.collected &&
		    (!purpose || !added[purpose - 1].units))
			return reserved_bytes(exact);
	}
	return (double)exact->bound->counted;
}

void exact_allow_for_young(const struct exact *exact, uint32_t id,
			   struct share *shares, size_t count)
{
	const struct htally_recording *recording = exact->recording;
	const double unseen =
		Z95 * Z95 *
		((double)htally_snapshot_stat(&recording->current,
					      HTALLY_STAT_SAMPLE_BYTES) -
		 HTALLY_SAMPLE_ALL);
	const double all = pool_counted(shares, count);

	if (!exact->bound || unseen <= 0 ||
	    !htally_purpose_collected(recording, id + 1))
		return;
	for (size_t i = 0; all > 0 && i < count; i++)
		shares[i].doubt += shares[i].bytes * MIN_OF(unseen / all, 1);
}

void exact_rule_the_rest(const struct exact *exact, struct pool *pools)
{
	const struct htally_loaded_profile *profile = exact->recording->profile;

	if (isinf(reserved_bytes(exact)))
		return;
	for (size_t i = 0; i < profile->site_count; i++)
		if (!profile->sites[i].site.collected &&
		    pools[profile->sites[i].key.purpose].rule == POOL_PLAIN)
			return;
	pools->rule = POOL_CAPPED;
	pools->exact = reserved_bytes(exact);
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
	} else if (exact->view == HTALLY_VIEW_SURVIVED &&
		   htally_purpose_collected(recording, id + 1)) {
		rule_survivors(exact, id, pool);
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
	}
	pool->has_gaps = flags & HTALLY_SAMPLED_GAPS;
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

/* 0 if it is unknown. */
static double peak_rss(const struct exact *exact)
{
	const int64_t id = gauge_id(exact->recording, LAUNCH_GAUGE_PEAK_RSS);

	return id < 0 ? 0 : MAX_OF((double)row_of(exact, id).peak, 0);
}

static bool mapped_lags(const struct exact *exact)
{
	return exact->recording->host_section.flags & HTALLY_HOST_MAPPED_LAGS;
}

double exact_reach(const struct exact *exact, double ceiling, double counted)
{
	if (!exact->at_peak || !mapped_lags(exact))
		return ceiling;
	return MAX_OF(ceiling, counted > 0 ?
				       counted * exact->part_stretch :
				       ceiling + ceiling / LAUNCH_MAPPED_LAG);
}

double exact_ceiling(const struct exact *exact)
{
	const struct htally_recording *recording = exact->recording;
	double then = 0, most = 0;

	if (exact->view == HTALLY_VIEW_ALLOCATED)
		return INFINITY;
	if (!mapped_covers_samples(exact))
		return exact->at_peak && !exact->simultaneous &&
				       peak_rss(exact) > 0 ?
			       peak_rss(exact) :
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
