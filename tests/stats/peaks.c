// SPDX-License-Identifier: MIT
/*
 * Peaks against resets, and against each other. What another thread would do in
 * a race window is done there by the hook, so each case is sure to happen.
 */
#include <string.h>

#include "lib/delay.h"
#include "stats/peaks.h"
#include "tests/export/record/scratch.h"

static struct fixture fix;
static struct fake_clock fake;
static struct htally_thread thread;

static void (*intruder)(void);
static enum htally_delay_point window;

static void hook(enum htally_delay_point point)
{
	void (*const fn)(void) = intruder;

	if (point != window || !fn)
		return;
	intruder = NULL;
	fn();
}

static void intrude(enum htally_delay_point point, void (*fn)(void))
{
	window = point;
	intruder = fn;
}

/* Unlike fixture_row(), it may nest. */
static int64_t look(void)
{
	char buf[1024];
	const struct htally_snapshot *snap;

	tap_require(!htally_snapshot_take(fix.tally, buf, sizeof(buf), &snap));
	return objects_in(snap).peak;
}

static int64_t look_from_outside(void)
{
	struct htally_recording *recording = load("peaks.htr");
	const int64_t peak =
		objects_in(htally_recording_current(recording)).peak;

	htally_recording_close(recording);
	return peak;
}

static void set_up(void)
{
	fix = fixture_simple(&fake,
			     "record=peaks.htr,sample-bytes=all,unwind=off");
	htally_thread_init_bare(&thread, fix.tally);
	htally_count_alloc(fix.purpose, 100);
	look();
}

static void free_and_reset(void)
{
	htally_count_free(fix.purpose, 1000);
	htally_reset_peaks(fix.tally);
}

static void spike(uint64_t units)
{
	htally_count_alloc(fix.purpose, units);
	look();
	htally_count_free(fix.purpose, units);
}

static void late_snapshot(enum htally_delay_point point, const char *where)
{
	set_up();
	htally_count_alloc(fix.purpose, 1000);
	intrude(point, free_and_reset);
	look();
	tap_require(!intruder);
	tap_eq(look(), 100, "a snapshot stopped %s brings no spike back",
	       where);
	tap_eq(look_from_outside(), 100, "nor for another process");
	spike(50);
	tap_ok(look() == 150 && look_from_outside() == 150,
	       "and a later one is kept");
	htally_reset_peaks(fix.tally);
	tap_ok(look() == 100 && look_from_outside() == 100,
	       "until the next reset");
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_PEAKS_LOST), 0,
	       "with no loss");
	htally_destroy(fix.tally);
}

static int look_in_child(void *arg)
{
	(void)arg;
	return look() != 150;
}

static void child_has_the_bank_in_use(void)
{
	set_up();
	htally_count_alloc(fix.purpose, 1000);
	intrude(HTALLY_DELAY_PEAK, free_and_reset);
	look();
	spike(50);
	tap_eq(child_run(look_in_child, NULL), 0,
	       "a child has the peaks in use");
	htally_destroy(fix.tally);
}

static char object[3];

static void free_sample_and_reset(void)
{
	htally_free_note(fix.tally, &object[0]);
	htally_reset_peaks(fix.tally);
}

static void late_sample(void)
{
	struct htally_recording *recording;

	set_up();
	htally_alloc_note(&thread, &object[0], 1000, NULL, 0);
	intrude(HTALLY_DELAY_PEAK_BANK, free_sample_and_reset);
	htally_alloc_note(&thread, &object[1], 10, NULL, 0);
	tap_require(!intruder);
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_PROFILE_PEAK_BYTES), 10,
	       "the heap profile's peak is reset as surely");
	htally_count_alloc(fix.purpose, 1000);
	intrude(HTALLY_DELAY_PEAK, free_and_reset);
	look();
	htally_alloc_note(&thread, &object[0], 30, NULL, 0);
	htally_free_note(fix.tally, &object[0]);
	recording = load("peaks.htr");
	tap_eq(htally_snapshot_stat(htally_recording_current(recording),
				    HTALLY_STAT_PROFILE_PEAK_BYTES),
	       40, "and is read from the bank in use");
	htally_recording_close(recording);
	htally_destroy(fix.tally);
}

static void reset(void)
{
	htally_reset_peaks(fix.tally);
}

static void reset_and_grow(void)
{
	reset();
	htally_count_alloc(fix.purpose, 1000);
}

static void measured_after_a_reset(void)
{
	set_up();
	intrude(HTALLY_DELAY_SUM_ADDED, reset_and_grow);
	tap_require(look() == 1100 && !intruder);
	htally_count_free(fix.purpose, 1000);
	tap_eq(look(), 1100, "a snapshot that spans a reset keeps its spike");

	htally_alloc_note(&thread, &object[0], 10, NULL, 0);
	intrude(HTALLY_DELAY_SITE_PEAK, reset);
	htally_alloc_note(&thread, &object[1], 5000, NULL, 0);
	tap_require(!intruder);
	htally_free_note(fix.tally, &object[1]);
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_PROFILE_PEAK_BYTES), 5010,
	       "and so does an allocation sample");
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_PEAKS_LOST), 0,
	       "with no loss");
	htally_destroy(fix.tally);
}

