// SPDX-License-Identifier: MIT
/* The log-file option. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

static const char *contents(const char *path)
{
	static char text[8192];
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t len = read(fd, text, sizeof(text) - 1);

	tap_require(len >= 0);
	text[len] = '\0';
	close(fd);
	return text;
}

/* The descriptor that is open on @path, or -1. */
static int fd_of(const char *path)
{
	struct stat want, have;

	tap_require(!stat(path, &want));
	for (int fd = 0; fd < 1024; fd++)
		if (!fstat(fd, &have) && have.st_dev == want.st_dev &&
		    have.st_ino == want.st_ino)
			return fd;
	return -1;
}

static void appends_each_sample(void)
{
	struct fake_clock clock = { 0 };
	struct fixture fix = fixture_simple(&clock, "log-file=a\\,b");
	uint64_t calls = 0;

	tap_eq(fcntl(fd_of("a,b"), F_GETFD), FD_CLOEXEC,
	       "the log closes on exec");
	htally_callback_add(fix.tally, MSEC, fixture_count_calls, &calls, NULL);
	htally_count_alloc(fix.purpose, 7);
	for (int i = 0; i < 10; i++) {
		fake_clock_advance(&clock, SEC / 10);
		htally_poll(fix.tally, NULL);
	}
	htally_destroy(fix.tally);
	tap_eq(fd_of("a,b"), -1, "and with its instance");

	fix = fixture_simple(&clock, "log-file=a\\,b");
	htally_sample(fix.tally, NULL);
	tap_str(contents("a,b"),
		"block-allocator(1.000000000)\n"
		"  currently mapped           0 (= 0 - 0)\n"
		"  objects                    7 (0%) (= 7 - 0)\n"
		"block-allocator(0.000000000)\n"
		"  currently mapped           0 (= 0 - 0)\n"
		"  objects                    0 (0%) (= 0 - 0)\n",
		"periodic and forced samples are appended, as MPL");
	htally_destroy(fix.tally);
	unlink("a,b");
}

static void name_worker(void *worker, void *tally)
{
	htally_set_worker(tally, *(int *)worker);
}

/* The truth is what printf() makes of each message, as MPL's logger uses it. */
static void whole_records(void)
{
	static int workers[] = { 7, 0, 12, 128, -1 };
	struct fake_clock clock = { 0 };
	const struct fixture fix =
		fixture_simple(&clock, "log-file=log,log-format=mpl-record");
	const struct htally_recording *hosts[1];
	struct htally_recording *recording;
	static char want[4096], got[4096];
	int len = 0;

	fixture_space(fix.tally, "second", 1);
	fixture_gauge(fix.tally, "left out");
	htally_collect_add(fix.tally, name_worker, fix.tally, NULL);
	for (size_t i = 0; i < COUNT_OF(workers); i++) {
		const char *first, *second;

		fake_clock_advance(&clock, SEC);
		htally_count_alloc(fix.purpose, 1);
		htally_poll(fix.tally, &workers[i]);
		first = fixture_text(fix.tally, HTALLY_FORMAT_MPL);
		second = strstr(first + 1, "block-allocator");
		len += snprintf(want + len, sizeof(want) - len,
				"INFO   [P%02d|logCurrentBlockUsage]: %.*s\n"
				"INFO   [P%02d|logCurrentBlockUsage]: %s\n",
				workers[i], (int)(second - first), first,
				workers[i], second);
	}
	tap_str(contents("log"), want,
		"each space is a whole record, with its worker");
	tap_require(!htally_recording_capture(fix.tally, HTALLY_LOAD_HISTORY,
					      &recording, NULL, 0));
	hosts[0] = recording;
	htally_recording_format(hosts, 1, HTALLY_FORMAT_MPL_RECORD, got,
				sizeof(got));
	tap_str(got, want, "and a recording gives the same");
	htally_recording_close(recording);
	htally_destroy(fix.tally);
	unlink("log");
}

