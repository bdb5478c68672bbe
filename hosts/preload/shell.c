// SPDX-License-Identifier: MIT
/*
 * system() and popen() start a shell with environ, by calls that can't be
 * wrapped. So if that is not fit for a child, as after clearenv(), a copy that
 * is stands in for it until the last such call has ended.
 */
#include "hosts/preload/internal.h"

#include <dlfcn.h>
#include <heaptally/recording.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHELL "/bin/sh"

static __typeof__(system) *next_system;
static __typeof__(popen) *next_popen;

/* It guards what follows, and is not held while a shell starts or runs. */
static pthread_mutex_t lock;
static unsigned int users; /* calls that count on the copy */
/* Never unmapped, since another thread's getenv() may be reading it. */
static void *room;
static size_t room_size;
static char **original;
static uintptr_t digest;

/* So that a signal handler's call fails to take it, and does not hang. */
static void make_lock(void)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&lock, &attr);
}

static void __attribute__((constructor)) resolve(void)
{
	if (next_popen)
		return;
	make_lock();
	pthread_atfork(NULL, NULL, make_lock);
	next_system = dlsym(RTLD_NEXT, "system");
	next_popen = dlsym(RTLD_NEXT, "popen");
}

static bool loads_us(void)
{
	const char *preloads = launch_getenv(environ, LAUNCH_PRELOAD);

	return preloads && strstr(preloads, preload_launch.preload);
}

static bool is_fit(const struct preload_plan *plan)
{
	if (!plan->loads)
		return !loads_us();
	/* The state there is older than any filter of the program's. */
	return loads_us() && !preload_launch.forbidden &&
	       launch_getenv(environ, LAUNCH_STATE) &&
	       launch_getenv(environ, LAUNCH_OPTIONS) &&
	       launch_getenv(environ, LAUNCH_RECORD);
}

static uintptr_t digest_of(char *const *env)
{
	uintptr_t sum = 0;

	while (env && *env)
		sum = sum * 31 + (uintptr_t)*env++;
	return sum;
}

static bool make_room(size_t size)
{
	void *more;

	if (size <= room_size)
		return true;
	more = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (more == MAP_FAILED)
		return false;
	room = more;
	room_size = 2 * size;
	return true;
}

/* Returns whether the caller counts on a copy. */
static bool stand_in_locked(void)
{
	struct preload_plan plan;

	if (users && environ == room)
		return true;
	plan = preload_plan(SHELL, environ, false);
	if (!plan.size || is_fit(&plan))
		return false;
	/* The program has replaced a copy that other calls may still read. */
	if (users)
		room_size = 0;
	if (!make_room(plan.size))
		return false;
	original = environ;
	environ = preload_plan_apply(&plan, original, room);
	digest = digest_of(environ);
	return true;
}

static bool stand_in(void)
{
	bool stood_in = false;
	int cancel;

	resolve();
	htally_note_deed(preload_tally, HTALLY_DEED_CHILD, 0);
	if (!preload_launch.children)
		return false;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (!pthread_mutex_lock(&lock)) {
		stood_in = stand_in_locked();
		users += stood_in;
		pthread_mutex_unlock(&lock);
	}
	pthread_setcancelstate(cancel, NULL);
	return stood_in;
}

/* What another thread has set meanwhile must stay, and so must the room. */
static void restore_locked(void)
{
	if (environ == room && digest_of(environ) == digest)
		environ = original;
	else
		room_size = 0;
}

static void step_down(void)
{
	pthread_mutex_lock(&lock);
	if (!--users)
		restore_locked();
	pthread_mutex_unlock(&lock);
}

PRELOAD_EXPORT int system(const char *command)
{
	const bool stood_in = stand_in();
	const int status = next_system(command);

	if (stood_in)
		step_down();
	return status;
}

PRELOAD_EXPORT FILE *popen(const char *command, const char *mode)
{
	const bool stood_in = stand_in();
	FILE *stream = next_popen(command, mode);

	if (stood_in)
		step_down();
	return stream;
}
