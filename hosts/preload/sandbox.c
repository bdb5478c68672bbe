// SPDX-License-Identifier: MIT
/*
 * Living under the program's seccomp filter, which was written without our
 * system calls in mind. Before one is installed we work out which of those it
 * would punish, and from then on the libc functions that make them fail for us,
 * without reaching the kernel. The set is handed on through exec.
 *
 * A filter counts for the whole process, and also if the kernel then refuses it.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <heaptally/recording.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hosts/preload/filter.h"
#include "hosts/preload/module.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define NUMBERS 3

/* The modes of PR_SET_SECCOMP. The operations of seccomp() are each one less. */
enum {
	MODE_STRICT = 1,
	MODE_FILTER
};

/* Newer machines have only the second form, and libc may use either. */
#ifdef __x86_64__
#define EITHER(old, new) SYS_##old, SYS_##new
#define FIRST(old, new) SYS_##old
#else
#define EITHER(old, new) SYS_##new, SYS_##new
#define FIRST(old, new) SYS_##new
#endif

/* A function, its system call, and any others that must be allowed with that. */
struct call {
	const char *name;
	bool vital; /* no preload can start without it */
	unsigned int count;
	long numbers[NUMBERS];
};

#define ROW(name, vital, ...)                                                  \
	{                                                                      \
#name, vital, COUNT(((long[]){ __VA_ARGS__ })),                \
		{                                                              \
			__VA_ARGS__                                            \
		}                                                              \
	}
#define VITAL(name, ...) ROW(name, true, __VA_ARGS__)
#define CALL(name, ...) ROW(name, false, __VA_ARGS__)

/* A preload's every system call. tests/tools/run/sandbox.sh looks for others. */
static const struct call calls[] = {
	VITAL(close, SYS_close),
	VITAL(futex, SYS_futex),
	VITAL(getpid, SYS_getpid),
	VITAL(getrandom, SYS_getrandom), /* as malloc() starts */
	VITAL(getrlimit, SYS_prlimit64),
	VITAL(mmap, SYS_mmap, SYS_munmap),
	VITAL(mprotect, SYS_mprotect),
	VITAL(munmap, SYS_munmap),
	VITAL(open, SYS_openat, SYS_read, SYS_close),
	VITAL(openat, SYS_openat, SYS_read, SYS_close),
	VITAL(read, SYS_read),
	CALL(access, FIRST(access, faccessat)),
	CALL(chmod, FIRST(chmod, fchmodat)),
	CALL(fchmod, SYS_fchmod),
	CALL(fchown, SYS_fchown),
	CALL(fcntl, SYS_fcntl),
	CALL(fstat, SYS_newfstatat, SYS_fstat),
	CALL(fstatat, SYS_newfstatat),
	CALL(fstatfs, SYS_fstatfs),
	CALL(ftruncate, SYS_ftruncate),
	CALL(getcwd, SYS_getcwd),
	CALL(getegid, SYS_getegid),
	CALL(geteuid, SYS_geteuid),
	CALL(getgid, SYS_getgid),
	CALL(gettid, SYS_gettid),
	CALL(getuid, SYS_getuid),
	CALL(getxattr, SYS_getxattr),
	CALL(ioctl, SYS_ioctl),
	CALL(kill, SYS_kill),
	CALL(linkat, SYS_linkat),
	CALL(lstat, EITHER(lstat, newfstatat)),
	CALL(madvise, SYS_madvise),
	CALL(mincore, SYS_mincore),
	CALL(mkdir, FIRST(mkdir, mkdirat)),
	CALL(mknod, EITHER(mknod, mknodat)),
	CALL(mlock2, SYS_mlock2, SYS_munlock),
	CALL(mremap, SYS_mremap),
	CALL(nanosleep, SYS_clock_nanosleep, SYS_nanosleep),
	CALL(posix_fallocate, SYS_fallocate),
	CALL(pread, SYS_pread64),
	CALL(process_vm_readv, SYS_process_vm_readv),
	CALL(pthread_sigmask, SYS_rt_sigprocmask),
	CALL(pwrite, SYS_pwrite64),
	CALL(readlink, FIRST(readlink, readlinkat)),
	CALL(rename, FIRST(rename, renameat)),
	CALL(renameat, SYS_renameat),
	CALL(renameat2, SYS_renameat2),
	CALL(sched_yield, SYS_sched_yield),
	CALL(shmctl, SYS_shmctl),
	CALL(sigaltstack, SYS_sigaltstack),
	CALL(sigtimedwait, SYS_rt_sigtimedwait),
	CALL(socket, SYS_socket, SYS_close),
	CALL(bind, SYS_bind),
	CALL(connect, SYS_connect),
	CALL(setsockopt, SYS_setsockopt),
	CALL(send, SYS_sendto, SYS_recvmsg),
	CALL(stat, EITHER(stat, newfstatat)),
	CALL(statfs, SYS_statfs),
	CALL(unlink, FIRST(unlink, unlinkat)),
	CALL(unlinkat, SYS_unlinkat),
	CALL(write, SYS_write),
};

