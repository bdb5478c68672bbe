// SPDX-License-Identifier: MIT
/*
 * The command's recording. A file that the user named is written directly, so
 * it is there even if we are killed too. Otherwise it stays in the folder of
 * record=auto, out of the command's sight, until the command ends.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "export/record/record.h"
#include "lib/clock.h"
#include "tools/run/run.h"
#include "tools/target/names.h"
#include "tools/target/proc.h"
#include "tools/util/output.h"

#define BLOCK_BYTES 4096
#define FOLDER_MODE 0755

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

/* Takes @path over. It is empty, or ends in a slash. */
static int set_home(struct run *run, char *path)
{
	run->home = absolute(path);
	run->dir = open(run->home, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (run->dir >= 0)
		return 0;
	cli_explain(-errno, "can't record in %s", run->home);
	return LAUNCH_FAILED;
}

static int plan_stage(struct run *run)
{
	char dir[HTALLY_PATH_SIZE], why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	run->dir = htally_record_open_auto_dir(dir, sizeof(dir), &error);
	if (run->dir < 0)
		return run_fail("%s", why);
	run->stage = cli_format("%s", dir);
	run->home = absolute(cli_format("%s/", dir));
	return 0;
}

static int plan_folder(struct run *run)
{
	const char *name = run->output;

	if (!run->children)
		return run_fail("-o: %s is a folder, which needs --children",
				name);
	if (mkdir(name, FOLDER_MODE) && errno != EEXIST) {
		cli_explain(-errno, "-o: can't make %s", name);
		return LAUNCH_FAILED;
	}
	run->folder = true;
	return set_home(
		run, cli_format("%s%s", name, ends_with(name, "/") ? "" : "/"));
}

static int plan_file(struct run *run)
{
	char *path = NULL;
	struct stat info;

	if (!lstat(run->output, &info) && S_ISLNK(info.st_mode))
		path = realpath(run->output, NULL);
	if (!path)
		path = cli_format("%s", run->output);
	run->earlier_ns = start_of(path);
	run->leaf = cli_format("%s", basename(path));
	path[strlen(path) - strlen(run->leaf)] = '\0';
	return set_home(run, path);
}

/* With one, that user would choose where we make files for the command. */
static bool is_anothers_link(const char *name)
{
	char *path = cli_format("%s", name);
	struct stat info;
	bool is;

	for (size_t len = strlen(path); len > 1 && path[len - 1] == '/';)
		path[--len] = '\0';
	is = !lstat(path, &info) && S_ISLNK(info.st_mode) && info.st_uid &&
	     info.st_uid != geteuid();
	free(path);
	return is;
}

int run_plan_record(struct run *run)
{
	const char *name = run->output;
	struct stat info;
	bool exists;

	run->started_ns = htally_system_ns(CLOCK_REALTIME);
	run->started_ticks = proc_start_ticks(getpid());
	/* Children may outlive us, so theirs can't be moved afterwards. */
	if (!name)
		return run->children ? set_home(run, cli_format("%s", "")) :
				       plan_stage(run);
	if (!geteuid() && is_anothers_link(name))
		return run_fail("-o: %s is another user's symbolic link", name);
	exists = !stat(name, &info);
	if (ends_with(name, "/") || (exists && S_ISDIR(info.st_mode)))
		return plan_folder(run);
	if (!exists || S_ISREG(info.st_mode))
		return plan_file(run);
	if (run->children)
		return run_fail("--children needs a regular file, not %s",
				name);
	return plan_stage(run);
}

void run_name_record(struct run *run)
{
	char leaf[NAME_MAX + 1];
	struct stat info;
	uint32_t serial = 1;

	/* Another run may share the folder, from another pid namespace. */
	do {
		launch_own_name(leaf, basename(*run->argv), run->pid, serial++);
	} while (run->folder &&
		 !fstatat(run->dir, leaf, &info, AT_SYMLINK_NOFOLLOW));
	run->record =
		cli_format("%s%s", run->home, run->leaf ? run->leaf : leaf);
}

struct launch run_launch(const struct run *run)
{
	return (struct launch){
		.preload = run->preload,
		.options = run->options,
		.record = run->record,
		.root = run->pid,
		.children = run->folder	  ? LAUNCH_CHILDREN_NAMED :
			    run->children ? LAUNCH_CHILDREN_BESIDE :
					    LAUNCH_NO_CHILDREN,
		.pass = run->pass,
	};
}

/* It may be an earlier run's. Ids repeat, as in containers. */
bool run_is_root(const struct run *run, const struct target *target)
{
	const struct htally_host *host = target_host(target);

	return host->pid == (uint32_t)run->pid &&
	       host->started_ns != run->earlier_ns &&
	       (!run->children || host->group == run->pass.id);
}

bool run_open_record(const struct run *run, struct target *target,
		     uint32_t load)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	if (target_open_file(target, run->record, load, &error))
		return false;
	if (run_is_root(run, target))
		return true;
	target_close(target);
	return false;
}

bool run_open_leaf(const struct run *run, const char *leaf,
		   struct target *target)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct stat info;

	if (strchr(leaf, '/') ||
	    fstatat(run->dir, leaf, &info, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(info.st_mode))
		return false;
	*target = (struct target){
		.fd = openat(run->dir, leaf,
			     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
	};
	if (target->fd < 0 || target_load(target, 0, &error)) {
		target_close(target);
		return false;
	}
	target->path = cli_format("%s%s", run->home, leaf);
	target->pid = (pid_t)target_host(target)->pid;
	return true;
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
