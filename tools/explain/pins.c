// SPDX-License-Identifier: MIT
/* Findings about pages: which type keeps them from being freed. */
#include <inttypes.h>

#include "tools/explain/evidence.h"

static bool is_in_doubt(const struct page_source *source)
{
	return source->pages_lost || source->pages_invalid ||
	       source->threads_missing || source->short_pages ||
	       source->pages_doubtful;
}

void findings_of_pages(struct findings *findings,
		       const struct analysis *analysis,
		       const struct page_source *source, double heap_bytes)
{
	const struct page_type *top = analysis_culprit(analysis);
	const struct page_sum *total = &analysis->total;
	const double waste = top ? (double)page_waste(&top->pinned) : 0;
	const bool much = waste > MAX_OF(heap_bytes, (double)total->bytes) / 4;
	struct finding *finding =
		finding_add(findings, "pins", much ? RANK_LEADING : RANK_DETAIL,
			    top ? (double)top->pinned.bytes : 0);

	if (top) {
		finding->holder = cli_format("%s", top->name);
		finding_say(
			finding,
			"%s pins %" PRIu64 " of the %" PRIu64
			" pages in use: %s of it keeps %s from being freed.",
			top->name, top->pinned.pages, total->pages,
			SIZE((double)top->pinned.live_bytes),
			SIZE((double)top->pinned.bytes));
	} else {
		finding_say(finding,
			    total->pages ? "No type wastes a page by itself." :
					   "No page holds a live object.");
	}
	if (total->pages)
		finding_say(finding, " Overall, the pages are %.0f%% full.",
			    100 * page_utilization(total));
	if (is_in_doubt(source))
		finding_say(
			finding_add(findings, "caution", RANK_DETAIL, 0),
			"The figures for pages are in doubt; 'heaptally pages' says why.");
}

void find_pins(struct evidence *evidence)
{
	const struct htally_census *census =
		htally_recording_census(evidence->recording);
	struct analysis analysis = { 0 };
	struct page_source source;

	if (!census)
		return;
	pages_from_census(&source, census, analysis_add, &analysis);
	analysis_finish(&analysis, &source);
	findings_of_pages(evidence->findings, &analysis, &source,
			  evidence->usage.live);
	analysis_free(&analysis);
}
