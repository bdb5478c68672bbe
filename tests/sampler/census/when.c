// SPDX-License-Identifier: MIT
/* When a census is taken, the file that a request names, and fork. */
#include <signal.h>
#include <sys/syscall.h>

#include "tests/lib/mallocs.h"
#include "tests/lib/threads.h"
#include "tests/sampler/census/common.h"

/* A letter for each of @count collections: c with a census, . without. */
static const char *collect(struct htally *tally, size_t count)
{
	static char pattern[16];

	for (size_t i = 0; i < count; i++) {
		pattern[i] = htally_census_begin(tally) ? 'c' : '.';
		if (pattern[i] == 'c')
			tap_require(!htally_census_end(tally, NULL, 0));
	}
	pattern[count] = '\0';
	return pattern;
}

static void test_option(const char *options, const char *pattern, bool at_exit)
{
	struct htally *tally = host_new(NULL, options);

	tap_str(collect(tally, 7), pattern, "\"%s\"", options);
	tap_eq(htally_census_exiting(tally), at_exit, "\"%s\" at exit",
	       options);
	htally_destroy(tally);
}

static void test_not_enabled(void)
{
	struct htally *tally = fixture_new(NULL, "census=every");
	struct htally_recording *recording = capture(tally);

	tap_eq(htally_census_request(tally, NULL), -ENOTSUP,
	       "a host that is not enabled takes no request");
	tap_str(collect(tally, 2), "..", "and begins no census");
	tap_ok(!htally_recording_takes_census(recording) &&
		       !htally_recording_census(recording),
	       "which its recording says");
	htally_recording_close(recording);
	htally_destroy(tally);
}

static void test_request(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = host_new(&clock, "");
	struct htally_census census;

	tap_ok(!htally_census_wanted(tally), "none is wanted at first");
	tap_eq(htally_census_end(tally, NULL, 0), -EINVAL, "nor can one end");
	htally_census_request(tally, NULL);
	htally_census_request(tally, NULL);
	tap_ok(htally_census_wanted(tally), "a request makes one wanted");
	tap_str(collect(tally, 3), "c..", "one census answers two requests");

	fake_clock_advance(&clock, 5 * SEC);
	htally_census_request(tally, NULL);
	tap_require(htally_census_begin(tally));
	htally_census_request(tally, NULL);
	tap_ok(!htally_census_wanted(tally) && !htally_census_begin(tally),
	       "none begins during another");
	fake_clock_advance(&clock, 3 * MSEC);
	report_pages(tally, 2, 1);
	tap_eq(latest(tally).number, 1, "the one before stands until the end");
	fake_clock_advance(&clock, SEC);
	tap_require(!htally_census_end(tally, NULL, 0));
	census = latest(tally);
	tap_ok(census.number == 2 && census.time_ns == 5 * SEC &&
		       census.duration_ns == 3 * MSEC && census.collected &&
		       census.space == 64 << 20,
	       "it has its number, time, duration and space");
	tap_str(collect(tally, 2), "c.", "a request during one gets the next");
	htally_destroy(tally);
}

static void report_awkward_names(struct htally *tally)
{
	struct htally_census_writer writer;

	htally_census_open(&writer, tally);
	htally_census_add_large(&writer, AT(0x9000), 8192, 5000,
				htally_type(tally, "empty"));
	htally_census_add_page(&writer, AT(0x2000), PAGE, 32);
	htally_census_add_slots(&writer, HTALLY_GARBAGE, 128);
	htally_census_add_page(&writer, AT(0x1000), PAGE, 800);
	htally_census_add_slots(&writer, htally_type(tally, "var\"#f\"\n\xc1"),
				2);
	htally_census_add_slot(&writer, HTALLY_GARBAGE);
	htally_census_add_slot(&writer, htally_type(tally, "garbage"));
	htally_census_add_slot(&writer, 0);
	htally_census_add_page(&writer, NULL, 0, 0);
	htally_census_close(&writer);
}

static void test_json(void)
{
	struct htally *tally = host_new(NULL, "");
	const char *path = scratch("pages.json");

	tap_require(!htally_census_request(tally, path));
	tap_eq(htally_census_request(tally, "other"), -EBUSY,
	       "one file at a time");
	tap_require(htally_census_begin(tally));
	report_awkward_names(tally);
	tap_ok(access(path, F_OK), "nothing is written during the pause");
	tap_require(!htally_census_end(tally, NULL, 0));
	tap_str(slurp(path),
		"{\"pages\": [\n"
		"{\"address\": \"0x1000\",\"object_size\": 800,"
		"\"page_size\": 4096,\"objects\": ["
		"\"var\\\"#f\\\"\\n\\\\301\",\"var\\\"#f\\\"\\n\\\\301\","
		"\"garbage\",\"garbage (type)\",\"(unknown)\"]},\n"
		"{\"address\": \"0x2000\",\"object_size\": 32,"
		"\"page_size\": 4096,\"objects\": [\"empty\"]},\n"
		"{\"address\": \"0x9000\",\"object_size\": 5000,"
		"\"page_size\": 8192,\"large\": true,"
		"\"objects\": [\"empty (type)\"]}\n"
		"],\"pages_invalid\": 1}\n",
		"the file has Julia's layout, with names escaped");
	tap_require(!htally_census_request(tally, path));
	collect(tally, 1);
	tap_str(slurp(path), "{\"pages\": [\n]}\n", "the next one replaces it");
	htally_destroy(tally);
}

