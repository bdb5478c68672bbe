// SPDX-License-Identifier: MIT
/* The reader and the analysis, against the definitions applied slot by slot. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/fixture.h"
#include "tests/tools/pages/heap.h"
#include "tools/pages/analysis.h"

#define PAGES 120

/* Those that JSON can hold come first. */
static const char *const names[] = {
	"String",
	"a\\nb",
	"",
	"Main.var\"#f#1\"{Int64}",
	"Tuple{Main.var\"#g#2\", Int64}",
	"Main.var\"#h\"",
	"ends\\",
	"typeof(Base.:(\\))",
	"\"\"\"\"\"",
	"\"",
	"Pair{\"a\", \"b\"}",
	"Val{Symbol(\",\")}",
	"Val{var\",\"}",
	"x\"]y",
	"x\"]}y",
	"]",
	"]}",
	"{\"address",
	"a\\\"",
	"\\\\",
	"\\u0041",
	"B",
	"7 bytes",
	"7 bytes!",
	"fifteen letters",
	"fifteen letters!",
	"Main.var",
	"tab\tline\nbell\a",
	"\xe2\x88\x89\xf0\x9f\x98\x80",
	"garbage2",
	" garbage",
#define JSON_NAMES 31
	"\xd0\x03\xa4<\x98\x7f",
	"\xc1\xae",
	"\xe2\x88",
};

static struct heap_page pages[PAGES];

struct result {
	struct analysis analysis;
	struct page_source source;
	size_t seen;
	size_t misplaced; /* pages whose address or slots differ */
	char why[512];
};

/* Each heap starts elsewhere in the list, so each name is met first. */
static int first_name, name_count;

static const char *name_of(int type)
{
	return names[(first_name + type) % name_count];
}

static unsigned int count_of(const struct heap_page *page, int type)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < page->slots; i++)
		count += page->types[i] == type;
	return count;
}

static uint64_t live_of(const struct heap_page *page)
{
	return page->slots - count_of(page, HEAP_DEAD);
}

static void take_page(const struct htally_census_page *page, void *arg)
{
	struct result *result = arg;
	const struct heap_page *want = &pages[result->seen++ % PAGES];
	unsigned int slot = 0;
	bool same = page->address == want->address &&
		    page->live_slots == live_of(want);

	/* Only a page with no address keeps its slots in order. */
	for (uint32_t i = 0; !page->address && i < page->run_count; i++)
		for (uint32_t n = 0; same && n < page->runs[i].count; n++)
			same = slot < want->slots &&
			       (want->types[slot++] == HEAP_DEAD) ==
				       (page->runs[i].type == HTALLY_GARBAGE);
	result->misplaced += !same;
	analysis_add(page, &result->analysis);
}

static int write_heap(size_t count, enum heap_style style)
{
	const int fd = memfd_create("profile", 0);
	FILE *out = fdopen(dup(fd), "w");

	tap_require(out);
	fputs("{\"pages\": [", out);
	for (size_t i = 0; i < count; i++) {
		heap_write(out, &pages[i], name_of, style);
		if (i + 1 < count || style == HEAP_JULIA_LINES)
			fputc(',', out);
	}
	fputs("]}", out);
	tap_require(!fclose(out));
	return fd;
}

static int read_heap(struct result *result, int fd, size_t window)
{
	const struct htally_error error = { result->why, sizeof(result->why) };
	const struct profile_opts opts = { .window = window };
	int ret;

	*result = (struct result){ 0 };
	tap_require(!lseek(fd, 0, SEEK_SET));
	ret = pages_from_profile(&result->source, fd, &opts, take_page, result,
				 &error);
	analysis_finish(&result->analysis, &result->source);
	return ret;
}

static void forget(struct result *result)
{
	analysis_free(&result->analysis);
	page_source_free(&result->source);
}

static void count_page(struct page_sum *sum, const struct heap_page *page)
{
	sum->pages++;
	sum->bytes += HEAP_PAGE_SIZE;
	sum->live_bytes += live_of(page) * page->object_size;
}

