// SPDX-License-Identifier: MIT
#include "tools/target/set.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/target/names.h"
#include "tools/target/packed.h"
#include "tools/util/cli.h"

/* So many keep their descriptors, which outlast a name in /proc. */
#define KEPT_OPEN 8

/* Takes @target over. There may be more hosts than descriptors. */
static void add(struct targets *set, struct target *target)
{
	struct stat info;

	if (set->count >= KEPT_OPEN && !stat(target->path, &info) &&
	    info.st_dev == target->device && info.st_ino == target->inode) {
		close(target->fd);
		target->fd = -1;
	}
	set->items = cli_grow(set->items, set->count, sizeof(*set->items));
	set->items[set->count++] = *target;
}

/* What is no recording is passed over, unless its name says that it is one. */
static void add_entry(struct targets *set, const char *path)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct target target;
	struct stat info;
	int ret;

	if (named_as_draft(basename(path)) || stat(path, &info) ||
	    !S_ISREG(info.st_mode))
		return;
	ret = target_open_file(&target, path, 0, &error);
	if (!ret) {
		add(set, &target);
	} else if (ret == -ENOEXEC && packed_is(path)) {
		set->failures += packed_add(set, path) != 0;
	} else if (ret != -ENOENT && (named_as_recording(path) ||
				      ret == -EBADMSG || ret == -ENOTSUP)) {
		cli_note("%s: %s", path, why);
		set->failures++;
	}
}

static int add_folder(struct targets *set, const char *folder)
{
	const size_t before = set->count, failed = set->failures;
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	size_t earlier = 0;

	if (!dir)
		return cli_fail_errno(-errno, "%s: can't open it", folder);
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	while ((entry = readdir(dir))) {
		char *path = cli_format("%s%s%s", folder,
					ends_with(folder, "/") ? "" : "/",
					entry->d_name);

		if (ends_with(
			    path,
			    HTALLY_RECORD_SUFFIX HTALLY_RECORD_PREVIOUS_SUFFIX))
			earlier++;
		else
			add_entry(set, path);
		free(path);
	}
	closedir(dir);
	if (earlier)
		cli_note("%s: left out %zu recording%s of an earlier run (*%s)",
			 folder, earlier, earlier > 1 ? "s" : "",
			 HTALLY_RECORD_PREVIOUS_SUFFIX);
	if (set->count > before)
		return 0;
	return cli_fail("%s: a directory with no %srecording in it", folder,
			set->failures > failed ? "readable " : "");
}

static int add_word(struct targets *set, const char *word)
{
	struct target target;
	struct stat info;

	if (!target_is_pid(word) && !stat(word, &info) && S_ISDIR(info.st_mode))
		return add_folder(set, word);
	if (!target_is_pid(word) && packed_is(word))
		return packed_add(set, word);
	if (target_open(&target, word, 0))
		return EXIT_FAILURE;
	add(set, &target);
	return 0;
}

int targets_open(struct targets *set, char *const *words, size_t count)
{
	*set = (struct targets){ 0 };
	for (size_t i = 0; i < count; i++) {
		if (add_word(set, words[i])) {
			targets_free(set);
			return EXIT_FAILURE;
		}
	}
	targets_sort(set);
	return 0;
}
