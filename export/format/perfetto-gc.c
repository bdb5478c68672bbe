// SPDX-License-Identifier: MIT
/*
 * A host's GC events in a Perfetto trace. Slices on one track must nest, and
 * collections may overlap, so each takes the first track, or lane, that is free.
 * A nested one lies under its outer one.
 */
#include "export/format/perfetto.h"
#include "export/format/figures.h"
#include "export/read/replay.h"
#include "stats/stats.h"

/* With all of them taken, a start or an end is shown as an instant. */
#define LANES 64
/* Collections that are nested deeper take another lane. */
#define LANE_DEPTH 8

struct lane {
	uint64_t track;		     /* 0 until it is used */
	uint64_t cycles[LANE_DEPTH]; /* of its open slices */
	uint32_t depth;
	uint64_t free_since_ns;
};

struct gc_tracks {
	struct htally_perfetto *trace;
	uint64_t reserved;
	uint64_t total; /* 0 until the heap has a limit */
	uint64_t page_bytes;
	uint64_t rate;
	uint64_t events;
	struct lane lanes[LANES];
};

static struct lane *free_lane(struct gc_tracks *gc, uint64_t since_ns)
{
	for (struct lane *lane = gc->lanes; lane < gc->lanes + LANES; lane++) {
		if (lane->depth || lane->free_since_ns > since_ns)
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
	for (struct lane *lane = gc->lanes; lane < gc->lanes + LANES; lane++)
		if (lane->depth && lane->cycles[lane->depth - 1] == cycle)
			return lane;
	return NULL;
}

static struct lane *lane_for(struct gc_tracks *gc,
			     const struct htally_event *start)
{
	struct lane *outer = lane_of(gc, start->outer_cycle);

	return outer && outer->depth < LANE_DEPTH ?
		       outer :
		       free_lane(gc, start->time_ns);
}

static void begin_slice(struct gc_tracks *gc, struct lane *lane,
			uint64_t time_ns, const struct htally_event *event)
{
	lane->cycles[lane->depth++] = event->cycle;
	htally_perfetto_open(gc->trace, lane->track, time_ns,
			     HTALLY_PERFETTO_BEGIN,
			     *event->gc_kind ? event->gc_kind : "collection");
}

static void put_total_argument(const struct gc_tracks *gc,
			       const struct htally_event *event)
{
	if (!htally_gc_unlimited(event->total_pages, gc->page_bytes))
		htally_perfetto_number(gc->trace, "total_pages",
				       event->total_pages);
}

/* A counter can't be without a value, so it falls to 0 if the limit is lifted. */
static void put_total(struct gc_tracks *gc, uint64_t time_ns, uint64_t total)
{
	const bool none = htally_gc_unlimited(total, gc->page_bytes);

	if (!gc->total && (none || !total))
		return;
	if (!gc->total)
		gc->total = htally_perfetto_track(
			gc->trace, HTALLY_PERFETTO_NAME("gc total pages"),
			"pages");
	htally_perfetto_count(gc->trace, gc->total, time_ns, none ? 0 : total,
			      1);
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
	put_total_argument(gc, event);
	htally_perfetto_close(gc->trace);
}

static void put_start(struct gc_tracks *gc, const struct htally_event *event)
{
	struct lane *lane = event->cycle ? lane_for(gc, event) : NULL;
	struct htally_perfetto *trace = gc->trace;

	htally_perfetto_count(trace, gc->rate, event->time_ns,
			      event->alloc_rate, 1);
	if (lane) {
		begin_slice(gc, lane, event->time_ns, event);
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
	begin_slice(gc, lane, began, end);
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
		lane->depth--;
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
	put_total_argument(gc, event);
	htally_perfetto_number(trace, "pause_ns", event->pause_ns);
	htally_perfetto_close(trace);
}

static void put_event(struct gc_tracks *gc, const struct htally_event *event)
{
	htally_perfetto_count(gc->trace, gc->reserved, event->time_ns,
			      event->reserved_pages, 1);
	put_total(gc, event->time_ns, event->total_pages);
	if (event->kind == HTALLY_EVENT_GC_REQUEST)
		put_request(gc, event);
	else if (event->kind == HTALLY_EVENT_GC_START)
		put_start(gc, event);
	else if (event->kind == HTALLY_EVENT_GC_END)
		put_end(gc, event);
}

/* Snapshots reach further back than events do. */
static void put_snapshot(struct gc_tracks *gc,
			 const struct htally_snapshot *snap)
{
	const uint64_t *stats = snap->data->stats;
	const uint64_t time = stats[HTALLY_STAT_TIME_NS];

	htally_perfetto_count(gc->trace, gc->reserved, time,
			      stats[HTALLY_STAT_GC_RESERVED_PAGES], 1);
	put_total(gc, time, stats[HTALLY_STAT_GC_TOTAL_PAGES]);
	htally_perfetto_count(gc->trace, gc->rate, time,
			      stats[HTALLY_STAT_GC_ALLOC_RATE], 1);
}

/* An instant for each, at the end, with its totals. */
static void put_kinds(struct htally_perfetto *trace,
		      const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = NULL;
	uint64_t track;

	if (!snap->kind_count)
		return;
	track = htally_perfetto_track(trace, HTALLY_PERFETTO_NAME("gc kinds"),
				      NULL);
	for (uint32_t i = 0; i < snap->kind_count; i++) {
		htally_perfetto_open(
			trace, track, snap->data->stats[HTALLY_STAT_TIME_NS],
			HTALLY_PERFETTO_INSTANT, snap->kinds[i].name);
		while ((figure = htally_kind_figure_after(figure)))
			htally_perfetto_number(
				trace, htally_figure_word(figure, false).text,
				htally_kind_value(snap, i, figure));
		htally_perfetto_close(trace);
	}
}

void htally_perfetto_gc(struct htally_perfetto *trace,
			const struct htally_recording *recording)
{
	const uint64_t *stats =
		htally_recording_current(recording)->data->stats;
	struct htally_replay replay = { .recording = recording };
	struct gc_tracks gc = {
		.trace = trace,
		.page_bytes = htally_recording_host(recording)->gc_page_bytes,
	};

	put_kinds(trace, htally_recording_current(recording));
	if (!htally_recording_event(recording, 0) &&
	    !stats[HTALLY_STAT_GC_PEAK_PAGES] &&
	    !stats[HTALLY_STAT_GC_TOTAL_PAGES])
		return;
	gc.reserved = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("gc reserved pages"), "pages");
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
