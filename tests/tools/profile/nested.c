// SPDX-License-Identifier: MIT
/*
 * nested OPTIONS WORDS: an arena in a heap, with made-up addresses and time.
 *
 * other() takes 16 MiB of the heap. Then fetch() takes 64 chunks of 1 MiB, one
 * after another, and fill() puts 768 KiB of objects in each.
 *
 * "outer" and "inner" sample that level, and "declare" says so. With "shared",
 * other() counts on the chunks' purpose. "deep" puts the heap in a third space
 * of 96 MiB. "drain" frees the second half of the objects and chunks at the end,
 * and "reuse" fills the last chunk 100 times more.
 */
#include <string.h>

#include "tests/lib/fixture.h"

#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define MIB ((size_t)1 << 20)
#define CHUNKS 64
#define OBJECT 4096
#define OBJECTS 192

static struct fake_clock now = { SEC };
static struct htally *tally;
static struct htally_thread thread;
static const char *words;
static struct htally_space *arena;
static struct htally_purpose *chunks, *nodes;

static bool told(const char *word)
{
	return strstr(words, word);
}

static char *address_of(size_t chunk, size_t object)
{
	return (char *)0x10000000 + chunk * MIB + object * OBJECT;
}

static FRAME void allocate(struct htally_purpose *purpose, void *address,
			   size_t size)
{
	const struct htally_allocation allocation = {
		address, size, purpose, 0, __builtin_return_address(0)
	};

	htally_count_alloc(purpose, size);
	if (told(purpose == nodes ? "inner" : "outer") &&
	    htally_alloc_due(&thread, size))
		htally_alloc_sample(&thread, &allocation);
}

static void release(struct htally_purpose *purpose, void *address, size_t size)
{
	htally_count_free(purpose, size);
	htally_free_note(tally, address);
}

static FRAME void other(struct htally_purpose *purpose)
{
	for (size_t i = 0; i < 16; i++)
		allocate(purpose, address_of(CHUNKS + i, 0), MIB);
}

static FRAME void reserve(struct htally_purpose *purpose)
{
	allocate(purpose, address_of(0, 0) - OBJECT, 96 * MIB);
}

static FRAME void fetch(size_t chunk)
{
	allocate(chunks, address_of(chunk, 0), MIB);
	htally_count_map(arena, MIB);
}

static FRAME void fill(size_t chunk)
{
	for (size_t i = 1; i <= OBJECTS; i++)
		allocate(nodes, address_of(chunk, i), OBJECT);
}

static void empty(size_t chunk)
{
	for (size_t i = 1; i <= OBJECTS; i++)
		release(nodes, address_of(chunk, i), OBJECT);
}

static struct htally_space *space_named(const char *name, const char *level)
{
	const uint32_t flags = HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_ALLOCATED;
	struct htally_space *space;

	tap_require(!htally_space_add(tally, name, 1, &space));
	if (told("declare") && told(level))
		tap_require(!htally_space_sampled(tally, space, flags));
	return space;
}

static void tick(void)
{
	now.now += SEC / 10;
	htally_poll(tally, NULL);
}

int main(int argc, char **argv)
{
	struct htally_space *heap;

	tap_require(argc == 3);
	words = argv[2];
	tally = fixture_new(&now, argv[1]);
	htally_thread_init(&thread, tally);
	arena = space_named("arena", "inner");
	heap = space_named("heap", "outer");
	nodes = fixture_purpose(arena, "nodes");
	chunks = fixture_purpose(heap, "chunks");
	tap_require(!htally_space_nest(arena, chunks));
	if (told("deep")) {
		struct htally_purpose *heaps = fixture_purpose(
			space_named("system", "outer"), "heaps");

		tap_require(!htally_space_nest(heap, heaps));
		reserve(heaps);
	}
	other(told("shared") ? chunks : fixture_purpose(heap, "rest"));
	for (size_t i = 0; i < CHUNKS; i++) {
		fetch(i);
		fill(i);
		tick();
	}
	for (int i = 0; told("reuse") && i < 100; i++) {
		empty(CHUNKS - 1);
		fill(CHUNKS - 1);
	}
	for (size_t i = CHUNKS / 2; told("drain") && i < CHUNKS; i++) {
		empty(i);
		htally_count_unmap(arena, MIB);
		release(chunks, address_of(i, 0), MIB);
	}
	tick();
	htally_destroy(tally);
	return 0;
}