_Static_assert(COUNT(calls) <= 64, "each has a bit in launch.forbidden");

static preload_syscall_fn *libc_syscall;
static int (*libc_gettime)(clockid_t id, struct timespec *now);
static pid_t last_pid;
static bool strict;

static uint64_t forbidden(void)
{
	/* Relaxed: another thread's filter binds us only after a system call. */
	return __atomic_load_n(&preload_launch.forbidden, __ATOMIC_RELAXED);
}

bool preload_may_call(long number)
{
	uint64_t left = forbidden();

	for (; left; left &= left - 1) {
		const size_t i = (size_t)__builtin_ctzll(left);

		if (i < COUNT(calls) && calls[i].numbers[0] == number)
			return false;
	}
	return true;
}

bool preload_may_start(void)
{
	for (size_t i = 0; i < COUNT(calls); i++)
		if (calls[i].vital && forbidden() >> i & 1)
			return false;
	return true;
}

static long fail(void)
{
	errno = EPERM;
	return -1;
}

static void *fail_with_null(void)
{
	errno = EPERM;
	return NULL;
}

static int return_error(void)
{
	return EPERM;
}

static pid_t known_pid(void)
{
	return last_pid;
}

/* Strict mode turns off the cycle counter, which the exact clocks read. */
static int coarse_gettime(clockid_t id, struct timespec *now)
{
	return libc_gettime(id == CLOCK_REALTIME ? CLOCK_REALTIME_COARSE :
						   CLOCK_MONOTONIC_COARSE,
			    now);
}

static void *stand_in_for(const char *name)
{
	if (module_same_name(name, "getpid"))
		return known_pid;
	if (import_is(name, "getcwd"))
		return fail_with_null;
	if (import_is(name, "posix_fallocate") ||
	    module_same_name(name, "pthread_sigmask"))
		return return_error;
	return fail;
}

static void *withhold(const char *name, void *bound, const void *arg)
{
	const uint64_t *set = arg;

	if (strict && module_same_name(name, "clock_gettime") &&
	    bound != coarse_gettime) {
		libc_gettime = bound;
		return coarse_gettime;
	}
	for (size_t i = 0; i < COUNT(calls); i++)
		if (*set >> i & 1 && import_is(name, calls[i].name))
			return stand_in_for(name);
	return bound;
}

static bool is_harmful(const struct filter *filter, long number)
{
	const bool maps = number == SYS_mmap || number == SYS_mprotect;
	/* For these, a failure that we did not expect does harm too. */
	const bool counted_on = number == SYS_close || number == SYS_getpid ||
				number == SYS_munmap || number == SYS_madvise ||
				number == SYS_mprotect;

	if (!filter)
		return number != SYS_read && number != SYS_write;
	return filter_judge(filter, number,
			    maps ? PROT_READ | PROT_WRITE : -1) >=
	       (counted_on ? VERDICT_FAILS : VERDICT_HARMS);
}

/* With no @filter, for strict mode. */
static void expect(const struct filter *filter)
{
	const int saved = errno;
	uint64_t set = 0;

	for (size_t i = 0; i < COUNT(calls); i++)
		for (size_t n = 0; n < calls[i].count; n++)
			if (is_harmful(filter, calls[i].numbers[n]))
				set |= UINT64_C(1) << i;
	/* Another filter may follow this one. */
	if (is_harmful(filter, SYS_mprotect))
		imports_keep_open();
	if (preload_tally && is_harmful(filter, SYS_madvise))
		htally_reserve(preload_tally, HTALLY_RESERVE_ALL, 0);
	if (set & ~forbidden() || !filter) {
		last_pid = getpid();
		strict |= !filter;
		__atomic_or_fetch(&preload_launch.forbidden, set,
				  __ATOMIC_RELAXED);
		imports_replace(withhold, &set);
	}
	errno = saved;
}

/* Libraries learn what the kernel can do by calls with bad flags or no filter. */
void preload_sandbox_watch(long number, long a, long b, long c)
{
	const bool by_prctl = number == SYS_prctl && (int)a == PR_SET_SECCOMP;
	const int mode = by_prctl ? (int)b : (int)a + 1;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const struct filter *filter = (const struct filter *)c;

	if (!by_prctl && number != SYS_seccomp)
		return;
	preload_bind();
	if (mode == MODE_FILTER && filter && filter->length && filter->steps)
		expect(filter);
	else if (mode == MODE_STRICT && (by_prctl || (!(int)b && !c)))
		expect(NULL);
}

void preload_sandbox_inherit(void)
{
	const uint64_t set = forbidden();

	if (set)
		imports_replace(withhold, &set);
}

static long own_syscall(long number, long a, long b, long c, long d, long e,
			long f)
{
	if (!preload_may_call(number))
		return fail();
	return libc_syscall(number, a, b, c, d, e, f);
}

void *preload_sandbox_import(const char *name, void *bound)
{
	/* It only stands in for /sys, and many filters lack it. */
	if (module_same_name(name, "sched_getaffinity"))
		return fail;
	if (!module_same_name(name, "syscall"))
		return bound;
	libc_syscall = imports_past_us(name);
	return own_syscall;
}
