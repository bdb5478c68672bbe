// SPDX-License-Identifier: MIT
/* heaptally clean: removes what dead hosts left, and nothing else. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/target/find.h"
#include "tools/target/names.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

/* A host locks its draft just after creating it, and before it has a size. */
#define EMPTY_DRAFT_NS (60 * NS_PER_S)

enum {
	OPTION_OLDER_THAN = CLI_LONG_ONLY
};

struct policy {
	bool dry_run;
	uint64_t min_age_ns;
};

static uint64_t age_ns(uint64_t then_ns)
{
	return htally_sub_saturating(htally_system_ns(CLOCK_REALTIME), then_ns);
}

/* Writes through a mapping may leave a file's own time unchanged. */
static uint64_t last_seen_ns(const struct target *target)
{
	return htally_add_saturating(
		target_host(target)->started_ns,
		htally_snapshot_stat(
			htally_recording_current(target->recording),
			HTALLY_STAT_TIME_NS));
}

/*
 * A new host locks an old recording before it takes over the name. So while we
 * hold that lock, the name can't come to mean a live one. If someone else has
 * it, the file stays. Returns 1 if removed, 0 if not, or -errno.
 */
static int remove_unlocked(const char *path, dev_t device, ino_t inode,
			   bool dry_run)
{
	const int how = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	struct flock lock = { .l_type = F_RDLCK, .l_len = 1 };
	const int fd = open(path, O_RDONLY | how);
	struct stat named;
	int ret = 0;

	if (fd < 0)
		return -errno;
	if (fcntl(fd, dry_run ? F_OFD_GETLK : F_OFD_SETLK, &lock))
		ret = errno == EAGAIN || errno == EACCES ? 0 : -errno;
	else if (dry_run)
		ret = lock.l_type == F_UNLCK;
	else if (!lstat(path, &named) && named.st_dev == device &&
		 named.st_ino == inode)
		ret = unlink(path) ? -errno : 1;
	close(fd);
	return ret;
}

static int report(const struct policy *policy, const char *path, int removed)
{
	char safe[2 * PATH_MAX];

	if (removed < 0 && removed != -ENOENT)
		return cli_fail_errno(removed, "can't remove %s", path);
	if (removed > 0)
		printf("%s %s\n", policy->dry_run ? "would remove" : "removed",
		       human_name(safe, sizeof(safe), path));
	return 0;
}

static int clean_draft(const struct policy *policy, const char *path,
		       const struct stat *info)
{
	const uint64_t age = age_ns(htally_timespec_ns(&info->st_mtim));

	if (age < policy->min_age_ns ||
	    (!info->st_size && age < EMPTY_DRAFT_NS))
		return 0;
	return report(policy, path,
		      remove_unlocked(path, info->st_dev, info->st_ino,
				      policy->dry_run));
}

static int clean_recording(const struct policy *policy, const char *path)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct target target;
	int ret = target_open_file(&target, path, 0, &error);

	if (ret && ret != -ENOENT)
		cli_note("kept %s: %s", path, why);
	if (ret)
		return 0;
	if (target_host(&target)->state != HTALLY_HOST_LIVE &&
	    age_ns(last_seen_ns(&target)) >= policy->min_age_ns) {
		ret = remove_unlocked(path, target.device, target.inode,
				      policy->dry_run);
		if (!ret)
			cli_note("kept %s: a process still holds it", path);
	}
	target_close(&target);
	return report(policy, path, ret);
}

static int clean_folder(const struct policy *policy)
{
	char folder[HTALLY_PATH_SIZE];
	const struct dirent *entry;
	int status = 0;
	DIR *dir;

	if (find_open_folder(&dir, folder, sizeof(folder)))
		return EXIT_FAILURE;
	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		char *path = cli_format("%s/%s", folder, entry->d_name);
		struct stat info;
		const bool regular =
			!lstat(path, &info) && S_ISREG(info.st_mode);

		if (regular && named_as_draft(entry->d_name))
			status |= clean_draft(policy, path, &info);
		else if (regular && named_as_recording(entry->d_name))
			status |= clean_recording(policy, path);
		free(path);
	}
	closedir(dir);
	return status;
}

static int run(int argc, char **argv)
{
	struct policy policy = { 0 };
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'n')
			policy.dry_run = true;
		else
			policy.min_age_ns = cli_time("--older-than", optarg);
	}
	cli_operands(argc, argv, 0, 0);
	return clean_folder(&policy);
}

static const struct option options[] = {
	{ "dry-run", no_argument, NULL, 'n' },
	{ "older-than", required_argument, NULL, OPTION_OLDER_THAN },
	CLI_OPTIONS_END,
};

const struct command clean_command = {
	.name = "clean",
	.summary = "remove the recordings of dead hosts",
	.synopsis = "[--dry-run] [--older-than=TIME]",
	.help = "Remove dead hosts' recordings and unfinished drafts from the folder of\n"
		"record=auto, or HEAPTALLY_DIR. Live recordings and all other files stay.\n\n"
		"  -n, --dry-run          only say what would go\n"
		"      --older-than=TIME  keep hosts seen alive in the last TIME (30min, 48h)\n",
	.short_options = "n",
	.options = options,
	.run = run,
};
