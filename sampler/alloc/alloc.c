// SPDX-License-Identifier: MIT
/* Setting allocation sampling up: the instance, threads and callbacks. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "lib/hash.h"
#include "lib/vm.h"
#include "sampler/instance/instance.h"

#define MODULES_SIZE (HTALLY_MODULES_MAX * sizeof(struct htally_module_record))

_Static_assert(!offsetof(struct htally, filter), "as htally_maybe_sampled()");

extern const struct htally_part htally_survivors_part __attribute__((weak));

static int plan(struct htally *tally, const struct htally_opts *opts,
		const struct htally_error *error)
{
	(void)error;
	htally_profile_plan(&tally->profile, &tally->region,
			    tally->names.capacity, opts);
	if (!tally->profile.kept)
		return 0;
	htally_strings_plan(&tally->strings, &tally->region,
			    opts->string_space);
	htally_region_plan(&tally->region, HTALLY_SECTION_MODULES, MODULES_SIZE,
			   HTALLY_CHILD_COPY);
	if (&htally_survivors_part)
		htally_survivors_plan(&tally->profile, &tally->region);
	return 0;
}

static size_t frames_size(const struct htally_alloc *alloc)
{
	return (size_t)HTALLY_STACK_BUFFERS * alloc->depth *
	       sizeof(*alloc->frames);
}

static int init_unwinder(struct htally *tally)
{
	struct htally_alloc *alloc = &tally->alloc;
	struct htally_module_record *modules;

	if (tally->profile.kept)
		modules = htally_region_section(&tally->region,
						HTALLY_SECTION_MODULES);
	else
		modules = alloc->own_modules = htally_vm_map(MODULES_SIZE);
	if (modules)
		alloc->unwinder = htally_unwinder_new(modules, &tally->strings);
	return alloc->unwinder ? 0 : -ENOMEM;
}

static int set_up(struct htally *tally, const struct htally_opts *opts,
		  const struct htally_error *error)
{
	struct htally_alloc *alloc = &tally->alloc;

	alloc->seed = opts->seed ? opts->seed :
				   htally_system_ns(CLOCK_REALTIME) ^
					   (uint64_t)getpid() << 40;
	alloc->method = opts->unwind == HTALLY_UNWIND_FP ?
				HTALLY_BY_FRAME_POINTERS :
				HTALLY_BY_TABLES;
	alloc->probe = opts->stack_probe == HTALLY_SWITCH_ON;
	alloc->depth = opts->stack_depth;
	alloc->frames = htally_vm_map(frames_size(alloc));
	htally_budget_init(&alloc->budget, opts->budget_ppm,
			   HTALLY_AIM_SAMPLES);
	htally_budget_init(&alloc->thinning.reserve, opts->budget_ppm,
			   HTALLY_AIM_RESERVE);
	htally_budget_init(&alloc->candidates, opts->budget_ppm,
			   HTALLY_AIM_CANDIDATES);
	if (!alloc->frames ||
	    htally_profile_init(&tally->profile, &tally->stats, &tally->strings,
				tally->filter, opts) ||
	    (tally->profile.kept &&
	     htally_watch_init(tally, opts->budget_ppm)) ||
	    (opts->unwind != HTALLY_UNWIND_OFF && init_unwinder(tally)))
		return htally_fail_errno(
			error, -ENOMEM,
			"can't map the tables for allocation sampling");
	if (alloc->unwinder && opts->module_paths == HTALLY_SWITCH_ON)
		htally_unwinder_ask_paths(alloc->unwinder);
	return 0;
}

static void fork_child(struct htally *tally)
{
	struct htally_alloc *alloc = &tally->alloc;

	/* The threads that held the other buffers are gone. */
	for (uint32_t i = 0; i < HTALLY_STACK_BUFFERS; i++)
		if (alloc->buffers[i].holder &&
		    !htally_token_mine(&alloc->buffers[i]))
			htally_token_release(&alloc->buffers[i]);
	if (!htally_region_writable(&tally->region))
		return;
	/* With one seed, every child would sample the same points. */
	alloc->seed = htally_mix(alloc->seed ^ (uint64_t)getpid());
	alloc->forks++;
	if (alloc->unwinder)
		htally_unwinder_fork_child(alloc->unwinder);
	htally_profile_fork_child(&tally->profile);
	if (tally->profile.kept)
		htally_watch_fork_child(tally);
}

