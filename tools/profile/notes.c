// SPDX-License-Identifier: MIT
#include "tools/profile/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "export/format/escape.h"
#include "hosts/preload/launch.h"
#include "tools/profile/exact.h"
#include "tools/profile/garbage.h"
#include "tools/util/cli.h"

int profile_required(const struct target *target)
{
	if (htally_recording_has_profile(target->recording))
		return 0;
	return cli_fail(
		"%s has no heap profile: it takes a host that samples allocations, with the option sample-bytes=on",
		target->path);
}

struct profile_words profile_distance(const struct htally_snapshot *snap)
{
	const uint64_t asked =
		htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE_BYTES);
	const uint64_t now =
		htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE_BYTES_NOW);
	struct profile_words out = { "" };

	if (asked == HTALLY_SAMPLE_ALL)
		snprintf(out.text, sizeof(out.text), ", of every allocation");
	else if (asked && now >= 2 * asked)
		snprintf(out.text, sizeof(out.text),
			 ", one in %s (now %s for the busiest)",
			 human_size((double)asked).text,
			 human_size((double)now).text);
	else if (asked)
		snprintf(out.text, sizeof(out.text), ", one in %s",
			 human_size((double)asked).text);
	return out;
}

/* RSS to compare a view with, or 0. */
static double rss_for(const struct htally_recording *recording,
		      const struct heap_query *query)
{
	const bool peak = !query->moment && query->view == HTALLY_VIEW_PEAK;
	const int64_t id = gauge_id(recording, peak ? LAUNCH_GAUGE_PEAK_RSS :
						      LAUNCH_GAUGE_RSS);
	const struct point point =
		query->moment ? point_of_moment(query->moment) :
				point_of_snapshot(&recording->current);

	if (id < 0 || query->view == HTALLY_VIEW_ALLOCATED)
		return 0;
	return (double)point_units(&point, (uint32_t)id);
}

static struct profile_words
scaling_words(const struct htally_recording *recording,
	      const struct holders *holders)
{
	const struct heap *heap = &holders->heap;
	const struct heap_query *query = &holders->query.heap;
	const double rss = rss_for(recording, query);
	const double bytes = heap->scaled ? heap->counted : heap->bytes;
	const bool all = htally_snapshot_stat(&recording->current,
					      HTALLY_STAT_SAMPLE_BYTES) ==
			 HTALLY_SAMPLE_ALL;
	struct profile_words out;
	char share[64] = "";

	/* As where a runtime's heap lies beside malloc's. */
	if (heap->scaled && has_garbage(recording) && !all &&
	    heap->bytes > bytes * 1.01) {
		snprintf(
			out.text, sizeof(out.text),
			"Of %s, %s is scaled to exact counters, and the rest is estimated",
			human_size(heap->bytes).text, human_size(bytes).text);
		return out;
	}
	if (rss > 0 && bytes <= rss)
		snprintf(share, sizeof(share), ": %.0f%% of %s%s",
			 100 * bytes / rss, human_size(rss).text,
			 query->view == HTALLY_VIEW_PEAK ? " peak RSS" :
							   " RSS");
	else if (!heap->scaled && heap->bound > 0 && bytes <= heap->bound)
		snprintf(share, sizeof(share),
			 ": %.0f%% of the %s that is counted",
			 100 * bytes / heap->bound,
			 human_size(heap->bound).text);
	snprintf(out.text, sizeof(out.text), "%s %s%s%s",
		 heap->scaled && all ? "The exact counters have" :
		 heap->scaled ? "Scaled to the exact counters, which have" :
		 all	      ? "Exact sizes, of" :
		 heap->capped ? "Estimates, capped by the counters, of" :
				"Plain estimates, of",
		 human_size(bytes).text, heap->scaled ? "" : " in all", share);
	return out;
}

