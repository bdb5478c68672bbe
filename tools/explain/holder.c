// SPDX-License-Identifier: MIT
/* Findings about size: how large the heap got, and who holds it. */
#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "tools/explain/evidence.h"
#include "tools/explain/survivors.h"
#include "tools/profile/inherited.h"

/* One that holds less than this part is no cause. */
#define BLAME_PART 5

/* Bytes that have no sample don't outrank a stack that may hold them too. */
static const struct holder *top_of(const struct holders *holders)
{
	const struct holder *top = holders->items;

	return holders->count > 1 && site_is_made_up(top->site) &&
			       site_names_code(top[1].site) &&
			       top[1].high >= top->bytes ?
		       top + 1 :
		       top;
}

static bool may_blame(const struct holders *holders)
{
	const struct holder *top = top_of(holders);

	return holders->count && site_names_code(top->site) &&
	       top->bytes >= holders->total.bytes / BLAME_PART &&
	       top->low >= holders->total.bytes / BLAME_PART / 2;
}

/* With less than this part of its most left, a heap has been freed. */
static double freed_part(const struct evidence *evidence)
{
	return evidence->recording->host.state == HTALLY_HOST_EXITED ? 0.6 :
								       0.25;
}

/* A collected heap's peak is mostly garbage, so a moment takes its place. */
static const struct htally_moment *
telling_moment(const struct evidence *evidence)
{
	const double *held = evidence->survivors.values;
	const size_t last = evidence->past.count - 1;
	size_t top = 0;

	for (size_t i = 1; i <= last; i++)
		if (held[i] > held[top])
			top = i;
	return !evidence->findings->about_the_end &&
			       held[last] < held[top] * freed_part(evidence) ?
		       evidence->past.points[top].moment :
		       NULL;
}

/* What is live, unless most of it has been freed: then the peak says more. */
static enum htally_view telling_view(const struct evidence *evidence)
{
	const double *used = evidence->used.values;
	const double part = freed_part(evidence);
	double most = evidence->usage.peak;

	if (htally_recording_survivors(evidence->recording))
		return HTALLY_VIEW_SURVIVED;
	for (size_t i = 0; i < evidence->past.count; i++)
		most = MAX_OF(most, used[i]);
	return evidence->findings->about_the_end ||
			       used[evidence->past.count - 1] >= most * part ?
		       HTALLY_VIEW_LIVE :
		       HTALLY_VIEW_PEAK;
}

static void say_view(struct finding *finding, const struct evidence *evidence,
		     const struct holders *holders)
{
	const struct heap_query *query = &holders->query.heap;

	if (query->view == HTALLY_VIEW_SURVIVED && query->moment)
		finding_say(finding, "held at %s, less garbage",
			    TIME(query->moment->time_ns));
	else if (query->view == HTALLY_VIEW_SURVIVED)
		finding_say(
			finding,
			"held %s, counting only what survived the collection at %s",
			evidence_when(evidence, evidence->past.count - 1).text,
			TIME(htally_recording_survivors(evidence->recording)
				     ->time_ns));
	else
		finding_say(
			finding, "%s %s%s",
			holders->heap.scaled ? "live" :
					       "that samples show live",
			query->view == HTALLY_VIEW_PEAK ?
				"at the peak" :
				evidence_when(evidence,
					      evidence->past.count - 1)
					.text,
			has_garbage(evidence->recording) ?
				", garbage included, as no collection had ended" :
				"");
}

/* The true holder may be there, if it came after the last collection. */
static void say_unjudged(struct finding *finding,
			 const struct evidence *evidence,
			 const struct holders *holders)
{
	const struct heap_query *query = &holders->query.heap;
	double bytes;

	if (query->view != HTALLY_VIEW_SURVIVED)
		return;
	bytes = garbage_unjudged(evidence->recording, query, &holders->heap);
	if (bytes > top_of(holders)->bytes)
		finding_say(finding,
			    " About %s more is newer, and may be garbage.",
			    SIZE(bytes));
}

static void say_share(struct finding *finding, const struct evidence *evidence,
		      const struct holders *holders)
{
	const struct holder *top = top_of(holders);
	const bool past = holders->query.heap.view == HTALLY_VIEW_PEAK ||
			  holders->query.heap.moment;
	const bool live = target_is_running(evidence->target);

	finding_say(finding, " %s %s", live && !past ? "holds" : "held",
		    SIZE(top->bytes));
	finding_say_interval(finding, top);
	if (top->type && *top->type)
		finding_say(finding, " as %s", top->type);
	finding_say(finding, ": %.0f%% of the %s ",
		    100 * top->bytes / holders->total.bytes,
		    SIZE(holders->total.bytes));
	say_view(finding, evidence, holders);
	finding_say(finding, "%s.",
		    holders->heap.inherited > holders->total.bytes / 100 ?
			    ", beside what it inherited" :
			    "");
	say_unjudged(finding, evidence, holders);
}

