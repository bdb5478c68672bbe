// SPDX-License-Identifier: MIT
/*
 * The address range is reserved once. A block counts as mapped from its first
 * use until its memory goes back to the system. Low blocks are used first, so
 * that high ones fall free.
 */
#include "pool.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int pool_register(struct pool *pool, struct htally *tally)
{
	static const char *const names[BLOCK_USES] = {
		[BLOCK_NEW] = "new-objects",
		[BLOCK_OLD] = "old-objects",
		[BLOCK_LARGE] = "large-objects",
		[BLOCK_MARK_STACK] = "mark-stack",
	};
	int err = htally_space_add(tally, "blocks", BLOCK_BYTES, &pool->space);

	for (int use = 0; !err && use < BLOCK_USES; use++)
		err = htally_purpose_add(pool->space, names[use],
					 &pool->purposes[use]);
	return err;
}

int pool_init(struct pool *pool, struct htally *tally, size_t capacity)
{
	int err;

	*pool = (struct pool){ .capacity = capacity };
	err = pool_register(pool, tally);
	if (err)
		return err;
	pool->blocks = calloc(capacity, sizeof(*pool->blocks));
	if (!pool->blocks)
		return -ENOMEM;
	pool->base = mmap(NULL, capacity * BLOCK_BYTES, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (pool->base == MAP_FAILED) {
		free(pool->blocks);
		return -ENOMEM;
	}
	/* If no row is left, it counts per CPU. */
	htally_local_init(&pool->local, tally);
	/* A huge page would be resident beyond the blocks that we count. */
	madvise(pool->base, capacity * BLOCK_BYTES, MADV_NOHUGEPAGE);
	return 0;
}

static size_t pool_mapped(const struct pool *pool)
{
	return pool->books.mapped - pool->books.unmapped;
}

static void count_unmap(struct pool *pool, size_t blocks)
{
	pool->books.unmapped += blocks;
	htally_count_unmap(pool->space, blocks);
}

void pool_fini(struct pool *pool)
{
	for (size_t i = 0; i < pool->top; i++) {
		if (pool->blocks[i].run)
			pool_give(pool, &pool->blocks[i]);
	}
	count_unmap(pool, pool_mapped(pool));
	htally_local_release(&pool->local);
	munmap(pool->base, pool->capacity * BLOCK_BYTES);
	free(pool->blocks);
}

static void count_alloc(struct pool *pool, const struct block *block)
{
	pool->books.added[block->use] += block->run;
	htally_local_alloc(&pool->local, pool->purposes[block->use],
			   block->run);
}

static void count_free(struct pool *pool, const struct block *block)
{
	pool->books.removed[block->use] += block->run;
	htally_local_free(&pool->local, pool->purposes[block->use], block->run);
}

static struct block *find_run(struct pool *pool, size_t run)
{
	size_t found = 0;

	while (pool->first_free < pool->top &&
	       pool->blocks[pool->first_free].taken)
		pool->first_free++;
	for (size_t i = pool->first_free; i < pool->capacity; i++) {
		found = pool->blocks[i].taken ? 0 : found + 1;
		if (found < run)
			continue;
		if (pool->top <= i)
			pool->top = i + 1;
		return &pool->blocks[i + 1 - run];
	}
	return NULL;
}

struct block *pool_take(struct pool *pool, size_t run, enum block_use use)
{
	struct block *block = find_run(pool, run);
	size_t fresh = 0;

	if (!block)
		return NULL;
	for (size_t i = 0; i < run; i++) {
		fresh += !block[i].mapped;
		block[i] = (struct block){ .taken = true, .mapped = true };
	}
	if (fresh) {
		pool->books.mapped += fresh;
		htally_count_map(pool->space, fresh);
	}
	block->run = run;
	block->use = use;
	pool->taken += run;
	count_alloc(pool, block);
	return block;
}

void pool_give(struct pool *pool, struct block *block)
{
	const size_t index = block - pool->blocks;
	const size_t run = block->run;

	count_free(pool, block);
	for (size_t i = 0; i < run; i++)
		block[i] = (struct block){ .mapped = true };
	pool->taken -= run;
	if (pool->first_free > index)
		pool->first_free = index;
}

void pool_relabel(struct pool *pool, struct block *block, enum block_use use)
{
	count_free(pool, block);
	block->use = use;
	count_alloc(pool, block);
}

void pool_trim(struct pool *pool, size_t keep)
{
	/* Releasing a larger page would clear the block's neighbours. */
	if ((size_t)getpagesize() > BLOCK_BYTES)
		return;
	for (size_t i = pool->top; i-- && pool_mapped(pool) > keep;) {
		struct block *block = &pool->blocks[i];

		if (block->taken || !block->mapped ||
		    madvise(block_start(pool, block), BLOCK_BYTES,
			    MADV_DONTNEED))
			continue;
		block->mapped = false;
		count_unmap(pool, 1);
	}
}
