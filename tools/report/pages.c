// SPDX-License-Identifier: MIT
/* The page map and its analysis. Pages are written as the source gives them. */
#include <math.h>

#include "tools/pages/pins.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"

#define STACKS_MAX 10

struct mapper {
	struct htally_json *json;
	struct analysis analysis;
	uint32_t *counts; /* by type; all 0 between pages */
	size_t room;
};

static uint32_t *count_of(struct mapper *mapper, uint32_t type)
{
	while (mapper->room <= type) {
		mapper->counts = cli_grow(mapper->counts, mapper->room,
					  sizeof(*mapper->counts));
		mapper->counts[mapper->room++] = 0;
	}
	return &mapper->counts[type];
}

/* A pair for each live type, however many runs it has. */
static void put_contents(struct mapper *mapper,
			 const struct htally_census_page *page)
{
	const struct htally_census_run *runs = page->runs;

	for (uint32_t i = 0; i < page->run_count; i++) {
		if (runs[i].type != HTALLY_GARBAGE)
			*count_of(mapper, runs[i].type) += runs[i].count;
	}
	for (uint32_t i = 0; i < page->run_count; i++) {
		uint32_t *count;

		if (runs[i].type == HTALLY_GARBAGE)
			continue;
		count = count_of(mapper, runs[i].type);
		if (!*count)
			continue;
		htally_json_u64(mapper->json, NULL, runs[i].type);
		htally_json_u64(mapper->json, NULL, *count);
		*count = 0;
	}
}

static void put_page(const struct htally_census_page *page, void *arg)
{
	struct mapper *mapper = arg;
	struct htally_json *json = mapper->json;

	htally_json_open(json, NULL, '[');
	/* JavaScript's numbers hold only 53 bits. */
	htally_json_u64(json, NULL, page->address >> 32);
	htally_json_u64(json, NULL, page->address & UINT32_MAX);
	htally_json_u64(json, NULL, page->size);
	htally_json_u64(json, NULL, page->object_size);
	htally_json_u64(json, NULL, page->live_slots);
	put_contents(mapper, page);
	htally_json_close(json, ']');
}

static void take_page(const struct htally_census_page *page, void *arg)
{
	struct mapper *mapper = arg;

	analysis_add(page, &mapper->analysis);
	put_page(page, mapper);
}

static void put_sum(struct htally_json *json, const char *key,
		    const struct page_sum *sum)
{
	htally_json_open(json, key, '{');
	htally_json_u64(json, "pages", sum->pages);
	htally_json_u64(json, "bytes", sum->bytes);
	htally_json_u64(json, "live", sum->live_bytes);
	htally_json_close(json, '}');
}

static void put_analysis(struct htally_json *json,
			 const struct analysis *analysis)
{
	put_sum(json, "total", &analysis->total);
	put_sum(json, "empty", &analysis->empty);
	put_sum(json, "freeable", &analysis->freeable);
	htally_json_open(json, "types", '[');
	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];

		htally_json_open(json, NULL, '{');
		htally_json_u64(json, "id", type->id);
		htally_json_string(json, "name", type->name);
		htally_json_u64(json, "objects", type->objects);
		htally_json_u64(json, "live", type->live_bytes);
		put_sum(json, "on", &type->on);
		put_sum(json, "pinned", &type->pinned);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

static void begin(struct mapper *mapper, struct htally_json *json)
{
	*mapper = (struct mapper){ .json = json };
	htally_json_open(json, "census", '{');
	htally_json_open(json, "pages", '[');
}

/* Leaves the object open, for what only one kind of source knows. */
static void finish(struct htally_json *json, const struct analysis *analysis,
		   const struct page_source *source)
{
	htally_json_close(json, ']');
	put_analysis(json, analysis);
	htally_json_u64(json, "pagesLost", source->pages_lost);
	htally_json_u64(json, "pagesInvalid", source->pages_invalid);
	htally_json_u64(json, "threadsMissing", source->threads_missing);
	htally_json_u64(json, "pagesDoubtful", source->pages_doubtful);
}

static void mapper_free(struct mapper *mapper)
{
	analysis_free(&mapper->analysis);
	free(mapper->counts);
}

static void put_estimate(struct htally_json *json, const char *key,
			 struct page_estimate estimate)
{
	htally_json_open(json, key, '{');
	report_number(json, "value", round(estimate.value));
	report_number(json, "low", round(estimate.low));
	report_number(json, "high", round(estimate.high));
	htally_json_close(json, '}');
}

