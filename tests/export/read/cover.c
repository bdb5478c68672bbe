// SPDX-License-Identifier: MIT
/* With mapped-lags, what is mapped covers what is used, and no more. */
#include <string.h>

#include "tests/export/record/scratch.h"

static struct htally_row mapped_in(const struct htally_snapshot *snap,
				   const char *space)
{
	struct htally_row row;

	tap_require(!htally_snapshot_find(snap, HTALLY_ROW_MAPPED, space, NULL,
					  &row));
	return row;
}

static void expect(const char *space, int64_t live, int64_t peak,
		   const char *name)
{
	struct htally_recording *recording = load("lags");
	const struct htally_row row =
		mapped_in(htally_recording_current(recording), space);

	tap_ok(row.live == live && row.peak == peak &&
		       row.added - row.removed == (uint64_t)live,
	       "%s", name);
	htally_recording_close(recording);
}

static void history_and_totals(void)
{
	static char text[1 << 16];
	struct htally_recording *recording = load("lags");
	const struct htally_row row =
		mapped_in(htally_recording_history(recording, 0), "heap");

	tap_ok(row.live == 130 && row.high == 130 && !row.unaccounted,
	       "in the history too");
	htally_snapshot_format(htally_recording_current(recording),
			       HTALLY_FORMAT_PROMETHEUS, text, sizeof(text));
	tap_ok(strstr(text, "_mapped_bytes{space=\"heap\"} 130\n") &&
		       strstr(text, "_map_bytes_total{space=\"heap\"} 100\n"),
	       "but a Prometheus total is not raised, since it could fall");
	htally_recording_close(recording);
}

int main(void)
{
	struct htally_purpose *other;
	struct fixture fix;

	scratch_enter();
	fix = fixture_simple(NULL, "record=lags,mapped-lags=on");
	other = fixture_purpose(fix.space, "other");
	htally_count_map(fix.space, 100);
	htally_count_alloc(fix.purpose, 60);
	expect("heap", 100, 100, "a measure that covers the use stays");
	htally_count_alloc(other, 70);
	expect("heap", 130, 130, "one that is behind is raised to it");
	htally_sample(fix.tally, NULL);
	history_and_totals();
	htally_count_free(other, 70);
	expect("heap", 100, 130, "the peak covers each snapshot's use");

	htally_count_alloc(other, 500);
	fixture_snapshot(fix.tally);
	htally_count_free(other, 500);
	expect("heap", 100, 500, "and each purpose's peak");
	htally_count_unmap(fix.space, 20);
	htally_reset_peaks(fix.tally);
	expect("heap", 80, 80, "until peaks are reset");

	htally_count_alloc(
		fixture_purpose(fixture_space(fix.tally, "bare", 1), "p"), 9);
	expect("bare", 0, 0, "a space that counts no maps is left alone");
	htally_destroy(fix.tally);
	return tap_done();
}
