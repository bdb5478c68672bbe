/* SPDX-License-Identifier: MIT */
/*
 * A small precise collector: thread-local bump allocation, stop-the-world
 * marking, and a sweep that frees whole blocks. Objects never move.
 *
 * A collection may run in gc_alloc(), gc_safepoint() and gc_collect(). What
 * is used after one of them must be reachable from a frame.
 */
#ifndef COLLECTOR_GC_H
#define COLLECTOR_GC_H

#include <heaptally/heaptally.h>

/* Each block holds one size class; a larger object has blocks of its own. */
#define GC_GRANULE 16
#define GC_CLASSES 32
#define GC_SMALL_MAX ((size_t)GC_CLASSES * GC_GRANULE)

/* The type of a slot that is unused, or was found dead. */
#define GC_GARBAGE 0

struct gc;

/* The references come first; gc_data() gives the plain bytes after them. */
struct gc_object {
	uint16_t type;
	uint16_t marked;
	uint32_t ref_count;
	struct gc_object *refs[];
};

struct gc_config {
	size_t max_bytes;
	const char *const *type_names; /* by type, from GC_GARBAGE on */
	uint16_t type_count;
	size_t young_bytes; /* collect early at this many new objects; or 0 */
};

/* Roots on a thread's stack. */
struct gc_frame {
	struct gc_frame *outer;
	struct gc_object **roots;
	size_t count;
};

/* All that the fast path sees. The limit may be short of the block's end. */
struct gc_buffer {
	char *cursor;
	char *limit;
};

/* The rest of a buffer, kept apart so that the fast path stays as it was. */
struct gc_span {
	char *end;
	struct htally_bump bump;
};

/* Sample callbacks get this as their context. */
struct gc_thread {
	struct gc_buffer buffers[GC_CLASSES];
	struct gc_frame *frames;
	bool stop; /* set by the thread that wants to collect */
	struct htally_countdown countdown;
	struct htally *tally;
	struct gc *gc;
	struct gc_thread *next;
	int number; /* from 0, in the order of attaching */
	struct gc_span spans[GC_CLASSES];
	struct htally_thread sampling;
};

struct gc_stats {
	uint64_t collections;
	uint64_t live_objects; /* at the last collection */
	uint64_t live_bytes;   /* of those objects' slots */
};

/* Returns 0 or -errno. @tally and the type names must outlast the heap. */
int gc_new(struct htally *tally, const struct gc_config *config,
	   struct gc **out);
void gc_destroy(struct gc *gc);
struct gc_stats gc_stats(struct gc *gc);

/* Collections wait for each attached thread, so it must not block. */
void gc_attach(struct gc *gc, struct gc_thread *thread);
void gc_detach(struct gc_thread *thread);

/* Gives back the end of a new object's data, if it is large. Its blocks stay. */
void gc_trim(struct gc_thread *thread, struct gc_object *object,
	     uint32_t data_bytes);

void gc_collect(struct gc_thread *thread);
/* Call it while the program's data is still reachable: for census=exit. */
void gc_exiting(struct gc_thread *thread);

/* The slow paths of the functions below. */
struct gc_object *gc_alloc_slow(struct gc_thread *thread, uint16_t type,
				uint32_t ref_count, size_t bytes);
void gc_park(struct gc_thread *thread);

static inline struct gc_object *gc_object_init(void *slot, uint16_t type,
					       uint32_t ref_count)
{
	struct gc_object *object = slot;

	*object = (struct gc_object){ .type = type, .ref_count = ref_count };
	return object;
}

static inline size_t gc_slot_bytes(uint32_t ref_count, uint32_t data_bytes)
{
	return (sizeof(struct gc_object) + data_bytes +
		ref_count * sizeof(void *) + GC_GRANULE - 1) &
	       ~(size_t)(GC_GRANULE - 1);
}

static inline struct gc_buffer *gc_buffer_for(struct gc_thread *thread,
					      size_t bytes)
{
	return &thread->buffers[bytes / GC_GRANULE - 1];
}

/*
 * Returns a cleared object, or NULL if the heap is full. heaptally adds no
 * instruction here: blocks are counted, a refill polls, and the limit is
 * lowered to the next allocation that is to be sampled.
 */
static inline struct gc_object *gc_alloc(struct gc_thread *thread,
					 uint16_t type, uint32_t ref_count,
					 uint32_t data_bytes)
{
	const size_t bytes = gc_slot_bytes(ref_count, data_bytes);

	if (bytes <= GC_SMALL_MAX) {
		struct gc_buffer *buffer = gc_buffer_for(thread, bytes);
		char *slot = buffer->cursor;

		if (__builtin_expect((uintptr_t)slot + bytes <=
					     (uintptr_t)buffer->limit,
				     1)) {
			buffer->cursor = slot + bytes;
			return gc_object_init(slot, type, ref_count);
		}
	}
	return gc_alloc_slow(thread, type, ref_count, bytes);
}

static inline void *gc_data(struct gc_object *object)
{
	return &object->refs[object->ref_count];
}

/* For loops that may run long without allocating. */
static inline void gc_safepoint(struct gc_thread *thread)
{
	/* Relaxed: only a hint to take the lock, which orders the rest. */
	if (__builtin_expect(__atomic_load_n(&thread->stop, __ATOMIC_RELAXED),
			     0))
		gc_park(thread);
	htally_safepoint(thread->tally, &thread->countdown, thread);
}

static inline void gc_frame_push(struct gc_thread *thread,
				 struct gc_frame *frame,
				 struct gc_object **roots, size_t count)
{
	*frame = (struct gc_frame){ thread->frames, roots, count };
	thread->frames = frame;
}

static inline void gc_frame_pop(struct gc_thread *thread,
				const struct gc_frame *frame)
{
	thread->frames = frame->outer;
}

#endif
