// SPDX-License-Identifier: MIT
/*
 * The gaps between picks, drawn afresh.
 *
 * HotSpot has one generator for all threads, and seeds it again for each new one,
 * with an address inside that. A program with a thread for each task gets the same
 * address every time, and so the same gaps: its holders may read double, or nothing.
 * So we replace each gap with one of our own.
 *
 * No table tells where a thread keeps its gap. But the first follows from that very
 * place, which is the seed, so we look for the word that holds what its own address
 * would give. Nothing is written until two threads have shown the same place.
 */
#include <time.h>

#include "hosts/jvm/jvm.h"

/* HotSpot's generator, and the bits of it that make a gap. */
#define JVM_FACTOR UINT64_C(0x5deece66d)
#define JVM_ADDEND 11
#define JVM_BITS 48
#define JVM_GAP_BITS 26
/* Its logarithm is right to within this part of the interval. */
#define JVM_PRECISION 1000
/* A gap under this part of the interval could be any small number. */
#define TELLING_PART 50
/* A thread's JNIEnv lies in its struct, after the gap. */
#define THREAD_BYTES_MAX 16384

#define LN_2 0.6931471805599453
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* Each word stands alone, so all are relaxed. */
#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

static jfieldID struct_field; /* of java.lang.Thread */
static uint64_t state;
/* How far before the JNIEnv the gap is, or 0. */
static size_t place;
/* The same as one thread has shown it, plus its JNIEnv times THREAD_BYTES_MAX. */
static uint64_t witness;

/* The natural logarithm of 2^@bits / @count. A preload doesn't bring libm in. */
static double log_of_odds(uint64_t count, int bits)
{
	const int top = 63 - __builtin_clzll(count);
	const double mantissa = (double)count / (double)(UINT64_C(1) << top);
	const double z = (mantissa - 1) / (mantissa + 1);
	double sum = 0;

	for (int n = 17; n > 0; n -= 2)
		sum = sum * z * z + 1.0 / n;
	return (bits - top) * LN_2 - 2 * z * sum;
}

static bool is_first_gap(const uint64_t *word, uint64_t interval)
{
	const uint64_t random =
		(JVM_FACTOR * (uint32_t)(uintptr_t)word + JVM_ADDEND) %
		(UINT64_C(1) << JVM_BITS);
	const uint64_t gap =
		(uint64_t)(log_of_odds((random >> (JVM_BITS - JVM_GAP_BITS)) +
					       1,
				       JVM_GAP_BITS) *
			   (double)interval);
	const uint64_t margin = interval / JVM_PRECISION + 2;

	return gap > interval / TELLING_PART + margin &&
	       load(word) - (gap - margin) <= 2 * margin;
}

void gaps_start(JNIEnv *jni)
{
	jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	state = jvm.opts.seed ?:
			(uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec;
	if (class) {
		struct_field = (*jni)->GetFieldID(jni, class, "eetop", "J");
		(*jni)->DeleteLocalRef(jni, class);
	}
	(*jni)->ExceptionClear(jni);
}

void gaps_learn(JNIEnv *jni, jthread thread, uint64_t interval)
{
	const uint64_t own = (uint64_t)(uintptr_t)jni * THREAD_BYTES_MAX;
	size_t before;

	if (load(&place) || !struct_field)
		return;
	before = (uintptr_t)jni -
		 (uintptr_t)(*jni)->GetLongField(jni, thread, struct_field);
	if (before >= THREAD_BYTES_MAX || before % sizeof(uint64_t))
		return;
	for (; before; before -= sizeof(uint64_t)) {
		uint64_t other;

		if (!is_first_gap((const void *)((const char *)jni - before),
				  interval))
			continue;
		other = __atomic_exchange_n(&witness, own + before,
					    __ATOMIC_RELAXED);
		if (other % THREAD_BYTES_MAX == before && other != own + before)
			store(&place, before);
	}
}

/* SplitMix64. */
static uint64_t next_random(void)
{
	uint64_t bits = __atomic_add_fetch(&state, GOLDEN, __ATOMIC_RELAXED);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

void gaps_draw(JNIEnv *jni, uint64_t interval)
{
	const size_t before = load(&place);
	double gap = 0;

	if (!before)
		return;
	if (interval != HTALLY_SAMPLE_ALL)
		gap = 1 + log_of_odds((next_random() >> 12) + 1, 52) *
				  (double)interval;
	store((uint64_t *)(void *)((char *)jni - before), (uint64_t)gap);
}
