// SPDX-License-Identifier: MIT
/*
 * Heaps of several shapes, with six holders: two for each of three sizes. It
 * prints what each had live, had allocated, and had at the peak.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOLDERS 7
#define SLOTS 6000

static const size_t sizes[HOLDERS] = {
	900, 900, 3000, 3000, 7000, 7000, 100000
};
static size_t live[HOLDERS], allocated[HOLDERS], at_peak[HOLDERS], total, peak;
static void *slots[SLOTS];
static volatile int last;

#define HOLDER(n)                                                              \
	static __attribute__((noinline)) void *holder##n(void)                 \
	{                                                                      \
		void *block = malloc(sizes[n]);                                \
                                                                               \
		last = n;                                                      \
		return block;                                                  \
	}

HOLDER(0)
HOLDER(1)
HOLDER(2)
HOLDER(3)
HOLDER(4)
HOLDER(5)
HOLDER(6)

static void *get(int n)
{
	static void *(*const holders[])(void) = { holder0, holder1, holder2,
						  holder3, holder4, holder5,
						  holder6 };

	live[n] += sizes[n];
	allocated[n] += sizes[n];
	total += sizes[n];
	if (total > peak) {
		peak = total;
		memcpy(at_peak, live, sizeof(live));
	}
	return holders[n]();
}

static void put(void *block, int n)
{
	if (!block)
		return;
	live[n] -= sizes[n];
	total -= sizes[n];
	free(block);
}

/* Seven in ten of each size go to its first holder. */
static int holder_of(int slot)
{
	return slot % 3 * 2 + (slot / 3 % 10 >= 7);
}

static void refill(int first, int end, int buffers)
{
	for (int slot = first; slot < end; slot++) {
		put(slots[slot], holder_of(slot));
		slots[slot] = get(holder_of(slot));
		for (int i = 0; i < buffers; i++)
			put(get(HOLDERS - 1), HOLDERS - 1);
	}
}

static void empty(int first, int end)
{
	for (int slot = first; slot < end; slot++) {
		put(slots[slot], holder_of(slot));
		slots[slot] = NULL;
	}
}

int main(int argc, char **argv)
{
	const char *shape = argc == 2 ? argv[1] : "";
	char line[100];

	if (!strcmp(shape, "growing"))
		refill(0, SLOTS, 0);
	if (!strcmp(shape, "churning"))
		refill(0, SLOTS, 8);
	for (int round = 0; !strcmp(shape, "level") && round < 24; round++)
		refill(0, SLOTS, 0);
	for (int round = 0; !strcmp(shape, "small") && round < 100; round++)
		refill(0, SLOTS / 6, 0);
	for (int round = 1; !strcmp(shape, "spiky") && round < 6; round++) {
		refill(0, round == 3 ? SLOTS : SLOTS * 2 / 3, 0);
		empty(round == 5 ? SLOTS / 2 : 0, SLOTS);
	}
	/* Not through stdio, whose buffer would be a holder too. */
	for (int n = 0; n < HOLDERS; n++)
		if (write(1, line,
			  (size_t)snprintf(line, sizeof(line), "%zu %zu %zu\n",
					   live[n], allocated[n], at_peak[n])) <
		    0)
			return 1;
	return !total;
}
