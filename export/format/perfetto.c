// SPDX-License-Identifier: MIT
/*
 * Recordings as a Perfetto trace: a process for each host, with the tracks
 * that docs/formats.md lists. A counter holds its value until the next one, so
 * what describes the time between two snapshots goes at the earlier.
 */
#include "export/format/perfetto.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "export/format/format.h"
#include "export/format/inherited.h"
#include "export/format/losses.h"
#include "export/read/replay.h"
#include "lib/clock.h"
#include "stats/stats.h"

/* Above every process id of Linux. */
#define STAND_IN_PID (UINT32_C(1) << 22)

/* Set @recording, and zero the rest. */
struct walk {
	const struct htally_recording *recording;
	size_t index;
	const struct htally_snapshot *snap;
	uint64_t time_ns;
	uint64_t before_ns; /* the previous snapshot's time, or 0 */
};

/* Steps through the history, and ends with the current values. */
static bool step(struct walk *walk)
{
	const struct htally_snapshot *current =
		htally_recording_current(walk->recording);

	if (walk->snap == current)
		return false;
	walk->snap = htally_recording_history(walk->recording, walk->index++);
	if (!walk->snap)
		walk->snap = current;
	walk->before_ns = walk->time_ns;
	walk->time_ns = htally_snapshot_stat(walk->snap, HTALLY_STAT_TIME_NS);
	return true;
}

static uint64_t row_track(struct htally_perfetto *trace,
			  const struct htally_row *row, const char *suffix)
{
	const char *kind = htally_row_kind_name(row->kind);

	if (row->kind == HTALLY_ROW_GAUGE)
		return htally_perfetto_track(
			trace,
			HTALLY_PERFETTO_NAME(kind, " ", row->name, suffix), "");
	if (row->kind == HTALLY_ROW_MAPPED)
		return htally_perfetto_track(
			trace,
			HTALLY_PERFETTO_NAME(kind, " ", row->space, suffix),
			"bytes");
	return htally_perfetto_track(trace,
				     HTALLY_PERFETTO_NAME(kind, " ", row->space,
							  "/", row->name,
							  suffix),
				     "bytes");
}

/* Returns whether the row was ever higher than its snapshots show. */
static bool put_live(struct htally_perfetto *trace,
		     const struct htally_recording *recording,
		     const struct htally_row *row)
{
	const uint64_t track = row_track(trace, row, "");
	struct walk walk = { .recording = recording };
	bool spikes = false;

	while (step(&walk)) {
		int64_t live;

		if (row->id >= walk.snap->count)
			continue;
		live = htally_snapshot_live(walk.snap, row->id);
		htally_perfetto_count(trace, track, walk.time_ns, live,
				      row->unit_bytes);
		spikes |= htally_snapshot_marks(walk.snap)[row->id].high > live;
	}
	return spikes;
}

static void put_highs(struct htally_perfetto *trace,
		      const struct htally_recording *recording,
		      const struct htally_row *row)
{
	const uint64_t track = row_track(trace, row, " (high)");
	struct walk walk = { .recording = recording };

	while (step(&walk))
		if (row->id < walk.snap->count)
			htally_perfetto_count(
				trace, track, walk.before_ns,
				htally_snapshot_marks(walk.snap)[row->id].high,
				row->unit_bytes);
}

static void put_inherited(struct htally_perfetto *trace,
			  const struct htally_recording *recording,
			  const struct htally_row *row)
{
	const uint64_t track = htally_perfetto_track(
		trace,
		HTALLY_PERFETTO_NAME("inherited ", row->space, "/", row->name),
		"bytes");
	struct walk walk = { .recording = recording };

	while (step(&walk))
		if (row->id < walk.snap->count)
			htally_perfetto_count(
				trace, track, walk.time_ns,
				htally_inherited_left(
					&recording->lineage, row,
					htally_snapshot_live(walk.snap,
							     row->id)),
				row->unit_bytes);
}

