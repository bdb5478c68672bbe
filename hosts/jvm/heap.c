// SPDX-License-Identifier: MIT
/*
 * The Java heap's counters.
 *
 * An object moves from pool to pool, and its sample can't. So the space "java"
 * has one purpose, to which every sample belongs, and the pools are a space that
 * is nested in it.
 *
 * Readers fit the samples to that purpose. It must therefore not fall while
 * the samples of the dead still count as live, and those can be found only once
 * the pause is over. So a pause leaves the purpose as it was, and the first
 * thread to come afterwards sweeps and lowers it.
 */
#include <pthread.h>

#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"

/* A sweep is done again if a pause came in the middle of it. */
#define SWEEP_ATTEMPTS 4
#define SWEEP_WAIT_SECONDS 2

struct htally_purpose *heap_objects;

static struct htally_space *space, *pool_space;
static struct htally_purpose *pools[POOLS];
static bool pooled;

static pthread_mutex_t sweep_lock = PTHREAD_MUTEX_INITIALIZER;

/* It guards what follows, and the counters. A pause takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t edges; /* starts and ends of pauses: odd during one */
static uint64_t swept; /* the edges as of the last sweep */
static struct reading latest;
static bool collected; /* the last pause was a whole collection */
static uint64_t mapped;
static uint64_t unshown; /* allocated while a sweep was due */

static int add_pools(void)
{
	static const char *const names[POOLS] = { "eden", "survivor", "old" };
	int err = htally_space_add(jvm.tally, "pools", 1, &pool_space);

	for (size_t i = 0; !err && i < POOLS; i++)
		err = htally_purpose_add(pool_space, names[i], &pools[i]);
	return err ? err : htally_space_nest(pool_space, heap_objects);
}

int heap_start(bool has_pools)
{
	int err = htally_space_add(jvm.tally, "java", 1, &space);

	if (err)
		return err;
	pooled = has_pools;
	heap_flag(HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_GAPS |
		  HTALLY_SAMPLED_COLLECTED |
		  (pooled ? HTALLY_SAMPLED_ALLOCATED : 0));
	if (jvm.opts.exact == HTALLY_SWITCH_OFF)
		return 0;
	err = htally_purpose_add(space, "objects", &heap_objects);
	return err || !pooled ? err : add_pools();
}

void heap_flag(uint32_t flags)
{
	htally_space_sampled(jvm.tally, space, flags);
}

static void show_objects_locked(void)
{
	if (!heap_objects)
		return;
	/* Only rises count as allocated, so a fall must not hide these bytes. */
	while (unshown && latest.used) {
		const uint64_t rise =
			unshown < latest.used ? unshown : latest.used;

		htally_purpose_set(heap_objects, latest.used - rise);
		htally_purpose_set(heap_objects, latest.used);
		unshown -= rise;
	}
	htally_purpose_set(heap_objects, latest.used);
}

static void show_pools_locked(void)
{
	preload_map_elsewhere((int64_t)(latest.committed - mapped));
	mapped = latest.committed;
	htally_mapped_set(space, mapped);
	if (!pool_space)
		return;
	for (size_t i = 0; i < POOLS; i++)
		htally_purpose_set(pools[i], latest.pools[i]);
	htally_mapped_set(pool_space, latest.used);
}

/* Between pauses, such a heap only grows. What a reading missed is in eden. */
static void grow_locked(struct reading *reading, uint64_t used)
{
	if (pooled && latest.used > used)
		used = latest.used;
	if (used > reading->used) {
		reading->pools[POOL_EDEN] += used - reading->used;
		reading->used = used;
	}
	if (swept != edges && reading->used > latest.used)
		unshown += reading->used - latest.used;
	latest = *reading;
	show_pools_locked();
}

static uint64_t edges_now(bool *due)
{
	uint64_t now;

	pthread_mutex_lock(&lock);
	now = edges;
	*due = swept != edges;
	pthread_mutex_unlock(&lock);
	return now;
}

/* The reading is dropped if a pause, or a change of size, came in its middle. */
void heap_read(void)
{
	bool due;
	const uint64_t since = edges_now(&due);
	const jlong total = hotspot_memory.total();
	const jlong unused = hotspot_memory.free();
	struct reading reading = { .committed = (uint64_t)total };

	if (total != hotspot_memory.total() || unused > total)
		return;
	pthread_mutex_lock(&lock);
	if (edges == since && !(edges & 1)) {
		pools_read(&reading);
		grow_locked(&reading, (uint64_t)(total - unused));
		if (swept == edges)
			show_objects_locked();
	}
	pthread_mutex_unlock(&lock);
}

static bool try_sweep(JNIEnv *jni)
{
	bool due;
	const uint64_t since = edges_now(&due);
	bool done;

	if (!due)
		return true;
	follow_find_dead(jni);
	pthread_mutex_lock(&lock);
	follow_report_dead();
	done = edges == since && !(edges & 1);
	if (done) {
		swept = edges;
		show_objects_locked();
	}
	if (done && collected)
		htally_mark_survivors(jvm.tally);
	pthread_mutex_unlock(&lock);
	return done;
}

static void sweep_and_unlock(JNIEnv *jni)
{
	for (int i = 0; i < SWEEP_ATTEMPTS && !try_sweep(jni); i++)
		;
	pthread_mutex_unlock(&sweep_lock);
}

void heap_sweep(JNIEnv *jni)
{
	bool due;

	edges_now(&due);
	if (due && !pthread_mutex_trylock(&sweep_lock))
		sweep_and_unlock(jni);
}

/* Not for ever: a debugger may have suspended the thread that sweeps. */
void heap_sweep_fully(JNIEnv *jni)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += SWEEP_WAIT_SECONDS;
	if (pthread_mutex_timedlock(&sweep_lock, &deadline))
		return;
	/* A concurrent collector also finds the dead between pauses. */
	if (!pooled) {
		follow_find_dead(jni);
		follow_report_dead();
	}
	sweep_and_unlock(jni);
}

void heap_pause_begin(void)
{
	struct reading reading;

	pthread_mutex_lock(&lock);
	reading = latest;
	pools_read(&reading);
	grow_locked(&reading, reading.used);
	if (swept == edges)
		show_objects_locked();
	edges |= 1;
	pthread_mutex_unlock(&lock);
}

void heap_pause_end(void (*report)(const struct heap_pause *pause))
{
	struct heap_pause pause;

	pthread_mutex_lock(&lock);
	pause.before = latest.used;
	pools_read(&latest);
	pause.after = latest.used;
	collected = pools_show_collection(&latest);
	/* If not, we were switched on in the middle of this pause. */
	if (edges & 1)
		report(&pause);
	show_pools_locked();
	edges = (edges | 1) + 1;
	pthread_mutex_unlock(&lock);
}
