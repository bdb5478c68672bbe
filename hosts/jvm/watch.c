// SPDX-License-Identifier: MIT
/* Beginning to watch a running JVM, and the thread that we keep in it. */
#include <errno.h>
#include <semaphore.h>
#include <time.h>

#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"

#define TICK_NS 100000000
#define NS_PER_SECOND 1000000000
#define LOCAL_REFERENCES 16

struct jvm jvm;

static sem_t paused;
static bool dead;

static void JNICALL on_pause(jvmtiEnv *jvmti)
{
	(void)jvmti;
	pauses_begin();
}

static void JNICALL on_resume(jvmtiEnv *jvmti)
{
	(void)jvmti;
	pauses_end();
	sem_post(&paused);
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	(void)jvmti;
	__atomic_store_n(&dead, true, __ATOMIC_RELAXED);
	if (!jvm.tally)
		return;
	heap_sweep_fully(jni);
	heap_read();
}

/* False if the time ran out. */
static bool await_pause(void)
{
	struct timespec deadline;
	bool any;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_nsec += TICK_NS;
	deadline.tv_sec += deadline.tv_nsec / NS_PER_SECOND;
	deadline.tv_nsec %= NS_PER_SECOND;
	any = !sem_timedwait(&paused, &deadline);
	while (!sem_trywait(&paused))
		;
	return any;
}

/* A busy program's own samples do most of this first. An idle one has none. */
static void JNICALL keep_watch(jvmtiEnv *jvmti, JNIEnv *jni, void *arg)
{
	bool lately = false;

	(void)jvmti, (void)arg;
	for (;;) {
		const bool now = await_pause();

		if (__atomic_load_n(&dead, __ATOMIC_RELAXED))
			return;
		if (lately && !now)
			heap_sweep_fully(jni);
		else
			heap_sweep(jni);
		lately = now;
		heap_read();
		preload_poll(0);
		samples_follow_distance();
	}
}

/* It is in the system's group, and inherits no thread's locals. */
static jthread new_thread(JNIEnv *jni)
{
	jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
	jmethodID init;
	jthreadGroup *groups;
	jthread thread = NULL;
	jstring name;
	jint count;

	if (!class)
		return NULL;
	init = (*jni)->GetMethodID(
		jni, class, "<init>",
		"(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;Ljava/lang/String;JZ)V");
	name = init ? (*jni)->NewStringUTF(jni, "heaptally") : NULL;
	if (!name ||
	    (*jvm.jvmti)->GetTopThreadGroups(jvm.jvmti, &count, &groups))
		return NULL;
	if (count)
		thread = (*jni)->NewObject(jni, class, init, groups[0], NULL,
					   name, (jlong)0, JNI_FALSE);
	jvm_release(groups);
	return thread;
}

/* The JVM leaves an agent's thread out of what it lists for the program. */
static bool start_thread(JNIEnv *jni)
{
	bool started = false;

	if (!(*jni)->PushLocalFrame(jni, LOCAL_REFERENCES)) {
		jthread thread = new_thread(jni);

		started = thread &&
			  !(*jvm.jvmti)
				   ->RunAgentThread(jvm.jvmti, thread,
						    keep_watch, NULL,
						    JVMTI_THREAD_NORM_PRIORITY);
		(*jni)->PopLocalFrame(jni, NULL);
	}
	(*jni)->ExceptionClear(jni);
	return started;
}

static bool connect_to(JavaVM *vm)
{
	const jvmtiCapabilities capabilities = {
		.can_generate_garbage_collection_events = 1,
		.can_get_line_numbers = 1,
		.can_get_source_file_name = 1,
	};
	const jvmtiEventCallbacks callbacks = {
		.VMDeath = on_death,
		.ThreadStart = samples_on_thread,
		.GarbageCollectionStart = on_pause,
		.GarbageCollectionFinish = on_resume,
		.SampledObjectAlloc = samples_on_object,
	};

	return hotspot_open(vm) &&
	       !(*vm)->GetEnv(vm, (void **)&jvm.jvmti, JVMTI_VERSION_11) &&
	       !(*jvm.jvmti)->AddCapabilities(jvm.jvmti, &capabilities) &&
	       !(*jvm.jvmti)
			->SetEventCallbacks(jvm.jvmti, &callbacks,
					    sizeof(callbacks));
}

static void say_what_is_missing(bool has_pools, bool has_kinds)
{
	if (!has_pools)
		preload_complain(
			"%s shows no pools and no survivors, so live bytes include garbage, and each of its pauses counts as a collection that frees nothing; G1, Serial and Parallel show all",
			hotspot_flag("UseZGC")		? "ZGC" :
			hotspot_flag("UseShenandoahGC") ? "Shenandoah" :
							  "this collector");
	else if (!has_kinds)
		preload_complain(
			"%s, so collections have no kind and no cause",
			hotspot_flag("UsePerfData") ?
				"the JVM lacks jstat's counters" :
				"-XX:-UsePerfData turns jstat's counters off");
}

static int set_up(void)
{
	const bool has_pools = pools_find();
	int err = heap_start(has_pools);

	if (!err)
		err = follow_start();
	if (!err)
		err = stack_start();
	if (!err)
		say_what_is_missing(has_pools, pauses_start(has_pools));
	return err;
}

int watch_start(JavaVM *vm, JNIEnv *jni)
{
	int err;

	if (!connect_to(vm)) {
		preload_complain(
			"the Java heap goes uncounted: this JVM is not a HotSpot of version 11 or later, with JVMTI");
		return -ENOTSUP;
	}
	jvm.tally = preload_tally;
	err = set_up();
	if (err) {
		jvm.tally = NULL;
		preload_complain("the Java heap goes uncounted: %s",
				 err == -ENOMEM ? "no memory for its tables" :
						  htally_add_strerror(err));
		return err;
	}
	sem_init(&paused, 0, 0);
	heap_read();
	/* The end first, so that no pause is seen to begin and never to end. */
	jvm_switch(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, true);
	jvm_switch(JVMTI_EVENT_GARBAGE_COLLECTION_START, true);
	jvm_switch(JVMTI_EVENT_VM_DEATH, true);
	/* First, so that gaps.c can learn from our thread. */
	samples_start(jni);
	if (!start_thread(jni))
		preload_complain(
			"the JVM refused a thread, so the figures go stale while the program is idle");
	direct_start();
	return 0;
}
