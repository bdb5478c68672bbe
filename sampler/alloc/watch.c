// SPDX-License-Identifier: MIT
#include "sampler/alloc/watch.h"

#include <errno.h>

#include "lib/vm.h"
#include "sampler/alloc/peak.h"
#include "sampler/instance/instance.h"

/* Parts of the heap's size: between moments. */
#define MOMENT_PART 64
/* Between looks that keep finding it as it was. */
#define CALM_PART 32
/* A level heap still gets a moment in each such part of the run so far. */
#define TIME_PART 64
#define STEP_MIN (HTALLY_SAMPLE_DELAY / 2)
#define STEP_DOUBLINGS_MAX 16
/* From here on, looks may be further apart than samples. */
#define QUIET_DOUBLINGS 3

static size_t memory_size(const struct htally_watch *watch)
{
	return htally_snapshot_data_size(watch->names) + watch->names;
}

int htally_watch_init(struct htally *tally, uint64_t budget_ppm)
{
	struct htally_watch *watch = &tally->alloc.watch;
	char *memory;

	watch->names = tally->names.capacity;
	memory = htally_vm_table(memory_size(watch));
	if (!memory)
		return -ENOMEM;
	watch->snap.data = (void *)memory;
	watch->flags =
		(uint8_t *)memory + htally_snapshot_data_size(watch->names);
	htally_budget_init(&watch->budget, budget_ppm, HTALLY_AIM_LOOKS);
	tally->look = htally_watch_look;
	if (!tally->profile.survivors.sites)
		return 0;
	return htally_survivors_init(&tally->profile, watch->flags);
}

void htally_watch_exit(struct htally_watch *watch)
{
	htally_vm_unmap(watch->snap.data, memory_size(watch));
}

void htally_watch_fork_child(struct htally *tally)
{
	struct htally_watch *watch = &tally->alloc.watch;

	if (watch->token.holder && !htally_token_mine(&watch->token))
		htally_token_release(&watch->token);
	for (uint32_t id = 0; id < watch->names; id++)
		tally->profile.moments.section->flags[id] = watch->flags[id];
	watch->step = 0;
	watch->mark = 0;
	watch->misled = false;
	watch->basis = HTALLY_BY_SAMPLES;
}

uint64_t htally_sampled_live(const struct htally *tally)
{
	if (!htally_region_writable(&tally->region))
		return 0;
	return load_relaxed(
		&tally->stats.values[HTALLY_STAT_PROFILE_LIVE_BYTES]);
}

static enum htally_basis basis_of(const struct htally_name *name, uint8_t flags)
{
	const bool objects = flags & HTALLY_SAMPLED_LIVE;

	if (name->kind == HTALLY_ROW_PURPOSE && flags)
		return objects ? HTALLY_BY_OBJECTS : HTALLY_BY_PURPOSES;
	return name->kind == HTALLY_ROW_MAPPED && objects ? HTALLY_BY_MAPPED :
							    HTALLY_BY_SAMPLES;
}

bool htally_watch_is_inner(const struct htally *tally, uint32_t space)
{
	const struct htally_names *names = &tally->names;
	uint32_t outer;

	while ((outer = load_relaxed(&names->outers[space].of[0])) &&
	       outer <= htally_names_count(names)) {
		space = names->table[outer - 1].space;
		if (load_relaxed(&tally->alloc.watch.flags[space]))
			return true;
	}
	return false;
}

static struct htally_watch_heap measure(const struct htally *tally)
{
	const struct htally_watch *watch = &tally->alloc.watch;
	const struct htally_snapshot *snap = &watch->snap;
	struct htally_watch_heap heap = { 0 }, collected = { 0 };
	uint64_t inner = 0;

	for (uint32_t id = 0; id < snap->count; id++) {
		const struct htally_name *name = &snap->names[id];
		const uint64_t added = htally_snapshot_added(snap)[id].units;
		const uint8_t flags = load_relaxed(&watch->flags[name->space]);
		const enum htally_basis basis = basis_of(name, flags);
		struct htally_watch_heap *sum = &heap;

		if (!added || !basis)
			continue;
		if (htally_watch_is_inner(tally, name->space) &&
		    (basis == HTALLY_BY_MAPPED ||
		     htally_snapshot_nested(snap, id))) {
			inner += (uint64_t)htally_snapshot_live(snap, id) *
				 name->unit_bytes;
			continue;
		}
		if (flags & HTALLY_SAMPLED_COLLECTED &&
		    basis >= HTALLY_BY_PURPOSES) {
			sum = &collected;
			sum->basis = MAX_OF(sum->basis, basis);
		} else if (basis < heap.basis) {
			continue;
		} else if (basis > heap.basis) {
			heap = (struct htally_watch_heap){ .basis = basis };
		}
		sum->added += added * name->unit_bytes;
		sum->removed += htally_snapshot_removed(snap)[id].units *
				name->unit_bytes;
	}
	/* However well malloc's beside it is counted, it is part of the heap. */
	heap.basis = MAX_OF(heap.basis, collected.basis);
	heap.added += collected.added;
	heap.removed += collected.removed;
	heap.total = (int64_t)(heap.added - heap.removed);
	heap.inner = (int64_t)inner;
	return heap;
}

