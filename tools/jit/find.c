// SPDX-License-Identifier: MIT
#include "tools/jit/find.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define RUNTIMES_FOLDER "/tmp"
/* A file's time lags by up to a tick of the kernel's. */
#define EARLY_NS (NS_PER_S / 50)
/* A runtime may write a last line after our last snapshot. */
#define LATE_NS NS_PER_S

enum origin {
	BY_USER,    /* a copy, so it may be newer, and the copier's */
	BY_RUNTIME, /* where the runtime wrote it */
};

struct hunt {
	const struct htally_recording *recording;
	struct jit_map map;
};

static uint64_t time_of(const struct stat *info)
{
	return (uint64_t)info->st_mtim.tv_sec * NS_PER_S +
	       (uint64_t)info->st_mtim.tv_nsec;
}

/* When the process was last known to run, by the same clock as a file's time. */
static uint64_t end_of(const struct htally_recording *recording)
{
	const struct htally_host_section *host = &recording->host_section;
	const uint64_t last = htally_add_saturating(
		host->started_ns,
		htally_snapshot_stat(&recording->current, HTALLY_STAT_TIME_NS));

	if (recording->host.state == HTALLY_HOST_LIVE)
		return UINT64_MAX;
	if (host->exited && !(host->flags & HTALLY_HOST_ABRUPT))
		return last;
	/* It took no last snapshot, but `heaptally run` writes how it ended. */
	return MAX_OF(last, recording->file.written_ns);
}

static bool is_trusted(const struct htally_recording *recording, uid_t owner,
		       enum origin origin)
{
	return owner == recording->host.uid ||
	       (origin == BY_USER && (!owner || owner == geteuid() ||
				      owner == recording->file.owner));
}

/* Returns NULL, or why not, to follow the file's path and be freed. */
static char *judge(const struct htally_recording *recording,
		   const struct stat *info, enum origin origin)
{
	const uint64_t written = time_of(info);

	if (!S_ISREG(info->st_mode))
		return cli_format("is not a regular file");
	if (!is_trusted(recording, info->st_uid, origin))
		return cli_format("belongs to user %u, and the process to %u",
				  info->st_uid, recording->host.uid);
	if (written + EARLY_NS < recording->host.started_ns)
		return cli_format(
			"is older than the process, so it is an earlier one's");
	if (origin == BY_RUNTIME &&
	    written > htally_add_saturating(end_of(recording), LATE_NS))
		return cli_format(
			"was written after the process ended, so it may be a later one's (if not, set HEAPTALLY_DEBUG_PATH=" RUNTIMES_FOLDER
			")");
	if ((uint64_t)info->st_size > JIT_MAP_MAX)
		return cli_format("is over the limit of %s",
				  human_size((double)JIT_MAP_MAX).text);
	return NULL;
}

/* As judge(). A link in /tmp may be anyone's, and a FIFO must not hang us. */
static char *open_map(struct hunt *hunt, const char *path, enum origin origin)
{
	const int fd =
		open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
				   (origin == BY_RUNTIME ? O_NOFOLLOW : 0));
	struct stat info;
	char *why;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	if (fd < 0)
		return errno == ELOOP ? cli_format("is a symbolic link") :
					cli_format("can't be read (%m)");
	why = fstat(fd, &info) ? cli_format("can't be read (%m)") :
				 judge(hunt->recording, &info, origin);
	if (!why)
		hunt->map.file = fdopen(fd, "r");
	if (!hunt->map.file) {
		close(fd);
		return why;
	}
	hunt->map.path = cli_format("%s", path);
	hunt->map.size = (uint64_t)info.st_size;
	return NULL;
}

static void try_folder(struct hunt *hunt, const char *folder,
		       enum origin origin)
{
	char *path, *why;

	if (hunt->map.file)
		return;
	path = cli_format("%s/perf-%u.map", folder, hunt->recording->host.pid);
	why = open_map(hunt, path, origin);
	if (why && !hunt->map.refusal)
		hunt->map.refusal = cli_format("%s %s", path, why);
	free(why);
	free(path);
}

static void try_own_folders(struct hunt *hunt)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread. */
	char *list = cli_format("%s", getenv("HEAPTALLY_DEBUG_PATH") ?: "");
	char *rest = list;
	const char *folder;

	while ((folder = strsep(&rest, ":")))
		if (*folder)
			try_folder(hunt, folder, BY_USER);
	free(list);
}

static bool is_runtimes_folder(const char *folder)
{
	struct stat this, that;

	return !stat(folder, &this) && !stat(RUNTIMES_FOLDER, &that) &&
	       this.st_dev == that.st_dev && this.st_ino == that.st_ino;
}

static void try_beside(struct hunt *hunt, const char *path)
{
	const char *slash = strrchr(path, '/');
	char *folder = slash ? cli_format("%.*s", (int)(slash - path), path) :
			       cli_format(".");

	if (!is_runtimes_folder(folder))
		try_folder(hunt, folder, BY_USER);
	free(folder);
}

/* A container has a /tmp of its own, and so has a service with PrivateTmp. */
static void try_inside(struct hunt *hunt, pid_t pid)
{
	char *folder = cli_format("/proc/%d/root" RUNTIMES_FOLDER, pid);

	if (!access(folder, X_OK) && !is_runtimes_folder(folder))
		try_folder(hunt, folder, BY_RUNTIME);
	free(folder);
}

struct jit_map jit_map_find(const struct htally_recording *recording, pid_t pid)
{
	struct hunt hunt = { .recording = recording };

	/* The runtime's own comes first, since a copy may lack its last lines. */
	if (pid)
		try_inside(&hunt, pid);
	try_folder(&hunt, RUNTIMES_FOLDER, BY_RUNTIME);
	if (recording->file.path)
		try_beside(&hunt, recording->file.path);
	try_own_folders(&hunt);
	return hunt.map;
}
