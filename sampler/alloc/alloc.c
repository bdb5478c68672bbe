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

void htally_alloc_plan(struct htally *tally, const struct htally_opts *opts)
{
	htally_profile_plan(&tally->profile, &tally->region,
			    tally->names.capacity, opts);
	if (!tally->profile.kept)
		return;
	htally_strings_plan(&tally->strings, &tally->region,
			    opts->string_space);
	htally_region_plan(&tally->region, HTALLY_SECTION_MODULES, MODULES_SIZE,
			   HTALLY_CHILD_COPY);
}

static size_t frames_size(const struct htally_alloc *alloc)
{
	return (size_t)HTALLY_BENCHES * alloc->depth * sizeof(*alloc->frames);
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

int htally_alloc_init(struct htally *tally, const struct htally_opts *opts)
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
	if (!alloc->frames ||
	    htally_strings_init(
		    &tally->strings, &tally->region, opts->string_space,
		    &tally->stats.values[HTALLY_STAT_STRINGS_LOST]) ||
	    htally_profile_init(&tally->profile, &tally->stats, tally->filter,
				opts))
		return -ENOMEM;
	htally_budget_init(&alloc->budget, opts->budget_ppm);
	htally_set_sample_bytes(tally, HTALLY_STREAM_ALL, opts->sample_bytes);
	htally_set_sample_bytes(tally, HTALLY_STREAM_OUTLINE,
				opts->outline_bytes);
	return opts->unwind == HTALLY_UNWIND_OFF ? 0 : init_unwinder(tally);
}

void htally_alloc_exit(struct htally *tally)
{
	struct htally_alloc *alloc = &tally->alloc;

	if (alloc->unwinder)
		htally_unwinder_free(alloc->unwinder);
	htally_vm_unmap(alloc->own_modules, MODULES_SIZE);
	htally_profile_exit(&tally->profile);
	htally_strings_exit(&tally->strings);
	htally_vm_unmap(alloc->frames, frames_size(alloc));
}

void htally_alloc_release_benches(struct htally_alloc *alloc)
{
	for (uint32_t i = 0; i < HTALLY_BENCHES; i++)
		if (alloc->benches[i].holder &&
		    !htally_token_mine(&alloc->benches[i]))
			htally_token_release(&alloc->benches[i]);
}

void htally_alloc_fork_child(struct htally *tally)
{
	struct htally_alloc *alloc = &tally->alloc;

	/* Or every child would sample the same points as its siblings. */
	alloc->seed = htally_mix(alloc->seed ^ (uint64_t)getpid());
	alloc->forks++;
	if (alloc->unwinder)
		htally_unwinder_fork_child(alloc->unwinder);
	htally_profile_fork_child(&tally->profile);
	/* It may have been set since the figures were copied. */
	htally_alloc_show(tally);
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

uint32_t htally_type(struct htally *tally, const char *name)
{
	if (!htally_region_writable(&tally->region))
		return 0;
	return htally_string_add(&tally->strings, name, 0);
}

int htally_alloc_callback_add(struct htally *tally, enum htally_stream stream,
			      htally_alloc_fn *fn, void *arg,
			      struct htally_alloc_callback **out)
{
	int ret = -ENOSPC;

	if (!tally || !fn || (uint32_t)stream >= HTALLY_STREAMS)
		return -EINVAL;
	htally_lock();
	for (uint32_t i = 0; ret && i < HTALLY_ALLOC_CALLBACKS; i++) {
		struct htally_alloc_callback *slot = &tally->alloc.callbacks[i];

		if (slot->owner)
			continue;
		slot->owner = &tally->alloc;
		slot->arg = arg;
		store_relaxed(&slot->stream, stream);
		if (out)
			*out = slot;
		/* [alloc-callback] Pairs with run_callbacks(), for the rest. */
		store_seq(&slot->fn, fn);
		ret = 0;
	}
	htally_unlock();
	return ret;
}

int htally_alloc_callback_remove(struct htally_alloc_callback *callback)
{
	const struct htally_token *benches;

	if (!callback)
		return 0;
	benches = callback->owner->benches;
	for (uint32_t i = 0; i < HTALLY_BENCHES; i++)
		if (htally_token_mine(&benches[i]))
			return -EDEADLK;
	/* [token] A bench taken after its wait below sees this. */
	store_seq(&callback->fn, NULL);
	for (uint32_t i = 0; i < HTALLY_BENCHES; i++)
		htally_token_wait(&benches[i]);
	htally_lock();
	callback->owner = NULL;
	htally_unlock();
	return 0;
}
