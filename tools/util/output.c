// SPDX-License-Identifier: MIT
#include "tools/util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "export/read/input.h"
#include "lib/file.h"
#include "tools/util/cli.h"
#include "tools/util/map.h"
#include "tools/util/stray.h"

#define LINKS_MAX 40

/* Those that are not recordings, by device and inode. */
static struct map inputs;

static struct map_words key_of(const struct stat *file)
{
	return (struct map_words){ file->st_dev, file->st_ino, 0 };
}

void output_spare_file(const struct stat *file)
{
	const struct map_words key = key_of(file);

	map_number(&inputs, MAP_KEY(key));
}

void output_spare(int fd)
{
	struct stat file;

	if (!fstat(fd, &file))
		output_spare_file(&file);
}

static bool is_input(const struct stat *file)
{
	const struct map_words key = key_of(file);

	return map_find(&inputs, MAP_KEY(key));
}

static int fail(const struct output *out, int cause)
{
	if (out->flags & OUTPUT_QUIET)
		return EXIT_FAILURE;
	if (cause == -EEXIST)
		return cli_fail("won't write over %s: it is a recording",
				out->name);
	if (cause == -EALREADY)
		return cli_fail("won't write over %s: it is a pack", out->name);
	if (cause == -EDEADLK)
		return cli_fail("won't write over %s: it is an input",
				out->name);
	return cli_fail_errno(cause, "can't write %s", out->name);
}

/* Such a link, as behind /dev/stdout, means an open file and not its name. */
static bool in_proc(const char *link)
{
	const int fd = open(link, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs info;
	bool found;

	if (fd < 0)
		return false;
	found = !fstatfs(fd, &info) && info.f_type == PROC_SUPER_MAGIC;
	close(fd);
	return found;
}

/* The name that @path's links end at, which may not exist; or NULL. */
static char *follow(const char *path)
{
	char *name = cli_format("%s", path);

	for (int i = 0; i < LINKS_MAX && !in_proc(name); i++) {
		const char *slash = strrchr(name, '/');
		char link[PATH_MAX], *next;
		const ssize_t len = readlink(name, link, sizeof(link));
		int keep;

		if (len <= 0)
			return name;
		keep = slash && *link != '/' ? (int)(slash + 1 - name) : 0;
		next = cli_format("%.*s%.*s", keep, name, (int)len, link);
		free(name);
		name = next;
	}
	free(name);
	return NULL;
}

static bool has_magic(const char *path, const char *wanted)
{
	char magic[sizeof(HTALLY_REGION_MAGIC)];

	return htally_read_small(path, magic, sizeof(magic)) > 0 &&
	       !strcmp(magic, wanted);
}

static int open_stdout(void)
{
	const int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? -errno : fd;
}

static int open_in_place(const char *path, const struct stat *info)
{
	struct stat standard;
	int fd;

	/* A socket can't be opened again, and a file would lose its offset. */
	if (!fstat(STDOUT_FILENO, &standard) &&
	    standard.st_dev == info->st_dev && standard.st_ino == info->st_ino)
		return open_stdout();
	fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int open_path(struct output *out, const char *path)
{
	const bool private = out->flags & (OUTPUT_RECORDING | OUTPUT_PACK);
	struct stat old;
	const bool exists = !stat(path, &old);
	char *name;
	int fd;

	/* This also keeps the kernel's rules on whose links may be followed. */
	if (!exists && (errno != ENOENT || !*path))
		return -errno;
	if (exists && !S_ISREG(old.st_mode))
		return open_in_place(path, &old);
	if (exists && !(out->flags & OUTPUT_RECORDING) &&
	    has_magic(path, HTALLY_REGION_MAGIC))
		return -EEXIST;
	if (exists && is_input(&old))
		return -EDEADLK;
	if (exists && !(out->flags & OUTPUT_PACK) &&
	    has_magic(path, HTALLY_PACK_MAGIC))
		return -EALREADY;
	if (exists && access(path, W_OK))
		return -errno;
	name = follow(path);
	if (!name)
		return exists ? open_in_place(path, &old) : -ENOENT;
	fd = htally_draft_open(&out->draft, name, private ? 0600 : 0666,
			       exists && !private ? &old : NULL);
	out->replaces = fd >= 0;
	if (out->replaces)
		out->target = name;
	else
		free(name);
	return fd;
}

/* stdio forgets why a write failed. */
static ssize_t write_file(void *cookie, const char *data, size_t size)
{
	struct output *out = cookie;

	if (!out->error)
		out->error = htally_write_all(out->fd, data, size);
	return out->error ? 0 : (ssize_t)size;
}

static void ignore(int signal)
{
	(void)signal;
}

int output_open(struct output *out, const char *path, uint32_t flags)
{
	const cookie_io_functions_t io = { .write = write_file };
	const bool standard = !path || !strcmp(path, "-");

	*out = (struct output){
		.name = standard ? "standard output" : path,
		.flags = flags,
		.draft.watch = stray_watch,
	};
	/* EFBIG instead. Unlike SIG_IGN, a handler doesn't outlast exec. */
	signal(SIGXFSZ, ignore);
	out->fd = standard ? open_stdout() : open_path(out, path);
	if (out->fd < 0)
		return fail(out, out->fd);
	out->file = fopencookie(out, "w", io);
	return out->file ? 0 : output_close(out, -ENOMEM);
}

static int finish(struct output *out, int error)
{
	if (error)
		out->error = error;
	if (out->file)
		fclose(out->file);
	/* NFS tells of a full disk only now. */
	if (close(out->fd) && !out->error)
		out->error = -errno;
	if (out->replaces)
		out->error = htally_draft_finish(&out->draft, !out->error) ?:
				     out->error;
	free(out->target);
	return out->error;
}

int output_close(struct output *out, int error)
{
	error = finish(out, error);
	return error ? fail(out, error) : 0;
}

void output_discard(struct output *out)
{
	finish(out, -ECANCELED);
}
