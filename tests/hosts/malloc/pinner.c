// SPDX-License-Identifier: MIT
/*
 * pinner [kill|fork]: four threads leave a few blocks among many that they free.
 * It then takes a census of its own, of every page, and prints for each function
 * and for all: the live bytes, and the waste on pages where it alone is alive.
 * Last come the resident bytes of the pages that it has emptied.
 */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define ROWS 120000
#define ROW_SIZE 200
#define TABLE_BLOCKS 6000
#define BUFFERS 6
#define BLOCKS (ROWS + TABLE_BLOCKS + BUFFERS)
#define apart __attribute__((noinline))

enum holder {
	FREED,
	KEY,
	SESSION,
	TABLE,
	BUFFER,
	HOLDERS
};

static const char *const names[HOLDERS] = { "all", "keep_key", "keep_session",
					    "load_table", "make_buffer" };

struct block {
	char *address;
	size_t size;
	enum holder holder;
};

static struct block blocks[THREADS * BLOCKS];
static pthread_barrier_t all;

#define FILL(block, made, by)                                                  \
	do {                                                                   \
		(block)->address = (made);                                     \
		(block)->size = malloc_usable_size((block)->address);          \
		(block)->holder = (by);                                        \
		memset((block)->address, 1, (block)->size);                    \
	} while (0)

static apart void parse_row(struct block *block)
{
	FILL(block, malloc(ROW_SIZE), FREED);
}

static apart void keep_key(struct block *block)
{
	FILL(block, calloc(1, ROW_SIZE), KEY);
}

/* It grows a block that another function made. */
static apart void keep_session(struct block *block, void *small)
{
	FILL(block, realloc(small, ROW_SIZE), SESSION);
}

static apart void load_table(struct block *block)
{
	FILL(block, aligned_alloc(64, 1024), TABLE);
}

static apart void make_buffer(struct block *block, size_t size)
{
	FILL(block, malloc(size), BUFFER);
}

static void *work(void *arg)
{
	struct block *mine = arg;

	for (int i = 0; i < TABLE_BLOCKS; i++)
		load_table(&mine[ROWS + i]);
	for (int i = 0; i < BUFFERS; i++)
		make_buffer(&mine[ROWS + TABLE_BLOCKS + i], 40000 << i);
	for (int i = 0; i < ROWS; i++) {
		if (i % 47)
			parse_row(&mine[i]);
		else if (i < ROWS / 4 * 3)
			keep_key(&mine[i]);
		else
			keep_session(&mine[i], malloc(20));
	}
	/* Together, so that each has an arena, and frees what another made. */
	pthread_barrier_wait(&all);
	mine = blocks + (mine - blocks + BLOCKS) % ((long)THREADS * BLOCKS);
	for (int i = 0; i < ROWS; i++)
		if (mine[i].holder == FREED)
			free(mine[i].address);
	return NULL;
}

struct page {
	uintptr_t number;
	uint32_t live;
	uint32_t holders; /* a bit for each */
};

/* A hash table, since qsort() would allocate. */
static struct page pages[1 << 17];

static struct page *page_of(uintptr_t number)
{
	uintptr_t at = number * 40503;

	while (pages[at %= sizeof(pages) / sizeof(*pages)].number &&
	       pages[at].number != number)
		at++;
	pages[at].number = number;
	return &pages[at];
}

static void take_census(void)
{
	const uintptr_t size = (uintptr_t)getpagesize();
	uint64_t live[HOLDERS] = { 0 }, waste[HOLDERS] = { 0 }, empty = 0;

	for (int i = 0; i < THREADS * BLOCKS; i++) {
		const struct block *block = &blocks[i];
		const uintptr_t end = (uintptr_t)block->address + block->size;

		for (uintptr_t at = (uintptr_t)block->address, to; at < end;
		     at = to) {
			struct page *page = page_of(at / size);

			to = (at / size + 1) * size;
			to = to < end ? to : end;
			if (block->holder == FREED)
				continue;
			page->live += to - at;
			page->holders |= 1U << block->holder;
			live[block->holder] += to - at;
			live[0] += to - at;
		}
	}
	for (size_t i = 0; i < sizeof(pages) / sizeof(*pages); i++) {
		const struct page *page = &pages[i];
		unsigned char resident = 0;

		if (page->number && !page->live &&
		    !mincore((void *)(page->number * size), size, &resident))
			empty += (resident & 1) * size;
		for (int n = 0; page->live && n < HOLDERS; n++)
			if (!n || page->holders == 1U << n)
				waste[n] += size - page->live;
	}
	for (int n = 0; n < HOLDERS; n++)
		printf("%s %llu %llu\n", names[n], (unsigned long long)live[n],
		       (unsigned long long)waste[n]);
	printf("empty %llu 0\n", (unsigned long long)empty);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t threads[THREADS];

	pthread_barrier_init(&all, NULL, THREADS);
	if (!strcmp(mode, "fork") && fork())
		return wait(NULL) < 0;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work,
			       blocks + (size_t)i * BLOCKS);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	take_census();
	return !strcmp(mode, "kill") && raise(SIGKILL);
}
