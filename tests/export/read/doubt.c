// SPDX-License-Identifier: MIT
/* An outside reading of a busy row is exact, or gives a range with the truth. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"

#define LIVE 1000

static struct fixture fix;
static struct htally_source *source;
static struct htally_gauge *gauge;
static struct rng rng;
static uint64_t reads;
static uint64_t (*churn)(void);

/* In place of libc's: the host runs between reads, and always holds LIVE. */
ssize_t pread(int fd, void *buf, size_t size, off_t offset)
{
	const uint64_t units = churn ? churn() : 0;

	htally_count_free(fix.purpose, units);
	htally_count_alloc(fix.purpose, units);
	htally_count_source_unmap(source, units);
	htally_count_source_map(source, units);
	htally_gauge_set(gauge, (int64_t)++reads);
	return syscall(SYS_pread64, fd, buf, size, offset);
}

static struct htally_recording *read_amid(uint64_t (*how)(void))
{
	struct htally_recording *recording;

	reads = 0;
	churn = how;
	tap_require(!htally_recording_open("busy", 0, &recording, NULL, 0));
	return recording;
}

static uint64_t at_random(void)
{
	return rng_below(&rng, 1 << rng_below(&rng, 11));
}

static void ranges(void)
{
	int wrong = 0, low = 0;

	for (int i = 0; i < 500; i++) {
		struct htally_recording *recording = read_amid(at_random);
		struct htally_row row = { 0 };

		while (htally_snapshot_next(htally_recording_current(recording),
					    &row)) {
			if (row.kind == HTALLY_ROW_GAUGE) {
				wrong += row.doubt != 0;
				continue;
			}
			low += row.live < LIVE;
			wrong += row.live > LIVE || row.live + row.doubt < LIVE;
		}
		htally_recording_close(recording);
	}
	tap_ok(low && !wrong, "%d low rows all have the truth in range", low);
}

static uint64_t lull_at;

static uint64_t but_for_a_lull(void)
{
	return reads - lull_at < 14 ? 7 : 300;
}

static void best_try(void)
{
	struct htally_recording *recording;
	struct htally_row row;

	lull_at = 25;
	recording = read_amid(but_for_a_lull);
	row = objects_in(htally_recording_current(recording));
	tap_ok(row.live == LIVE - 7 && row.doubt == 14 && reads > lull_at + 14,
	       "the best try is kept, though worse ones follow");
	htally_recording_close(recording);
}

static uint64_t steady_units;

static uint64_t steadily(void)
{
	return steady_units;
}

/* Each of the two gaps between three passes has one read. */
static const char *printed(uint64_t units, enum htally_format format)
{
	static char text[8192];
	struct htally_recording *recording;

	steady_units = units;
	recording = read_amid(steadily);
	htally_snapshot_format(htally_recording_current(recording), format,
			       text, sizeof(text));
	htally_recording_close(recording);
	return text;
}

static void formats(void)
{
	tap_ok(strstr(printed(100, HTALLY_FORMAT_TEXT),
		      "\ndoubt    mapped heap total 900 1100\n"
		      "doubt    source heap a\\040b 900 1100\n"
		      "doubt    purpose heap objects 900 1100\n"),
	       "text has a line for each range");
	tap_ok(strstr(printed(100, HTALLY_FORMAT_JSON), ",\"doubt\":200}"),
	       "JSON has a key");
	tap_ok(!strstr(printed(4, HTALLY_FORMAT_TEXT), "doubt") &&
		       !strstr(printed(4, HTALLY_FORMAT_JSON), "doubt"),
	       "neither tells of a doubt under 1%%");
}

static void own_snapshot(void)
{
	static char buf[1 << 16];
	const struct htally_snapshot *snap;

	memset(buf, 0xff, sizeof(buf));
	tap_require(!htally_snapshot_take(fix.tally, buf, sizeof(buf), &snap));
	tap_eq(objects_in(snap).doubt, 0, "the host's own snapshot has none");
}

int main(void)
{
	scratch_enter();
	rng = rng_new(1);
	fix = record_simple("busy", LIVE);
	source = fixture_source(fix.space, "a b");
	gauge = fixture_gauge(fix.tally, "reads");
	htally_count_source_map(source, LIVE);
	ranges();
	best_try();
	formats();
	own_snapshot();
	htally_destroy(fix.tally);
	return tap_done();
}
