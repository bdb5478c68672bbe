/* SPDX-License-Identifier: MIT */
/* The counters through a run: its snapshots and its profile's moments, as one. */
#ifndef HTALLY_TOOLS_PROFILE_PAST_H
#define HTALLY_TOOLS_PROFILE_PAST_H

#include "export/read/profile.h"
#include "tools/target/target.h"

/* One of the two is set. What it shows stands until the next point. */
struct point {
	uint64_t ns;
	const struct htally_snapshot *snap;
	const struct htally_moment *moment;
};

struct past {
	const struct htally_recording *recording;
	struct point *points; /* oldest first; the last is the present */
	size_t count;
};

void past_read(struct past *past, const struct htally_recording *recording);
void past_free(struct past *past);
/* True of the present and of moments, but for the peak's, which has only counters. */
bool past_has_holders(const struct past *past, size_t index);

struct point point_of_moment(const struct htally_moment *moment);
struct point point_of_snapshot(const struct htally_snapshot *snap);
/* A row's live units, by its id; 0 if it is newer than @point. */
int64_t point_units(const struct point *point, uint32_t id);
double point_bytes(const struct htally_recording *recording,
		   const struct point *point, uint32_t id);

/* A time on the command line. Unlike cli_time(), it may be 0. */
uint64_t past_time(const char *option, const char *text);
/* Returns 0, or says that @ns lies after the end of @name and returns 1. */
int past_too_late(const char *name, uint64_t ns, uint64_t end_ns);
/* The last at or before @ns, or else the first. NULL if there are none. */
const struct htally_moment *
past_moment_at(const struct htally_recording *recording, uint64_t ns);
/*
 * The last moment, or with @moments false the last snapshot, at or before @ns.
 * Returns 0, or says why there is none and returns 1.
 */
int past_find(const struct target *target, uint64_t ns, bool moments,
	      struct point *out);

#endif
