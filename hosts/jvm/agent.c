// SPDX-License-Identifier: MIT
/* The ways in as an agent: -agentpath, and jcmd's JVMTI.agent_load. */
#include <heaptally/recording.h>
#include <string.h>

#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"

/* What jcmd prints as the return code. */
enum outcome {
	STARTED,
	REFUSED,
	RECORDING_ALREADY,
};

static JavaVM *own_vm;

static enum outcome open_recording(const char *options)
{
	if (preload_tally || !module_came_late()) {
		preload_complain("this JVM %s, so the agent does nothing",
				 preload_tally ? "is being recorded already" :
						 "has heaptally as a preload");
		return RECORDING_ALREADY;
	}
	jvm.late = true;
	return preload_start_late(options ? options : "") ? REFUSED : STARTED;
}

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jvmti, (void)thread;
	watch_start(own_vm, jni);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as jvmti.h has it. */
PRELOAD_EXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options,
					 void *reserved)
{
	const jvmtiEventCallbacks callbacks = { .VMInit = on_init };
	enum outcome outcome;
	jvmtiEnv *jvmti;

	(void)reserved;
	if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11)) {
		preload_warn("the agent needs a JVM of version 11 or later");
		return JNI_ERR;
	}
	outcome = open_recording(options);
	if (outcome != STARTED)
		return outcome == REFUSED ? JNI_ERR : JNI_OK;
	own_vm = vm;
	if ((*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)) ||
	    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE,
					       JVMTI_EVENT_VM_INIT, NULL))
		return JNI_ERR;
	return JNI_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as jvmti.h has it. */
PRELOAD_EXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options,
					   void *reserved)
{
	enum outcome outcome;
	JNIEnv *jni;

	(void)reserved;
	if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8))
		return REFUSED;
	outcome = open_recording(options);
	if (outcome == REFUSED && options && !strchr(options, '='))
		preload_warn(
			"jcmd cuts options at the first '=' unless it gets them in quotes, as in '\"record=app.htr\"'");
	if (outcome != STARTED)
		return outcome;
	if (watch_start(vm, jni))
		return REFUSED;
	preload_warn(
		"recording to %s; the %.1f MiB that the heap holds already have no stacks, and malloc and direct buffers are not seen",
		htally_recording_path(jvm.tally) ?: "no file",
		(double)(hotspot_memory.total() - hotspot_memory.free()) /
			(1 << 20));
	return STARTED;
}
