// SPDX-License-Identifier: MIT
/* Pages that are listed many times, against a search of the whole file. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/fixture.h"
#include "tests/tools/pages/heap.h"
#include "tools/pages/source.h"

#define LISTINGS 1500
#define TYPES 300

static struct heap_page file[LISTINGS];

/* What the reader gave. Types are by its numbers, which it names at the end. */
static struct given {
	struct htally_census_page page;
	uint32_t counts[TYPES];
	uint32_t dead;
	bool matched;
} given[LISTINGS];
static size_t given_count;

static const char *name_of(int type)
{
	static char name[16];

	snprintf(name, sizeof(name), "T%d", type);
	return name;
}

static void take_page(const struct htally_census_page *page, void *arg)
{
	size_t *count = arg;
	struct given *to = &given[(*count)++];

	tap_require(*count <= LISTINGS);
	*to = (struct given){ .page = *page };
	for (uint32_t i = 0; i < page->run_count; i++) {
		if (page->runs[i].type == HTALLY_GARBAGE)
			to->dead += page->runs[i].count;
		else
			to->counts[page->runs[i].type] += page->runs[i].count;
	}
}

/* Address 0 stands for none. The others differ in low bits or in high ones. */
static int write_file(uint64_t addresses, enum heap_style style)
{
	struct rng rng = rng_new(addresses + style);
	const int fd = memfd_create("profile", 0);
	FILE *out = fdopen(dup(fd), "w");

	tap_require(out);
	fputs("{\"pages\": [", out);
	for (size_t i = 0; i < LISTINGS; i++) {
		const uint64_t number = rng_below(&rng, addresses);

		heap_fill(&file[i], &rng, TYPES);
		file[i].address = number << (number % 2 ? 0 : 52);
		if (!rng_below(&rng, 4))
			file[i].slots = 0;
		fputs(i ? "," : "", out);
		heap_write(out, &file[i], name_of, style);
	}
	fputs("]}", out);
	tap_require(!fclose(out) && !lseek(fd, 0, SEEK_SET));
	return fd;
}

/* Whether some listing from @from up to @to has the address, and slots or not. */
static bool listed(uint64_t address, size_t from, size_t to, bool slots)
{
	for (size_t i = from; address && i < to; i++)
		if (file[i].address == address && !!file[i].slots == slots)
			return true;
	return false;
}

static bool counts(size_t i)
{
	const uint64_t address = file[i].address;

	if (file[i].slots)
		return !listed(address, i + 1, LISTINGS, true);
	return !listed(address, 0, LISTINGS, true) &&
	       !listed(address, 0, i, false);
}

static uint32_t count_of(const struct heap_page *page, long type)
{
	uint32_t count = 0;

	for (unsigned int i = 0; i < page->slots; i++)
		count += page->types[i] == type;
	return count;
}

static bool is_same(const struct given *got, const struct heap_page *want,
		    const struct page_source *source)
{
	if (got->page.address != want->address ||
	    got->page.object_size != want->object_size ||
	    got->page.size != HEAP_PAGE_SIZE ||
	    got->page.slots != want->slots ||
	    got->dead != count_of(want, HEAP_DEAD) ||
	    got->page.live_slots != want->slots - got->dead)
		return false;
	for (uint32_t id = 0; id < source->type_count; id++)
		if (got->counts[id] !=
		    count_of(want, strtol(source->types[id] + 1, NULL, 10)))
			return false;
	return true;
}

static bool was_given(const struct heap_page *want,
		      const struct page_source *source)
{
	for (struct given *got = given; got < given + given_count; got++)
		if (!got->matched && is_same(got, want, source))
			return got->matched = true;
	return false;
}

static void test_file(uint64_t addresses, enum heap_style style)
{
	const int fd = write_file(addresses, style);
	uint64_t pages = 0, missing = 0, doubtful = 0, with_slots = 0;
	char why[512];
	const struct htally_error error = { why, sizeof(why) };
	const struct profile_opts opts = { 0 };
	struct page_source source;

	given_count = 0;
	tap_require(!pages_from_profile(&source, fd, &opts, take_page,
					&given_count, &error));
	for (size_t i = 0; i < LISTINGS; i++) {
		if (!counts(i))
			continue;
		pages++;
		missing += !was_given(&file[i], &source);
		with_slots += !!file[i].slots;
		doubtful += count_of(&file[i], HEAP_DEAD) < file[i].slots &&
			    listed(file[i].address, i + 1, LISTINGS, false);
	}
	tap_eq(given_count, pages, "%d addresses, style %d: each comes once",
	       (int)addresses, style);
	tap_eq(missing, 0, "... as its last listing with slots");
	tap_eq(source.pages_doubtful, doubtful, "... and %d are in doubt",
	       (int)doubtful);
	tap_eq(source.assumed_pages, with_slots,
	       "... and only they check the page size");
	page_source_free(&source);
	close(fd);
}

int main(void)
{
	/* From hundreds of listings for each address to mostly one. */
	for (uint64_t addresses = 4; addresses <= 4096; addresses *= 4) {
		test_file(addresses, HEAP_JULIA);
		test_file(addresses, HEAP_REORDERED);
	}
	return tap_done();
}
