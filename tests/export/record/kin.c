// SPDX-License-Identifier: MIT
/* What a tree of processes needs of a recording: groups, titles, ends, given files. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "tests/export/record/scratch.h"

static int try_new(const char *options)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *tally;
	int ret;

	tap_require(!htally_opts_parse(&opts, options, NULL, 0));
	ret = htally_new(&opts, &tally);
	if (!ret)
		htally_destroy(tally);
	return ret;
}

static void test_groups(void)
{
	struct htally_recording *recording;

	tap_require(!try_new("record=kin,record-group=7"));
	tap_eq(try_new("record=kin,record-group=7"), -EEXIST,
	       "a recording never replaces one of its group");
	tap_eq(try_new("record=kin,record-group=8"), 0, "but one of another");
	recording = load("kin");
	tap_eq((int64_t)htally_recording_host(recording)->group, 8,
	       "and it keeps the number");
	htally_recording_close(recording);
}

static void test_given(void)
{
	const int fd = open("given", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct fixture fix;
	char options[64];

	snprintf(options, sizeof(options), "record=/dev/fd/%d", fd);
	fix = fixture_simple(NULL, options);
	tap_eq(try_new(options), -EBADF, "a given file must be empty");
	tap_eq(close(fd), 0, "its descriptor stays the host's");
	tap_eq(try_new(options), -EBADF, "and must be open");
	htally_count_alloc(fix.purpose, 5);
	tap_eq(objects_of("given"), 5, "the file is the recording");
	tap_eq(state_of("given"), HTALLY_HOST_LIVE, "and is live");
	htally_destroy(fix.tally);
}

static void describe(void *deeds)
{
	const struct fixture fix = record_simple("deeds", 1);
	char title[2 * HTALLY_TITLE_SIZE] = "";

	htally_set_title(fix.tally, memset(title, 't', sizeof(title) - 1));
	for (const enum htally_deed *deed = deeds; *deed; deed++)
		htally_note_deed(fix.tally, *deed, 3);
	host_ready();
}

static int state_after(enum htally_deed first, enum htally_deed second)
{
	enum htally_deed deeds[] = { first, second, 0 };

	unlink("deeds");
	host_kill(host_start(describe, deeds));
	return state_of("deeds");
}

static void test_deeds(void)
{
	struct htally_recording *recording;

	tap_eq(state_after(HTALLY_DEED_CHILD, 99), HTALLY_HOST_DIED,
	       "a host that notes no end has died");
	tap_eq(state_after(HTALLY_DEED_EXEC, 0), HTALLY_HOST_EXITED,
	       "an exec is no death");
	tap_eq(state_after(HTALLY_DEED_EXEC, HTALLY_DEED_EXEC_FAILED),
	       HTALLY_HOST_DIED, "unless it failed");
	tap_eq(state_after(HTALLY_DEED_EXIT, 0), HTALLY_HOST_EXITED,
	       "nor is an exit");
	recording = load("deeds");
	tap_eq(recording->host_section.flags >> 8 & 0xff, 3,
	       "whose status is kept");
	tap_eq((int64_t)strlen(htally_recording_host(recording)->title),
	       HTALLY_TITLE_SIZE - 1,
	       "a long title is cut, and outlasts a kill");
	htally_recording_close(recording);
}

int main(void)
{
	scratch_enter();
	test_groups();
	test_given();
	test_deeds();
	return tap_done();
}
