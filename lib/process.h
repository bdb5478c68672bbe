/* SPDX-License-Identifier: MIT */
/*
 * What the instances in a process share. Each copy of the archive has its own,
 * and an instance points to that of the copy that made it. So a plug-in that is
 * handed an instance takes the same mutex as the program does.
 */
#ifndef HTALLY_LIB_PROCESS_H
#define HTALLY_LIB_PROCESS_H

#include <pthread.h>

#include "lib/compiler.h"

struct htally_waiter;

struct htally_process {
	pthread_mutex_t mutex;
	/* Under the mutex: the threads that wait in a call. */
	struct htally_waiter *waiters;
	bool forked; /* this process is a child of fork() */
};

extern struct htally_process htally_own_process;

/*
 * The one mutex, for set-up and registration. Nothing is called under it that
 * could take a host's lock, and it is not held across fork(), where it would
 * invert with the host's own handlers. So a child may find any update half
 * done, and what it guards must be usable after each single store.
 */
void htally_lock(struct htally_process *process) __acquires(htally_mutex);
void htally_unlock(struct htally_process *process) __releases(htally_mutex);

/* For the child's fork handler. */
void htally_process_fork_child(void);

/* Never 0. This reads the thread pointer, and no TLS variable. */
static inline uintptr_t htally_thread_id(void)
{
	return (uintptr_t)pthread_self();
}

#endif
