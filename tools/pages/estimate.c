// SPDX-License-Identifier: MIT
/* A sampled analysis's intervals, kept within what is known exactly. */
#include "tools/pages/analysis.h"

static double value_of(const struct page_type *type, enum page_figure figure)
{
	const double values[PAGE_FIGURES] = {
		[FIGURE_LIVE] = (double)type->live_bytes,
		[FIGURE_OBJECTS] = (double)type->objects,
		[FIGURE_ON] = (double)type->on.bytes,
		[FIGURE_WASTE] = type->waste,
		[FIGURE_SPARSE] = type->sparse_bytes,
		[FIGURE_SPARSE_WASTE] = type->sparse_waste,
		[FIGURE_PINNED] = (double)type->pinned.bytes,
		[FIGURE_PINNED_WASTE] = (double)page_waste(&type->pinned),
	};

	return values[figure];
}

/* A scale may have moved @value out of the sample's own interval. */
static struct page_estimate around(double value, struct page_range range,
				   double most)
{
	return (struct page_estimate){
		.value = value,
		.low = MIN_OF(range.low, value),
		.high = MAX_OF(MIN_OF(range.high, most), value),
	};
}

static struct page_estimate of_heap(const struct analysis *analysis,
				    enum page_figure figure)
{
	const struct page_sum *total = &analysis->total;
	const struct page_range range = spread_range(
		&analysis->spreads[figure], analysis->sample.window_bytes);
	const double live = (double)total->live_bytes;

	if (figure == FIGURE_WASTE)
		return around((double)page_waste(total), range,
			      analysis->sample.most_unused);
	if (figure == FIGURE_ON)
		return around((double)total->bytes, range,
			      live + analysis->sample.most_unused);
	if (analysis->sample.live_is_exact)
		return (struct page_estimate){ live, live, live };
	return around(live, range, live + analysis->sample.most_unused);
}

/*
 * One object is enough to pin a page, so any window may hide a type's waste.
 * The ends of a large object may fill windows that are not watched.
 */
struct page_estimate analysis_estimate(const struct analysis *analysis,
				       const struct page_type *type,
				       enum page_figure figure)
{
	const bool own = figure == FIGURE_LIVE || figure == FIGURE_OBJECTS;
	const bool pages = figure == FIGURE_ON || figure == FIGURE_SPARSE ||
			   figure == FIGURE_PINNED;
	const enum page_figure bound = own   ? FIGURE_LIVE :
				       pages ? FIGURE_ON :
					       FIGURE_WASTE;
	double unseen = analysis->sample.window_bytes;

	if (!type)
		return of_heap(analysis, figure);
	if (own && !(figure == FIGURE_LIVE && type->large))
		unseen = 0;
	return around(value_of(type, figure),
		      spread_range(&type->spreads[figure], unseen),
		      of_heap(analysis, bound).high);
}

struct page_estimate analysis_empty(const struct analysis *analysis)
{
	const struct page_estimate waste = of_heap(analysis, FIGURE_WASTE);
	const double unused = analysis->sample.most_unused;

	if (analysis->sample.unused_is_exact)
		return (struct page_estimate){ unused - waste.value,
					       unused - waste.high,
					       unused - waste.low };
	return around((double)analysis->empty.bytes,
		      spread_range(&analysis->empty_spread,
				   analysis->sample.window_bytes),
		      analysis->sample.most_unused);
}

struct page_estimate analysis_in_pages(const struct analysis *analysis,
				       struct page_estimate bytes)
{
	const double size = (double)analysis->sample.page_size;

	return (struct page_estimate){ bytes.value / size, bytes.low / size,
				       bytes.high / size };
}
