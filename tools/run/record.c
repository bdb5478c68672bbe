// SPDX-License-Identifier: MIT
/*
 * The command's recording. A file that the user named is written directly, so
 * it is there even if we are killed too. Otherwise it stays in the folder of
 * record=auto, out of the command's sight, until the command ends.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "export/record/record.h"
#include "lib/clock.h"
#include "purposes/counters.h"
#include "tools/run/run.h"
#include "tools/util/output.h"

#define NAME_BYTES 64
#define BLOCK_BYTES 4096

static uint64_t start_of(const char *path)
{
	struct htally_recording *recording;
	uint64_t started_ns;

	if (htally_recording_open(path, 0, &recording, NULL, 0))
		return 0;
	started_ns = htally_recording_host(recording)->started_ns;
	htally_recording_close(recording);
	return started_ns;
}

int run_plan_record(struct run *run)
{
	char dir[HTALLY_PATH_SIZE], why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct stat info;
	int fd;

	run->started_ns = htally_system_ns(CLOCK_REALTIME);
	if (run->output && stat(run->output, &info))
		return 0;
	if (run->output && S_ISDIR(info.st_mode))
		return run_fail("-o: %s is a folder", run->output);
	if (run->output && S_ISREG(info.st_mode)) {
		run->earlier_ns = start_of(run->output);
		return 0;
	}
	/* Children may outlive us, so theirs can't be moved afterwards. */
	if (run->children && !run->output)
		return 0;
	if (run->children)
		return run_fail("--children needs a regular file, not %s",
				run->output);
	fd = htally_record_open_auto_dir(dir, sizeof(dir), &error);
	if (fd < 0)
		return run_fail("%s", why);
	close(fd);
	run->stage = cli_format("%s", dir);
	return 0;
}

/* The command may change directory before an exec. Takes @path over. */
static char *absolute(char *path)
{
	char *dir = *path == '/' ? NULL : get_current_dir_name();
	char *whole;

	if (!dir)
		return path;
	whole = cli_format("%s/%s", dir, path);
	free(dir);
	free(path);
	return whole;
}

static char *default_name(const struct run *run)
{
	char *name = cli_format("%.*s-%d" HTALLY_RECORD_SUFFIX, NAME_BYTES,
				basename(*run->argv), run->pid);

	for (char *c = name; *c; c++)
		if ((unsigned char)*c <= ' ' || (c == name && strchr(".-", *c)))
			*c = '_';
	return name;
}

void run_name_record(struct run *run)
{
	char *name = default_name(run);
	struct stat info;
	char *path = NULL;

	if (run->stage)
		path = cli_format("%s/%s", run->stage, name);
	else if (run->output && !lstat(run->output, &info) &&
		 S_ISLNK(info.st_mode))
		path = realpath(run->output, NULL);
	if (!path)
		path = cli_format("%s", run->output ? run->output : name);
	free(name);
	run->record = absolute(path);
}

bool run_open_record(const struct run *run, struct target *target,
		     uint32_t load)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	if (target_open_file(target, run->record, load, &error))
		return false;
	/* It may be an earlier run's. Ids repeat, as in containers. */
	if (target_host(target)->pid == (uint32_t)run->pid &&
	    target_host(target)->started_ns != run->earlier_ns)
		return true;
	target_close(target);
	return false;
}

/* Whether @name is that of a child's recording, whose path is left in @path. */
static bool is_childs(const struct run *run, const char *name,
		      char path[HTALLY_PATH_SIZE])
{
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
		if (launch_child_record(path, HTALLY_PATH_SIZE, run->record,
					(pid_t)strtol(dot + 1, NULL, 10)) &&
		    !strcmp(basename(path), name))
			return true;
	return false;
}

size_t run_find_children(const struct run *run, char last[HTALLY_PATH_SIZE])
{
	const int len = (int)(basename(run->record) - run->record);
	char *folder = cli_format("%.*s", len, run->record);
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	char path[HTALLY_PATH_SIZE];
	uint64_t last_ns = 0;
	size_t count = 0;

	free(folder);
	if (!dir)
		return 0;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	while ((entry = readdir(dir))) {
		const uint64_t ns = is_childs(run, entry->d_name, path) ?
					    start_of(path) :
					    0;

		if (ns < run->started_ns)
			continue;
		count++;
		if (ns > last_ns)
			snprintf(last, HTALLY_PATH_SIZE, "%s", path);
		last_ns = MAX_OF(last_ns, ns);
	}
	closedir(dir);
	return count;
}

