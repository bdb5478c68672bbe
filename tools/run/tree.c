// SPDX-License-Identifier: MIT
/*
 * The recordings and the processes of a run. With --children each recording has
 * the run's id as its group, so neither names nor times need be trusted.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "tools/run/run.h"
#include "tools/target/names.h"
#include "tools/target/proc.h"

#define PREVIOUS HTALLY_RECORD_PREVIOUS_SUFFIX

/* How a child's file begins: "a." for a.htr. */
bool run_may_be_childs(const struct run *run, const char *leaf)
{
	const char *root;
	size_t len;

	if (run->folder)
		return named_as_recording(leaf);
	root = run->leaf ?: basename(run->record);
	len = strlen(root);
	if (ends_with(root, HTALLY_RECORD_SUFFIX))
		len -= strlen(HTALLY_RECORD_SUFFIX);
	return !strncmp(leaf, root, len) && leaf[len] == '.' &&
	       leaf[len + 1] >= '0' && leaf[len + 1] <= '9';
}

static bool is_of_tree(const struct run *run, const char *leaf)
{
	return run_may_be_childs(run, leaf) ||
	       !strcmp(leaf, basename(run->record));
}

static bool is_published(const struct run *run __attribute__((unused)),
			 const char *leaf)
{
	return !named_as_draft(leaf);
}

static int by_age(const void *left, const void *right)
{
	const uint64_t a = target_host(left)->started_ns;
	const uint64_t b = target_host(right)->started_ns;

	return (a > b) - (a < b);
}

/* The recordings in the run's folder whose names @wanted accepts. */
static void list(const struct run *run, struct targets *found,
		 bool (*wanted)(const struct run *run, const char *leaf))
{
	const int fd = openat(run->dir, ".", O_RDONLY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	struct target target;

	*found = (struct targets){ 0 };
	if (!dir)
		return;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	while ((entry = readdir(dir))) {
		if (!wanted(run, entry->d_name) ||
		    !run_open_leaf(run, entry->d_name, &target))
			continue;
		/* There may be more of them than descriptors. */
		close(target.fd);
		target.fd = -1;
		found->items = cli_grow(found->items, found->count,
					sizeof(*found->items));
		found->items[found->count++] = target;
	}
	closedir(dir);
	if (found->count)
		qsort(found->items, found->count, sizeof(target), by_age);
}

void run_find_tree(const struct run *run, struct targets *found)
{
	size_t kept = 0;

	list(run, found, is_of_tree);
	for (size_t i = 0; i < found->count; i++) {
		struct target *target = &found->items[i];

		if (run->children ? target_host(target)->group == run->pass.id :
				    run_is_root(run, target))
			found->items[kept++] = *target;
		else
			target_close(target);
	}
	found->count = kept;
}

static char *path_of(int fd)
{
	char *link = cli_format("/proc/self/fd/%d", fd);
	char *path = realpath(link, NULL);

	free(link);
	return path;
}

/* Takes @path over. */
static bool try_record(struct run *run, char *path)
{
	char *before = run->record;
	struct target target;
	bool found;

	run->record = path;
	found = path && run_open_record(run, &target, 0);
	if (found)
		target_close(&target);
	else
		run->record = before;
	free(found ? before : path);
	return found;
}

/* A short command may have renamed it, or its folder, before we first looked. */
bool run_find_renamed(struct run *run)
{
	const uint64_t namespace = proc_namespace(0);
	struct targets all;
	bool found = false;
	char *home;

	if (run->held >= 0 && try_record(run, path_of(run->held)))
		return true;
	home = path_of(run->dir);
	if (!home)
		return false;
	list(run, &all, is_published);
	for (size_t i = 0; !found && i < all.count; i++) {
		const struct target *target = &all.items[i];

		found = run_is_root(run, target) &&
			target_host(target)->started_ns >= run->started_ns &&
			target->recording->host_section.identity
					.pid_namespace == namespace &&
			try_record(run, cli_format("%s/%s", home,
						   basename(target->path)));
	}
	targets_free(&all);
	free(home);
	return found;
}

bool run_move_aside(const struct run *run, const char *from, const char *to)
{
	struct target older;

	if (run_open_leaf(run, to, &older)) {
		if (target_host(&older)->state != HTALLY_HOST_LIVE)
			unlinkat(run->dir, to, 0);
		target_close(&older);
	}
	return !htally_move_to_new(run->dir, from, to);
}

/* Whether it has the name that we would give its host, with or without PREVIOUS. */
static bool is_named_by_us(const struct run *run, const struct target *target)
{
	const struct launch launch = {
		.record = run->folder ? "" : run->leaf,
		.children = run->folder ? LAUNCH_CHILDREN_NAMED :
					  LAUNCH_CHILDREN_BESIDE,
	};
	char *leaf = cli_format("%s", basename(target->path));
	const char *dash = strrchr(leaf, '-');
	char *name = cli_format("%.*s", dash ? (int)(dash - leaf) : 0, leaf);
	char ours[NAME_MAX + 1];
	bool is = false;

	if (ends_with(leaf, PREVIOUS))
		leaf[strlen(leaf) - strlen(PREVIOUS)] = '\0';
	/* Any number after a dot may be the serial, and the start stands for none. */
	for (const char *dot = leaf; dot && !is; dot = strchr(dot + 1, '.'))
		is = launch_child_name(
			     ours, &launch, name, target->pid,
			     dot == leaf ?
				     1 :
				     (uint32_t)strtoul(dot + 1, NULL, 10)) &&
		     !strcmp(ours, leaf);
	free(name);
	free(leaf);
	return is;
}

/* A run without --children sets no group, and nor did the first release. */
static bool is_earlier(const struct run *run, const struct target *target)
{
	return (target_host(target)->group || !run->folder) &&
	       is_named_by_us(run, target);
}

/* Leaves in @groups, which has room for all, those that still have a live host. */
static size_t find_busy(const struct targets *all, uint64_t *groups)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++)
		if (target_host(&all->items[i])->state == HTALLY_HOST_LIVE)
			groups[count++] = target_host(&all->items[i])->group;
	return count;
}

