// SPDX-License-Identifier: MIT
#include "tools/profile/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tools/util/cli.h"
#include "tools/util/human.h"

int profile_required(const struct target *target)
{
	if (htally_recording_has_profile(target->recording))
		return 0;
	return cli_fail(
		"%s has no heap profile: give the host the option sample-bytes=on",
		target->path);
}

static void __printf(2, 3)
	add(struct profile_notes *notes, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(notes->lines[notes->count++], sizeof(*notes->lines), fmt,
		  args);
	va_end(args);
}

static void add_share(struct profile_notes *notes,
		      const struct htally_snapshot *snap, enum htally_stat stat,
		      const char *what)
{
	const uint64_t count = htally_snapshot_stat(snap, stat);

	if (count)
		add(notes, "%" PRIu64 " of %" PRIu64 " samples %s", count,
		    htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_SAMPLES),
		    what);
}

void profile_notes_read(struct profile_notes *notes,
			const struct htally_recording *recording)
{
	const struct htally_snapshot *snap =
		htally_recording_current(recording);
	const uint64_t untracked =
		htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_UNTRACKED_BYTES);
	const uint64_t names =
		htally_snapshot_stat(snap, HTALLY_STAT_STRINGS_LOST);

	notes->count = 0;
	if (!htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE_BYTES))
		add(notes, "sampling is off (option sample-bytes)");
	else if (!htally_recording_site(recording, 0))
		add(notes,
		    "no allocation has been sampled; a smaller sample-bytes sees more");
	add_share(
		notes, snap, HTALLY_STAT_ALLOC_CUT,
		"have a stack that ends in [cut]: past stack-depth, or not walkable");
	add_share(notes, snap, HTALLY_STAT_ALLOC_OVERFLOWS,
		  "are under [overflow]: raise max-sites or stack-space");
	add_share(notes, snap, HTALLY_STAT_ALLOC_WIDENED,
		  "were drawn at a wider distance, to keep within the budget");
	if (untracked)
		add(notes,
		    "%s is counted as allocated but never as live: raise max-live",
		    human_size((double)untracked).text);
	if (names)
		add(notes, "%" PRIu64 " names were lost: raise string-space",
		    names);
}

void profile_notes_say(const struct target *target)
{
	struct profile_notes notes;

	profile_notes_read(&notes, target->recording);
	for (size_t i = 0; i < notes.count; i++)
		cli_note("%s: %s", target->path, notes.lines[i]);
}

void profile_note_all_freed(const struct target *target, enum htally_view view)
{
	const struct htally_snapshot *snap =
		htally_recording_current(target->recording);

	if (view == HTALLY_VIEW_LIVE &&
	    htally_snapshot_stat(snap, HTALLY_STAT_PROFILE_PEAK_BYTES) &&
	    !htally_snapshot_stat(snap, HTALLY_STAT_PROFILE_LIVE_BYTES))
		cli_note(
			"%s: every sample was freed; try --profile=peak or --profile=allocated",
			target->path);
}
