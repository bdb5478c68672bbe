// SPDX-License-Identifier: MIT
/*
 * The calls by which a program sets limits on its whole process, and so on us.
 * They are often made through dlsym() on libc's handle, as Python's ctypes does,
 * so libc's own entries for them lead here too.
 */
#include "hosts/preload/internal.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "hosts/preload/module.h"

enum {
	MLOCKALL,
	PRCTL,
	SYSCALL,
	WRAPPED
};

static const char *const names[WRAPPED] = { "mlockall", "prctl", "syscall" };
static void *nexts[WRAPPED];

/* An allocator may make a system call as it starts, before we have. */
static void *next(int which)
{
	void *found = __atomic_load_n(&nexts[which], __ATOMIC_RELAXED);

	if (found)
		return found;
	found = module_next(names[which]);
	__atomic_store_n(&nexts[which], found, __ATOMIC_RELAXED);
	return found;
}

static void take_places(void)
{
	struct module glibc, us;

	module_find(&us, MODULE_US, NULL);
	if (!module_find(&glibc, MODULE_GLIBC, NULL) ||
	    !module_unprotect(&glibc, glibc.symbols))
		return;
	/* Another library's wrapper would find ours as the next, and loop. */
	for (int i = 0; i < WRAPPED; i++)
		if (module_holds(&glibc, next(i)))
			module_redefine(&glibc, module_symbol(&glibc, names[i]),
					module_function(&us, names[i]));
	module_protect(&glibc, glibc.symbols);
}

static void *choose_import(const char *name, void *bound)
{
	return preload_mappings_import(name,
				       preload_sandbox_import(name, bound));
}

void preload_bind(void)
{
	static bool done;

	if (done)
		return;
	done = true;
	imports_bind(choose_import);
	if (!module_came_late())
		take_places();
}

PRELOAD_EXPORT int mlockall(int flags)
{
	preload_bind();
	return preload_lock_all(flags, next(MLOCKALL));
}

/* Like libc's own, it passes four arguments on, however many there are. */
PRELOAD_EXPORT int prctl(int option, ...)
{
	__typeof__(prctl) *real = next(PRCTL);
	long args[4];
	va_list list;
	int ret;

	va_start(list, option);
	for (int i = 0; i < 4; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	preload_sandbox_watch(SYS_prctl, option, args[0], args[1]);
	ret = real(option, args[0], args[1], args[2], args[3]);
	if (option == PR_SET_NAME && !ret)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		preload_names_note((const char *)args[0]);
	return ret;
}

PRELOAD_EXPORT preload_syscall_fn wrapped_syscall __asm__("syscall");

/* It must leave no frame, for the call may be a clone() onto another stack. */
PRELOAD_JUMPS long wrapped_syscall(long number, long a, long b, long c, long d,
				   long e, long f)
{
	preload_syscall_fn *real = next(SYSCALL);

	if (number == SYS_seccomp || number == SYS_prctl)
		preload_sandbox_watch(number, a, b, c);
	PRELOAD_JUMP real(number, a, b, c, d, e, f);
}
