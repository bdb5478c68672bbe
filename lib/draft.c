// SPDX-License-Identifier: MIT
#include "lib/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"

/* Not /proc/self, whose descriptors go when the main thread ends. */
#define OWN_FDS "/proc/thread-self/fd"

static void block_signals(sigset_t *old)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, old);
}

static int open_hidden(struct htally_draft *draft, mode_t mode)
{
	sigset_t mask;
	int fd;

	block_signals(&mask);
	fd = open(draft->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		fd = -errno;
	draft->has_hidden_name = fd >= 0;
	if (fd >= 0 && draft->watch)
		draft->watch(draft->hidden);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return fd;
}

static void open_unnamed(struct htally_draft *draft, mode_t mode)
{
	char *leaf = strrchr(draft->hidden, '/') + 1;
	const char first = *leaf;

	/* Naming it later takes /proc. */
	if (access(OWN_FDS, X_OK))
		return;
	*leaf = '\0';
	draft->unnamed =
		open(draft->hidden, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
	*leaf = first;
}

static int open_file(struct htally_draft *draft, mode_t mode)
{
	int fd;

	open_unnamed(draft, mode);
	if (draft->unnamed < 0)
		return open_hidden(draft, mode);
	fd = fcntl(draft->unnamed, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? -errno : fd;
}

/* As far as we may: only root gives a file away, and FAT has no modes. */
static void inherit(int fd, const struct stat *old)
{
	mode_t mode = old->st_mode & 0777;

	/*
	 * In another group, the old group's rights would go to the wrong users.
	 */
	if (fchown(fd, old->st_uid, old->st_gid) &&
	    fchown(fd, (uid_t)-1, old->st_gid))
		mode = (mode & 0707) | (mode & 07) << 3;
	fchmod(fd, mode);
}

int htally_draft_open(struct htally_draft *draft, const char *path, mode_t mode,
		      const struct stat *old)
{
	const char *slash = strrchr(path, '/');
	int fd;

	*draft = (struct htally_draft){ .watch = draft->watch,
					.path = path,
					.unnamed = -1 };
	/* Nothing that a collector of *.prom would pick up. */
	if (asprintf(&draft->hidden, "%.*s/.heaptally-%d-%" PRIx64 ".tmp",
		     slash ? (int)(slash - path) : 1, slash ? path : ".",
		     getpid(), htally_system_ns(CLOCK_REALTIME)) < 0)
		return -ENOMEM;
	fd = open_file(draft, old ? 0600 : mode);
	if (fd < 0)
		htally_draft_finish(draft, false);
	else if (old)
		inherit(fd, old);
	return fd;
}

/* By way of the hidden name, since a link can't replace a file. */
static int give_name(struct htally_draft *draft)
{
	char self[sizeof(OWN_FDS) + 12];

	if (!draft->has_hidden_name) {
		snprintf(self, sizeof(self), OWN_FDS "/%d", draft->unnamed);
		if (linkat(AT_FDCWD, self, AT_FDCWD, draft->hidden,
			   AT_SYMLINK_FOLLOW))
			return -errno;
	}
	draft->has_hidden_name = rename(draft->hidden, draft->path);
	return draft->has_hidden_name ? -errno : 0;
}

int htally_draft_finish(struct htally_draft *draft, bool keep)
{
	sigset_t mask;
	int ret;

	block_signals(&mask);
	ret = keep ? give_name(draft) : 0;
	if (draft->has_hidden_name)
		unlink(draft->hidden);
	if (draft->watch)
		draft->watch(NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (draft->unnamed >= 0)
		close(draft->unnamed);
	free(draft->hidden);
	return ret;
}