static void say_no_holder(struct evidence *evidence,
			  const struct holders *holders)
{
	const struct holder *top = holders->items;
	const double distance =
		(double)evidence_figure(evidence, HTALLY_STAT_SAMPLE_BYTES);
	const double bytes =
		holders->count ? holders->total.bytes : evidence->usage.peak;
	struct finding *finding = finding_add(
		evidence->findings, "caution",
		evidence->recording->profile ? RANK_FACT : RANK_DETAIL, 0);

	if (!evidence->recording->profile) {
		finding_say(finding,
			    "No stack can be named: no heap profile was kept.");
	} else if (holders->count && !site_names_code(top->site) &&
		   !site_is_made_up(top->site)) {
		finding_say(
			finding,
			"No stack can be named: the samples that hold most have none. Next: heaptally profile --by=purpose,type %s",
			evidence->operand);
		return;
	} else if (holders->count && site_names_code(top->site) &&
		   (bytes > 32 * distance || distance == HTALLY_SAMPLE_ALL)) {
		finding_say(finding, "No one stack holds much. The largest, ");
		finding_say_stack(finding, evidence, top->site);
		finding_say(finding, ",");
		say_share(finding, evidence, holders);
		finding_say(finding,
			    " Next: heaptally report %s -o report.html",
			    evidence->operand);
		return;
	} else if (holders->count) {
		finding_say(
			finding,
			"No stack can be named: too few samples fell in the %s that was live.",
			SIZE(bytes));
	} else {
		finding_say(finding,
			    "No stack can be named: no sample was live.");
	}
	finding_say_how_to_sample(finding, evidence, bytes);
}

static const struct finding *first_blame(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].holder)
			return &findings->items[i];
	return NULL;
}

/* Why the largest holder is not to blame, given who is. */
static const char *acquittal(const struct findings *findings)
{
	const struct finding *blame = first_blame(findings);

	if (!blame)
		return "No stack is to blame for that much RSS.";
	return strcmp(blame->kind, "pins") ? "That memory is not the heap's." :
					     "Little of that memory is live.";
}

static void say_holder(struct evidence *evidence, const struct holders *holders)
{
	const struct holder *top = top_of(holders);
	const bool innocent = top->bytes < evidence->outside / 2;
	const char *why = acquittal(evidence->findings);
	struct finding *finding =
		finding_add(evidence->findings, innocent ? "caution" : "holder",
			    RANK_FACT, innocent ? 0 : top->bytes);

	if (innocent) {
		finding_say(finding, "%s The largest holder, ", why);
		finding_say_stack(finding, evidence, top->site);
		finding_say(finding, ",");
	} else {
		finding_blame(finding, evidence, top->site);
	}
	say_share(finding, evidence, holders);
	evidence->peak_explained = holders->query.heap.view == HTALLY_VIEW_PEAK;
	if (innocent || top + 1 == holders->items + holders->count ||
	    !site_names_code(top[1].site) ||
	    top[1].bytes < holders->total.bytes / 20)
		return;
	finding_say(finding, " After it comes ");
	finding_say_stack(finding, evidence, top[1].site);
	finding_say(finding, ", with %s.", SIZE(top[1].bytes));
}

/* Many paths may lead through one function, so that is tried too. */
static bool look_at(struct holders *holders, struct evidence *evidence,
		    enum htally_view view)
{
	struct holders_query query = { .heap.view = view,
				       .heap.moment = telling_moment(evidence),
				       .heap.own = true,
				       .by = HOLDERS_BY_LINE,
				       .depth = BLAME_DEPTH };

	holders_find(holders, &evidence->profile, &query);
	if (may_blame(holders))
		return true;
	holders_free(holders);
	query.depth = 1;
	holders_find(holders, &evidence->profile, &query);
	return may_blame(holders);
}

void find_holder(struct evidence *evidence)
{
	const enum htally_view view = telling_view(evidence);
	const struct htally_moment *fullest = telling_moment(evidence);
	struct holders holders, peak = { 0 };

	evidence->findings->fullest_ns = fullest ? fullest->time_ns : 0;
	/* The budget may have thinned a level heap's samples only later. */
	if (look_at(&holders, evidence, view))
		say_holder(evidence, &holders);
	else if (view == HTALLY_VIEW_LIVE && !evidence->outside &&
		 look_at(&peak, evidence, HTALLY_VIEW_PEAK))
		say_holder(evidence, &peak);
	else if (!first_blame(evidence->findings) && !evidence->grows &&
		 !evidence->outside &&
		 holders.heap.inherited <= holders.total.bytes)
		say_no_holder(evidence, &holders);
	holders_free(&holders);
	holders_free(&peak);
}