static void put_pinner(struct htally_json *json,
		       const struct analysis *analysis,
		       const struct page_type *type, const char *name,
		       uint32_t function)
{
	const struct page_estimate bytes =
		analysis_estimate(analysis, type, FIGURE_SPARSE);

	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "id", function);
	htally_json_string(json, "name", name);
	put_estimate(json, "waste",
		     analysis_estimate(analysis, type, FIGURE_SPARSE_WASTE));
	put_estimate(json, "pages", analysis_in_pages(analysis, bytes));
	put_estimate(json, "live",
		     analysis_estimate(analysis, type, FIGURE_LIVE));
	put_estimate(json, "objects",
		     analysis_estimate(analysis, type, FIGURE_OBJECTS));
	htally_json_close(json, '}');
}

static void put_pinners(struct htally_json *json, const struct pins *pins)
{
	const size_t count = pins->by_function.type_count;

	htally_json_open(json, "functions", '[');
	for (size_t i = 0; i < count; i++)
		put_pinner(json, &pins->by_function, pins->worst[i],
			   pins->worst[i]->name, pins->worst[i]->id);
	htally_json_close(json, ']');
	htally_json_open(json, "stacks", '[');
	for (size_t i = 0; i < count; i++) {
		const uint32_t id = pins->worst[i]->id;
		const struct pin_function *function = &pins->functions[id];

		for (size_t at = 0;
		     at < MIN_OF(function->stack_count, STACKS_MAX); at++) {
			const struct page_type *type = function->stacks[at];
			char *text = pin_stack_text(&pins->stacks[type->id]);

			put_pinner(json, &pins->by_stack, type, text, id);
			free(text);
		}
	}
	htally_json_close(json, ']');
}

static void put_sample(struct htally_json *json, const struct pins *pins)
{
	const struct analysis *analysis = &pins->by_function;

	htally_json_open(json, "sample", '{');
	htally_json_u64(json, "oneIn", pins->loaded->one_in);
	put_estimate(json, "waste",
		     analysis_estimate(analysis, NULL, FIGURE_WASTE));
	put_estimate(json, "empty", analysis_empty(analysis));
	put_pinners(json, pins);
	htally_json_open(json, "doubts", '[');
	for (size_t i = 0; i < pins->doubt_count; i++)
		htally_json_string(json, NULL, pins->doubts[i]);
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static void report_pins(struct htally_json *json, const struct target *target,
			struct symbols *symbols)
{
	struct profile profile;
	struct mapper mapper;
	struct pins pins;

	profile_init(&profile, symbols, target->recording, target->pid);
	begin(&mapper, json);
	pins_read(&pins, target, &profile, put_page, &mapper);
	finish(json, &pins.by_function, &pins.source);
	put_sample(json, &pins);
	htally_json_close(json, '}');
	mapper_free(&mapper);
	pins_free(&pins);
	profile_exit(&profile);
}

void report_census(struct htally_json *json, const struct target *target,
		   struct symbols *symbols)
{
	const struct htally_census *census =
		htally_recording_census(target->recording);
	struct page_source source;
	struct mapper mapper;

	if (pins_stand_in(target))
		report_pins(json, target, symbols);
	if (!census)
		return;
	begin(&mapper, json);
	pages_from_census(&source, census, take_page, &mapper);
	analysis_finish(&mapper.analysis, &source);
	finish(json, &mapper.analysis, &source);
	htally_json_u64(json, "timeNs", census->time_ns);
	htally_json_u64(json, "durationNs", census->duration_ns);
	htally_json_close(json, '}');
	mapper_free(&mapper);
}

static void put_page_size(struct htally_json *json,
			  const struct page_source *source)
{
	if (!source->assumed_pages)
		return;
	htally_json_open(json, "assumed", '{');
	htally_json_u64(json, "size", source->page_size);
	htally_json_u64(json, "likelySize", source->likely_size);
	htally_json_u64(json, "shortPages", source->short_pages);
	htally_json_close(json, '}');
}

int report_page_profile(struct htally_json *json, int fd,
			const struct profile_opts *opts,
			const struct htally_error *error)
{
	struct page_source source;
	struct mapper mapper;
	int ret;

	begin(&mapper, json);
	ret = pages_from_profile(&source, fd, opts, take_page, &mapper, error);
	if (!ret) {
		struct findings findings = { 0 };

		analysis_finish(&mapper.analysis, &source);
		finish(json, &mapper.analysis, &source);
		put_page_size(json, &source);
		htally_json_close(json, '}');
		findings_of_pages(&findings, &mapper.analysis, &source, 0);
		findings_json(json, &findings);
		findings_free(&findings);
	}
	mapper_free(&mapper);
	page_source_free(&source);
	return ret;
}
