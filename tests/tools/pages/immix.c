// SPDX-License-Identifier: MIT
/*
 * Pages of mixed sizes, from a collector's calls to the analysis. The truth is
 * a model heap that is bump-allocated as Immix's is, with an owner for each byte.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"
#include "tools/pages/analysis.h"

#define PAGE 4096
#define PAGES 300
#define HEAP ((size_t)PAGES * PAGE)
#define BASE 0x40000000
#define TYPES 4
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define AT(offset) ((const void *)(uintptr_t)(BASE + (offset)))

struct object {
	size_t offset, size;
	uint32_t type; /* TYPES if it is dead */
};

static const char *const names[TYPES] = { "cons", "string", "table", "code" };
static struct object objects[HEAP / 8];
static size_t object_count;
static uint8_t owner[HEAP];

/* Stretches of the heap are full, thinned, or dead. */
static void build_heap(void)
{
	static const uint64_t survival[] = { 100, 3, 0, 50, 100, 1 };
	struct rng rng = rng_new(1);

	memset(owner, TYPES, sizeof(owner));
	for (size_t offset = 0;;) {
		const size_t size =
			8 *
			(1 + rng_below(&rng, rng_below(&rng, 200) ? 20 : 1500));
		const uint64_t chance =
			survival[offset / PAGE / 10 % COUNT_OF(survival)];
		const uint32_t type = rng_below(&rng, 100) < chance ?
					      (uint32_t)rng_below(&rng, TYPES) :
					      TYPES;

		if (offset + size > HEAP)
			return;
		objects[object_count++] = (struct object){ offset, size, type };
		memset(owner + offset, (int)type, size);
		offset += size;
	}
}

/* The last page comes first, and pages of slots lie between the others. */
static void report_heap(struct htally_census_writer *writer,
			struct htally *tally)
{
	for (size_t page = PAGES; page--;) {
		htally_census_add_mixed_page(writer, AT(page * PAGE), PAGE);
		for (const struct object *one = objects;
		     one < objects + object_count; one++)
			if (one->offset < (page + 1) * PAGE &&
			    one->offset + one->size > page * PAGE)
				htally_census_add_object(
					writer, AT(one->offset), one->size,
					one->type == TYPES ?
						HTALLY_GARBAGE :
						htally_type(tally,
							    names[one->type]));
		htally_census_add_page(writer, AT(HEAP + page * PAGE), PAGE,
				       64);
		htally_census_add_slots(writer, HTALLY_GARBAGE, 64);
	}
}

/* Seven pages are invalid, and the last is sound. */
static void report_faults(struct htally_census_writer *writer,
			  struct htally *tally)
{
	static const struct object second[] = {
		{ PAGE + 116, 8, 0 }, /* overlaps the first */
		{ PAGE + 8, 8, 0 },   /* is out of order */
		{ 2 * (size_t)PAGE, 8, 0 },
		{ 0, PAGE, 0 },
	};
	const uint32_t type = htally_type(tally, "cons");

	for (size_t i = 0; i < COUNT_OF(second); i++) {
		htally_census_add_mixed_page(writer, AT(PAGE), PAGE);
		htally_census_add_object(writer, AT(PAGE + 100), 24, type);
		htally_census_add_object(writer, AT(second[i].offset),
					 second[i].size, type);
	}
	htally_census_add_mixed_page(writer, AT(0), PAGE);
	htally_census_add_slot(writer, type);
	htally_census_add_page(writer, AT(0), PAGE, 16);
	htally_census_add_object(writer, AT(0), 16, type);
	htally_census_add_mixed_page(writer, AT(0),
				     HTALLY_CENSUS_SLOTS_MAX + 1);
	htally_census_add_mixed_page(writer, AT(0), PAGE);
	htally_census_add_object(writer, AT(PAGE - 8), SIZE_MAX, type);
}

static struct htally_recording *
take(const char *options,
     void (*report)(struct htally_census_writer *, struct htally *))
{
	struct htally *tally = fixture_new(NULL, options);
	struct htally_census_writer writer;
	struct htally_recording *recording;

	tap_require(!htally_census_enable(tally) &&
		    !htally_census_request(tally, NULL) &&
		    htally_census_begin(tally));
	htally_census_open(&writer, tally);
	report(&writer, tally);
	htally_census_close(&writer);
	tap_require(!htally_census_end(tally, NULL, 0) &&
		    !htally_recording_capture(tally, HTALLY_LOAD_CENSUS,
					      &recording, NULL, 0));
	htally_destroy(tally);
	return recording;
}