static void keep_resetting(void)
{
	reset_and_grow();
	intruder = keep_resetting;
}

static void overtaken_again(void)
{
	set_up();
	htally_count_alloc(fix.purpose, 1000);
	intrude(HTALLY_DELAY_PEAK_BANK, keep_resetting);
	look();
	intruder = NULL;
	tap_eq(fixture_stat(fix.tally, HTALLY_STAT_PEAKS_LOST), 1,
	       "a snapshot that resets keep overtaking ends, and counts a loss");
	htally_destroy(fix.tally);
}

static bool with_reset;
static enum htally_delay_point last_window;

static void later_peak(void)
{
	struct htally_thread other;

	htally_thread_init_bare(&other, fix.tally);
	htally_free_note(fix.tally, &object[0]);
	if (with_reset)
		reset();
	htally_alloc_note(&other, &object[2], 5000, NULL, 0);
	htally_free_note(fix.tally, &object[2]);
}

static void await_last_window(void)
{
	intrude(last_window, later_peak);
}

static void late_epoch(enum htally_delay_point point, bool resets)
{
	struct htally_recording *recording;
	const struct htally_site *site;
	double view = 0;

	set_up();
	last_window = point;
	with_reset = resets;
	htally_alloc_note(&thread, &object[0], 1000, NULL, 0);
	intrude(HTALLY_DELAY_PEAK_BANK, await_last_window);
	htally_alloc_note(&thread, &object[1], 10, NULL, 0);
	tap_require(!intruder);
	recording = load("peaks.htr");
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		view += site->bytes[HTALLY_VIEW_PEAK].value;
	tap_eq((int64_t)view, 5010,
	       "a sample stopped before its %s leaves a later peak's view%s",
	       point == HTALLY_DELAY_PEAK ? "store" : "epoch",
	       resets ? ", across a reset" : "");
	htally_recording_close(recording);
	htally_destroy(fix.tally);
}

static int still_to_stop;

/* Each snapshot stops in the bank that the reset before it chose. */
static void stop_another(void)
{
	free_and_reset();
	if (!--still_to_stop)
		return;
	htally_count_alloc(fix.purpose, 1000);
	intrude(HTALLY_DELAY_PEAK, stop_another);
	look();
}

static void many_stopped(int stopped)
{
	set_up();
	still_to_stop = stopped;
	htally_count_alloc(fix.purpose, 1000);
	intrude(HTALLY_DELAY_PEAK, stop_another);
	look();
	if (stopped < HTALLY_PEAK_BANKS)
		tap_ok(look() == 100 &&
			       !fixture_stat(fix.tally, HTALLY_STAT_PEAKS_LOST),
		       "%d stopped snapshots do no harm", stopped);
	else
		tap_eq(fixture_stat(fix.tally, HTALLY_STAT_PEAKS_LOST), 1,
		       "one in every bank is counted as a loss");
	htally_destroy(fix.tally);
}

static uint64_t rival_pages, rivals_left;

static void raise_a_little(void)
{
	htally_gc_reserved(fix.tally, ++rival_pages, 0);
	if (--rivals_left)
		intruder = raise_a_little;
}

static void outraced(uint64_t rivals)
{
	uint64_t peak, lost;

	set_up();
	rival_pages = 0;
	rivals_left = rivals;
	intrude(HTALLY_DELAY_PEAK, raise_a_little);
	htally_gc_reserved(fix.tally, 5000, 0);
	intruder = NULL;
	peak = fixture_stat(fix.tally, HTALLY_STAT_GC_PEAK_PAGES);
	lost = fixture_stat(fix.tally, HTALLY_STAT_PEAKS_LOST);
	tap_ok((peak == 5000) != (lost == 1) && (rivals > 7 || !lost),
	       "after %d smaller rivals, a maximum is right or counted",
	       (int)rivals);
	if (lost)
		tap_ok(strstr(fixture_text(fix.tally, HTALLY_FORMAT_JSON),
			      "\"peaks\":{\"lost\":1}"),
		       "and exports show that");
	htally_destroy(fix.tally);
}

int main(void)
{
	scratch_enter();
	htally_delay_hook = hook;
	late_snapshot(HTALLY_DELAY_SUM_REMOVED, "in its sum");
	late_snapshot(HTALLY_DELAY_PEAK_BANK, "before its bank");
	late_snapshot(HTALLY_DELAY_PEAK, "before its store");
	child_has_the_bank_in_use();
	late_sample();
	measured_after_a_reset();
	overtaken_again();
	late_epoch(HTALLY_DELAY_PEAK, true);
	late_epoch(HTALLY_DELAY_SITE_PEAK, true);
	late_epoch(HTALLY_DELAY_SITE_PEAK, false);
	many_stopped(HTALLY_PEAK_BANKS - 1);
	many_stopped(HTALLY_PEAK_BANKS);
	outraced(7);
	outraced(1000);
	return tap_done();
}
