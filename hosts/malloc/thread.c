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

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_STRIDE 32
#define MAIN_STACK_MAX (UINT64_C(1) << 30)

_Thread_local struct thread self;

static int (*next_getattr)(pthread_t, pthread_attr_t *);

void thread_resolve(void)
{
	next_getattr = dlsym(RTLD_NEXT, "pthread_getattr_np");
}

/* libc would parse /proc/self/maps. The kernel puts these bytes at the top. */
void thread_start_main(void)
{
	const uintptr_t top = getauxval(AT_RANDOM);
	struct rlimit limit;

	if (syscall(SYS_gettid) != getpid() || getrlimit(RLIMIT_STACK, &limit))
		return;
	self.stack_size = limit.rlim_cur < MAIN_STACK_MAX ? limit.rlim_cur :
							    MAIN_STACK_MAX;
	if (self.stack_size > top)
		self.stack_size = top;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	self.stack = (void *)(top - self.stack_size);
	self.asked = true;
}

static int getattr(pthread_t thread, pthread_attr_t *attr)
{
	const bool busy = self.busy;
	int err;

	self.busy = true;
	err = next_getattr(thread, attr);
	self.busy = busy;
	return err;
}

/* It allocates under the thread's lock, which find_stack() would wait for. */
PRELOAD_EXPORT int pthread_getattr_np(pthread_t thread, pthread_attr_t *attr)
{
	allocator_ready();
	return getattr(thread, attr);
}

/* At a thread's first sample, so that most short threads never ask. */
static void find_stack(void)
{
	pthread_attr_t attr;

	self.asked = true;
	if (getattr(pthread_self(), &attr))
		return;
	pthread_attr_getstack(&attr, &self.stack, &self.stack_size);
	pthread_attr_destroy(&attr);
	htally_thread_set_stack(&self.sampler, self.stack, self.stack_size);
}

static uint64_t leeway(void)
{
	return htally_alloc_leeway(&self.sampler);
}

void thread_forget(void)
{
	self.ready = false;
	(void)thread_due(leeway());
}

static void set_up(void)
{
	htally_thread_init_bare(&self.sampler, preload_tally);
	if (self.asked)
		htally_thread_set_stack(&self.sampler, self.stack,
					self.stack_size);
	self.held = 0;
	self.armed = leeway();
	self.stride = FIRST_STRIDE;
	self.ready = true;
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

static void know_stack(void)
{
	const int saved = errno;

	if (!self.asked)
		find_stack();
	errno = saved;
}

static void sample(void *block, size_t size, const void *caller,
		   uint64_t distance)
{
	size_t counted;
	const struct htally_allocation allocation = {
		.address = block,
		.size = size,
		.purpose = count_purpose(block, &counted),
		.caller = caller,
	};

	know_stack();
	preload_reserve_sample();
	htally_alloc_record_rounded(&self.sampler, &allocation, distance,
				    counted);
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
		set_up();
	know_stack();
	preload_reserve_sample();
	htally_alloc_failed(&self.sampler, &allocation);
	self.busy = false;
	/* The program may be about to abort, so the gauges are read now. */
	thread_poll(SIZE_MAX / 2);
	return NULL;
}

void *thread_offer(void *block, size_t size, const void *caller)
{
	uint64_t passed, distance = 0;

	self.offering = false;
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
		set_up();
	passed = self.armed - leeway() + size;
	htally_alloc_undo(&self.sampler, self.held);
	if (thread_due(size))
		distance = htally_alloc_pick(&self.sampler, size);
	if (distance)
		sample(block, size, caller, distance);
	preload_poll(passed);
	hold_back();
	self.busy = false;
	return block;
}
