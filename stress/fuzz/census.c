// SPDX-License-Identifier: MIT
/* A census's image: refused with a cause, or as sound as the header promises. */
#include <string.h>

#include "export/read/census-parse.h"
#include "stress/fuzz/fuzz.h"

static void check_page(const struct htally_census *census,
		       const struct htally_census_page *page)
{
	uint64_t slots = 0, live = 0;

	for (uint32_t i = 0; i < page->run_count; i++) {
		const struct htally_census_run *run = &page->runs[i];

		fuzz_check(run->count);
		fuzz_check(run->type == HTALLY_GARBAGE ||
			   run->type < census->type_count);
		if (page->run_objects)
			fuzz_check(
				page->run_objects[i] <=
				(run->type == HTALLY_GARBAGE ? 0 : run->count));
		slots += run->count;
		live += run->type == HTALLY_GARBAGE ? 0 : run->count;
	}
	fuzz_check(slots == page->slots && live == page->live_slots);
	fuzz_check(!page->run_objects ||
		   (page->object_size == 1 && !page->large));
	fuzz_check(page->size && (!page->large || slots == 1));
	fuzz_check(!slots || (page->object_size &&
			      slots <= page->size / page->object_size));
}

static void check(const struct htally_census *census)
{
	const struct htally_census_page *page;
	uint64_t bytes = 0, address = 0;

	for (size_t i = 0; (page = htally_census_page_at(census, i)); i++) {
		check_page(census, page);
		fuzz_check(page->address >= address);
		address = page->address;
		bytes += page->size;
		fuzz_check(bytes <= INT64_MAX);
	}
	for (uint32_t i = 0; i < census->type_count; i++)
		for (uint32_t other = 0; other < i; other++)
			fuzz_check(strcmp(census->types[i],
					  census->types[other]) != 0);
}

static void try_image(const char *image, size_t size)
{
	char err[128] = "";
	const struct htally_error error = { err, sizeof(err) };
	struct htally_census *census;

	if (htally_census_parse(image, size, &error, &census)) {
		fuzz_check(*err);
		return;
	}
	check(census);
	htally_census_free(census);
}

/* Sizes that agree are hard to guess, so the input also goes in good headers. */
static void try_wrapped(const uint8_t *data, size_t size, size_t names)
{
	const struct htally_census_chunk chunk = {
		.size = (uint32_t)(sizeof(chunk) + size - names),
		.used = (uint32_t)(size - names),
	};
	const struct htally_census_header header = {
		.size = sizeof(header),
		.chunks_size = chunk.size,
		.names_size = names,
		.number = 1,
	};
	char *image = malloc(htally_census_image_size(&header));

	fuzz_check(image);
	memcpy(image, &header, sizeof(header));
	memcpy(image + sizeof(header), &chunk, sizeof(chunk));
	memcpy(image + sizeof(header) + sizeof(chunk), data, size);
	try_image(image, htally_census_image_size(&header));
	free(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_image((const char *)data, size);
	if (size && *data < size)
		try_wrapped(data + 1, size - 1, *data);
	return 0;
}
