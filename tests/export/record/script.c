// SPDX-License-Identifier: MIT
#include "tests/export/record/script.h"

#include <heaptally/profile.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

#define STEPS_A_NAME 3
#define EVENTS 8
#define OBJECT_SIZE 100

/* Step n allocates at site n % SITES. The deepest stack takes two chunks. */
#define SITES 3
#define DEPTH_MAX 34
static const char *const types[SITES] = { "Apple", "Bean", "Corn" };
static const uint32_t depths[SITES] = { 1, 2, DEPTH_MAX };

static int64_t gauge_at(uint64_t step)
{
	return (int64_t)(rng_next(&(struct rng){ step }) >> 24);
}

/* Purpose @i is added in this step. */
static uint64_t birth_of(uint32_t i)
{
	return 1 + (uint64_t)i * STEPS_A_NAME;
}

static void name_of(uint32_t i, char name[static 32])
{
	snprintf(name, 32, "purpose-%" PRIu32, i);
}

static void walk(struct htally_walk *frames, void *arg)
{
	const struct script *script = arg;
	const uint32_t site = (script->done + 1) % SITES;

	for (uint32_t line = 0; line < depths[site]; line++)
		htally_walk_frame(frames, types[site], "f", line);
}

/* Each object lives for two steps. */
static void allocate(struct script *script, uintptr_t step)
{
	htally_alloc_note(&script->thread, (void *)(step << 8), OBJECT_SIZE,
			  NULL,
			  htally_type(script->tally, types[step % SITES]));
	if (step > 2)
		htally_free_note(script->tally, (void *)((step - 2) << 8));
}

void script_start(struct script *script, const char *path)
{
	char options[512];

	snprintf(options, sizeof(options),
		 "record=%s,history=%d,timeline=8,events=%d,max-purposes=%d,"
		 "max-spaces=1,max-sources=1,max-gauges=1,max-cpus=2,"
		 "sample-bytes=all,unwind=off,max-sites=8,max-live=64,"
		 "stack-space=4K,string-space=4K",
		 path, SCRIPT_HISTORY, EVENTS, SCRIPT_PURPOSES);
	*script = (struct script){ 0 };
	script->tally = fixture_new(&script->clock, options);
	script->gauge = fixture_gauge(script->tally, "gauge");
	script->space = fixture_space(script->tally, "heap", 1);
	htally_thread_init_bare(&script->thread, script->tally);
	htally_thread_set_walker(&script->thread, walk, script);
}

void script_step(struct script *script)
{
	const uint64_t step = script->done + 1;
	char name[32];

	fake_clock_advance(&script->clock, SEC);
	for (uint32_t i = 0; i < SCRIPT_PURPOSES && birth_of(i) <= step; i++) {
		if (birth_of(i) == step) {
			name_of(i, name);
			script->purposes[i] =
				fixture_purpose(script->space, name);
		}
		htally_count_alloc(script->purposes[i], 3 + i);
		htally_count_free(script->purposes[i], 2);
	}
	allocate(script, step);
	htally_count_map(script->space, 1000);
	htally_gauge_set(script->gauge, gauge_at(step));
	htally_gc_reserved(script->tally, 10 * step, step);
	htally_gc_start(script->tally, NULL, 10 * step + 1, step);
	htally_gc_end(script->tally, NULL, 9 * step, step);
	htally_sample(script->tally, NULL);
	shared_set(&script->done, step);
}

static uint64_t step_of(const struct htally_snapshot *snap)
{
	return htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);
}

static struct htally_row gauge_in(const struct htally_snapshot *snap)
{
	struct htally_row row = { .live = -1, .high = -1 };

	htally_snapshot_find(snap, HTALLY_ROW_GAUGE, NULL, "gauge", &row);
	return row;
}

static bool snapshot_is_whole(const struct htally_snapshot *snap)
{
	const uint64_t step = step_of(snap);
	struct htally_row row;
	char name[32];

	for (uint32_t i = 0; i < SCRIPT_PURPOSES; i++) {
		const uint64_t age = step + 1 - birth_of(i);

		name_of(i, name);
		if (htally_snapshot_find(snap, HTALLY_ROW_PURPOSE, "heap", name,
					 &row)) {
			if (birth_of(i) <= step)
				return false;
		} else if (row.added != age * (3 + i) ||
			   row.removed != age * 2 || row.added_calls != age ||
			   row.removed_calls != age || row.peak != row.live ||
			   row.high < row.live) {
			return false;
		}
	}
	return !htally_snapshot_find(snap, HTALLY_ROW_MAPPED, "heap", NULL,
				     &row) &&
	       row.added == 1000 * step &&
	       gauge_in(snap).live == gauge_at(step) &&
	       htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS) == step * SEC &&
	       htally_snapshot_stat(snap, HTALLY_STAT_GC_COLLECTIONS) == step;
}

