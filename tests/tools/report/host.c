// SPDX-License-Identifier: MIT
/* host SCENE OPTIONS: acts out a run whose figures are known, on a fake clock. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/lib/fixture.h"

#define MIB (UINT64_C(1) << 20)
#define PAGE 16384
#define DEEP 3000
#define FIRST_ADDRESS 0x10000
#define HOSTILE "</script><img src=x onerror=alert(1)><!--&amp;\"'"

static struct fake_clock clock_;
static struct htally *tally;
static struct htally_thread thread;
static struct htally_census_writer writer;
static uintptr_t next_page = 0x7f0000000000;

/* Outermost first. */
static const char *frames[DEEP + 2];
static size_t depth;
static const char *file = "src/app.c";
static uint32_t main_line = 10;

static void walk(struct htally_walk *to, void *arg)
{
	(void)arg;
	for (size_t i = depth; i--;)
		htally_walk_frame(to, frames[i], file, i ? 10 + i : main_line);
}

static void enter(const char *function)
{
	frames[depth++] = function;
}

/* Allocates from @function, called by the frames entered so far. */
static void allocate(const char *function, const char *type, size_t size,
		     size_t count, bool keep)
{
	static uintptr_t next = FIRST_ADDRESS;
	const uint32_t id = htally_type(tally, type);
	const uintptr_t first = next;

	enter(function);
	for (size_t i = 0; i < count; i++, next += size)
		htally_alloc_note(&thread, (void *)next, size, NULL, id);
	for (uintptr_t at = first; !keep && at < next; at += size)
		htally_free_note(tally, (void *)at);
	depth--;
}

static void census_begin(void)
{
	tap_require(!htally_census_enable(tally));
	tap_require(!htally_census_request(tally, NULL));
	tap_require(htally_census_begin(tally));
	htally_census_open(&writer, tally);
}

/* Pages of 256 slots, with @a and @b of two types. */
static void pages(size_t count, const char *type_a, size_t a,
		  const char *type_b, size_t b)
{
	for (; count--; next_page += PAGE) {
		htally_census_add_page(&writer, (void *)next_page, PAGE, 64);
		htally_census_add_slots(&writer, htally_type(tally, type_a), a);
		htally_census_add_slots(&writer, htally_type(tally, type_b), b);
		htally_census_add_slots(&writer, HTALLY_GARBAGE, 256 - a - b);
	}
}

static void census_end(void)
{
	htally_census_close(&writer);
	tap_require(!htally_census_end(tally, NULL, 0));
}

static void tick(uint64_t ns)
{
	fake_clock_advance(&clock_, ns);
	tap_require(htally_sample(tally, NULL));
}

/*
 * For 20 s, "cache" gains 1 MiB a second. "nursery" has 8 MiB at even seconds,
 * and 40 MiB at 12 s. The collection before each odd second n > 1 takes n ms.
 */
static void count(const char *cache_name)
{
	struct htally_space *space = fixture_space(tally, "heap", MIB);
	struct htally_purpose *cache = fixture_purpose(space, cache_name);
	struct htally_purpose *nursery = fixture_purpose(space, "nursery");
	struct htally_gauge *rss = fixture_gauge(tally, "rss");
	uint64_t young = 0;

	htally_count_map(space, 64);
	for (uint64_t second = 1; second <= 20; second++) {
		const uint64_t pause = young ? second * MSEC : 0;

		if (young) {
			htally_gc_request(tally, space, cache_name, 512, 1024);
			htally_gc_start(tally, NULL, 512, 1024);
			fake_clock_advance(&clock_, pause);
			htally_gc_end(tally, NULL, 256, 1024);
			htally_count_free(nursery, young);
		}
		young = second % 2 ? 0 : second == 12 ? 40 : 8;
		htally_count_alloc(nursery, young);
		htally_count_alloc(cache, 1);
		htally_gauge_set(rss, (60 + second) * MIB);
		tick(SEC - pause);
	}
}

