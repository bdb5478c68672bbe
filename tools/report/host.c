// SPDX-License-Identifier: MIT
/* The host, its collections, and the library's figures about itself. */
#include "export/format/figures.h"
#include "tools/report/report.h"

static void put_identity(struct json *json, const struct target *target)
{
	const struct htally_recording *recording = target->recording;
	const struct htally_snapshot *now = htally_recording_current(recording);
	const struct htally_host *host = target_host(target);

	json_open(json, "host", '{');
	json_string(json, "name", host->name);
	json_string(json, "program", host->program);
	json_count(json, "pid", host->pid);
	json_string(json, "state", target_state(target));
	json_count(json, "signal", host->signal);
	json_count(json, "startedNs", host->started_ns);
	json_count(json, "timeNs",
		   htally_snapshot_stat(now, HTALLY_STAT_TIME_NS));
	json_count(json, "snapshots",
		   htally_snapshot_stat(now, HTALLY_STAT_SAMPLE));
	json_count(json, "missed",
		   htally_snapshot_stat(now, HTALLY_STAT_MISSED));
	json_count(json, "dropped",
		   htally_snapshot_stat(now, HTALLY_STAT_DROPPED));
	json_count(json, "gcPageBytes", host->gc_page_bytes);
	json_count(json, "eventsMissing",
		   htally_recording_events_missing(recording));
	json_bool(json, "rseq", host->rseq);
	json_bool(json, "takesCensus",
		  htally_recording_takes_census(recording));
	json_close(json, '}');
}

static void put_figures(struct json *json, const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = NULL;

	json_open(json, "figures", '[');
	while ((figure = htally_figure_after(figure))) {
		json_open(json, NULL, '{');
		json_string(json, "group", figure->group);
		json_string(json, "key", figure->key);
		json_string(json, "unit", htally_unit_suffix(figure->unit));
		json_string(json, "help", figure->help);
		json_bool(json, "loss", figure->loss);
		json_count(json, "value",
			   htally_snapshot_stat(snap, figure->stat));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_collection(struct json *json, const struct htally_event *end,
			   const char *reason)
{
	json_open(json, NULL, '[');
	json_count(json, NULL, end->cycle);
	json_count(json, NULL, end->time_ns);
	json_count(json, NULL, end->pause_ns);
	json_count(json, NULL, end->reclaimed_pages);
	json_count(json, NULL, end->reserved_pages);
	json_string(json, NULL, reason);
	json_close(json, ']');
}

/*
 * A start answers the earliest waiting request. Where collections overlap,
 * only the one that started last keeps its reason.
 */
static void put_collections(struct json *json,
			    const struct htally_recording *recording)
{
	const char *waiting = NULL, *reason = NULL;
	const struct htally_event *event;
	uint64_t cycle = 0;

	json_open(json, "collections", '[');
	for (size_t i = 0; (event = htally_recording_event(recording, i));
	     i++) {
		if (event->kind == HTALLY_EVENT_GC_REQUEST && !waiting) {
			waiting = event->reason;
		} else if (event->kind == HTALLY_EVENT_GC_START) {
			cycle = event->cycle;
			reason = waiting;
			waiting = NULL;
		} else if (event->kind == HTALLY_EVENT_GC_END) {
			put_collection(
				json, event,
				reason && event->cycle == cycle ? reason : "");
		}
	}
	json_close(json, ']');
}

void report_host(struct json *json, const struct target *target)
{
	put_identity(json, target);
	put_figures(json, htally_recording_current(target->recording));
	put_collections(json, target->recording);
}
