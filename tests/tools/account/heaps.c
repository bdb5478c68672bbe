// SPDX-License-Identifier: MIT
/*
 * heaps SCENE: leaves a heap in a known state, prints its id and the bytes that
 * it has written to and not freed, and waits for the end of its input.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THREADS 3
#define BLOCKS 24000

/* Static data, which is as resident as the rest. */
static char table[8 << 20];
static size_t live;

static void *written(size_t size)
{
	return memset(malloc(size), 1, size);
}

static void keep(size_t size)
{
	__atomic_add_fetch(&live, malloc_usable_size(written(size)),
			   __ATOMIC_RELAXED);
}

/* One block in so many survives, among others of its size. */
static void *scatter(void *every)
{
	void **blocks = written(BLOCKS * sizeof(*blocks));

	for (size_t i = 0; i < BLOCKS; i++) {
		blocks[i] = written(1000);
		if (i % (size_t)every == 0)
			keep(1000);
	}
	keep(1000);
	for (size_t i = 0; i < BLOCKS; i++)
		free(blocks[i]);
	free(blocks);
	return NULL;
}

static void scatter_in_threads(size_t every)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, scatter, (void *)every);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	memset(table, 1, sizeof(table));
	for (int i = 0; i < 8; i++)
		keep(1 << 20);
	if (!strcmp(scene, "pinned"))
		scatter_in_threads(8);
	if (!strcmp(scene, "kept"))
		scatter((void *)BLOCKS);
	if (!strcmp(scene, "untouched") && !malloc(256 << 20))
		return 1;
	printf("%d %zu\n", getpid(), live + (size_t)table[argc] - 1);
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
