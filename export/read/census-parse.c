// SPDX-License-Identifier: MIT
/* An image is walked twice: to check and count, and then to fill the arrays. */
#include "export/read/census-parse.h"

#include <stdlib.h>
#include <string.h>

#define UNUSED UINT32_MAX

struct parsed {
	struct htally_census census;
	struct htally_census_page *pages;
	struct htally_census_run *runs;
	uint32_t *run_objects; /* for the runs of mixed pages */
	const char **types;
	char *names;
};

struct name {
	uint32_t id;
	uint32_t first; /* the name that stands for all with this text */
	uint32_t index; /* among the census's types, or UNUSED */
	const char *text;
};

struct parser {
	struct parsed *out;
	struct name *names; /* by id; the first is the unknown type */
	size_t name_count;
	size_t page_count;
	size_t run_count;
	size_t mixed_run_count;
	uint64_t bytes;
	uint64_t too_large;
};

struct span {
	const unsigned char *at;
	const unsigned char *end;
};

static bool get_number(struct span *span, uint64_t max, uint64_t *out)
{
	uint64_t value = 0;

	for (uint32_t shift = 0; shift < 64 && span->at < span->end;
	     shift += 7) {
		const uint64_t byte = *span->at++;

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80) {
			*out = value;
			return value <= max && (shift < 63 || byte < 2);
		}
	}
	return false;
}

/* Counts the names, and lists them if there is an array. */
static bool walk_names(struct parser *parser, const char *at, size_t size)
{
	const char *const end = at + size;
	uint32_t previous = 0, id;

	for (parser->name_count = 1; at < end; parser->name_count++) {
		const char *text = at + sizeof(id), *nul;

		if ((size_t)(end - at) <= sizeof(id))
			return false;
		memcpy(&id, at, sizeof(id));
		nul = memchr(text, '\0', (size_t)(end - text));
		if (id <= previous || !nul || nul == text ||
		    nul - text > HTALLY_STRING_MAX)
			return false;
		if (parser->names)
			parser->names[parser->name_count] =
				(struct name){ id, 0, UNUSED, text };
		previous = id;
		at = nul + 1;
	}
	return true;
}

static int by_text(const void *a, const void *b, void *arg)
{
	const struct name *names = arg;

	return strcmp(names[*(const uint32_t *)a].text,
		      names[*(const uint32_t *)b].text);
}

/* A host may call a type "(unknown)", and a damaged file anything. */
static bool merge_names(struct parser *parser)
{
	struct name *names = parser->names;
	uint32_t *order = calloc(parser->name_count, sizeof(*order));

	if (!order)
		return false;
	for (uint32_t i = 0; i < parser->name_count; i++)
		order[i] = i;
	qsort_r(order, parser->name_count, sizeof(*order), by_text, names);
	for (size_t i = 0; i < parser->name_count; i++)
		names[order[i]].first =
			i && !by_text(&order[i - 1], &order[i], names) ?
				names[order[i - 1]].first :
				order[i];
	free(order);
	return true;
}

/* Only types that occur are listed. A number with no name is unknown. */
static uint32_t index_of(struct parser *parser, uint32_t id)
{
	size_t low = 0, high = parser->name_count;
	struct htally_census *census = &parser->out->census;
	struct name *name;

	if (id == HTALLY_GARBAGE)
		return id;
	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		*(parser->names[middle].id <= id ? &low : &high) = middle;
	}
	name = &parser->names[parser->names[low].id == id ? low : 0];
	name = &parser->names[name->first];
	if (name->index == UNUSED) {
		name->index = census->type_count++;
		parser->out->types[name->index] = name->text;
	}
	return name->index;
}

/* Stores them if there are arrays. Only a @mixed page has @objects. */
static bool walk_runs(struct parser *parser, struct span *span,
		      struct htally_census_page *page, bool mixed,
		      struct htally_census_run *runs, uint32_t *objects)
{
	const uint64_t fit = !page->object_size ? 0 :
			     page->large	? 1 :
						  page->size / page->object_size;
	const uint64_t most = MIN_OF(fit, HTALLY_CENSUS_SLOTS_MAX);
	uint64_t count, type;

	while (get_number(span, most - page->slots, &count)) {
		uint64_t starts = 0;

		if (!count)
			return !page->large || page->slots;
		if (!get_number(span, UINT32_MAX, &type) ||
		    (mixed && type && !get_number(span, count, &starts)))
			break;
		if (runs)
			runs[page->run_count] = (struct htally_census_run){
				index_of(parser, (uint32_t)type - 1),
				(uint32_t)count,
			};
		if (objects)
			objects[page->run_count] = (uint32_t)starts;
		page->run_count++;
		page->slots += (uint32_t)count;
		page->live_slots += type ? (uint32_t)count : 0;
	}
	return false;
}