static bool same_sum(const struct page_sum *a, const struct page_sum *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static bool type_agrees(const struct analysis *got, int type, size_t *used)
{
	struct page_type want = { 0 };

	for (const struct heap_page *page = pages; page < pages + PAGES;
	     page++) {
		const uint64_t count = count_of(page, type);

		want.live_bytes += count * page->object_size;
		if (count)
			count_page(&want.on, page);
		if (count && count == live_of(page))
			count_page(&want.pinned, page);
	}
	*used += want.on.pages > 0;
	for (size_t i = 0; i < got->type_count; i++)
		if (!strcmp(got->types[i].name, name_of(type)))
			return got->types[i].live_bytes == want.live_bytes &&
			       same_sum(&got->types[i].on, &want.on) &&
			       same_sum(&got->types[i].pinned, &want.pinned);
	return !want.on.pages;
}

/* Moves the objects one by one. */
static bool class_agrees(const struct size_class *got)
{
	uint64_t room = 0, packed = 0;
	struct page_sum want = { 0 };

	for (const struct heap_page *page = pages; page < pages + PAGES;
	     page++) {
		if (page->object_size != got->object_size || !live_of(page))
			continue;
		count_page(&want, page);
		for (uint64_t n = live_of(page); n; n--, room--) {
			packed += !room;
			room = room ? room : page->slots;
		}
	}
	return same_sum(&got->on, &want) &&
	       got->freeable_pages == want.pages - packed;
}

static const char *disagreement(const struct result *result)
{
	struct page_sum total = { 0 }, bins[OCCUPANCY_BINS] = { 0 };
	const struct analysis *got = &result->analysis;
	size_t used = 0, classified = 0;

	if (result->seen != PAGES || result->misplaced ||
	    result->source.short_pages)
		return "the slots";
	for (const struct heap_page *page = pages; page < pages + PAGES;
	     page++) {
		const double live = (double)(live_of(page) * page->object_size);

		if (!live)
			continue;
		count_page(&total, page);
		count_page(&bins[(int)(live / HEAP_PAGE_SIZE * 10)], page);
	}
	if (!same_sum(&got->total, &total) ||
	    got->empty.pages != PAGES - total.pages ||
	    memcmp(got->occupancy, bins, sizeof(bins)) != 0)
		return "the totals";
	for (int type = 0; type < name_count; type++)
		if (!type_agrees(got, type, &used))
			return name_of(type);
	for (size_t i = 1; i < got->type_count; i++)
		if (got->types[i - 1].on.pages < got->types[i].on.pages)
			return "the order";
	for (size_t i = 0; i < got->class_count; i++)
		if (class_agrees(&got->classes[i]))
			classified += got->classes[i].on.pages;
	if (classified != total.pages)
		return "the size classes";
	return used == got->type_count ? NULL : "the number of types";
}

static void test_style(enum heap_style style)
{
	struct rng rng = rng_new(style);
	struct result result;
	int wrong = 0;

	name_count = style < HEAP_JULIA_SPACED ? COUNT_OF(names) : JSON_NAMES;
	for (first_name = 0; first_name < name_count; first_name++) {
		const size_t window = (size_t)16 << rng_below(&rng, 14);
		const char *what;
		int fd;

		for (size_t i = 0; i < PAGES; i++) {
			heap_fill(&pages[i], &rng, name_count);
			if (first_name % 2)
				pages[i].address = 0;
		}
		fd = write_heap(PAGES, style);
		what = read_heap(&result, fd, window) ? result.why :
							disagreement(&result);
		if (what)
			tap_diag("heap %d, window %zu: %s", first_name, window,
				 what);
		wrong += !!what;
		forget(&result);
		close(fd);
	}
	tap_eq(wrong, 0, "style %d: every figure matches the model", style);
}

static void test_cuts(enum heap_style style)
{
	struct result result;
	char want[64];
	int fd, wrong = 0;

	first_name = 0;
	name_count = style < HEAP_JULIA_SPACED ? COUNT_OF(names) : JSON_NAMES;
	for (int i = 0; i < 2; i++) {
		pages[i] =
			(struct heap_page){ .object_size = 16,
					    .slots = (unsigned int)name_count };
		for (int type = 0; type < name_count; type++)
			pages[i].types[type] = type;
	}
	fd = write_heap(2, style);
	for (off_t size = lseek(fd, 0, SEEK_END) - 1; size > 0; size--) {
		tap_require(!ftruncate(fd, size));
		snprintf(want, sizeof(want), "byte %jd: the file is cut short",
			 (intmax_t)size);
		if (!read_heap(&result, fd, 64) || !strstr(result.why, want)) {
			tap_diag("cut at %jd: %s", (intmax_t)size, result.why);
			wrong++;
		}
		forget(&result);
	}
	close(fd);
	tap_eq(wrong, 0, "style %d: a cut at any byte is named", style);
}

int main(void)
{
	for (enum heap_style style = 0; style < HEAP_STYLES; style++) {
		test_style(style);
		test_cuts(style);
	}
	return tap_done();
}
