/* SPDX-License-Identifier: MIT */
/*
 * The host for the JVM: what its files share.
 *
 * There are three ways in: `heaptally run` (host.c), and -agentpath and jcmd
 * (agent.c). All come to watch_start() once the JVM is running. From then on we
 * are called on three kinds of thread:
 *
 * - the program's, with each object that the JVM picks;
 * - the JVM's own, around each pause, where it may not be called back;
 * - one of ours, which sweeps after a pause, and polls an idle program.
 *
 * Any call into the JVM may wait for a pause to end. So no lock that a pause
 * takes is held across one.
 */
#ifndef HOSTS_JVM_JVM_H
#define HOSTS_JVM_JVM_H

#include <jvmti.h>

#include "hosts/preload/module.h"
#include "hosts/preload/preload.h"

#pragma GCC visibility push(hidden)

/* Set before the first event. */
struct jvm {
	jvmtiEnv *jvmti;
	struct htally *tally; /* NULL again in a forked child */
	struct htally_opts opts;
	bool late; /* we are an agent, and no preload */
};

extern struct jvm jvm;

/* pools.c: the heap's size, from the collector's own fields. */
enum pool {
	POOL_EDEN,
	POOL_SURVIVOR,
	POOL_OLD,
	POOLS
};

struct reading {
	uint64_t pools[POOLS];
	uint64_t used;
	uint64_t committed;
};

/* False unless the collector is G1, Serial or Parallel. */
bool pools_find(void);
/* Makes no call into the JVM. It leaves @reading alone if there are no pools. */
void pools_read(struct reading *reading);
/* Whether the pause that left @after has collected the young objects. */
bool pools_show_collection(const struct reading *after);

/* heap.c: the counters. */
struct heap_pause {
	uint64_t before; /* bytes in use */
	uint64_t after;
};

/* The purpose of every sample, or NULL with exact=0. */
extern struct htally_purpose *heap_objects;

int heap_start(bool has_pools);
void heap_flag(uint32_t flags);
/* These three are for Java threads. The first reports the dead after a pause. */
void heap_sweep(JNIEnv *jni);
/* The same, but it waits for another thread's sweep. */
void heap_sweep_fully(JNIEnv *jni);
void heap_read(void);
void heap_pause_begin(void);
/* @report runs before any thread can learn that the pause is over. */
void heap_pause_end(void (*report)(const struct heap_pause *pause));

/* pauses.c: GC events. False if kinds and causes will be missing. */
bool pauses_start(bool has_pools);
void pauses_begin(void);
void pauses_end(void);

/* follow.c: a weak reference to each sample's object. */
int follow_start(void);
/* An address for a sample, or NULL if there is no room. */
jweak *follow_reserve(void);
/* One of these two must follow, as the sample was kept or not. */
void follow_keep(JNIEnv *jni, jweak *slot, jobject object);
void follow_cancel(jweak *slot);
/* One thread at a time: finds the dead, and then tells the profile. */
void follow_find_dead(JNIEnv *jni);
void follow_report_dead(void);

/* gaps.c: the last two are about the calling thread. */
void gaps_start(JNIEnv *jni);
/* For one that still has its first gap, drawn at @interval. */
void gaps_learn(JNIEnv *jni, jthread thread, uint64_t interval);
/* Replaces the gap that the JVM has just drawn, once we know where that is. */
void gaps_draw(JNIEnv *jni, uint64_t interval);

/* samples.c */
void samples_start(JNIEnv *jni);
/* Keeps the JVM's interval at the library's distance. */
void samples_follow_distance(void);
void JNICALL samples_on_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
void JNICALL samples_on_object(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread,
			       jobject object, jclass class, jlong size);

/* stack.c */
int stack_start(void);
/* Says which JNIEnv the calling thread's next walk may use. */
void stack_allow(JNIEnv *jni);
htally_walk_fn stack_walk;

/* names.c: 0 stands for what is unknown. */
uint32_t names_type(jclass class);
uint32_t names_function(JNIEnv *jni, jmethodID method);
uint32_t names_line(jmethodID method, jlocation location);

/* direct.c: before any code of @libjvm has run. False if it found no way in. */
bool direct_hook(const struct module *libjvm);
/* Once stacks can be walked. */
void direct_start(void);

/* watch.c: on a Java thread. Returns 0, or -errno once it has said why. */
int watch_start(JavaVM *vm, JNIEnv *jni);

static inline void jvm_release(void *memory)
{
	(*jvm.jvmti)->Deallocate(jvm.jvmti, memory);
}

static inline void jvm_switch(jvmtiEvent event, bool on)
{
	(*jvm.jvmti)
		->SetEventNotificationMode(jvm.jvmti,
					   on ? JVMTI_ENABLE : JVMTI_DISABLE,
					   event, NULL);
}

#pragma GCC visibility pop

#endif
