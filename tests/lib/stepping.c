// SPDX-License-Identifier: MIT
#include "tests/lib/stepping.h"

#if defined(__x86_64__)

__asm__(".pushsection .text\n"
	".globl toggle_stepping\n"
	".type toggle_stepping, @function\n"
	"toggle_stepping: .cfi_startproc\n"
	"pushfq\n"
	".cfi_adjust_cfa_offset 8\n"
	"xorq $0x100, (%rsp)\n"
	"popfq\n"
	".cfi_adjust_cfa_offset -8\n"
	"ret\n"
	".cfi_endproc\n"
	".popsection");

#elif defined(__aarch64__)

/* arm64 has no trap flag that a program can set, so a child traces us. */
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define AT_SYSCALL (SIGTRAP | 0x80)

enum state {
	STARTING,
	WAITING,
	STEPPING,
	DONE
};

static volatile enum state *state;
static pid_t tracer;

/* Lets @thread run until it next stops, and returns why. */
static int resume(pid_t thread, enum __ptrace_request how, long signal)
{
	int status;

	if (ptrace(how, thread, NULL, signal) ||
	    waitpid(thread, &status, __WALL) < 0 || !WIFSTOPPED(status))
		_exit(0);
	return WSTOPSIG(status);
}

/* Its handlers run at full speed. */
static void deliver(pid_t thread, int signal)
{
	struct __ptrace_syscall_info call;

	for (int depth = 1; depth;) {
		signal = resume(thread, PTRACE_SYSCALL, signal);
		if (signal != AT_SYSCALL) {
			depth++;
			continue;
		}
		signal = 0;
		ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(call), &call);
		depth -= call.op == PTRACE_SYSCALL_INFO_ENTRY &&
			 call.entry.nr == SYS_rt_sigreturn;
	}
	resume(thread, PTRACE_SYSCALL, 0);
}

/* It starts @thread's steps once that waits for them. */
static void trace(pid_t thread)
{
	while (*state != WAITING)
		sched_yield();
	if (ptrace(PTRACE_SEIZE, thread, NULL, PTRACE_O_TRACESYSGOOD)) {
		*state = DONE;
		return;
	}
	resume(thread, PTRACE_INTERRUPT, 0);
	*state = STEPPING;
	for (;;) {
		const int signal = resume(thread, PTRACE_SINGLESTEP, 0);

		if (*state == DONE)
			break;
		deliver(thread, signal);
	}
	ptrace(PTRACE_DETACH, thread, NULL, NULL);
}

static __attribute__((noinline)) void start_tracer(void)
{
	const pid_t thread = gettid();

	state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	tap_require(state != MAP_FAILED);
	/* No fork handler runs, and no SIGCHLD comes. */
	tracer = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
	tap_require(tracer >= 0);
	if (!tracer) {
		trace(thread);
		_exit(0);
	}
	prctl(PR_SET_PTRACER, tracer);
	*state = WAITING;
	while (*state == WAITING)
		;
}

void toggle_stepping(void)
{
	if (state) {
		*state = DONE;
		tap_require(waitpid(tracer, NULL, __WALL) == tracer);
		munmap((void *)state, sizeof(*state));
		state = NULL;
		/* Without these, a step would undo each attempt at an atomic add. */
	} else if (getauxval(AT_HWCAP) & HWCAP_ATOMICS) {
		start_tracer();
	}
}

#endif
