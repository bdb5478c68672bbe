// SPDX-License-Identifier: MIT
/*
 * The pools of G1, Serial and Parallel. jstat's counters have them too, but are
 * stale when a collection begins, which is when the heap is at its fullest.
 */
#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"

/* Eden, the two survivor spaces, and the old one. */
#define SPACES 4

#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)

struct space {
	const uintptr_t *bottom, *top, *end;
};

static struct space spaces[SPACES];
static bool has_spaces;

static struct {
	const size_t *used[POOLS];
	const size_t *committed[POOLS];
	const size_t *total; /* in use, less the region that is being filled */
} g1;
static bool is_g1;

/* Fields move between a type and its base from version to version. */
static const void *field_of_either(const void *object, const char *type,
				   const char *base, const char *name)
{
	return hotspot_field(object, type, name) ?:
		       hotspot_field(object, base, name);
}

static bool find_spaces(const void *young, const char *young_type,
			const void *old_space, const char *type)
{
	const void *const found[SPACES] = {
		hotspot_follow(young, young_type, "_eden_space"),
		hotspot_follow(young, young_type, "_from_space"),
		hotspot_follow(young, young_type, "_to_space"),
		old_space,
	};

	for (size_t i = 0; i < SPACES; i++) {
		spaces[i] = (struct space){
			field_of_either(found[i], type, "Space", "_bottom"),
			field_of_either(found[i], type, "Space", "_top"),
			field_of_either(found[i], type, "Space", "_end"),
		};
		if (!spaces[i].bottom || !spaces[i].top || !spaces[i].end)
			return false;
	}
	return true;
}

static const void *serial_generation(const void *heap, const char *name)
{
	return hotspot_follow(heap, "SerialHeap", name) ?:
		       hotspot_follow(heap, "GenCollectedHeap", name);
}

static bool find_serial(const void *heap)
{
	return find_spaces(serial_generation(heap, "_young_gen"),
			   "DefNewGeneration",
			   hotspot_follow(serial_generation(heap, "_old_gen"),
					  "TenuredGeneration", "_the_space"),
			   "ContiguousSpace");
}

static bool find_parallel(const void *heap)
{
	const char *const type = "ParallelScavengeHeap";

	return find_spaces(
		hotspot_follow(heap, type, "_young_gen"), "PSYoungGen",
		hotspot_follow(hotspot_follow(heap, type, "_old_gen"),
			       "PSOldGen", "_object_space"),
		"MutableSpace");
}

static bool find_g1(const void *heap)
{
	static const char *const names[POOLS][2] = {
		{ "_eden_space_used", "_eden_space_committed" },
		{ "_survivor_space_used", "_survivor_space_committed" },
		{ "_old_gen_used", "_old_gen_committed" },
	};
	const char *const type = "G1MonitoringSupport";
	const void *sizes =
		hotspot_follow(heap, "G1CollectedHeap", "_monitoring_support") ?:
			hotspot_follow(heap, "G1CollectedHeap", "_g1mm");

	for (size_t i = 0; i < POOLS; i++) {
		g1.used[i] = hotspot_field(sizes, type, names[i][0]);
		g1.committed[i] = hotspot_field(sizes, type, names[i][1]);
		if (!g1.used[i] || !g1.committed[i])
			return false;
	}
	g1.total =
		hotspot_field(heap, "G1CollectedHeap", "_summary_bytes_used");
	return g1.total;
}

bool pools_find(void)
{
	const void *heap = hotspot_follow(NULL, "Universe", "_collectedHeap");

	is_g1 = hotspot_flag("UseG1GC") && find_g1(heap);
	has_spaces = (hotspot_flag("UseSerialGC") && find_serial(heap)) ||
		     (hotspot_flag("UseParallelGC") && find_parallel(heap));
	return is_g1 || has_spaces;
}

static void read_spaces(struct reading *reading)
{
	static const enum pool owners[SPACES] = { POOL_EDEN, POOL_SURVIVOR,
						  POOL_SURVIVOR, POOL_OLD };

	*reading = (struct reading){ 0 };
	for (size_t i = 0; i < SPACES; i++) {
		const uintptr_t bottom = load(spaces[i].bottom);
		const uint64_t used = load(spaces[i].top) - bottom;

		reading->pools[owners[i]] += used;
		reading->used += used;
		reading->committed += load(spaces[i].end) - bottom;
	}
}

/* G1 adds a region to eden's figure only as it takes the next. */
static void read_g1(struct reading *reading)
{
	const uint64_t total = load(g1.total);

	*reading = (struct reading){ 0 };
	for (size_t i = 0; i < POOLS; i++) {
		reading->pools[i] = load(g1.used[i]);
		reading->used += reading->pools[i];
		reading->committed += load(g1.committed[i]);
	}
	if (total > reading->used) {
		reading->pools[POOL_EDEN] += total - reading->used;
		reading->used = total;
	}
}

void pools_read(struct reading *reading)
{
	if (is_g1)
		read_g1(reading);
	else if (has_spaces)
		read_spaces(reading);
}

/* G1 also pauses for its concurrent marking, and then leaves eden as it is. */
bool pools_show_collection(const struct reading *after)
{
	return has_spaces || (is_g1 && !after->pools[POOL_EDEN]);
}
