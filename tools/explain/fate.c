// SPDX-License-Identifier: MIT
/* Findings about the run itself: its end, failures, pauses, and what is in doubt. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "export/format/losses.h"
#include "export/read/mappings.h"
#include "tools/explain/evidence.h"
#include "tools/profile/inherited.h"

static const char oom_hint[] =
	" The OOM killer ends a process this way. Next: journalctl -k";

static uint32_t exit_status(const struct evidence *evidence)
{
	return evidence->recording->host_section.flags >>
		       HTALLY_HOST_STATUS_SHIFT &
	       0xff;
}

static void say_failure(struct evidence *evidence, struct finding *finding,
			const struct htally_loaded_failure *failure)
{
	const struct htally_site *site = &failure->site.site;

	finding_say(finding, " failed at %s", TIME(failure->time_ns));
	if (!site_names_code(site))
		return;
	finding_say(finding, ", in ");
	/* A small one is only the last straw. */
	if (!finding->holder && (double)failure->size > evidence->usage.peak &&
	    evidence->usage.counted)
		finding_blame(finding, evidence, site);
	else
		finding_say_stack(finding, evidence, site);
}

static void find_failures(struct evidence *evidence, bool ended_well)
{
	const struct htally_loaded_profile *profile =
		evidence->recording->profile;
	const struct htally_loaded_failure *first, *last;
	struct finding *finding;

	if (!profile || !profile->failure_count)
		return;
	first = profile->failures;
	last = &profile->failures[profile->failure_count - 1];
	finding = finding_add(evidence->findings, "fate",
			      ended_well ? RANK_DETAIL : RANK_ALARM,
			      (double)first->size);
	finding_say(finding, "An allocation of %s", SIZE((double)first->size));
	say_failure(evidence, finding, first);
	if (last != first) {
		finding_say(finding,
			    ". %" PRIu64 " failed in all; the last, of %s,",
			    profile->failed, SIZE((double)last->size));
		say_failure(evidence, finding, last);
	}
	finding_say(finding, ".");
	if (exit_status(evidence))
		finding_say(finding,
			    " The host exited with status %" PRIu32 ".",
			    exit_status(evidence));
}

static const char *signal_name(int signal)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	return signal == SIGKILL ? "SIGKILL" : strsignal(signal);
}

/* Whether it had freed most of what it ever had of its own. */
static bool had_shrunk(const struct evidence *evidence)
{
	const double peak = evidence->usage.peak;
	const double last = evidence->used.values[evidence->past.count - 1];

	return peak - last >
		       (peak - inherited_total(evidence->recording)) / 2 &&
	       peak > last;
}

static void say_death(struct finding *finding, const struct htally_host *host,
		      uint64_t ns, bool child)
{
	if (host->signal && host->signal < NSIG)
		finding_say(finding,
			    "The host was killed by signal %" PRIu32 " (%s).",
			    host->signal, signal_name((int)host->signal));
	else
		finding_say(
			finding,
			"The host was killed, or crashed: it is gone, and never exited.");
	finding_say(
		finding,
		" It was last seen %s into the run, and these are its final counts.",
		TIME(ns));
	if (child)
		finding_say(
			finding,
			" Only its parent knows the signal; a pool may end its workers this way.");
	if (finding->rank == RANK_ALARM &&
	    (!host->signal || host->signal == SIGKILL))
		finding_say(finding, "%s", oom_hint);
}

/* `heaptally run` reads an idle command's account, which adds no snapshot. */
static uint64_t last_seen(const struct evidence *evidence)
{
	const struct htally_loaded_mappings *mappings =
		evidence->recording->mappings;

	return MAX_OF(evidence_figure(evidence, HTALLY_STAT_TIME_NS),
		      mappings ? mappings->reading.time_ns : 0);
}

void find_fate(struct evidence *evidence)
{
	const struct htally_host *host = &evidence->recording->host;
	const uint64_t ns = last_seen(evidence);
	const bool died = host->state == HTALLY_HOST_DIED;
	const bool child = !host->signal && host->group &&
			   evidence->recording->lineage.parent;
	const bool alarm = died && !(child && had_shrunk(evidence));
	struct finding *finding;

	evidence->findings->cut_short = alarm;
	find_failures(evidence, host->state == HTALLY_HOST_EXITED &&
					!exit_status(evidence));
	finding = finding_add(evidence->findings, "fate",
			      alarm ? RANK_ALARM : RANK_ASIDE, 0);
	if (host->state == HTALLY_HOST_LIVE && evidence->target->pack)
		finding_say(
			finding,
			"The host was still running when it was packed, %s after its start.",
			TIME(ns));
	else if (host->state == HTALLY_HOST_LIVE)
		finding_say(finding,
			    "The host is still running, %s after its start.",
			    TIME(ns));
	else if (!died && exit_status(evidence))
		finding_say(finding,
			    "The host exited with status %" PRIu32
			    " after %s; it was not killed.",
			    exit_status(evidence), TIME(ns));
	else if (!died)
		finding_say(
			finding,
			"The host exited by itself after %s; it was not killed.",
			TIME(ns));
	else
		say_death(finding, host, ns, child);
}

