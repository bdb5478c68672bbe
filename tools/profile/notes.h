/* SPDX-License-Identifier: MIT */
/* What every view of a profile must say beside its figures. */
#ifndef HTALLY_TOOLS_PROFILE_NOTES_H
#define HTALLY_TOOLS_PROFILE_NOTES_H

#include <heaptally/profile.h>

#include "export/format/losses.h"
#include "tools/profile/holders.h"
#include "tools/target/target.h"
#include "tools/util/human.h"

/* Returns 0 if @target has a heap profile, or says how to get one and 1. */
int profile_required(const struct target *target);

/* One line for each way in which the profile is empty, coarse or incomplete. */
struct profile_notes {
	size_t count;
	char lines[1 + HTALLY_STATS][192];
};

struct profile_words {
	char text[576];
};

/* ", one in 512 KiB", with the distance in force if the budget has widened it. */
struct profile_words profile_distance(const struct htally_snapshot *snap);
/*
 * What @holders were scaled to, how much of RSS that is, and whether they have
 * garbage. The last sentence has no stop.
 */
struct profile_words profile_coverage(const struct htally_recording *recording,
				      const struct holders *holders);

/* As a size or a count, whichever the loss is. */
struct human profile_loss_amount(const struct htally_loss *loss,
				 uint64_t amount);

void profile_notes_read(struct profile_notes *notes,
			const struct htally_recording *recording);
/* On standard error, under the recording's name. */
void profile_notes_say(const struct target *target);
/* A sentence, less its stop, that gives a host's reason. To be freed. */
char *profile_bias_words(const char *bias);
/* That on standard error, under @name; nothing if @bias is NULL. */
void profile_bias_say(const char *name, const char *bias);
/* Names the other views if @view is empty because all was freed. */
void profile_note_all_freed(const struct target *target, enum htally_view view);

#endif
