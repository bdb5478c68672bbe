// SPDX-License-Identifier: MIT
/*
 * collected OPTIONS WORDS: a collected heap beside malloc's, with made-up
 * addresses and time.
 *
 * In each of 20 rounds, keep() adds 2 MiB that lasts, churn() 30 MiB of garbage,
 * and a collection follows. churn() then makes 96 MiB more, which stays
 * uncollected. native() has 8 MiB from malloc at the start, and 4 MiB more after
 * the last collection.
 *
 * With "level", keep() works only in the first round, and then makes all 40 MiB.
 * With "drip", native() adds 1 MiB in each round. With "late", churn() runs
 * between each collection and its mark. With "never" there is no collection, and
 * with "teardown" a last one finds everything dead. With "plain" the heap has no
 * counters, and with "skewed" the sampler passes over half of keep()'s objects.
 * "rare" has only five collections, and "pools" a space inside the heap that
 * counts its old objects. With "picked=SEED", the runtime picks the heap's samples.
 * "killed" ends it with SIGKILL, and "wait" when its input ends.
 */
#include <heaptally/picked.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"

#define MIB ((uint64_t)1 << 20)
#define OBJECT 4096
#define ROUNDS 20
/* The rounds that end in a collection, if those are rare. */
#define RARE (1 << 1 | 1 << 3 | 1 << 9 | 1 << 17 | 1 << 19)
#define PAGE_BYTES 4096

enum owner {
	KEEP = 1,
	CHURN,
	NATIVE,
	OWNERS
};

static struct fake_clock now = { SEC };
static struct htally *tally;
static struct htally_thread thread;
static struct htally_purpose *objects, *blocks, *old;
static const char *words;
static uint64_t live[OWNERS], made[OWNERS], dead[OWNERS];

static bool told(const char *word)
{
	return strstr(words, word);
}

static void walk(struct htally_walk *frames, void *owner)
{
	static const char *const names[] = { "", "keep", "churn", "native" };

	htally_walk_frame(frames, names[*(enum owner *)owner], "app", 1);
}

static void pick(void *address, enum owner *owner)
{
	static struct htally_thread picker;
	static struct rng rng;
	static double left;
	const struct htally_allocation allocation = { .address = address,
						      .size = OBJECT,
						      .purpose = objects };
	uint64_t distance;

	if (!picker.tally) {
		htally_thread_init_bare(&picker, tally);
		rng = rng_new(strtoull(strchr(words, '=') + 1, NULL, 10));
	}
	left -= OBJECT;
	if (left >= 0)
		return;
	distance = htally_picked_distance(tally);
	left = -log((double)(rng_below(&rng, MIB) + 1) / MIB) *
	       (double)distance;
	htally_thread_set_walker(&picker, walk, owner);
	htally_picked_record(&picker, &allocation, distance);
}

/* An address has its owner in the low bits, above the alignment. */
static void allocate(enum owner owner, uint64_t bytes)
{
	struct htally_purpose *purpose = owner == NATIVE ? blocks : objects;

	htally_thread_set_walker(&thread, walk, &owner);
	for (uint64_t i = 0; i < bytes / OBJECT; i++) {
		const uintptr_t address = ++made[owner] << 8 | owner << 4;

		fake_clock_advance(&now, 10000);
		live[owner] += OBJECT;
		if (purpose)
			htally_count_alloc(purpose, OBJECT);
		if (owner != NATIVE && told("picked"))
			pick((void *)address, &owner);
		else if (owner != KEEP || i % 2 || !told("skewed"))
			htally_alloc_note(&thread, (void *)address, OBJECT,
					  purpose, 0);
		htally_poll(tally, NULL);
	}
}

static void *unless_dead(void *address, void *arg)
{
	const uintptr_t word = (uintptr_t)address;

	(void)arg;
	return word >> 8 <= dead[word >> 4 & 15] ? NULL : address;
}

static uint64_t pages(void)
{
	return (live[KEEP] + live[CHURN]) / PAGE_BYTES;
}

static void collect(bool all)
{
	struct htally_gc_cycle cycle;
	uint64_t freed = 0;

	htally_gc_start(tally, &cycle, pages(), HTALLY_OFF);
	for (enum owner owner = all ? KEEP : CHURN; owner <= CHURN; owner++) {
		freed += live[owner];
		live[owner] = 0;
		dead[owner] = made[owner];
	}
	fake_clock_advance(&now, 5 * MSEC);
	htally_gc_end(tally, &cycle, pages(), HTALLY_OFF);
	if (old)
		htally_purpose_set(old, live[KEEP]);
	if (told("late"))
		allocate(CHURN, 8 * MIB);
	htally_sweep_samples(tally, unless_dead, NULL);
	if (objects)
		htally_count_free(objects, freed);
	fake_clock_advance(&now, 5 * MSEC);
	htally_mark_survivors(tally);
}

static void set_up(const char *options)
{
	struct htally_space *heap, *from_malloc;
	char all[4400];

	snprintf(all, sizeof(all), "gc-page-size=%d,%s", PAGE_BYTES, options);
	tally = fixture_new(&now, all);
	heap = fixture_space(tally, "heap", 1);
	from_malloc = fixture_space(tally, "malloc", 1);
	blocks = fixture_purpose(from_malloc, "blocks");
	if (!told("plain"))
		objects = fixture_purpose(heap, "objects");
	if (told("pools")) {
		struct htally_space *pools = fixture_space(tally, "pools", 1);

		old = fixture_purpose(pools, "old");
		tap_require(!htally_space_nest(pools, objects));
	}
	htally_thread_init_bare(&thread, tally);
	htally_space_sampled(tally, from_malloc, HTALLY_SAMPLED_LIVE);
	htally_space_sampled(tally, heap,
			     HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_COLLECTED |
				     HTALLY_SAMPLED_BIASED |
				     (told("picked") ?
					      HTALLY_SAMPLED_ALLOCATED |
						      HTALLY_SAMPLED_GAPS :
					      0));
	if (told("skewed"))
		htally_mark_biased(tally, "it skips </script> \033[1m objects");
}

int main(int argc, char **argv)
{
	tap_require(argc == 3);
	words = argv[2];
	set_up(argv[1]);
	allocate(NATIVE, 8 * MIB);
	if (told("level"))
		allocate(KEEP, 40 * MIB);
	for (int round = 0; round < ROUNDS; round++) {
		allocate(KEEP, told("level") ? 0 : 2 * MIB);
		allocate(NATIVE, told("drip") ? MIB : 0);
		allocate(CHURN, 30 * MIB);
		if (!told("never") && (!told("rare") || RARE >> round & 1))
			collect(false);
	}
	allocate(CHURN, 96 * MIB);
	allocate(NATIVE, 4 * MIB);
	if (told("teardown"))
		collect(true);
	if (told("wait") && puts("ready") && !fflush(stdout))
		getchar();
	if (told("killed"))
		raise(SIGKILL);
	htally_destroy(tally);
	return 0;
}