static bool walk_page(struct parser *parser, struct span *span)
{
	const struct parsed *out = parser->out;
	struct htally_census_page page = { 0 };
	struct htally_census_run *runs = NULL;
	uint32_t *objects = NULL;
	bool keep, mixed;
	uint64_t size;

	if (!get_number(span, UINT64_MAX, &page.address) ||
	    !get_number(span, 2 * HTALLY_CENSUS_PAGE_MAX + 1, &size))
		return false;
	page.size = size / 2;
	page.large = size % 2;
	if (!page.size || page.address + page.size < page.address ||
	    !get_number(span, page.size, &page.object_size))
		return false;
	mixed = !page.object_size && !page.large && span->at < span->end &&
		*span->at;
	if (mixed)
		page.object_size = 1;
	/* No writer sees the sum, so it is bounded here. */
	keep = page.size <= INT64_MAX - parser->bytes;
	if (keep && out->pages) {
		runs = &out->runs[parser->run_count];
		objects = mixed ? &out->run_objects[parser->mixed_run_count] :
				  NULL;
	}
	if (!walk_runs(parser, span, &page, mixed, runs, objects))
		return false;
	parser->too_large += !keep;
	if (!keep)
		return true;
	page.runs = runs;
	page.run_objects = objects;
	if (runs)
		out->pages[parser->page_count] = page;
	parser->page_count++;
	parser->run_count += page.run_count;
	parser->mixed_run_count += mixed ? page.run_count : 0;
	parser->bytes += page.size;
	return true;
}

static bool walk_chunks(struct parser *parser, const char *at, size_t size)
{
	struct htally_census_chunk chunk;

	parser->page_count = 0;
	parser->run_count = 0;
	parser->mixed_run_count = 0;
	parser->bytes = 0;
	parser->too_large = 0;
	for (; size; at += chunk.size, size -= chunk.size) {
		struct span span;

		if (size < sizeof(chunk))
			return false;
		memcpy(&chunk, at, sizeof(chunk));
		if (chunk.size < sizeof(chunk) || chunk.size > size ||
		    chunk.used > chunk.size - sizeof(chunk))
			return false;
		span.at = (const unsigned char *)at + sizeof(chunk);
		span.end = span.at + chunk.used;
		while (span.at < span.end)
			if (!walk_page(parser, &span))
				return false;
	}
	return true;
}

static bool read_header(struct htally_census_header *header, const char *image,
			size_t size)
{
	if (size < sizeof(*header))
		return false;
	memcpy(header, image, sizeof(*header));
	return header->size >= sizeof(*header) && header->number &&
	       header->chunks_size <= size && header->names_size <= size &&
	       htally_census_image_size(header) == size &&
	       header->threads_missing <= UINT32_MAX;
}

static int by_address(const void *left, const void *right)
{
	const struct htally_census_page *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->runs > b->runs) - (a->runs < b->runs);
}

static void describe(const struct parser *parser,
		     const struct htally_census_header *header)
{
	struct htally_census *census = &parser->out->census;

	census->number = header->number;
	census->time_ns = header->time_ns;
	census->duration_ns = header->duration_ns;
	census->page_count = parser->page_count;
	census->pages_lost = header->pages_lost;
	census->pages_invalid =
		htally_add_saturating(header->pages_invalid, parser->too_large);
	census->space = header->space;
	census->types = parser->out->types;
	census->threads_missing = (uint32_t)header->threads_missing;
	census->collected = header->flags & HTALLY_CENSUS_COLLECTED;
}

static int parse(struct parser *parser, const char *image, size_t size)
{
	struct parsed *out = parser->out;
	struct htally_census_header header;
	const char *chunks, *names;

	if (!read_header(&header, image, size))
		return -EBADMSG;
	chunks = image + header.size;
	names = chunks + header.chunks_size;
	if (!walk_names(parser, names, header.names_size) ||
	    !walk_chunks(parser, chunks, header.chunks_size))
		return -EBADMSG;
	parser->names = calloc(parser->name_count, sizeof(*parser->names));
	out->types = calloc(parser->name_count, sizeof(*out->types));
	out->names = malloc(header.names_size + 1);
	out->pages = calloc(parser->page_count + 1, sizeof(*out->pages));
	out->runs = calloc(parser->run_count + 1, sizeof(*out->runs));
	out->run_objects =
		calloc(parser->mixed_run_count + 1, sizeof(*out->run_objects));
	if (!parser->names || !out->types || !out->names || !out->pages ||
	    !out->runs || !out->run_objects)
		return -ENOMEM;
	memcpy(out->names, names, header.names_size);
	parser->names[0] = (struct name){ 0, 0, UNUSED, "(unknown)" };
	walk_names(parser, out->names, header.names_size);
	if (!merge_names(parser))
		return -ENOMEM;
	walk_chunks(parser, chunks, header.chunks_size);
	qsort(out->pages, parser->page_count, sizeof(*out->pages), by_address);
	describe(parser, &header);
	return 0;
}

int htally_census_parse(const char *image, size_t size,
			const struct htally_error *error,
			struct htally_census **out)
{
	struct parser parser = { .out = calloc(1, sizeof(*parser.out)) };
	int ret;

	if (!parser.out)
		return htally_fail(error, -ENOMEM, "out of memory");
	ret = parse(&parser, image, size);
	free(parser.names);
	if (!ret) {
		*out = &parser.out->census;
		return 0;
	}
	htally_census_free(&parser.out->census);
	if (ret == -ENOMEM)
		return htally_fail(error, ret, "out of memory");
	return htally_fail(error, ret,
			   "the recording is corrupt: its census is damaged");
}

void htally_census_free(struct htally_census *census)
{
	struct parsed *parsed = (struct parsed *)census;

	if (!parsed)
		return;
	free(parsed->pages);
	free(parsed->runs);
	free(parsed->run_objects);
	free(parsed->types);
	free(parsed->names);
	free(parsed);
}

const struct htally_census_page *
htally_census_page_at(const struct htally_census *census, size_t index)
{
	const struct parsed *parsed = (const struct parsed *)census;

	return index < census->page_count ? &parsed->pages[index] : NULL;
}
