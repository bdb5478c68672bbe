// SPDX-License-Identifier: MIT
#include "tools/pages/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "tools/util/cli.h"

static void add(struct page_sum *sum, const struct htally_census_page *page)
{
	sum->pages++;
	sum->bytes += page->size;
	sum->live_bytes += page->live_slots * page->object_size;
}

static struct page_type *type_at(struct analysis *analysis, uint32_t id)
{
	while (unlikely(analysis->type_count <= id)) {
		const size_t next = analysis->type_count++;

		analysis->types = cli_grow(analysis->types, next,
					   sizeof(*analysis->types));
		analysis->types[next] =
			(struct page_type){ .id = (uint32_t)next };
	}
	return &analysis->types[id];
}

static void add_types(struct analysis *analysis,
		      const struct htally_census_page *page)
{
	struct page_type *type = NULL;
	uint32_t kinds = 0;

	for (uint32_t i = 0; i < page->run_count; i++) {
		const struct htally_census_run *run = &page->runs[i];

		if (run->type == HTALLY_GARBAGE)
			continue;
		type = type_at(analysis, run->type);
		type->objects += run->count;
		type->live_bytes += run->count * page->object_size;
		if (type->last_page == analysis->total.pages)
			continue;
		type->last_page = analysis->total.pages;
		add(&type->on, page);
		kinds++;
	}
	if (kinds == 1)
		add(&type->pinned, page);
}

static void add_class(struct analysis *analysis,
		      const struct htally_census_page *page)
{
	const uint64_t key[] = { page->large ? 0 : page->object_size,
				 page->large ? 0 : page->size };
	const uint32_t id = map_number(&analysis->class_ids, MAP_KEY(key));
	struct size_class *class;

	if (id == analysis->class_count) {
		analysis->classes =
			cli_grow(analysis->classes, analysis->class_count++,
				 sizeof(*analysis->classes));
		analysis->classes[id] = (struct size_class){
			.object_size = key[0],
			.page_size = key[1],
		};
	}
	class = &analysis->classes[id];
	class->objects += page->live_slots;
	class->slots = MAX_OF(class->slots, page->slots);
	add(&class->on, page);
}

void analysis_add(const struct htally_census_page *page, void *arg)
{
	const unsigned __int128 live =
		(unsigned __int128)page->live_slots * page->object_size;
	const size_t bin = (size_t)(live * OCCUPANCY_BINS / page->size);
	struct analysis *analysis = arg;

	if (!page->live_slots) {
		add(&analysis->empty, page);
		return;
	}
	add(&analysis->total, page);
	add(&analysis->occupancy[MIN_OF(bin, OCCUPANCY_BINS - 1)], page);
	if (page->large)
		add(&analysis->large, page);
	add_types(analysis, page);
	add_class(analysis, page);
}

static int larger_first(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int compare_types(const void *left, const void *right)
{
	const struct page_type *a = left, *b = right;
	int order = larger_first(a->on.pages, b->on.pages);

	if (!order)
		order = larger_first(a->live_bytes, b->live_bytes);
	return order ? order : strcmp(a->name, b->name);
}

static int compare_classes(const void *left, const void *right)
{
	const struct size_class *a = left, *b = right;
	int order = larger_first(a->on.pages, b->on.pages);

	if (!order)
		order = larger_first(b->object_size, a->object_size);
	return order ? order : larger_first(b->page_size, a->page_size);
}

static void compact(struct analysis *analysis, struct size_class *class)
{
	const uint64_t needed =
		(class->objects + class->slots - 1) / class->slots;

	if (!class->object_size)
		return;
	class->freeable_pages = class->on.pages - needed;
	analysis->freeable.pages += class->freeable_pages;
	analysis->freeable.bytes += class->freeable_pages * class->page_size;
}

void analysis_finish(struct analysis *analysis,
		     const struct page_source *source)
{
	size_t used = 0;

	for (size_t id = 0; id < analysis->type_count; id++) {
		if (!analysis->types[id].objects)
			continue;
		analysis->types[used] = analysis->types[id];
		analysis->types[used++].name = source->types[id];
	}
	analysis->type_count = used;
	if (!used)
		return;
	for (size_t i = 0; i < analysis->class_count; i++)
		compact(analysis, &analysis->classes[i]);
	qsort(analysis->types, used, sizeof(*analysis->types), compare_types);
	qsort(analysis->classes, analysis->class_count,
	      sizeof(*analysis->classes), compare_classes);
}

const struct page_type *analysis_culprit(const struct analysis *analysis)
{
	const struct page_type *worst = NULL;
	uint64_t most = 0;

	for (size_t i = 0; i < analysis->type_count; i++) {
		if (page_waste(&analysis->types[i].pinned) <= most)
			continue;
		worst = &analysis->types[i];
		most = page_waste(&worst->pinned);
	}
	return worst;
}

void analysis_free(struct analysis *analysis)
{
	free(analysis->types);
	free(analysis->classes);
	map_free(&analysis->class_ids);
}
