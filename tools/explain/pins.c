// SPDX-License-Identifier: MIT
/* Findings about pages: which type or function keeps them from being freed. */
#include <inttypes.h>

#include "tools/explain/evidence.h"
#include "tools/pages/pins.h"

/* Any malloc heap wastes a little, which is no finding. */
#define WASTE_MIN (1 << 20)
#define WASTE_PART 16
#define LEADING_MIN (8 << 20)
#define PINNERS_MAX 3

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

static void say_size(struct finding *finding, const char *before,
		     struct page_estimate bytes)
{
	const struct human low = human_size(bytes.low);
	const struct human high = human_size(bytes.high);

	finding_say(finding, "%s%s", before, SIZE(bytes.value));
	if (strcmp(low.text, high.text) != 0)
		finding_say(finding, " (%s - %s)", low.text, high.text);
}

static void say_count(struct finding *finding, const char *before,
		      struct page_estimate count, const char *noun)
{
	finding_say(finding, "%s%.0f %s", before, count.value, noun);
	if (count.high - count.low >= 1)
		finding_say(finding, " (%.0f - %.0f)", count.low, count.high);
}

static void say_holder(struct finding *finding, const struct pins *pins,
		       const struct page_type *type)
{
	const struct pin_function *function = &pins->functions[type->id];
	const struct page_type *top = function->stacks[0];
	const struct pin_stack *stack = &pins->stacks[top->id];
	const bool one = top->sparse_waste >= 0.9 * type->sparse_waste;

	if (function->known)
		finding->holder = cli_format("%s", type->name);
	if (function->known && one)
		finding_say_frames(finding, stack->frames,
				   MIN_OF(stack->depth, BLAME_DEPTH));
	else
		finding_say(finding, "%s", type->name);
}

/* Unless say_holder() has named the one that matters. */
static void say_stacks(struct finding *finding, const struct pins *pins,
		       const struct page_type *type)
{
	const struct pin_function *function = &pins->functions[type->id];

	if (function->stacks[0]->sparse_waste >= 0.9 * type->sparse_waste)
		return;
	for (size_t i = 0; i < MIN_OF(function->stack_count, 2); i++) {
		const struct page_type *one = function->stacks[i];
		const struct pin_stack *stack = &pins->stacks[one->id];

		say_size(finding, i ? ", and " : " Of that, ",
			 analysis_estimate(&pins->by_stack, one,
					   FIGURE_SPARSE_WASTE));
		finding_say(finding, " is by ");
		finding_say_frames(finding, stack->frames,
				   MIN_OF(stack->depth, BLAME_DEPTH));
	}
	finding_say(finding, ".");
}

static struct finding *add_pinner(struct evidence *evidence,
				  const struct pins *pins,
				  const struct page_type *type)
{
	const struct analysis *analysis = &pins->by_function;
	const double heap =
		(double)analysis->total.bytes + (double)analysis->empty.bytes;
	const bool much = type->sparse_waste > MAX_OF(heap / 5, LEADING_MIN);
	struct finding *finding = finding_add(evidence->findings, "pins",
					      much ? RANK_LEADING : RANK_DETAIL,
					      type->sparse_bytes);

	say_holder(finding, pins, type);
	say_count(finding, " pins ",
		  analysis_in_pages(analysis, analysis_estimate(analysis, type,
								FIGURE_SPARSE)),
		  "pages");
	say_size(finding, " that are mostly free, wasting ",
		 analysis_estimate(analysis, type, FIGURE_SPARSE_WASTE));
	finding_say(finding, ".");
	say_stacks(finding, pins, type);
	say_size(finding, " It holds ",
		 analysis_estimate(analysis, type, FIGURE_LIVE));
	say_count(finding, " in ",
		  analysis_estimate(analysis, type, FIGURE_OBJECTS), "objects");
	finding_say(finding, ".");
	return finding;
}

/* A few windows' worth may be chance, so the interval's low end must count too. */
static bool pins_much(const struct pins *pins, const struct page_type *type)
{
	const struct analysis *analysis = &pins->by_function;
	const struct page_estimate waste =
		analysis_estimate(analysis, type, FIGURE_SPARSE_WASTE);

	return waste.low >= WASTE_MIN &&
	       waste.value >= pins->worst[0]->sparse_waste / 4 &&
	       waste.value >= (double)analysis->total.bytes / 20;
}

static void find_pinners(struct evidence *evidence)
{
	struct pins pins;

	pins_read(&pins, evidence->target, &evidence->profile, NULL, NULL);
	for (size_t i = 0;
	     i < MIN_OF(pins.by_function.type_count, PINNERS_MAX) &&
	     pins_much(&pins, pins.worst[i]);
	     i++) {
		struct finding *finding =
			add_pinner(evidence, &pins, pins.worst[i]);

		if (i)
			continue;
		if (pins.by_function.empty.bytes >= WASTE_MIN) {
			say_size(finding, " Another ",
				 analysis_empty(&pins.by_function));
			finding_say(finding, " is resident and holds nothing.");
			if (pins.has_account &&
			    account_keeps_much(&pins.account) &&
			    !findings_have_said(evidence->findings,
						account_advice(&pins.account)))
				finding_say(finding, " %s",
					    account_advice(&pins.account));
		}
		for (size_t at = 0; at < pins.doubt_count; at++)
			finding_say(finding, " %s", pins.doubts[at]);
		finding_say(finding, " Next: heaptally pages %s",
			    evidence->operand);
	}
	pins_free(&pins);
}

void find_pins(struct evidence *evidence)
{
	const struct htally_census *census =
		htally_recording_census(evidence->recording);
	struct analysis analysis = { 0 };
	struct page_source source;

	if (pins_stand_in(evidence->target))
		find_pinners(evidence);
	if (!census)
		return;
	pages_from_census(&source, census, analysis_add, &analysis);
	analysis_finish(&analysis, &source);
	/* Beside malloc's heap, a census that nobody asked for must have news. */
	if (!evidence->usage.whole ||
	    (double)page_waste(&analysis.total) >
		    MAX_OF(evidence->usage.live / WASTE_PART, WASTE_MIN))
		findings_of_pages(evidence->findings, &analysis, &source,
				  evidence->usage.live);
	analysis_free(&analysis);
}
