// SPDX-License-Identifier: MIT
/*
 * Page profiles: a refused one gets a one-line cause, the figures of any other
 * add up, and neither depends on where the reader's window happens to end. No
 * address comes twice, unless pages state their sizes.
 */
#include <fcntl.h>
#include <string.h>

#include "stress/fuzz/fuzz.h"
#include "tools/pages/analysis.h"

struct reading {
	struct analysis analysis;
	struct page_source source;
	struct map addresses;
	bool repeated;
	char why[512];
	int ret;
};

static void take_page(const struct htally_census_page *page, void *arg)
{
	struct reading *reading = arg;
	const size_t known = reading->addresses.count;
	uint64_t slots = 0, live = 0;

	for (uint32_t i = 0; i < page->run_count; i++) {
		slots += page->runs[i].count;
		if (page->runs[i].type != HTALLY_GARBAGE)
			live += page->runs[i].count;
	}
	fuzz_check(slots == page->slots && live == page->live_slots);
	fuzz_check(page->size && slots * page->object_size <= page->size);
	if (page->address &&
	    map_number(&reading->addresses, MAP_KEY(page->address)) < known)
		reading->repeated = true;
	analysis_add(page, &reading->analysis);
}

static void check_sums(const struct analysis *analysis)
{
	uint64_t live = 0, pinned = 0, classified = 0;

	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];

		fuzz_check(type->name && page_utilization(&type->on) <= 1);
		live += type->live_bytes;
		pinned += type->pinned.pages;
	}
	for (size_t i = 0; i < analysis->class_count; i++) {
		const struct size_class *class = &analysis->classes[i];

		fuzz_check(class->freeable_pages < class->on.pages);
		classified += class->on.pages;
	}
	fuzz_check(live == analysis->total.live_bytes);
	fuzz_check(pinned <= classified && classified == analysis->total.pages);
}

static void read_profile(struct reading *out, const char *path, size_t window)
{
	const struct htally_error error = { out->why, sizeof(out->why) };
	const struct profile_opts opts = { .window = window };
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	fuzz_check(fd >= 0);
	out->ret = pages_from_profile(&out->source, fd, &opts, take_page, out,
				      &error);
	close(fd);
	fuzz_check(!out->ret == !*out->why && !strchr(out->why, '\n'));
	analysis_finish(&out->analysis, &out->source);
	check_sums(&out->analysis);
	fuzz_check(!out->repeated || out->source.stated_pages);
	fuzz_check(out->source.pages_doubtful <= out->analysis.total.pages);
	map_free(&out->addresses);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct reading both[2] = { 0 };
	const struct analysis *a = &both[0].analysis, *b = &both[1].analysis;

	read_profile(&both[0], path, 16);
	read_profile(&both[1], path, 0);
	fuzz_check(both[0].ret == both[1].ret);
	if (!both[0].ret) {
		fuzz_check(!memcmp(&a->total, &b->total, sizeof(a->total)));
		fuzz_check(both[0].source.pages_doubtful ==
			   both[1].source.pages_doubtful);
		fuzz_check(a->type_count == b->type_count);
		for (size_t i = 0; i < a->type_count; i++)
			fuzz_check(!strcmp(a->types[i].name, b->types[i].name));
	}
	for (size_t i = 0; i < 2; i++) {
		analysis_free(&both[i].analysis);
		page_source_free(&both[i].source);
	}
	return 0;
}
