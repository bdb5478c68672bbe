// SPDX-License-Identifier: MIT
#include "tests/export/record/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[HTALLY_PATH_SIZE];
static pid_t owner;
static int ready_fd = -1;

static int remove_entry(const char *path, const struct stat *info, int type,
			struct FTW *walk)
{
	(void)info;
	(void)type;
	(void)walk;
	return remove(path);
}

static void remove_folder(void)
{
	if (getpid() == owner)
		nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void scratch_enter(void)
{
	const char *tmp = getenv("TMPDIR");

	snprintf(folder, sizeof(folder), "%s/heaptally-test-XXXXXX",
		 tmp && *tmp == '/' ? tmp : "/tmp");
	tap_require(mkdtemp(folder) && !chdir(folder));
	owner = getpid();
	atexit(remove_folder);
}

void set_auto_dir(const char *dir)
{
	setenv("HEAPTALLY_DIR", dir, 1); /* NOLINT(concurrency-mt-unsafe) */
}

int count_entries(const char *dir)
{
	DIR *stream = opendir(dir);
	int count = 0;

	tap_require(stream);
	while (readdir(stream))
		count++;
	closedir(stream);
	return count - 2;
}

void write_file(const char *path, const void *data, size_t size)
{
	const int fd = open(path, O_WRONLY | O_CREAT, 0600);

	/* Some file systems flush a file that was emptied and written again. */
	tap_require(fd >= 0 && write(fd, data, size) == (ssize_t)size &&
		    !ftruncate(fd, (off_t)size));
	close(fd);
}

char *read_file(const char *path, size_t *size)
{
	const int fd = open(path, O_RDONLY);
	struct stat info;
	char *data;

	tap_require(fd >= 0 && !fstat(fd, &info));
	*size = info.st_size;
	data = calloc(1, *size + 1);
	tap_require(data && read(fd, data, *size) == info.st_size);
	close(fd);
	return data;
}

struct htally_recording *load(const char *path)
{
	struct htally_recording *recording;
	char err[256];

	if (htally_recording_open(path, HTALLY_LOAD_ALL, &recording, err,
				  sizeof(err)))
		tap_bail("%s: %s", path, err);
	return recording;
}

bool captured_passes(struct htally *tally,
		     bool (*check)(const struct htally_snapshot *snap))
{
	struct htally_recording *own;
	bool passes;

	if (htally_recording_capture(tally, 0, &own, NULL, 0))
		return false;
	passes = check(htally_recording_current(own));
	htally_recording_close(own);
	return passes;
}

int state_of(const char *path)
{
	struct htally_recording *recording;
	int ret = htally_recording_open(path, 0, &recording, NULL, 0);

	if (ret)
		return ret;
	ret = (int)htally_recording_host(recording)->state;
	htally_recording_close(recording);
	return ret;
}

struct htally_row objects_in(const struct htally_snapshot *snap)
{
	struct htally_row row;

	tap_require(!htally_snapshot_find(snap, HTALLY_ROW_PURPOSE, "heap",
					  "objects", &row));
	return row;
}

int64_t objects_of(const char *path)
{
	struct htally_recording *recording = load(path);
	const int64_t live =
		objects_in(htally_recording_current(recording)).live;

	htally_recording_close(recording);
	return live;
}

struct fixture record_simple(const char *path, uint64_t objects)
{
	char options[HTALLY_PATH_SIZE];
	struct fixture fix;

	snprintf(options, sizeof(options), "record=%s", path);
	fix = fixture_simple(NULL, options);
	htally_count_alloc(fix.purpose, objects);
	return fix;
}

pid_t host_start(void (*fn)(void *arg), void *arg)
{
	int ends[2];
	char byte;
	pid_t pid;

	tap_require(!pipe2(ends, O_CLOEXEC));
	pid = fork();
	tap_require(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		ready_fd = ends[1];
		fn(arg);
		for (;;)
			pause();
	}
	close(ends[1]);
	tap_require(read(ends[0], &byte, 1) == 1);
	close(ends[0]);
	return pid;
}

void host_ready(void)
{
	tap_require(write(ready_fd, "", 1) == 1);
}

struct simple {
	const char *path;
	uint64_t objects;
};

static void run_simple(void *arg)
{
	const struct simple *simple = arg;

	record_simple(simple->path, simple->objects);
	host_ready();
}

pid_t host_simple(const char *path, uint64_t objects)
{
	return host_start(run_simple, &(struct simple){ path, objects });
}

void host_kill(pid_t pid)
{
	tap_require(!kill(pid, SIGKILL) && child_wait(pid) == 128 + SIGKILL);
}