static bool differ(uint64_t a, uint64_t b, uint64_t by)
{
	return (int64_t)(a - b) > (int64_t)by || (int64_t)(b - a) > (int64_t)by;
}

static uint64_t distance_of(const struct htally *tally)
{
	return MIN_OF(load_relaxed(&tally->alloc.distances[HTALLY_STREAM_ALL]),
		      HTALLY_SAMPLE_DEFAULT);
}

static void follow_history(struct htally *tally,
			   const struct htally_watch_heap *heap, uint64_t now,
			   uint32_t doublings, bool marked)
{
	struct htally_moments *moments = &tally->profile.moments;
	struct htally_watch *watch = &tally->alloc.watch;
	const uint64_t sampled = htally_sampled_live(tally);
	const bool counted = heap->basis > HTALLY_BY_MAPPED;
	const int64_t total = counted ? heap->total : (int64_t)sampled;
	const uint64_t part = (uint64_t)MAX_OF(total, 0) / MOMENT_PART
			      << MIN_OF(doublings, 3);
	/* A sample or two more or less is noise, unless there is no counter. */
	const uint64_t noise =
		2 * distance_of(tally) + (counted ? 8 : 1) * part;

	if (moments->count) {
		const struct htally_kept_moment *last =
			&moments->kept[moments->count - 1];

		if (now < last->time_ns ||
		    (!(marked && now - last->time_ns > HTALLY_MOMENT_NS) &&
		     !(counted && differ(total, last->total, part)) &&
		     !differ(heap->inner, watch->inner, part) &&
		     !differ(sampled, watch->sampled, noise) &&
		     now - last->time_ns <=
			     MAX_OF(now / TIME_PART, HTALLY_MOMENT_NS)
				     << MIN_OF(doublings, 2)))
			return;
	}
	watch->sampled = sampled;
	watch->inner = heap->inner;
	htally_moments_add(&tally->profile, &watch->snap, total);
}

static void follow_survivors(struct htally *tally, uint64_t mark)
{
	struct htally_survivors *survivors = &tally->profile.survivors;

	if (mark)
		htally_survivors_gather(&tally->profile,
					&tally->alloc.watch.snap, mark - 1);
	if (survivors->unwritten)
		htally_survivors_write(survivors, &tally->alloc.watch.snap);
}

/*
 * The bytes until the next look, budget aside. They double while the heap only
 * churns. Counters of blocks are coarse anyway, and a sweep looks at their peak.
 */
static uint64_t pace(struct htally *tally, const struct htally_watch_heap *heap)
{
	struct htally_watch *watch = &tally->alloc.watch;
	const uint64_t bytes = (uint64_t)MAX_OF(heap->total, 0);
	const uint64_t distance = distance_of(tally);
	const uint64_t least =
		MAX_OF(MAX_OF(bytes / HTALLY_WATCH_PART, STEP_MIN),
		       heap->basis == HTALLY_BY_OBJECTS ? 0 : distance);
	const uint64_t most =
		MAX_OF(MAX_OF(bytes / CALM_PART, 2 * distance), least);
	const bool calm = !differ(bytes, watch->calm_at, least / 4);

	watch->calm_at = bytes;
	watch->pace =
		calm ? MIN_OF(MAX_OF(2 * watch->pace, least), most) : least;
	return watch->pace;
}

static void look(struct htally *tally)
{
	struct htally_watch *watch = &tally->alloc.watch;
	/*
	 * [watch-reset] Pairs with htally_reset_peaks(). Without it we could
	 * take a heap from before the reset for the first peak after it.
	 * arm64: SWPAL.
	 */
	const bool reset = load_relaxed(&watch->reset) &&
			   exchange_seq(&watch->reset, false);
	/*
	 * [watch-mark] Pairs with htally_mark_survivors(), or the dead that its
	 * caller has reported could pass for survivors. arm64: SWPAL.
	 */
	const uint64_t mark =
		load_relaxed(&watch->mark) ? exchange_seq(&watch->mark, 0) : 0;
	const uint64_t start = htally_clock_now(&tally->clock);
	const struct htally_watch_start look = {
		reset, htally_raiser_start(&tally->peaks), start
	};
	uint32_t doublings = 0;
	struct htally_watch_heap heap;
	uint64_t end;
	bool grew;

	store_relaxed(&watch->passed, 0);
	htally_stats_take(&tally->stats, &watch->snap,
			  htally_names_count(&tally->names), start);
	htally_stats_keep_highs(&tally->stats, &watch->snap);
	heap = measure(tally);
	grew = htally_watch_follow_peak(tally, &heap, &look);
	follow_survivors(tally, mark);
	follow_history(tally, &heap, start, grew ? 0 : watch->budget.doublings,
		       mark);
	/* A heap can outgrow its peak only so often, so those looks are free. */
	end = htally_alloc_charge(tally, start, !grew);
	if (!grew) {
		htally_budget_charge(&watch->budget,
				     htally_sub_saturating(end, start), end);
		htally_budget_review(&watch->budget, end);
		doublings = MIN_OF(watch->budget.doublings, STEP_DOUBLINGS_MAX);
	}
	store_relaxed(&watch->step, pace(tally, &heap) << doublings);
	store_relaxed(&watch->looked_ns, start);
}

