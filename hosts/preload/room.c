// SPDX-License-Identifier: MIT
/*
 * Keeping the recording's reserved room ahead of what is written to it, and
 * doing without a recording when the disk is short.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <heaptally/recording.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* As many as the library walks stacks for at once. */
#define SAMPLES_AT_ONCE 64
/* A runtime's samples bring names too, and may come several to a poll. */
#define SAMPLES_PER_POLL 256

static bool refused;

void preload_reserve_sample(void)
{
	htally_reserve(preload_latest, SAMPLES_AT_ONCE, 0);
}

void preload_reserve(void)
{
	if (preload_host.reserves)
		htally_reserve(preload_latest, 0, 0);
	else /* Any number of collections may pass without a poll. */
		htally_reserve(preload_latest, SAMPLES_PER_POLL, UINT32_MAX);
}

static bool is_child(void)
{
	return !preload_launch.root && *preload_launch.record;
}

/* The root has only one file, so keep-free is for its children. */
void preload_room_choose(struct htally_opts *opts)
{
	static uint64_t keep_free;

	if (!keep_free) {
		keep_free = opts->keep_free ? opts->keep_free : HTALLY_OFF;
		/* A recorder with no file was refused, and counted, before exec. */
		refused = is_child() && preload_launch.recorder == getpid() &&
			  !*preload_launch.previous;
	}
	opts->keep_free = preload_launch.root && preload_launch.children ?
				  HTALLY_OFF :
				  keep_free;
}

/* Of a daemon's children, only the one that makes the file speaks. */
static void say_once(void)
{
	static char path[HTALLY_PATH_SIZE];

	if ((size_t)snprintf(path, sizeof(path), "%s" LAUNCH_NO_ROOM_SUFFIX,
			     preload_launch.record) < sizeof(path) &&
	    !mknod(path, S_IFREG | 0600, 0))
		preload_warn(
			"new children go unrecorded for now: the disk of %s is short of room",
			preload_launch.record);
}

static void report(enum launch_errand errand)
{
	struct launch_request request = { .errand = errand };
	struct launch_answer answer;

	if (preload_ask(&request, &answer, NULL) && errand == LAUNCH_NO_ROOM)
		say_once();
}

bool preload_room_refused(int err)
{
	const bool before = refused;

	refused = (err == -ENOSPC || err == -EDQUOT) && is_child();
	if (refused != before)
		report(refused ? LAUNCH_NO_ROOM : LAUNCH_FOUND_ROOM);
	if (refused)
		preload_launch.recorder = getpid();
	return refused;
}

/* It has no counts to start from, even if there is room by now. */
void preload_room_forked(void)
{
	const int saved = errno;

	if (refused) {
		preload_launch.recorder = getpid();
		report(LAUNCH_NO_ROOM);
	}
	errno = saved;
}
