// SPDX-License-Identifier: MIT
/*
 * host OPTIONS SCENE...: a host whose allocations are known exactly. Addresses
 * are made up, and the clock moves only when a scene says so.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <heaptally/label.h>

#include "tests/lib/fixture.h"

/* Real frames: not inlined, merged, or left by a tail call. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static struct fake_clock now = { SEC };
static struct htally *tally;
static struct htally_thread thread;
static struct htally_purpose *cache, *scratch, *purpose;
static uint32_t type;
static char *next_address = (char *)0x10000;

static FRAME void *allocate(size_t size)
{
	const struct htally_allocation allocation = {
		next_address += 16, size, purpose, type,
		__builtin_return_address(0)
	};

	htally_count_alloc(purpose, size);
	if (htally_alloc_due(&thread, size))
		htally_alloc_sample(&thread, &allocation);
	return allocation.address;
}

static void release(void *address, size_t size)
{
	htally_free_note(tally, address);
	htally_count_free(purpose, size);
}

static FRAME void keep(int count)
{
	purpose = cache;
	type = htally_type(tally, "Node");
	while (count--)
		allocate(1000); /* line of keep */
	purpose = scratch;
	type = 0;
}

static FRAME void churn(int count)
{
	while (count--) {
		void *address = allocate(64);

		fake_clock_advance(&now, 5 * MSEC);
		release(address, 64);
	}
}

static FRAME void spike(int size)
{
	void *address = allocate(size);

	fake_clock_advance(&now, 20 * SEC);
	release(address, size);
}

static FRAME void twice(int size)
{
	allocate(size);
	allocate(size + 1);
}

static FRAME void note(int size)
{
	htally_alloc_note(&thread, next_address += 16, size, purpose, 0);
}

static FRAME void deep(int depth)
{
	if (depth > 1)
		deep(depth - 1);
	else
		allocate(3000);
}

static FRAME void left(int path);
static FRAME void right(int path);

/* A stack of its own for each number, which its bits spell out. */
static FRAME void branch(int path)
{
	if (path == 1)
		allocate(100);
	else if (path & 1)
		left(path / 2);
	else
		right(path / 2);
}

static FRAME void left(int path)
{
	branch(path);
}

static FRAME void right(int path)
{
	branch(path);
}

static int many_depth;

static FRAME void many_below(int depth, int count)
{
	if (depth)
		many_below(depth - 1, count);
	for (int path = 1; !depth && path <= count; path++)
		branch(path);
}

static void many(int count)
{
	many_below(many_depth, count);
}

static void below(int depth)
{
	many_depth = depth;
}

static void label(char *name)
{
	htally_thread_set_label(&thread, htally_label(tally, name));
}

/* Tenant n keeps n objects. */
static FRAME void tenants(int count)
{
	char name[16];

	for (int n = 1; n <= count; n++) {
		snprintf(name, sizeof(name), "t%d", n);
		label(name);
		keep(n);
	}
}

static FRAME void crumbs(int count)
{
	while (count--)
		allocate(8);
}

/* Leaves a moment, and another once the time has passed. */
static void rest(int seconds)
{
	htally_sample(tally, NULL);
	fake_clock_advance(&now, seconds * SEC);
	htally_sample(tally, NULL);
	fake_clock_advance(&now, SEC);
}

static void walk_script(struct htally_walk *walk, void *leaf)
{
	htally_walk_frame(walk, leaf, "app/leaf.lua", 7);
	htally_walk_frame(walk, NULL, "app/anonymous.lua", 12);
	htally_walk_frame(walk, "<module>", "app/main.lua", 30);
}

static void script(char *leaf)
{
	htally_thread_set_walker(&thread, walk_script, leaf);
	type = htally_type(tally, leaf);
	allocate(777);
	type = 0;
	htally_thread_set_walker(&thread, NULL, NULL);
}

static FRAME void plugin(char *path)
{
	void *handle = dlopen(path, RTLD_NOW);
	void (*work)(void *(*)(size_t));

	tap_require(handle && (work = dlsym(handle, "work")));
	work(allocate);
	dlclose(handle);
}

static void shell(char *command)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe) */
	tap_require(!system(command));
}

static const struct {
	const char *name;
	void (*with_number)(int);
	void (*with_text)(char *);
} scenes[] = {
	{ "keep", keep, NULL },	      { "churn", churn, NULL },
	{ "spike", spike, NULL },     { "twice", twice, NULL },
	{ "deep", deep, NULL },	      { "many", many, NULL },
	{ "below", below, NULL },     { "script", NULL, script },
	{ "note", note, NULL },	      { "plugin", NULL, plugin },
	{ "shell", NULL, shell },     { "label", NULL, label },
	{ "tenants", tenants, NULL }, { "crumbs", crumbs, NULL },
	{ "rest", rest, NULL },
};

int main(int argc, char **argv)
{
	struct htally_space *heap;

	tap_require(argc > 1);
	tally = fixture_new(&now, argv[1]);
	heap = fixture_space(tally, "heap", 1);
	cache = fixture_purpose(heap, "cache");
	purpose = scratch = fixture_purpose(heap, "scratch");
	tap_require(!htally_thread_init(&thread, tally));
	for (int i = 2; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		size_t n = 0;

		while (n < COUNT_OF(scenes) &&
		       strcmp(name, scenes[n].name) != 0)
			n++;
		tap_require(n < COUNT_OF(scenes) && argv[i]);
		if (scenes[n].with_text)
			scenes[n].with_text(argv[i]);
		else
			scenes[n].with_number((int)strtol(argv[i], NULL, 10));
	}
	htally_destroy(tally);
	return 0;
}
