// SPDX-License-Identifier: MIT
/* Recordings as text and MPL, against what their hosts printed themselves. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"

static const struct htally_recording *hosts[2];
static char logged[4096];
static char got[8192];

static void log_sample(const struct htally_snapshot *snap)
{
	const size_t len = strlen(logged);

	htally_snapshot_format(snap, HTALLY_FORMAT_MPL, logged + len,
			       sizeof(logged) - len);
}

static struct htally_recording *run_host(const char *options, uint64_t step)
{
	struct fake_clock clock = { SEC };
	struct fixture host = fixture_simple(&clock, options);
	struct htally_recording *recording;

	htally_count_map(host.space, 1000);
	htally_gc_reserved(host.tally, 110, 200);
	for (int i = 0; i < 3; i++) {
		htally_count_alloc(host.purpose, step);
		fake_clock_advance(&clock, SEC);
		htally_sample(host.tally, NULL);
		log_sample(fixture_snapshot(host.tally));
	}
	tap_require(!htally_recording_capture(host.tally, HTALLY_LOAD_ALL,
					      &recording, NULL, 0));
	htally_destroy(host.tally);
	return recording;
}

static ssize_t print(size_t count, enum htally_format format)
{
	return htally_recording_format(hosts, count, format, got, sizeof(got));
}

static void to_buffers(void)
{
	char want[4096];

	print(2, HTALLY_FORMAT_MPL);
	tap_str(got, logged, "MPL is each host's log in turn");
	tap_eq(htally_recording_format(hosts, 2, HTALLY_FORMAT_MPL, NULL, 0),
	       (int64_t)strlen(logged), "no buffer gives the length");
	htally_snapshot_format(htally_recording_current(hosts[0]),
			       HTALLY_FORMAT_TEXT, want, sizeof(want));
	print(1, HTALLY_FORMAT_TEXT);
	tap_str(got, want, "one host's text is its current snapshot");
	tap_ok(strstr(got, " reserved-pages 110\n"), "pages name their unit");
	print(2, HTALLY_FORMAT_TEXT);
	tap_ok(strstr(got, "\nhost     one ") && strstr(got, "\nhost     two "),
	       "several hosts are named");
	tap_eq(print(0, HTALLY_FORMAT_TEXT), 0, "no hosts print nothing");
	tap_eq(print(1, (enum htally_format)99), -EINVAL, "an unknown format");
}

static void to_descriptors(void)
{
	const int full = open("/dev/full", O_WRONLY);
	int ends[2];

	tap_require(full >= 0 && !pipe(ends));
	tap_eq(htally_recording_write(hosts, 2, HTALLY_FORMAT_MPL, ends[1]), 0,
	       "writing to a pipe succeeds");
	close(ends[1]);
	memset(got, 0, sizeof(got));
	tap_require(read(ends[0], got, sizeof(got) - 1) >= 0);
	tap_str(got, logged, "the pipe holds the log");
	tap_eq(htally_recording_write(hosts, 2, HTALLY_FORMAT_TEXT, full),
	       -ENOSPC, "a full disk is reported");
	close(ends[0]);
	close(full);
}

int main(void)
{
	struct htally_recording *one = run_host("interval=off,name=one", 10);
	struct htally_recording *two = run_host("interval=off,name=two", 70);

	hosts[0] = one;
	hosts[1] = two;
	to_buffers();
	to_descriptors();
	htally_recording_close(one);
	htally_recording_close(two);
	return tap_done();
}
