// SPDX-License-Identifier: MIT
#include "tools/target/target.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/units.h"
#include "tools/pack/member.h"
#include "tools/target/find.h"
#include "tools/target/packed.h"
#include "tools/target/proc.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

bool target_is_pid(const char *word)
{
	return *word && !word[strspn(word, "0123456789")];
}

/* A FIFO must not hang us. */
static int open_file(const char *path)
{
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* A worker of `heaptally run` that is idle has had no occasion to record it. */
static void ask_for_title(struct htally_recording *recording)
{
	const struct htally_host *host = &recording->host;
	char *title = recording->badge.title;
	char *path;

	if (*title || !host->group || host->state != HTALLY_HOST_LIVE ||
	    recording->host_section.identity.pid_namespace != proc_namespace(0))
		return;
	path = cli_format("/proc/%u/cmdline", host->pid);
	htally_read_small(path, title, sizeof(recording->badge.title));
	free(path);
	/* The first argument is a title if it has several words, and is no path. */
	if (!strchr(title, ' ') || !strcmp(basename(title), host->name))
		*title = '\0';
	for (size_t len = strlen(title); len && title[len - 1] == ' ';)
		title[--len] = '\0';
}

/* A perf map is looked for beside it, and judged by its time and owner. */
static void note_file(struct htally_recording *recording, const char *path,
		      const struct stat *info)
{
	recording->file.path = path ? cli_format("%s", path) : NULL;
	recording->file.written_ns = (uint64_t)info->st_mtim.tv_sec * NS_PER_S +
				     (uint64_t)info->st_mtim.tv_nsec;
	recording->file.owner = info->st_uid;
}

static int load_from(struct target *target, int fd, uint32_t load,
		     const struct htally_error *error)
{
	struct htally_input in = { .fd = fd, .error = *error };
	struct htally_recording *fresh;
	struct stat info;
	int ret;

	if (fstat(fd, &info))
		return htally_fail_errno(error, -errno, "can't read it");
	if (!S_ISREG(info.st_mode))
		return htally_fail(error, -ENOEXEC, "%s, not a recording%s",
				   S_ISDIR(info.st_mode) ? "a directory" :
							   "a pipe or device",
				   S_ISFIFO(info.st_mode) ?
					   ", and no pack comes through it" :
					   "");
	in.size = (uint64_t)info.st_size;
	ret = htally_recording_load(&in, load, &fresh);
	if (ret)
		return ret;
	ask_for_title(fresh);
	note_file(fresh, target->path, &info);
	htally_recording_close(target->recording);
	target->recording = fresh;
	target->device = info.st_dev;
	target->inode = info.st_ino;
	return 0;
}

static int load_member(struct target *target, uint32_t load,
		       const struct htally_error *error)
{
	struct htally_recording *fresh;
	const int ret = pack_member_load(target->pack, target->member, load,
					 &fresh, error);

	if (ret)
		return ret;
	htally_recording_close(target->recording);
	target->recording = fresh;
	return 0;
}

int target_load(struct target *target, uint32_t load,
		const struct htally_error *error)
{
	int fd, ret;

	if (target->pack)
		return load_member(target, load, error);
	if (target->fd >= 0)
		return load_from(target, target->fd, load, error);
	fd = open_file(target->path);
	if (fd < 0)
		return htally_fail_errno(error, -errno, "can't open it again");
	ret = load_from(target, fd, load, error);
	close(fd);
	return ret;
}

int target_open_file(struct target *target, const char *path, uint32_t load,
		     const struct htally_error *error)
{
	const struct htally_host_section *host;
	int ret;

	*target = (struct target){ .fd = open_file(path) };
	if (target->fd < 0)
		return htally_fail_errno(error, -errno, "can't open it");
	target->path = cli_format("%s", path);
	ret = target_load(target, load, error);
	if (ret) {
		target_close(target);
		return ret;
	}
	host = &target->recording->host_section;
	if (target_host(target)->state != HTALLY_HOST_LIVE ||
	    host->identity.pid_namespace == proc_namespace(0))
		target->pid = (pid_t)host->pid;
	return 0;
}

int target_reload(struct target *target, uint32_t load)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	if (target_load(target, load, &error))
		return cli_fail("%s: %s", target->path, why);
	return 0;
}

void target_close(struct target *target)
{
	htally_recording_close(target->recording);
	pack_release(target->pack);
	free(target->path);
	if (target->fd >= 0)
		close(target->fd);
	*target = (struct target){ .fd = -1 };
}

static int no_recording(const char *word, pid_t pid)
{
	const char *hint = access(word, F_OK) ? "" : "; for the file, write ./";

	if (pid && proc_denied(pid))
		return cli_fail("no permission to look into process %s%s", word,
				geteuid() ? "; run as its user or as root" :
					    "");
	if (pid && !kill(pid, 0))
		return cli_fail(
			"process %s has no recording: restart it under `heaptally run`, or if it embeds the library, with the option record=auto%s%s",
			word, hint, *hint ? word : "");
	return cli_fail("no process %s, and no recording of one%s%s", word,
			hint, *hint ? word : "");
}

