// SPDX-License-Identifier: MIT
/* What writers report is what readers get, or is counted as lost. */
#include "tests/lib/rng.h"
#include "tests/sampler/census/common.h"

#define THREADS 4
#define PAGES 3000
#define TYPES 300
#define SLOTS_MAX 6000

/* A page follows from its number alone: the model that both sides ask. */
struct model_page {
	size_t object_size;
	size_t size;
	size_t slots;
	bool large;
	uint32_t kinds[SLOTS_MAX]; /* 0 is unknown, and TYPES garbage */
};

struct job {
	struct htally *tally;
	uint32_t types[TYPES + 1];
	uint64_t next;
};

static uint64_t address_of(uint64_t number)
{
	return UINT64_C(0x7f0000000000) + (number << 24);
}

static void model(uint64_t number, struct model_page *page)
{
	struct rng rng = rng_new(number);
	const uint64_t change = 1 + rng_below(&rng, 20);
	uint32_t kind = TYPES;

	page->large = number % 11 == 0;
	page->object_size = 1 + rng_below(&rng, 700);
	page->slots = page->large ?
			      1 :
			      rng_below(&rng, number % 97 ? 100 : SLOTS_MAX);
	page->size = (page->slots + !page->slots) * page->object_size +
		     rng_below(&rng, 99);
	for (size_t i = 0; i < page->slots; i++) {
		if (!rng_below(&rng, change))
			kind = rng_below(&rng, 2) ? TYPES :
						    rng_below(&rng, TYPES);
		page->kinds[i] = kind;
	}
}

static void *sweep(void *arg)
{
	struct htally_census_writer writer;
	struct model_page page;
	struct job *job = arg;
	uint64_t number;

	htally_census_open(&writer, job->tally);
	while ((number = shared_add(&job->next, 1)) <= PAGES) {
		const void *at = AT(address_of(PAGES - number));

		model(PAGES - number, &page);
		if (page.large) {
			htally_census_add_large(&writer, at, page.size,
						page.object_size,
						job->types[page.kinds[0]]);
			continue;
		}
		htally_census_add_page(&writer, at, page.size,
				       page.object_size);
		for (size_t i = 0; i < page.slots; i++)
			htally_census_add_slot(&writer,
					       job->types[page.kinds[i]]);
		if (number % 64 == 0)
			sched_yield();
	}
	htally_census_close(&writer);
	return NULL;
}

static const char *kind_name(uint32_t kind)
{
	static char name[16];

	snprintf(name, sizeof(name), "type-%u", kind);
	return !kind ? "(unknown)" : kind == TYPES ? "garbage" : name;
}

static bool is_as_modelled(const struct htally_census *census,
			   const struct htally_census_page *page)
{
	static struct model_page want;
	size_t slot = 0, live = 0;

	model((page->address - address_of(0)) >> 24, &want);
	if (page->size != want.size || page->object_size != want.object_size ||
	    page->large != want.large || page->slots != want.slots)
		return false;
	for (uint32_t run = 0; run < page->run_count; run++) {
		for (uint32_t i = 0; i < page->runs[run].count; i++, slot++) {
			if (strcmp(type_name(census, page->runs[run].type),
				   kind_name(want.kinds[slot])) != 0)
				return false;
			live += want.kinds[slot] != TYPES;
		}
	}
	return slot == want.slots && live == page->live_slots;
}

static void test_parallel(const char *options, bool fits)
{
	struct job job = { .tally = host_new(NULL, options) };
	const struct htally_census_page *page;
	const struct htally_census *census;
	struct htally_recording *recording;
	uint64_t wrong = 0, previous = 0;
	struct team team;

	for (uint32_t kind = 1; kind < TYPES; kind++)
		job.types[kind] = htally_type(job.tally, kind_name(kind));
	job.types[TYPES] = HTALLY_GARBAGE;
	/* The third has the memory that the first left behind. */
	for (int round = 0; round < 3; round++) {
		job.next = 0;
		tap_require(htally_census_begin(job.tally));
		team = team_start(THREADS, sweep, &job);
		team_join(&team);
		tap_require(!htally_census_end(job.tally, NULL, 0));
	}
	recording = capture(job.tally);
	census = htally_recording_census(recording);
	for (size_t i = 0; (page = htally_census_page_at(census, i)); i++) {
		wrong += page->address <= previous ||
			 !is_as_modelled(census, page);
		previous = page->address;
	}
	tap_eq(wrong, 0, "%s: each page is whole, and in order", options);
	tap_eq(census->page_count + census->pages_lost, PAGES,
	       "kept and lost pages add up");
	tap_eq(!census->pages_lost, fits, "%s",
	       fits ? "none is lost" : "some are lost");
	tap_eq(!fixture_stat(job.tally, HTALLY_STAT_CENSUS_PAGES_LOST), fits,
	       "and snapshots agree");
	htally_recording_close(recording);
	htally_destroy(job.tally);
}

