// SPDX-License-Identifier: MIT
/* Taking one allocation sample: its stack, the profile, and the callbacks. */
#include <errno.h>

#include "lib/delay.h"
#include "lib/probe.h"
#include "sampler/instance/instance.h"

/* So much of a picked sample's time is paid for with its pick: see picked.c. */
#define PICKED_STACK_NS 20000

struct taking {
	struct htally_sampled_alloc
		sample; /* first: callbacks get its address */
	const struct htally_candidate *candidate;
	struct htally *tally;
	const struct htally_entry *purpose;
	struct htally_trace trace;
	double chance;
	uint32_t label;
	bool reserved; /* see htally_thin() */
};

static const char *string_of(const struct htally *tally, uint32_t id)
{
	return htally_string_text(tally->strings.set.arena,
				  htally_intern_size(&tally->strings.set), id);
}

bool htally_sample_frame(const struct htally_sampled_alloc *sample,
			 uint32_t index, struct htally_frame *frame)
{
	const struct taking *taking = (const void *)sample;
	const struct htally_intern *strings = &taking->tally->strings.set;

	if (index >= taking->trace.depth)
		return false;
	htally_frame_unpack(taking->trace.frames[index], strings->arena,
			    htally_intern_size(strings), frame);
	return true;
}

static uint64_t growth_of(const struct htally_sampled_alloc *sample)
{
	return htally_sub_saturating(sample->allocation.size, sample->old_size);
}

static void describe(struct taking *taking)
{
	struct htally_sampled_alloc *sample = &taking->sample;
	const struct htally_entry *purpose = (void *)sample->allocation.purpose;
	struct htally *tally = taking->tally;

	sample->purpose_name = "";
	/* Another instance's row number would mean something else here. */
	if (purpose && purpose->owner == &tally->names) {
		const uint32_t id = purpose->counter.id;

		taking->purpose = purpose;
		sample->purpose_name = tally->names.table[id].text;
		htally_stats_refresh(&tally->stats, id);
		htally_stats_refresh(&tally->stats,
				     tally->names.table[id].space);
	}
	sample->type_name = string_of(tally, sample->allocation.type);
	taking->chance =
		htally_sample_chance(sample->allocation.size, sample->distance);
	sample->old_size = taking->candidate->old_size;
	sample->weight_objects = sample->old_size ? 0 : 1 / taking->chance;
	sample->weight_bytes = (double)growth_of(sample) / taking->chance;
}

static void find_label(const struct htally_thread *thread,
		       struct taking *taking)
{
	const struct htally *tally = taking->tally;

	taking->label = htally_alloc_label(thread);
	taking->sample.label_name =
		taking->label == HTALLY_LABEL_LOST ?
			HTALLY_LABEL_LOST_NAME :
			string_of(tally,
				  htally_labels_name(&tally->profile.labels,
						     taking->label));
}

static bool has_callbacks(const struct htally_alloc *alloc, uint32_t stream)
{
	for (uint32_t i = 0; i < HTALLY_ALLOC_CALLBACKS; i++)
		if (load_relaxed(&alloc->callbacks[i].fn) &&
		    load_relaxed(&alloc->callbacks[i].stream) == stream)
			return true;
	return false;
}

static void run_callbacks(const struct htally_alloc *alloc,
			  struct htally_token *buffer,
			  const struct htally_sampled_alloc *sample)
{
	for (uint32_t i = 0; i < HTALLY_ALLOC_CALLBACKS; i++) {
		const struct htally_alloc_callback *slot = &alloc->callbacks[i];
		/*
		 * [alloc-callback] Pairs with htally_alloc_callback_add(), or
		 * the argument could be a stale one. [token] It also follows
		 * the taking of the buffer, or a remover could miss us while we
		 * miss its NULL. arm64: LDAR.
		 */
		htally_alloc_fn *fn = load_seq(&slot->fn);

		if (!fn || load_relaxed(&slot->stream) != sample->stream)
			continue;
		htally_delay(HTALLY_DELAY_CALLBACK);
		buffer->running = slot;
		fn(sample, slot->arg);
		buffer->running = NULL;
	}
}

