// SPDX-License-Identifier: MIT
#include "export/format/json-writer.h"
#include "tools/pages/print.h"
#include "tools/profile/whole.h"

static void put_use(struct htally_json *json, const struct page_sum *on,
		    uint64_t live_bytes)
{
	char share[16];

	/* The command leaves LC_NUMERIC alone, so this prints a point. */
	snprintf(share, sizeof(share), "%.6f", page_utilization(on));
	htally_json_u64(json, "pages", on->pages);
	htally_text_str(htally_json_key(json, "utilization"), share);
	htally_json_u64(json, "live_bytes", live_bytes);
	htally_json_u64(json, "page_bytes", on->bytes);
}

static void put_rounded(struct htally_json *json, const char *key, double value)
{
	htally_json_u64(json, key, whole_number(value, &(double){ 0 }));
}

static void open_on_new_line(struct htally_json *json, const char *key,
			     char bracket)
{
	htally_json_break(json);
	htally_json_open(json, key, bracket);
}

static void put_totals(struct htally_json *json,
		       const struct analysis *analysis,
		       const struct page_source *source)
{
	put_use(json, &analysis->total, analysis->total.live_bytes);
	htally_json_u64(json, "waste_bytes", page_waste(&analysis->total));
	htally_json_break(json);
	htally_json_u64(json, "freeable_pages", analysis->freeable.pages);
	htally_json_u64(json, "freeable_bytes", analysis->freeable.bytes);
	htally_json_u64(json, "empty_pages", analysis->empty.pages);
	htally_json_u64(json, "empty_bytes", analysis->empty.bytes);
	htally_json_break(json);
	htally_json_u64(json, "pages_lost", source->pages_lost);
	htally_json_u64(json, "pages_invalid", source->pages_invalid);
	htally_json_u64(json, "threads_missing", source->threads_missing);
	htally_json_u64(json, "pages_doubtful", source->pages_doubtful);
	open_on_new_line(json, "occupancy", '[');
	for (size_t i = 0; i < OCCUPANCY_BINS; i++)
		htally_json_u64(json, NULL, analysis->occupancy[i].pages);
	htally_json_close(json, ']');
}

static void put_interval(struct htally_json *json, const char *key,
			 struct page_estimate estimate)
{
	htally_json_open(json, key, '[');
	put_rounded(json, NULL, estimate.low);
	put_rounded(json, NULL, estimate.high);
	htally_json_close(json, ']');
}

/* Pages are rounded one by one, so their count may stray from their bytes. */
static void put_pages_interval(struct htally_json *json, const char *key,
			       const struct analysis *analysis,
			       struct page_estimate bytes, double pages)
{
	struct page_estimate estimate = analysis_in_pages(analysis, bytes);

	estimate.low = MIN_OF(estimate.low, pages);
	estimate.high = MAX_OF(estimate.high, pages);
	put_interval(json, key, estimate);
}

static void put_intervals(struct htally_json *json,
			  const struct analysis *analysis,
			  const struct page_type *type)
{
	struct page_estimate of[PAGE_FIGURES];

	for (int i = 0; i < PAGE_FIGURES; i++)
		of[i] = analysis_estimate(analysis, type, (enum page_figure)i);
	htally_json_open(json, "intervals", '{');
	put_pages_interval(json, "pages", analysis, of[FIGURE_ON],
			   (double)type->on.pages);
	put_interval(json, "live_bytes", of[FIGURE_LIVE]);
	put_interval(json, "objects", of[FIGURE_OBJECTS]);
	put_pages_interval(json, "pinned_pages", analysis, of[FIGURE_PINNED],
			   (double)type->pinned.pages);
	put_interval(json, "pinned_waste_bytes", of[FIGURE_PINNED_WASTE]);
	put_interval(json, "waste_bytes", of[FIGURE_WASTE]);
	put_pages_interval(json, "sparse_pages", analysis, of[FIGURE_SPARSE],
			   type->sparse_pages);
	put_interval(json, "sparse_waste_bytes", of[FIGURE_SPARSE_WASTE]);
	htally_json_close(json, '}');
}

