// SPDX-License-Identifier: MIT
/*
 * A host's GC events in a Perfetto trace. Slices on one track must nest, and
 * collections may overlap, so each takes the first track, or lane, that is free.
 */
#include "export/format/perfetto.h"
#include "export/read/replay.h"
#include "stats/stats.h"

/* With all of them taken, a start or an end is shown as an instant. */
#define LANES 64

struct lane {
	uint64_t track; /* 0 until it is used */
	uint64_t cycle; /* of its open slice, or 0 */
	uint64_t free_since_ns;
};

struct gc_tracks {
	struct htally_perfetto *trace;
	uint64_t reserved;
	uint64_t total;
	uint64_t rate;
	uint64_t events;
	struct lane lanes[LANES];
};

static struct lane *free_lane(struct gc_tracks *gc, uint64_t since_ns)
{
	for (struct lane *lane = gc->lanes; lane < gc->lanes + LANES; lane++) {
		if (lane->cycle || lane->free_since_ns > since_ns)
			continue;
		if (!lane->track)
			lane->track = htally_perfetto_track(
				gc->trace,
				HTALLY_PERFETTO_NAME("gc collections"), NULL);
		return lane;
	}
	return NULL;
}

static struct lane *lane_of(struct gc_tracks *gc, uint64_t cycle)
{
	for (size_t i = 0; cycle && i < LANES; i++)
		if (gc->lanes[i].cycle == cycle)
			return &gc->lanes[i];
	return NULL;
}

static void put_request(const struct gc_tracks *gc,
			const struct htally_event *event)
{
	htally_perfetto_open(gc->trace, gc->events, event->time_ns,
			     HTALLY_PERFETTO_INSTANT, "request");
	htally_perfetto_string(gc->trace, "space", event->space);
	htally_perfetto_string(gc->trace, "reason", event->reason);
	htally_perfetto_number(gc->trace, "reserved_pages",
			       event->reserved_pages);
	htally_perfetto_number(gc->trace, "total_pages", event->total_pages);
	htally_perfetto_close(gc->trace);
}

static void put_start(struct gc_tracks *gc, const struct htally_event *event)
{
	struct lane *lane = event->cycle ? free_lane(gc, event->time_ns) : NULL;
	struct htally_perfetto *trace = gc->trace;

	htally_perfetto_count(trace, gc->rate, event->time_ns,
			      event->alloc_rate, 1);
	if (lane) {
		lane->cycle = event->cycle;
		htally_perfetto_open(trace, lane->track, event->time_ns,
				     HTALLY_PERFETTO_BEGIN, "collection");
	} else {
		htally_perfetto_open(trace, gc->events, event->time_ns,
				     HTALLY_PERFETTO_INSTANT, "start");
	}
	htally_perfetto_number(trace, "cycle", event->cycle);
	htally_perfetto_number(trace, "latency_ns", event->latency_ns);
	htally_perfetto_number(trace, "reserved_pages_before",
			       event->reserved_pages);
	htally_perfetto_close(trace);
}

/* An end knows when it began, should its start have left the ring. */
static struct lane *begin_late(struct gc_tracks *gc,
			       const struct htally_event *end)
{
	const uint64_t began =
		htally_sub_saturating(end->time_ns, end->pause_ns);
	struct lane *lane = free_lane(gc, began);

	if (!lane)
		return NULL;
	htally_perfetto_open(gc->trace, lane->track, began,
			     HTALLY_PERFETTO_BEGIN, "collection");
	htally_perfetto_number(gc->trace, "cycle", end->cycle);
	htally_perfetto_close(gc->trace);
	return lane;
}

static void put_end(struct gc_tracks *gc, const struct htally_event *event)
{
	struct lane *lane = lane_of(gc, event->cycle);
	struct htally_perfetto *trace = gc->trace;

	lane = lane ? lane : begin_late(gc, event);
	if (lane) {
		lane->cycle = 0;
		lane->free_since_ns = event->time_ns;
		htally_perfetto_open(trace, lane->track, event->time_ns,
				     HTALLY_PERFETTO_END, NULL);
	} else {
		htally_perfetto_open(trace, gc->events, event->time_ns,
				     HTALLY_PERFETTO_INSTANT, "end");
		htally_perfetto_number(trace, "cycle", event->cycle);
	}
	htally_perfetto_number(trace, "reserved_pages_after",
			       event->reserved_pages);
	htally_perfetto_number(trace, "reclaimed_pages",
			       event->reclaimed_pages);
	htally_perfetto_number(trace, "total_pages", event->total_pages);
	htally_perfetto_close(trace);
}

static void put_event(struct gc_tracks *gc, const struct htally_event *event)
{
	htally_perfetto_count(gc->trace, gc->reserved, event->time_ns,
			      event->reserved_pages, 1);
	htally_perfetto_count(gc->trace, gc->total, event->time_ns,
			      event->total_pages, 1);
	if (event->kind == HTALLY_EVENT_GC_REQUEST)
		put_request(gc, event);
	else if (event->kind == HTALLY_EVENT_GC_START)
		put_start(gc, event);
	else if (event->kind == HTALLY_EVENT_GC_END)
		put_end(gc, event);
}

/* Snapshots reach further back than events do. */
static void put_snapshot(const struct gc_tracks *gc,
			 const struct htally_snapshot *snap)
{
	const uint64_t *stats = snap->data->stats;
	const uint64_t time = stats[HTALLY_STAT_TIME_NS];

	htally_perfetto_count(gc->trace, gc->reserved, time,
			      stats[HTALLY_STAT_GC_RESERVED_PAGES], 1);
	htally_perfetto_count(gc->trace, gc->total, time,
			      stats[HTALLY_STAT_GC_TOTAL_PAGES], 1);
	htally_perfetto_count(gc->trace, gc->rate, time,
			      stats[HTALLY_STAT_GC_ALLOC_RATE], 1);
}

void htally_perfetto_gc(struct htally_perfetto *trace,
			const struct htally_recording *recording)
{
	const uint64_t *stats =
		htally_recording_current(recording)->data->stats;
	struct htally_replay replay = { .recording = recording };
	struct gc_tracks gc = { .trace = trace };

	if (!htally_recording_event(recording, 0) &&
	    !stats[HTALLY_STAT_GC_PEAK_PAGES] &&
	    !stats[HTALLY_STAT_GC_TOTAL_PAGES])
		return;
	gc.reserved = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("gc reserved pages"), "pages");
	gc.total = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("gc total pages"), "pages");
	gc.rate = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("gc allocation rate"), "pages/s");
	gc.events = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("gc events"), NULL);
	while (htally_replay_next(&replay)) {
		if (replay.event)
			put_event(&gc, replay.event);
		else
			put_snapshot(&gc, replay.snap);
	}
}