static int ambiguous(const struct targets *found, const char *word)
{
	if (found->count > 1)
		cli_note("process %s has %zu recordings; name one by its path:",
			 word, found->count);
	else
		cli_note(
			"only a host in another pid namespace has the id %s; name it by its path:",
			word);
	for (size_t i = 0; i < found->count; i++) {
		const struct target *target = &found->items[i];
		const struct htally_host *host = target_host(target);

		cli_note("  %s (%s, instance %u, %s)", target->path, host->name,
			 host->instance, target_state(target));
	}
	return EXIT_FAILURE;
}

static bool reused(const struct target *target)
{
	const uint64_t ticks = proc_start_ticks(target->pid);

	return target_host(target)->state != HTALLY_HOST_LIVE && ticks &&
	       ticks != target->recording->host_section.identity.start_ticks;
}

/* After `heaptally run ... &`, $! is not the program's own id. */
static void find_host(struct targets *found, pid_t pid)
{
	const pid_t command = proc_supervised(pid);

	find_pid(found, pid);
	if (!command || (found->count &&
			 target_host(found->items)->state == HTALLY_HOST_LIVE))
		return;
	targets_free(found);
	find_pid(found, command);
}

static int open_pid(struct target *target, const char *word, uint32_t load)
{
	struct targets found;
	uint64_t pid;
	int ret = 0;

	if (htally_parse_count(word, &pid) || !pid || pid > INT32_MAX)
		return no_recording(word, 0);
	find_host(&found, (pid_t)pid);
	if (!found.count && (!found.failures || proc_denied((pid_t)pid)))
		ret = no_recording(word, (pid_t)pid);
	else if (!found.count)
		ret = EXIT_FAILURE;
	else if (found.count > 1 || !found.items[0].pid)
		ret = ambiguous(&found, word);
	else if (load)
		ret = target_reload(&found.items[0], load);
	if (!ret) {
		*target = found.items[--found.count];
		if (reused(target))
			cli_note(
				"the process that has the id %s now is not the host of %s",
				word, target->path);
	}
	targets_free(&found);
	return ret;
}

int target_open(struct target *target, const char *word, uint32_t load)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	*target = (struct target){ .fd = -1 };
	if (target_is_pid(word))
		return open_pid(target, word, load);
	if (packed_is(word))
		return packed_open(target, word, load);
	if (!strcmp(word, "-") && access(word, F_OK))
		return cli_fail("standard input has no pack in it");
	if (target_open_file(target, word, load, &error))
		return cli_fail("%s: %s", word, why);
	return 0;
}

double target_bytes(const struct target *target, enum htally_row_kind kind)
{
	const struct htally_snapshot *snap =
		htally_recording_current(target->recording);
	struct htally_row row = { 0 };
	double bytes = 0;

	while (htally_snapshot_next(snap, &row))
		if (row.kind == kind && !htally_snapshot_nested(snap, row.id))
			bytes += (double)row.live * (double)row.unit_bytes;
	return bytes;
}

const char *target_state(const struct target *target)
{
	const struct htally_host *host = target_host(target);

	if (host->state == HTALLY_HOST_LIVE)
		return target->pack ? "was live" : "live";
	if (host->state == HTALLY_HOST_EXITED)
		return "exited";
	return host->signal ? "killed" : "died";
}

/* A running host's file goes at an exec, or with record=auto as it exits. */
bool target_note_vanished(const struct target *target)
{
	if (target->pack ||
	    !(target_is_running(target) ||
	      target->recording->host_section.flags & HTALLY_HOST_EXEC))
		return false;
	cli_note(
		"%s is left out: its process has ended since, or become another program",
		target->path);
	return true;
}

void target_note_state(const struct target *target)
{
	const struct htally_host *host = target_host(target);
	char how[64] = "died without a clean exit";

	if (host->state == HTALLY_HOST_LIVE && target->pack)
		cli_note(
			"%s (process %u) was running when it was packed; these are its values then",
			host->name, host->pid);
	if (host->state == HTALLY_HOST_LIVE)
		return;
	if (host->state == HTALLY_HOST_EXITED)
		snprintf(how, sizeof(how), "has exited");
	else if (host->signal)
		snprintf(how, sizeof(how), "was killed by signal %u",
			 host->signal);
	cli_note("%s (process %u) %s; these are its last values",
		 target_title(target), host->pid, how);
}

char *target_operand(const char *path)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyz"
				    "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789+,-./:@_";
	const char *quote = path[strspn(path, plain)] ? "'" : "";
	const bool dot = *path == '-' || target_is_pid(path);
	char *word = cli_format("%s%s", quote, dot ? "./" : "");

	for (; *path; path++) {
		char *before = word;

		word = cli_format("%s%c%s%s", before, *path,
				  *path == '\'' ? "\\''" : "",
				  path[1] ? "" : quote);
		free(before);
	}
	return word;
}