static void say_kinds(struct finding *finding,
		      const struct htally_snapshot *snap, uint64_t ended)
{
	const char *joint = " By kind: ";
	uint64_t named = 0;

	for (uint32_t i = 0; i < snap->kind_count; i++) {
		const uint64_t *totals = snap->kind_totals[i];

		if (!totals[HTALLY_KIND_COLLECTIONS])
			continue;
		finding_say(finding, "%s%" PRIu64 " %s", joint,
			    totals[HTALLY_KIND_COLLECTIONS],
			    snap->kinds[i].name);
		if (totals[HTALLY_KIND_PAUSE_NS])
			finding_say(finding, " took %s, at most %s",
				    TIME(totals[HTALLY_KIND_PAUSE_NS]),
				    TIME(totals[HTALLY_KIND_PAUSE_MAX_NS]));
		named += totals[HTALLY_KIND_COLLECTIONS];
		joint = "; ";
	}
	if (named && named < ended)
		finding_say(finding, "; %" PRIu64 " had none", ended - named);
	if (named)
		finding_say(finding, ".");
}

void find_pauses(struct evidence *evidence)
{
	const uint64_t ended =
		evidence_figure(evidence, HTALLY_STAT_GC_COLLECTIONS);
	const uint64_t paused =
		evidence_figure(evidence, HTALLY_STAT_GC_PAUSE_NS);
	const uint64_t ns = evidence_figure(evidence, HTALLY_STAT_TIME_NS);
	const double percent = 100 * (double)paused / (double)MAX_OF(ns, 1);
	struct finding *finding;

	if (!ended)
		return;
	finding = finding_add(evidence->findings, "pauses", RANK_DETAIL, 0);
	finding_say(finding, "%" PRIu64 " collection%s", ended,
		    ended == 1 ? "" : "s");
	if (!paused)
		finding_say(finding, " ended; the host did not time them.");
	else
		finding_say(finding,
			    " took %s, %.*f%% of the run. The longest took %s.",
			    TIME(paused), percent < 0.1 ? 3 : 1, percent,
			    TIME(evidence_figure(evidence,
						 HTALLY_STAT_GC_PAUSE_MAX_NS)));
	say_kinds(finding, &evidence->recording->current, ended);
}

static void find_negative(struct evidence *evidence)
{
	const struct htally_recording *recording = evidence->recording;
	const struct point now = point_of_snapshot(&recording->current);

	for (uint32_t id = 0; id < recording->name_count; id++) {
		struct finding *finding;

		if (recording->names[id].kind == HTALLY_ROW_GAUGE ||
		    point_units(&now, id) >= 0)
			continue;
		finding = finding_add(evidence->findings, "caution", RANK_ALARM,
				      0);
		finding_say_purpose(finding, evidence, id);
		finding_say(
			finding,
			" is at %s: the host counted more frees than allocations, so its totals are off.",
			SIZE(point_bytes(recording, &now, id)));
		return;
	}
}

/* Dead sites that were given up take nothing from what is live. */
static bool overflow_holds(const struct htally_recording *recording)
{
	const struct htally_site *site;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		if (site->overflow &&
		    site->bytes[HTALLY_VIEW_LIVE].value +
				    site->bytes[HTALLY_VIEW_PEAK].value >
			    0)
			return true;
	return false;
}

void find_cautions(struct evidence *evidence)
{
	const struct htally_loss *loss;

	find_negative(evidence);
	findings_of_bias(evidence->findings,
			 htally_recording_bias(evidence->recording));
	for (uint32_t i = 1; (loss = htally_loss_at(HTALLY_LOSS_PROFILE, i));
	     i++) {
		if (!loss->spoils_profile ||
		    !evidence_figure(evidence, loss->stat) ||
		    (loss->stat == HTALLY_STAT_ALLOC_OVERFLOWS &&
		     !overflow_holds(evidence->recording)))
			continue;
		finding_say(
			finding_add(evidence->findings, "caution", RANK_DETAIL,
				    0),
			"The heap profile ran out of room, so it lacks some stacks, names or live bytes. Next: heaptally profile %s",
			evidence->operand);
		return;
	}
}
