// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "tools/pages/print.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define LIST_MAX 20
#define STACKS_MAX 3
#define NAME_SIZE 200

static const char bar[] = "########################################";

static struct human size_of(uint64_t bytes)
{
	return human_size((double)bytes);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_name(FILE *out, const char *name, bool all)
{
	const size_t size = all ? 4 * strlen(name) + 4 : NAME_SIZE;
	char *buf = cli_resize(NULL, size, 1);

	fputs(*name ? human_name(buf, size, name) : "\"\"", out);
	free(buf);
}

static void print_pages(FILE *out, uint64_t pages, uint64_t bytes)
{
	fprintf(out, "%" PRIu64 " page%s (%s)", pages, plural(pages),
		size_of(bytes).text);
}

static void print_total(FILE *out, const char *label,
			const struct page_sum *sum, const char *after)
{
	fprintf(out, "%-12s", label);
	print_pages(out, sum->pages, sum->bytes);
	fprintf(out, "%s\n", after);
}

static void print_summary(FILE *out, const struct analysis *analysis,
			  const struct page_source *source, bool all)
{
	const struct page_type *culprit = analysis_culprit(analysis);
	const struct page_sum *total = &analysis->total;
	const double share = 100 * page_utilization(total);
	const struct page_sum doubtful = {
		.pages = source->pages_doubtful,
		.bytes = source->pages_doubtful * source->page_size,
	};

	print_total(out, "Total:", total, " with live objects");
	if (analysis->large.pages)
		print_total(out, "Large:", &analysis->large,
			    " of those, one for each large object");
	if (doubtful.pages)
		print_total(
			out, "In doubt:", &doubtful,
			" of those, later listed as empty: unchanged, or dead");
	if (analysis->empty.pages)
		print_total(out, "Empty:", &analysis->empty,
			    " more, left out of all other figures");
	if (!total->pages)
		return;
	fprintf(out, "Live:       %s (%.2f%%)\nWaste:      %s (%.2f%%)\n",
		size_of(total->live_bytes).text, share,
		size_of(page_waste(total)).text, 100 - share);
	print_total(out, "Freeable:", &analysis->freeable, " by compaction");
	if (!culprit)
		return;
	fputs("Worst pin:  ", out);
	print_name(out, culprit->name, all);
	fprintf(out, ", with %s of the waste\n",
		size_of(page_waste(&culprit->pinned)).text);
}

/* Scripts match this, so it says "pages" even of one. */
static void print_use(FILE *out, const struct page_sum *on)
{
	fprintf(out, ": %.2f%% utilization %" PRIu64 " pages (%s)\n",
		100 * page_utilization(on), on->pages, size_of(on->bytes).text);
}

static size_t shown_of(size_t count, bool all)
{
	return all ? count : MIN_OF(count, LIST_MAX);
}

static void print_cut(FILE *out, size_t count, bool all)
{
	if (count > shown_of(count, all))
		fprintf(out, "  ... and %zu more; --all lists them\n",
			count - LIST_MAX);
}

static void print_types(FILE *out, const struct analysis *analysis, bool all)
{
	fputs("\nTypes, by page count:\n", out);
	for (size_t i = 0; i < shown_of(analysis->type_count, all); i++) {
		const struct page_type *type = &analysis->types[i];

		fputs("  ", out);
		print_name(out, type->name, all);
		print_use(out, &type->on);
		if (!type->pinned.pages)
			continue;
		fputs("      alone pins ", out);
		print_pages(out, type->pinned.pages, type->pinned.bytes);
		fprintf(out, ", wasting %s\n",
			size_of(page_waste(&type->pinned)).text);
	}
	print_cut(out, analysis->type_count, all);
}

static bool page_sizes_differ(const struct analysis *analysis)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < analysis->class_count; i++) {
		const uint64_t size = analysis->classes[i].page_size;

		if (size && seen && size != seen)
			return true;
		seen = MAX_OF(seen, size);
	}
	return false;
}

static void print_classes(FILE *out, const struct analysis *analysis, bool all)
{
	const bool differ = page_sizes_differ(analysis);

	fputs("\nSize classes, by page count:\n", out);
	for (size_t i = 0; i < shown_of(analysis->class_count, all); i++) {
		const struct size_class *class = &analysis->classes[i];

		if (class->object_size)
			fprintf(out, "  %" PRIu64 " bytes", class->object_size);
		else
			fputs(class->page_size ? "  mixed sizes" :
						 "  large objects",
			      out);
		if (class->page_size && differ)
			fprintf(out, " in %s", size_of(class->page_size).text);
		print_use(out, &class->on);
		if (!class->freeable_pages)
			continue;
		fprintf(out, "      wastes %s; compaction would free ",
			size_of(page_waste(&class->on)).text);
		print_pages(out, class->freeable_pages,
			    class->freeable_pages * class->page_size);
		fputc('\n', out);
	}
	print_cut(out, analysis->class_count, all);
}

static void print_occupancy(FILE *out, const struct analysis *analysis)
{
	const int step = 100 / OCCUPANCY_BINS;
	uint64_t most = 1;

	for (int i = 0; i < OCCUPANCY_BINS; i++)
		most = MAX_OF(most, analysis->occupancy[i].pages);
	fputs("\nOccupancy, in pages:\n", out);
	for (int i = 0; i < OCCUPANCY_BINS; i++) {
		const uint64_t pages = analysis->occupancy[i].pages;
		const int width =
			(int)((pages * (sizeof(bar) - 1) + most - 1) / most);

		fprintf(out, "  %2d-%d%%%s %8" PRIu64 "%s%.*s\n", i * step,
			(i + 1) * step, i < OCCUPANCY_BINS - 1 ? " " : "",
			pages, pages ? " " : "", width, bar);
	}
}

