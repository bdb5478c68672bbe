// SPDX-License-Identifier: MIT
/* Making a recording harms no other file, and loses no evidence. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/threads.h"

#define NOT_PERMITTED 77
#define OTHER_USER 54321
#define RIVALS 6

static char err[512];

static int try_new(const char *path, struct htally **out)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;

	snprintf(opts.record, sizeof(opts.record), "%s", path);
	*err = '\0';
	return htally_new_explain(&opts, out, err, sizeof(err));
}

static void refused(const char *path, int want, const char *cause)
{
	const int before = count_entries(".");
	struct htally *tally;
	const int ret = try_new(path, &tally);

	if (!tap_ok(ret == want && strstr(err, cause) &&
			    count_entries(".") == before,
		    "%.20s is refused, and nothing is left: %s", path, cause))
		tap_diag("%d: %s", ret, err);
	if (!ret)
		htally_destroy(tally);
}

static unsigned int mode_of(const char *path)
{
	struct stat info;

	tap_require(!lstat(path, &info));
	return info.st_mode & 0777;
}

static bool holds(const char *path, const char *text)
{
	size_t size;
	char *data = read_file(path, &size);
	const bool same = size == strlen(text) && !strcmp(data, text);

	free(data);
	return same;
}

static void modes(mode_t mask)
{
	const mode_t old = umask(mask);
	struct fixture fix;

	set_auto_dir("modes");
	fix = record_simple("auto", 0);
	tap_eq(mode_of("modes"), 0700, "umask %o: the folder is 0700", mask);
	tap_eq(mode_of(htally_recording_path(fix.tally)), 0600,
	       "and the file 0600");
	htally_destroy(fix.tally);
	tap_ok(!rmdir("modes"), "which goes with its instance");
	umask(old);
}

static void what_is_in_the_way(void)
{
	write_file("victim", "precious", 8);
	tap_require(!symlink("victim", "link") && !symlink("new", "dangling") &&
		    !link("victim", "hard") && !mkfifo("fifo", 0600) &&
		    !mkdir("folder", 0700));
	refused("link", -EEXIST, "is a symbolic link");
	refused("dangling", -EEXIST, "is a symbolic link");
	refused("victim", -EEXIST, "is not a recording");
	refused("hard", -EEXIST, "is not a recording");
	refused("fifo", -EEXIST, "is not a regular file");
	refused("folder", -EEXIST, "is not a regular file");
	refused("folder/", -EISDIR, "names a folder");
	refused("absent/file", -ENOENT, "can't open");
	tap_ok(holds("victim", "precious"), "the other file is untouched");

	write_file("empty", "", 0);
	tap_require(!link("empty", "twin"));
	htally_destroy(record_simple("empty", 3).tally);
	tap_ok(objects_of("empty") == 3 && holds("twin", ""),
	       "an empty file is replaced, and not written through");
}

static void bad_folders(void)
{
	tap_require(!mkdir("open", 0700) && !symlink("open", "planted"));
	set_auto_dir("planted");
	refused("auto", -ELOOP, "is a symbolic link");
	set_auto_dir("planted//");
	refused("auto", -ELOOP, "is a symbolic link");
	set_auto_dir("open");
	tap_require(!chmod("open", 0770));
	refused("auto", -EPERM, "others can write");
	tap_require(!chmod("open", 01777));
	refused("auto", -EPERM, "others can write");
	tap_require(!chmod("open", 0700));
	write_file("theirs", "", 0);
	if (chown("open", OTHER_USER, -1) || chown("theirs", OTHER_USER, -1)) {
		tap_skip("not permitted to give files away");
	} else {
		refused("auto", -EPERM, "is owned by user 54321");
		refused("theirs", -EEXIST, "belongs to another user");
	}
	tap_eq(count_entries("open"), 0, "nothing was made in the folder");
}

static int exit_elsewhere(void *path)
{
	record_simple(path, 7);
	tap_require(!chdir("/"));
	exit(0); /* NOLINT(concurrency-mt-unsafe) */
}

static void automatic(void)
{
	struct fixture first, second;
	char path[64];
	pid_t pid;

	set_auto_dir("auto");
	tap_require(!child_run(exit_elsewhere, "auto"));
	tap_eq(count_entries("auto"), 0, "auto goes at exit(), after a chdir");

	pid = host_simple("auto", 7);
	host_kill(pid);
	snprintf(path, sizeof(path), "auto/%s-%d.htr",
		 program_invocation_short_name, pid);
	tap_ok(state_of(path) == HTALLY_HOST_DIED && objects_of(path) == 7,
	       "and stays after a kill");

	snprintf(path, sizeof(path), "auto/___a_b-%d.htr", getpid());
	tap_require(!symlink("../planted-target", path));
	first = record_simple("auto,name=/ /a/b", 1);
	second = record_simple("auto,name=/ /a/b", 2);
	tap_ok(objects_of(htally_recording_path(first.tally)) == 1 &&
		       objects_of(htally_recording_path(second.tally)) == 2 &&
		       count_entries("auto") == 4 &&
		       access("planted-target", F_OK),
	       "a name that is taken is passed over");
	htally_destroy(first.tally);
	htally_destroy(second.tally);
	tap_eq(count_entries("auto"), 2, "each host removes only its own");
}

