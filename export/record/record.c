// SPDX-License-Identifier: MIT
#include "export/record/record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/clock.h"

/* Room for a host's name, its numbers and a suffix. */
#define AUTO_LEAF_SIZE 128
#define AUTO_NAMES_MAX 100000
#define GIVEN_PREFIX "/dev/fd/"
/* One attempt moves a crashed recording away; more are lost to rivals. */
#define PUBLISH_ATTEMPTS 8

#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE 1
#endif

/* Why a name can't be had, as "PATH" "SUFFIX" " WHY". */
struct refusal {
	const char *suffix;
	const char *why;
};

static char *leaf_of(struct htally_record *record)
{
	return record->path + record->leaf;
}

/* Absolute, since the host may change directory before it exits. */
static __cold int set_path(struct htally_record *record,
			   const char *dir_or_file,
			   const struct htally_error *error)
{
	const size_t room = sizeof(record->path) - AUTO_LEAF_SIZE;
	size_t len = 0;

	if (*dir_or_file != '/') {
		if (!getcwd(record->path, room))
			return htally_fail_errno(error, -errno,
						 "record: the current folder");
		len = strlen(record->path);
		record->path[len++] = '/';
	}
	len += (size_t)snprintf(record->path + len, room - len, "%s%s",
				dir_or_file, record->automatic ? "/" : "");
	if (len >= room)
		return htally_fail(error, -ENAMETOOLONG,
				   "record: the path is too long");
	while (record->path[len - 1] != '/')
		len--;
	record->leaf = len;
	return 0;
}

static __cold int open_dir(struct htally_record *record, const char *option,
			   const struct htally_error *error)
{
	char path[HTALLY_PATH_SIZE];
	int dir, ret;

	if (record->automatic) {
		dir = htally_record_open_auto_dir(path, sizeof(path), error);
		ret = dir < 0 ? 0 : set_path(record, path, error);
		if (ret)
			close(dir);
		return ret ? ret : dir;
	}
	ret = set_path(record, option, error);
	if (ret)
		return ret;
	if (!*leaf_of(record))
		return htally_fail(error, -EISDIR, "record: %s names a folder",
				   option);
	snprintf(path, sizeof(path), "%.*s", (int)record->leaf, record->path);
	dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return htally_fail_errno(error, -errno, "record: can't open %s",
					 path);
	return dir;
}

static __cold int no_room(const struct htally_record *record, size_t size,
			  int ret, const struct htally_error *error)
{
	return htally_fail_errno(error, ret,
				 "record: can't reserve %zu bytes for %s", size,
				 record->path);
}

/* All blocks now: a full disk is an error here, and no SIGBUS later. */
__cold int htally_record_reserve(const struct htally_record *record,
				 size_t size, const struct htally_error *error)
{
	int cause;

	do {
		cause = posix_fallocate(htally_record_fd(record), 0,
					(off_t)size);
	} while (cause == EINTR);
	return cause ? no_room(record, size, -cause, error) : 0;
}

