// SPDX-License-Identifier: MIT
/*
 * Each thread's own counters. A thread asks for a row only once it has counted
 * for a while, so that the rows go to busy threads. That also passes over the
 * few frees that libc makes after a thread's destructors, which would take a
 * row and never give it back.
 */
#include "hosts/preload/internal.h"

#include <pthread.h>

#define COUNTS_BEFORE_ASKING 1024
/* For a later key, glibc's pthread_setspecific() may allocate. */
#define FIRST_KEYS 32

_Thread_local struct htally_local preload_local;

static _Thread_local uint32_t counts;
static _Thread_local bool ending;

static pthread_key_t key;
static bool has_key;

static void at_thread_exit(void *local)
{
	ending = true;
	htally_local_release(local);
}

void preload_locals_start(void)
{
	has_key = !pthread_key_create(&key, at_thread_exit) && key < FIRST_KEYS;
}

void preload_locals_leave(void)
{
	htally_local_release(&preload_local);
}

void preload_local_missed(void)
{
	if (++counts % COUNTS_BEFORE_ASKING || ending || !has_key ||
	    !preload_tally)
		return;
	if (!pthread_setspecific(key, &preload_local))
		htally_local_init(&preload_local, preload_latest);
}
