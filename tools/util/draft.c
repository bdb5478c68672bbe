// SPDX-License-Identifier: MIT
/*
 * With O_TMPFILE a draft has no name while it is written, so even SIGKILL
 * leaves nothing. Elsewhere it has a hidden one, which a handler removes.
 */
#include "tools/util/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/util/cli.h"

/* The name to remove if we end now. It changes with signals blocked. */
static const char *volatile stray;

static void remove_stray(void)
{
	if (stray)
		unlink(stray);
	stray = NULL;
}

static void end_by_signal(int signal)
{
	remove_stray();
	raise(signal);
}

static void watch_for_the_end(void)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT,
				       SIGPIPE, SIGALRM, SIGTERM,
				       SIGUSR1, SIGUSR2, SIGXCPU };
	const struct sigaction action = { .sa_handler = end_by_signal,
					  .sa_flags = SA_RESETHAND };
	static bool watching;
	struct sigaction old;

	if (watching)
		return;
	watching = true;
	atexit(remove_stray);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

static void block_signals(sigset_t *old)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, old);
}

static int open_named(struct draft *draft, mode_t mode)
{
	sigset_t mask;
	int fd;

	watch_for_the_end();
	block_signals(&mask);
	fd = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		  mode);
	if (fd < 0)
		fd = -errno;
	else
		stray = draft->temporary;
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return fd;
}

static int open_file(struct draft *draft, const char *dir, mode_t mode)
{
	int fd;

	/* Naming it later takes /proc. */
	if (!access("/proc/self/fd", X_OK))
		draft->unnamed =
			open(dir, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
	if (draft->unnamed < 0)
		return open_named(draft, mode);
	fd = fcntl(draft->unnamed, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? -errno : fd;
}

/* As far as we may: only root gives a file away, and FAT has no modes. */
static void inherit(int fd, const struct stat *old)
{
	mode_t mode = old->st_mode & 0777;

	/* In another group, the old group's rights would go to the wrong users. */
	if (fchown(fd, old->st_uid, old->st_gid) &&
	    fchown(fd, (uid_t)-1, old->st_gid))
		mode = (mode & 0707) | (mode & 07) << 3;
	fchmod(fd, mode);
}

int draft_open(struct draft *draft, const char *path, mode_t mode,
	       const struct stat *old)
{
	const char *slash = strrchr(path, '/');
	char *dir = slash ? cli_format("%.*s/", (int)(slash - path), path) :
			    cli_format("./");
	int fd;

	*draft = (struct draft){
		.path = cli_format("%s", path),
		/* Nothing that a collector of *.prom would pick up. */
		.temporary =
			cli_format("%s.heaptally-%d-%" PRIx64 ".tmp", dir,
				   getpid(), htally_system_ns(CLOCK_REALTIME)),
		.unnamed = -1,
	};
	fd = open_file(draft, dir, old ? 0600 : mode);
	free(dir);
	if (fd < 0)
		draft_close(draft);
	else if (old)
		inherit(fd, old);
	return fd;
}

static int give_name(struct draft *draft)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", draft->unnamed);
	if (linkat(AT_FDCWD, self, AT_FDCWD, draft->temporary,
		   AT_SYMLINK_FOLLOW))
		return -errno;
	stray = draft->temporary;
	return 0;
}

int draft_commit(struct draft *draft)
{
	sigset_t mask;
	int ret = 0;

	block_signals(&mask);
	if (draft->unnamed >= 0)
		ret = give_name(draft);
	if (!ret && rename(draft->temporary, draft->path))
		ret = -errno;
	if (ret)
		remove_stray();
	stray = NULL;
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return ret;
}

void draft_close(struct draft *draft)
{
	remove_stray();
	if (draft->unnamed >= 0)
		close(draft->unnamed);
	free(draft->temporary);
	free(draft->path);
}
