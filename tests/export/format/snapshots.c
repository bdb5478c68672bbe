// SPDX-License-Identifier: MIT
/* The text and MPL formats, byte for byte, to buffers and descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

static const enum htally_format formats[] = { HTALLY_FORMAT_TEXT,
					      HTALLY_FORMAT_MPL };

/* Skips what later versions may add: more columns, and lines in between. */
static bool has_lines(const char *text, const char *lines)
{
	while (*text && *lines) {
		const size_t len = strcspn(lines, "\n");

		if (!strncmp(text, lines, len) && strchr(" \n", text[len]))
			lines += len + 1;
		text += strcspn(text, "\n") + 1;
	}
	return !*lines;
}

static void check_lines(const char *text, const char *lines, const char *name)
{
	tap_str(has_lines(text, lines) ? lines : text, lines, "%s", name);
}

/* The text format as awk sees it, with one space between fields. */
static const char *fields(struct htally *tally)
{
	static char squeezed[4096];
	size_t len = 0;

	for (const char *at = fixture_text(tally, HTALLY_FORMAT_TEXT); *at;
	     at++)
		if (len < sizeof(squeezed) - 1 && (*at != ' ' || at[1] != ' '))
			squeezed[len++] = *at;
	squeezed[len] = '\0';
	return squeezed;
}

static void documented_examples(void)
{
	struct fake_clock clock = { 77 * SEC };
	struct htally *tally = fixture_new(&clock, "interval=off");
	struct htally_space *space = fixture_space(tally, "blocks", 4096);
	struct htally_purpose *purpose =
		fixture_purpose(space, "BLOCK_FOR_HEAP_CHUNK");

	htally_count_map(space, 167794);
	htally_count_alloc(purpose, 120310);
	for (int i = 0; i < 36; i++)
		htally_sample(tally, NULL);
	htally_count_alloc(purpose, 501652 - 120310);
	htally_count_free(purpose, 390230);
	fake_clock_advance(&clock, 7200003685);
	check_lines(
		fixture_text(tally, HTALLY_FORMAT_TEXT),
		"heaptally - version: 1.0\n"
		"sample   36\n"
		"time     7.200003685\n"
		"missed   0\n"
		"dropped  0\n"
		"#        <space> <name>                <live> <%> <added> <removed> <peak> <unit>\n"
		"mapped   blocks  total                 167794 100  167794         0 167794   4096\n"
		"purpose  blocks  BLOCK_FOR_HEAP_CHUNK  111422  66  501652    390230 120310   4096\n",
		"the text format's example");
	tap_ok(!strncmp(fields(tally), "heaptally - version: 1.", 23),
	       "its version comes first");

	purpose = fixture_purpose(space, "BLOCK_FOR_REMEMBERED_SET");
	htally_count_alloc(purpose, 32146);
	htally_count_free(purpose, 31556);
	tap_str(fixture_text(tally, HTALLY_FORMAT_MPL),
		"block-allocator(7.200003685)\n"
		"  currently mapped           167794 (= 167794 - 0)\n"
		"  BLOCK_FOR_HEAP_CHUNK       111422 (66%) (= 501652 - 390230)\n"
		"  BLOCK_FOR_REMEMBERED_SET   590 (0%) (= 32146 - 31556)\n",
		"the MPL format's example");
	htally_destroy(tally);
}

static struct htally *with_every_row(struct fake_clock *clock)
{
	struct htally *tally = fixture_new(clock, "");
	struct htally_gauge *gauge = fixture_gauge(tally, "low");
	struct htally_space *pages = fixture_space(tally, "pages", 8192);
	struct htally_space *heap = fixture_space(tally, "heap", 1);
	struct htally_purpose *purpose = fixture_purpose(pages, "young");
	struct htally_source *source = fixture_source(pages, "node0");

	htally_gauge_set(gauge, INT64_MIN);
	htally_count_map(pages, 30);
	htally_count_source_map(source, 80);
	htally_count_source_unmap(source, 10);
	htally_count_alloc(purpose, 60);
	htally_count_free(
		fixture_purpose(heap, "a_name_of_more_than_26_columns"), 4);
	htally_count_alloc(htally_purpose_unknown(pages), 15);
	fake_clock_advance(clock, 5);
	return tally;
}

static void every_kind_of_row(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = with_every_row(&clock);

	check_lines(fields(tally),
		    "time 0.000000005\n"
		    "mapped pages total 100 100 110 10 110 8192\n"
		    "source pages node0 70 70 80 10 80 8192\n"
		    "purpose pages young 60 60 60 0 60 8192\n"
		    "purpose pages unknown 15 15 15 0 15 8192\n"
		    "unaccounted pages total 25 25\n"
		    "mapped heap total 0 - 0 0 0 1\n"
		    "purpose heap a_name_of_more_than_26_columns -4 - 0 4 0 1\n"
		    "gauge low -9223372036854775808\n",
		    "text: every kind of row");
	tap_ok(!strstr(fields(tally), "heap unknown") &&
		       !strstr(fields(tally), "unaccounted heap"),
	       "no row that was not asked for, or that says nothing");
	tap_str(fixture_text(tally, HTALLY_FORMAT_MPL),
		"block-allocator(0.000000005)\n"
		"  currently mapped           100 (= 110 - 10)\n"
		"  currently mapped (node0)   70 (= 80 - 10)\n"
		"  young                      60 (60%) (= 60 - 0)\n"
		"  unknown                    15 (15%) (= 15 - 0)\n"
		"block-allocator(0.000000005)\n"
		"  currently mapped           0 (= 0 - 0)\n"
		"  a_name_of_more_than_26_columns -4 (0%) (= 0 - 4)\n",
		"MPL: every kind of row");
	htally_destroy(tally);
}