static void say_counted_peak(struct finding *finding,
			     const struct evidence *evidence)
{
	const struct usage *usage = &evidence->usage;

	finding_say(finding, "Memory in use%s%s peaked at %s",
		    usage->spaces > 1 ? " in " : "",
		    usage->spaces > 1 ?
			    evidence->recording->names[usage->space].text :
			    "",
		    SIZE(usage->peak));
	if (!usage->between)
		finding_say(finding, ", %s into the run", TIME(usage->peak_ns));
	else if (strcmp(TIME(usage->after_ns), TIME(usage->peak_ns)) != 0)
		finding_say(finding, " or more, between %s and %s",
			    TIME(usage->after_ns), TIME(usage->peak_ns));
	else
		finding_say(finding, " or more, by %s", TIME(usage->peak_ns));
	finding_say(finding, ", with %s in ", SIZE(usage->largest_bytes));
	finding_say_purpose(finding, evidence, usage->largest);
	if (strcmp(SIZE(usage->live), SIZE(usage->peak)) != 0)
		finding_say(finding, ". It was last at %s.", SIZE(usage->live));
	else
		finding_say(finding, ". It was last seen at that level.");
}

static void say_nested(struct finding *finding, const struct evidence *evidence)
{
	const struct htally_snapshot *now = &evidence->recording->current;
	uint32_t count = 0, first = 0;

	for (uint32_t id = now->count; id--;) {
		const uint32_t outer = htally_snapshot_outer_id(now, id, 0);

		if (now->names[id].kind != HTALLY_ROW_MAPPED ||
		    outer == now->count ||
		    now->names[outer].space != evidence->usage.space)
			continue;
		count++;
		first = id;
	}
	if (!count)
		return;
	finding_say(finding, " The space %s", now->names[first].text);
	if (count > 1)
		finding_say(finding, ", like %" PRIu32 " more,", count - 1);
	finding_say(finding, " lives in %s, and is not counted again.",
		    now->names[evidence->usage.space].text);
}

static void say_inherited(struct finding *finding,
			  const struct evidence *evidence)
{
	const double bytes = inherited_total(evidence->recording);

	if (bytes > evidence->usage.peak / 100)
		finding_say(finding,
			    " It began with %s from process %" PRIu32
			    ", whose recording tells who holds that.",
			    SIZE(bytes), evidence->recording->lineage.parent);
}

static void say_sampled_peak(struct finding *finding,
			     const struct evidence *evidence)
{
	const struct heap_query query = { .view = HTALLY_VIEW_PEAK };
	struct heap heap;

	heap_read(&heap, evidence->recording, &query);
	finding->bytes = heap.bytes;
	if (heap.count) {
		finding_say(
			finding,
			"No counter has the heap's size. By its samples it peaked at about %s",
			SIZE(heap.bytes));
		finding_say_interval(
			finding, &(struct holder){ .low = heap.interval.low,
						   .high = heap.interval.high,
						   .biased = heap.biased });
		finding_say(finding, ", %s into the run.", TIME(heap.time_ns));
	} else {
		finding_say(finding,
			    "No counter or sample has the heap's size.");
	}
	heap_free(&heap);
}

/* Samples of every allocation are exact too, and a host may count only some. */
static void say_uncounted(struct finding *finding,
			  const struct evidence *evidence)
{
	const double sampled = (double)evidence_figure(
		evidence, HTALLY_STAT_PROFILE_PEAK_BYTES);

	if (evidence_figure(evidence, HTALLY_STAT_SAMPLE_BYTES) ==
		    HTALLY_SAMPLE_ALL &&
	    sampled > evidence->usage.peak * 1.05)
		finding_say(
			finding,
			" The allocations that were sampled, which the counters don't all show, reached %s at %s.",
			SIZE(sampled),
			TIME(evidence_figure(evidence,
					     HTALLY_STAT_PROFILE_PEAK_NS)));
}

void find_peak(struct evidence *evidence)
{
	struct finding *finding = finding_add(evidence->findings, "peak",
					      RANK_FACT, evidence->usage.peak);
	const double mapped =
		usage_most_mapped(&evidence->past, &evidence->usage);
	const double rss = usage_peak_rss(evidence->recording);

	if (evidence->usage.counted) {
		say_counted_peak(finding, evidence);
		say_inherited(finding, evidence);
		say_nested(finding, evidence);
		say_uncounted(finding, evidence);
	} else {
		say_sampled_peak(finding, evidence);
	}
	if (evidence->usage.counted ?
		    row_is_collected(evidence->recording,
				     evidence->usage.largest) :
		    has_garbage(evidence->recording))
		finding_say(finding, " That includes garbage.");
	if (mapped > 0)
		finding_say(finding, " Mapped memory reached %s.",
			    SIZE(mapped));
	if (rss > 0)
		finding_say(finding, " RSS reached %s.", SIZE(rss));
	if (evidence->usage.counted && !evidence->grows &&
	    !has_garbage(evidence->recording) && evidence->past.count > 8 &&
	    evidence->past.points[evidence->end].ns > NS_PER_S / 10)
		finding_say(finding,
			    " No purpose rose steadily after start-up.");
}
