// SPDX-License-Identifier: MIT
/*
 * A stack of our own. A new recording needs some 10 KiB, and the program may
 * fork with less to spare, as a crash handler does on its signal stack.
 */
#include "hosts/preload/internal.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#ifdef __GLIBC__
#include <ucontext.h>

#define STACK_BYTES (128 << 10)

struct aside {
	char stack[STACK_BYTES];
	ucontext_t there, back;
};

static void switch_to(void (*fn)(void))
{
	struct aside *const aside =
		mmap(NULL, sizeof(*aside), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (aside == MAP_FAILED) {
		fn();
		return;
	}
	getcontext(&aside->there);
	aside->there.uc_link = &aside->back;
	aside->there.uc_stack.ss_sp = aside->stack;
	aside->there.uc_stack.ss_size = STACK_BYTES;
	makecontext(&aside->there, fn, 0);
	swapcontext(&aside->back, &aside->there);
	munmap(aside, sizeof(*aside));
}

#else

/* musl has no way to switch. */
static void switch_to(void (*fn)(void))
{
	fn();
}

#endif

/* While we are away, the kernel would take the signal stack to be free. */
void preload_call_aside(void (*fn)(void))
{
	sigset_t all, before;

	sigfillset(&all);
	if (pthread_sigmask(SIG_SETMASK, &all, &before)) {
		fn();
		return;
	}
	switch_to(fn);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