static struct htally_profile_sample entry_of(const struct taking *taking)
{
	const struct htally_sampled_alloc *sample = &taking->sample;
	const struct htally_allocation *allocation = &sample->allocation;

	return (struct htally_profile_sample){
		.address = (uintptr_t)allocation->address,
		.weight = htally_weight_of(allocation->size, taking->chance),
		.rounding = taking->candidate->rounding,
		.key.purpose =
			taking->purpose ? taking->purpose->counter.id + 1 : 0,
		.key.type = *sample->type_name ? allocation->type : 0,
		.key.flags = sample->cut ? HTALLY_SITE_CUT : 0,
		.frames = taking->trace.frames,
		.depth = sample->depth,
		.label = taking->label,
	};
}

static void add_to_profile(const struct taking *taking, uint64_t now)
{
	struct htally_profile_sample entry = entry_of(taking);
	struct htally *tally = taking->tally;

	entry.resized = taking->sample.old_size;
	entry.growth = growth_of(&taking->sample);
	if (taking->candidate->picked)
		entry.key.flags |= HTALLY_SITE_PICKED;
	if (taking->purpose) {
		const uint32_t space =
			tally->names.table[taking->purpose->counter.id].space;

		htally_watch_meet(tally, space);
		if (htally_watch_is_inner(tally, space))
			entry.key.flags |= HTALLY_SITE_INNER;
	}
	htally_profile_add(&tally->profile, &entry, now);
}

static bool was_widened(const struct taking *taking)
{
	const struct htally_alloc *alloc = &taking->tally->alloc;

	if (taking->sample.distance != taking->candidate->distance)
		return true;
	return (load_relaxed(&alloc->candidates.doublings) ||
		load_relaxed(&alloc->picking.widened)) &&
	       taking->sample.distance >
		       load_relaxed(&alloc->distances[HTALLY_STREAM_ALL]);
}

static void note_sample(const struct taking *taking, uint64_t now)
{
	const struct htally *tally = taking->tally;

	htally_stats_add(&tally->stats, HTALLY_STAT_ALLOC_SAMPLES, 1);
	if (was_widened(taking))
		htally_stats_add(&tally->stats, HTALLY_STAT_ALLOC_WIDENED, 1);
	if (taking->sample.cut)
		htally_stats_add(&tally->stats, HTALLY_STAT_ALLOC_CUT, 1);
	if (tally->profile.kept)
		add_to_profile(taking, now);
}

HTALLY_PROBE_SEMAPHORE(alloc_outline);

static void note_outline(const struct taking *taking)
{
	htally_stats_add(&taking->tally->stats, HTALLY_STAT_OUTLINE_SAMPLES, 1);
	HTALLY_PROBE(alloc_outline, taking->sample.allocation.address,
		     (uint64_t)taking->sample.allocation.size,
		     taking->sample.purpose_name, taking->sample.type_name,
		     (uint64_t)taking->sample.weight_bytes);
}

/* Returns the buffer that holds the frames, if one was free. */
static struct htally_token *trace(const struct htally_thread *thread,
				  struct taking *taking)
{
	struct htally_token *buffer =
		htally_alloc_borrow(&taking->tally->alloc, &taking->trace);

	if (buffer)
		htally_alloc_trace(thread,
				   htally_candidate_caller(taking->candidate),
				   &taking->trace);
	taking->sample.depth = taking->trace.depth;
	taking->sample.cut = !buffer || taking->trace.cut;
	return buffer;
}

