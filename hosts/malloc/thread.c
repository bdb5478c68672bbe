// SPDX-License-Identifier: MIT
/*
 * The slow path, and each thread's state.
 *
 * We poll only on the slow path, which a program that allocates little would
 * seldom reach. So part of the sampler's countdown is held back: the stride
 * starts small in each period and doubles, which costs a busy thread about ten
 * more slow paths a period, and keeps a quiet one on time.
 */
#include "hosts/malloc/allocator.h"

#define FIRST_STRIDE 32

struct pick {
	struct htally_allocation allocation;
	size_t counted;
	uint64_t distance; /* 0 if there is none */
};

_Thread_local struct thread self;
static _Thread_local struct pick deferred;
static _Thread_local bool deferring;
uintptr_t (*malloc_place)(void);
htally_walk_fn *malloc_walker;
void (*malloc_passed)(void);

static uint64_t leeway(void)
{
	return htally_alloc_leeway(&self.sampler);
}

void thread_forget(void)
{
	self.ready = false;
	self.usable = false;
	(void)thread_due(leeway());
}

void thread_set_up(void)
{
	/* First, so that a signal handler's fork from here on can undo it. */
	self.ready = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	preload_thread_init(&self.sampler);
	htally_thread_set_walker(&self.sampler, malloc_walker, NULL);
	self.held = 0;
	self.armed = leeway();
	self.stride = FIRST_STRIDE;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self.usable = self.ready;
}

static void hold_back(void)
{
	const uint32_t period = preload_periods();
	const uint64_t left = leeway();

	if (period != self.period)
		self.stride = FIRST_STRIDE;
	else if (self.stride < HTALLY_SAMPLE_DELAY)
		self.stride *= 2;
	self.period = period;
	self.armed = left < self.stride ? left : self.stride;
	self.held = left - self.armed;
	(void)thread_due(self.held);
}

void thread_hurry(void)
{
	const uint64_t left = leeway();

	self.held += left;
	self.armed -= left;
	(void)thread_due(left);
}

static void record(const struct pick *pick)
{
	preload_reserve_sample();
	if (malloc_place)
		htally_thread_set_place(&self.sampler, malloc_place());
	htally_alloc_record_rounded(&self.sampler, &pick->allocation,
				    pick->distance, pick->counted);
}

static void sample(void *block, size_t size, const void *caller,
		   uint64_t distance, thread_purpose_fn *purpose_of)
{
	struct pick pick = {
		.allocation = { .address = block,
				.size = size,
				.caller = caller },
		.distance = distance,
	};

	pick.allocation.purpose = purpose_of(block, &pick.counted);
	if (!deferring) {
		record(&pick);
		return;
	}
	/* That one was not the runtime's block, and may have been freed. */
	if (deferred.distance) {
		deferred.allocation.address = NULL;
		deferred.allocation.caller = caller;
		record(&deferred);
	}
	deferred = pick;
}

void malloc_defer(void)
{
	deferring = true;
}

void malloc_resume(const void *result, htally_walk_fn *walker)
{
	struct htally_allocation *allocation = &deferred.allocation;

	deferring = false;
	if (!deferred.distance)
		return;
	if ((uintptr_t)result - (uintptr_t)allocation->address >=
	    allocation->size)
		allocation->address = NULL;
	self.busy = true;
	htally_thread_set_walker(&self.sampler, walker, NULL);
	if (preload_tally)
		record(&deferred);
	htally_thread_set_walker(&self.sampler, malloc_walker, NULL);
	self.busy = false;
	deferred.distance = 0;
}

void thread_poll(size_t bytes)
{
	if (self.busy || !settled)
		return;
	self.busy = true;
	preload_poll(bytes);
	self.busy = false;
}

void *thread_fail(size_t size, const void *caller)
{
	const struct htally_allocation allocation = { .size = size,
						      .caller = caller };

	/* realloc() gives NULL for a size of 0, as it frees. */
	if (!size || self.offering || self.busy || !settled || !preload_tally)
		return NULL;
	self.busy = true;
	if (!self.ready)
		thread_set_up();
	preload_reserve_sample();
	htally_alloc_failed(&self.sampler, &allocation);
	self.busy = false;
	/* The program may be about to abort, so the gauges are read now. */
	thread_poll(SIZE_MAX / 2);
	return NULL;
}

void *thread_offer_as(void *block, size_t size, const void *caller,
		      thread_purpose_fn *purpose_of)
{
	uint64_t passed, distance = 0;

	self.offering = false;
	if (unlikely(!settled)) {
		allocator_start(caller);
		pins_take_first(block, caller);
	}
	if (!block)
		return thread_fail(size, caller);
	if (self.busy || !settled)
		return block;
	if (!preload_tally) {
		/* With no instance, nothing is ever due. */
		htally_alloc_undo(&self.sampler, SIZE_MAX - leeway());
		return block;
	}
	self.busy = true;
	if (!self.ready)
		thread_set_up();
	passed = self.armed - leeway() + size;
	htally_alloc_undo(&self.sampler, self.held);
	if (thread_due(size))
		distance = htally_alloc_pick(&self.sampler, size);
	if (distance)
		sample(block, size, caller, distance, purpose_of);
	preload_poll(passed);
	if (pinning)
		htally_pins_windows(preload_latest, &windows);
	hold_back();
	if (malloc_passed)
		malloc_passed();
	self.busy = false;
	return block;
}
