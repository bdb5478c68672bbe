// SPDX-License-Identifier: MIT
#include "export/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text.h"

/* A copy, so that closing the log leaves standard output open. */
static int open_stdout(void)
{
	const int flags = fcntl(STDOUT_FILENO, F_GETFL);

	/* If it was closed, a recording's folder may have its number by now. */
	if (flags < 0 || (flags & O_ACCMODE & ~O_PATH) == O_RDONLY) {
		errno = EBADF;
		return -1;
	}
	return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
}

static int open_log(const char *path)
{
	if (!strcmp(path, "-"))
		return open_stdout();
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY,
		    0666);
}

__cold int htally_log_open(struct htally_log *log, const char *path,
			   const char *record, htally_printer_fn *print,
			   const struct htally_error *error)
{
	struct stat info;
	int fd;

	if (!*path)
		return 0;
	fd = open_log(path);
	if (fd < 0)
		return htally_fail_errno(error, -errno,
					 "log-file: can't open %s", path);
	htally_fd_keep(&log->file, fd);
	if (!lstat(record, &info) && info.st_dev == log->file.device &&
	    info.st_ino == log->file.inode)
		return htally_fail(error, -EINVAL,
				   "log-file: %s is also the recording", path);
	log->print = print;
	/* A pipe's reader would see its end. */
	log->reopens &=
		*path == '/' && !lstat(path, &info) && S_ISREG(info.st_mode);
	if (log->reopens) {
		memcpy(log->path, path, strlen(path) + 1);
		htally_fd_close(&log->file);
	}
	return 0;
}

void htally_log_close(struct htally_log *log)
{
	htally_fd_close(&log->file);
	log->print = NULL;
}

/* A closed pipe or a size limit must not kill the host with a signal. */
static int append_quietly(struct htally_log *log,
			  const struct htally_snapshot *snap)
{
	const struct timespec no_wait = { 0 };
	struct htally_text out;
	sigset_t fatal, before;
	int ret;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGPIPE);
	sigaddset(&fatal, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &fatal, &before);
	htally_text_to_fd(&out, log->file.fd, log->buf, sizeof(log->buf));
	log->print(&out, snap);
	ret = htally_text_finish(&out);
	if (ret == -EPIPE || ret == -EFBIG)
		sigtimedwait(&fatal, NULL, &no_wait);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return ret;
}

int htally_log_write(struct htally_log *log, const struct htally_snapshot *snap)
{
	const int saved = errno;
	int cancel, ret;

	if (!log->print)
		return 0;
	/* Cancellation in write() would take the token with it. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (log->reopens)
		htally_fd_reopen(&log->file, log->path, O_APPEND);
	ret = htally_fd_ours(&log->file) ? append_quietly(log, snap) : -EBADF;
	if (log->reopens)
		htally_fd_close(&log->file);
	errno = saved;
	pthread_setcancelstate(cancel, NULL);
	return ret;
}