static void put_figures(struct htally_json *json,
			const struct analysis *analysis,
			const struct page_type *type)
{
	put_use(json, &type->on, type->live_bytes);
	htally_json_u64(json, "objects", type->objects);
	htally_json_u64(json, "pinned_pages", type->pinned.pages);
	htally_json_u64(json, "pinned_waste_bytes", page_waste(&type->pinned));
	put_rounded(json, "waste_bytes", type->waste);
	put_rounded(json, "sparse_pages", type->sparse_pages);
	put_rounded(json, "sparse_waste_bytes", type->sparse_waste);
	if (type->spreads)
		put_intervals(json, analysis, type);
}

static void put_stacks(struct htally_json *json, const struct pins *pins,
		       const struct pin_function *function)
{
	htally_json_open(json, "stacks", '[');
	for (size_t i = 0; i < function->stack_count; i++) {
		const struct page_type *type = function->stacks[i];
		const struct pin_stack *stack = &pins->stacks[type->id];

		open_on_new_line(json, NULL, '{');
		htally_json_open(json, "frames", '[');
		for (size_t at = 0; at < stack->depth; at++) {
			const struct symbol *frame = stack->frames[at];

			htally_json_open(json, NULL, '{');
			htally_json_string(json, "function", frame->name);
			htally_json_string(json, "file", frame->file);
			htally_json_u64(json, "line", frame->line);
			htally_json_close(json, '}');
		}
		htally_json_close(json, ']');
		htally_json_bool(json, "walked",
				 stack->kind == HTALLY_PIN_WALKED);
		put_figures(json, &pins->by_stack, type);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

static void put_types(struct htally_json *json, const struct analysis *analysis,
		      const struct pins *pins)
{
	open_on_new_line(json, "types", '[');
	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];

		open_on_new_line(json, NULL, '{');
		htally_json_string(json, "name", type->name);
		put_figures(json, analysis, type);
		if (pins)
			put_stacks(json, pins, &pins->functions[type->id]);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

static void put_sample(struct htally_json *json, const struct pins *pins)
{
	const struct htally_loaded_pins *loaded = pins->loaded;
	const struct analysis *analysis = &pins->by_function;

	open_on_new_line(json, "intervals", '{');
	put_pages_interval(json, "pages", analysis,
			   analysis_estimate(analysis, NULL, FIGURE_ON),
			   (double)analysis->total.pages);
	put_interval(json, "live_bytes",
		     analysis_estimate(analysis, NULL, FIGURE_LIVE));
	put_interval(json, "waste_bytes",
		     analysis_estimate(analysis, NULL, FIGURE_WASTE));
	put_interval(json, "empty_bytes", analysis_empty(analysis));
	htally_json_close(json, '}');
	open_on_new_line(json, "sample", '{');
	htally_json_u64(json, "page_size", loaded->page_size);
	htally_json_u64(json, "window_size", loaded->window_size);
	htally_json_u64(json, "one_in", loaded->one_in);
	htally_json_u64(json, "windows", pins->windows);
	htally_json_u64(json, "windows_unread", loaded->windows_unread);
	htally_json_u64(json, "windows_inherited", loaded->windows_inherited);
	htally_json_u64(json, "objects_lost", loaded->objects_lost);
	htally_json_u64(json, "read_ns", loaded->read_ns);
	htally_json_open(json, "doubts", '[');
	for (size_t i = 0; i < pins->doubt_count; i++)
		htally_json_string(json, NULL, pins->doubts[i]);
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static void put_classes(struct htally_json *json,
			const struct analysis *analysis)
{
	open_on_new_line(json, "size_classes", '[');
	for (size_t i = 0; i < analysis->class_count; i++) {
		const struct size_class *class = &analysis->classes[i];

		open_on_new_line(json, NULL, '{');
		htally_json_u64(json, "object_size", class->object_size);
		htally_json_u64(json, "page_size", class->page_size);
		put_use(json, &class->on, class->on.live_bytes);
		htally_json_u64(json, "objects", class->objects);
		htally_json_u64(json, "freeable_pages", class->freeable_pages);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
}

int pages_print_json(int fd, const struct analysis *analysis,
		     const struct page_source *source, const struct pins *pins)
{
	struct htally_text out;
	struct htally_json json = htally_json_start(&out);
	char buf[16384];

	htally_text_to_fd(&out, fd, buf, sizeof(buf));
	json.colon = ": ";
	json.comma = ", ";
	htally_json_open(&json, NULL, '{');
	put_totals(&json, analysis, source);
	if (pins)
		put_sample(&json, pins);
	put_types(&json, analysis, pins);
	put_classes(&json, analysis);
	htally_json_end_line(&json);
	return htally_text_finish(&out);
}
