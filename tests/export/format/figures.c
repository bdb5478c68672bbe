// SPDX-License-Identifier: MIT
/*
 * Every figure of a snapshot reaches every format that can grow. With
 * --prometheus, prints a snapshot that has them all, for promtool.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "export/format/figures.h"
#include "export/read/reader.h"
#include "tests/lib/fixture.h"

static char got[1 << 16];
static size_t got_len;

/* Nine digits, so that it reads the same as nanoseconds and within seconds. */
static uint64_t marker(uint32_t stat)
{
	return 700000001 + 1000 * stat;
}

static bool has_decimal(uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	return strstr(got, digits);
}

static bool has_varint(uint64_t value)
{
	uint8_t bytes[10];
	size_t len = 0;

	do
		bytes[len++] = (value & 127) | (value > 127 ? 128 : 0);
	while (value >>= 7);
	return memmem(got, got_len, bytes, len);
}

/* json.sh checks that the table lacks none beyond this. */
static uint32_t last_stat(void)
{
	const struct htally_figure *figure = NULL;
	uint32_t last = 0;

	while ((figure = htally_figure_after(figure)))
		last = MAX_OF(last, (uint32_t)figure->stat);
	return last;
}

static bool is_figure(uint32_t stat)
{
	return stat != HTALLY_STAT_GC_PAGE_BYTES && stat != HTALLY_STAT_WORKER;
}

static void print(const struct htally_recording *recording, size_t copies,
		  enum htally_format format)
{
	const struct htally_recording *const list[] = { recording, recording };
	const ssize_t len =
		htally_recording_format(list, copies, format, got, sizeof(got));

	tap_require(len > 0 && (size_t)len < sizeof(got));
	got_len = (size_t)len;
}

static void shows_all(const struct htally_recording *recording,
		      enum htally_format format, const char *name)
{
	bool (*const has)(uint64_t) =
		format == HTALLY_FORMAT_PERFETTO ? has_varint : has_decimal;
	uint32_t absent = 0;

	print(recording, 1, format);
	for (uint32_t stat = 0; stat <= last_stat(); stat++) {
		if (!is_figure(stat) ||
		    has(htally_snapshot_stat(&recording->current, stat)))
			continue;
		tap_diag("stat %u is absent", stat);
		absent++;
	}
	tap_eq(absent, 0, "%s shows every figure", name);
}

static void lone_snapshots(void)
{
	struct fake_clock clock = { SEC };
	struct fixture host = fixture_simple(&clock, "gc-page-size=16K");
	const char *text;

	htally_count_alloc(host.purpose, 24);
	htally_gc_reserved(host.tally, 2, 3);
	text = fixture_text(host.tally, HTALLY_FORMAT_PROMETHEUS);
	tap_ok(strstr(text, "\nheaptally_live_bytes{space=\"heap\","
			    "purpose=\"objects\"} 24\n"),
	       "a snapshot's metrics have no host labels");
	tap_ok(strstr(text, "\nheaptally_gc_reserved_bytes 32768\n"),
	       "it knows the size of a GC page");
	text = fixture_text(host.tally, HTALLY_FORMAT_JSON);
	tap_ok(strstr(text, "\"name\":\"objects\",\"live\":24,") &&
		       strchr(text, '\n') == text + strlen(text) - 1,
	       "a snapshot is one line of JSON");
	tap_eq(htally_snapshot_format(fixture_snapshot(host.tally),
				      HTALLY_FORMAT_PERFETTO, NULL, 0),
	       -EINVAL, "a trace needs a recording");
	htally_destroy(host.tally);
}

static struct htally_recording *marked_recording(void)
{
	struct htally *tally = fixture_new(NULL, "gc-page-size=1000");
	struct htally_recording *recording;

	tap_require(!htally_recording_capture(tally, HTALLY_LOAD_ALL,
					      &recording, NULL, 0));
	htally_destroy(tally);
	for (uint32_t stat = 0; stat < HTALLY_STATS; stat++)
		if (is_figure(stat))
			recording->current.data->stats[stat] = marker(stat);
	/* Free pages are worked out from this. */
	recording->current.data->stats[HTALLY_STAT_GC_TOTAL_PAGES] += 123456789;
	return recording;
}

int main(int argc, char **argv)
{
	struct htally_recording *recording = marked_recording();
	size_t once;

	if (argc > 1 && !strcmp(argv[1], "--prometheus")) {
		const int ret = htally_snapshot_write(
			&recording->current, HTALLY_FORMAT_PROMETHEUS, 1);

		htally_recording_close(recording);
		return ret != 0;
	}
	shows_all(recording, HTALLY_FORMAT_TEXT, "text");
	shows_all(recording, HTALLY_FORMAT_JSON, "JSON");
	shows_all(recording, HTALLY_FORMAT_PERFETTO, "Perfetto");
	shows_all(recording, HTALLY_FORMAT_PROMETHEUS, "Prometheus");
	once = got_len;
	print(recording, 2, HTALLY_FORMAT_PROMETHEUS);
	tap_eq((int64_t)got_len, (int64_t)once,
	       "a host given twice has its series once");
	htally_recording_close(recording);
	lone_snapshots();
	return tap_done();
}
