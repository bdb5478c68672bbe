// SPDX-License-Identifier: MIT
#include "tools/profile/past.h"

#include <string.h>

#include "tools/util/cli.h"
#include "tools/util/human.h"

struct point point_of_moment(const struct htally_moment *moment)
{
	return (struct point){ .ns = moment->time_ns, .moment = moment };
}

struct point point_of_snapshot(const struct htally_snapshot *snap)
{
	return (struct point){
		.ns = htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS),
		.snap = snap,
	};
}

int64_t point_units(const struct point *point, uint32_t id)
{
	if (point->moment)
		return id < point->moment->names ? point->moment->live[id] : 0;
	return id < point->snap->count ? htally_snapshot_live(point->snap, id) :
					 0;
}

double point_bytes(const struct htally_recording *recording,
		   const struct point *point, uint32_t id)
{
	return (double)point_units(point, id) *
	       (double)recording->names[id].unit_bytes;
}

static int by_time(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	return (a->ns > b->ns) - (a->ns < b->ns);
}

void past_read(struct past *past, const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;
	struct point now = point_of_snapshot(&recording->current);
	struct point *points =
		cli_resize(NULL, recording->history_count + HTALLY_MOMENTS + 2,
			   sizeof(*points));
	size_t count = 0;

	for (size_t i = 0; i < recording->history_count; i++)
		points[count++] = point_of_snapshot(&recording->history[i]);
	for (size_t i = 0; profile && i < profile->moment_count; i++)
		points[count++] = point_of_moment(profile->moments[i]);
	if (profile && profile->peak)
		points[count++] = point_of_moment(profile->peak);
	qsort(points, count, sizeof(*points), by_time);
	if (count)
		now.ns = MAX_OF(now.ns, points[count - 1].ns);
	points[count++] = now;
	*past = (struct past){ recording, points, count };
}

void past_free(struct past *past)
{
	free(past->points);
}

bool past_has_holders(const struct past *past, size_t index)
{
	const struct htally_loaded_profile *profile = past->recording->profile;
	const struct htally_moment *moment = past->points[index].moment;

	return profile &&
	       (moment ? moment != profile->peak : index + 1 == past->count);
}

uint64_t past_time(const char *option, const char *text)
{
	return !strcmp(text, "0") || !strcmp(text, "0s") ?
		       0 :
		       cli_time(option, text);
}

/* Before its first snapshot, a run has nothing: take that one. */
static struct point snapshot_at(const struct htally_recording *recording,
				uint64_t ns)
{
	struct point point = point_of_snapshot(&recording->current);

	for (size_t i = recording->history_count; point.ns > ns && i--;)
		point = point_of_snapshot(&recording->history[i]);
	return point;
}

int past_too_late(const char *name, uint64_t ns, uint64_t end_ns)
{
	/* We print times with two digits, and those should be accepted. */
	if (ns <= end_ns + end_ns / 20)
		return 0;
	return cli_fail("%s: %s is past the end of the recording, at %s", name,
			human_time(ns).text, human_time(end_ns).text);
}

const struct htally_moment *
past_moment_at(const struct htally_recording *recording, uint64_t ns)
{
	const struct htally_loaded_profile *profile = recording->profile;
	size_t i;

	if (!profile || !profile->moment_count)
		return NULL;
	for (i = profile->moment_count - 1;
	     i && profile->moments[i]->time_ns > ns;)
		i--;
	return profile->moments[i];
}

int past_find(const struct target *target, uint64_t ns, bool moments,
	      struct point *out)
{
	const struct htally_loaded_profile *profile =
		target->recording->profile;
	const struct point now = point_of_snapshot(&target->recording->current);
	const struct htally_moment *moment =
		past_moment_at(target->recording, ns);

	if (past_too_late(target->path, ns, now.ns))
		return EXIT_FAILURE;
	if (!moments || ns >= now.ns) {
		*out = snapshot_at(target->recording, ns);
		return 0;
	}
	if (!moment)
		return cli_fail("%s has no holders from before its end: %s",
				target->path,
				profile && !profile->watched ?
					"an earlier heaptally made it" :
					"it took no allocation samples");
	*out = point_of_moment(moment);
	return 0;
}