static void poke(const struct target *target, enum htally_section section,
		 size_t offset, const void *value, size_t size)
{
	const int fd = open(target->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	struct htally_region_header header;
	const struct htally_extent *extent = &header.sections[section];
	struct stat info;

	if (fd < 0)
		return;
	if (!fstat(fd, &info) && info.st_ino == target->inode &&
	    pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    offset + size <= extent->size &&
	    lseek(fd, (off_t)(extent->offset + offset), SEEK_SET) > 0)
		htally_write_all(fd, value, size);
	close(fd);
}

/* As htally_gauge_set(). With @raise, a higher value stays. */
static void set_gauge(const struct target *target, const char *name,
		      uint64_t value, bool raise)
{
	struct htally_row row;

	if (htally_snapshot_find(htally_recording_current(target->recording),
				 HTALLY_ROW_GAUGE, NULL, name, &row) ||
	    (uint64_t)row.live == value ||
	    (raise && (uint64_t)row.live > value))
		return;
	poke(target, HTALLY_SECTION_COUNTERS,
	     HTALLY_LINE + row.id * sizeof(struct htally_cell), &value,
	     sizeof(value));
}

static void set_gauges(const struct target *target, const char *status)
{
	uint64_t value;

	/* Once the main thread has ended, its file tells of no memory. */
	if (!launch_status_value(status, "\nVmRSS:", &value))
		return;
	for (size_t i = 0; i < LAUNCH_GAUGES; i++) {
		const struct launch_gauge *gauge = &launch_gauges[i];

		if (launch_status_value(status, gauge->field, &value))
			set_gauge(target, gauge->name, value, gauge->peak);
	}
}

void run_refresh_record(const struct run *run)
{
	struct target target;
	char status[4096];
	char *path;

	if (!run_open_record(run, &target, 0))
		return;
	path = cli_format("/proc/%d/status", run->pid);
	if (target_host(&target)->state == HTALLY_HOST_LIVE &&
	    htally_read_small(path, status, sizeof(status)) > 0)
		set_gauges(&target, status);
	free(path);
	target_close(&target);
}

/* The preload sees neither a kill nor _exit(). */
void run_note_end(const struct run *run)
{
	const bool killed = WIFSIGNALED(run->status);
	const uint32_t ending[] = { !killed,
				    killed ? WTERMSIG(run->status) : 0 };
	struct target target;
	uint32_t flags;

	_Static_assert(offsetof(struct htally_host_section, signal) ==
			       offsetof(struct htally_host_section, exited) +
				       sizeof(*ending),
		       "they are written together");
	if (!run_open_record(run, &target, 0))
		return;
	if (target_host(&target)->state != HTALLY_HOST_EXITED)
		set_gauge(&target, LAUNCH_GAUGE_PEAK_RSS, run->peak_rss, true);
	poke(&target, HTALLY_SECTION_HOST,
	     offsetof(struct htally_host_section, exited), ending,
	     sizeof(ending));
	flags = target.recording->host_section.flags |
		(killed ? 0 : WEXITSTATUS(run->status))
			<< HTALLY_HOST_STATUS_SHIFT;
	poke(&target, HTALLY_SECTION_HOST,
	     offsetof(struct htally_host_section, flags), &flags,
	     sizeof(flags));
	target_close(&target);
}

/* Most of a recording is room that was never used: leave holes for that. */
static int copy(int from, const struct output *to)
{
	static const char zeros[BLOCK_BYTES];
	static char block[BLOCK_BYTES];
	off_t offset = 0;
	ssize_t len;

	for (; (len = pread(from, block, sizeof(block), offset)) > 0;
	     offset += len) {
		int err;

		if (to->replaces && !memcmp(block, zeros, (size_t)len))
			continue;
		if (to->replaces && lseek(to->fd, offset, SEEK_SET) < 0)
			return -errno;
		err = htally_write_all(to->fd, block, (size_t)len);
		if (err)
			return err;
	}
	return len < 0 || (to->replaces && ftruncate(to->fd, offset)) ? -errno :
									0;
}

int run_save_record(struct run *run, const struct target *target)
{
	const char *name = run->output ? run->output : basename(run->record);
	struct output out;
	char *saved;

	if (!run->stage)
		return 0;
	/* The user chose no file, so none is replaced. */
	if ((!run->output && !access(name, F_OK)) ||
	    output_open(&out, name, OUTPUT_RECORDING) ||
	    output_close(&out, copy(target->fd, &out))) {
		cli_note("the recording stays in %s", run->record);
		return run->output ? LAUNCH_FAILED : 0;
	}
	saved = cli_format("%s", name);
	unlink(run->record);
	free(run->record);
	run->record = saved;
	return 0;
}
