// SPDX-License-Identifier: MIT
/*
 * For heaptally run. A cache holds 16 MB throughout. leak_token() loses 8 MB at
 * a steady rate. Early on load_batch() holds 64 MiB for a while, and later
 * export_rows() holds 40 MiB. One block is too small to be sampled.
 */
#include <stdlib.h>
#include <unistd.h>

#define ROUNDS 200
#define CACHED 4000
#define MIB (1 << 20)
#define NAMED __attribute__((noinline))

/* Volatile, so that no allocation is left out or becomes a tail call. */
static void *volatile cache[CACHED];
static void *volatile blocks[64];
static void *volatile lost;

static NAMED void cache_put(int slot)
{
	free(cache[slot]);
	cache[slot] = malloc(4000);
}

static NAMED void leak_token(void)
{
	for (int i = 0; i < 40; i++)
		lost = malloc(1000);
}

static NAMED void load_batch(void)
{
	for (int i = 0; i < 64; i++)
		blocks[i] = malloc(MIB);
}

static NAMED void export_rows(void)
{
	for (int i = 0; i < 20; i++)
		blocks[i] = malloc((size_t)2 * MIB);
}

static void free_blocks(void)
{
	for (int i = 0; i < 64; i++) {
		free(blocks[i]);
		blocks[i] = NULL;
	}
}

int main(void)
{
	lost = malloc(1);
	for (int round = 0, slot = 0; round < ROUNDS; round++) {
		for (int i = 0; i < (round ? 50 : CACHED); i++)
			cache_put(slot++ % CACHED);
		leak_token();
		if (round == 30)
			load_batch();
		else if (round == 130)
			export_rows();
		else if (round == 55 || round == 155)
			free_blocks();
		usleep(10000);
	}
	return 0;
}
