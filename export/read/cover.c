// SPDX-License-Identifier: MIT
/*
 * The option mapped-lags. Such a host counts what it uses at once, but measures
 * what is mapped only now and then. Memory that is in use must be mapped, so
 * where the measure is behind, the use is the better figure.
 */
#include <stdlib.h>

#include "export/read/profile.h"

/* What a space's purposes show that it had mapped at least. */
struct least {
	uint64_t live;
	int64_t high;
	int64_t peak;
};

/* Carries a raised peak on to later snapshots, until peaks are reset. */
struct carried {
	int64_t own; /* the host's */
	int64_t shown;
};

struct space {
	struct least least;
	struct carried peak;
};

static void add_purpose(struct least *least, const struct htally_snapshot *snap,
			uint32_t id)
{
	const union htally_marks *marks = &htally_snapshot_marks(snap)[id];
	const int64_t live = htally_snapshot_live(snap, id);

	least->live += (uint64_t)MAX_OF(live, 0);
	least->live = MIN_OF(least->live, (uint64_t)INT64_MAX);
	/* Those of different purposes need not coincide, so they don't add. */
	least->high = MAX_OF(least->high, marks->high);
	least->peak = MAX_OF(least->peak, marks->peak);
}

static void raise_space(struct space *space, const struct htally_snapshot *snap,
			uint32_t id)
{
	union htally_marks *marks = &htally_snapshot_marks(snap)[id];
	const struct least *least = &space->least;
	const int64_t live = htally_snapshot_live(snap, id);
	const int64_t used = (int64_t)least->live;
	const uint64_t lack = used > live ? least->live - (uint64_t)live : 0;
	struct carried *peak = &space->peak;

	htally_snapshot_added(snap)[id].units += lack;
	if (snap->notes)
		snap->notes[id].assumed = lack;
	marks->high = MAX_OF(marks->high, MAX_OF(least->high, used));
	if (marks->peak < peak->own)
		peak->shown = 0;
	peak->own = marks->peak;
	peak->shown = MAX_OF(peak->shown, MAX_OF(least->peak, used));
	marks->peak = MAX_OF(marks->peak, peak->shown);
}

static void cover(struct space *spaces, const struct htally_snapshot *snap)
{
	for (uint32_t id = 0; id < snap->count; id++) {
		const struct htally_name *name = &snap->names[id];

		if (name->kind == HTALLY_ROW_MAPPED)
			spaces[id].least = (struct least){ 0 };
		if (name->kind == HTALLY_ROW_PURPOSE)
			add_purpose(&spaces[name->space].least, snap, id);
	}
	/* A space that has never counted a map doesn't measure that at all. */
	for (uint32_t id = 0; id < snap->count; id++)
		if (snap->names[id].kind == HTALLY_ROW_MAPPED &&
		    htally_snapshot_added(snap)[id].calls)
			raise_space(&spaces[id], snap, id);
}

/* A moment may also have caught a sum that no snapshot did. */
static void cover_moment(const struct htally_recording *recording,
			 struct space *spaces, struct htally_moment *moment,
			 bool since_reset)
{
	const struct htally_snapshot *now = &recording->current;
	const uint32_t count = MIN_OF(moment->names, now->count);

	for (uint32_t id = 0; id < count; id++) {
		const struct htally_name *name = &now->names[id];
		uint64_t *sum = &spaces[name->space].least.live;

		if (name->kind == HTALLY_ROW_MAPPED)
			*sum = 0;
		if (name->kind == HTALLY_ROW_PURPOSE)
			*sum = MIN_OF(
				*sum + (uint64_t)MAX_OF(moment->live[id], 0),
				(uint64_t)INT64_MAX);
	}
	for (uint32_t id = 0; id < count; id++) {
		const int64_t used = (int64_t)spaces[id].least.live;
		int64_t *peak = &htally_snapshot_marks(now)[id].peak;

		if (now->names[id].kind != HTALLY_ROW_MAPPED ||
		    !htally_snapshot_added(now)[id].calls)
			continue;
		moment->live[id] = MAX_OF(moment->live[id], used);
		if (since_reset)
			*peak = MAX_OF(*peak, used);
	}
}

int htally_cover_use(struct htally_recording *recording,
		     const struct htally_input *in)
{
	const struct htally_loaded_profile *profile = recording->profile;
	struct space *spaces;

	if (!(recording->host_section.flags & HTALLY_HOST_MAPPED_LAGS))
		return 0;
	spaces = calloc(recording->name_count + 1, sizeof(*spaces));
	if (!spaces)
		return htally_input_no_memory(in);
	for (size_t i = 0; i < recording->history_count; i++)
		cover(spaces, &recording->history[i]);
	cover(spaces, &recording->current);
	for (size_t i = 0; profile && i < profile->moment_count; i++)
		cover_moment(recording, spaces, profile->moments[i], false);
	if (profile && profile->peak)
		cover_moment(recording, spaces, profile->peak, true);
	free(spaces);
	return 0;
}
