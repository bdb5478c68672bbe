// SPDX-License-Identifier: MIT
/* What `heaptally run` prints when the command has ended. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "export/read/mappings.h"
#include "stats/mappings/look.h"
#include "tools/explain/findings.h"
#include "tools/explain/usage.h"
#include "tools/profile/garbage.h"
#include "tools/profile/notes.h"
#include "tools/run/run.h"
#include "tools/util/human.h"

#define HOLDERS_SHOWN 5
#define FRAMES_SHOWN 3

struct totals {
	bool counted; /* there are exact counters */
	double mapped, peak_mapped, live, added;
	uint64_t calls;
	bool in_bulk; /* some bytes were counted with no calls */
	bool several; /* spaces */
};

/* Of the first space that is in no other, if the rest may hold the same memory. */
static struct totals totals_of(const struct htally_snapshot *snap)
{
	struct totals totals = { .several = htally_spaces_are_apart(snap) };
	struct htally_row row = { 0 };
	bool first = true;

	while (htally_snapshot_next(snap, &row)) {
		const double unit = (double)row.unit_bytes;

		if (htally_snapshot_nested(snap, row.id))
			continue;
		if (row.kind == HTALLY_ROW_MAPPED && !first && !totals.several)
			break;
		first = false;
		if (row.kind == HTALLY_ROW_MAPPED) {
			totals.mapped += (double)row.live * unit;
			totals.peak_mapped = (double)row.peak * unit;
		} else if (row.kind == HTALLY_ROW_PURPOSE && row.added) {
			totals.counted = true;
			totals.live += (double)row.live * unit;
			totals.added += (double)row.added * unit;
			totals.calls += row.added_calls;
			totals.in_bulk |= totals.several && !row.added_calls;
		}
	}
	return totals;
}

void run_print_ending(const struct run *run, const char *name)
{
	const int signal = WTERMSIG(run->status);

	if (WIFSIGNALED(run->status))
		cli_note(
			"%s (%d) was killed by signal %d (%s)", name, run->pid,
			/* NOLINTNEXTLINE(concurrency-mt-unsafe): one thread. */
			signal, strsignal(signal));
	else
		cli_note("%s (%d) exited with status %d", name, run->pid,
			 WEXITSTATUS(run->status));
}

static void print_pair(const char *name, double end, double peak)
{
	if (end == LAUNCH_UNKNOWN && peak <= 0)
		fprintf(stderr, RUN_ITEM "unknown\n", name);
	else if (end == LAUNCH_UNKNOWN)
		fprintf(stderr, RUN_ITEM "unknown at the end, %s at most\n",
			name, human_size(peak).text);
	else if (peak > 0)
		fprintf(stderr, RUN_ITEM "%s at the end, %s at most\n", name,
			human_size(end).text, human_size(peak).text);
}

/* The spaces' own peaks need not have coincided. */
static double peak_mapped(const struct htally_recording *recording,
			  const struct totals *totals)
{
	struct usage usage;
	struct past past;
	double most;

	if (!totals->several)
		return totals->peak_mapped;
	past_read(&past, recording);
	usage = usage_read(&past);
	most = usage_most_mapped(&past, &usage);
	past_free(&past);
	return most;
}

static void print_live_by_space(const struct htally_snapshot *snap)
{
	struct htally_row space = { 0 };
	const char *gap = ": ";
	char name[128];

	while (htally_snapshot_next(snap, &space)) {
		struct htally_row row = { 0 };
		double live = 0;

		if (space.kind != HTALLY_ROW_MAPPED ||
		    htally_snapshot_nested(snap, space.id))
			continue;
		while (htally_snapshot_next(snap, &row))
			if (row.kind == HTALLY_ROW_PURPOSE &&
			    snap->names[row.id].space == space.id)
				live += (double)row.live *
					(double)row.unit_bytes;
		fprintf(stderr, "%s%s in %s", gap, human_size(live).text,
			human_name(name, sizeof(name),
				   snap->names[space.id].text));
		gap = ", ";
	}
}

static void print_totals(const struct htally_recording *recording,
			 const struct totals *totals)
{
	if (totals->counted) {
		fprintf(stderr, RUN_ITEM "%s", "allocated",
			human_size(totals->added).text);
		if (!totals->in_bulk)
			fprintf(stderr, " in %" PRIu64 " calls", totals->calls);
		fputc('\n', stderr);
		fprintf(stderr, RUN_ITEM "%s at the end%s", "live",
			human_size(totals->live).text,
			has_garbage(recording) ? ", with garbage" : "");
		if (totals->several)
			print_live_by_space(&recording->current);
		fputc('\n', stderr);
	}
	if (!usage_mapped_reading(recording))
		print_pair("mapped", LAUNCH_UNKNOWN, 0);
	else
		print_pair("mapped", totals->mapped,
			   peak_mapped(recording, totals));
	print_pair("RSS", (double)usage_gauge(recording, LAUNCH_GAUGE_RSS),
		   (double)usage_gauge(recording, LAUNCH_GAUGE_PEAK_RSS));
}