static void known(void)
{
	enter("main");
	allocate("parse", "Token", MIB, 30, false);
	allocate("parse", "Token", MIB, 30, false);
	allocate("load", "Blob", MIB, 1, true);
	enter("serve");
	allocate("remember", "Entry", 1024, 12288, true);
	enter("visit");
	enter("visit");
	allocate("visit", "Node", MIB, 3, true);
	count("cache");

	census_begin();
	pages(40, "Entry", 1, "Node", 0);
	pages(10, "Node", 256, "Entry", 0);
	pages(30, "Entry", 64, "Node", 64);
	pages(5, "Entry", 0, "Node", 0);
	census_end();
}

static void killed(void)
{
	known();
	raise(SIGKILL);
}

static void hostile(void)
{
	enter("__proto__");
	enter("bad\xff\n\xe2\x80\xae"); /* NOLINT(misc-misleading-bidirectional) */
	allocate(HOSTILE, HOSTILE, MIB, 1, true);
	count(HOSTILE);
	htally_count_alloc(
		fixture_purpose(fixture_space(tally, HOSTILE, 1), "x"), 1);
	fixture_gauge(tally, HOSTILE);
	census_begin();
	pages(3, HOSTILE, 1, "b", 0);
	census_end();
}

/* 10,000 snapshots, of which one is high; and a purpose below zero. */
static void lengthy(void)
{
	struct htally_space *space = fixture_space(tally, "heap", MIB);
	struct htally_purpose *spike = fixture_purpose(space, "spike");
	struct htally_purpose *base = fixture_purpose(space, "base");

	htally_count_alloc(base, 5);
	for (int i = 1; i <= 10000; i++) {
		htally_count_alloc(spike, i == 4321 ? 100 : 0);
		tick(MSEC);
		htally_count_free(spike, i == 4321 ? 100 : 0);
	}
	htally_count_free(spike, 1);
}

/* A stack of 3,000 functions with an allocation in each, and 100,000 pages. */
static void large(void)
{
	static char names[DEEP][16];

	for (int i = 0; i < DEEP; i++) {
		snprintf(names[i], sizeof(names[i]), "level_%d", i + 1);
		allocate(names[i], "Node", i == DEEP - 1 ? 64 * MIB : 4096, 1,
			 true);
		enter(names[i]);
	}
	count("cache");
	census_begin();
	for (size_t i = 0; i < 100000; i++)
		pages(1, names[i % 500], i * 7 % 128 + 1, names[i % 499 + 500],
		      i % 3 * 60);
	census_end();
}

/* A wide stack of 40 frames, beside a thin one of 240; and some gauges. */
static void tower(void)
{
	static const char *const gauges[] = { "peak-rss", "rss-anon",
					      "rss-file", "rss-shmem",
					      "threads" };

	while (depth < 39)
		enter("trunk");
	allocate("wide", "Blob", MIB, 50, true);
	while (depth < 239)
		enter("tower");
	allocate("thin", "Blob", MIB, 1, true);
	for (size_t i = 0; i < COUNT_OF(gauges); i++)
		htally_gauge_set(fixture_gauge(tally, gauges[i]), 2048);
	count("cache");
}

/* A stack that never forks, but narrows by a twentieth at each frame. */
static void taper(void)
{
	for (size_t size = MIB; depth < 150; size -= size / 20) {
		allocate("step", "Blob", size, 1, true);
		enter("step");
	}
}

/* A steady 20 MiB, with dips that happen to get shallower; untimed GCs. */
static void dips(void)
{
	struct htally_purpose *old =
		fixture_purpose(fixture_space(tally, "heap", MIB), "old");

	tick(SEC);
	htally_count_alloc(old, 20);
	for (uint64_t second = 1; second <= 40; second++) {
		const uint64_t dip = second % 10 == 5 ? 16 - second / 3 : 0;

		htally_count_free(old, dip);
		htally_gc_end(tally, NULL, 0, 0);
		tick(SEC);
		htally_count_alloc(old, dip);
	}
}

