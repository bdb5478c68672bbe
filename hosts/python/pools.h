/* SPDX-License-Identifier: MIT */
/*
 * pymalloc's memory. It maps arenas, and cuts them into aligned pools, each of
 * which has blocks of one size. Larger blocks come from malloc().
 *
 * We keep a map of which addresses are in a pool. An arena belongs to one
 * interpreter, so whoever holds its GIL owns that part of the map.
 */
#ifndef HOSTS_PYTHON_POOLS_H
#define HOSTS_PYTHON_POOLS_H

#include "hosts/python/python.h"

#pragma GCC visibility push(hidden)

#define ARENA_SIZE ((size_t)1 << 20)
#define POOL_SIZE ((size_t)16 << 10)
#define BLOCK_GRAIN ((size_t)16)
#define BLOCK_CLASSES 32
#define BLOCK_MAX (BLOCK_CLASSES * BLOCK_GRAIN)

#define ZONE_BITS 30
#define ZONE_SIZE ((size_t)1 << ZONE_BITS)
#define ZONES ((size_t)1 << (48 - ZONE_BITS))
#define WORD_BITS 64

/* As pymalloc has it, in each version. */
struct pool {
	uint32_t used;
	const char *free; /* each free block begins with the next one */
	const struct pool *next;
	const struct pool *previous;
	uint32_t arena;
	uint32_t class;
	uint32_t untouched; /* the offset from which no block was handed out */
	uint32_t last;	    /* the greatest at which one would fit */
};

/* The map of a GiB of addresses. Only what describes an arena is ever resident. */
struct zone {
	bool pools[ZONE_SIZE / POOL_SIZE];
	/* Blocks from PyMem_Malloc(). An array of pointers can look like an object. */
	uint64_t buffers[ZONE_SIZE / BLOCK_GRAIN / WORD_BITS];
};

extern struct zone *const *zones;

/* Calls @fn for each pool, in order of address. */
void pools_each(void (*fn)(const struct pool *pool, void *arg), void *arg);

/* NULL unless @block lies in a pool. */
always_inline struct zone *zone_of(const void *block)
{
	const uintptr_t address = (uintptr_t)block;
	/* A new zone is all zeroes, as the kernel gave it, so needs no ordering. */
	struct zone *zone = __atomic_load_n(
		&zones[(address >> ZONE_BITS) % ZONES], __ATOMIC_RELAXED);

	if (unlikely(!zone || !zone->pools[address % ZONE_SIZE / POOL_SIZE]))
		return NULL;
	return zone;
}

always_inline const struct pool *pool_of(const void *block)
{
	return (const void *)((const char *)block -
			      (uintptr_t)block % POOL_SIZE);
}

always_inline size_t class_size(size_t class)
{
	return (class + 1) * BLOCK_GRAIN;
}

always_inline uint64_t *buffer_word(struct zone *zone, const void *block)
{
	return &zone->buffers[(uintptr_t)block % ZONE_SIZE / BLOCK_GRAIN /
			      WORD_BITS];
}

always_inline uint64_t buffer_bit(const void *block)
{
	return UINT64_C(1) << (uintptr_t)block / BLOCK_GRAIN % WORD_BITS;
}

#pragma GCC visibility pop

#endif
