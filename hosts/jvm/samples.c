// SPDX-License-Identifier: MIT
/*
 * The objects that the JVM picks.
 *
 * HotSpot draws a thread's first gap as it makes the thread, and each later one
 * just before it reports a pick. Its threads are the system's, so a virtual
 * thread uses its carrier's gap, as it does our state.
 */
#include <heaptally/picked.h>
#include <pthread.h>

#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"

/* The JVM's interval until an agent sets one. */
#define FIRST_INTERVAL (UINT64_C(512) << 10)
/* The first version whose sampler is known to be fair. */
#define FAIR_VERSION 25
#define FILLER_BYTES (32 << 10)
/* A first gap and a first buffer are longer once in a million times. */
#define FILLERS_MAX 512

struct thread {
	struct htally_thread sampler;
	bool ready;
	bool filling;
};

static _Thread_local struct thread self;

static pthread_mutex_t interval_lock = PTHREAD_MUTEX_INITIALIZER;
/* Written under that. A stale read can only misweigh one sample by one step. */
static uint64_t interval = FIRST_INTERVAL;
static bool wanted, possible;

#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

void samples_follow_distance(void)
{
	uint64_t distance = htally_picked_distance(jvm.tally);

	if (!load(&possible) ||
	    distance == (load(&wanted) ? load(&interval) : 0) ||
	    pthread_mutex_trylock(&interval_lock))
		return;
	distance = htally_picked_distance(jvm.tally);
	if (distance) {
		(*jvm.jvmti)
			->SetHeapSamplingInterval(
				jvm.jvmti, distance == HTALLY_SAMPLE_ALL ?
						   0 :
						   (jint)distance);
		store(&interval, distance);
	}
	if (wanted != !!distance) {
		store(&wanted, !!distance);
		jvm_switch(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, distance);
	}
	pthread_mutex_unlock(&interval_lock);
}

static void set_thread_up(uint64_t drawn)
{
	htally_thread_init_bare(&self.sampler, jvm.tally);
	htally_thread_set_walker(&self.sampler, stack_walk, NULL);
	htally_picked_drawn(&self.sampler, drawn);
	self.ready = true;
}

void JNICALL samples_on_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	const uint64_t drawn = load(&interval);

	(void)jvmti;
	if (!jvm.tally)
		return;
	gaps_learn(jni, thread, drawn);
	gaps_draw(jni, drawn);
	set_thread_up(drawn);
}

/* Most picks of a busy program are passed over, so the rest of the work waits. */
static void offer(JNIEnv *jni, jobject object, jclass class, size_t size,
		  uint64_t next)
{
	jweak *const slot = follow_reserve();
	const struct htally_allocation allocation = {
		.address = slot,
		.size = size,
		.purpose = heap_objects,
		.type = names_type(class),
	};

	heap_sweep(jni);
	stack_allow(jni);
	if (!htally_picked_record(&self.sampler, &allocation, next)) {
		follow_cancel(slot);
		return;
	}
	follow_keep(jni, slot, object);
	heap_read();
	preload_reserve_sample();
}

void JNICALL samples_on_object(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread,
			       jobject object, jclass class, jlong size)
{
	const uint64_t next = load(&interval);

	(void)jvmti, (void)thread;
	if (!jvm.tally)
		return;
	gaps_draw(jni, next);
	/* It is older than we are. */
	if (!self.ready)
		set_thread_up(FIRST_INTERVAL);
	if (self.filling) {
		self.filling = false;
		htally_picked_drawn(&self.sampler, next);
		return;
	}
	offer(jni, object, class, (size_t)size, next);
	samples_follow_distance();
}

/*
 * Whoever asks for a short distance has a small program, whose main thread might
 * never get to the end of its first gap. So we use that up.
 */
static void use_up_gap(JNIEnv *jni)
{
	self.filling = true;
	for (int i = 0; self.filling && i < FILLERS_MAX; i++) {
		jbyteArray filler = (*jni)->NewByteArray(jni, FILLER_BYTES);

		if (!filler) {
			(*jni)->ExceptionClear(jni);
			break;
		}
		(*jni)->DeleteLocalRef(jni, filler);
	}
	self.filling = false;
}

/*
 * With thread-local buffers, the JVM miscounts the bytes since the last pick.
 * Without them, code for Serial and Parallel may allocate past the sampler.
 */
static bool is_biased(void)
{
	return hotspot_version() < FAIR_VERSION &&
	       (hotspot_flag("UseTLAB") || hotspot_flag("UseSerialGC") ||
		hotspot_flag("UseParallelGC"));
}

void samples_start(JNIEnv *jni)
{
	const jvmtiCapabilities sampling = {
		.can_generate_sampled_object_alloc_events = 1,
	};
	jthread thread;

	if ((*jvm.jvmti)->AddCapabilities(jvm.jvmti, &sampling)) {
		preload_complain(
			"another agent has the JVM's allocation sampler, which serves only one: the Java heap is counted, but has no holders");
		return;
	}
	if (is_biased()) {
		heap_flag(HTALLY_SAMPLED_BIASED);
		htally_mark_biased(
			jvm.tally,
			"before JDK 25, the JVM's sampler favours some allocations over others, by a factor of four; use JDK 25, or G1 with -XX:-UseTLAB, which is slow");
	}
	gaps_start(jni);
	if (!(*jvm.jvmti)->GetCurrentThread(jvm.jvmti, &thread)) {
		gaps_learn(jni, thread, FIRST_INTERVAL);
		(*jni)->DeleteLocalRef(jni, thread);
	}
	preload_reserve_sample();
	jvm_switch(JVMTI_EVENT_THREAD_START, true);
	store(&possible, true);
	samples_follow_distance();
	if (load(&interval) < FIRST_INTERVAL)
		use_up_gap(jni);
}