static void tear_down(struct htally *tally)
{
	struct htally_alloc *alloc = &tally->alloc;

	htally_unwinder_free(alloc->unwinder);
	htally_vm_unmap(alloc->own_modules, MODULES_SIZE);
	htally_watch_exit(&alloc->watch);
	htally_profile_exit(&tally->profile);
	htally_vm_unmap(alloc->frames, frames_size(alloc));
}

/* A host that samples must set a thread up, below, and so links this. */
__exported const struct htally_part htally_alloc_part = {
	.needs = &htally_strings_part,
	.plan = plan,
	.set_up = set_up,
	.fork_child = fork_child,
	.tear_down = tear_down,
};

void htally_thread_init_bare(struct htally_thread *thread, struct htally *tally)
{
	*thread = (struct htally_thread){ .tally = tally };
	htally_thread_seed(thread);
}

int htally_thread_init(struct htally_thread *thread, struct htally *tally)
{
	const int saved = errno;
	pthread_attr_t attr;
	stack_t signal_stack;
	size_t size;
	void *low;
	int ret;

	htally_thread_init_bare(thread, tally);
	if (!tally->alloc.frames)
		return tally->region.off ? 0 : -ENOTSUP;
	/* The host may be the allocator that libc is about to call. */
	thread->busy = 1;
	ret = pthread_getattr_np(pthread_self(), &attr);
	if (!ret) {
		ret = pthread_attr_getstack(&attr, &low, &size);
		pthread_attr_destroy(&attr);
	}
	if (!ret)
		htally_thread_set_stack(thread, low, size);
	if (!sigaltstack(NULL, &signal_stack) &&
	    !(signal_stack.ss_flags & SS_DISABLE)) {
		thread->signal_low = (uintptr_t)signal_stack.ss_sp;
		thread->signal_high = thread->signal_low + signal_stack.ss_size;
	}
	thread->busy = 0;
	errno = saved;
	return -ret;
}

int htally_alloc_callback_add(struct htally *tally, enum htally_stream stream,
			      htally_alloc_fn *fn, void *arg,
			      struct htally_alloc_callback **out)
{
	int ret = -ENOSPC;

	if (!tally || !fn || (uint32_t)stream >= HTALLY_STREAMS)
		return -EINVAL;
	if (tally->region.off) {
		if (out)
			*out = tally->alloc.callbacks;
		return 0;
	}
	if (!tally->alloc.frames)
		return -ENOTSUP;
	htally_lock(tally->region.process);
	for (uint32_t i = 0; ret && i < HTALLY_ALLOC_CALLBACKS; i++) {
		struct htally_alloc_callback *slot = &tally->alloc.callbacks[i];

		if (slot->owner)
			continue;
		slot->owner = tally;
		slot->arg = arg;
		store_relaxed(&slot->stream, stream);
		if (out)
			*out = slot;
		/*
		 * [alloc-callback] Pairs with run_callbacks(). Without it that
		 * could call the new function with the slot's last argument.
		 * arm64: STLR.
		 */
		store_seq(&slot->fn, fn);
		ret = 0;
	}
	htally_unlock(tally->region.process);
	return ret;
}

int htally_alloc_callback_remove(struct htally_alloc_callback *callback)
{
	const struct htally_token *buffers;
	struct htally *tally;

	/* The handles of htally_off() have no owner. */
	if (!callback || !callback->owner)
		return 0;
	tally = callback->owner;
	buffers = tally->alloc.buffers;
	for (uint32_t i = 0; i < HTALLY_STACK_BUFFERS; i++)
		if (htally_token_mine(&buffers[i]))
			return -EDEADLK;
	/*
	 * [token] Pairs with run_callbacks(). A thread that takes a buffer
	 * after the wait for it sees this; otherwise it could call what we have
	 * just let go. arm64: STLR.
	 */
	store_seq(&callback->fn, NULL);
	for (uint32_t i = 0; i < HTALLY_STACK_BUFFERS; i++)
		if (htally_token_wait(tally->region.process, &buffers[i],
				      callback, true) == HTALLY_WAIT_CIRCLE)
			return -EDEADLK;
	htally_lock(tally->region.process);
	callback->owner = NULL;
	htally_unlock(tally->region.process);
	return 0;
}