static bool is_among(uint64_t group, const uint64_t *groups, size_t count)
{
	while (count && groups[count - 1] != group)
		count--;
	return count;
}

static bool was_of_tree(const struct run *run, const char *leaf)
{
	return run_may_be_childs(run, leaf) ||
	       (run->leaf && !strcmp(leaf, run->leaf));
}

/* Those that were set aside before, but for the evidence of a kill. */
static void remove_older(const struct run *run, const struct targets *all)
{
	for (size_t i = 0; i < all->count; i++) {
		const struct target *target = &all->items[i];
		const struct htally_host *host = target_host(target);

		if (ends_with(target->path, PREVIOUS) && host->group &&
		    is_named_by_us(run, target) &&
		    host->state == HTALLY_HOST_EXITED)
			unlinkat(run->dir, basename(target->path), 0);
	}
}

static void note_earlier(const struct run *run, size_t moved, size_t left)
{
	if (moved && run->folder && !run->quiet)
		cli_note(
			"%zu recording%s of an earlier run now end%s in " PREVIOUS,
			moved, moved > 1 ? "s" : "", moved > 1 ? "" : "s");
	if (left)
		cli_note(
			"%zu recording%s of another run stay%s %s %s; to keep runs apart, choose another -o",
			left, left > 1 ? "s" : "", left > 1 ? "" : "s",
			run->folder ? "in" : "beside", run->output);
}

void run_set_earlier_aside(const struct run *run)
{
	size_t moved = 0, left = 0, busy_count;
	struct targets all;
	uint64_t *busy;

	if (!run->folder && !run->leaf)
		return;
	list(run, &all, was_of_tree);
	busy = cli_resize(NULL, all.count + 1, sizeof(*busy));
	busy_count = find_busy(&all, busy);
	for (size_t i = 0; i < all.count; i++) {
		const struct target *target = &all.items[i];
		const char *leaf = basename(target->path);
		char *to;

		if (ends_with(leaf, PREVIOUS) || !run_may_be_childs(run, leaf))
			continue;
		if (!is_earlier(run, target) ||
		    is_among(target_host(target)->group, busy, busy_count)) {
			left += run->folder || is_earlier(run, target);
			continue;
		}
		if (!moved)
			remove_older(run, &all);
		to = cli_format("%s" PREVIOUS, leaf);
		if (run_move_aside(run, leaf, to))
			moved++;
		else
			left++;
		free(to);
	}
	note_earlier(run, moved, left);
	free(busy);
	targets_free(&all);
}

struct member {
	uint64_t group;
	bool is;
};

static void check_mapped(const char *path, pid_t pid __attribute__((unused)),
			 void *arg)
{
	struct member *member = arg;
	struct htally_recording *recording;

	if (htally_recording_open(path, 0, &recording, NULL, 0))
		return;
	member->is |= htally_recording_host(recording)->group == member->group;
	htally_recording_close(recording);
}

static bool has_our_environment(const struct run *run, pid_t pid)
{
	char *path = cli_format("/proc/%d/environ", pid);
	char *id = cli_format(LAUNCH_HEX, run->pass.id);
	FILE *file = fopen(path, "re");
	char *entry = NULL;
	bool has = false;
	size_t size = 0;

	while (file && !has && getdelim(&entry, &size, '\0', file) > 0)
		has = starts_with(entry, LAUNCH_STATE "=") && strstr(entry, id);
	if (file)
		fclose(file);
	free(entry);
	free(id);
	free(path);
	return has;
}

/* A child may have no recording yet; or a title where its environment was. */
static bool is_member(const struct run *run, pid_t pid)
{
	struct member member = { run->pass.id, has_our_environment(run, pid) };

	if (!member.is)
		proc_shared_files(pid, check_mapped, &member);
	return member.is;
}

size_t run_count_survivors(const struct run *run, pid_t *one)
{
	DIR *dir = opendir("/proc");
	const struct dirent *entry;
	size_t count = 0;

	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	while (dir && (entry = readdir(dir))) {
		const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid && proc_start_ticks(pid) >= run->started_ticks &&
		    is_member(run, pid) && !count++)
			*one = pid;
	}
	if (dir)
		closedir(dir);
	return count;
}

bool run_note_children(const struct run *run, const struct target *root)
{
	const bool had = root && root->recording->host_section.flags &
					 HTALLY_HOST_HAD_CHILD;
	const char *first;
	const size_t passed_over = run_passed_over(&first);

	if (passed_over == 1)
		cli_note("one child could not be recorded: %s", first);
	else if (passed_over)
		cli_note("%zu children could not be recorded; the first: %s",
			 passed_over, first);
	if (had && !run->children)
		cli_note(
			"%s started other processes, which were not recorded; if they do its work, as a daemon's do, add --children",
			target_host(root)->name);
	if (run->survivors == 1)
		cli_note(
			"one of its children still runs, and goes on recording");
	else if (run->survivors)
		cli_note("%zu of its children still run, and go on recording",
			 run->survivors);
	return had || run->survivors;
}
