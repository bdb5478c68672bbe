// SPDX-License-Identifier: MIT
/*
 * busy OPTIONS: writes its recording as fast as it can, so that a tear shows.
 * In snapshot n, every purpose "even" has n units. An event's total is twice its
 * reserved pages. "steady" has 1,000 or 1,064 bytes. It prints "ready".
 */
#include <stdio.h>
#include <unistd.h>

#include "tests/lib/fixture.h"

#define EVEN 60
#define LIFETIME_S 300

static struct htally *tally;
static struct htally_thread thread;
static struct htally_purpose *steady;

static __attribute__((noinline)) void hold(void *address, size_t size)
{
	const struct htally_allocation allocation = { .address = address,
						      .size = size,
						      .purpose = steady };

	htally_count_alloc(steady, size);
	if (htally_alloc_due(&thread, size))
		htally_alloc_sample(&thread, &allocation);
}

static void churn(void)
{
	static char block;

	hold(&block, 64);
	htally_free_note(tally, &block);
	htally_count_free(steady, 64);
}

int main(int argc, char **argv)
{
	struct htally_purpose *even[EVEN];
	struct htally_space *heap;
	static char kept;

	tap_require(argc == 2);
	alarm(LIFETIME_S);
	tally = fixture_new(NULL, argv[1]);
	heap = fixture_space(tally, "heap", 1);
	steady = fixture_purpose(heap, "steady");
	htally_count_source_map(fixture_source(heap, "mmap"), 1 << 20);
	for (int i = 0; i < EVEN; i++) {
		char name[16];

		snprintf(name, sizeof(name), "even%d", i);
		even[i] = fixture_purpose(heap, name);
	}
	tap_require(!htally_thread_init(&thread, tally));
	hold(&kept, 1000);
	for (uint64_t round = 1;; round++) {
		for (int i = 0; i < EVEN; i++)
			htally_count_alloc(even[i], 1);
		churn();
		htally_gc_start(tally, NULL, round, 2 * round);
		htally_gc_end(tally, NULL, round, 2 * round);
		htally_sample(tally, NULL);
		if (round == 1000) {
			puts("ready");
			fflush(stdout);
		}
	}
}
