// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "tools/pages/print.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define LIST_MAX 20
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
			fputs("  large objects", out);
		if (class->object_size && differ)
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
