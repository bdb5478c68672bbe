// SPDX-License-Identifier: MIT
/* The folder of record=auto. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/record/record.h"

static __cold const char *chosen_dir(void)
{
	const char *chosen = secure_getenv("HEAPTALLY_DIR");

	return chosen && *chosen ? chosen : NULL;
}

/* tmpfs comes first, since writeback to a disk can stall a host. */
__cold int htally_recording_dir(char *buf, size_t size)
{
	const char *chosen = chosen_dir();
	size_t len;

	if (chosen)
		len = (size_t)snprintf(buf, size, "%s", chosen);
	else
		len = (size_t)snprintf(buf, size, "%s/heaptally-%u",
				       access("/dev/shm", W_OK) ? "/tmp" :
								  "/dev/shm",
				       geteuid());
	if (len >= size)
		return -ENAMETOOLONG;
	/* A trailing slash would make open() follow a link. */
	while (len > 1 && buf[len - 1] == '/')
		buf[--len] = '\0';
	return 0;
}

static __cold int check_private(int dir, const char *path,
				const struct htally_error *error)
{
	struct stat info;

	if (fstat(dir, &info))
		return htally_fail_errno(error, -errno, "record: %s", path);
	if (info.st_uid != geteuid())
		return htally_fail(
			error, -EPERM,
			"record: %s is owned by user %u; set HEAPTALLY_DIR to a folder of your own",
			path, info.st_uid);
	if (info.st_mode & (S_IWGRP | S_IWOTH))
		return htally_fail(
			error, -EPERM,
			"record: others can write to %s; give it mode 0700, or use a folder inside it",
			path);
	/* A volume's mode is often not its user's to choose. */
	if (!chosen_dir() && (info.st_mode & (S_IRWXG | S_IRWXO)))
		return htally_fail(
			error, -EPERM,
			"record: others have access to %s; give it mode 0700",
			path);
	return 0;
}

__cold int htally_record_open_auto_dir(char *path, size_t size,
				       const struct htally_error *error)
{
	struct stat info;
	int dir, ret;

	if (htally_recording_dir(path, size))
		return htally_fail(error, -ENAMETOOLONG,
				   "record: HEAPTALLY_DIR is too long");
	/* The umask may have taken bits from the owner. */
	if (mkdir(path, 0700) ? errno != EEXIST : chmod(path, 0700))
		return htally_fail_errno(error, -errno, "record: can't make %s",
					 path);
	if (!lstat(path, &info) && S_ISLNK(info.st_mode))
		return htally_fail(error, -ELOOP,
				   "record: %s is a symbolic link", path);
	dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0)
		return htally_fail_errno(error, -errno, "record: can't open %s",
					 path);
	ret = check_private(dir, path, error);
	if (ret)
		close(dir);
	return ret ? ret : dir;
}
