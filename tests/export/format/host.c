// SPDX-License-Identifier: MIT
/*
 * A host with a script and a clock of its own, so that the tests know each
 * value. Usage: host SCENE OPTIONS [SCALE]. It prints "ready", and then stays
 * until it is killed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"

static struct fake_clock clock_now = { SEC };
static struct htally *tally;
static const char *options;
static uint64_t scale = 1;

static void at(uint64_t ms)
{
	clock_now.now = SEC + ms * MSEC;
}

static void sample_at(uint64_t ms)
{
	at(ms);
	htally_sample(tally, NULL);
}

/* Two purposes, a source, a gauge, a spike, a host's bug and one collection. */
static void plain(void)
{
	struct htally_space *heap = fixture_space(tally, "heap", 4096);
	struct htally_source *local = fixture_source(heap, "local");
	struct htally_purpose *young = fixture_purpose(heap, "young");
	struct htally_gauge *threads = fixture_gauge(tally, "threads");
	struct htally_purpose *old;

	htally_count_map(heap, 700 * scale);
	htally_count_source_map(local, 300 * scale);
	htally_count_alloc(young, 100 * scale);
	htally_gauge_set(threads, 7);
	at(500);
	htally_gc_reserved(tally, 60, 100);
	sample_at(1000);

	old = fixture_purpose(heap, "old");
	htally_count_alloc(young, 400 * scale);
	fixture_snapshot(tally);
	at(1100);
	htally_gc_request(tally, heap, "full", 110, 100);
	at(1250);
	htally_gc_start(tally, NULL, 110, 100);
	htally_count_free(young, 450 * scale);
	htally_count_alloc(old, 200 * scale);
	at(1500);
	htally_gc_end(tally, NULL, 30, 100);
	sample_at(3000);

	htally_count_free(fixture_purpose(fixture_space(tally, "bug", 1), "b"),
			  4);
	htally_count_source_unmap(local, 100 * scale);
	htally_count_alloc(old, 5 * scale);
	htally_gauge_set(threads, -2);
	at(4000);
	htally_gc_reserved(tally, 35, 100);
}

/* Each in every place that takes a name. Some differ only once escaped. */
static void names(void)
{
	static const char *const hostile[] = {
		"a\"b",	      "a\\b",  "a\nb",	   "</script>",
		"\033[2J",    "\003",  "\301\256", "\301\257",
		"\\301\\256", "\\003", "a b,c}",   "\u00e9\u2028",
	};

	for (size_t i = 0; i < COUNT_OF(hostile); i++) {
		const char *name = hostile[i];
		struct htally_space *space = fixture_space(tally, name, 1);

		htally_count_alloc(fixture_purpose(space, name), i + 1);
		htally_count_source_map(fixture_source(space, name), 100);
		htally_gauge_set(fixture_gauge(tally, name), 1);
		htally_gc_request(tally, space, name, 1, 2);
	}
	sample_at(1000);
}

/* Amounts whose bytes pass 64 bits. */
static void huge(void)
{
	struct htally_space *space = fixture_space(tally, "big", 1 << 30);

	htally_count_alloc(fixture_purpose(space, "up"), UINT64_C(1) << 62);
	htally_count_free(fixture_purpose(space, "down"), UINT64_C(1) << 62);
	sample_at(1000);
}

/* Two that cross, a lone end, and one that never ends. */
static void overlap(void)
{
	struct htally_gc_cycle first = { 0 }, second = { 0 };

	at(100);
	htally_gc_start(tally, &first, 90, 100);
	at(200);
	htally_gc_start(tally, &second, 90, 100);
	at(300);
	htally_gc_end(tally, &first, 50, 100);
	at(400);
	htally_gc_end(tally, &second, 40, 100);
	at(500);
	htally_gc_end(tally, NULL, 40, 100);
	at(600);
	htally_gc_start(tally, NULL, 80, 100);
}

/*
 * In a heap with no limit: a step that calls a full collection, two minor ones
 * whose pauses are supplied, and a step that the host stays in.
 */