static uint64_t allocated_in(const struct htally_snapshot *snap, uint32_t space)
{
	uint64_t units = 0;

	for (uint32_t id = space + 1; id < snap->count; id++)
		if (snap->names[id].kind == HTALLY_ROW_PURPOSE &&
		    snap->names[id].space == space)
			units += htally_snapshot_added(snap)[id].units;
	return units;
}

/* A killed host may have counted for long after it last noted the time. */
static bool time_is_unknown(const struct walk *walk)
{
	return walk->snap == htally_recording_current(walk->recording) &&
	       htally_recording_host(walk->recording)->state ==
		       HTALLY_HOST_DIED;
}

/* In bytes a second. */
static __int128 rate_of(uint64_t units, uint64_t unit_bytes, uint64_t ns)
{
	const double rate = (double)units * (double)unit_bytes *
			    (double)NS_PER_S / (double)ns;

	return (__int128)MIN_OF(rate + 0.5, 0x1p126);
}

static void put_rate(struct htally_perfetto *trace,
		     const struct htally_recording *recording,
		     const struct htally_row *space)
{
	const uint64_t track = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("allocation rate ", space->space),
		"bytes/s");
	struct walk walk = { .recording = recording };
	uint64_t since_ns = 0, units_then = 0;

	while (step(&walk)) {
		uint64_t units;

		if (walk.time_ns <= since_ns || time_is_unknown(&walk))
			continue;
		units = allocated_in(walk.snap, space->id);
		htally_perfetto_count(
			trace, track, since_ns,
			rate_of(htally_sub_saturating(units, units_then),
				space->unit_bytes, walk.time_ns - since_ns),
			1);
		since_ns = walk.time_ns;
		units_then = units;
	}
}

static void put_rows(struct htally_perfetto *trace,
		     const struct htally_recording *recording,
		     const struct htally_lineage *lineage)
{
	const struct htally_snapshot *current =
		htally_recording_current(recording);
	struct htally_row row = { 0 };

	while (!trace->out->error && htally_snapshot_next(current, &row)) {
		if (put_live(trace, recording, &row))
			put_highs(trace, recording, &row);
		if (htally_inherited_left(lineage, &row, row.live) >= 0)
			put_inherited(trace, recording, &row);
		if (row.kind == HTALLY_ROW_MAPPED)
			put_rate(trace, recording, &row);
	}
}

/* One that is always zero gets no track. */
static void put_figure(struct htally_perfetto *trace,
		       const struct htally_recording *recording,
		       const struct htally_figure *figure)
{
	static const char *const units[] = {
		[HTALLY_UNIT_COUNT] = "count",
		[HTALLY_UNIT_NS] = "ns",
		[HTALLY_UNIT_BYTES] = "bytes",
		[HTALLY_UNIT_PAGES] = "pages",
		[HTALLY_UNIT_PAGES_PER_S] = "pages/s",
	};
	const enum htally_stat stat = figure->stat;
	struct walk walk = { .recording = recording };
	bool used = false;
	uint64_t track;

	while (!used && step(&walk))
		used = htally_snapshot_stat(walk.snap, stat);
	if (!used)
		return;
	track = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME(figure->group, " ", figure->key),
		units[figure->unit]);
	for (walk = (struct walk){ .recording = recording }; step(&walk);)
		htally_perfetto_count(trace, track, walk.time_ns,
				      htally_snapshot_stat(walk.snap, stat), 1);
}

static void put_figures(struct htally_perfetto *trace,
			const struct htally_recording *recording)
{
	const struct htally_figure *figure = NULL;

	while ((figure = htally_head_after(figure)))
		if (htally_loss_of(figure->stat) ||
		    figure->stat == HTALLY_STAT_MISSED)
			put_figure(trace, recording, figure);
	/* The collector's other figures are in its own tracks. */
	while ((figure = htally_figure_after(figure)))
		if (htally_loss_of(figure->stat) ||
		    strcmp(figure->group, "gc") != 0)
			put_figure(trace, recording, figure);
}

