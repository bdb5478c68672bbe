// SPDX-License-Identifier: MIT
/* What the command's scripts can't reach: rounding, cut names, and drafts. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tests/lib/tap.h"
#include "tools/util/human.h"
#include "tools/util/output.h"

static bool no_tmpfile;

/* Stands in for the C library's, as on a file system without O_TMPFILE. */
int open(const char *path, int flags, ...)
{
	const bool tmpfile = (flags & O_TMPFILE) == O_TMPFILE;
	mode_t mode = 0;
	va_list args;

	va_start(args, flags);
	if (tmpfile || (flags & O_CREAT))
		mode = va_arg(args, mode_t);
	va_end(args);
	if (tmpfile && no_tmpfile) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static void test_numbers(void)
{
	tap_str(human_size(0).text, "0 B", "zero");
	tap_str(human_size(1023).text, "1023 B", "the most bytes");
	tap_str(human_size(1024).text, "1.00 KiB", "the least KiB");
	tap_str(human_size(10239).text, "10.0 KiB", "rounding adds no digit");
	tap_str(human_size(1048575).text, "1.00 MiB", "nor gives 1024 KiB");
	tap_str(human_size(0x1p63).text, "8.00 EiB", "the largest unit");
	tap_str(human_change(-1536).text, "-1.50 KiB", "a fall");
	tap_str(human_change(1).text, "+1 B", "a rise");
	tap_str(human_change(-0.0).text, "0 B", "no change has no sign");
	tap_str(human_time(999).text, "999ns", "nanoseconds");
	tap_str(human_time(999999).text, "1.0ms", "no 1000us");
	tap_str(human_time(90 * NS_PER_S).text, "1.5min", "minutes");
	tap_str(human_time(UINT64_MAX).text, "213504d", "the longest time");
}

static void test_names(void)
{
	char buf[32];

	tap_str(human_name(buf, sizeof(buf), "\303\251\342\200\256\302\233"),
		"\303\251\\342\\200\\256\\302\\233",
		"letters stay; overrides and C1 controls don't");
	tap_str(human_name(buf, 8, "1234567"), "1234567", "a name that fits");
	tap_str(human_name(buf, 8, "12345678"), "1234...", "one that doesn't");
	tap_str(human_name(buf, 8, "123\303\251678"), "123...",
		"a cut splits no character");
	tap_str(human_name(buf, 8, "1\033678"), "1...", "nor an escape");
}

static int count_files(void)
{
	DIR *dir = opendir(".");
	int count = -2;

	tap_require(dir);
	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

/* Writes @text, and raises @signal before closing. Returns the wait status. */
static int write_in_child(const char *text, int signal)
{
	const pid_t child = fork();
	struct output out;
	int status;

	tap_require(child >= 0);
	if (!child) {
		if (output_open(&out, "file", 0))
			_exit(1);
		fputs(text, out.file);
		fflush(out.file);
		if (no_tmpfile && count_files() != 2)
			_exit(2);
		raise(signal);
		_exit(output_close(&out, 0));
	}
	tap_require(waitpid(child, &status, 0) == child);
	return status;
}

static void expect_only(const char *want, const char *what)
{
	FILE *file = fopen("file", "re");
	char got[16] = "";

	tap_require(file && fgets(got, sizeof(got), file));
	fclose(file);
	tap_str(got, want, "%s: the file is whole", what);
	tap_eq(count_files(), 1, "%s: there is no other", what);
}

static void test_drafts(void)
{
	char dir[] = "/tmp/heaptally-parts-XXXXXX";
	int probe;

	tap_require(mkdtemp(dir) && !chdir(dir));
	tap_require(!write_in_child("old", 0));
	probe = open(".", O_WRONLY | O_TMPFILE, 0600);
	if (probe >= 0) {
		close(probe);
		tap_eq(write_in_child("half", SIGKILL), SIGKILL, "SIGKILL");
		expect_only("old", "SIGKILL");
	} else {
		tap_skip("/tmp has no O_TMPFILE");
	}
	no_tmpfile = true;
	tap_eq(write_in_child("half", SIGTERM), SIGTERM, "SIGTERM");
	expect_only("old", "SIGTERM without O_TMPFILE");
	tap_eq(write_in_child("new", 0), 0, "success");
	expect_only("new", "success without O_TMPFILE");
	tap_require(!unlink("file") && !rmdir(dir));
}

int main(void)
{
	test_numbers();
	test_names();
	test_drafts();
	return tap_done();
}