void pages_print_text(FILE *out, const struct analysis *analysis,
		      const struct page_source *source, bool all)
{
	print_summary(out, analysis, source, all);
	if (!analysis->total.pages)
		return;
	print_types(out, analysis, all);
	print_classes(out, analysis, all);
	print_occupancy(out, analysis);
}

static struct human count_of(double value)
{
	struct human out;

	snprintf(out.text, sizeof(out.text), "%.0f", value);
	return out;
}

/* As "12 pages (10 - 15)"; without the interval if its ends read the same. */
static void print_estimate(FILE *out, const char *before,
			   struct page_estimate estimate, const char *noun)
{
	struct human (*const form)(double) = noun ? count_of : human_size;
	const struct human value = form(estimate.value);
	const struct human low = form(estimate.low), high = form(estimate.high);

	fprintf(out, "%s%s", before, value.text);
	if (noun)
		fprintf(out, " %s%s", noun, strcmp(value.text, "1") ? "s" : "");
	if (strcmp(low.text, high.text) != 0)
		fprintf(out, " (%s - %s)", low.text, high.text);
}

static void print_share(FILE *out, const char *indent,
			const struct analysis *analysis,
			const struct page_type *type)
{
	struct page_estimate of[PAGE_FIGURES];

	for (int i = 0; i < PAGE_FIGURES; i++)
		of[i] = analysis_estimate(analysis, type, (enum page_figure)i);
	if (type->sparse_waste) {
		fputs(indent, out);
		print_estimate(out, "pins ",
			       analysis_in_pages(analysis, of[FIGURE_SPARSE]),
			       "page");
		print_estimate(out, ", wasting ", of[FIGURE_SPARSE_WASTE],
			       NULL);
		if (type->pinned.bytes && type->pinned.bytes < type->on.bytes)
			fprintf(out, "; alone on %" PRIu64, type->pinned.pages);
		fputc('\n', out);
	}
	fputs(indent, out);
	print_estimate(out, "holds ", of[FIGURE_LIVE], NULL);
	/* Of a big object, only a part may have been watched. */
	if (type->objects)
		print_estimate(out, " in ", of[FIGURE_OBJECTS], "object");
	fputc('\n', out);
	if (type->waste - type->sparse_waste >
	    (type->waste + (double)type->live_bytes) / 10)
		fprintf(out, "%s%s is unused on its fuller pages\n", indent,
			human_size(type->waste - type->sparse_waste).text);
}

static void print_function(FILE *out, const struct pins *pins,
			   const struct page_type *type, bool all)
{
	const struct pin_function *function = &pins->functions[type->id];
	const size_t count = function->stack_count;
	const size_t shown =
		all ? count :
		      MIN_OF(count, type->sparse_waste ? STACKS_MAX : 1);

	fputs("  ", out);
	print_name(out, type->name, all);
	print_use(out, &type->on);
	print_share(out, "      ", &pins->by_function, type);
	for (size_t i = 0; i < shown; i++) {
		const struct page_type *stack = function->stacks[i];
		char *text = pin_stack_text(&pins->stacks[stack->id]);

		fputs("      at ", out);
		print_name(out, text, all);
		fputc('\n', out);
		if (count > 1)
			print_share(out, "          ", &pins->by_stack, stack);
		free(text);
	}
	if (count > shown)
		fprintf(out, "      ... and %zu more; --all lists them\n",
			count - shown);
}

static void print_heap(FILE *out, const struct pins *pins, bool all)
{
	const struct analysis *analysis = &pins->by_function;
	const struct page_type *culprit = analysis_culprit(analysis);
	const char *huge =
		pins->has_account ? account_huge_note(&pins->account) : NULL;

	print_total(out, "Total:", &analysis->total, " with live objects");
	print_estimate(out, "Live:       ",
		       analysis_estimate(analysis, NULL, FIGURE_LIVE), NULL);
	fprintf(out, ", %.2f%% of those\n",
		100 * page_utilization(&analysis->total));
	print_estimate(out, "Waste:      ",
		       analysis_estimate(analysis, NULL, FIGURE_WASTE), NULL);
	print_estimate(out, "\nEmpty:      ", analysis_empty(analysis), NULL);
	fputs(" more is resident, and holds nothing\n", out);
	if (pins->has_account && analysis->empty.bytes)
		fprintf(out, "%12s%s\n", "", account_advice(&pins->account));
	if (huge)
		fprintf(out, "%12s%s\n", "", huge);
	if (!culprit || pins_are_too_few(pins))
		return;
	fputs("Worst pin:  ", out);
	print_name(out, culprit->name, all);
	fprintf(out, ", with %s of the waste\n",
		human_size(culprit->sparse_waste).text);
}

void pins_print_text(FILE *out, const struct pins *pins, bool all)
{
	const struct analysis *analysis = &pins->by_function;

	if (pins_are_whole(pins))
		fputs("Sample:     the whole heap\n", out);
	else
		fprintf(out,
			"Sample:     1 in %" PRIu64
			" of the heap's %s windows, %" PRIu64
			" in all; ranges are 95%% intervals\n",
			pins->loaded->one_in,
			size_of(pins->loaded->window_size).text, pins->windows);
	print_heap(out, pins, all);
	if (!analysis->type_count)
		return;
	fputs("\nFunctions, by the waste that they pin on pages at most half live:\n",
	      out);
	for (size_t i = 0; i < shown_of(analysis->type_count, all); i++)
		print_function(out, pins, pins->worst[i], all);
	print_cut(out, analysis->type_count, all);
	print_occupancy(out, analysis);
}