/* A host that moves can lend a snapshot the high of a later one. */
static bool high_is_right(const struct htally_snapshot *snap, uint64_t previous,
			  bool still)
{
	int64_t high = 0;

	for (uint64_t step = previous + 1; step <= step_of(snap); step++)
		if (gauge_at(step) > high)
			high = gauge_at(step);
	return still ? gauge_in(snap).high == high :
		       gauge_in(snap).high >= high;
}

static const char *check_history(const struct htally_recording *recording,
				 uint64_t done, bool still)
{
	const struct htally_snapshot *snap;
	uint64_t last = 0, run = 0;

	for (size_t i = 0; (snap = htally_recording_history(recording, i));
	     i++) {
		if (step_of(snap) <= last || (!i && step_of(snap) != 1))
			return "the history is out of order, or lacks its start";
		if (!snapshot_is_whole(snap))
			return "a snapshot is torn";
		if (!high_is_right(snap, last, still))
			return "a high is wrong";
		run = step_of(snap) == last + 1 ? run + 1 : 1;
		last = step_of(snap);
	}
	if (still && (last < done || last > done + 1 ||
		      (run < SCRIPT_HISTORY && run < last)))
		return "recent snapshots are missing";
	return NULL;
}

static bool event_is_whole(const struct htally_event *event)
{
	const uint64_t step = event->total_pages;

	if (event->time_ns != step * SEC)
		return false;
	if (event->kind == HTALLY_EVENT_RESERVED_PAGES)
		return event->reserved_pages == 10 * step && !event->cycle;
	if (event->kind == HTALLY_EVENT_GC_START)
		return event->reserved_pages == 10 * step + 1 &&
		       event->cycle == step && event->alloc_rate == step + 10;
	return event->kind == HTALLY_EVENT_GC_END && event->cycle == step &&
	       event->reserved_pages == 9 * step &&
	       event->reclaimed_pages == step + 1;
}

static const char *check_events(const struct htally_recording *recording,
				uint64_t done, bool still)
{
	const struct htally_event *event;
	uint64_t count = 0, last_end = 0;

	for (; (event = htally_recording_event(recording, count)); count++) {
		if (!event_is_whole(event))
			return "an event is torn";
		if (event->kind == HTALLY_EVENT_GC_END)
			last_end = event->cycle;
	}
	count += htally_recording_events_missing(recording);
	if (count < 3 * done || (still && count > 3 * done + 3))
		return "events kept and missing don't add up";
	return still && last_end < done ? "the last events are missing" : NULL;
}

static bool site_is_whole(const struct htally_recording *recording,
			  const struct htally_site *site)
{
	const uint32_t n = (uint8_t)(site->type[0] - 'A');
	struct htally_frame frames[DEPTH_MAX];

	if (n >= SITES || strcmp(site->type, types[n]) != 0 ||
	    site->depth != depths[n] ||
	    htally_site_frames(recording, site, frames, DEPTH_MAX) != depths[n])
		return false;
	for (uint32_t i = 0; i < depths[n]; i++)
		if (frames[i].line != i || strcmp(frames[i].file, "f") != 0 ||
		    strcmp(frames[i].function, types[n]) != 0)
			return false;
	return site->bytes[HTALLY_VIEW_LIVE].value <= OBJECT_SIZE &&
	       site->bytes[HTALLY_VIEW_PEAK].value <= OBJECT_SIZE;
}

static const char *check_profile(const struct htally_recording *recording,
				 uint64_t done, bool still)
{
	const struct htally_site *site;
	uint64_t samples = 0;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		if (!site_is_whole(recording, site))
			return "a site is torn";
		samples += site->samples;
	}
	if (samples < done || (still && samples > done + 1))
		return "the profile's samples don't add up";
	return NULL;
}

static const char *check_current(const struct htally_snapshot *snap,
				 uint64_t done, bool still)
{
	struct htally_row row = { 0 };

	htally_snapshot_find(snap, HTALLY_ROW_MAPPED, "heap", NULL, &row);
	if (row.added % 1000 || row.added < 1000 * done ||
	    (still && row.added > 1000 * (done + 1)))
		return "the current counters are wrong";
	return NULL;
}

const char *script_check(const char *path, uint64_t done, bool still)
{
	struct htally_recording *recording;
	static char err[256];
	const char *fault;

	if (htally_recording_open(path, HTALLY_LOAD_ALL, &recording, err,
				  sizeof(err)))
		return err;
	fault = check_history(recording, done, still);
	if (!fault)
		fault = check_events(recording, done, still);
	if (!fault)
		fault = check_profile(recording, done, still);
	if (!fault)
		fault = check_current(htally_recording_current(recording), done,
				      still);
	htally_recording_close(recording);
	return fault;
}