/* The last event says who the host is, how it ended, and all its totals. */
static void put_ending(struct htally_perfetto *trace,
		       const struct htally_recording *recording)
{
	const struct htally_host *host = htally_recording_host(recording);
	const struct htally_snapshot *snap =
		htally_recording_current(recording);
	const uint64_t track = htally_perfetto_track(
		trace, HTALLY_PERFETTO_NAME("host"), NULL);
	const uint64_t *stats = snap->data->stats;
	const struct htally_figure *figure = NULL;
	char run[HTALLY_RUN_SIZE];

	htally_host_run(host, run);
	htally_perfetto_open(trace, track, stats[HTALLY_STAT_TIME_NS],
			     HTALLY_PERFETTO_INSTANT,
			     htally_host_state_name(host));
	htally_perfetto_string(trace, "program", host->program);
	htally_perfetto_string(trace, "run", run);
	htally_perfetto_number(trace, "pid", host->pid);
	htally_perfetto_number(trace, "instance", host->instance);
	htally_perfetto_number(trace, "signal", host->signal);
	htally_perfetto_number(trace, "gc_page_bytes", host->gc_page_bytes);
	htally_perfetto_number(trace, "events_missing",
			       htally_recording_events_missing(recording));
	htally_perfetto_number(trace, "sample", stats[HTALLY_STAT_SAMPLE]);
	htally_perfetto_number(trace, "missed", stats[HTALLY_STAT_MISSED]);
	htally_perfetto_number(trace, "dropped", stats[HTALLY_STAT_DROPPED]);
	while ((figure = htally_figure_next(snap, figure)))
		htally_perfetto_number(
			trace, htally_figure_word(figure, true).text,
			htally_snapshot_stat(snap, figure->stat));
	htally_perfetto_close(trace);
}

/* Perfetto takes a repeated id as reused, and forgets the first one's name. */
static void put_process(struct htally_perfetto *trace,
			const struct htally_recording *const *recordings,
			size_t index)
{
	const struct htally_host *host =
		htally_recording_host(recordings[index]);
	uint32_t pid = host->pid;
	char note[24] = "";

	for (size_t i = 0; i < index && !*note; i++) {
		if (htally_recording_host(recordings[i])->pid != host->pid)
			continue;
		pid = STAND_IN_PID + (uint32_t)index;
		snprintf(note, sizeof(note), " (pid %" PRIu32 ")", host->pid);
	}
	htally_perfetto_process(trace, pid,
				HTALLY_PERFETTO_NAME(host->name, note));
}

static int print_recordings(struct htally_text *out,
			    const struct htally_hosts *hosts)
{
	const struct htally_recording *const *recordings = hosts->recordings;
	struct htally_perfetto trace = { .out = out };
	uint64_t epoch_ns = hosts->count ? INT64_MAX : 0;
	int ret;

	for (size_t i = 0; i < hosts->count; i++)
		epoch_ns = MIN_OF(
			epoch_ns,
			htally_recording_host(recordings[i])->started_ns);
	htally_perfetto_clock(&trace, epoch_ns);
	for (size_t i = 0; i < hosts->count; i++) {
		if (!htally_hosts_load(hosts, i))
			continue;
		trace.offset_ns =
			htally_recording_host(recordings[i])->started_ns -
			epoch_ns;
		put_process(&trace, recordings, i);
		put_rows(&trace, recordings[i], htally_hosts_lineage(hosts, i));
		htally_perfetto_gc(&trace, recordings[i]);
		htally_perfetto_limits(&trace, recordings[i]);
		put_figures(&trace, recordings[i]);
		put_ending(&trace, recordings[i]);
	}
	ret = trace.pb.error;
	htally_pb_free(&trace.pb);
	return ret;
}

const struct htally_export htally_export_perfetto = {
	.name = "perfetto",
	.summary = "a trace of the whole run, with collections",
	.suffix = ".pftrace",
	.load = HTALLY_LOAD_HISTORY | HTALLY_LOAD_EVENTS |
		HTALLY_LOAD_CROSSINGS,
	.binary = true,
	.print = print_recordings,
};
