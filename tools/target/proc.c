// SPDX-License-Identifier: MIT
/*
 * A mapping, not a descriptor, marks a host: readers have descriptors too, and
 * a host may close its own. But the name in /proc/PID/maps is seldom of use.
 * It is the draft's, which is gone, and it may be inside a container.
 */
#include "tools/target/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "tools/target/names.h"
#include "tools/util/cli.h"

#define PROC_PATH_SIZE 64

struct mapping {
	char *name;
	ino_t inode;
	unsigned long start, end;
	int fd; /* the process's descriptor for it, or -1 */
};

struct mappings {
	struct mapping *items;
	size_t count;
};

uint64_t proc_namespace(pid_t pid)
{
	char path[PROC_PATH_SIZE] = "/proc/self/ns/pid";
	struct stat info;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	return stat(path, &info) ? 0 : info.st_ino;
}

static FILE *open_entry(pid_t pid, const char *entry)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, entry);
	return fopen(path, "re");
}

pid_t proc_inner_pid(pid_t pid)
{
	FILE *status = open_entry(pid, "status");
	char *line = NULL;
	size_t size = 0;

	if (!status)
		return pid;
	while (getline(&line, &size, status) > 0)
		if (!strncmp(line, "NSpid:\t", 7))
			pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
	free(line);
	fclose(status);
	return pid;
}

uint64_t proc_start_ticks(pid_t pid)
{
	char path[PROC_PATH_SIZE], line[1024], ticks[24] = "0";
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	htally_read_small(path, line, sizeof(line));
	name_end = strrchr(line, ')');
	/* The 22nd field; the name is the second. */
	if (name_end)
		sscanf(name_end + 1,
		       "%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%23s",
		       ticks);
	return strtoull(ticks, NULL, 10);
}

bool proc_runs(pid_t pid)
{
	char path[PROC_PATH_SIZE], line[1024];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return htally_read_small(path, line, sizeof(line)) > 0 &&
	       strrchr(line, ')') && strncmp(strrchr(line, ')'), ") Z", 3) != 0;
}

pid_t proc_supervised(pid_t pid)
{
	char path[PROC_PATH_SIZE], ours[32] = "", text[32] = "";

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	if (htally_read_small(path, text, sizeof(text)) <= 0 ||
	    htally_read_small("/proc/self/comm", ours, sizeof(ours)) <= 0 ||
	    strcmp(text, ours) != 0)
		return 0;
	/* No other subcommand has a child. */
	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, pid);
	if (htally_read_small(path, text, sizeof(text)) <= 0)
		return 0;
	return (pid_t)strtol(text, NULL, 10);
}

bool proc_denied(pid_t pid)
{
	FILE *maps = open_entry(pid, "maps");

	if (maps)
		fclose(maps);
	return !maps && (errno == EACCES || (kill(pid, 0) && errno == EPERM));
}

/* The kernel writes a newline in a name as \012. */
static void restore_newlines(char *name)
{
	while ((name = strstr(name, "\\012"))) {
		*name++ = '\n';
		memmove(name, name + 3, strlen(name + 3) + 1);
	}
}

/* A line is: range, rights, offset, device, inode, name. */
static void add_mapping(struct mappings *all, char *line)
{
	static const char shared_from_start[] = " rw-s 00000000 ";
	char *field = strchr(line, ' '), *name;
	ino_t inode;

	if (!field || strncmp(field, shared_from_start,
			      sizeof(shared_from_start) - 1) != 0)
		return;
	field = strchr(field + sizeof(shared_from_start), ' ');
	if (!field)
		return;
	inode = strtoull(field, &name, 10);
	name += strspn(name, " ");
	name[strcspn(name, "\n")] = '\0';
	if (*name != '/' || !strcmp(name, "/dev/zero (deleted)") ||
	    !strncmp(name, "/memfd:", 7) || !strncmp(name, "/SYSV", 5))
		return;
	restore_newlines(name);
	all->items = cli_grow(all->items, all->count, sizeof(*all->items));
	all->items[all->count++] = (struct mapping){
		.name = cli_format("%s", name),
		.inode = inode,
		.start = strtoul(line, NULL, 16),
		.end = strtoul(line + strcspn(line, "-") + 1, NULL, 16),
		.fd = -1,
	};
}

