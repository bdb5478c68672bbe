// SPDX-License-Identifier: MIT
/*
 * Frame by frame against libgcc. The scripts here build this in many ways,
 * with FRAME_POINTERS defined where all of it has them.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/unwind/rig.h"
#include "tests/lib/unwind/shapes.h"

#ifdef HAS_TABLES
#define TABLES_ALL_THE_WAY true
#else
#define TABLES_ALL_THE_WAY false
#endif

static struct rig_walk walk;
static bool unbounded;

static void descend(unsigned int calls, uint64_t seed, void (*leaf)(void *))
{
	struct route route = {
		.rng = rng_new(seed),
		.left = calls,
		.foreign = TABLES_ALL_THE_WAY &&
			   walk.request.method == HTALLY_BY_TABLES,
		.leaf = leaf,
		.arg = &walk,
	};

	shapes_run(&route);
}

/* Without tables for libc's own frames, only those up to it are certain. */
static bool good(unsigned int calls)
{
	if (TABLES_ALL_THE_WAY && walk.request.method == HTALLY_BY_TABLES)
		return rig_same(&walk) && walk.agreed > calls;
	return walk.agreed > calls && walk.agreed + 3 >= walk.truth_depth;
}

static void check_routes(enum htally_unwind_method method, const char *name)
{
	unsigned int seed = 0;

	rig_prepare(&walk, method);
	if (unbounded)
		walk.request.stack_low = walk.request.stack_high = 0;
	do
		descend(seed % 40, seed, rig_compare);
	while (good(seed % 40) && ++seed < 200);
	if (!tap_eq(seed, 200, "%s: random stacks", name))
		rig_explain(&walk);
	descend(3000, 1, rig_compare);
	if (!tap_ok(good(3000), "%s: 3,000 calls deep", name))
		rig_explain(&walk);
}

static void *in_thread(void *unused)
{
	check_routes(HTALLY_BY_TABLES, "a thread");
	return unused;
}

static void check_thread(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 16 << 20);
	tap_require(!pthread_create(&thread, &attr, in_thread, NULL));
	pthread_join(thread, NULL);
}

/* From one call site, so that each walk has the same stack to see. */
static void check_capacity(enum htally_unwind_method method)
{
	uint32_t whole = 0, wrong = 0;
	bool cut = false;

	rig_prepare(&walk, method);
	for (uint32_t room = 200; room != UINT32_MAX; room--) {
		walk.trace.capacity = room;
		walk.frames[room] = 1;
		descend(20, 1, rig_compare);
		if (!whole) {
			whole = walk.trace.depth;
			cut = walk.trace.cut;
		}
		wrong += walk.frames[room] != 1 ||
			 walk.trace.depth != MIN_OF(room, whole) ||
			 walk.agreed < MIN_OF(room, 20) ||
			 walk.trace.cut != (cut || room < whole);
	}
	tap_ok(whole > 20 && !wrong,
	       "the innermost frames are kept, and cut only if some are not");
}

static __noinline void unwind_from(const void *first)
{
	walk.request.first = first;
	htally_unwind(rig_unwinder, &walk.request, &walk.trace);
	walk.truth[0] = (uintptr_t)__builtin_return_address(0);
}

static void far_first(void *unused)
{
	(void)unused;
	unwind_from((const void *)far_first);
	rig_stay();
}

static void check_requests(void)
{
	rig_prepare(&walk, HTALLY_BY_TABLES);
	unwind_from(NULL);
	tap_eq(htally_frame_address(walk.frames[1]), walk.truth[0],
	       "with no first frame, the walk starts at its caller");
	descend(50, 1, far_first);
	tap_eq(htally_frame_address(walk.frames[1]), walk.truth[0],
	       "and so it does if the first frame isn't near");
}

static void check_record(const char *run_as)
{
	char *path = realpath(run_as, NULL);

	rig_prepare(&walk, HTALLY_BY_TABLES);
	rig_unwind(&walk);
	tap_require(path && htally_frame_module(walk.frames[0]));
	tap_str(rig_path(walk.frames[0]), path, "the program's path");
	free(path);
}

/* For scripts, which compare these with what readelf and stat say. */
static void print_record(void)
{
	const struct htally_module_record *record =
		&rig_modules[htally_frame_module(walk.frames[0]) - 1];

	printf("# size %llu, build id ", (unsigned long long)record->file_size);
	for (uint32_t i = 0; i < record->build_id_size; i++)
		printf("%02x", record->build_id[i]);
	printf(".\n");
}

int main(int argc, char **argv)
{
	(void)argc;
	rig_start();
	check_routes(HTALLY_BY_TABLES, "the default method");
	check_thread();
	check_capacity(HTALLY_BY_TABLES);
#ifdef FRAME_POINTERS
	check_routes(HTALLY_BY_FRAME_POINTERS, "frame pointers");
	check_capacity(HTALLY_BY_FRAME_POINTERS);
	rig_start();
	check_routes(HTALLY_BY_FRAME_POINTERS, "frame pointers, first");
	check_routes(HTALLY_BY_TABLES, "and then the default");
#endif
	unbounded = true;
	check_routes(HTALLY_BY_TABLES, "the main thread, with no bounds");
	check_requests();
	check_record(argv[0]);
	print_record();
	return tap_done();
}
