// SPDX-License-Identifier: MIT
/*
 * Noting forks, and the ways to end that run no destructor. Forked children
 * mostly leave by those, and would all seem to have crashed.
 */
#include "hosts/preload/internal.h"

#include <dlfcn.h>
#include <heaptally/recording.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void (*next_exit)(int);
static void (*next_quick_exit)(int);
static int (*next_daemon)(int, int);

/* After vfork(), the recording is the parent's. */
static void note_exit(int status)
{
	if (preload_finished && preload_is_self())
		htally_note_deed(preload_finished, HTALLY_DEED_EXIT, status);
	if (!preload_tally || !preload_is_self())
		return;
	preload_title_refresh(0);
	htally_note_deed(preload_tally, HTALLY_DEED_EXIT, status);
}

static void in_parent(void)
{
	htally_note_deed(preload_tally, HTALLY_DEED_CHILD, 0);
}

#ifdef __GLIBC__
static void at_exit(int status, void *arg __attribute__((unused)))
{
	note_exit(status);
}
#endif

static void __attribute__((constructor)) resolve(void)
{
	if (next_daemon)
		return;
	next_exit = dlsym(RTLD_NEXT, "_exit");
	next_quick_exit =
		preload_next("quick_exit", "GLIBC_2.10", "GLIBC_2.24");
	next_daemon = dlsym(RTLD_NEXT, "daemon");
	pthread_atfork(NULL, in_parent, NULL);
#ifdef __GLIBC__
	on_exit(at_exit, NULL);
#endif
}

static _Noreturn void leave(int status)
{
	note_exit(status);
	if (preload_tally && preload_is_self())
		preload_memory_account(true);
	if (next_exit)
		next_exit(status);
	for (;;)
		syscall(SYS_exit_group, status);
}

PRELOAD_EXPORT void _exit(int status)
{
	leave(status);
}

PRELOAD_EXPORT void _Exit(int status)
{
	leave(status);
}

PRELOAD_EXPORT void quick_exit(int status)
{
	resolve();
	note_exit(status);
	next_quick_exit(status);
	leave(status);
}

/* Its _exit() can't be wrapped. Like exec, it ends the program unless it fails. */
PRELOAD_EXPORT int daemon(int stay_in_folder, int keep_streams)
{
	int ret;

	resolve();
	htally_note_deed(preload_tally, HTALLY_DEED_EXEC, 0);
	ret = next_daemon(stay_in_folder, keep_streams);
	htally_note_deed(preload_tally, HTALLY_DEED_EXEC_FAILED, 0);
	return ret;
}
