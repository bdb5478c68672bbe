/* SPDX-License-Identifier: MIT */
/* Blocks from one mapping, counted by purpose. The caller locks. */
#ifndef COLLECTOR_POOL_H
#define COLLECTOR_POOL_H

#include <heaptally/heaptally.h>

#define BLOCK_BYTES ((size_t)16384)

enum block_use {
	BLOCK_NEW,   /* small objects, made since the last collection */
	BLOCK_OLD,   /* small objects, of which one at least survived */
	BLOCK_LARGE, /* one object, in a run of blocks */
	BLOCK_MARK_STACK,
	BLOCK_USES,
};

/* Only the first block of a run has more than @taken and @mapped set. */
struct block {
	size_t object_bytes; /* of every slot; the collector's to set */
	size_t marked;	     /* objects; the collector's to set */
	size_t run;	     /* blocks that were taken together, or 0 */
	enum block_use use;
	bool taken;
	bool mapped;
};

/* The pool's own books, which owe nothing to heaptally. In blocks. */
struct pool_books {
	uint64_t added[BLOCK_USES];
	uint64_t removed[BLOCK_USES];
	uint64_t mapped;
	uint64_t unmapped;
};

struct pool {
	char *base;
	struct block *blocks;
	size_t capacity;
	size_t taken;
	size_t first_free; /* all blocks below it are taken */
	size_t top;	   /* no block from here on was ever taken */
	struct pool_books books;
	struct htally_local local; /* owned by whoever holds the heap's lock */
	struct htally_space *space;
	struct htally_purpose *purposes[BLOCK_USES];
};

int pool_init(struct pool *pool, struct htally *tally, size_t capacity);
void pool_fini(struct pool *pool);

/* Returns the first of @run adjacent blocks, not cleared; or NULL. */
struct block *pool_take(struct pool *pool, size_t run, enum block_use use);
void pool_give(struct pool *pool, struct block *block);
void pool_relabel(struct pool *pool, struct block *block, enum block_use use);
/* Returns free blocks to the system until only @keep are mapped in all. */
void pool_trim(struct pool *pool, size_t keep);

static inline char *block_start(const struct pool *pool,
				const struct block *block)
{
	return pool->base + (block - pool->blocks) * BLOCK_BYTES;
}

static inline struct block *block_of(const struct pool *pool, const void *at)
{
	return &pool->blocks[((const char *)at - pool->base) / BLOCK_BYTES];
}

#endif
