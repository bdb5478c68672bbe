/* SPDX-License-Identifier: MIT */
/* From a TARGET on the command line to a loaded recording. */
#ifndef HTALLY_TOOLS_TARGET_TARGET_H
#define HTALLY_TOOLS_TARGET_TARGET_H

#include <sys/types.h>

#include <heaptally/recording.h>

#include "lib/error.h"

struct target {
	struct htally_recording *recording;
	char *path;
	/* Read-only. It outlasts the file's name; in a list it may be -1. */
	int fd;
	/* As we see it; 0 for a live host in a namespace that hides it, or in a pack. */
	pid_t pid;
	dev_t device;
	ino_t inode;
	/* The pack that it is in, or NULL; and its place there. */
	struct pack *pack;
	size_t member;
};

static inline const struct htally_host *target_host(const struct target *target)
{
	return htally_recording_host(target->recording);
}

/* Its title if it has one, such as "nginx: worker process"; or else its name. */
static inline const char *target_title(const struct target *target)
{
	const struct htally_host *host = target_host(target);

	return *host->title ? host->title : host->name;
}

/* Whether its values can still change. A pack's live host only was so. */
static inline bool target_is_running(const struct target *target)
{
	return target_host(target)->state == HTALLY_HOST_LIVE && !target->pack;
}

/* For a file that is gone. If its host ran, that is no fault: says so. */
bool target_note_vanished(const struct target *target);

bool target_is_pid(const char *word);
/* @path as one word of a shell, that can't pass for an option or an id. */
char *target_operand(const char *path);

/*
 * @load is HTALLY_LOAD_* flags. Both return 0, or say why not and return 1.
 * Reloading reads the same file again, and keeps the old copy on a failure.
 */
int target_open(struct target *target, const char *word, uint32_t load);
int target_reload(struct target *target, uint32_t load);
void target_close(struct target *target);

/*
 * As target_reload(), and target_open() of a recording's own file, in silence:
 * 0 or -errno.
 */
int target_load(struct target *target, uint32_t load,
		const struct htally_error *error);
int target_open_file(struct target *target, const char *path, uint32_t load,
		     const struct htally_error *error);

/* The live bytes of all rows of a kind. */
double target_bytes(const struct target *target, enum htally_row_kind kind);
/* "live", "exited", "killed" or "died"; in a pack, "was live" for the first. */
const char *target_state(const struct target *target);
/* Says so on standard error if the host is gone, or the values are a pack's. */
void target_note_state(const struct target *target);

#endif
