// SPDX-License-Identifier: MIT
#include "tests/tools/pages/heap.h"

#include <inttypes.h>

/* Low numbers are the common ones. */
static int skewed(struct rng *rng, int limit)
{
	uint64_t value = (uint64_t)limit;

	for (uint64_t i = rng_below(rng, 8); i; i--)
		value = rng_below(rng, value) + 1;
	return (int)rng_below(rng, value);
}

void heap_fill(struct heap_page *page, struct rng *rng, int types)
{
	static const uint64_t live_percent[] = { 0, 1, 5, 30, 60, 95, 100 };
	const uint64_t live = live_percent[rng_below(rng, 7)];
	const uint64_t mixed = 25 * rng_below(rng, 4);
	const int usual = skewed(rng, types);
	static uint64_t serial;

	/* An odd factor scatters the pages, and gives no address twice. */
	page->address = 0x7f0000000000 +
			serial++ * 0x9e3779 % (1 << 24) * HEAP_PAGE_SIZE;
	page->object_size = 16 * (1 + (unsigned int)skewed(rng, 127));
	page->slots = (HEAP_PAGE_SIZE - 8) / page->object_size;
	for (unsigned int i = 0; i < page->slots; i++) {
		page->types[i] = rng_below(rng, 100) < mixed ?
					 skewed(rng, types) :
					 usual;
		if (rng_below(rng, 100) >= live)
			page->types[i] = HEAP_DEAD;
	}
	/* Julia writes a dead page in both ways. */
	if (!live && rng_below(rng, 2))
		page->slots = 0;
}

static void write_name(FILE *out, const char *name, bool raw)
{
	putc_unlocked('"', out);
	for (; *name; name++) {
		if (!raw && (*name == '"' || *name == '\\'))
			putc_unlocked('\\', out);
		if (!raw && (unsigned char)*name < ' ')
			fprintf(out, "\\u%04X", (unsigned int)*name);
		else
			putc_unlocked(*name, out);
	}
	putc_unlocked('"', out);
}

static void write_objects(FILE *out, const struct heap_page *page,
			  heap_name_fn *name, enum heap_style style)
{
	const char *comma = style == HEAP_PRETTY    ? ",\n        " :
			    style == HEAP_REORDERED ? ", " :
						      ",";

	if (!page->slots) {
		fputs("\"empty\"", out);
		return;
	}
	for (unsigned int i = 0; i < page->slots; i++) {
		const int type = page->types[i];

		fputs(i ? comma : "", out);
		write_name(out, type == HEAP_DEAD ? "garbage" : name(type),
			   style < HEAP_JULIA_SPACED);
	}
}

void heap_write(FILE *out, const struct heap_page *page, heap_name_fn *name,
		enum heap_style style)
{
	if (style == HEAP_REORDERED)
		fputs("{\"note\": [{\"a\\\"]\": null}, -1.5e3], \"objects\": [",
		      out);
	else if (style == HEAP_COMPACT)
		fprintf(out,
			"{\"address\":\"0x%" PRIx64
			"\",\"object_size\":%u,\"objects\":[",
			page->address, page->object_size);
	else if (style == HEAP_PRETTY)
		fprintf(out,
			"\n    {\n      \"address\": \"0x%" PRIx64
			"\",\n      \"object_size\": %u,\n      \"objects\": [\n        ",
			page->address, page->object_size);
	else
		fprintf(out,
			"{\"address\": \"0x%" PRIx64
			"\",\"object_size\": %u,\"objects\": [",
			page->address, page->object_size);
	write_objects(out, page, name, style);
	if (style == HEAP_REORDERED)
		fprintf(out,
			"], \"object_size\": %u, \"address\": %" PRIu64 "}",
			page->object_size, page->address);
	else
		fputs(style == HEAP_PRETTY	? "\n      ]\n    }" :
		      style == HEAP_JULIA_LINES ? ",]}\r\n" :
						  "]}",
		      out);
}