/* Returns when the part began that is left for the samples' share to pay. */
static uint64_t charge_pick(const struct taking *taking, uint64_t start)
{
	struct htally *tally = taking->tally;
	const uint64_t now = htally_clock_now(&tally->clock);
	const uint64_t cost = htally_sub_saturating(now, start);
	const uint64_t covered = MIN_OF(cost, PICKED_STACK_NS);

	if (taking->sample.distance == HTALLY_SAMPLE_ALL)
		return start;
	htally_stats_add(&tally->stats, HTALLY_STAT_OVERHEAD_NS, covered);
	add_relaxed(&tally->alloc.picking.cost_ns, covered);
	htally_budget_charge_walk(&tally->alloc.budget, cost - covered,
				  taking->sample.depth, now);
	return start + covered;
}

static void take(struct htally_thread *thread, struct taking *taking,
		 uint64_t start)
{
	struct htally *tally = thread->tally;
	const bool called = has_callbacks(&tally->alloc, taking->sample.stream);
	const bool profiled = taking->sample.stream == HTALLY_STREAM_ALL;
	struct htally_token *buffer = NULL;

	describe(taking);
	find_label(thread, taking);
	if (called || (profiled && tally->profile.kept))
		buffer = trace(thread, taking);
	/*
	 * The host's walker may have forked, and a child must not write to its
	 * parent's region.
	 */
	if (htally_region_writable(&tally->region)) {
		uint64_t end;

		if (profiled)
			note_sample(taking, start);
		else
			note_outline(taking);
		if (taking->candidate->picked)
			start = charge_pick(taking, start);
		end = htally_alloc_charge(tally, start, profiled);
		if (profiled)
			htally_thin_charge(&tally->alloc.thinning,
					   taking->reserved,
					   taking->sample.depth, start, end);
	}
	if (called && buffer)
		run_callbacks(&tally->alloc, buffer, &taking->sample);
	else if (called)
		htally_stats_add(&tally->stats,
				 HTALLY_STAT_ALLOC_CALLBACKS_LOST, 1);
	if (buffer)
		htally_token_release(buffer);
}

bool htally_alloc_take(struct htally_thread *thread,
		       const struct htally_candidate *candidate)
{
	const struct htally_allocation *allocation = candidate->allocation;
	const uint64_t distance = candidate->distance;
	const int saved = errno;
	struct htally *tally = thread->tally;
	const uint64_t start = htally_clock_now(&tally->clock);
	const bool profiled = candidate->stream == HTALLY_STREAM_ALL;
	uint64_t kept = distance;
	bool reserved = false;

	thread->busy = 1;
	if (profiled)
		kept = htally_thin(thread, candidate, start, &reserved);
	if (kept) {
		struct taking taking = {
			.sample.allocation = *allocation,
			.sample.stream = candidate->stream,
			.sample.distance = kept,
			.tally = tally,
			.candidate = candidate,
			.reserved = reserved,
		};

		take(thread, &taking, start);
	}
	if (profiled && tally->profile.kept &&
	    htally_region_writable(&tally->region))
		htally_watch_sample(tally, allocation->size, distance,
				    kept == distance);
	thread->busy = 0;
	errno = saved;
	return kept;
}

void htally_alloc_take_failure(struct htally_thread *thread,
			       const struct htally_candidate *candidate)
{
	const struct htally_allocation *allocation = candidate->allocation;
	const int saved = errno;
	struct htally *tally = thread->tally;
	struct taking taking = {
		.sample.allocation = *allocation,
		.sample.distance = HTALLY_SAMPLE_ALL,
		.candidate = candidate,
		.tally = tally,
	};
	struct htally_token *buffer;

	thread->busy = 1;
	describe(&taking);
	buffer = trace(thread, &taking);
	/* Here too the walker may have forked. */
	if (htally_region_writable(&tally->region)) {
		struct htally_profile_sample failure = entry_of(&taking);

		failure.weight.size = allocation->size;
		htally_profile_fail(&tally->profile, &failure,
				    htally_clock_now(&tally->clock));
		htally_watch_look(tally);
	}
	if (buffer)
		htally_token_release(buffer);
	thread->busy = 0;
	errno = saved;
}
