// SPDX-License-Identifier: MIT
#include "tools/pages/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "tools/profile/whole.h"
#include "tools/util/cli.h"

/* The page that is being added. */
struct visit {
	const struct htally_census_page *page;
	const struct page_seen *seen; /* NULL unless it is from a sample */
	uint64_t live;		      /* its own bytes */
	uint32_t kinds;		      /* the length of analysis.present */
	struct page_sum sum;	      /* what it stands for */
	uint64_t objects;	      /* likewise */
};

static void add(struct page_sum *sum, const struct visit *visit)
{
	sum->pages += visit->sum.pages;
	sum->bytes += visit->sum.bytes;
	sum->live_bytes += visit->sum.live_bytes;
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

/* Adds up each type's runs in its part. */
static void gather(struct analysis *analysis, struct visit *visit)
{
	const struct htally_census_page *page = visit->page;

	if (analysis->present_room < page->run_count) {
		analysis->present_room = 2 * (size_t)page->run_count;
		analysis->present =
			cli_resize(analysis->present, analysis->present_room,
				   sizeof(*analysis->present));
	}
	for (uint32_t i = 0; i < page->run_count; i++) {
		const struct htally_census_run *run = &page->runs[i];
		struct page_part *part;

		if (run->type == HTALLY_GARBAGE)
			continue;
		part = &type_at(analysis, run->type)->part;
		if (!part->live_bytes)
			analysis->present[visit->kinds++] = run->type;
		part->live_bytes += run->count * page->object_size;
		part->objects +=
			page->run_objects ? page->run_objects[i] : run->count;
		if (visit->seen)
			part->scaled_bytes +=
				(double)(run->count * page->object_size) *
				visit->seen->live_scales[i];
	}
}

static bool is_sparse(const struct visit *visit)
{
	return visit->live <= visit->page->size / 2;
}

/* Intervals rest on what was seen, before any scale. */
static void spread_part(struct page_type *type, const struct visit *visit)
{
	const double size = (double)visit->page->size;
	const double live = (double)type->part.live_bytes;
	const double share = size * live / (double)visit->live;
	const bool sparse = is_sparse(visit), alone = visit->kinds == 1;
	const double values[PAGE_FIGURES] = {
		[FIGURE_LIVE] = live,
		[FIGURE_OBJECTS] = (double)type->part.objects,
		[FIGURE_ON] = size,
		[FIGURE_WASTE] = share - live,
		[FIGURE_SPARSE] = sparse ? share : 0,
		[FIGURE_SPARSE_WASTE] = sparse ? share - live : 0,
		[FIGURE_PINNED] = alone ? size : 0,
		[FIGURE_PINNED_WASTE] = alone ? size - live : 0,
	};

	if (!type->spreads)
		type->spreads = memset(
			cli_resize(NULL, PAGE_FIGURES, sizeof(*type->spreads)),
			0, PAGE_FIGURES * sizeof(*type->spreads));
	for (size_t i = 0; i < PAGE_FIGURES; i++)
		spread_add(&type->spreads[i], visit->seen->place,
			   visit->seen->weight, values[i]);
}

/* Turns the page's parts, and its sum, into what they stand for. */
static void weigh(struct analysis *analysis, struct visit *visit)
{
	const struct page_seen *seen = visit->seen;
	const double weight = (double)seen->weight;
	const double unused = (double)(visit->page->size - visit->live);
	struct page_sum *sum = &visit->sum;

	sum->live_bytes = 0;
	for (uint32_t i = 0; i < visit->kinds; i++) {
		struct page_type *type = &analysis->types[analysis->present[i]];
		struct page_part *part = &type->part;
		const double scale =
			weight * part->scaled_bytes / (double)part->live_bytes;

		spread_part(type, visit);
		part->live_bytes =
			whole_number((double)part->live_bytes * scale,
				     &analysis->carry.live);
		part->objects = whole_number((double)part->objects * scale,
					     &analysis->carry.objects);
		sum->live_bytes += part->live_bytes;
	}
	sum->bytes = sum->live_bytes +
		     whole_number(unused * weight * seen->waste_scale,
				  &analysis->carry.unused);
	sum->pages = whole_number((double)sum->bytes /
					  (double)analysis->sample.page_size,
				  &analysis->carry.pages);
}

static void add_types(struct analysis *analysis, struct visit *visit)
{
	const struct page_sum *sum = &visit->sum;

	for (uint32_t i = 0; i < visit->kinds; i++) {
		struct page_type *type = &analysis->types[analysis->present[i]];
		const double share = sum->live_bytes ?
					     (double)type->part.live_bytes /
						     (double)sum->live_bytes :
					     1.0 / visit->kinds;
		const double waste = share * (double)page_waste(sum);

		type->objects += type->part.objects;
		type->live_bytes += type->part.live_bytes;
		type->waste += waste;
		type->large |= visit->page->large;
		visit->objects += type->part.objects;
		type->part = (struct page_part){ 0 };
		add(&type->on, visit);
		if (visit->kinds == 1)
			add(&type->pinned, visit);
		if (!is_sparse(visit))
			continue;
		type->sparse_pages += share * (double)sum->pages;
		type->sparse_bytes += share * (double)sum->bytes;
		type->sparse_waste += waste;
	}
}

static void add_class(struct analysis *analysis, const struct visit *visit)
{
	const struct htally_census_page *page = visit->page;
	const uint64_t key[] = {
		page->large || page->run_objects ? 0 : page->object_size,
		page->large ? 0 : page->size,
	};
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
	class->objects += visit->objects;
	class->slots = MAX_OF(class->slots, page->slots);
	add(&class->on, visit);
}

static void spread_page(struct analysis *analysis, const struct visit *visit)
{
	const uint64_t place = visit->seen->place, weight = visit->seen->weight;
	const double size = (double)visit->page->size;
	const double live = (double)visit->live;

	if (!visit->live) {
		spread_add(&analysis->empty_spread, place, weight, size);
		return;
	}
	spread_add(&analysis->spreads[FIGURE_LIVE], place, weight, live);
	spread_add(&analysis->spreads[FIGURE_ON], place, weight, size);
	spread_add(&analysis->spreads[FIGURE_WASTE], place, weight,
		   size - live);
}

void analysis_add_seen(struct analysis *analysis,
		       const struct htally_census_page *page,
		       const struct page_seen *seen)
{
	const uint64_t live = page->live_slots * page->object_size;
	const size_t bin =
		(size_t)((unsigned __int128)live * OCCUPANCY_BINS / page->size);
	struct visit visit = {
		.page = page,
		.seen = seen,
		.live = live,
		.sum = { 1, page->size, live },
	};

	gather(analysis, &visit);
	if (seen) {
		spread_page(analysis, &visit);
		weigh(analysis, &visit);
	}
	if (!live) {
		add(&analysis->empty, &visit);
		return;
	}
	add(&analysis->total, &visit);
	add(&analysis->occupancy[MIN_OF(bin, OCCUPANCY_BINS - 1)], &visit);
	if (page->large)
		add(&analysis->large, &visit);
	add_types(analysis, &visit);
	add_class(analysis, &visit);
}

void analysis_add(const struct htally_census_page *page, void *analysis)
{
	analysis_add_seen(analysis, page, NULL);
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

/* Objects of mixed sizes are packed end to end, across the pages' ends. */
static void compact(struct analysis *analysis, struct size_class *class)
{
	const uint64_t have =
		class->object_size ? class->objects : class->on.live_bytes;
	const uint64_t fit =
		class->object_size ? class->slots : class->page_size;

	if (!class->page_size)
		return;
	class->freeable_pages =
		htally_sub_saturating(class->on.pages, (have + fit - 1) / fit);
	analysis->freeable.pages += class->freeable_pages;
	analysis->freeable.bytes += class->freeable_pages * class->page_size;
}

void analysis_finish(struct analysis *analysis,
		     const struct page_source *source)
{
	size_t used = 0;

	for (size_t id = 0; id < analysis->type_count; id++) {
		if (!analysis->types[id].on.bytes) {
			free(analysis->types[id].spreads);
			continue;
		}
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

double analysis_blame(const struct analysis *analysis,
		      const struct page_type *type)
{
	return analysis->sample.page_size ? type->sparse_waste :
					    (double)page_waste(&type->pinned);
}

const struct page_type *analysis_culprit(const struct analysis *analysis)
{
	const struct page_type *worst = NULL;
	double most = 0;

	for (size_t i = 0; i < analysis->type_count; i++) {
		if (analysis_blame(analysis, &analysis->types[i]) <= most)
			continue;
		worst = &analysis->types[i];
		most = analysis_blame(analysis, worst);
	}
	return worst;
}

void analysis_free(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->type_count; i++)
		free(analysis->types[i].spreads);
	free(analysis->types);
	free(analysis->classes);
	free(analysis->present);
	map_free(&analysis->class_ids);
}
