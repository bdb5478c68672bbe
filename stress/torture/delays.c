// SPDX-License-Identifier: MIT
/* Widening the race windows. No delay waits for another thread without end. */
#include "stress/torture/torture.h"

#include <errno.h>
#include <sched.h>

/* Publications until a slot is reused: the spares, and up to the history. */
#define LAP_MIN 7
#define LAP_MAX 14
#define LAP_NS (40 * MS)
#define AMBUSH_US 2000

void nap_us(uint64_t us)
{
	const struct timespec time = { .tv_nsec = (long)us * 1000 };

	nanosleep(&time, NULL);
}

/* A spin lets a signal in at any instruction; the others let threads in. */
void dawdle(void)
{
	if (one_in(2)) {
		for (volatile uint64_t left = below(2000); left;)
			left = left - 1;
	} else if (one_in(8)) {
		sched_yield();
	} else {
		nap_us(below(100));
	}
}

/*
 * A reader waits until the ring has come round, and the sampler then stops in
 * the middle of a slot. Chance alone hardly ever arranges that. It goes by
 * progress rather than time, so that it works on a loaded machine.
 */
static void lie_in_wait(void)
{
	const uint64_t goal = load_relaxed(&this_round->published) + LAP_MIN +
			      below(LAP_MAX - LAP_MIN);
	const uint64_t deadline = now_ns() + LAP_NS;

	store_relaxed(&this_round->ambush, goal);
	while (load_relaxed(&this_round->ambush) == goal && now_ns() < deadline)
		nap_us(50);
}

static void walk_into_ambush(void)
{
	uint64_t goal = load_relaxed(&this_round->ambush);

	if (goal && load_relaxed(&this_round->published) >= goal &&
	    __atomic_compare_exchange_n(&this_round->ambush, &goal, 0, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		nap_us(AMBUSH_US);
}

void delay_at(enum htally_delay_point point)
{
	const int saved = errno;

	if (!self)
		return;
	if (point == HTALLY_DELAY_RING_CLAIMED ||
	    point == HTALLY_DELAY_RING_FILLED)
		self->filling = point == HTALLY_DELAY_RING_CLAIMED;
	if (point == HTALLY_DELAY_SUM_REMOVED && self->filling)
		walk_into_ambush();
	if (one_in(UINT64_C(1) << this_round->delay_bits[point])) {
		add_relaxed(&this_round->delays[point], 1);
		if (point == HTALLY_DELAY_SLOT_READ)
			lie_in_wait();
		else
			dawdle();
	}
	errno = saved;
}
