// SPDX-License-Identifier: MIT
/*
 * Starting. Libraries' constructors run before a preload's and may allocate
 * much, so we start in the first allocation instead. There is one thread then:
 * making another has the dynamic linker allocate.
 */
#include "hosts/malloc/allocator.h"

#include <unistd.h>

bool settled;

static struct htally_filter no_samples;
const struct htally_filter *filter = &no_samples;

/*
 * The start calls libc, so it must not run under a lock of libc's, such as that
 * of pthread_atfork(). Until then blocks are counted, but not sampled.
 */
void allocator_start(const void *caller)
{
	static bool starting;

	if (starting || !allocator_ready() || !allocator_bound() || !environ ||
	    module_holds(&glibc_module, caller))
		return;
	starting = true;
	preload_start();
	route = *count_route();
	settled = true;
}

/* The route until the start is over. */
static void *early_malloc(size_t size)
{
	void *block = allocator_ready() ? next.route.malloc(size) : NULL;

	count_block(block, CALLER);
	return block;
}

static void *early_calloc(size_t count, size_t size)
{
	void *block = allocator_ready() ? next.route.calloc(count, size) : NULL;

	count_block(block, CALLER);
	return block;
}

static void *early_realloc(void *old, size_t size)
{
	void *block;

	uncount_block(old);
	block = next.route.realloc(old, size);
	count_block(block || !size ? block : old, CALLER);
	return block;
}

static void early_free(void *block)
{
	if (!block || !allocator_ready())
		return;
	uncount_block(block);
	next.route.free(block);
}

struct route route = { early_malloc, early_calloc, early_realloc, early_free };

static void __attribute__((constructor(101))) at_start(void)
{
	if (!module_came_late())
		allocator_start(NULL);
}

static void warn_of_own(void)
{
	struct module owner;

	if (module_find(&owner, MODULE_BEFORE_US, "malloc"))
		preload_complain(
			"%s has its own malloc, which no preload can wrap: the counts will miss it",
			*owner.name ? owner.name : program_invocation_name);
}

int malloc_rejoin(struct htally *tally, const struct htally_opts *opts)
{
	const bool exact = opts->exact != HTALLY_SWITCH_OFF && next.usable_size;
	const int err = count_start(tally, exact);

	if (err)
		return err;
	filter = htally_filter_of(tally);
	pins_start(tally);
	route = *count_route();
	thread_forget();
	apart_start(tally);
	maps_start(tally);
	return 0;
}

int malloc_start(struct htally *tally, const struct htally_opts *opts)
{
	if (opts->exact != HTALLY_SWITCH_OFF && !next.usable_size)
		preload_complain(
			"the allocator has no malloc_usable_size(), so this run only samples");
	if (opts->exact != HTALLY_SWITCH_OFF && sizes_come_late)
		preload_complain(
			"the allocator gives no sizes before its constructor has run: the counters miss earlier blocks, and may go negative");
	if (opts->exact == HTALLY_SWITCH_OFF && opts->pins < HTALLY_PINS_AUTO)
		preload_complain(
			"pins need exact counts, so this run has none");
	warn_of_own();
	return malloc_rejoin(tally, opts);
}

void malloc_leave(void)
{
	counting = false;
	pinning = false;
	route = next.route;
	filter = &no_samples;
}