static __cold int set_size(int fd, size_t size)
{
	struct rlimit limit;

	/* Passing the limit would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
		return -EFBIG;
	return ftruncate(fd, (off_t)size) ? -errno : 0;
}

/* Returns a descriptor, as the next does. */
static __cold int open_draft(struct htally_record *record, const char *option,
			     const struct htally_error *error)
{
	static uint32_t serial;
	int fd;

	record->automatic = !strcmp(option, "auto");
	record->dir = open_dir(record, option, error);
	if (record->dir < 0)
		return record->dir;
	snprintf(record->draft, sizeof(record->draft),
		 HTALLY_RECORD_DRAFT_PREFIX "%d-%" PRIx64 "-%u", record->maker,
		 htally_system_ns(CLOCK_REALTIME), add_relaxed(&serial, 1));
	fd = openat(record->dir, record->draft,
		    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;
	fd = htally_fail_errno(error, -errno, "record: can't create %s",
			       record->path);
	close(record->dir);
	record->draft[0] = '\0';
	return fd;
}

/* Its mode and its name are for whoever made it to choose. */
static __cold int open_given(struct htally_record *record, const char *option,
			     const struct htally_error *error)
{
	char *end;
	const long given = strtol(option + strlen(GIVEN_PREFIX), &end, 10);
	struct stat info;
	int fd;

	if (*end || given != (int)given || fstat((int)given, &info) ||
	    !S_ISREG(info.st_mode) || info.st_size)
		return htally_fail(error, -EBADF,
				   "record: %s is not an open, empty file",
				   option);
	/* The number may mean another file later. Without /proc it has no name. */
	if (readlink(option, record->path, sizeof(record->path) - 1) < 0)
		record->path[0] = '\0';
	fd = fcntl((int)given, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? htally_fail_errno(error, -errno, "record: %s", option) :
			fd;
}

__cold int htally_record_create(struct htally_record *record,
				const char *option, size_t size,
				const struct htally_error *error)
{
	const bool given = !strncmp(option, GIVEN_PREFIX, strlen(GIVEN_PREFIX));
	int fd, ret;

	if (!*option)
		return 0;
	record->maker = getpid();
	fd = (given ? open_given : open_draft)(record, option, error);
	if (fd < 0)
		return fd;
	htally_fd_keep(&record->file, fd);
	fd = record->file.fd;
	ret = !given && fchmod(fd, 0600) ? -errno : htally_host_lock(fd);
	if (!ret)
		ret = set_size(fd, size);
	if (ret)
		return no_room(record, size, ret, error);
	return record->sparse ? 0 : htally_record_reserve(record, size, error);
}

/* Some file systems lack the flag, and others hard links. */
__cold int htally_move_to_new(int dir, const char *from, const char *to)
{
	if (!syscall(SYS_renameat2, dir, from, dir, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL && errno != ENOSYS && errno != EPERM)
		return -errno;
	if (linkat(dir, from, dir, to, 0))
		return -errno;
	unlinkat(dir, from, 0);
	return 0;
}

static __cold int move_over(int dir, const char *from, const char *to)
{
	return renameat(dir, from, dir, to) ? -errno : 0;
}

static __cold int publish_auto(struct htally_record *record,
			       const struct htally_host_section *host)
{
	char name[HTALLY_HOST_NAME_SIZE] = "";
	int ret = -EEXIST;

	for (size_t i = 0; i < sizeof(name) - 1 && host->name[i]; i++) {
		const char c = host->name[i];
		const bool plain = (c >= '0' && c <= '9') ||
				   ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
				   (i && (c == '.' || c == '-'));

		name[i] = plain ? c : '_';
	}
	for (uint32_t n = 0; ret == -EEXIST && n < AUTO_NAMES_MAX; n++) {
		/* The precision prints nothing for 0. */
		snprintf(leaf_of(record), AUTO_LEAF_SIZE,
			 "%s-%u%s%.0u" HTALLY_RECORD_SUFFIX, name, host->pid,
			 n ? "." : "", n);
		ret = htally_move_to_new(record->dir, record->draft,
					 leaf_of(record));
	}
	return ret;
}

static bool read_at(int fd, void *buf, size_t size, uint64_t offset)
{
	return pread(fd, buf, size, (off_t)offset) == (ssize_t)size;
}

/*
 * Returns an enum htally_host_state, or 0 if it is no recording. Of one that
 * is damaged or from a newer version, only the lock can tell. This does without
 * the reader, which would then be linked into every host.
 */
static __cold uint32_t state_of(int fd, uint64_t size)
{
	struct htally_region_header header;
	const struct htally_extent *at = &header.sections[HTALLY_SECTION_HOST];
	struct htally_host_section host;

	if (!size)
		return HTALLY_HOST_EXITED;
	if (!read_at(fd, header.magic, sizeof(header.magic), 0) ||
	    memcmp(header.magic, HTALLY_REGION_MAGIC, sizeof(header.magic)) !=
		    0)
		return 0;
	if (!read_at(fd, &header, sizeof(header), 0) ||
	    header.byte_order != HTALLY_REGION_BYTE_ORDER || !header.version ||
	    header.version > HTALLY_REGION_VERSION || header.size > size ||
	    at->size < sizeof(host) ||
	    !read_at(fd, &host, sizeof(host), at->offset) || host.exited > 1)
		memset(&host, 0, sizeof(host));
	return htally_host_state(&host, fd);
}

/* Returns it open and locked if it may be replaced, or else says why not. */
static __cold int open_to_replace(int dir, const char *name, uint32_t *state,
				  const char **why)
{
	struct stat named, opened;
	int fd;

	if (fstatat(dir, name, &named, AT_SYMLINK_NOFOLLOW))
		return -errno;
	if (!S_ISREG(named.st_mode) || named.st_uid != geteuid()) {
		*why = S_ISLNK(named.st_mode) ? "is a symbolic link" :
		       S_ISREG(named.st_mode) ? "belongs to another user" :
						"is not a regular file";
		return -EEXIST;
	}
	fd = openat(dir, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	/* Another host may have replaced it before we had the lock. */
	if (htally_host_lock_replacing(fd) || fstat(fd, &opened) ||
	    fstatat(dir, name, &named, AT_SYMLINK_NOFOLLOW) ||
	    named.st_ino != opened.st_ino)
		*state = HTALLY_HOST_LIVE;
	else
		*state = state_of(fd, (uint64_t)opened.st_size);
	if (*state && *state != HTALLY_HOST_LIVE)
		return fd;
	close(fd);
	*why = *state ? "is the recording of a live host" :
			"exists, and is not a recording";
	return *state ? -EBUSY : -EEXIST;
}

/* A restart after an OOM kill must not destroy the evidence of it. */
static __cold int keep_previous(struct htally_record *record,
				struct refusal *refusal)
{
	char name[NAME_MAX + 1];
	uint32_t state;
	int older, ret;

	if ((size_t)snprintf(name, sizeof(name),
			     "%s" HTALLY_RECORD_PREVIOUS_SUFFIX,
			     leaf_of(record)) >= sizeof(name))
		older = -ENAMETOOLONG;
	else
		older = open_to_replace(record->dir, name, &state,
					&refusal->why);
	if (older >= 0) {
		ret = move_over(record->dir, leaf_of(record), name);
		close(older);
	} else if (older == -ENOENT) {
		ret = htally_move_to_new(record->dir, leaf_of(record), name);
	} else {
		ret = older;
	}
	if (ret)
		refusal->suffix = HTALLY_RECORD_PREVIOUS_SUFFIX;
	return ret;
}

static __cold bool in_group(int fd, uint64_t group)
{
	struct htally_extent at;
	uint64_t its;

	return group &&
	       read_at(fd, &at, sizeof(at),
		       offsetof(struct htally_region_header,
				sections[HTALLY_SECTION_HOST])) &&
	       read_at(fd, &its, sizeof(its),
		       at.offset + HTALLY_BADGE_OFFSET) &&
	       its == group;
}

/* Returns 1 if the name may be free now. */
static __cold int replace(struct htally_record *record, struct refusal *refusal)
{
	uint32_t state = 0;
	const int old = open_to_replace(record->dir, leaf_of(record), &state,
					&refusal->why);
	int ret;

	if (old < 0)
		return old == -ENOENT ? 1 : old;
	if (in_group(old, record->group))
		ret = -EEXIST;
	else if (state == HTALLY_HOST_EXITED)
		ret = move_over(record->dir, record->draft, leaf_of(record));
	else
		ret = keep_previous(record, refusal) ?: 1;
	close(old);
	return ret;
}

static __cold int publish_named(struct htally_record *record,
				struct refusal *refusal)
{
	for (uint32_t i = 0; i < PUBLISH_ATTEMPTS; i++) {
		int ret = htally_move_to_new(record->dir, record->draft,
					     leaf_of(record));

		if (ret == -EEXIST)
			ret = replace(record, refusal);
		if (ret <= 0)
			return ret;
	}
	return -EBUSY;
}

static __cold void drop_draft(struct htally_record *record)
{
	if (!*record->draft)
		return;
	if (!record->published && record->maker == getpid())
		unlinkat(record->dir, record->draft, 0);
	close(record->dir);
	record->draft[0] = '\0';
}

static __cold int explain(const struct htally_record *record, int ret,
			  const struct refusal *refusal,
			  const struct htally_error *error)
{
	const char *context =
		*refusal->suffix ? "can't keep a crashed host's recording: " :
				   "";

	if (refusal->why)
		return htally_fail(error, ret, "record: %s%s%s %s", context,
				   record->path, refusal->suffix, refusal->why);
	return htally_fail_errno(error, ret, "record: %scan't create %s%s",
				 context, record->path, refusal->suffix);
}

__cold int htally_record_publish(struct htally_record *record,
				 const struct htally_region *region,
				 const struct htally_error *error)
{
	struct refusal refusal = { .suffix = "" };
	int ret;

	if (!record->file.kept)
		return 0;
	record->group = htally_host_badge(region)->group;
	if (!*record->draft)
		ret = 0;
	else if (record->automatic)
		ret = publish_auto(
			record,
			htally_region_section(region, HTALLY_SECTION_HOST));
	else
		ret = publish_named(record, &refusal);
	record->published = !ret;
	drop_draft(record);
	return ret ? explain(record, ret, &refusal, error) : 0;
}

__cold void htally_record_finish(struct htally_record *record,
				 const struct htally_region *region)
{
	struct htally_host_section *host =
		htally_region_section(region, HTALLY_SECTION_HOST);
	struct stat info;

	store_relaxed(&host->exited, 1);
	if (record->automatic && !lstat(record->path, &info) &&
	    info.st_dev == record->file.device &&
	    info.st_ino == record->file.inode)
		unlink(record->path);
}

__cold void htally_record_close(struct htally_record *record)
{
	drop_draft(record);
	htally_fd_close(&record->file);
	record->published = false;
}
