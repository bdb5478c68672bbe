// SPDX-License-Identifier: MIT
/*
 * host MODE OPTIONS: a host with a known heap, that prints "ready".
 * once: takes a census and exits. idle: takes one, and then ignores requests.
 * busy: takes one on each request. silent: has no census at all.
 * mixed: takes one of mixed sizes, asks for it in mixed.json too, and exits.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <heaptally/census.h>

#include "tests/lib/fixture.h"

#define PAGE 4096
#define LIFETIME_MS 300000

static const void *address(uintptr_t page)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const void *)(0x10000000 + page * PAGE);
}

/* Each census has 100 more pages that one vector pins. */
static void collect(struct htally *tally)
{
	const uint32_t vector = htally_type(tally, "vector");
	const uint32_t pair = htally_type(tally, "pair");
	const uint32_t odd = htally_type(tally, "a\"b\\101\n\xc1\xae");
	struct htally_census_writer writer;
	static uintptr_t pinned;

	if (!htally_census_begin(tally))
		return;
	pinned += 100;
	htally_census_open(&writer, tally);
	for (uintptr_t i = 0; i < pinned; i++) {
		htally_census_add_page(&writer, address(100 + i), PAGE, 64);
		htally_census_add_slot(&writer, vector);
		htally_census_add_slots(&writer, HTALLY_GARBAGE, 63);
	}
	htally_census_add_page(&writer, address(0), PAGE, 16);
	htally_census_add_slots(&writer, pair, 255);
	htally_census_add_slot(&writer, odd);
	htally_census_add_page(&writer, address(1), PAGE, 0);
	htally_census_add_large(&writer, address(2), (size_t)3 * PAGE, 10000,
				pair);
	/* More slots than fit. */
	htally_census_add_page(&writer, address(5), PAGE, PAGE);
	htally_census_add_slots(&writer, pair, 2);
	htally_census_close(&writer);
	tap_require(!htally_census_end(tally, NULL, 0));
}

/* A string reaches from the first page into the second, which has a pair too. */
static void collect_mixed(struct htally *tally)
{
	const char *const heap = address(0);
	struct htally_census_writer writer;
	char why[256] = "";

	tap_require(!htally_census_request(tally, "mixed.json") &&
		    htally_census_begin(tally));
	htally_census_open(&writer, tally);
	for (uintptr_t i = 0; i < 2; i++) {
		htally_census_add_mixed_page(&writer, address(i), PAGE);
		htally_census_add_object(&writer, heap + PAGE - 1024, 1536,
					 htally_type(tally, "string"));
	}
	htally_census_add_object(&writer, heap + PAGE + 2048, 512,
				 htally_type(tally, "pair"));
	htally_census_close(&writer);
	htally_census_end(tally, why, sizeof(why));
	puts(why);
}

int main(int argc, char **argv)
{
	struct htally *tally;

	tap_require(argc == 3);
	tally = fixture_new(NULL, argv[2]);
	if (strcmp(argv[1], "silent") != 0 && htally_census_enable(tally)) {
		htally_destroy(tally);
		return 77;
	}
	if (!strcmp(argv[1], "mixed")) {
		collect_mixed(tally);
		htally_destroy(tally);
		return 0;
	}
	if (!strcmp(argv[1], "once") || !strcmp(argv[1], "idle")) {
		tap_require(!htally_census_request(tally, NULL));
		collect(tally);
	}
	puts("ready");
	fflush(stdout);
	for (int ms = 0; strcmp(argv[1], "once") != 0 && ms < LIFETIME_MS;
	     ms++) {
		if (!strcmp(argv[1], "busy") && htally_census_wanted(tally))
			collect(tally);
		usleep(1000);
	}
	htally_destroy(tally);
	return 0;
}