static void print_samples(const struct htally_snapshot *snap)
{
	const uint64_t samples =
		htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_SAMPLES);
	const uint64_t distance =
		htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE_BYTES);
	const struct htally_loss *loss;

	if (!distance && !samples)
		return;
	fprintf(stderr, RUN_ITEM "%" PRIu64, "samples", samples);
	if (distance > HTALLY_SAMPLE_ALL)
		fputs(profile_distance(snap).text, stderr);
	for (uint32_t i = 1; (loss = htally_loss_at(HTALLY_LOSS_SUMMARY, i));
	     i++) {
		const uint64_t amount = htally_snapshot_stat(snap, loss->stat);

		if (amount)
			fprintf(stderr, "; %s %s",
				profile_loss_amount(loss, amount).text,
				loss->views[HTALLY_LOSS_SUMMARY].words);
	}
	if (!samples && distance > HTALLY_SAMPLE_ALL)
		fputs("; for a small program, try -O sample-bytes=all", stderr);
	fputc('\n', stderr);
}

static void print_holders(const struct findings *findings,
			  const struct target *target, const char *whose,
			  struct symbols *symbols)
{
	/* Many programs free all before they exit; a killed one could not. */
	const bool killed = findings->cut_short;
	const bool end = killed || findings->about_the_end;
	const bool marked = htally_recording_survivors(target->recording);
	const struct holders_query query = {
		.heap.view = end || marked ? VIEW_HELD : HTALLY_VIEW_PEAK,
		.heap.moment = findings->fullest_ns ?
				       past_moment_at(target->recording,
						      findings->fullest_ns) :
				       NULL,
		.by = HOLDERS_BY_LINE,
		.depth = FRAMES_SHOWN,
	};
	struct holders holders;
	struct profile profile;
	char name[128];

	profile_init(&profile, symbols, target->recording, 0);
	holders_find(&holders, &profile, &query);
	if (holders.count) {
		fprintf(stderr, "Top holders %s%s%s%s:\n", whose ? "in " : "",
			whose ? human_name(name, sizeof(name), whose) : "",
			whose ? " " : "",
			query.heap.moment ?
				"when the most survived a collection" :
			marked ? "after the last collection" :
			killed ? "when it was killed" :
			end    ? "at the end" :
				 "at the peak");
		holders_print(stderr, &holders, HOLDERS_SHOWN);
		if (has_garbage(target->recording))
			fprintf(stderr, "%s.\n",
				garbage_words(target->recording,
					      &holders.query.heap,
					      &holders.heap)
					.text);
	}
	holders_free(&holders);
	profile_exit(&profile);
}

void run_print_findings(const struct findings *findings,
			const struct target *target, const char *whose,
			struct symbols *symbols)
{
	findings_print_accounts(stderr, findings, whose);
	fputs("Findings:\n", stderr);
	findings_print(stderr, findings, "  ");
	if (htally_recording_site(target->recording, 0) && !findings->refuted)
		print_holders(findings, target, whose, symbols);
}

static void explain(const struct target *target)
{
	struct symbols *symbols = symbols_new();
	struct findings findings = { 0 };

	findings_read(&findings, target, symbols);
	run_print_findings(&findings, target, NULL, symbols);
	symbols_warn(symbols);
	findings_free(&findings);
	symbols_free(symbols);
}

void run_suggest_report(const char *operands)
{
	cli_note(
		"for charts and a flame graph: heaptally report %s -o report.html",
		operands);
}

static void print_whereabouts(const struct run *run)
{
	const bool as_named = run->output && !run->stage && !run->folder;
	const char *path = as_named ? run->output : run->record;
	struct stat info;
	char *word;

	cli_note("the recording is %s", path);
	/* What went to a pipe or a device can't be read back. */
	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return;
	word = target_operand(path);
	run_suggest_report(word);
	free(word);
}

/* Then the findings have the cause of what was not counted. */
static bool has_gaps(const struct target *target)
{
	struct findings findings = { 0 };
	bool any;

	findings_of_gaps(&findings, target->recording);
	any = findings.count;
	findings_free(&findings);
	return any;
}

/* A program may take all its memory that way, and never call malloc(). */
static bool has_mapped(const struct htally_loaded_mappings *mappings)
{
	for (size_t i = 0; mappings && i < mappings->count; i++) {
		const uint32_t kind =
			htally_mapping_kind(&mappings->records[i]);

		if (kind != HTALLY_MAPPING_OWN && kind != HTALLY_MAPPING_HEAP &&
		    kind != HTALLY_MAPPING_HOLE)
			return true;
	}
	return false;
}

bool run_print_process(const struct run *run, const struct target *target)
{
	const struct htally_snapshot *snap =
		htally_recording_current(target->recording);
	const struct totals totals = totals_of(snap);
	const bool counted =
		totals.counted || !run->exact || has_gaps(target) ||
		has_mapped(target->recording->mappings) ||
		htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_SAMPLES);

	print_totals(target->recording, &totals);
	print_samples(snap);
	if (counted)
		explain(target);
	return counted;
}

void run_summarize(struct run *run, const struct target *target)
{
	bool counted;

	if (run_summarize_tree(run, target))
		return;
	run_print_ending(run, target_host(target)->name);
	counted = run_print_process(run, target);
	if (!run_note_children(run, target) && !counted)
		cli_note("nothing was counted: %s", run->host->unused);
	print_whereabouts(run);
}
