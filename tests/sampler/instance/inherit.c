// SPDX-License-Identifier: MIT
/* An instance takes over another's live counts, by name. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "lib/clock.h"
#include "tests/lib/fixture.h"

static void test_counts(const struct fixture *parent)
{
	struct htally *child = fixture_new(NULL, "");
	struct htally_space *space = fixture_space(child, "heap", 1);
	struct htally_purpose *other = fixture_purpose(space, "other");
	struct htally_purpose *objects = fixture_purpose(space, "objects");
	const struct htally_snapshot *snap = fixture_snapshot(parent->tally);
	struct htally_recording *recording;
	struct htally_row row;

	tap_eq(htally_inherit(child, NULL, 7), -EINVAL, "it takes a snapshot");
	tap_eq(htally_inherit(child, snap, 7), 0, "with one, it inherits");
	tap_eq(htally_inherit(child, snap, 7), -EEXIST, "only once");
	htally_count_free(objects, 100);
	row = fixture_row(child, objects);
	tap_eq(row.live, 200, "the child may free what was live");
	tap_eq((int64_t)(row.added_calls - row.removed_calls), 1,
	       "and has the objects too");
	tap_eq(fixture_row(child, other).live, 0, "a new purpose gets nothing");
	tap_require(!htally_recording_capture(child, 0, &recording, NULL, 0));
	tap_eq(recording->lineage.inherited[row.id], 300,
	       "the recording has what it began with");
	tap_eq(recording->lineage.parent, 7, "and from whom");
	htally_recording_close(recording);
	htally_destroy(child);
}

static void test_too_many(const struct fixture *parent)
{
	const struct fixture child = fixture_simple(NULL, "max-purposes=300");
	char name[16];

	for (int i = 0; i < 255; i++) {
		snprintf(name, sizeof(name), "p%d", i);
		fixture_purpose(child.space, name);
	}
	tap_eq(htally_inherit(child.tally, fixture_snapshot(parent->tally), 7),
	       -ENOSPC, "257 names are refused");
	tap_eq(fixture_row(child.tally, child.purpose).live, 0,
	       "and nothing is counted");
	htally_destroy(child.tally);
}

/* Set-up calls it between the start of its clock and the note of that time. */
uid_t geteuid(void)
{
	usleep(50000);
	return (uid_t)syscall(SYS_geteuid);
}

/* Parents' and children's histories are lined up by their starts. */
static void test_start(void)
{
	struct htally *tally = fixture_new(NULL, "");
	struct htally_recording *recording;
	uint64_t captured_ns;

	tap_require(!htally_recording_capture(tally, 0, &recording, NULL, 0));
	captured_ns =
		recording->host.started_ns +
		htally_snapshot_stat(&recording->current, HTALLY_STAT_TIME_NS);
	tap_ok(captured_ns <= htally_system_ns(CLOCK_REALTIME) + 1000000,
	       "a slow set-up does not date a snapshot into the future");
	htally_recording_close(recording);
	htally_destroy(tally);
}

int main(void)
{
	const struct fixture parent = fixture_simple(NULL, "");

	htally_count_alloc(parent.purpose, 50);
	htally_count_alloc(parent.purpose, 100);
	htally_count_alloc(parent.purpose, 200);
	htally_count_free(parent.purpose, 50);
	test_counts(&parent);
	test_too_many(&parent);
	test_start();
	htally_destroy(parent.tally);
	return tap_done();
}