static void report_nonsense(struct htally_census_writer *writer)
{
	htally_census_add_slot(writer, 0); /* before any page */
	htally_census_add_page(writer, AT(PAGE), 0, 0);
	htally_census_add_page(writer, AT(PAGE), SIZE_MAX, 8);
	htally_census_add_page(writer, AT(UINTPTR_MAX - 8), PAGE, 8);
	htally_census_add_page(writer, AT(PAGE), PAGE, PAGE + 1);
	htally_census_add_page(writer, AT(PAGE), PAGE, 0);
	htally_census_add_slot(writer, 0);
	htally_census_add_page(writer, AT(PAGE), PAGE, 64);
	htally_census_add_slots(writer, 0, 64);
	htally_census_add_slot(writer, HTALLY_GARBAGE);
	htally_census_add_page(writer, AT(PAGE), PAGE, 64);
	htally_census_add_slots(writer, 0, SIZE_MAX);
	htally_census_add_slots(writer, 0, 2);
	htally_census_add_page(writer, AT(PAGE), (size_t)1 << 30, 1);
	htally_census_add_slots(writer, 0, HTALLY_CENSUS_SLOTS_MAX + 1);
	htally_census_add_large(writer, AT(PAGE), PAGE, PAGE + 1, 0);
	htally_census_add_large(writer, AT(PAGE), PAGE, 0, 0);
}

static void test_nonsense(void)
{
	struct htally *tally = host_new(NULL, "census=every");
	struct htally_census_writer writer;
	const struct htally_census *census;
	struct htally_recording *recording;

	tap_require(htally_census_begin(tally));
	htally_census_open(&writer, tally);
	report_nonsense(&writer);
	htally_census_add_page(&writer, AT(PAGE), PAGE, 64);
	htally_census_add_slot(&writer, 0);
	htally_census_add_slot(&writer, 12345);
	htally_census_add_slot(&writer, UINT32_MAX - 1);
	htally_census_add_slot(&writer, htally_type(tally, "(unknown)"));
	htally_census_close(&writer);
	tap_require(!htally_census_end(tally, NULL, 0));
	recording = capture(tally);
	census = htally_recording_census(recording);
	tap_eq(census->pages_invalid, 11, "senseless pages are counted");
	tap_ok(census->page_count == 1 &&
		       htally_census_page_at(census, 0)->live_slots == 4,
	       "and the page after them is kept");
	tap_ok(census->type_count == 1 && !strcmp(*census->types, "(unknown)"),
	       "numbers that are no type's are all the unknown one");
	htally_recording_close(recording);

	report_pages(tally, 5, 1);
	tap_eq(latest(tally).page_count, 1, "a writer with no census is idle");
	htally_destroy(tally);
}

static void test_vast_pages(void)
{
	struct htally *tally = host_new(NULL, "census=every");
	struct htally_census_writer writer;

	tap_require(htally_census_begin(tally));
	htally_census_open(&writer, tally);
	for (int i = 0; i < 40000; i++)
		htally_census_add_large(&writer, NULL, (size_t)1 << 48, 1, 0);
	htally_census_close(&writer);
	tap_require(!htally_census_end(tally, NULL, 0));
	tap_ok(latest(tally).page_count == 32767 &&
		       latest(tally).pages_invalid == 40000 - 32767,
	       "sizes add up to less than 2^63");
	htally_destroy(tally);
}

static int pause_work(void *tally)
{
	errno = EDOM;
	if (htally_census_request(tally, "name") ||
	    !htally_census_wanted(tally) || !htally_census_begin(tally))
		return 1;
	report_pages(tally, 10000, 3);
	return errno != EDOM;
}

static void test_contract(void)
{
	struct htally *tally =
		host_recording(scratch("sealed"), "census-space=64K");

	child_check_sealed(pause_work, tally, "the pause makes no system call");
	htally_destroy(tally);
}

int main(void)
{
	test_parallel("census=every", true);
	test_parallel("census=every,census-space=50001", false);
	test_parallel("census=every,census-space=9", false);
	test_parallel("census=every,census-space=1", false);
	test_nonsense();
	test_vast_pages();
	test_contract();
	return tap_done();
}
