// SPDX-License-Identifier: MIT
/* The windows' pages as a census with weights, scaled as their survey says. */
#include "tools/pages/pin-survey.h"
#include "tools/profile/whole.h"
#include "tools/util/cli.h"

struct reader {
	struct pins *pins;
	struct pin_namer namer;
	struct pin_places places;
	struct pin_survey survey;
	size_t next_head;
	struct htally_census_run *runs;
	uint32_t *run_objects;
	double *live_scales;
	size_t room;
	page_fn *fn;
	void *arg;
};

static bool counts_object(struct reader *reader,
			  const struct htally_pin_page *page,
			  const struct htally_pin_piece *piece)
{
	const struct pin_survey *survey = &reader->survey;

	if (!piece->starts)
		return pin_page_is_sure(page);
	if (reader->next_head == survey->head_count ||
	    survey->heads[reader->next_head] != page->address + piece->offset)
		return true;
	reader->next_head++;
	return false;
}

/* Free bytes need no runs: the analysis does not ask where they lie. */
static struct htally_census_page page_of(struct reader *reader,
					 const struct htally_pin_page *page)
{
	struct htally_census_page out = {
		.address = page->address,
		.size = page->size,
		.object_size = page->large ? htally_pin_page_live(page) : 1,
		.run_count =
			page->large ? !!page->piece_count : page->piece_count,
		.large = page->large,
	};

	if (reader->room <= out.run_count) {
		reader->room = 2 * (size_t)out.run_count + 1;
		reader->runs = cli_resize(reader->runs, reader->room,
					  sizeof(*reader->runs));
		reader->run_objects = cli_resize(
			reader->run_objects, reader->room, sizeof(uint32_t));
		reader->live_scales = cli_resize(reader->live_scales,
						 reader->room, sizeof(double));
	}
	for (uint32_t i = 0; i < out.run_count; i++) {
		const struct htally_pin_piece *piece = &page->pieces[i];

		reader->runs[i] = (struct htally_census_run){
			pin_namer_stack(&reader->namer, piece->site),
			page->large ? 1 : (uint32_t)piece->size,
		};
		reader->run_objects[i] = counts_object(reader, page, piece);
		reader->live_scales[i] =
			reader->survey.live_scales[piece->site];
		out.slots += reader->runs[i].count;
	}
	out.live_slots = out.slots;
	out.runs = reader->runs;
	out.run_objects = reader->run_objects;
	return out;
}

static void read_page(const struct htally_pin_page *page, void *arg)
{
	struct reader *reader = arg;
	struct pins *pins = reader->pins;
	const struct htally_census_page plain = page_of(reader, page);
	const struct page_seen seen = {
		.weight = page->weight,
		.place = pin_place(&reader->places, page),
		.live_scales = reader->live_scales,
		.waste_scale = reader->survey.waste_scale,
	};

	analysis_add_seen(&pins->by_stack, &plain, &seen);
	for (uint32_t i = 0; i < plain.run_count; i++)
		reader->runs[i].type =
			pins->stacks[reader->runs[i].type].function;
	analysis_add_seen(&pins->by_function, &plain, &seen);
	if (reader->fn)
		reader->fn(&plain, reader->arg);
}

static struct page_sum sum_of(const struct pins *pins, double live,
			      double unused)
{
	const uint64_t size = pins->loaded->page_size;
	const uint64_t own = whole_number(live, &(double){ 0 });
	const uint64_t bytes = own + whole_number(unused, &(double){ 0 });

	return (struct page_sum){ (bytes + size / 2) / size, bytes, own };
}

static int most_blame_first(const void *left, const void *right)
{
	const struct page_type *a = *(const struct page_type *const *)left;
	const struct page_type *b = *(const struct page_type *const *)right;

	if (a->sparse_waste != b->sparse_waste)
		return a->sparse_waste > b->sparse_waste ? -1 : 1;
	return (a > b) - (a < b);
}

static const struct page_type **ranked(const struct analysis *analysis)
{
	const size_t size = sizeof(struct page_type *);
	const struct page_type **order =
		cli_resize(NULL, analysis->type_count + 1, size);

	for (size_t i = 0; i < analysis->type_count; i++)
		order[i] = &analysis->types[i];
	qsort(order, analysis->type_count, size, most_blame_first);
	return order;
}

static void finish(struct pins *pins, const struct pin_totals *totals)
{
	const char **names =
		cli_resize(NULL, pins->stack_count + 1, sizeof(*names));
	const struct page_type **stacks;

	pins->source.types = names;
	for (size_t i = 0; i < pins->stack_count; i++)
		names[i] = pins->stacks[i].frames[0]->name;
	analysis_finish(&pins->by_stack, &pins->source);
	for (size_t i = 0; i < pins->function_count; i++)
		names[i] = pins->functions[i].name;
	pins->source.type_count = (uint32_t)pins->function_count;
	analysis_finish(&pins->by_function, &pins->source);

	pins->by_function.total = sum_of(pins, totals->live, totals->waste);
	pins->by_function.empty = sum_of(pins, 0, totals->empty);
	pins->by_stack.total = pins->by_function.total;
	pins->worst = ranked(&pins->by_function);
	stacks = ranked(&pins->by_stack);
	for (size_t i = 0; i < pins->by_stack.type_count; i++) {
		struct pin_function *function =
			&pins->functions[pins->stacks[stacks[i]->id].function];

		function->stacks =
			cli_grow(function->stacks, function->stack_count,
				 sizeof(struct page_type *));
		function->stacks[function->stack_count++] = stacks[i];
	}
	free(stacks);
}

bool pins_stand_in(const struct target *target)
{
	const struct htally_recording *recording = target->recording;

	return recording->pins && !recording->takes_census;
}

void pins_read(struct pins *pins, const struct target *target,
	       struct profile *profile, page_fn *fn, void *arg)
{
	const struct htally_loaded_pins *loaded = target->recording->pins;
	struct reader reader = {
		.pins = pins,
		.places.loaded = loaded,
		.fn = fn,
		.arg = arg,
	};

	*pins = (struct pins){
		.loaded = loaded,
		.by_function.sample = {
			.page_size = loaded->page_size,
			.window_bytes = (double)account_grain(loaded),
		},
	};
	reader.survey = pins_survey(pins, target);
	pins->by_stack.sample = pins->by_function.sample;
	pin_namer_init(&reader.namer, pins, profile);
	htally_pins_visit(loaded, read_page, &reader);
	pin_namer_exit(&reader.namer);
	free(reader.runs);
	free(reader.run_objects);
	free(reader.live_scales);
	finish(pins, &reader.survey.totals);
	pin_survey_free(&reader.survey);
	pins_find_doubts(pins, target);
}

void pins_free(struct pins *pins)
{
	for (size_t i = 0; i < pins->function_count; i++)
		free(pins->functions[i].stacks);
	for (size_t i = 0; i < pins->stack_count; i++)
		free(pins->stacks[i].frames);
	for (size_t i = 0; i < pins->doubt_count; i++)
		free(pins->doubts[i]);
	free(pins->functions);
	free(pins->stacks);
	free(pins->doubts);
	free(pins->worst);
	free((void *)pins->source.types);
	analysis_free(&pins->by_function);
	analysis_free(&pins->by_stack);
}
