// SPDX-License-Identifier: MIT
/* The host, its collections, and the library's figures about itself. */
#include "export/format/json.h"
#include "export/format/losses.h"
#include "tools/report/report.h"

static void put_identity(struct htally_json *json, const struct target *target)
{
	const struct htally_recording *recording = target->recording;
	const struct htally_snapshot *now = htally_recording_current(recording);
	const struct htally_host *host = target_host(target);

	htally_json_open(json, "host", '{');
	htally_json_string(json, "name", host->name);
	htally_json_string(json, "program", host->program);
	htally_json_u64(json, "pid", host->pid);
	htally_json_string(json, "state", target_state(target));
	htally_json_u64(json, "signal", host->signal);
	htally_json_u64(json, "startedNs", host->started_ns);
	htally_json_u64(json, "timeNs",
			htally_snapshot_stat(now, HTALLY_STAT_TIME_NS));
	htally_json_u64(json, "snapshots",
			htally_snapshot_stat(now, HTALLY_STAT_SAMPLE));
	htally_json_u64(json, "gcPageBytes", host->gc_page_bytes);
	htally_json_bool(json, "rseq", host->rseq);
	htally_json_bool(json, "takesCensus",
			 htally_recording_takes_census(recording));
	htally_json_close(json, '}');
}

static void put_figure(struct htally_json *json,
		       const struct htally_figure *figure, const char *help,
		       uint64_t value)
{
	htally_json_string(json, "group", figure->group);
	htally_json_string(json, "key", figure->key);
	htally_json_string(json, "unit", htally_unit_suffix(figure->unit));
	htally_json_string(json, "help", help);
	htally_json_u64(json, "value", value);
}

static void put_figures(struct htally_json *json,
			const struct htally_snapshot *snap)
{
	const struct htally_figure *figure = NULL;

	htally_json_open(json, "figures", '[');
	while ((figure = htally_figure_after(figure))) {
		if (htally_figure_absent(figure, snap))
			continue;
		htally_json_open(json, NULL, '{');
		put_figure(json, figure, htally_figure_help(figure),
			   htally_snapshot_stat(snap, figure->stat));
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

static void put_loss(struct htally_json *json,
		     const struct htally_figure *figure, const char *help,
		     uint64_t value, bool spoils_profile)
{
	if (!value)
		return;
	htally_json_open(json, NULL, '{');
	put_figure(json, figure, help, value);
	htally_json_bool(json, "spoilsProfile", spoils_profile);
	htally_json_close(json, '}');
}

static void put_if_lost(struct htally_json *json,
			const struct htally_snapshot *snap,
			const struct htally_figure *figure, bool head)
{
	const struct htally_loss *loss = htally_loss_of(figure->stat);
	struct htally_figure shown = *figure;

	if (!loss)
		return;
	if (head)
		*shown.group = '\0';
	put_loss(json, &shown, htally_figure_help(figure),
		 htally_snapshot_stat(snap, figure->stat),
		 loss->spoils_profile);
}

static void put_losses(struct htally_json *json,
		       const struct htally_recording *recording)
{
	/* The reader works this one out, so no snapshot has it. */
	static const struct htally_figure events = { .key = "events-missing" };
	const struct htally_snapshot *snap =
		htally_recording_current(recording);
	const struct htally_figure *figure = NULL;

	htally_json_open(json, "losses", '[');
	while ((figure = htally_head_after(figure)))
		put_if_lost(json, snap, figure, true);
	put_loss(json, &events,
		 "GC events that are not here; the option events keeps more.",
		 htally_recording_events_missing(recording), false);
	while ((figure = htally_figure_after(figure)))
		put_if_lost(json, snap, figure, false);
	htally_json_close(json, ']');
}

static void put_collection(struct htally_json *json,
			   const struct htally_event *end, const char *reason)
{
	htally_json_open(json, NULL, '[');
	htally_json_u64(json, NULL, end->cycle);
	htally_json_u64(json, NULL, end->time_ns);
	htally_json_u64(json, NULL, end->pause_ns);
	htally_json_u64(json, NULL, end->reclaimed_pages);
	htally_json_u64(json, NULL, end->reserved_pages);
	htally_json_string(json, NULL, reason);
	htally_json_string(json, NULL, end->gc_kind);
	htally_json_u64(json, NULL, end->outer_cycle);
	htally_json_close(json, ']');
}

/*
 * A start answers the earliest waiting request. Where collections overlap,
 * only the one that started last keeps its reason; where they nest, the outer.
 */
static void put_collections(struct htally_json *json,
			    const struct htally_recording *recording)
{
	const char *waiting = NULL, *reason = NULL;
	const struct htally_event *event;
	uint64_t cycle = 0;

	htally_json_open(json, "collections", '[');
	for (size_t i = 0; (event = htally_recording_event(recording, i));
	     i++) {
		if (event->kind == HTALLY_EVENT_GC_REQUEST && !waiting) {
			waiting = event->reason;
		} else if (event->kind == HTALLY_EVENT_GC_START) {
			if (!event->outer_cycle || !reason) {
				cycle = event->cycle;
				reason = waiting;
			}
			waiting = NULL;
		} else if (event->kind == HTALLY_EVENT_GC_END) {
			put_collection(
				json, event,
				reason && event->cycle == cycle ? reason : "");
		}
	}
	htally_json_close(json, ']');
}

static void put_crossings(struct htally_json *json,
			  const struct htally_recording *recording)
{
	const struct htally_crossing *crossing;

	htally_json_open(json, "crossings", '[');
	for (size_t i = 0; (crossing = htally_recording_crossing(recording, i));
	     i++) {
		htally_json_open(json, NULL, '{');
		htally_json_u64(json, "ns", crossing->time_ns);
		htally_json_string(json, "space", crossing->space);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

void report_host(struct htally_json *json, const struct target *target)
{
	put_identity(json, target);
	put_figures(json, htally_recording_current(target->recording));
	put_losses(json, target->recording);
	put_collections(json, target->recording);
	htally_json_kinds(json, htally_recording_current(target->recording));
	put_crossings(json, target->recording);
}