static void restarts(void)
{
	pid_t pid = host_simple("app", 1);

	refused("app", -EBUSY, "is the recording of a live host");
	tap_ok(state_of("app") == HTALLY_HOST_LIVE && objects_of("app") == 1,
	       "the first host's is intact");
	host_kill(pid);
	pid = host_simple("app", 2);
	tap_ok(objects_of("app") == 2 && objects_of("app.prev") == 1,
	       "a restart keeps the crashed recording");
	host_kill(pid);
	tap_require(!child_run(exit_elsewhere, "app"));
	tap_eq(state_of("app"), HTALLY_HOST_EXITED,
	       "a named one outlasts exit");
	htally_destroy(record_simple("app", 4).tally);
	tap_ok(objects_of("app") == 4 && objects_of("app.prev") == 2,
	       "a clean run never displaces the last crash");
}

/* A tool may still be waiting for the dead host's answer. */
static void restart_past_a_request(void)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = 1, .l_len = 2 };
	struct htally *tally = NULL;
	int fd;

	host_kill(host_simple("asked", 1));
	fd = open("asked", O_RDWR);
	tap_require(!fcntl(fd, F_OFD_SETLK, &lock));
	tap_eq(try_new("asked", &tally), 0, "a request holds up no restart");
	htally_destroy(tally);
	close(fd);
}

static void crash_cannot_be_kept(void)
{
	char longest[256] = "";

	host_kill(host_simple("stuck", 5));
	write_file("stuck.prev", "notes", 5);
	refused("stuck", -EEXIST, "stuck.prev exists, and is not a recording");
	tap_ok(objects_of("stuck") == 5 && holds("stuck.prev", "notes"),
	       "both files are intact");

	memset(longest, 'x', sizeof(longest) - 1);
	host_kill(host_simple(longest, 6));
	refused(longest, -ENAMETOOLONG, "can't keep a crashed host's");
	tap_eq(objects_of(longest), 6, "as is one with no room for a suffix");
}

struct race {
	uint64_t go, done, won;
};

static void rival(void *arg)
{
	struct race *race = arg;
	struct htally *tally;

	host_ready();
	shared_await(&race->go, 1);
	if (!try_new("prize", &tally))
		shared_add(&race->won, 1);
	shared_add(&race->done, 1);
}

static void rivals(void)
{
	struct race *race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool right = true;

	tap_require(race != MAP_FAILED);
	for (int round = 0; round < 20 && right; round++) {
		pid_t pids[RIVALS];

		*race = (struct race){ 0 };
		host_kill(host_simple("prize", round));
		for (int i = 0; i < RIVALS; i++)
			pids[i] = host_start(rival, race);
		shared_set(&race->go, 1);
		shared_await(&race->done, RIVALS);
		right = race->won == 1 && objects_of("prize.prev") == round &&
			state_of("prize") == HTALLY_HOST_LIVE;
		for (int i = 0; i < RIVALS; i++)
			host_kill(pids[i]);
	}
	tap_ok(right, "of hosts that restart at once, exactly one records");
}

static void size_limit(void)
{
	struct rlimit old;

	tap_require(!getrlimit(RLIMIT_FSIZE, &old) &&
		    !setrlimit(RLIMIT_FSIZE,
			       &(struct rlimit){ 1 << 20, old.rlim_max }));
	refused("large", -EFBIG, "can't reserve");
	tap_require(!setrlimit(RLIMIT_FSIZE, &old));
}

static bool mount_privately(const char *dir, const char *options)
{
	return !unshare(CLONE_NEWNS) &&
	       !mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) &&
	       !mount("tmpfs", dir, "tmpfs", 0, options);
}

/* There is room for one default recording, but not for two. */
static int fill_disk(void *dir)
{
	struct fixture fix;
	struct htally *tally;
	FILE *rest;

	if (!mount_privately(dir, "size=3m"))
		return NOT_PERMITTED;
	fix = record_simple("small/first,max-cpus=2", 1);
	if (try_new("small/second", &tally) != -ENOSPC ||
	    count_entries(dir) != 1)
		return 1;
	rest = fopen("small/rest", "w");
	while (rest && fputc(0, rest) != EOF)
		;
	for (int i = 0; i < 5000; i++) {
		htally_gc_end(fix.tally, NULL, 1, 2);
		htally_sample(fix.tally, NULL);
	}
	return objects_of("small/first") == 1 ? 0 : 2;
}

/* On a /dev/shm of its own, so that the user's recordings are left alone. */
static int default_folder(void *unused)
{
	struct htally *tally;
	char dir[64];

	(void)unused;
	if (!mount_privately("/dev/shm", "mode=1777"))
		return NOT_PERMITTED;
	set_auto_dir("");
	snprintf(dir, sizeof(dir), "/dev/shm/heaptally-%u", geteuid());
	if (try_new("auto", &tally) || mode_of(dir) != 0700 ||
	    count_entries(dir) != 1)
		return 1;
	return chmod(dir, 0755) || try_new("auto", &tally) != -EPERM ? 2 : 0;
}

static void with_mounts(int (*fn)(void *arg), void *arg, const char *name)
{
	const int status = child_run(fn, arg);

	if (status == NOT_PERMITTED)
		tap_skip("not permitted to mount: %s", name);
	else
		tap_eq(status, 0, "%s", name);
}

int main(void)
{
	scratch_enter();
	modes(0);
	modes(0277);
	what_is_in_the_way();
	bad_folders();
	automatic();
	restarts();
	restart_past_a_request();
	crash_cannot_be_kept();
	rivals();
	size_limit();
	tap_require(!mkdir("small", 0700));
	with_mounts(fill_disk, "small",
		    "a full disk is an error at set-up, and harmless later");
	with_mounts(default_folder, NULL, "the default folder must be 0700");
	return tap_done();
}
