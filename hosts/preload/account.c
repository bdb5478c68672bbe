// SPDX-License-Identifier: MIT
/*
 * Reporting mappings, and when to read who has the RSS. `heaptally run` reads
 * its own command from outside. Any other process reads itself, at a poll.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <time.h>

/* A process that is younger, and has grown by less, ends without a reading. */
#define YOUNG_NS 100000000
#define SMALL_BYTES (16 << 20)
/*
 * After so long without one, `heaptally run` is taken to be unable to read us, as
 * when our first thread has gone. That is twice as long as it should take.
 */
#define OVERDUE_NS UINT64_C(2000000000)
#define OVERDUE_NS_PER_BYTE 16

/* Whoever sets this owns the ration. */
static bool busy;
static struct launch_ration ration;

/* It lies in its thread's stack, and lasts as long as libc keeps that. */
static _Thread_local const void *witness;

void preload_note_mapping(const struct htally_mapping *mapping)
{
	if (!preload_tally || !preload_host.wraps_malloc)
		return;
	preload_reserve();
	htally_mapping_add(preload_latest, mapping);
}

/* What is left of a mapping may need more room. */
void preload_note_unmapping(struct htally *tally, uint64_t ticket,
			    const void *start, size_t size)
{
	htally_reserve(tally, 0, 0);
	htally_unmap_end(tally, ticket, start, size);
}

void preload_note_stack(uint32_t origin)
{
	struct htally_mapping stack = { .witness = &witness,
					.kind = HTALLY_MAPPING_STACK,
					.origin = origin };

	witness = &witness;
	stack.size = preload_stack_block(&stack.start);
	preload_note_mapping(&stack);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void preload_account_start(struct htally *tally, struct htally *former)
{
	if (!preload_host.wraps_malloc)
		return;
	busy = false;
	ration = (struct launch_ration){ .paid_ns = now_ns() + YOUNG_NS };
	if (former)
		htally_mappings_inherit(tally, former);
	preload_own_report();
}

bool preload_is_watched_by_run(void)
{
	return preload_launch.root && preload_launch.pass.id;
}

static void take(uint64_t max_age_ns)
{
	if (htally_account_take(preload_latest, max_age_ns) != -EALREADY)
		htally_pins_refresh(preload_latest);
}

void preload_account_poll(uint64_t rss)
{
	uint64_t start;

	/*
	 * [ration] Pairs with the release below, or two could spend one credit.
	 * arm64: SWPA.
	 */
	if (!preload_host.wraps_malloc ||
	    __atomic_test_and_set(&busy, __ATOMIC_ACQUIRE))
		return;
	start = now_ns();
	if (launch_ration_allows(&ration, start, rss)) {
		take(preload_is_watched_by_run() ?
			     OVERDUE_NS + OVERDUE_NS_PER_BYTE * rss :
			     0);
		launch_ration_spend(&ration, start, now_ns() - start, rss);
	}
	/* [ration] Pairs with the acquire above. arm64: STLR. */
	__atomic_clear(&busy, __ATOMIC_RELEASE);
}

void preload_account_end(int64_t growth)
{
	if (preload_is_watched_by_run() || growth >= SMALL_BYTES ||
	    __atomic_load_n(&ration.read_ns, __ATOMIC_RELAXED) ||
	    now_ns() >= __atomic_load_n(&ration.paid_ns, __ATOMIC_RELAXED))
		take(0);
}
