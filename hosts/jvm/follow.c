// SPDX-License-Identifier: MIT
/*
 * Which samples are still alive. Objects move, so a sample's address is that of
 * a slot here, which has a weak reference to its object.
 *
 * JVMTI's tags would do too. But ObjectFree never says when it has told of all a
 * collection's dead, and from JDK 21 a tag gives its object an identity hash.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "hosts/jvm/jvm.h"

/* The most that max-live is by default. Pages are touched only as needed. */
#define SLOTS_MIN (UINT32_C(1) << 20)

/* A slot is NULL while it is vacant, or its sample is being taken. */
static jweak *slots;
static uint32_t capacity;
/* What the slot of a dead object holds until the profile has been told. */
#define DEAD ((jweak)(void *)&capacity)

/* It guards what follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t *vacant;
static uint32_t vacancies;
static uint32_t used; /* no slot from here on has ever been */

/* The sweeper's. */
static uint32_t *dead;
static uint32_t deaths;

int follow_start(void)
{
	const uint32_t count =
		jvm.opts.max_live > SLOTS_MIN ? jvm.opts.max_live : SLOTS_MIN;
	void *memory =
		mmap(NULL, count * (sizeof(jweak) + 2 * sizeof(uint32_t)),
		     PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return -errno;
	slots = memory;
	vacant = (void *)(slots + count);
	dead = vacant + count;
	capacity = count;
	return 0;
}

jweak *follow_reserve(void)
{
	jweak *slot = NULL;

	pthread_mutex_lock(&lock);
	if (vacancies)
		slot = &slots[vacant[--vacancies]];
	else if (used < capacity)
		slot = &slots[used++];
	pthread_mutex_unlock(&lock);
	return slot;
}

void follow_cancel(jweak *slot)
{
	if (!slot)
		return;
	pthread_mutex_lock(&lock);
	vacant[vacancies++] = (uint32_t)(slot - slots);
	pthread_mutex_unlock(&lock);
}

void follow_keep(JNIEnv *jni, jweak *slot, jobject object)
{
	jweak weak;

	if (!slot)
		return;
	weak = (*jni)->NewWeakGlobalRef(jni, object);
	if (weak) {
		/*
		 * [slot] Pairs with follow_find_dead(), or that could read the
		 * reference before the JVM has filled it in, as a dead one.
		 * arm64: STLR.
		 */
		__atomic_store_n(slot, weak, __ATOMIC_RELEASE);
		return;
	}
	/* The program must not get our OutOfMemoryError. */
	(*jni)->ExceptionClear(jni);
	htally_free_note(jvm.tally, slot);
	follow_cancel(slot);
}

void follow_find_dead(JNIEnv *jni)
{
	uint32_t end;

	pthread_mutex_lock(&lock);
	end = used;
	pthread_mutex_unlock(&lock);
	for (uint32_t i = 0; i < end; i++) {
		/* [slot] Pairs with follow_keep(). arm64: LDAR. */
		jweak weak = __atomic_load_n(&slots[i], __ATOMIC_ACQUIRE);

		if (!weak || !(*jni)->IsSameObject(jni, weak, NULL))
			continue;
		(*jni)->DeleteWeakGlobalRef(jni, weak);
		__atomic_store_n(&slots[i], DEAD, __ATOMIC_RELAXED);
		dead[deaths++] = i;
	}
}

/* It is asked of malloc's samples too. */
static void *survivor(void *address, void *arg)
{
	const jweak *slot = address;

	(void)arg;
	if ((uintptr_t)slot - (uintptr_t)slots >= capacity * sizeof(jweak))
		return address;
	return __atomic_load_n(slot, __ATOMIC_RELAXED) == DEAD ? NULL : address;
}

/* In one sweep: between single frees, the library would keep half-swept moments. */
void follow_report_dead(void)
{
	if (!deaths)
		return;
	htally_sweep_samples(jvm.tally, survivor, NULL);
	pthread_mutex_lock(&lock);
	while (deaths) {
		const uint32_t i = dead[--deaths];

		__atomic_store_n(&slots[i], NULL, __ATOMIC_RELAXED);
		vacant[vacancies++] = i;
	}
	pthread_mutex_unlock(&lock);
}
