// SPDX-License-Identifier: MIT
/*
 * Where the sample points fall among a thread's allocated bytes.
 *
 * A thread counts down to its next point in legs of at most HTALLY_SAMPLE_DELAY
 * bytes. At the end of each leg it comes here, and looks whether the distance
 * was changed. So no other thread ever has to write to its state.
 *
 * The gaps are exponential, and so have no memory: a new one may be drawn at
 * any time without bias. But the allocation at hand must be judged by the old
 * gap. That it ended a leg makes it likelier to cover the old point, and a
 * fresh draw would forget that.
 */
#include "lib/hash.h"
#include "lib/math.h"
#include "sampler/instance/instance.h"

/* One less, since a leg ends only with the first byte past it. */
#define LEG_MAX (HTALLY_SAMPLE_DELAY - 1)

/* In a public function: stacks leave our own frames out. */
#define HOST_FRAME __builtin_return_address(0)

void htally_thread_seed(struct htally_thread *thread)
{
	struct htally_alloc *alloc = &thread->tally->alloc;
	uint64_t state = htally_mix(alloc->seed) ^
			 htally_mix(add_relaxed(&alloc->threads, 1));

	for (uint32_t stream = 0; stream < HTALLY_STREAMS; stream++)
		thread->random[stream] = htally_random(&state);
	thread->forks = alloc->forks;
}

/* An instance from a module that does not sample has no buffers. */
bool htally_alloc_can_sample(const struct htally *tally)
{
	return htally_region_writable(&tally->region) && tally->alloc.frames;
}

uint64_t htally_alloc_review(struct htally *tally, uint64_t now)
{
	struct htally_alloc *alloc = &tally->alloc;
	const uint64_t picked = load_relaxed(&alloc->picking.widened);

	htally_budget_review(&alloc->budget, now);
	htally_budget_review(&alloc->candidates, now);
	if (load_relaxed(&alloc->budget.doublings) ?
		    load_relaxed(&alloc->thinned_to) < picked :
		    load_relaxed(&alloc->thinned_to) != picked)
		store_relaxed(&alloc->thinned_to, picked);
	return htally_distance_publish(tally);
}

uint64_t htally_alloc_charge(struct htally *tally, uint64_t start,
			     bool budgeted)
{
	struct htally_alloc *alloc = &tally->alloc;
	const uint64_t now = htally_clock_now(&tally->clock);
	const uint64_t cost = htally_sub_saturating(now, start);

	htally_stats_add(&tally->stats, HTALLY_STAT_OVERHEAD_NS, cost);
	/*
	 * With sample-bytes=all the budget does not apply. If that time were
	 * charged, its debt would thin whatever distance is set next, to
	 * almost no samples.
	 */
	if (!budgeted || load_relaxed(&alloc->distances[HTALLY_STREAM_ALL]) <=
				 HTALLY_SAMPLE_ALL)
		return now;
	htally_budget_charge(&alloc->budget, cost, now);
	htally_alloc_review(tally, now);
	return now;
}

static uint64_t distance_now(struct htally *tally, enum htally_stream stream)
{
	if (!htally_alloc_can_sample(tally))
		return 0;
	/*
	 * While they are thinned, samples are rare. So look here too
	 * whether time has paid the debt off.
	 */
	if (stream == HTALLY_STREAM_ALL &&
	    (load_relaxed(&tally->alloc.budget.doublings) ||
	     load_relaxed(&tally->alloc.candidates.doublings)))
		return htally_alloc_review(tally,
					   htally_clock_now(&tally->clock));
	return load_relaxed(&tally->alloc.distances[stream]);
}

/*
 * The bytes to the next point. Rounded down, they are under z with a chance of
 * exactly 1 - exp(-z / distance), which the weights rely on.
 */
static uint64_t draw(struct htally_thread *thread, enum htally_stream stream,
		     uint64_t distance)
{
	uint64_t bits;

	if (distance <= HTALLY_SAMPLE_ALL)
		return distance ? 0 : LEG_MAX;
	if (unlikely(thread->forks != thread->tally->alloc.forks))
		htally_thread_seed(thread);
	bits = (htally_random(&thread->random[stream]) >> 11) + 1;
	return (uint64_t)(-htally_log((double)bits * 0x1p-53) *
			  (double)distance);
}

/* Moves @gap past an allocation. Returns its distance if it is sampled. */
static uint64_t advance(struct htally_thread *thread, enum htally_stream stream,
			struct htally_gap *gap, uint64_t left, uint64_t size)
{
	const uint64_t distance = distance_now(thread->tally, stream);
	uint64_t ahead, drawn = gap->distance;
	bool hit;