static void go_on(struct profile_words *words, const char *sentence)
{
	const size_t used = strlen(words->text);

	if (*sentence)
		snprintf(words->text + used, sizeof(words->text) - used, ". %s",
			 sentence);
}

struct profile_words profile_coverage(const struct htally_recording *recording,
				      const struct holders *holders)
{
	struct profile_words out = scaling_words(recording, holders);
	bool biased = holders->total.biased;

	for (size_t i = 0; i < holders->count; i++)
		biased |= holders->items[i].biased;
	go_on(&out,
	      garbage_words(recording, &holders->query.heap, &holders->heap)
		      .text);
	if (biased)
		go_on(&out,
		      "Where the sampler is biased, no interval is known");
	return out;
}

char *profile_bias_words(const char *bias)
{
	const size_t length = strlen(bias);

	return cli_format(
		"The host's sampler is biased, so holders' sizes may be far off: %.*s",
		(int)(length - (bias[length - 1] == '.')), bias);
}

void profile_bias_say(const char *name, const char *bias)
{
	char safe[HTALLY_ESCAPE_GROWTH * HTALLY_BIAS_SIZE + 4];
	char *words;

	if (!bias)
		return;
	words = profile_bias_words(human_name(safe, sizeof(safe), bias));
	cli_note("%s: %s", name, words);
	free(words);
}

static void __printf(2, 3)
	add(struct profile_notes *notes, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(notes->lines[notes->count++], sizeof(*notes->lines), fmt,
		  args);
	va_end(args);
}

struct human profile_loss_amount(const struct htally_loss *loss,
				 uint64_t amount)
{
	const struct htally_figure *figure = NULL;
	struct human count;

	while ((figure = htally_figure_after(figure)))
		if (figure->stat == loss->stat &&
		    figure->unit == HTALLY_UNIT_BYTES)
			return human_size((double)amount);
	snprintf(count.text, sizeof(count.text), "%" PRIu64, amount);
	return count;
}

static void add_loss(struct profile_notes *notes,
		     const struct htally_snapshot *snap,
		     const struct htally_loss *loss)
{
	const uint64_t amount = htally_snapshot_stat(snap, loss->stat);
	const char *words = loss->views[HTALLY_LOSS_PROFILE].words;

	if (amount && loss->of_samples)
		add(notes, "%" PRIu64 " of %" PRIu64 " samples %s", amount,
		    htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_SAMPLES),
		    words);
	else if (amount)
		add(notes, "%s %s", profile_loss_amount(loss, amount).text,
		    words);
}

void profile_notes_read(struct profile_notes *notes,
			const struct htally_recording *recording)
{
	const struct htally_snapshot *snap =
		htally_recording_current(recording);
	const struct htally_loss *loss;

	notes->count = 0;
	if (!htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE_BYTES))
		add(notes, "sampling is off (option sample-bytes)");
	else if (!htally_recording_site(recording, 0))
		add(notes,
		    "no allocation has been sampled; a smaller sample-bytes sees more");
	for (uint32_t i = 1; (loss = htally_loss_at(HTALLY_LOSS_PROFILE, i));
	     i++)
		add_loss(notes, snap, loss);
}

void profile_notes_say(const struct target *target)
{
	struct profile_notes notes;

	profile_notes_read(&notes, target->recording);
	for (size_t i = 0; i < notes.count; i++)
		cli_note("%s: %s", target->path, notes.lines[i]);
}

void profile_note_all_freed(const struct target *target, enum htally_view view)
{
	const struct htally_snapshot *snap =
		htally_recording_current(target->recording);

	if ((view == HTALLY_VIEW_LIVE || view == HTALLY_VIEW_SURVIVED) &&
	    htally_snapshot_stat(snap, HTALLY_STAT_PROFILE_PEAK_BYTES) &&
	    !htally_snapshot_stat(snap, HTALLY_STAT_PROFILE_LIVE_BYTES))
		cli_note(
			"%s: every sample was freed; try --profile=peak or --profile=allocated",
			target->path);
}
