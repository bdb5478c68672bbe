// SPDX-License-Identifier: MIT
/* A sample's stack: from the host's walker, or from the unwinder. */
#include "lib/hash.h"
#include "sampler/instance/instance.h"

#define LINE_MAX_KEPT ((UINT32_C(1) << HTALLY_FRAME_LINE_BITS) - 1)

struct htally_walk {
	struct htally_trace *trace;
	const struct htally_thread *thread;
	struct htally_stretches *native; /* NULL with unwind=off */
};

void htally_thread_set_stack(struct htally_thread *thread, const void *low,
			     size_t size)
{
	/*
	 * A signal handler on this thread may sample between any two of these
	 * stores. With a high of 0 the bounds count as unknown, so it never
	 * pairs one stack's low with another's high, and reads unmapped memory.
	 */
	store_relaxed(&thread->stack_high, 0);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	store_relaxed(&thread->stack_low, (uintptr_t)low);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	store_relaxed(&thread->stack_high, (uintptr_t)low + size);
}

void htally_thread_set_walker(struct htally_thread *thread, htally_walk_fn *fn,
			      void *arg)
{
	/*
	 * A signal handler on this thread may sample between any two of these
	 * stores. The walker is cleared first, so that it is never called with
	 * another walker's argument.
	 */
	store_relaxed(&thread->walk, NULL);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	store_relaxed(&thread->walk_arg, arg);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	store_relaxed(&thread->walk, fn);
}

void htally_thread_set_place(struct htally_thread *thread, uintptr_t place)
{
	store_relaxed(&thread->place, place ? (uint32_t)htally_mix(place) : 0);
}

/*
 * A walker may have forked, and a child must not add strings or modules to its
 * parent's region.
 */
static bool may_go_on(struct htally_walk *walk)
{
	if (walk->trace->depth < walk->trace->capacity &&
	    htally_region_writable(&walk->thread->tally->region))
		return true;
	walk->trace->cut = true;
	return false;
}

static uint32_t function_of(struct htally *tally, const char *name,
			    size_t name_length, const char *file,
			    size_t file_length)
{
	struct htally_strings *strings = &tally->strings;

	return htally_string_add(
		strings, name, name_length,
		htally_string_add(strings, file, file_length, 0));
}

uint32_t htally_function(struct htally *tally, const char *name,
			 const char *file)
{
	if (!htally_region_writable(&tally->region) ||
	    !tally->strings.set.index)
		return 0;
	return function_of(tally, name, SIZE_MAX, file, SIZE_MAX);
}

bool htally_walk_function(struct htally_walk *walk, uint32_t function,
			  uint32_t line)
{
	const struct htally_intern *strings = &walk->thread->tally->strings.set;
	struct htally_trace *trace = walk->trace;
	/* A wild number would spill into the bits that say whose frame it is. */
	const uint64_t name =
		function < strings->arena_size / HTALLY_INTERN_ALIGN ?
			function :
			0;

	if (!may_go_on(walk))
		return false;
	trace->frames[trace->depth++] = htally_frame_pack(
		HTALLY_FRAME_HOST, name << HTALLY_FRAME_LINE_BITS |
					   (line <= LINE_MAX_KEPT ? line : 0));
	return true;
}

bool htally_walk_frame_n(struct htally_walk *walk, const char *function,
			 size_t function_length, const char *file,
			 size_t file_length, uint32_t line)
{
	return may_go_on(walk) &&
	       htally_walk_function(walk,
				    function_of(walk->thread->tally, function,
						function_length, file,
						file_length),
				    line);
}

bool htally_walk_frame(struct htally_walk *walk, const char *function,
		       const char *file, uint32_t line)
{
	return htally_walk_frame_n(walk, function, SIZE_MAX, file, SIZE_MAX,
				   line);
}

bool htally_walk_native(struct htally_walk *walk, const void *until,
			const void *hidden)
{
	if (!htally_region_writable(&walk->thread->tally->region)) {
		walk->trace->cut = true;
		return false;
	}
	return !walk->native ||
	       htally_unwind_stretch(walk->native, (uintptr_t)until,
				     (uintptr_t)hidden, walk->trace);
}

void htally_walk_cut(struct htally_walk *walk)
{
	walk->trace->cut = true;
}

/* Takes the lowest free buffer, so that few of them ever become resident. */
struct htally_token *htally_alloc_borrow(struct htally_alloc *alloc,
					 struct htally_trace *trace)
{
	for (uint32_t i = 0; i < HTALLY_STACK_BUFFERS; i++) {
		if (htally_token_try(&alloc->buffers[i])) {
			trace->frames =
				alloc->frames + (size_t)i * alloc->depth;
			trace->capacity = alloc->depth;
			return &alloc->buffers[i];
		}
	}
	return NULL;
}

static void run_walker(struct htally_stretches *native, void *arg)
{
	struct htally_walk *walk = arg;

	walk->native = native;
	walk->thread->walk(walk, walk->thread->walk_arg);
}

void htally_alloc_trace(const struct htally_thread *thread, const void *caller,
			struct htally_trace *trace)
{
	struct htally *tally = thread->tally;
	struct htally_walk walk = { .trace = trace, .thread = thread };
	const struct htally_unwind_request request = {
		.method = tally->alloc.method,
		.stack_low = thread->stack_high ? thread->stack_low : 0,
		.stack_high = thread->stack_high,
		.first = caller,
		.signal_low = thread->signal_low,
		.signal_high = thread->signal_high,
		.probe = tally->alloc.probe,
	};

	if (thread->walk && tally->alloc.unwinder)
		htally_unwind_in_stretches(tally->alloc.unwinder, &request,
					   run_walker, &walk);
	else if (thread->walk)
		run_walker(NULL, &walk);
	else if (tally->alloc.unwinder)
		htally_unwind(tally->alloc.unwinder, &request, trace);
}
