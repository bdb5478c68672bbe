// SPDX-License-Identifier: MIT
/*
 * A process's file. It makes that itself if it can. If the folder is closed to
 * it, as after a change of user or of root folder, the desk makes it.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How many names a child tries that others take at the same moment. */
#define RIVALS_MAX 16

struct attempt {
	struct htally_opts *opts;
	struct htally **tally;
	char *why;
	size_t size;
};

static int create(const struct attempt *attempt)
{
	return htally_new_explain(attempt->opts, attempt->tally, attempt->why,
				  attempt->size);
}

static int fail(const struct attempt *attempt, const char *what, int err)
{
	snprintf(attempt->why, attempt->size, "record: %s %s: %s", what,
		 /* NOLINTNEXTLINE(concurrency-mt-unsafe): one thread. */
		 preload_launch.record, strerror(-err));
	return err;
}

static bool set_path(struct htally_opts *opts, const char *leaf)
{
	const char *root = preload_launch.record;

	return (size_t)snprintf(opts->record, sizeof(opts->record), "%.*s%s",
				(int)(basename(root) - root), root,
				leaf) < sizeof(opts->record);
}

/* The group keeps us from replacing the file of another with our id. */
static int create_childs(const struct attempt *attempt, char *leaf)
{
	const pid_t pid = getpid();
	uint32_t rivals = 0;
	struct stat info;
	int err = -EEXIST;

	for (uint32_t serial = 1;
	     (err == -EEXIST || err == -EBUSY) && rivals < RIVALS_MAX;
	     serial++) {
		if (!launch_child_name(leaf, &preload_launch, preload_name(),
				       pid, serial) ||
		    !set_path(attempt->opts, leaf))
			return fail(attempt, "no name fits beside",
				    -ENAMETOOLONG);
		if (!lstat(attempt->opts->record, &info))
			continue;
		err = create(attempt);
		rivals++;
	}
	return err;
}

static int by_ourselves(const struct attempt *attempt)
{
	char *previous = preload_launch.previous;
	char leaf[NAME_MAX + 1];
	int err;

	/* The recording starts afresh at exec. */
	if (*previous && set_path(attempt->opts, previous) &&
	    !unlink(attempt->opts->record))
		*previous = '\0';
	if (preload_launch.root) {
		snprintf(leaf, sizeof(leaf), "%s",
			 basename(preload_launch.record));
		set_path(attempt->opts, basename(preload_launch.record));
		err = create(attempt);
	} else {
		err = create_childs(attempt, leaf);
	}
	if (!err)
		memcpy(previous, leaf, sizeof(leaf));
	return err;
}

/* Returns 1 if there is no desk. */
static int by_desk(const struct attempt *attempt)
{
	struct launch_request request = { .errand = LAUNCH_DRAFT };
	struct launch_answer answer;
	int fd, made, err = preload_ask(&request, &answer, &fd);

	if (err == -ECONNREFUSED)
		return 1;
	if (err)
		return fail(attempt, "heaptally run gave no file beside", err);
	snprintf(attempt->opts->record, sizeof(attempt->opts->record),
		 "/dev/fd/%d", fd);
	made = create(attempt);
	close(fd);
	request.errand = made ? LAUNCH_DISCARD : LAUNCH_PUBLISH;
	snprintf(request.text, sizeof(request.text), "%s", preload_name());
	memcpy(request.previous, preload_launch.previous, NAME_MAX + 1);
	err = preload_ask(&request, &answer, NULL);
	if (made)
		return made;
	if (err) {
		htally_destroy(*attempt->tally);
		return fail(attempt, "heaptally run named no file beside", err);
	}
	memcpy(preload_launch.previous, answer.leaf, NAME_MAX + 1);
	return 0;
}

/* If so, the new file should be that user's too, or the next run can't replace it. */
static bool previous_is_anothers(struct htally_opts *opts)
{
	struct stat info;

	return *preload_launch.previous &&
	       set_path(opts, preload_launch.previous) &&
	       !lstat(opts->record, &info) && info.st_uid != geteuid();
}

static bool is_closed_to_us(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOENT ||
	       err == -EROFS || err == -EOVERFLOW;
}

static int place(const struct attempt *attempt)
{
	int own, err = 1;
	size_t len;

	if (previous_is_anothers(attempt->opts))
		err = by_desk(attempt);
	if (err <= 0)
		return err;
	own = by_ourselves(attempt);
	if (!is_closed_to_us(own))
		return own;
	err = by_desk(attempt);
	if (err <= 0)
		return err;
	len = strlen(attempt->why);
	snprintf(
		attempt->why + len, attempt->size - len, "%s",
		"; and heaptally run is gone, or in another network namespace");
	return own;
}

int preload_file_new(struct htally_opts *opts, struct htally **tally, char *why,
		     size_t size)
{
	const struct attempt attempt = { opts, tally, why, size };

	/* libc's copy of the name lies in argv, which a parent may overwrite. */
	if (!*opts->name)
		snprintf(opts->name, sizeof(opts->name), "%s", preload_name());
	if (preload_launch.children)
		opts->record_group = preload_launch.pass.id;
	preload_title_start();
	return *preload_launch.record ? place(&attempt) : create(&attempt);
}