/* Holders that differ only in a caller's line, a folder or a long name's end. */
static void twins(void)
{
	static char names[2][200];

	enter("main");
	for (main_line = 100; main_line < 120; main_line++)
		allocate("make", "Blob", MIB - main_line, 1, true);
	main_line = 10;
	for (int i = 0; i < 2; i++) {
		snprintf(names[i], sizeof(names[i]), "f%0150d", i);
		allocate(names[i], "Blob", 2 * MIB, 1, true);
	}
	allocate("make", "Blob", 3 * MIB, 1, true);
	file = "lib/app.c";
	allocate("make", "Blob", 2 * MIB, 1, true);
	allocate("make", "Node", MIB, 1, true);
}

/* In each of 10 s, "swell" gains 16 MiB, "drip" 64 KiB, and "ebb" loses 8 MiB. */
static void tides(void)
{
	struct htally_purpose *all =
		fixture_purpose(fixture_space(tally, "heap", MIB), "all");

	enter("main");
	allocate("ebb", "Blob", 8 * MIB, 11, true);
	htally_count_alloc(all, 88);
	for (uintptr_t i = 0; i < 10; i++) {
		tick(SEC);
		htally_free_note(tally, (void *)(FIRST_ADDRESS + i * 8 * MIB));
		htally_count_alloc(all, 9);
		allocate("drip", "Blob", 1024, 64, true);
		allocate("swell", "Blob", 16 * MIB, 1, true);
	}
	tick(SEC);
}

/* A step of 30 ms with a full collection of 10 in it, in a nested space. */
static void nested(void)
{
	struct htally_space *arena = fixture_space(tally, "arena", MIB);
	struct htally_purpose *chunks =
		fixture_purpose(fixture_space(tally, "malloc", MIB), "chunks");
	struct htally_gc_kind *step, *full;

	tap_require(!htally_space_nest(arena, chunks) &&
		    !htally_gc_kind_add(tally, "step", &step) &&
		    !htally_gc_kind_add(tally, "<b>full", &full));
	htally_count_alloc(chunks, 8);
	htally_count_alloc(fixture_purpose(arena, "nodes"), 5);
	tick(SEC);
	htally_gc_start_as(tally, NULL, step, 512, HTALLY_OFF);
	tick(20 * MSEC);
	htally_gc_start_as(tally, NULL, full, 512, HTALLY_OFF);
	tick(10 * MSEC);
	htally_gc_end(tally, NULL, 256, HTALLY_OFF);
	htally_gc_end(tally, NULL, 256, HTALLY_OFF);
	tick(SEC);
}

static void serve(const char *tenant, const char *function, size_t mibs)
{
	htally_thread_set_label(&thread, htally_label(tally, tenant));
	allocate(function, "Blob", MIB, mibs, true);
}

static void tenants(void)
{
	struct htally_purpose *all =
		fixture_purpose(fixture_space(tally, "heap", MIB), "all");

	enter("main");
	serve("", "boot", 1);
	serve("ann", "parse", 8);
	serve(HOSTILE, "parse", 2);
	serve("bob", "render", 4);
	htally_count_alloc(all, 15);
	tick(SEC);
	for (int i = 0; i < 5; i++) {
		tick(SEC);
		serve("bob", "parse", 3);
		htally_count_alloc(all, 3);
	}
	tick(SEC);
}

static void bare(void)
{
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*act)(void);
	} scenes[] = { { "known", known },     { "killed", killed },
		       { "hostile", hostile }, { "large", large },
		       { "lengthy", lengthy }, { "dips", dips },
		       { "bare", bare },       { "tower", tower },
		       { "taper", taper },     { "twins", twins },
		       { "tides", tides },     { "nested", nested },
		       { "tenants", tenants } };

	for (size_t i = 0; argc == 3 && i < COUNT_OF(scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		tally = fixture_new(&clock_, argv[2]);
		tap_require(!htally_thread_init(&thread, tally));
		htally_thread_set_walker(&thread, walk, NULL);
		scenes[i].act();
		htally_destroy(tally);
		return EXIT_SUCCESS;
	}
	fputs("usage: host SCENE OPTIONS\n", stderr);
	return 2;
}
