// SPDX-License-Identifier: MIT
/* Blocks that may lie in a watched window, off the fast paths. */
#include "hosts/malloc/allocator.h"

bool pinning;
struct htally_windows windows;

void pins_start(struct htally *tally)
{
	/* In a forked child, that instance has not been destroyed yet. */
	static struct htally *former;

	if (former)
		htally_pins_inherit(tally, former);
	former = tally;
	pinning = counting && htally_pins_windows(tally, &windows);
}

/* False in a signal handler that has interrupted the set-up. */
static __attribute__((noinline, cold)) bool set_up(void)
{
	const bool busy = self.busy;

	if (self.ready)
		return false;
	self.busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread_set_up();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self.busy = busy;
	return true;
}

void *pin(void *block, size_t size, const void *caller)
{
	/* Then the route was called by our slow path, and not jumped to. */
	if (unlikely(self.offering))
		caller = self.caller;
	if (unlikely(!self.usable) && !set_up())
		return block;
	if (unlikely(!htally_pins_add(&self.sampler, block, size, caller)))
		htally_pins_retry(&self.sampler, block, size, caller);
	return block;
}

void pins_take_first(void *block, const void *caller)
{
	size_t size;

	if (block && settled && pinning && count_purpose(block, &size))
		pin(block, size, caller);
}

void unpin(void *block, size_t size)
{
	htally_pins_remove(preload_latest, block, size);
}
