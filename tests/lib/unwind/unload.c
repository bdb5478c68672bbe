// SPDX-License-Identifier: MIT
/*
 * Libraries that come and go. unload.sh runs this in a folder with a.so and
 * b.so, which differ in their rules alone, and with copies in many/.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/lib/unwind/rig.h"

#define MANY (HTALLY_MODULES_MAX + 6)

static struct rig_walk walk;

/* Returns the library's frame. */
static uint64_t call(void *library, void (*fn)(void *))
{
	void (*plugin_call)(void (*)(void *), void *) =
		dlsym(library, "plugin_call");

	tap_require(plugin_call);
	plugin_call(fn, &walk);
	return walk.frames[0];
}

static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		tap_bail("cannot load %s", path);
	return library;
}

static uint64_t visit(const char *path)
{
	void *library = load(path);
	const uint64_t frame = call(library, rig_compare);

	tap_require(!dlclose(library));
	return frame;
}

static bool names(uint64_t frame, const char *path)
{
	char *got = realpath(rig_path(frame), NULL);
	char *want = realpath(path, NULL);
	const bool same =
		*rig_path(frame) == '/' && got && want && !strcmp(got, want);

	free(got);
	free(want);
	return same;
}

static void check_succession(void)
{
	void *early = load("./a.so");
	uint64_t a, b;

	rig_start();
	a = call(early, rig_compare);
	rig_check(&walk, "through a library loaded before set-up");
	tap_require(!dlclose(early));
	b = visit("./b.so");
	rig_check(&walk, "through another in its place");
	if (htally_frame_address(a) != htally_frame_address(b))
		tap_skip("the second library got another address");
	tap_ok(names(a, "a.so"), "the first's frame still names the first");
	tap_ok(names(b, "b.so"), "and the second's the second");
	if (htally_frame_address(a) == htally_frame_address(visit("./a.so")))
		tap_eq(walk.frames[0], a, "the first gets its number back");
	rig_check(&walk, "and its rules");

	walk.request.method = HTALLY_BY_FRAME_POINTERS;
	tap_ok(names(visit("./b.so"), "b.so"),
	       "frame pointers tell them apart");
	walk.request.method = HTALLY_BY_TABLES;
}

static void check_rebuilt(const char *old, const char *new, const char *name)
{
	uint64_t before;

	tap_require(!link(old, "same.so"));
	before = visit("./same.so");
	tap_require(!unlink("same.so") && !link(new, "same.so"));
	tap_ok(htally_frame_module(visit("./same.so")) !=
			       htally_frame_module(before) &&
		       rig_same(&walk),
	       "%s", name);
	tap_require(!unlink("same.so"));
}

static void check_fork(void)
{
	void *library = load("./a.so");
	uint64_t frame = call(library, rig_compare);

	htally_unwinder_fork_child(rig_unwinder);
	tap_eq(call(library, rig_compare), frame, "a child keeps its modules");
	rig_modules[htally_frame_module(frame) - 1].ready = 0;
	htally_unwinder_fork_child(rig_unwinder);
	frame = call(library, rig_compare);
	tap_ok(rig_same(&walk) && names(frame, "a.so"),
	       "and records again one that its copy missed");
	tap_require(!dlclose(library));
}

static void check_full_table(void)
{
	unsigned int named = 0, unknown = 0;
	char path[32];

	for (int i = 0; i < MANY; i++) {
		uint64_t frame;

		snprintf(path, sizeof(path), "./many/%d.so", i);
		frame = visit(path);
		named += rig_same(&walk) && names(frame, path);
		unknown += !htally_frame_module(frame) && !walk.trace.cut &&
			   walk.trace.depth == walk.truth_depth;
	}
	tap_ok(named > 1000 && unknown && named + unknown == MANY,
	       "past a full table, frames are unknown but stacks whole");
}

/* Without _dl_find_object(), nothing can be said of such libraries. */
static void check_unknown(void)
{
	void *early = load("./a.so");

	rig_start();
	tap_ok(!htally_frame_module(call(early, rig_unwind)) && walk.trace.cut,
	       "a library that could be unloaded is unknown, and cuts");
	tap_require(!dlclose(early));
	tap_eq(htally_frame_module(visit("./b.so")), 0, "as is its successor");
}

int main(void)
{
	rig_prepare(&walk, HTALLY_BY_TABLES);
#if defined(DLFO_EH_SEGMENT_TYPE) && !defined(HTALLY_NO_FIND_OBJECT)
	const bool finds = true;
#else
	const bool finds = false;
#endif

	if (!finds) {
		check_unknown();
		return tap_done();
	}
	check_succession();
	check_rebuilt("a.so", "b.so", "a library rebuilt at one path is new");
	check_rebuilt("a-no-id.so", "b-no-id.so", "also with no build id");
	check_fork();
	check_full_table();
	return tap_done();
}
