// SPDX-License-Identifier: MIT
#include "lib/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Above what shells use, and below the usual soft limit. */
#define FD_ASIDE 512

int htally_write_all(int fd, const void *data, size_t size)
{
	const int saved = errno;
	const char *next = data;
	int ret = 0;

	while (size && !ret) {
		const ssize_t done = write(fd, next, size);

		if (done > 0) {
			next += done;
			size -= (size_t)done;
		} else if (!done || errno != EINTR) {
			ret = done ? -errno : -EIO;
		}
	}
	errno = saved;
	return ret;
}

int htally_write_all_at(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t at = 0; at < size;) {
		const ssize_t done = pwrite(fd, (const char *)data + at,
					    size - at, (off_t)(offset + at));

		if (done > 0)
			at += (size_t)done;
		else if (!done || errno != EINTR)
			return done ? -errno : -EIO;
	}
	return 0;
}

__cold ssize_t htally_read_small(const char *path, char *buf, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len;

	buf[0] = '\0';
	if (fd < 0)
		return -errno;
	len = read(fd, buf, size - 1);
	if (len < 0)
		len = -errno;
	else
		buf[len] = '\0';
	close(fd);
	return len;
}

static int set_aside(int fd)
{
	int moved = fcntl(fd, F_DUPFD_CLOEXEC, FD_ASIDE);

	if (moved < 0 && fd <= STDERR_FILENO)
		moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

__cold void htally_fd_keep(struct htally_kept_fd *file, int fd)
{
	struct stat info = { 0 };

	fd = set_aside(fd);
	fstat(fd, &info);
	*file = (struct htally_kept_fd){ true, fd, info.st_dev, info.st_ino };
}

bool htally_fd_ours(const struct htally_kept_fd *file)
{
	struct stat info;

	return file->kept && !fstat(file->fd, &info) &&
	       info.st_dev == file->device && info.st_ino == file->inode;
}

int htally_fd_reopen(struct htally_kept_fd *file, const char *path, int flags)
{
	file->fd = open(path, flags | O_WRONLY | O_NOFOLLOW | O_NONBLOCK |
				      O_NOCTTY | O_CLOEXEC);
	file->kept = file->fd >= 0;
	if (!file->kept)
		return -errno;
	if (htally_fd_ours(file))
		return 0;
	close(file->fd);
	file->kept = false;
	return -ESTALE;
}

__cold void htally_fd_close(struct htally_kept_fd *file)
{
	if (htally_fd_ours(file))
		close(file->fd);
	file->kept = false;
}
