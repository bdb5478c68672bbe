// SPDX-License-Identifier: MIT
/* Names, limits, and snapshots in the caller's memory. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

static int add(const struct fixture *fix, enum htally_row_kind kind,
	       const char *name)
{
	struct htally_purpose *purpose;
	struct htally_source *source;
	struct htally_space *space;
	struct htally_gauge *gauge;

	switch (kind) {
	case HTALLY_ROW_MAPPED:
		return htally_space_add(fix->tally, name, 1, &space);
	case HTALLY_ROW_SOURCE:
		return htally_source_add(fix->space, name, &source);
	case HTALLY_ROW_PURPOSE:
		return htally_purpose_add(fix->space, name, &purpose);
	default:
		return htally_gauge_add(fix->tally, name, &gauge);
	}
}

static int count_rows(const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 };
	int rows = 0;

	while (htally_snapshot_next(snap, &row))
		rows++;
	return rows;
}

static void bad_names(enum htally_row_kind kind, const char *what)
{
	const struct fixture fix = fixture_simple(
		NULL, "max-spaces=3,max-purposes=3,max-sources=2,max-gauges=2");
	char name[HTALLY_NAME_MAX + 2] = "";

	memset(name, 'n', HTALLY_NAME_MAX + 1);
	tap_eq(add(&fix, kind, NULL), -EINVAL, "%s: no name", what);
	tap_eq(add(&fix, kind, ""), -EINVAL, "%s: an empty name", what);
	tap_eq(add(&fix, kind, name), -ENAMETOOLONG, "%s: overlong", what);
	name[HTALLY_NAME_MAX] = '\0';
	tap_eq(add(&fix, kind, name), 0, "%s: the longest name", what);
	tap_eq(add(&fix, kind, name), -EEXIST, "%s: a duplicate", what);
	tap_eq(add(&fix, kind, "n"), 0, "%s: a prefix of another", what);
	tap_eq(add(&fix, kind, "more"), -ENOSPC, "%s: one too many", what);
	tap_eq(count_rows(fixture_snapshot(fix.tally)), 4,
	       "%s: errors changed nothing", what);
	tap_ok(strstr(fixture_text(fix.tally, HTALLY_FORMAT_TEXT), name),
	       "%s: the longest name is shown whole", what);
	htally_destroy(fix.tally);
}

static void scopes(void)
{
	const struct fixture fix = fixture_simple(NULL, "max-purposes=2");
	struct htally_space *other = fixture_space(fix.tally, "objects", 1);
	struct htally_purpose *purpose, *unknown;
	struct htally_space *space;

	tap_ok(!htally_purpose_add(other, "objects", &purpose) &&
		       !add(&fix, HTALLY_ROW_SOURCE, "objects") &&
		       !add(&fix, HTALLY_ROW_GAUGE, "objects"),
	       "a name is unique only in its kind and space");
	unknown = htally_purpose_unknown(fix.space);
	tap_ok(unknown && unknown == htally_purpose_unknown(fix.space),
	       "the unknown purpose has room beyond max-purposes");
	tap_ok(!htally_purpose_add(other, "unknown", &purpose) &&
		       purpose == htally_purpose_unknown(other) &&
		       purpose != unknown,
	       "each space has its own, also by name");
	tap_ok(!htally_purpose_add(fix.space, "unknown", &purpose) &&
		       purpose == unknown,
	       "whichever way it was first asked for");
	tap_eq(htally_space_add(fix.tally, "none", 0, &space), -EINVAL,
	       "a unit has a size");
	tap_ok(strcmp(htally_add_strerror(-EEXIST),
		      htally_add_strerror(-ENOSPC)) != 0 &&
		       *htally_add_strerror(-12345),
	       "errors have descriptions");
	htally_destroy(fix.tally);
}

static void rows_that_are_not_there(void)
{
	const struct fixture fix = fixture_simple(NULL, "");
	const struct fixture other = fixture_simple(NULL, "");
	const struct htally_snapshot *snap = fixture_snapshot(fix.tally);
	struct htally_purpose *newer = fixture_purpose(fix.space, "newer");
	struct htally_row row;

	tap_eq(htally_snapshot_purpose(snap, newer, &row), -ENOENT,
	       "a snapshot has no row for a newer purpose");
	tap_eq(htally_snapshot_find(snap, HTALLY_ROW_PURPOSE, "heap", "newer",
				    &row),
	       -ENOENT, "nor by name");
	tap_eq(count_rows(snap), 2, "nor in a walk");
	tap_eq(htally_snapshot_purpose(snap, other.purpose, &row), -ENOENT,
	       "nor for another instance's");
	tap_eq(htally_snapshot_stat(snap, 9999), 0, "an unknown figure is 0");
	htally_destroy(fix.tally);
	htally_destroy(other.tally);
}

static void own_memory(void)
{
	const struct fixture fix = fixture_simple(
		NULL, "max-spaces=1,max-purposes=1,max-sources=1,max-gauges=1");
	const size_t size = htally_snapshot_size(fix.tally);
	char *buf = malloc(size + 128);
	const struct htally_snapshot *snap;
	int wrong = 0;

	tap_require(buf);
	fixture_source(fix.space, "source");
	fixture_gauge(fix.tally, "gauge");
	htally_purpose_unknown(fix.space);
	for (size_t offset = 1; offset <= 64; offset++) {
		memset(buf, '?', size + 128);
		wrong += htally_snapshot_take(fix.tally, buf + offset, size,
					      &snap) ||
			 count_rows(snap) != 5 || buf[offset - 1] != '?' ||
			 buf[offset + size] != '?';
	}
	tap_eq(wrong, 0, "the stated size holds every row at any alignment");
	tap_eq(htally_snapshot_take(fix.tally, buf + 1, 2, &snap), -ENOBUFS,
	       "too little memory is refused");
	free(buf);
	htally_destroy(fix.tally);
}

/* Each purpose holds the number in its name. */
static void add_numbered(struct htally_space *space, int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", number);
	htally_count_alloc(fixture_purpose(space, name), number);
}

