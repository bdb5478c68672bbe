// SPDX-License-Identifier: MIT
/*
 * system() and popen() start a shell with environ, by calls that can't be
 * wrapped. So if that is not fit for a child, as after clearenv(), a copy that
 * is stands in for it during the call.
 */
#include "hosts/preload/internal.h"

#include <dlfcn.h>
#include <heaptally/recording.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHELL "/bin/sh"

static __typeof__(system) *next_system;
static __typeof__(popen) *next_popen;

/* Whoever sets this owns what follows. Others go ahead with what is there. */
static bool busy;
/* Never unmapped, since another thread's getenv() may be reading it. */
static void *room;
static size_t room_size;
static char **original;
static uintptr_t digest;

static void __attribute__((constructor)) resolve(void)
{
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

static bool stand_in(void)
{
	struct preload_plan plan;

	if (!next_popen)
		resolve();
	htally_note_deed(preload_tally, HTALLY_DEED_CHILD, 0);
	if (!preload_launch.children)
		return false;
	plan = preload_plan(SHELL, environ, false);
	/* [stand-in] Pairs with the releases, or we could reuse a room given up. */
	if (!plan.size || is_fit(&plan) ||
	    __atomic_test_and_set(&busy, __ATOMIC_ACQUIRE))
		return false;
	if (!make_room(plan.size)) {
		/* [stand-in] Pairs with the acquire above. */
		__atomic_clear(&busy, __ATOMIC_RELEASE);
		return false;
	}
	original = environ;
	environ = preload_plan_apply(&plan, original, room);
	digest = digest_of(environ);
	return true;
}

/* What another thread has set meanwhile must stay, and so must the room. */
static void step_down(void)
{
	if (environ == room && digest_of(environ) == digest)
		environ = original;
	else
		room_size = 0;
	/* [stand-in] Pairs with stand_in(), which must see the room's state. */
	__atomic_clear(&busy, __ATOMIC_RELEASE);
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