static void read_mappings(struct mappings *all, pid_t pid)
{
	FILE *maps = open_entry(pid, "maps");
	char *line = NULL;
	size_t size = 0;

	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0)
		add_mapping(all, line);
	free(line);
	fclose(maps);
}

static void match_descriptors(struct mappings *all, pid_t pid)
{
	char path[PROC_PATH_SIZE], name[PATH_MAX];
	const struct dirent *entry;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		const ssize_t len = readlinkat(dirfd(dir), entry->d_name, name,
					       sizeof(name) - 1);

		if (len <= 0 || *name != '/')
			continue;
		name[len] = '\0';
		for (size_t i = 0; i < all->count; i++)
			if (!strcmp(name, all->items[i].name))
				all->items[i].fd =
					(int)strtol(entry->d_name, NULL, 10);
	}
	closedir(dir);
}

/* The name, as the process sees it, that a draft was given; or NULL. */
static char *published_name(const char *root, const struct mapping *mapping)
{
	const int len = (int)(strrchr(mapping->name, '/') - mapping->name);
	char *path = cli_format("%s%.*s/", root, len, mapping->name);
	DIR *dir = opendir(path);
	const struct dirent *entry;
	char *name = NULL;
	struct stat info;

	free(path);
	if (!dir)
		return NULL;
	while (!name && (entry = readdir(dir)))
		if (!named_as_draft(entry->d_name) &&
		    !fstatat(dirfd(dir), entry->d_name, &info,
			     AT_SYMLINK_NOFOLLOW) &&
		    info.st_ino == mapping->inode)
			name = cli_format("%.*s/%s", len, mapping->name,
					  entry->d_name);
	closedir(dir);
	return name;
}

static bool leads_to(const char *path, const struct stat *file)
{
	struct stat info;

	return path && !stat(path, &info) && info.st_dev == file->st_dev &&
	       info.st_ino == file->st_ino;
}

static void visit(const struct mapping *mapping, pid_t pid, proc_file_fn *fn,
		  void *arg)
{
	const char *leaf = strrchr(mapping->name, '/') + 1;
	char root[PROC_PATH_SIZE], by_fd[PROC_PATH_SIZE];
	char *name, *by_root;
	struct stat file;
	bool found;

	/* A host that is still setting up. */
	if (named_as_draft(leaf) && !strstr(leaf, " (deleted)"))
		return;
	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	/* Only a privileged user may follow a mapping's link. */
	if (mapping->fd < 0)
		snprintf(by_fd, sizeof(by_fd), "/proc/%d/map_files/%lx-%lx",
			 pid, mapping->start, mapping->end);
	else
		snprintf(by_fd, sizeof(by_fd), "/proc/%d/fd/%d", pid,
			 mapping->fd);
	name = named_as_draft(leaf) ? published_name(root, mapping) :
				      cli_format("%s", mapping->name);
	by_root = name ? cli_format("%s%s", root, name) : NULL;
	found = !stat(by_fd, &file) || (by_root && !stat(by_root, &file));
	if (found && S_ISREG(file.st_mode))
		fn(leads_to(name, &file)    ? name :
		   leads_to(by_root, &file) ? by_root :
					      by_fd,
		   pid, arg);
	free(by_root);
	free(name);
}

void proc_shared_files(pid_t pid, proc_file_fn *fn, void *arg)
{
	struct mappings all = { 0 };

	read_mappings(&all, pid);
	if (all.count)
		match_descriptors(&all, pid);
	for (size_t i = 0; i < all.count; i++) {
		visit(&all.items[i], pid, fn, arg);
		free(all.items[i].name);
	}
	free(all.items);
}

void proc_all_shared_files(proc_file_fn *fn, void *arg)
{
	DIR *dir = opendir("/proc");
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			proc_shared_files(pid, fn, arg);
	}
	closedir(dir);
}
