/* SPDX-License-Identifier: MIT */
/* Heaps that stay as they are from one collection to the next. */
#ifndef STRESS_BENCH_COLLECTOR_HEAPS_H
#define STRESS_BENCH_COLLECTOR_HEAPS_H

#include "examples/collector/workload.h"
#include "stress/bench/bench.h"
#include "tests/lib/rng.h"

#define HEAP_OBJECTS 400000

struct heap {
	struct htally *tally;
	struct gc *gc;
	struct gc_thread thread;
	struct gc_frame frame;
	struct gc_object *root;
};

static inline void heap_new(struct heap *heap, const char *options)
{
	const struct gc_config config = {
		.max_bytes = 1 << 30,
		.type_names = workload_type_names,
		.type_count = TYPE_COUNT,
	};

	*heap = (struct heap){ .tally = bench_instance("%s", options) };
	if (gc_new(heap->tally, &config, &heap->gc))
		bench_die("can't make the heap");
}

static inline void heap_attach(struct heap *heap)
{
	gc_attach(heap->gc, &heap->thread);
	gc_frame_push(&heap->thread, &heap->frame, &heap->root, 1);
}

/* Small objects of @types types at random, one in @one_in of them live. */
static inline void heap_fill(struct heap *heap, uint32_t one_in, uint32_t types)
{
	struct rng rng = { 1 };
	uint32_t kept = 0;

	heap_attach(heap);
	heap->root = gc_alloc(&heap->thread, TYPE_VECTOR, HEAP_OBJECTS, 0);
	for (uint32_t i = 0; heap->root && i < HEAP_OBJECTS; i++) {
		struct gc_object *object =
			gc_alloc(&heap->thread,
				 TYPE_NODE + rng_below(&rng, types), 2, 8);

		if (!rng_below(&rng, one_in))
			heap->root->refs[kept++] = object;
	}
	if (!heap->root)
		bench_die("the heap is full");
	/* Or marking the empty rest would pad the collection's time. */
	heap->root->ref_count = kept;
	gc_collect(&heap->thread);
	if (gc_stats(heap->gc).live_objects != kept + 1)
		bench_die("the heap is not as it was built");
}

#endif
