// SPDX-License-Identifier: MIT
/* A sample's Java stack. */
#include <errno.h>
#include <sys/mman.h>

#include "hosts/jvm/jvm.h"

#define DEFAULT_DEPTH 4096
/* As many as the library walks stacks for at once. */
#define BUFFERS 256

#define PLACE_BITS 16
#define PROBES 8
#define LOCATION_BITS 16
#define KNOWN (UINT64_C(1) << 31)

/*
 * Naming a frame takes five calls into the JVM, so each place in a method is
 * named once, when a stack first has it. The JVM never reuses a method's id.
 * Entries are only added, and each word stands alone, so all are relaxed.
 */
struct place {
	uint64_t key;	/* 0 if vacant */
	uint64_t value; /* the function above KNOWN, and the line below; or 0 */
};

static struct place *places;
/* A deep stack's frames would not fit on the Java thread's own stack. */
static jvmtiFrameInfo *buffers;
static bool taken[BUFFERS];
static uint32_t buffer_frames;

static _Thread_local JNIEnv *own_jni;

int stack_start(void)
{
	const size_t places_size = sizeof(*places) << PLACE_BITS;
	char *memory;

	/* One more, by which the library sees that a stack is cut. */
	buffer_frames = (jvm.opts.stack_depth ?: DEFAULT_DEPTH) + 1;
	memory = mmap(NULL,
		      places_size + sizeof(*buffers) * buffer_frames * BUFFERS,
		      PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return -errno;
	places = (void *)memory;
	buffers = (void *)(memory + places_size);
	return 0;
}

void stack_allow(JNIEnv *jni)
{
	own_jni = jni;
}

/* NULL if the table is too full there. */
static struct place *find_place(const jvmtiFrameInfo *frame)
{
	/* A method has under 64 KiB of code, and a native one is at -1. */
	const uint64_t key = (uint64_t)(uintptr_t)frame->method
				     << LOCATION_BITS |
			     (uint16_t)frame->location;
	const uint64_t hash = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15);

	if ((uint64_t)(uintptr_t)frame->method >> (64 - LOCATION_BITS))
		return NULL;
	for (uint64_t i = 0; i < PROBES; i++) {
		struct place *place =
			&places[((hash >> (64 - PLACE_BITS)) + i) %
				(1U << PLACE_BITS)];
		uint64_t seen = __atomic_load_n(&place->key, __ATOMIC_RELAXED);

		if (!seen && __atomic_compare_exchange_n(
				     &place->key, &seen, key, false,
				     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return place;
		if (seen == key)
			return place;
	}
	return NULL;
}

static bool give_frame(struct htally_walk *walk, const jvmtiFrameInfo *frame)
{
	struct place *place = find_place(frame);
	uint64_t value =
		place ? __atomic_load_n(&place->value, __ATOMIC_RELAXED) : 0;

	if (!value) {
		value = (uint64_t)names_function(own_jni, frame->method) << 32 |
			KNOWN | names_line(frame->method, frame->location);
		if (place)
			__atomic_store_n(&place->value, value,
					 __ATOMIC_RELAXED);
	}
	return htally_walk_function(walk, (uint32_t)(value >> 32),
				    (uint32_t)(value % KNOWN));
}

static void give_frames(struct htally_walk *walk, jvmtiFrameInfo *frames)
{
	jint count;

	if ((*jvm.jvmti)
		    ->GetStackTrace(jvm.jvmti, NULL, 0, (jint)buffer_frames,
				    frames, &count)) {
		htally_walk_cut(walk);
		return;
	}
	for (jint i = 0; i < count && give_frame(walk, &frames[i]); i++)
		;
}

/* Takes the lowest free buffer, so that few of them ever become resident. */
void stack_walk(struct htally_walk *walk, void *arg)
{
	(void)arg;
	for (size_t i = 0; i < BUFFERS; i++) {
		/*
		 * [buffer] Pairs with the release, or two could write to one.
		 * arm64: SWPA.
		 */
		if (__atomic_test_and_set(&taken[i], __ATOMIC_ACQUIRE))
			continue;
		give_frames(walk, buffers + i * buffer_frames);
		/* [buffer] Pairs with the acquire above. arm64: STLR. */
		__atomic_clear(&taken[i], __ATOMIC_RELEASE);
		return;
	}
	htally_walk_cut(walk);
}
