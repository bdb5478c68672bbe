// SPDX-License-Identifier: MIT
/* Recordings as JSON Lines. docs/formats.md has the schema. */
#include "export/format/figures.h"
#include "export/format/format.h"
#include "export/format/inherited.h"
#include "export/format/json.h"
#include "export/read/replay.h"

/* Rises only when a member goes or changes its meaning. */
#define SCHEMA_VERSION 1

struct lines {
	struct htally_json *json;
	uint32_t pid;
	uint64_t gc_page_bytes;
	char run[HTALLY_RUN_SIZE];
};

/* Each line names its host, so that it stands alone after a filter. */
static void begin_line(const struct lines *lines, const char *type)
{
	htally_json_open(lines->json, NULL, '{');
	htally_json_string(lines->json, "type", type);
	htally_json_u64(lines->json, "pid", lines->pid);
	htally_json_string(lines->json, "run", lines->run);
}

static void put_host(const struct lines *lines,
		     const struct htally_recording *recording,
		     const struct htally_lineage *lineage)
{
	const struct htally_host *host = htally_recording_host(recording);
	struct htally_json *json = lines->json;

	begin_line(lines, "host");
	htally_json_u64(json, "version", SCHEMA_VERSION);
	htally_json_string(json, "name", host->name);
	htally_json_string(json, "program", host->program);
	if (*host->title)
		htally_json_string(json, "title", host->title);
	if (host->group)
		htally_json_u64(json, "group", host->group);
	htally_json_u64(json, "uid", host->uid);
	htally_json_u64(json, "instance", host->instance);
	htally_json_string(json, "state", htally_host_state_name(host));
	htally_json_u64(json, "signal", host->signal);
	htally_json_u64(json, "started_ns", host->started_ns);
	htally_json_u64(json, "gc_page_bytes", host->gc_page_bytes);
	htally_json_bool(json, "rseq", host->rseq);
	htally_json_u64(json, "events_missing",
			htally_recording_events_missing(recording));
	if (lineage) {
		htally_json_u64(json, "parent_pid", lineage->parent);
		htally_json_bool(json, "forked", lineage->forked);
	}
	htally_json_end_line(json);
}

static void put_event(const struct lines *lines,
		      const struct htally_event *event)
{
	static const char *const types[] = {
		[HTALLY_EVENT_GC_REQUEST] = "gc_request",
		[HTALLY_EVENT_GC_START] = "gc_start",
		[HTALLY_EVENT_GC_END] = "gc_end",
		[HTALLY_EVENT_RESERVED_PAGES] = "reserved_pages",
	};
	struct htally_json *json = lines->json;

	begin_line(lines, types[event->kind]);
	htally_json_u64(json, "time_ns", event->time_ns);
	htally_json_u64(json, "reserved_pages", event->reserved_pages);
	if (htally_gc_unlimited(event->total_pages, lines->gc_page_bytes))
		htally_json_string(json, "total_pages", NULL);
	else
		htally_json_u64(json, "total_pages", event->total_pages);
	if (event->kind == HTALLY_EVENT_GC_REQUEST) {
		htally_json_string(json, "space", event->space);
		htally_json_string(json, "reason", event->reason);
	} else if (event->kind == HTALLY_EVENT_GC_START) {
		htally_json_u64(json, "cycle", event->cycle);
		htally_json_u64(json, "latency_ns", event->latency_ns);
		htally_json_u64(json, "alloc_rate_pages_per_second",
				event->alloc_rate);
	} else if (event->kind == HTALLY_EVENT_GC_END) {
		htally_json_u64(json, "cycle", event->cycle);
		htally_json_u64(json, "pause_ns", event->pause_ns);
		htally_json_u64(json, "reclaimed_pages",
				event->reclaimed_pages);
	}
	if (*event->gc_kind)
		htally_json_string(json, "kind", event->gc_kind);
	if (event->outer_cycle)
		htally_json_u64(json, "outer_cycle", event->outer_cycle);
	htally_json_end_line(json);
}

static void put_crossing(const struct lines *lines,
			 const struct htally_crossing *crossing)
{
	struct htally_json *json = lines->json;

	begin_line(lines, "limit");
	htally_json_u64(json, "time_ns", crossing->time_ns);
	htally_json_u64(json, "number", crossing->number);
	htally_json_string(json, "kind", htally_row_kind_name(crossing->kind));
	htally_json_string(json, "space", crossing->space);
	htally_json_string(json, "name", crossing->name);
	htally_json_i64(json, "limit", crossing->limit);
	htally_json_i64(json, "live", crossing->live);
	htally_json_u64(json, "unit_bytes", crossing->unit_bytes);
	htally_json_end_line(json);
}

/* Whether @crossing comes before what @replay has just stepped to. */
static bool comes_first(const struct htally_crossing *crossing,
			const struct htally_replay *replay)
{
	if (!crossing || replay->done)
		return crossing;
	if (replay->event)
		return crossing->time_ns <= replay->event->time_ns;
	return crossing->time_ns <=
	       htally_snapshot_stat(replay->snap, HTALLY_STAT_TIME_NS);
}

static void put_recording(struct htally_text *out,
			  const struct htally_recording *recording,
			  const struct htally_lineage *lineage)
{
	const struct htally_host *host = htally_recording_host(recording);
	struct htally_replay replay = { .recording = recording };
	struct htally_json json = htally_json_start(out);
	struct lines lines = { .json = &json,
			       .pid = host->pid,
			       .gc_page_bytes = host->gc_page_bytes };
	const struct htally_crossing *crossing =
		htally_recording_crossing(recording, 0);
	size_t crossings = 0;

	htally_host_run(host, lines.run);
	put_host(&lines, recording, lineage);
	while (!out->error && htally_replay_next(&replay)) {
		while (comes_first(crossing, &replay)) {
			put_crossing(&lines, crossing);
			crossing = htally_recording_crossing(recording,
							     ++crossings);
		}
		if (replay.event) {
			put_event(&lines, replay.event);
			continue;
		}
		begin_line(&lines, "snapshot");
		htally_json_bool(&json, "current", replay.done);
		htally_json_snapshot(&json, replay.snap, lineage);
		htally_json_end_line(&json);
	}
}

static int print_recordings(struct htally_text *out,
			    const struct htally_hosts *hosts)
{
	for (size_t i = 0; i < hosts->count && !out->error; i++) {
		const struct htally_recording *recording =
			htally_hosts_load(hosts, i);

		if (recording)
			put_recording(out, recording,
				      htally_hosts_lineage(hosts, i));
	}
	return 0;
}

const struct htally_export htally_export_json = {
	.name = "json",
	.summary = "JSON Lines of the history and GC events",
	.suffix = ".jsonl",
	.load = HTALLY_LOAD_HISTORY | HTALLY_LOAD_EVENTS |
		HTALLY_LOAD_CROSSINGS,
	.print = print_recordings,
};
