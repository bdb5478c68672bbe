// SPDX-License-Identifier: MIT
/*
 * An allocator that aborts on a block that is not its own. With -DSTRINGS it
 * copies strings without calling malloc(), as mimalloc 3 does. With -DLATE it
 * gives sizes as tcmalloc 2.10 does. With -DOVERHEAD it claims to be glibc, adds
 * that much to its size words, and marks the larger blocks as mapped.
 */
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ALIGNMENT ((size_t)16)

static _Alignas(ALIGNMENT) char pool[1 << 22];
static size_t used;

#ifdef OVERHEAD
const char *gnu_get_libc_version(void)
{
	return "2.43";
}

static size_t word_for(size_t size)
{
	return (size + OVERHEAD) | (size > 100 ? 2 : 0);
}
#else
#define OVERHEAD 0
#define word_for(size) (size)
#endif

static void *take(size_t size)
{
	const size_t rounded = (size / ALIGNMENT + 1) * ALIGNMENT;
	const size_t word = word_for(rounded);
	char *block = pool + used + ALIGNMENT;

	if (size > sizeof(pool) || used + ALIGNMENT + rounded > sizeof(pool))
		return NULL;
	used += ALIGNMENT + rounded;
	memcpy(block - sizeof(word), &word, sizeof(word));
	return block;
}

static size_t size_of(const char *block)
{
	size_t word;

	if (!block)
		return 0;
	if ((uintptr_t)block - (uintptr_t)pool >= sizeof(pool))
		abort();
	memcpy(&word, block - sizeof(word), sizeof(word));
	return (word & ~(size_t)2) - OVERHEAD;
}

void *malloc(size_t size)
{
	return take(size);
}

void *calloc(size_t count, size_t size)
{
	return take(count * size);
}

void *realloc(void *old, size_t size)
{
	const size_t had = size_of(old);
	void *block = take(size);

	return block && old ? memcpy(block, old, had < size ? had : size) :
			      block;
}

void free(void *block)
{
	size_of(block);
}

#ifdef LATE
static void *volatile extension;
static volatile int started;

static void __attribute__((constructor)) start(void)
{
	started = 1;
}

/* libstdc++ allocates before the allocator's constructor in the same way. */
static void __attribute__((constructor(101))) earlier(void)
{
	free(malloc(1));
}
#endif

size_t malloc_usable_size(void *block)
{
#ifdef LATE
	if (!extension)
		extension = malloc(1);
	if (!started)
		return 0;
#endif
	return size_of(block);
}

#ifdef STRINGS
/* The pool is all zeroes, and is never reused. */
static char *copy(const char *text, size_t length)
{
	char *block = take(length + 1);

	return block ? memcpy(block, text, length) : NULL;
}

char *strdup(const char *text)
{
	return copy(text, strlen(text));
}

char *strndup(const char *text, size_t most)
{
	return copy(text, strnlen(text, most));
}
#endif
