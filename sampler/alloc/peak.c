// SPDX-License-Identifier: MIT
#include "sampler/alloc/peak.h"

#include "sampler/instance/instance.h"

/* With every allocation sampled, the sites' own sum is exact at all times. */
static bool sites_find_the_peak(const struct htally *tally,
				const struct htally_watch_heap *heap)
{
	return heap->basis == HTALLY_BY_SAMPLES || tally->alloc.watch.misled ||
	       load_relaxed(&tally->alloc.distances[HTALLY_STREAM_ALL]) ==
		       HTALLY_SAMPLE_ALL;
}

/* Whether estimate @a is above @b by more than @z deviations. */
static bool clearly_above(const struct htally *tally, uint64_t a, uint64_t b,
			  uint32_t z)
{
	const uint64_t distance =
		load_relaxed(&tally->alloc.distances[HTALLY_STREAM_ALL]);
	const double gap = (double)a - (double)b;

	return gap > 0 &&
	       gap * gap > ((double)a + (double)b) * (double)distance * z * z;
}

/*
 * What is mapped can rise while the heap is empty, and stand still while it fills.
 * Returns whether the samples speak against a peak now.
 */
static bool samples_object(struct htally *tally,
			   const struct htally_watch_heap *heap, bool afresh)
{
	struct htally_watch *watch = &tally->alloc.watch;
	const uint64_t now = htally_sampled_live(tally);

	if (afresh || heap->basis != HTALLY_BY_MAPPED) {
		watch->misled = false;
		return false;
	}
	if (!watch->rose && clearly_above(tally, now, watch->peak_sampled, 3))
		watch->misled = true;
	return clearly_above(tally, watch->peak_sampled, now, 1);
}

static void note_ceiling(struct htally *tally,
			 const struct htally_watch_heap *heap, bool afresh)
{
	struct htally_moments_section *section = tally->profile.moments.section;
	struct htally_watch *watch = &tally->alloc.watch;
	/* At worst, all since the last look was allocated before any free. */
	const int64_t most =
		afresh ? heap->total : (int64_t)(heap->added - watch->removed);
	const uint64_t step = load_relaxed(&watch->step);
	const uint64_t bytes = (uint64_t)MAX_OF(heap->total, 0);
	const uint64_t moved =
		MAX_OF(bytes, watch->calm_at) - MIN_OF(bytes, watch->calm_at);
	/* Any more than a step came at once, and so was seen at once. */
	const uint64_t swing =
		step > watch->pace ? MIN_OF(moved, step) >> 10 : 0;

	if (afresh || swing > load_relaxed(&section->swing))
		store_relaxed(&section->swing,
			      afresh ? 0 : (uint32_t)MIN_OF(swing, UINT32_MAX));
	if (afresh || most > (int64_t)load_relaxed(&section->ceiling))
		store_relaxed(&section->ceiling, (uint64_t)MAX_OF(most, 0));
	watch->removed = heap->removed;
	store_relaxed(&section->removed, heap->removed);
}

static uint64_t peak_figure(const struct htally *tally)
{
	const struct htally_peaks *peaks = &tally->peaks;

	return load_relaxed(htally_peak_word(peaks, htally_peaks_bank(peaks),
					     peaks->names));
}

static void leave_peak_to_sites(struct htally *tally,
				const struct htally_watch_start *look)
{
	struct htally_sites *sites = &tally->profile.sites;
	const bool theirs = sites->exact_peak == HTALLY_NO_EXACT_PEAK;

	store_relaxed(&sites->exact_peak, HTALLY_NO_EXACT_PEAK);
	tally->alloc.watch.rose = false;
	/*
	 * They could not mark the peak that has just misled us. If we come late
	 * to a reset, they may have found a peak since.
	 */
	if (theirs ? look->reset &&
			     peak_figure(tally) <= htally_sampled_live(tally) :
		     look->reset || tally->alloc.watch.misled)
		htally_sites_make_peak(sites, look->raiser, 0, look->now);
}

bool htally_watch_follow_peak(struct htally *tally,
			      const struct htally_watch_heap *heap,
			      const struct htally_watch_start *look)
{
	struct htally_watch *watch = &tally->alloc.watch;
	struct htally_sites *sites = &tally->profile.sites;
	const bool afresh = look->reset || heap->basis != watch->basis;
	int64_t before = watch->peak;
	uint64_t bytes;
	bool again, refused;

	/* While the sites find the peak, they see what falls between looks. */
	if (sites->exact_peak == HTALLY_NO_EXACT_PEAK)
		before = MAX_OF(before, (int64_t)peak_figure(tally));
	/* That look may have come between an allocation's count and its sample. */
	again = watch->rose && heap->total == before;
	/* Of equal peaks, the one whose chunks are fullest says most. */
	again |= heap->total == before && heap->inner > watch->peak_inner;
	watch->basis = heap->basis;
	watch->rose = afresh || heap->total > before;
	watch->peak = watch->rose ? heap->total : before;
	note_ceiling(tally, heap, afresh);
	refused = samples_object(tally, heap, afresh);
	if (sites_find_the_peak(tally, heap)) {
		leave_peak_to_sites(tally, look);
		return false;
	}
	bytes = (uint64_t)MAX_OF(watch->peak, 0);
	if (sites->exact_peak != bytes)
		store_relaxed(&sites->exact_peak, bytes);
	if (refused || (!watch->rose && !again))
		return false;
	watch->peak_sampled = htally_sampled_live(tally);
	watch->peak_inner = heap->inner;
	htally_moments_note_peak(&tally->profile.moments, &watch->snap,
				 load_relaxed(&sites->section->epoch) + 1);
	htally_sites_make_peak(sites, look->raiser,
			       heap->basis == HTALLY_BY_OBJECTS ? bytes : 0,
			       look->now);
	return !afresh && (int64_t)((uint64_t)heap->total - (uint64_t)before) >
				  before / HTALLY_WATCH_PART / 4;
}
