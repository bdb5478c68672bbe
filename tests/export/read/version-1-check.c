// SPDX-License-Identifier: MIT
/* Checks that a file holds what version-1-write.c put in it. */
#include <heaptally/census.h>
#include <heaptally/profile.h>

#include "tests/export/record/scratch.h"

#define EQ(got, want) tap_eq((int64_t)(got), (int64_t)(want), "%s", #got)
#define STR(got, want) tap_str(got, want, "%s", #got)
#define STAT(snap, name) htally_snapshot_stat(snap, HTALLY_STAT_##name)

static struct htally_recording *recording;

static void check_host(void)
{
	const struct htally_host *host = htally_recording_host(recording);

	STR(host->name, "example");
	STR(host->program, "/usr/bin/example");
	EQ(host->pid, 4242);
	EQ(host->uid, 1000);
	EQ(host->started_ns, 1700000000 * SEC);
	EQ(host->gc_page_bytes, 16384);
	EQ(host->state, HTALLY_HOST_EXITED);
}

static void check_current(void)
{
	const struct htally_snapshot *now = htally_recording_current(recording);
	const struct htally_row objects = objects_in(now);
	struct htally_row pool = { 0 }, debt = { 0 };

	htally_snapshot_find(now, HTALLY_ROW_SOURCE, "heap", "pool", &pool);
	htally_snapshot_find(now, HTALLY_ROW_GAUGE, NULL, "debt", &debt);
	EQ(objects.added, 1201);
	EQ(objects.added_calls, 41);
	EQ(objects.removed, 1080);
	EQ(objects.removed_calls, 40);
	EQ(objects.peak, 1030);
	EQ(objects.percent, 30);
	EQ(objects.unit_bytes, 4096);
	EQ(pool.live, 400);
	EQ(debt.live, -40);
	EQ(STAT(now, SAMPLE), 40);
	EQ(STAT(now, TIME_NS), 44005 * MSEC);
	EQ(STAT(now, GC_COLLECTIONS), 1);
	EQ(STAT(now, GC_PEAK_PAGES), 132);
	EQ(STAT(now, GC_PAUSE_MAX_NS), 5 * MSEC);
	EQ(STAT(now, ALLOC_OVERFLOWS), 1);
	EQ(STAT(now, PROFILE_PEAK_BYTES), 300);
	EQ(STAT(now, GC_PAGE_BYTES), 16384);
	EQ(STAT(now, CENSUSES), 1);
}

static void check_history(void)
{
	const struct htally_snapshot *snap;
	int64_t last = 0;
	size_t i = 0;

	for (; (snap = htally_recording_history(recording, i)); i++) {
		const int64_t second = (int64_t)STAT(snap, SAMPLE);

		EQ(STAT(snap, TIME_NS), second * SEC);
		EQ(objects_in(snap).live, second == 10 ? 1030 : 3 * second);
		EQ(objects_in(snap).high,
		   last < 10 && second >= 10 ? 1030 : 3 * second);
		tap_ok(i || second == 1, "the history has its start");
		last = second;
	}
	EQ(last, 40);
	tap_ok(i > 8 && i < 20, "and is thinned");
}

static void check_events(void)
{
	const struct htally_event *events[4];

	for (size_t i = 0; i < COUNT_OF(events); i++)
		tap_require((events[i] = htally_recording_event(recording, i)));
	EQ(events[0]->kind, HTALLY_EVENT_RESERVED_PAGES);
	EQ(events[0]->time_ns, 40002 * MSEC);
	EQ(events[1]->reserved_pages, 110);
	EQ(events[1]->total_pages, 100);
	STR(events[1]->space, "heap");
	STR(events[1]->reason, "heap full");
	EQ(events[2]->latency_ns, 3998 * MSEC);
	EQ(events[2]->alloc_rate, 3);
	EQ(events[3]->cycle, 1);
	EQ(events[3]->pause_ns, 5 * MSEC);
	EQ(events[3]->reclaimed_pages, 100);
	EQ(htally_recording_events_missing(recording), 0);
}

static const struct htally_site *site_of_depth(uint32_t depth)
{
	const struct htally_site *site;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		if (site->depth == depth)
			return site;
	tap_bail("no site has %u frames", depth);
}

static void check_host_site(void)
{
	const struct htally_site *site = site_of_depth(40);
	struct htally_frame frames[40];

	STR(site->purpose, "objects");
	STR(site->type, "Node");
	EQ(site->samples, 3);
	EQ(site->bytes[HTALLY_VIEW_ALLOCATED].value, 350);
	EQ(site->bytes[HTALLY_VIEW_LIVE].value, 250);
	EQ(site->bytes[HTALLY_VIEW_PEAK].value, 300);
	EQ(site->lifetimes[3], 1);
	EQ(htally_site_frames(recording, site, frames, 40), 40);
	STR(frames[39].function, "grow");
	STR(frames[39].file, "tree.lua");
	EQ(frames[39].line, 40);
}

static void check_other_sites(void)
{
	const struct htally_site *native = site_of_depth(1);
	const struct htally_site *overflow = site_of_depth(0);
	struct htally_frame frame;

	EQ(native->cut, true);
	EQ(native->bytes[HTALLY_VIEW_ALLOCATED].value, 4096);
	EQ(native->bytes[HTALLY_VIEW_ALLOCATED].variance, 4096 * 3072);
	EQ(native->objects[HTALLY_VIEW_ALLOCATED].value, 4);
	tap_require(htally_site_frames(recording, native, &frame, 1) &&
		    frame.module);
	EQ(frame.address, 0x401234);
	STR(frame.module->path, "/usr/bin/example");
	STR(frame.module->build_id, "1234abcd");
	EQ(frame.module->start, 0x401000);
	EQ(frame.module->end, 0x402000);
	EQ(frame.module->bias, 0x400000);
	EQ(frame.module->file_size, 8192);
	EQ(frame.module->file_mtime_ns, 1600000000 * SEC);
	EQ(overflow->overflow, true);
	STR(overflow->purpose, "objects");
	EQ(overflow->bytes[HTALLY_VIEW_ALLOCATED].value, 7);
}

static void check_census(void)
{
	const struct htally_census *census = htally_recording_census(recording);
	const struct htally_census_page *small, *large;

	tap_require(census && census->page_count == 2);
	small = htally_census_page_at(census, 0);
	large = htally_census_page_at(census, 1);
	EQ(census->number, 1);
	EQ(census->time_ns, 44 * SEC);
	EQ(census->duration_ns, 5 * MSEC);
	EQ(census->collected, true);
	EQ(small->address, 0x10000);
	EQ(small->size, 16384);
	EQ(small->slots, 256);
	EQ(small->live_slots, 200);
	STR(census->types[small->runs[0].type], "Node");
	EQ(large->large, true);
	EQ(large->object_size, 20000);
}

int main(int argc, char **argv)
{
	tap_require(argc == 2);
	recording = load(argv[1]);
	check_host();
	check_current();
	check_history();
	check_events();
	check_host_site();
	check_other_sites();
	check_census();
	htally_recording_close(recording);
	return tap_done();
}