static bool page_is_right(const struct htally_census *census,
			  const struct htally_census_page *page)
{
	const uint8_t *byte = owner + (page->address - BASE);
	const uint8_t *const end = byte + PAGE;

	for (uint32_t i = 0; i < page->run_count; i++) {
		const uint32_t type = page->runs[i].type;

		for (uint32_t n = page->runs[i].count; n--; byte++)
			if (*byte == TYPES ? type != HTALLY_GARBAGE :
					     type == HTALLY_GARBAGE ||
						     strcmp(census->types[type],
							    names[*byte]) != 0)
				return false;
	}
	while (byte < end && *byte == TYPES)
		byte++;
	return byte == end;
}

static size_t wrong_pages(const struct htally_census *census)
{
	size_t wrong = 0;

	for (size_t i = 0; i < census->page_count; i++) {
		const struct htally_census_page *page =
			htally_census_page_at(census, i);

		wrong += page->address < BASE + HEAP &&
			 !page_is_right(census, page);
	}
	return wrong;
}

static void check_type(const struct page_type *got)
{
	struct page_type want = { 0 };
	uint32_t type = 0;

	while (strcmp(names[type], got->name) != 0)
		type++;
	for (size_t i = 0; i < object_count; i++)
		want.objects += objects[i].type == type;
	for (const uint8_t *page = owner; page < owner + HEAP; page += PAGE) {
		uint64_t own = 0, live = 0;
		double waste;

		for (size_t i = 0; i < PAGE; i++) {
			own += page[i] == type;
			live += page[i] != TYPES;
		}
		if (!own)
			continue;
		waste = (double)((PAGE - live) * own) / (double)live;
		want.live_bytes += own;
		want.on.pages++;
		want.pinned.pages += own == live;
		want.waste += waste;
		want.sparse_waste += 2 * live <= PAGE ? waste : 0;
	}
	tap_ok(got->objects == want.objects &&
		       got->live_bytes == want.live_bytes,
	       "%s: objects that cross pages count once", got->name);
	tap_ok(got->on.pages == want.on.pages &&
		       got->pinned.pages == want.pinned.pages,
	       "... its pages");
	tap_ok(fabs(got->waste - want.waste) < 1 &&
		       fabs(got->sparse_waste - want.sparse_waste) < 1,
	       "... its share of their waste");
}

static void check_heap(void)
{
	struct htally_recording *recording = take("", report_heap);
	const struct htally_census *census = htally_recording_census(recording);
	struct analysis analysis = { 0 };
	struct page_source source;
	uint64_t live = 0;
	FILE *file = tmpfile();

	tap_eq((int64_t)census->page_count, INT64_C(2) * PAGES, "all pages");
	tap_eq((int64_t)wrong_pages(census), 0, "each byte has its owner");
	pages_from_census(&source, census, analysis_add, &analysis);
	analysis_finish(&analysis, &source);
	tap_eq((int64_t)analysis.type_count, TYPES, "all types");
	for (size_t i = 0; i < analysis.type_count; i++)
		check_type(&analysis.types[i]);
	for (size_t i = 0; i < HEAP; i++)
		live += owner[i] != TYPES;
	tap_ok(analysis.class_count == 1 &&
		       analysis.total.pages - analysis.freeable.pages ==
			       (live + PAGE - 1) / PAGE,
	       "compaction packs them end to end");
	tap_require(file);
	tap_ok(htally_census_write_json(census, fileno(file)) == -ENOTSUP &&
		       !lseek(fileno(file), 0, SEEK_END),
	       "Julia's layout is refused, with nothing written");
	fclose(file);
	analysis_free(&analysis);
	htally_recording_close(recording);
}

int main(void)
{
	struct htally_recording *recording;
	const struct htally_census *census;

	build_heap();
	check_heap();

	recording = take("census-space=4K", report_heap);
	census = htally_recording_census(recording);
	tap_ok(census->pages_lost && census->page_count &&
		       census->page_count + census->pages_lost ==
			       UINT64_C(2) * PAGES &&
		       !wrong_pages(census),
	       "with too little space, a page is whole or counted as lost");
	htally_recording_close(recording);

	recording = take("", report_faults);
	census = htally_recording_census(recording);
	tap_eq((int64_t)census->pages_invalid, 7, "bad pages are counted");
	tap_ok(census->page_count == 1 &&
		       htally_census_page_at(census, 0)->live_slots == 8,
	       "and the next is sound, whatever its object's size");
	htally_recording_close(recording);
	return tap_done();
}