static bool try_look(struct htally *tally)
{
	struct htally_token *token = &tally->alloc.watch.token;
	const int saved = errno;

	if (!htally_token_try(token))
		return false;
	look(tally);
	errno = saved;
	htally_token_release(token);
	return true;
}

/* A reset or a mark that found the token taken has left its look to us. */
static void look_if_owed(struct htally *tally)
{
	const struct htally_watch *watch = &tally->alloc.watch;

	/*
	 * [look-owed] Pairs with htally_watch_look(). Either that finds the token
	 * free, or we find its flag. Were both missed, nobody would look.
	 * arm64: DMB ISH.
	 */
	fence_full();
	if (load_relaxed(&watch->reset) || load_relaxed(&watch->mark))
		try_look(tally);
}

void htally_watch_look(struct htally *tally)
{
	const uint64_t *figures = tally->stats.values;

	/* A host that has never sampled has no profile to speak of. */
	if (!load_relaxed(&tally->alloc.distances[HTALLY_STREAM_ALL]) &&
	    !load_relaxed(&figures[HTALLY_STAT_ALLOC_SAMPLES]))
		return;
	/*
	 * [look-owed] Pairs with look_if_owed(), for a flag that our caller
	 * set. arm64: DMB ISH.
	 */
	fence_full();
	if (try_look(tally))
		look_if_owed(tally);
}

void htally_watch_retype(struct htally *tally,
			 const struct htally_retyping *move)
{
	struct htally_watch *watch = &tally->alloc.watch;

	if (!htally_token_try(&watch->token))
		return;
	htally_moments_retype(&tally->profile.moments, move);
	htally_token_release(&watch->token);
	look_if_owed(tally);
}

void htally_watch_pass(struct htally *tally, uint64_t bytes)
{
	struct htally_watch *watch = &tally->alloc.watch;

	if (add_relaxed(&watch->passed, bytes) + bytes >=
	    load_relaxed(&watch->step))
		htally_watch_look(tally);
}

void htally_watch_sample(struct htally *tally, uint64_t size, uint64_t distance,
			 bool quiet)
{
	struct htally_watch *watch = &tally->alloc.watch;
	const uint32_t doublings = load_relaxed(&watch->budget.doublings);
	uint64_t bytes = MAX_OF(size, MIN_OF(distance, HTALLY_SAMPLE_DELAY));

	/* The samples' budget bounds these looks. It doesn't at sample-bytes=all. */
	if (quiet && doublings >= QUIET_DOUBLINGS &&
	    distance_of(tally) > HTALLY_SAMPLE_ALL)
		bytes = MAX_OF(size, distance)
			<< MIN_OF(doublings, STEP_DOUBLINGS_MAX);
	htally_watch_pass(tally, bytes);
}

static void flag(struct htally *tally, uint32_t space, uint8_t flags)
{
	__atomic_fetch_or(&tally->alloc.watch.flags[space], flags,
			  __ATOMIC_RELAXED);
	__atomic_fetch_or(&tally->profile.moments.section->flags[space], flags,
			  __ATOMIC_RELAXED);
}

void htally_watch_meet(struct htally *tally, uint32_t space)
{
	if (load_relaxed(&tally->alloc.watch.flags[space]) & HTALLY_SPACE_SEEN)
		return;
	flag(tally, space, HTALLY_SPACE_SEEN);
	/* Or the sites would take this first estimate for a peak. */
	htally_watch_look(tally);
	/* That look missed the sample, so another must follow at once. */
	store_relaxed(&tally->alloc.watch.step, 0);
}

int htally_space_sampled(struct htally *tally, const struct htally_space *space,
			 uint32_t flags)
{
	const struct htally_entry *entry = (const void *)space;

	if (!entry || entry->owner != &tally->names ||
	    flags & ~(HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_ALLOCATED |
		      HTALLY_SAMPLED_COLLECTED | HTALLY_SAMPLED_BIASED |
		      HTALLY_SAMPLED_GAPS))
		return -EINVAL;
	if (tally->profile.kept && htally_region_writable(&tally->region))
		flag(tally, entry->counter.id, (uint8_t)flags);
	return 0;
}
