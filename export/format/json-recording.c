// SPDX-License-Identifier: MIT
/* Recordings as JSON Lines. docs/formats.md has the schema. */
#include "export/format/escape.h"
#include "export/format/format.h"
#include "export/format/json.h"
#include "export/read/replay.h"

/* Rises only when a member goes or changes its meaning. */
#define SCHEMA_VERSION 1

struct lines {
	struct htally_text *out;
	uint32_t pid;
	char run[HTALLY_RUN_SIZE];
};

/* Each line names its host, so that it stands alone after a filter. */
static void begin_line(const struct lines *lines, const char *type)
{
	htally_text_str(lines->out, "{\"type\":");
	htally_escape(lines->out, type, HTALLY_AS_JSON);
	htally_json_put_u64(lines->out, "pid", lines->pid);
	htally_json_put_string(lines->out, "run", lines->run);
}

static void put_host(const struct lines *lines,
		     const struct htally_recording *recording)
{
	const struct htally_host *host = htally_recording_host(recording);
	struct htally_text *out = lines->out;

	begin_line(lines, "host");
	htally_json_put_u64(out, "version", SCHEMA_VERSION);
	htally_json_put_string(out, "name", host->name);
	htally_json_put_string(out, "program", host->program);
	htally_json_put_u64(out, "uid", host->uid);
	htally_json_put_u64(out, "instance", host->instance);
	htally_json_put_string(out, "state", htally_host_state_name(host));
	htally_json_put_u64(out, "signal", host->signal);
	htally_json_put_u64(out, "started_ns", host->started_ns);
	htally_json_put_u64(out, "gc_page_bytes", host->gc_page_bytes);
	htally_json_put_bool(out, "rseq", host->rseq);
	htally_json_put_u64(out, "events_missing",
			    htally_recording_events_missing(recording));
	htally_text_str(out, "}\n");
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
	struct htally_text *out = lines->out;

	begin_line(lines, types[event->kind]);
	htally_json_put_u64(out, "time_ns", event->time_ns);
	htally_json_put_u64(out, "reserved_pages", event->reserved_pages);
	htally_json_put_u64(out, "total_pages", event->total_pages);
	if (event->kind == HTALLY_EVENT_GC_REQUEST) {
		htally_json_put_string(out, "space", event->space);
		htally_json_put_string(out, "reason", event->reason);
	} else if (event->kind == HTALLY_EVENT_GC_START) {
		htally_json_put_u64(out, "cycle", event->cycle);
		htally_json_put_u64(out, "latency_ns", event->latency_ns);
		htally_json_put_u64(out, "alloc_rate_pages_per_second",
				    event->alloc_rate);
	} else if (event->kind == HTALLY_EVENT_GC_END) {
		htally_json_put_u64(out, "cycle", event->cycle);
		htally_json_put_u64(out, "pause_ns", event->pause_ns);
		htally_json_put_u64(out, "reclaimed_pages",
				    event->reclaimed_pages);
	}
	htally_text_str(out, "}\n");
}

static void put_recording(struct htally_text *out,
			  const struct htally_recording *recording)
{
	const struct htally_host *host = htally_recording_host(recording);
	struct htally_replay replay = { .recording = recording };
	struct lines lines = { .out = out, .pid = host->pid };

	htally_host_run(host, lines.run);
	put_host(&lines, recording);
	while (!out->error && htally_replay_next(&replay)) {
		if (replay.event) {
			put_event(&lines, replay.event);
			continue;
		}
		begin_line(&lines, "snapshot");
		htally_json_put_bool(out, "current", replay.done);
		htally_json_put_snapshot(out, replay.snap);
		htally_text_str(out, "}\n");
	}
}

int htally_print_json_recordings(
	struct htally_text *out,
	const struct htally_recording *const *recordings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_recording(out, recordings[i]);
	return 0;
}
