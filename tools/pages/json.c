// SPDX-License-Identifier: MIT
#include "export/format/escape.h"
#include "tools/pages/print.h"

/* @before is the punctuation and the key. */
static void put(struct htally_text *out, const char *before, uint64_t value)
{
	htally_text_str(out, before);
	htally_text_u64(out, value, 0);
}

/* The command leaves LC_NUMERIC alone, so this prints a point. */
static void put_use(struct htally_text *out, const char *before,
		    const struct page_sum *on, uint64_t live_bytes)
{
	char share[16];

	snprintf(share, sizeof(share), "%.6f", page_utilization(on));
	htally_text_str(out, before);
	put(out, "\"pages\": ", on->pages);
	htally_text_str(out, ", \"utilization\": ");
	htally_text_str(out, share);
	put(out, ", \"live_bytes\": ", live_bytes);
	put(out, ", \"page_bytes\": ", on->bytes);
}

static void put_types(struct htally_text *out, const struct analysis *analysis)
{
	htally_text_str(out, ",\n\"types\": [");
	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];

		htally_text_str(out, i ? ",\n{\"name\": " : "\n{\"name\": ");
		htally_escape(out, type->name, HTALLY_AS_JSON);
		put_use(out, ", ", &type->on, type->live_bytes);
		put(out, ", \"objects\": ", type->objects);
		put(out, ", \"pinned_pages\": ", type->pinned.pages);
		put(out,
		    ", \"pinned_waste_bytes\": ", page_waste(&type->pinned));
		htally_text_char(out, '}');
	}
	htally_text_char(out, ']');
}

static void put_classes(struct htally_text *out,
			const struct analysis *analysis)
{
	htally_text_str(out, ",\n\"size_classes\": [");
	for (size_t i = 0; i < analysis->class_count; i++) {
		const struct size_class *class = &analysis->classes[i];

		htally_text_str(out, i ? ",\n" : "\n");
		put(out, "{\"object_size\": ", class->object_size);
		put(out, ", \"page_size\": ", class->page_size);
		put_use(out, ", ", &class->on, class->on.live_bytes);
		put(out, ", \"objects\": ", class->objects);
		put(out, ", \"freeable_pages\": ", class->freeable_pages);
		htally_text_char(out, '}');
	}
	htally_text_char(out, ']');
}

int pages_print_json(int fd, const struct analysis *analysis,
		     const struct page_source *source)
{
	struct htally_text text, *out = &text;
	char buf[16384];

	htally_text_to_fd(out, fd, buf, sizeof(buf));
	put_use(out, "{", &analysis->total, analysis->total.live_bytes);
	put(out, ", \"waste_bytes\": ", page_waste(&analysis->total));
	put(out, ",\n\"freeable_pages\": ", analysis->freeable.pages);
	put(out, ", \"freeable_bytes\": ", analysis->freeable.bytes);
	put(out, ", \"empty_pages\": ", analysis->empty.pages);
	put(out, ", \"empty_bytes\": ", analysis->empty.bytes);
	put(out, ",\n\"pages_lost\": ", source->pages_lost);
	put(out, ", \"pages_invalid\": ", source->pages_invalid);
	put(out, ", \"threads_missing\": ", source->threads_missing);
	for (size_t i = 0; i < OCCUPANCY_BINS; i++)
		put(out, i ? ", " : ",\n\"occupancy\": [",
		    analysis->occupancy[i].pages);
	htally_text_char(out, ']');
	put_types(out, analysis);
	put_classes(out, analysis);
	htally_text_str(out, "}\n");
	return htally_text_finish(out);
}
