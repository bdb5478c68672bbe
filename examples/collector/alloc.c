// SPDX-License-Identifier: MIT
/* The heap's life, and what happens when a limit check fails. */
#include "heap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int gc_new(struct htally *tally, const struct gc_config *config,
	   struct gc **out)
{
	struct gc *gc;
	int err;

	if (config->max_bytes < BLOCK_BYTES || config->max_bytes > SIZE_MAX / 4)
		return -EINVAL;
	gc = malloc(sizeof(*gc) + config->type_count * sizeof(*gc->types));
	if (!gc)
		return -ENOMEM;
	*gc = (struct gc){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.stopped = PTHREAD_COND_INITIALIZER,
		.resumed = PTHREAD_COND_INITIALIZER,
		.max_blocks = config->max_bytes / BLOCK_BYTES,
		.config = *config,
		.tally = tally,
	};
	err = htally_gauge_add(tally, "live-bytes", &gc->live_gauge);
	if (!err)
		err = htally_gc_kind_add(tally, "full", &gc->full);
	if (!err)
		err = htally_gc_kind_add(tally, "census", &gc->with_census);
	if (err)
		goto fail;
	/* The second half is for the mark stack, which so never runs out. */
	err = pool_init(&gc->pool, tally, 2 * gc->max_blocks);
	if (err)
		goto fail;
	err = gc_limit_start(gc);
	if (err)
		goto fail_pool;
	for (uint16_t i = 0; i < config->type_count; i++)
		gc->types[i] =
			i == GC_GARBAGE ?
				HTALLY_GARBAGE :
				htally_type(tally, config->type_names[i]);
	/* If this fails, no census ever begins, and the heap does without. */
	htally_census_enable(tally);
	gc_set_trigger(gc);
	*out = gc;
	return 0;
fail_pool:
	pool_fini(&gc->pool);
fail:
	free(gc);
	return err;
}

static void *if_elsewhere(void *address, void *arg)
{
	const struct pool *pool = arg;
	const uintptr_t offset = (uintptr_t)address - (uintptr_t)pool->base;

	return offset < pool->capacity * BLOCK_BYTES ? NULL : address;
}

void gc_destroy(struct gc *gc)
{
	htally_limit_remove(gc->young_limit);
	htally_sweep_samples(gc->tally, if_elsewhere, &gc->pool);
	pool_fini(&gc->pool);
	htally_gc_reserved(gc->tally, 0, gc->max_blocks);
	htally_gauge_set(gc->live_gauge, 0);
	free(gc);
}

struct gc_stats gc_stats(struct gc *gc)
{
	struct gc_stats stats;

	pthread_mutex_lock(&gc->lock);
	stats = gc->stats;
	pthread_mutex_unlock(&gc->lock);
	return stats;
}

/* Returns cleared blocks for slots of one size, or NULL. */
static char *take_blocks(struct gc *gc, size_t object_bytes, enum block_use use)
{
	const size_t run = (object_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
	struct block *block = NULL;
	bool census = false;

	pthread_mutex_lock(&gc->lock);
	gc_park_locked(gc);
	if (gc->pool.taken + run > gc->trigger)
		census = gc_collect_locked(gc, run > 1 ? "large object" :
							 "out of blocks");
	else if (gc_limit_reached(gc))
		census = gc_collect_locked(gc, "limit");
	else if (htally_census_wanted(gc->tally))
		census = gc_collect_locked(gc, "census");
	if (gc->pool.taken + run <= gc->max_blocks)
		block = pool_take(&gc->pool, run, use);
	if (block) {
		block->object_bytes = object_bytes;
		htally_gc_reserved(gc->tally, gc->pool.taken, gc->max_blocks);
	}
	pthread_mutex_unlock(&gc->lock);
	if (census)
		htally_census_end(gc->tally, NULL, 0);
	if (!block)
		return NULL;
	/* No collection starts before this thread's next safepoint. */
	return memset(block_start(&gc->pool, block), 0, run * BLOCK_BYTES);
}

void gc_retire_buffers(struct gc_thread *thread)
{
	for (size_t i = 0; i < GC_CLASSES; i++) {
		htally_bump_disarm(&thread->spans[i].bump,
				   thread->buffers[i].cursor);
		thread->buffers[i] = (struct gc_buffer){ 0 };
		thread->spans[i].end = NULL;
	}
}

static char *refill(struct gc_thread *thread, size_t bytes, enum block_use use)
{
	/* Before the lock, so that a slow callback holds up no refill. */
	htally_poll(thread->tally, thread);
	return take_blocks(thread->gc, bytes, use);
}

/* The check failed at the end of the block, or at a limit that was lowered. */
static void place_small(struct gc_thread *thread,
			struct htally_allocation *object)
{
	struct gc_buffer *buffer = gc_buffer_for(thread, object->size);
	struct gc_span *span = &thread->spans[buffer - thread->buffers];

	htally_bump_disarm(&span->bump, buffer->cursor);
	if ((uintptr_t)buffer->cursor + object->size <= (uintptr_t)span->end) {
		object->address = buffer->cursor;
	} else {
		object->address = refill(thread, object->size, BLOCK_NEW);
		if (!object->address)
			return;
		span->end = (char *)object->address + BLOCK_BYTES;
		/* Only here, or the other stream's limit would feed this one. */
		htally_outline_note(&thread->sampling, object);
	}
	htally_bump_sample(&thread->sampling, &span->bump, object);
	buffer->cursor = (char *)object->address + object->size;
	buffer->limit = htally_bump_arm(&span->bump, buffer->cursor, span->end);
}

static void place_large(struct gc_thread *thread,
			struct htally_allocation *object)
{
	object->address = refill(thread, object->size, BLOCK_LARGE);
	if (!object->address)
		return;
	htally_outline_note(&thread->sampling, object);
	if (htally_alloc_due(&thread->sampling, object->size))
		htally_alloc_sample(&thread->sampling, object);
}

struct gc_object *gc_alloc_slow(struct gc_thread *thread, uint16_t type,
				uint32_t ref_count, size_t bytes)
{
	const struct gc *gc = thread->gc;
	const bool small = bytes <= GC_SMALL_MAX;
	struct htally_allocation object = {
		.size = bytes,
		.purpose = gc->pool.purposes[small ? BLOCK_NEW : BLOCK_LARGE],
		.type = gc->types[type],
		.caller = __builtin_return_address(0),
	};

	if (small)
		place_small(thread, &object);
	else
		place_large(thread, &object);
	return object.address ?
		       gc_object_init(object.address, type, ref_count) :
		       NULL;
}

/* With no lock: no collection starts before this thread's next safepoint. */
void gc_trim(struct gc_thread *thread, struct gc_object *object,
	     uint32_t data_bytes)
{
	const struct gc *gc = thread->gc;
	struct block *block = block_of(&gc->pool, object);
	const size_t old_size = block->object_bytes;
	const struct htally_allocation trimmed = {
		.address = object,
		.size = gc_slot_bytes(object->ref_count, data_bytes),
		.purpose = gc->pool.purposes[BLOCK_LARGE],
		.type = gc->types[object->type],
		.caller = __builtin_return_address(0),
	};

	if (block->use != BLOCK_LARGE || trimmed.size >= old_size)
		return;
	block->object_bytes = trimmed.size;
	htally_resize_note(&thread->sampling, object, old_size, &trimmed);
}
