// SPDX-License-Identifier: MIT
#include "tools/profile/garbage.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/util/cli.h"
#include "tools/util/human.h"

bool has_garbage(const struct htally_recording *recording)
{
	return htally_purpose_collected(recording, 0);
}

int survivors_required(const struct target *target, enum htally_view view)
{
	if (view != HTALLY_VIEW_SURVIVED ||
	    htally_recording_survivors(target->recording))
		return 0;
	return cli_fail(
		"%s has no view of survivors: %s; try --profile=live",
		target->path,
		has_garbage(target->recording) ?
			"no collection has ended yet" :
			"it takes a host that calls htally_mark_survivors()");
}

double garbage_unjudged(const struct htally_recording *recording,
			const struct heap_query *query, const struct heap *heap)
{
	struct heap_query all = *query;
	struct heap live;
	double bytes;

	if (query->moment)
		return 0;
	all.view = HTALLY_VIEW_LIVE;
	heap_read(&live, recording, &all);
	bytes = heap_collected(&live) - heap_collected(heap);
	heap_free(&live);
	return bytes;
}

static bool has_others(const struct heap *heap)
{
	for (size_t i = 0; i < heap->count; i++)
		if (!heap->shares[i].site->collected &&
		    *heap->shares[i].site->purpose)
			return true;
	return false;
}

static struct garbage_words
survivor_words(const struct htally_recording *recording,
	       const struct heap_query *query, const struct heap *heap)
{
	const struct htally_moment *mark =
		query->moment ?: recording->profile->survivors.counters;
	const double more = garbage_unjudged(recording, query, heap);
	char which[48] = "was live at the host's mark", when[48] = "";
	struct garbage_words out;
	char since[96] = "";

	if (mark->epoch > 1)
		snprintf(which, sizeof(which), "survived collection %" PRIu64,
			 mark->epoch - 1);
	if (!query->moment)
		snprintf(when, sizeof(when), ", at %s",
			 human_time(mark->time_ns).text);
	if (more >= 1 && more > heap->bytes / 100)
		snprintf(since, sizeof(since),
			 ". About %s more is newer, and may be garbage",
			 human_size(more).text);
	snprintf(out.text, sizeof(out.text), "%s is what %s%s%s%s",
		 has_others(heap) ? "Of the collected heap, this" : "This",
		 which, when,
		 has_others(heap) ? "; of the rest, all that is live" : "",
		 since);
	return out;
}

struct garbage_words garbage_words(const struct htally_recording *recording,
				   const struct heap_query *query,
				   const struct heap *heap)
{
	const enum htally_view view = heap_view(recording, query);

	if (!has_garbage(recording) || view == HTALLY_VIEW_ALLOCATED)
		return (struct garbage_words){ "" };
	if (view == HTALLY_VIEW_SURVIVED)
		return survivor_words(recording, query, heap);
	if (query->moment || !htally_recording_survivors(recording))
		return (struct garbage_words){
			"This includes garbage, as no collection had ended"
		};
	return (struct garbage_words){
		"This includes garbage, which the view of survivors leaves out"
	};
}

struct garbage_words garbage_words_for(const struct htally_recording *recording,
				       const struct heap_query *query)
{
	struct garbage_words out = { "" };
	struct heap heap;

	if (!has_garbage(recording))
		return out;
	heap_read(&heap, recording, query);
	out = garbage_words(recording, query, &heap);
	heap_free(&heap);
	return out;
}
