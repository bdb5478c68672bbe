// SPDX-License-Identifier: MIT
#include "export/format/json-writer.h"
#include "tools/pages/print.h"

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

static void put_types(struct htally_json *json, const struct analysis *analysis)
{
	open_on_new_line(json, "types", '[');
	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];

		open_on_new_line(json, NULL, '{');
		htally_json_string(json, "name", type->name);
		put_use(json, &type->on, type->live_bytes);
		htally_json_u64(json, "objects", type->objects);
		htally_json_u64(json, "pinned_pages", type->pinned.pages);
		htally_json_u64(json, "pinned_waste_bytes",
				page_waste(&type->pinned));
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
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
		     const struct page_source *source)
{
	struct htally_text out;
	struct htally_json json = htally_json_start(&out);
	char buf[16384];

	htally_text_to_fd(&out, fd, buf, sizeof(buf));
	json.colon = ": ";
	json.comma = ", ";
	htally_json_open(&json, NULL, '{');
	put_totals(&json, analysis, source);
	put_types(&json, analysis);
	put_classes(&json, analysis);
	htally_json_end_line(&json);
	return htally_text_finish(&out);
}
