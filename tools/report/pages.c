// SPDX-License-Identifier: MIT
/* The page map and its analysis. Pages are written as the source gives them. */
#include "tools/pages/analysis.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"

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

	analysis_add(page, &mapper->analysis);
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
static void finish(struct mapper *mapper, const struct page_source *source)
{
	struct htally_json *json = mapper->json;

	htally_json_close(json, ']');
	analysis_finish(&mapper->analysis, source);
	put_analysis(json, &mapper->analysis);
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

void report_census(struct htally_json *json,
		   const struct htally_recording *recording)
{
	const struct htally_census *census = htally_recording_census(recording);
	struct page_source source;
	struct mapper mapper;

	if (!census)
		return;
	begin(&mapper, json);
	pages_from_census(&source, census, put_page, &mapper);
	finish(&mapper, &source);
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
	ret = pages_from_profile(&source, fd, opts, put_page, &mapper, error);
	if (!ret) {
		struct findings findings = { 0 };

		finish(&mapper, &source);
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