	if (drawn && distance) {
		/* A signal handler's allocations may have overrun the leg. */
		ahead = (left <= LEG_MAX ? left : 0) + gap->beyond;
	} else {
		drawn = distance;
		ahead = draw(thread, stream, distance);
	}
	hit = size > ahead;
	if (hit || drawn != distance)
		ahead = draw(thread, stream, distance);
	else
		ahead -= size;
	gap->distance = distance;
	gap->beyond = htally_sub_saturating(ahead, LEG_MAX);
	gap->left = MIN_OF(ahead, LEG_MAX);
	if (thread->busy)
		return 0;
	/* A candidate is passed to the watch once the profile has it. */
	if (!hit && distance && stream == HTALLY_STREAM_ALL &&
	    thread->tally->profile.kept)
		htally_watch_pass(thread->tally, MAX_OF(size, LEG_MAX));
	return hit ? drawn : 0;
}

uint64_t htally_alloc_pick(struct htally_thread *thread, size_t size)
{
	struct htally_gap *gap = &thread->gaps[HTALLY_STREAM_ALL];

	return advance(thread, HTALLY_STREAM_ALL, gap, gap->left + size, size);
}

static void record(struct htally_thread *thread,
		   const struct htally_candidate *candidate)
{
	if (candidate->distance && candidate->distance <= HTALLY_SAMPLE_MAX &&
	    candidate->allocation->size && !thread->busy &&
	    htally_alloc_can_sample(thread->tally))
		htally_alloc_take(thread, candidate);
}

void htally_alloc_record(struct htally_thread *thread,
			 const struct htally_allocation *allocation,
			 uint64_t distance)
{
	const struct htally_candidate candidate = {
		.allocation = allocation,
		.distance = distance,
		.entry = HOST_FRAME,
	};

	record(thread, &candidate);
}

void htally_alloc_record_rounded(struct htally_thread *thread,
				 const struct htally_allocation *allocation,
				 uint64_t distance, size_t counted)
{
	const struct htally_candidate candidate = {
		.allocation = allocation,
		.distance = distance,
		.entry = HOST_FRAME,
		.rounding = htally_sub_saturating(counted, allocation->size),
	};

	record(thread, &candidate);
}

bool htally_alloc_sample(struct htally_thread *thread,
			 const struct htally_allocation *allocation)
{
	const struct htally_candidate candidate = {
		.allocation = allocation,
		.distance = htally_alloc_pick(thread, allocation->size),
		.entry = HOST_FRAME,
	};

	return candidate.distance && htally_alloc_take(thread, &candidate);
}

void htally_alloc_failed(struct htally_thread *thread,
			 const struct htally_allocation *allocation)
{
	const struct htally_candidate candidate = { .allocation = allocation,
						    .entry = HOST_FRAME };

	if (!thread->busy && htally_alloc_can_sample(thread->tally) &&
	    thread->tally->profile.kept)
		htally_alloc_take_failure(thread, &candidate);
}

static bool offer(struct htally_thread *thread, struct htally_gap *gap,
		  struct htally_candidate *candidate)
{
	const uint64_t size = candidate->allocation->size;
	/*
	 * Read once: a signal handler may lower it, and the subtraction would
	 * then wrap to a gap that never ends.
	 */
	const uint64_t left = load_relaxed(&gap->left);

	if (size <= left) {
		gap->left = left - size;
		return false;
	}
	candidate->distance =
		advance(thread, candidate->stream, gap, left, size);
	return candidate->distance && htally_alloc_take(thread, candidate);
}

bool htally_bump_sample(struct htally_thread *thread, struct htally_bump *bump,
			const struct htally_allocation *allocation)
{
	struct htally_candidate candidate = { .allocation = allocation,
					      .entry = HOST_FRAME };

	return offer(thread, &bump->gap, &candidate);
}

bool htally_outline_note(struct htally_thread *thread,
			 const struct htally_allocation *allocation)
{
	struct htally_candidate candidate = { .allocation = allocation,
					      .stream = HTALLY_STREAM_OUTLINE,
					      .entry = HOST_FRAME };

	return offer(thread, &thread->gaps[HTALLY_STREAM_OUTLINE], &candidate);
}

/*
 * The object is drawn afresh, at its whole new size. Keeping an old sample would
 * be unbiased too, but a small buffer that grew large would be missed as a rule,
 * and now and then stand for a hundred like it.
 */
bool htally_resize_note(struct htally_thread *thread, const void *from,
			size_t old_size,
			const struct htally_allocation *allocation)
{
	struct htally_candidate candidate = { .allocation = allocation,
					      .entry = HOST_FRAME,
					      .old_size = old_size };

	htally_free_note(thread->tally, from);
	return offer(thread, &thread->gaps[HTALLY_STREAM_ALL], &candidate);
}
