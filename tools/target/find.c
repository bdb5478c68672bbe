// SPDX-License-Identifier: MIT
#include "tools/target/find.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "tools/target/names.h"
#include "tools/target/proc.h"
#include "tools/util/cli.h"

struct search {
	struct targets *found;
	pid_t pid; /* or 0 for all */
	uint32_t load;
	uint32_t flags;
};

static bool is_live(const struct target *target)
{
	return target_host(target)->state == HTALLY_HOST_LIVE;
}

static bool folder_chosen(void)
{
	const char *chosen = secure_getenv("HEAPTALLY_DIR");

	return chosen && *chosen;
}

static void failed(struct search *search, const char *path, const char *why)
{
	search->found->failures++;
	if (!(search->flags & FIND_QUIET))
		cli_note("%s: %s", path, why);
}

static bool known(const struct targets *found, const struct target *target)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->items[i].inode == target->inode &&
		    found->items[i].device == target->device)
			return true;
	return false;
}

/* Takes @target over. */
static void add(struct search *search, struct target *target)
{
	struct targets *found = search->found;

	if (known(found, target) ||
	    ((search->flags & FIND_LIVE) && !is_live(target))) {
		target_close(target);
		return;
	}
	/* There may be more hosts than descriptors. */
	if (!search->pid) {
		close(target->fd);
		target->fd = -1;
	}
	found->items =
		cli_grow(found->items, found->count, sizeof(*found->items));
	found->items[found->count++] = *target;
}

/* A child that bypassed the fork handlers maps its parent's recording. */
static bool made_by(const struct target *target, pid_t pid)
{
	const struct htally_host_section *host =
		&target->recording->host_section;
	const uint64_t namespace = host->identity.pid_namespace;

	return is_live(target) && (pid_t)host->pid == proc_inner_pid(pid) &&
	       (!namespace || namespace == proc_namespace(pid));
}

static void add_mapped(const char *path, pid_t pid, void *arg)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct search *search = arg;
	struct target target;
	const int ret = target_open_file(&target, path, search->load, &error);

	/* Most files that processes share are not ours. */
	if (ret == -ENOTSUP || ret == -EFBIG || ret == -ENOMEM ||
	    (ret == -EBADMSG && search->pid))
		failed(search, path, why);
	if (ret)
		return;
	target.pid = pid;
	if (made_by(&target, pid))
		add(search, &target);
	else
		target_close(&target);
}

static void add_file(struct search *search, const char *path)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	/* Dead hosts may be many, and their histories long. */
	const uint32_t load = search->flags & FIND_LIVE ? 0 : search->load;
	struct target target;
	int ret = target_open_file(&target, path, load, &error);

	if (!ret && load != search->load && is_live(&target)) {
		target_close(&target);
		ret = target_open_file(&target, path, search->load, &error);
	}
	if (ret && ret != -ENOENT && !search->pid && named_as_recording(path))
		failed(search, path, why);
	if (ret)
		return;
	if (!search->pid || (pid_t)target_host(&target)->pid == search->pid)
		add(search, &target);
	else
		target_close(&target);
}

/* Anyone could have made a folder of the usual name in /dev/shm. */
static const char *open_folder(DIR **dir, const char *path)
{
	const char *dash = strrchr(path, '-');
	struct stat info;

	*dir = NULL;
	if (!folder_chosen() && dash && !lstat(path, &info) &&
	    (!S_ISDIR(info.st_mode) || (info.st_mode & (S_IWGRP | S_IWOTH)) ||
	     info.st_uid != strtoul(dash + 1, NULL, 10)))
		return "not its user's private folder; set HEAPTALLY_DIR to use it anyway";
	*dir = opendir(path);
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	return *dir || errno == ENOENT ? NULL : strerror(errno);
}

int find_open_folder(DIR **dir, char *path, size_t size)
{
	const char *why;

	if (htally_recording_dir(path, size))
		return cli_fail("HEAPTALLY_DIR is too long");
	why = open_folder(dir, path);
	return why ? cli_fail("%s: %s", path, why) : 0;
}

static void add_folder(struct search *search, const char *folder, bool own)
{
	const struct dirent *entry;
	struct stat info;
	DIR *dir;
	const char *why = open_folder(&dir, folder);

	if (why && own)
		failed(search, folder, why);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		char *path = cli_format("%s/%s", folder, entry->d_name);

		if (!named_as_draft(entry->d_name) && !lstat(path, &info) &&
		    S_ISREG(info.st_mode))
			add_file(search, path);
		free(path);
	}
	closedir(dir);
}

static void add_folders(struct search *search)
{
	char path[HTALLY_PATH_SIZE], *pattern;
	glob_t folders;

	if (htally_recording_dir(path, sizeof(path))) {
		failed(search, "HEAPTALLY_DIR", "too long");
		return;
	}
	add_folder(search, path, true);
	if (folder_chosen() || geteuid())
		return;
	/* Root's ends in "0". It sees other users' dead hosts as well. */
	pattern = cli_format("%.*s[1-9]*", (int)strlen(path) - 1, path);
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	if (!glob(pattern, 0, NULL, &folders)) {
		for (size_t i = 0; i < folders.gl_pathc; i++)
			add_folder(search, folders.gl_pathv[i], false);
		globfree(&folders);
	}
	free(pattern);
}

static int by_age(const void *left, const void *right)
{
	const struct target *a = left, *b = right;
	const uint64_t a_ns = target_host(a)->started_ns;
	const uint64_t b_ns = target_host(b)->started_ns;

	if (a_ns != b_ns)
		return a_ns < b_ns ? -1 : 1;
	return strcmp(a->path, b->path);
}

void targets_sort(struct targets *found)
{
	if (found->count)
		qsort(found->items, found->count, sizeof(*found->items),
		      by_age);
}

/* /proc comes first, since it knows the ids of hosts in containers. */
void find_all(struct targets *found, uint32_t load, uint32_t flags)
{
	struct search search = { .found = found, .load = load, .flags = flags };

	*found = (struct targets){ 0 };
	if (!folder_chosen())
		proc_all_shared_files(add_mapped, &search);
	add_folders(&search);
	targets_sort(found);
}

static bool runs_here(const struct target *target)
{
	return is_live(target) && target->pid;
}

static void prefer_live(struct targets *found)
{
	size_t live = 0;

	for (size_t i = 0; i < found->count; i++)
		live += runs_here(&found->items[i]);
	for (size_t i = found->count; live && i--;) {
		if (runs_here(&found->items[i]))
			continue;
		target_close(&found->items[i]);
		found->items[i] = found->items[--found->count];
	}
}

void find_pid(struct targets *found, pid_t pid)
{
	struct search search = { .found = found, .pid = pid };

	*found = (struct targets){ 0 };
	proc_shared_files(pid, add_mapped, &search);
	/* A host that is gone, or that /proc hides, is known by its file. */
	if (!found->count && !found->failures)
		add_folders(&search);
	prefer_live(found);
	targets_sort(found);
}

void targets_free(struct targets *found)
{
	for (size_t i = 0; i < found->count; i++)
		target_close(&found->items[i]);
	free(found->items);
	*found = (struct targets){ 0 };
}
