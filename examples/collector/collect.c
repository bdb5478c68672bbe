// SPDX-License-Identifier: MIT
/*
 * Mark and sweep, with the world stopped. Dead slots are not reused: one live
 * object keeps its whole block, so this heap fragments as real ones do.
 */
#include "heap.h"

#define MIN_TRIGGER_BLOCKS 256

/* With --disable-page-census, the sweep loses even its one test a block. */
#ifdef HTALLY_NO_CENSUS
#define CENSUS_BUILT false
#else
#define CENSUS_BUILT true
#endif

/* One block of the mark stack. */
struct segment {
	struct segment *below;
	size_t count;
	struct gc_object *objects[];
};

#define SEGMENT_SLOTS ((BLOCK_BYTES - sizeof(struct segment)) / sizeof(void *))

struct marker {
	struct pool *pool;
	struct segment *top;
};

static void push(struct marker *marker, struct gc_object *object)
{
	struct segment *top = marker->top;

	if (!top || top->count == SEGMENT_SLOTS) {
		const struct block *block =
			pool_take(marker->pool, 1, BLOCK_MARK_STACK);

		top = (struct segment *)block_start(marker->pool, block);
		*top = (struct segment){ .below = marker->top };
		marker->top = top;
	}
	top->objects[top->count++] = object;
}

static struct gc_object *pop(struct marker *marker)
{
	struct segment *top;

	while ((top = marker->top) && !top->count) {
		marker->top = top->below;
		pool_give(marker->pool, block_of(marker->pool, top));
	}
	return top ? top->objects[--top->count] : NULL;
}

static void mark_all(struct marker *marker, struct gc_object *const *refs,
		     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct gc_object *object = refs[i];

		if (!object || object->marked)
			continue;
		object->marked = 1;
		block_of(marker->pool, object)->marked++;
		if (object->ref_count)
			push(marker, object);
	}
}

static void mark(struct gc *gc)
{
	struct marker marker = { .pool = &gc->pool };
	const struct gc_object *object;

	for (const struct gc_thread *t = gc->threads; t; t = t->next) {
		for (const struct gc_frame *f = t->frames; f; f = f->outer)
			mark_all(&marker, f->roots, f->count);
	}
	while ((object = pop(&marker)))
		mark_all(&marker, object->refs, object->ref_count);
}

/*
 * Afterwards each slot is unmarked, and has a live type or GC_GARBAGE. Inlined,
 * its loop was laid out worse when the census was compiled in beside it.
 */
static __attribute__((noinline)) void sweep_slots(struct pool *pool,
						  const struct block *block)
{
	const size_t size = block->object_bytes;
	const size_t slots = block->use == BLOCK_LARGE ? 1 : BLOCK_BYTES / size;
	char *start = block_start(pool, block);

	for (size_t i = 0; i < slots; i++) {
		struct gc_object *object = (void *)(start + i * size);

		if (object->marked)
			object->marked = 0;
		else
			object->type = GC_GARBAGE;
	}
}

static void sweep_block(struct gc *gc, struct block *block,
			struct htally_census_writer *census)
{
	if (CENSUS_BUILT && census)
		gc_sweep_and_report(gc, block, census);
	else if (block->marked)
		sweep_slots(&gc->pool, block);
	if (!block->marked) {
		pool_give(&gc->pool, block);
		return;
	}
	gc->stats.live_objects += block->marked;
	gc->stats.live_bytes += block->marked * block->object_bytes;
	block->marked = 0;
	if (block->use == BLOCK_NEW)
		pool_relabel(&gc->pool, block, BLOCK_OLD);
}

static void sweep(struct gc *gc, struct htally_census_writer *census)
{
	gc->stats.live_objects = 0;
	gc->stats.live_bytes = 0;
	for (size_t i = 0; i < gc->pool.top; i++) {
		if (gc->pool.blocks[i].run)
			sweep_block(gc, &gc->pool.blocks[i], census);
	}
}

/* The heap may double before the next collection. */
void gc_set_trigger(struct gc *gc)
{
	gc->trigger = 2 * gc->pool.taken;
	if (gc->trigger < MIN_TRIGGER_BLOCKS)
		gc->trigger = MIN_TRIGGER_BLOCKS;
	if (gc->trigger > gc->max_blocks)
		gc->trigger = gc->max_blocks;
}

static void *if_marked(void *address, void *arg)
{
	const struct gc_object *object = address;

	(void)arg;
	return object->marked ? address : NULL;
}

void gc_mark_and_sweep(struct gc *gc, struct htally_census_writer *census)
{
	/* The sweep may free the blocks that these point into. */
	for (struct gc_thread *t = gc->threads; t; t = t->next)
		gc_retire_buffers(t);
	mark(gc);
	htally_sweep_samples(gc->tally, if_marked, NULL);
	sweep(gc, census);
	gc_set_trigger(gc);
	gc_limit_renew(gc);
	pool_trim(&gc->pool, gc->trigger);
	gc->stats.collections++;
	htally_gauge_set(gc->live_gauge, (int64_t)gc->stats.live_bytes);
}