static void many(const char *options, int purposes)
{
	struct htally *tally = fixture_new(NULL, options);
	struct htally_space *space = fixture_space(tally, "heap", 1);
	const struct htally_snapshot *snap;
	struct htally_purpose *extra;
	struct htally_row row = { 0 };
	int right = 0;

	for (int i = 1; i <= purposes; i++)
		add_numbered(space, i);
	tap_eq(htally_purpose_add(space, "extra", &extra), -ENOSPC,
	       "\"%s\" holds %d purposes", options, purposes);
	snap = fixture_snapshot(tally);
	for (int i = 0; htally_snapshot_next(snap, &row); i++)
		right += row.live == i && strtol(row.name, NULL, 10) == i;
	tap_eq(right, purposes + 1, "in order, each with its own count");
	htally_destroy(tally);
}

struct race {
	struct htally_space *space;
	uint64_t tickets;
	uint64_t shared_wins;
	uint64_t finished;
};

static void *add_some(void *arg)
{
	struct race *race = arg;
	struct htally_source *source;

	shared_add(&race->shared_wins,
		   !htally_source_add(race->space, "shared", &source));
	for (int i = 0; i < 250; i++)
		add_numbered(race->space, (int)shared_add(&race->tickets, 1));
	shared_add(&race->finished, 1);
	return NULL;
}

static void adding_while_sampling(void)
{
	struct htally *tally = fixture_new(NULL, "max-purposes=1000");
	struct race race = { .space = fixture_space(tally, "heap", 1) };
	const struct team team = team_start(4, add_some, &race);
	int wrong = 0;

	do {
		const struct htally_snapshot *snap = fixture_snapshot(tally);
		struct htally_row row = { 0 };

		while (htally_snapshot_next(snap, &row))
			wrong += !row.name[0] ||
				 (row.live &&
				  row.live != strtol(row.name, NULL, 10));
	} while (shared_get(&race.finished) < 4);
	team_join(&team);
	tap_eq(wrong, 0, "rows added during snapshots are whole");
	tap_eq(count_rows(fixture_snapshot(tally)), 1002, "none is lost");
	tap_eq(race.shared_wins, 1, "and one thread gets a contested name");
	htally_destroy(tally);
}

static void limits(void)
{
	many("", 128);
#ifdef SANITIZED
	many("max-purposes=4096", 4096);
#else
	many("max-cpus=4096,max-purposes=4096", 4096);
#endif
	adding_while_sampling();
}

int main(void)
{
	bad_names(HTALLY_ROW_MAPPED, "space");
	bad_names(HTALLY_ROW_SOURCE, "source");
	bad_names(HTALLY_ROW_PURPOSE, "purpose");
	bad_names(HTALLY_ROW_GAUGE, "gauge");
	scopes();
	rows_that_are_not_there();
	own_memory();
	fixture_each_rseq(limits);
	return tap_done();
}
