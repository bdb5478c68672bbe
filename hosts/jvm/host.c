// SPDX-License-Identifier: MIT
/*
 * The way in under `heaptally run`. An option for the JVM would show in its list
 * of arguments, which programs hand on to their children. So we take the place of
 * the function that makes the JVM, and begin as that returns.
 */
#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"
#include "hosts/malloc/part.h"
#include "hosts/preload/runtime.h"

#define CREATE "JNI_CreateJavaVM"
/* Of the library behind java and the JDK's other commands, which loads the JVM. */
#define LAUNCH "JLI_Launch"
/* More than any process has. */
#define ALL_MEMORY (INT64_C(1) << 60)

static jint(JNICALL *next_create)(JavaVM **vm, void **jni, void *args);
static bool has_direct;

/* For the account of RSS. ZGC's heap is shared memory, and shows as that. */
static void adopt_heap(void)
{
	const void *range = hotspot_field(
		hotspot_follow(NULL, "Universe", "_collectedHeap"),
		"CollectedHeap", "_reserved");
	const size_t *words = hotspot_field(range, "MemRegion", "_word_size");

	if (words && !hotspot_flag("UseZGC"))
		malloc_adopt_range(hotspot_follow(range, "MemRegion", "_start"),
				   *words * sizeof(void *));
}

static void watch(JavaVM *vm, JNIEnv *jni)
{
	if (watch_start(vm, jni)) {
		runtime_missed();
		return;
	}
	adopt_heap();
	if (!has_direct)
		preload_complain(
			"this JVM's Unsafe is not as expected, so direct buffers have no Java stack");
}

static jint JNICALL create(JavaVM **vm, void **jni, void *args)
{
	jint status;

	/* Until we know the Java heap's size, it would pass for malloc's. */
	preload_map_elsewhere(ALL_MEMORY);
	status = next_create(vm, jni, args);
	if (status == JNI_OK && preload_tally)
		watch(*vm, *jni);
	preload_map_elsewhere(-ALL_MEMORY);
	return status;
}

static bool adopt(const struct module *libjvm)
{
	static const struct hook hook = { CREATE, create };

	next_create = module_function(libjvm, CREATE);
	if (!runtime_hook(libjvm, &hook, 1))
		return false;
	has_direct = direct_hook(libjvm);
	return true;
}

/*
 * Beyond the first Java frame, a native stack has only addresses with no names,
 * which would use the profile's sites up. The second call marks it as cut there.
 */
static void walk_to_java(struct htally_walk *walk, void *arg)
{
	(void)arg;
	if (htally_walk_native(walk, HTALLY_UNTIL_LOST, create))
		htally_walk_native(walk, NULL, create);
}

static bool applies(void)
{
	struct module module;

	return runtime_find(&module, LAUNCH) || runtime_find(&module, CREATE);
}

static int start(struct htally *tally, const struct htally_opts *opts)
{
	struct module libjvm;
	int err;

	jvm.opts = *opts;
	if (jvm.late)
		return 0;
	malloc_walker = walk_to_java;
	err = malloc_start(tally, opts);
	if (err)
		return err;
	runtime_watch(tally, CREATE, adopt);
	if (runtime_find(&libjvm, CREATE) && !adopt(&libjvm))
		runtime_missed();
	return 0;
}

/* A child has none of the JVM's threads, and can only go on to exec. */
static void leave(void)
{
	jvm.tally = NULL;
	malloc_leave();
}

const struct preload_host preload_host = {
	/* Pins would see only malloc's heap, and slow the JVM's start. */
	.defaults = MALLOC_DEFAULTS
	",max-spaces=3,max-purposes=25,max-gauges=6,pins=off",
	.applies = applies,
	.start = start,
	.leave = leave,
	.rejoin = malloc_rejoin,
	.origin = maps_origin,
	.wraps_malloc = true,
};
