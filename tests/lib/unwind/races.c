// SPDX-License-Identifier: MIT
/* Threads that fill an empty cache together, and addresses that collide in it. */
#include <pthread.h>

#include "lib/unwind/cache.h"
#include "tests/lib/threads.h"
#include "tests/lib/unwind/rig.h"
#include "tests/lib/unwind/shapes.h"

#define THREADS 4
#define ROUNDS 100

static pthread_barrier_t barrier;
static uint64_t seeds, wrong;

static void *walk_together(void *unused)
{
	struct rig_walk *walk = malloc(sizeof(*walk));

	tap_require(walk);
	rig_prepare(walk, HTALLY_BY_TABLES);
	for (int round = 0; round < ROUNDS; round++) {
		struct route route = {
			.rng = rng_new(shared_add(&seeds, 1)),
			.left = 50,
			.leaf = rig_compare,
			.arg = walk,
		};

		if (pthread_barrier_wait(&barrier))
			rig_start();
		pthread_barrier_wait(&barrier);
		shapes_run(&route);
		shared_add(&wrong, walk->agreed <= 50);
	}
	free(walk);
	return unused;
}

static uint32_t module_for(uintptr_t pc)
{
	return 1 + htally_mix(pc) % HTALLY_MODULES_MAX;
}

static uint32_t rule_for(uintptr_t pc)
{
	return htally_mix(~pc) & HTALLY_ENTRY_RULE_MASK;
}

#ifdef __aarch64__
#define TOP_OF_MEMORY UINT64_C(0xff0000000000)
#else
#define TOP_OF_MEMORY UINT64_C(0x7f0000000000)
#endif

/* Few bits vary, so that addresses often share a place, or a tag. */
static uintptr_t crowded_address(struct rng *rng)
{
	return TOP_OF_MEMORY ^ (rng_next(rng) & (UINT64_C(0x400000738004) +
						 HTALLY_CODE_PHASES - 1));
}

static void check_collisions(void)
{
	static struct htally_cache cache;
	struct rng rng = rng_new(1);
	unsigned int hits = 0, false_hits = 0;

	for (int i = 0; i < 100000; i++) {
		const uintptr_t pc = crowded_address(&rng);
		const uint64_t entry = htally_cache_get(&cache, pc);

		if (!htally_entry_is_for(entry, pc)) {
			htally_cache_put(&cache, pc, module_for(pc),
					 rule_for(pc));
			continue;
		}
		hits++;
		false_hits += htally_entry_module(entry) != module_for(pc) ||
			      (entry & HTALLY_ENTRY_RULE_MASK) != rule_for(pc);
	}
	tap_eq(false_hits, 0, "an entry is never another address's");
	tap_ok(hits > 90000, "and those that collide are kept: %u hits", hits);
}

int main(void)
{
	struct team team;

	tap_require(!pthread_barrier_init(&barrier, NULL, THREADS));
	team = team_start(THREADS, walk_together, NULL);
	team_join(&team);
	tap_eq(wrong, 0, "first walks that race agree with libgcc");
	check_collisions();
	return tap_done();
}
