// SPDX-License-Identifier: MIT
/* A sample's stack: from the host's walker, or from the unwinder. */
#include "sampler/instance/instance.h"

#define LINE_MAX_KEPT ((UINT32_C(1) << HTALLY_FRAME_LINE_BITS) - 1)

struct htally_walk {
	struct htally_trace *trace;
	struct htally *tally;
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

bool htally_walk_frame_n(struct htally_walk *walk, const char *function,
			 size_t function_length, const char *file,
			 size_t file_length, uint32_t line)
{
	struct htally_trace *trace = walk->trace;
	struct htally_strings *strings = &walk->tally->strings;
	uint64_t name;

	/*
	 * The walker may have forked, and a child must not add strings to its
	 * parent's region.
	 */
	if (trace->depth == trace->capacity ||
	    !htally_region_writable(&walk->tally->region)) {
		trace->cut = true;
		return false;
	}
	name = htally_string_add(
		strings, function, function_length,
		htally_string_add(strings, file, file_length, 0));
	trace->frames[trace->depth++] = htally_frame_pack(
		HTALLY_FRAME_HOST, name << HTALLY_FRAME_LINE_BITS |
					   (line <= LINE_MAX_KEPT ? line : 0));
	return true;
}

bool htally_walk_frame(struct htally_walk *walk, const char *function,
		       const char *file, uint32_t line)
{
	return htally_walk_frame_n(walk, function, SIZE_MAX, file, SIZE_MAX,
				   line);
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

void htally_alloc_trace(const struct htally_thread *thread, const void *caller,
			struct htally_trace *trace)
{
	struct htally *tally = thread->tally;
	struct htally_walk walk = { trace, tally };
	const struct htally_unwind_request request = {
		.method = tally->alloc.method,
		.stack_low = thread->stack_high ? thread->stack_low : 0,
		.stack_high = thread->stack_high,
		.first = caller,
		.signal_low = thread->signal_low,
		.signal_high = thread->signal_high,
		.probe = tally->alloc.probe,
	};

	if (thread->walk)
		thread->walk(&walk, thread->walk_arg);
	else if (tally->alloc.unwinder)
		htally_unwind(tally->alloc.unwinder, &request, trace);
}
