// SPDX-License-Identifier: MIT
/* Walks that start in a signal handler, against libgcc. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/stepping.h"
#include "tests/lib/unwind/rig.h"
#include "tests/lib/unwind/shapes.h"

#if defined(HAS_TABLES) && !defined(SANITIZED)

#define SIGNAL_STACK_SIZE (1 << 20)
#define HAS_RESTORER 0x04000000 /* the kernel's SA_RESTORER */

/*
 * On arm64 the PLT and the vDSO have no tables, so libgcc stops there too. Those of
 * the dynamic linker's trampoline are wrong at its last instruction, and crash it.
 */
#ifdef __aarch64__
#define ALL_DESCRIBED false
#else
#define ALL_DESCRIBED true
#endif

#ifdef SLOW_MACHINE
#define STEPPED_CALLS 12
#else
#define STEPPED_CALLS 80
#endif

static struct rig_walk walk, failed;
static unsigned long steps, wrong, undescribed;

static void handle(int signal, void (*fn)(int), int flags)
{
	const struct sigaction action = { .sa_handler = fn, .sa_flags = flags };

	tap_require(!sigaction(signal, &action, NULL));
}

static void descend(unsigned int calls, void (*leaf)(void *), void *arg)
{
	struct route route = { rng_new(calls), calls, true, leaf, arg, false };

	shapes_run(&route);
}

static void send(void *signal)
{
	raise(*(int *)signal);
}

/* Deep enough to cross pages. */
static void compare_below(int signal)
{
	(void)signal;
	descend(60, rig_compare, &walk);
}

static void interrupt_again(int signal)
{
	(void)signal;
	descend(5, send, &(int){ SIGUSR1 });
}

static void interrupt(int signal)
{
	walk.agreed = 0;
	descend(30, send, &signal);
}

static void check_own_stack(void)
{
	rig_prepare(&walk, HTALLY_BY_TABLES);
	handle(SIGUSR1, compare_below, 0);
	handle(SIGUSR2, interrupt_again, 0);
	interrupt(SIGUSR1);
	rig_check(&walk, "through a signal frame");
	interrupt(SIGUSR2);
	rig_check(&walk, "through two");
}

static void use_stack(void *low, size_t size)
{
	const stack_t stack = { low, size ? 0 : SS_DISABLE, size };

	tap_require(!sigaltstack(&stack, NULL));
	rig_prepare(&walk, HTALLY_BY_TABLES);
	walk.request.signal_low = (uintptr_t)low;
	walk.request.signal_high = (uintptr_t)low + size;
}

static void check_signal_stack(void)
{
	char *mapped = mmap(NULL, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char within[SIGNAL_STACK_SIZE];

	tap_require(mapped != MAP_FAILED);
	handle(SIGUSR1, compare_below, SA_ONSTACK);
	handle(SIGUSR2, interrupt_again, SA_ONSTACK);
	use_stack(mapped, SIGNAL_STACK_SIZE);
	interrupt(SIGUSR2);
	rig_check(&walk, "from a signal stack");

	walk.request.signal_low = walk.request.signal_high = 0;
	interrupt(SIGUSR1);
	tap_ok(walk.trace.cut && walk.agreed && walk.agreed == walk.trace.depth,
	       "from one with unknown bounds, it is cut, and true so far");
#ifdef EMULATED
	tap_skip("valgrind reports each probe");
#else
	walk.request.probe = true;
	interrupt(SIGUSR1);
	rig_check(&walk, "or whole, given leave to probe");
#endif

	use_stack(within, sizeof(within));
	interrupt(SIGUSR1);
	rig_check(&walk, "from one that lies above the interrupted frames");
	use_stack(NULL, 0);
	munmap(mapped, SIGNAL_STACK_SIZE);
}

void bare_restorer(void);
__asm__(".pushsection .text\n"
	"nop\n"
#ifdef __x86_64__
	"bare_restorer: movq $15, %rax\n"
	"syscall\n"
#else
	"bare_restorer: mov x8, #139\n"
	"svc #0\n"
#endif
	".popsection");

/* As a runtime that goes past libc installs a handler. */
static void check_bare_restorer(void)
{
	const struct {
		void (*handler)(int);
		unsigned long flags;
		void (*restorer)(void);
		uint64_t mask;
	} action = { compare_below, HAS_RESTORER, bare_restorer, 0 };

	tap_require(!syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, 8));
	rig_prepare(&walk, HTALLY_BY_TABLES);
	interrupt(SIGUSR1);
	rig_check(&walk, "through a signal frame that has no unwind data");
}

static void on_step(int signal)
{
	(void)signal;
	rig_compare(&walk);
	steps++;
	if (!ALL_DESCRIBED && walk.trace.cut &&
	    walk.agreed == walk.trace.depth && walk.agreed == walk.truth_depth)
		undescribed++;
	else if (!rig_same(&walk) && !wrong++)
		failed = walk;
}

/* A first call goes through the PLT and the dynamic linker; then the vDSO. */
static void call_out(void *unused)
{
	struct timespec now;

	(void)unused;
	/* Where steps are slow, a read of the clock would start again at each tick. */
	if (ALL_DESCRIBED)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	else
		clock_getres(CLOCK_MONOTONIC_COARSE, &now);
	rig_stay();
}

static void check_every_instruction(void)
{
	struct route route = { rng_new(1), STEPPED_CALLS, true,
			       call_out,   NULL,	  true };

	rig_prepare(&walk, HTALLY_BY_TABLES);
	if (!ALL_DESCRIBED) {
		struct route first = route;

		shapes_run(&first);
	}
	handle(SIGTRAP, on_step, 0);
	toggle_stepping();
	shapes_run(&route);
	toggle_stepping();
	if (!steps) {
		tap_skip("this machine doesn't single-step");
		return;
	}
	tap_ok(undescribed < steps / 4, "%lu instructions, %lu with no tables",
	       steps, undescribed);
	if (!tap_eq(wrong, 0, "interrupted at every instruction"))
		rig_explain(&failed);
}

int main(void)
{
	rig_start();
	check_own_stack();
	check_signal_stack();
	check_bare_restorer();
	check_every_instruction();
	return tap_done();
}

#else

int main(void)
{
	tap_skip("needs unwind tables and glibc, and no sanitizer");
	return tap_done();
}

#endif