static void kinds(void)
{
	struct htally_gc_kind *step, *full, *minor;

	tap_require(!htally_gc_kind_add(tally, "step", &step) &&
		    !htally_gc_kind_add(tally, "full", &full) &&
		    !htally_gc_kind_add(tally, "a \"<b>\"\n", &minor));
	at(100);
	htally_gc_request(tally, NULL, "debt", 100, HTALLY_OFF);
	htally_gc_start_as(tally, NULL, step, 100, HTALLY_OFF);
	at(300);
	htally_gc_start_as(tally, NULL, NULL, 100, HTALLY_OFF);
	at(350);
	htally_gc_end_as(tally, NULL, full, HTALLY_GC_TIMED, 90, HTALLY_OFF);
	at(400);
	htally_gc_end(tally, NULL, 10, HTALLY_OFF);
	sample_at(500);
	htally_gc_end_as(tally, NULL, minor, 2 * MSEC, 10, HTALLY_OFF);
	at(600);
	htally_gc_end_as(tally, NULL, minor, 4 * MSEC, 10, SIZE_MAX / 4096);
	at(1000);
	htally_gc_start_as(tally, NULL, step, 20, HTALLY_OFF);
}

/*
 * 10 MiB are used of 16: nodes live in an arena, which lives in malloc. With a
 * scale of 0, malloc counts nothing.
 */
static void nested(void)
{
	struct htally_space *arena = fixture_space(tally, "the arena", 1 << 20);
	struct htally_purpose *slabs = fixture_purpose(arena, "slabs");
	struct htally_space *pool = fixture_space(tally, "pool", 1 << 20);
	struct htally_space *heap = fixture_space(tally, "malloc", 1 << 20);
	struct htally_purpose *arenas = fixture_purpose(heap, "arenas");

	tap_require(!htally_space_nest(pool, slabs) &&
		    !htally_space_nest(arena, arenas));
	sample_at(1000);
	htally_count_map(heap, 16 * scale);
	htally_count_alloc(arenas, 8 * scale);
	htally_count_alloc(fixture_purpose(heap, "rest"), 2 * scale);
	htally_count_map(arena, 8);
	htally_count_alloc(slabs, 6);
	htally_count_map(pool, 6);
	htally_count_alloc(fixture_purpose(pool, "nodes"), 5);
	sample_at(2000);
}

/* A long run with one early spike, and more collections than the ring holds. */
static void lengthy(void)
{
	struct htally_purpose *purpose =
		fixture_purpose(fixture_space(tally, "heap", 1), "objects");
	struct htally_gc_cycle slow = { 0 };

	htally_gc_start(tally, &slow, 1, 2);
	for (uint64_t i = 1; i <= 3000; i++) {
		const uint64_t spike = i == 333 ? 999000 : 0;

		htally_count_alloc(purpose, 1 + spike);
		sample_at(1000 * i);
		htally_count_free(purpose, spike);
		htally_gc_start(tally, NULL, 1, 2);
		at(1000 * i + 1);
		htally_gc_end(tally, NULL, 1, 2);
	}
	htally_gc_end(tally, &slow, 1, 2);
}

static void collect(int64_t live, void *ctx, void *arg)
{
	(void)live;
	(void)ctx;
	htally_gc_request(tally, NULL, arg, 1, 2);
}

/* A purpose reaches its limit before a sample, and its space after that. */
static void limits(void)
{
	struct htally_space *space = fixture_space(tally, "heap", 4096);
	struct htally_purpose *young = fixture_purpose(space, "a \"b\"");

	tap_require(!htally_limit_add(young, 100, collect, "young", NULL) &&
		    !htally_space_limit_add(space, 500, collect, "all", NULL));
	htally_count_alloc(young, 120);
	at(200);
	htally_poll(tally, NULL);
	sample_at(1000);
	htally_count_map(space, 512);
	at(1500);
	htally_poll(tally, NULL);
}

/* Two instances in one process, with equal names. */
static void twice(void)
{
	plain();
	at(0);
	tally = fixture_new(&clock_now, options);
	scale *= 2;
	plain();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "plain", plain },	{ "names", names },
		{ "huge", huge },	{ "overlap", overlap },
		{ "lengthy", lengthy }, { "twice", twice },
		{ "kinds", kinds },	{ "nested", nested },
		{ "limits", limits },
	};
	size_t i = 0;

	tap_require(argc >= 3);
	while (strcmp(scenes[i].name, argv[1]) != 0)
		tap_require(++i < COUNT_OF(scenes));
	options = argv[2];
	if (argc > 3)
		scale = strtoull(argv[3], NULL, 10);
	tally = fixture_new(&clock_now, options);
	scenes[i].play();
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}