static void *write_once_alone(void *arg)
{
	struct htally *tally = host_new(NULL, "");

	/* Joining the main thread hangs in a child of fork() on musl 1.2.3. */
	while (!access("/proc/self/fd/1", F_OK))
		sleep_us(1000);
	_exit(htally_census_request(tally, arg) ||
	      !htally_census_begin(tally) ||
	      htally_census_end(tally, NULL, 0) || access(arg, F_OK));
}

static int end_main_thread(void *arg)
{
	thread_start(write_once_alone, arg);
	pthread_exit(NULL);
}

static void test_no_main_thread(void)
{
	tap_eq(child_run(end_main_thread, (void *)scratch("alone.json")), 0,
	       "a file is written after the main thread has ended");
}

static void test_bad_paths(void)
{
	static char long_path[HTALLY_PATH_SIZE + 1];
	struct htally *tally = host_new(NULL, "");
	char err[256];

	memset(long_path, 'x', HTALLY_PATH_SIZE);
	tap_eq(htally_census_request(tally, ""), -EINVAL, "an empty path");
	tap_eq(htally_census_request(tally, long_path), -ENAMETOOLONG,
	       "a long path");
	tap_ok(!htally_census_wanted(tally), "neither asks for a census");
	tap_require(!htally_census_request(tally, scratch("no/such")));
	tap_require(htally_census_begin(tally));
	report_pages(tally, 3, 1);
	errno = EDOM;
	tap_ok(htally_census_end(tally, err, sizeof(err)) == -ENOENT &&
		       errno == EDOM && strstr(err, "no/such: No such file"),
	       "a missing folder is named, and errno kept");
	tap_ok(latest(tally).page_count == 3 &&
		       fixture_stat(tally, HTALLY_STAT_CENSUS_ERRORS) == 1,
	       "the census stands, and the error is counted");
	htally_destroy(tally);
}

static void test_no_malloc(void)
{
	struct htally *tally = host_recording(scratch("malloc"), "");
	const unsigned long before = mallocs;

	tap_require(!take_census(tally, 5000, 1));
	mallocs_check_none(mallocs - before, "a census needs no malloc");
	htally_destroy(tally);
}

static int in_child(void *tally)
{
	struct htally_recording *recording;

	if (latest(tally).number || htally_census_wanted(tally))
		return 1;
	if (htally_census_end(tally, NULL, 0) != -EINVAL)
		return 2;
	if (take_census(tally, 9, 9))
		return 3;
	recording = capture(tally);
	return !has_pages(htally_recording_census(recording), 9, 9) ? 4 : 0;
}

static int in_bare_child(struct htally *tally)
{
	return !htally_census_request(tally, NULL) &&
			       !htally_census_wanted(tally) &&
			       htally_census_end(tally, NULL, 0) == -EINVAL &&
			       !htally_census_begin(tally) ?
		       0 :
		       1;
}

static void bypass_handlers(struct htally *tally)
{
	pid_t pid;

	if (!child_pages_are_wiped()) {
		tap_skip("no MADV_WIPEONFORK here: a child of a raw clone");
		return;
	}
	pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!pid)
		_exit(in_bare_child(tally));
	tap_eq(child_wait(pid), 0, "one that bypassed the handlers takes none");
}

static void test_fork(void)
{
	const char *path = scratch("fork"), *json = scratch("fork.json");
	struct htally *tally = host_recording(path, "");
	struct htally_recording *recording;

	tap_require(!take_census(tally, 4, 4));
	tap_require(!htally_census_request(tally, json));
	tap_eq(child_run(in_child, tally), 0,
	       "a child starts with no census and no request, and takes its own");
	tap_require(htally_census_begin(tally));
	report_pages(tally, 5, 5);
	tap_eq(child_run(in_child, tally), 0, "also if forked during one");
	bypass_handlers(tally);
	recording = load(path);
	tap_ok(has_pages(htally_recording_census(recording), 4, 4) &&
		       access(json, F_OK),
	       "none of them wrote to the parent's files");
	htally_recording_close(recording);
	tap_require(!htally_census_end(tally, NULL, 0));
	recording = load(path);
	tap_ok(has_pages(htally_recording_census(recording), 5, 5),
	       "whose own census goes on");
	htally_recording_close(recording);
	htally_destroy(tally);
}

int main(void)
{
	test_option("", ".......", false);
	test_option("census=off", ".......", false);
	test_option("census=exit", ".......", true);
	test_option("census=every", "ccccccc", false);
	test_option("census=3", "..c..c.", false);
	test_not_enabled();
	test_request();
	test_json();
	test_no_main_thread();
	test_bad_paths();
	test_no_malloc();
	test_fork();
	return tap_done();
}