static void awkward_names_and_values(void)
{
	struct htally *tally = fixture_new(NULL, "");
	struct htally_space *space = fixture_space(tally, "a b", 1);
	struct htally_purpose *purpose =
		fixture_purpose(space, "\"\\\n\t\033\003\177</script>");
	const char *mpl;

	fixture_gauge(tally, "g\n");
	htally_count_map(space, 100);
	htally_count_alloc(purpose, 110);
	check_lines(
		fields(tally),
		"purpose a\\040b \"\\134\\012\\011\\033\\003\\177</script> 110 110 110 0 110 1\n"
		"gauge g\\012 0\n",
		"names are escaped, and more than is mapped is kept");
	mpl = fixture_text(tally, HTALLY_FORMAT_MPL);
	tap_ok(!strpbrk(mpl, "\t\033\003") && strstr(mpl, "\\012"),
	       "MPL keeps a row on one line");
	htally_count_alloc(purpose, INT64_MAX - 110);
	htally_count_unmap(space, 99);
	tap_ok(fixture_row(tally, purpose).percent > 100,
	       "a huge share does not wrap");
	tap_ok(strstr(fields(tally), "</script> 9223372036854775807 "),
	       "a value wider than its column stays a field");
	htally_destroy(tally);
}

static void names_stay_text(void)
{
	static const char *const cases[][2] = {
		{ "\303\251\342\202\254\360\237\230\200", NULL },
		{ "\301\256", "\\301\\256" },
		{ "\302\233", "\\302\\233" },
		{ "a\342\202", "a\\342\\202" },
		{ "\340\200\200", "\\340\\200\\200" },
		{ "\355\240\200", "\\355\\240\\200" },
		{ "\364\220\200\200", "\\364\\220\\200\\200" },
		{ "\377\303\251", "\\377\303\251" },
	};
	struct htally *tally = fixture_new(NULL, "");

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char line[64];

		fixture_gauge(tally, cases[i][0]);
		snprintf(line, sizeof(line), "gauge %s 0\n",
			 cases[i][!!cases[i][1]]);
		check_lines(fields(tally), line,
			    "only printable UTF-8 goes unescaped");
	}
	htally_destroy(tally);
}

static void truncation(enum htally_format format)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = with_every_row(&clock);
	const char *whole = fixture_text(tally, format);
	const struct htally_snapshot *snap = fixture_snapshot(tally);
	const size_t len = strlen(whole);
	char got[4096], want[4096];
	int wrong = 0;

	tap_require(len + 2 < sizeof(got));
	for (size_t size = 0; size <= len + 2; size++) {
		memset(got, '?', sizeof(got));
		memset(want, '?', sizeof(want));
		wrong += htally_snapshot_format(snap, format, got, size) !=
			 snprintf(want, size, "%s", whole);
		wrong += memcmp(got, want, sizeof(got)) != 0;
	}
	tap_eq(wrong, 0, "format %d is cut as snprintf() cuts", format);
	htally_destroy(tally);
}

/* Returns all that the descriptor at @arg gives, to be freed. */
static void *drain(void *arg)
{
	FILE *file = fdopen(*(int *)arg, "r");
	char *text = NULL;
	size_t size = 0;

	tap_require(file && getdelim(&text, &size, '\0', file) > 0);
	fclose(file);
	return text;
}

static void descriptors(enum htally_format format)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix = fixture_simple(&clock, "max-purposes=2001");
	pthread_t reader;
	char name[32], *got;
	int fds[2];

	for (int i = 0; i < 2000; i++) {
		snprintf(name, sizeof(name), "purpose-%d", i);
		htally_count_alloc(fixture_purpose(fix.space, name), i);
	}
	tap_require(!pipe(fds));
	reader = thread_start(drain, &fds[0]);
	tap_eq(htally_snapshot_write(fixture_snapshot(fix.tally), format,
				     fds[1]),
	       0, "format %d goes to a pipe that it overfills", format);
	close(fds[1]);
	got = thread_join(reader);
	tap_ok(!strcmp(got, fixture_text(fix.tally, format)),
	       "with the bytes that a buffer gets");
	free(got);
	htally_destroy(fix.tally);
}

static void errors(void)
{
	const struct fixture fix = fixture_simple(NULL, "");
	const struct htally_snapshot *snap = fixture_snapshot(fix.tally);
	const int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
	int error, kept;

	tap_eq(htally_snapshot_format(snap, 999, NULL, 0), -EINVAL,
	       "an unknown format is refused");
	tap_eq(htally_snapshot_write(snap, -1, full), -EINVAL,
	       "for a descriptor too");
	tap_eq(htally_snapshot_format(NULL, HTALLY_FORMAT_TEXT, NULL, 0),
	       -EINVAL, "so is no snapshot");
	tap_eq(htally_snapshot_write(snap, HTALLY_FORMAT_TEXT, -1), -EBADF,
	       "a bad descriptor is reported");
	errno = EDOM;
	error = htally_snapshot_write(snap, HTALLY_FORMAT_MPL, full);
	kept = errno;
	tap_eq(error, -ENOSPC, "so is a full disk");
	tap_eq(kept, EDOM, "and errno is kept");
	close(full);
	htally_destroy(fix.tally);
}

int main(void)
{
	documented_examples();
	every_kind_of_row();
	awkward_names_and_values();
	names_stay_text();
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		truncation(formats[i]);
		descriptors(formats[i]);
	}
	errors();
	return tap_done();
}
