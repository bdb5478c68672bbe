// SPDX-License-Identifier: MIT
/*
 * Where a thread's stack is, for a sample that is taken inside an allocation.
 * glibc's pthread_getattr_np() can't be asked there: it takes a lock that its
 * caller may hold, allocates, and makes a system call that sandboxes forbid.
 *
 * glibc keeps the bounds in the thread's descriptor, whose layout is no API. But
 * the main thread's has a value there that we know, which shows the place; and
 * bounds are believed only if they hold the descriptor, as a stack's block does.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#define MAIN_STACK_MAX (UINT64_C(1) << 30)
/* A walk or a poll takes less than this. */
#ifdef __aarch64__
#define TIGHT_BYTES 5120
#else
#define TIGHT_BYTES 4096
#endif

struct stack {
	uintptr_t low;
	size_t size;
};

static pthread_t main_thread;
static struct stack main_stack;

#ifdef __GLIBC__

/* The descriptor, and on arm64 the variables after it, are longer than this. */
#define WORDS_SEARCHED 240

/* The words of a descriptor, from the one at @place. */
enum {
	BLOCK,
	BLOCK_SIZE,
	GUARD_SIZE
};

extern void *libc_stack_end __asm__("__libc_stack_end");

static size_t place; /* 0 if it was not found */

static const uintptr_t *descriptor(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const uintptr_t *)pthread_self();
}

/* The main thread's block is said to reach from 0 to the end of its stack. */
static void find_place(void)
{
	const uintptr_t *words = descriptor();

	for (size_t i = 1; !place && i < WORDS_SEARCHED; i++)
		if (!words[i + BLOCK] &&
		    words[i + BLOCK_SIZE] == (uintptr_t)libc_stack_end)
			place = i;
}

static struct stack other_stack(void)
{
	const uintptr_t *words = descriptor() + place;
	const struct stack stack = { words[BLOCK] + words[GUARD_SIZE],
				     words[BLOCK_SIZE] - words[GUARD_SIZE] };

	if (!place || !words[BLOCK] || words[GUARD_SIZE] >= words[BLOCK_SIZE] ||
	    (uintptr_t)words - stack.low >= stack.size)
		return (struct stack){ 0 };
	return stack;
}

#else

static void find_place(void)
{
}

/* For any thread but the main one, musl's only copies two fields. */
static struct stack other_stack(void)
{
	pthread_attr_t attr;
	size_t size = 0;
	void *low = NULL;

	if (!pthread_getattr_np(pthread_self(), &attr))
		pthread_attr_getstack(&attr, &low, &size);
	return (struct stack){ (uintptr_t)low, size };
}

#endif

void preload_stacks_start(void)
{
	/* The kernel puts these bytes at the top. */
	const uintptr_t top = getauxval(AT_RANDOM);
	size_t size = MAIN_STACK_MAX < top ? MAIN_STACK_MAX : top;
	struct rlimit limit;

	main_thread = pthread_self();
	find_place();
	if (getrlimit(RLIMIT_STACK, &limit))
		return;
	if (limit.rlim_cur < size)
		size = limit.rlim_cur;
	main_stack = (struct stack){ top - size, size };
}

/* musl's variables and descriptor lie just above what it calls the stack. */
size_t preload_stack_block(const void **start)
{
	const uintptr_t page = getauxval(AT_PAGESZ);
	const struct stack stack = other_stack();
	const uintptr_t top = stack.low + stack.size;
	const uintptr_t handle = (uintptr_t)pthread_self();
	const uintptr_t end = top > handle ? top : handle + 1;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	*start = (const void *)(stack.low & -page);
	return stack.size ? ((end + page - 1) & -page) - (stack.low & -page) :
			    0;
}

static struct stack own_stack(void)
{
	return pthread_self() == main_thread ? main_stack : other_stack();
}

bool preload_stack_is_tight(void)
{
	const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	const struct stack stack = own_stack();
	const int saved = errno;
	stack_t other = { 0 };

	if (here - stack.low < stack.size)
		return here - stack.low < TIGHT_BYTES;
	sigaltstack(NULL, &other);
	errno = saved;
	return here - (uintptr_t)other.ss_sp < TIGHT_BYTES;
}

void preload_thread_init(struct htally_thread *thread)
{
	const struct stack stack = own_stack();

	htally_thread_init_bare(thread, preload_latest);
	if (stack.size)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		htally_thread_set_stack(thread, (void *)stack.low, stack.size);
}