static void *sample_while_cancelled(void *tally)
{
	pthread_cancel(pthread_self());
	htally_sample(tally, NULL);
	pthread_testcancel();
	return NULL;
}

static void text_and_cancellation(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix =
		fixture_simple(&clock, "log-file=log,log-format=text");
	const pthread_t thread =
		thread_start(sample_while_cancelled, fix.tally);

	tap_ok(thread_join(thread) == PTHREAD_CANCELED,
	       "a pending cancellation outlives a logged sample");
	tap_str(contents("log"), fixture_text(fix.tally, HTALLY_FORMAT_TEXT),
		"which is whole, as text");
	tap_ok(htally_sample(fix.tally, NULL), "and sampling goes on");
	htally_destroy(fix.tally);
	unlink("log");
}

static void full_disk(void)
{
	const struct fixture fix = fixture_simple(NULL, "log-file=/dev/full");
	int kept;

	errno = EDOM;
	for (int i = 0; i < 3; i++)
		htally_sample(fix.tally, NULL);
	kept = errno;
	tap_eq(kept, EDOM, "a failed write keeps errno");
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_LOG_ERRORS), 3,
	       "and is counted");
	htally_destroy(fix.tally);
}

static void reused_descriptor(void)
{
	const struct fixture fix = fixture_simple(NULL, "log-file=log");
	const int other = creat("other", 0600), fd = fd_of("log");

	tap_require(dup2(other, fd) == fd);
	htally_sample(fix.tally, NULL);
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_LOG_ERRORS), 1,
	       "a descriptor that the host took over counts as an error");
	htally_destroy(fix.tally);
	tap_ok(!*contents("other") && !close(fd),
	       "and is neither written nor closed");
	close(other);
	unlink("other");
	unlink("log");
}

static int log_to_a_closed_pipe(void *arg)
{
	const int reader = open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const struct fixture fix = fixture_simple(NULL, "log-file=pipe");

	(void)arg;
	close(reader);
	htally_sample(fix.tally, NULL);
	return fixture_stat(fix.tally, HTALLY_STAT_LOG_ERRORS) != 1;
}

static void closed_pipe(void)
{
	tap_require(!mkfifo("pipe", 0600));
	tap_eq(child_run(log_to_a_closed_pipe, NULL), 0,
	       "a log's reader that goes away does not kill the host");
	unlink("pipe");
}

static void bad_path(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *tally;
	char err[256] = "";

	tap_require(!htally_opts_parse(&opts, "log-file=no/such", NULL, 0));
	tap_eq(htally_new_explain(&opts, &tally, err, sizeof(err)), -ENOENT,
	       "a log that can't be opened fails the set-up");
	tap_ok(strstr(err, "log-file") && strstr(err, "no/such"),
	       "with a message that names it: %s", err);
}

static int refusal(const char *options)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *tally;

	tap_require(!htally_opts_parse(&opts, options, NULL, 0));
	return -htally_new(&opts, &tally);
}

static int log_to_closed_stdout(void *options)
{
	close(STDOUT_FILENO);
	return refusal(options) != EBADF;
}

static void beside_a_recording(void)
{
	char options[] = "record=both,log-file=-";

	tap_eq(child_run(log_to_closed_stdout, options), 0,
	       "a closed standard output is refused, with a recording too");
	tap_eq(refusal("record=both,log-file=./both"), EINVAL,
	       "and so is a log that the recording would replace");
	unlink("both");
}

int main(void)
{
	char folder[] = "/tmp/heaptally-log-XXXXXX";

	tap_require(mkdtemp(folder) && !chdir(folder));
	appends_each_sample();
	whole_records();
	text_and_cancellation();
	full_disk();
	reused_descriptor();
	closed_pipe();
	bad_path();
	beside_a_recording();
	rmdir(folder);
	return tap_done();
}
