// SPDX-License-Identifier: MIT
/*
 * What a tree of processes takes of its disk. Each child looks at the free space
 * itself, so the limit holds even when we are gone; one that is refused tells
 * the desk. And the recordings of children that have ended are trimmed.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/run/run.h"
#include "tools/util/human.h"

/* Of a large disk we leave this part free, or so many bytes if that is more. */
#define KEEP_PART 20
#define KEEP_BYTES (UINT64_C(1) << 30)
/* But children may always have this part of what was free at the start. */
#define OWN_PART 4

/* A sweep holds signals and the desk up no longer, and rests so many times as long. */
#define SWEEP_NS (NS_PER_S / 25)
#define REST_FACTOR 5
#define SMALL_BYTES (256 << 10)

static struct {
	uint64_t keep_free;
	size_t count;
	bool said;
} refusals;

static struct {
	DIR *dir;
	uint64_t next_ns;
} sweep;

static uint64_t default_keep_free(int dir)
{
	struct statvfs disk;
	uint64_t size, left;

	if (fstatvfs(dir, &disk) || !disk.f_blocks)
		return HTALLY_OFF;
	size = (uint64_t)disk.f_blocks * disk.f_frsize;
	left = (uint64_t)disk.f_bavail * disk.f_frsize;
	left -= left / OWN_PART;
	return MAX_OF(MIN_OF(MAX_OF(size / KEEP_PART, KEEP_BYTES), left), 1);
}

static void remove_old_mark(const struct run *run)
{
	char *leaf = cli_format("%s" LAUNCH_NO_ROOM_SUFFIX, run->leaf);
	struct stat info;

	if (!fstatat(run->dir, leaf, &info, AT_SYMLINK_NOFOLLOW) &&
	    S_ISREG(info.st_mode) && !info.st_size)
		unlinkat(run->dir, leaf, 0);
	free(leaf);
}

void run_plan_disk(struct run *run)
{
	char *given = run->options;

	if (!run->children)
		return;
	if (run->leaf)
		remove_old_mark(run);
	refusals.keep_free = run->keep_free ?: default_keep_free(run->dir);
	if (run->keep_free || refusals.keep_free == HTALLY_OFF)
		return;
	run->options = cli_format("keep-free=%" PRIu64 "%s%s",
				  refusals.keep_free, *given ? "," : "", given);
	free(given);
}

static char *cause(const struct run *run)
{
	if (refusals.keep_free == HTALLY_OFF)
		return cli_format("the disk of %s was full", run->home);
	return cli_format(
		"the disk of %s was short of room, and %s of it are left to the program (-O keep-free)",
		run->home, human_size((double)refusals.keep_free).text);
}

int run_count_refusal(const struct run *run, int change)
{
	char *why;

	if (change > 0 || refusals.count)
		refusals.count += change;
	if (change < 0 || refusals.said)
		return 0;
	refusals.said = true;
	why = cause(run);
	cli_note("new children go unrecorded for now: %s", why);
	free(why);
	return 0;
}

size_t run_unrecorded(const struct run *run, char **why)
{
	*why = refusals.count ? cause(run) : NULL;
	return refusals.count;
}

void run_note_unrecorded(const struct run *run)
{
	char *why;
	const size_t count = run_unrecorded(run, &why);

	if (count)
		cli_note("%zu %s went unrecorded: %s", count,
			 count == 1 ? "child" : "children", why);
	free(why);
}

/* Cheaper than opening it. A host's own file is larger, but for odd options. */
static bool is_small(const struct run *run, const char *leaf)
{
	struct stat info;

	return !fstatat(run->dir, leaf, &info, AT_SYMLINK_NOFOLLOW) &&
	       info.st_size < SMALL_BYTES;
}

static void trim_child(const struct run *run, const char *leaf)
{
	char *path;

	if (!run_may_be_childs(run, leaf) ||
	    !strcmp(leaf, basename(run->record)) || is_small(run, leaf))
		return;
	path = cli_format("%s%s", run->home, leaf);
	run_trim(path, run->pass.id);
	free(path);
}

/* Goes on through the folder until @deadline_ns, or its end. */
static void sweep_until(const struct run *run, uint64_t deadline_ns)
{
	const struct dirent *entry;

	if (!sweep.dir)
		sweep.dir = opendir(run->home);
	if (!sweep.dir)
		return;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	while ((entry = readdir(sweep.dir))) {
		trim_child(run, entry->d_name);
		if (htally_system_ns(CLOCK_MONOTONIC) >= deadline_ns)
			return;
	}
	closedir(sweep.dir);
	sweep.dir = NULL;
}

void run_trim_some(const struct run *run)
{
	const uint64_t start_ns = htally_system_ns(CLOCK_MONOTONIC);

	if (!run->children || start_ns < sweep.next_ns)
		return;
	sweep_until(run, start_ns + SWEEP_NS);
	sweep.next_ns =
		start_ns +
		REST_FACTOR * (htally_system_ns(CLOCK_MONOTONIC) - start_ns);
}

void run_trim_children(const struct run *run)
{
	/* From the start, and closed, since a fork would share its position. */
	if (sweep.dir)
		closedir(sweep.dir);
	sweep.dir = NULL;
	if (run->children)
		sweep_until(run, UINT64_MAX);
}
