// SPDX-License-Identifier: MIT
/*
 * Collecting early, when heaptally finds too many blocks of new objects. The
 * callback only asks: the thread that polled may be in no state to collect.
 */
#include "heap.h"

static void on_limit(int64_t live, void *ctx, void *arg)
{
	struct gc *gc = arg;

	(void)live;
	(void)ctx;
	__atomic_store_n(&gc->young_full, true, __ATOMIC_RELAXED);
}

/* It grows with the heap, all of which each collection has to mark. */
static int64_t young_blocks(const struct gc *gc)
{
	const size_t least =
		(gc->config.young_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
	const size_t share = gc->pool.taken / 4;

	return (int64_t)(share > least ? share : least);
}

int gc_limit_start(struct gc *gc)
{
	if (!gc->config.young_bytes)
		return 0;
	return htally_limit_add(gc->pool.purposes[BLOCK_NEW], young_blocks(gc),
				on_limit, gc, &gc->young_limit);
}

bool gc_limit_reached(const struct gc *gc)
{
	return __atomic_load_n(&gc->young_full, __ATOMIC_RELAXED);
}

/* After a sweep. Setting a limit is wait-free, so the world may be stopped. */
void gc_limit_renew(struct gc *gc)
{
	if (!gc->young_limit)
		return;
	__atomic_store_n(&gc->young_full, false, __ATOMIC_RELAXED);
	htally_limit_set(gc->young_limit, young_blocks(gc));
}
