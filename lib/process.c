// SPDX-License-Identifier: MIT
#include "lib/process.h"

struct htally_process htally_own_process = {
	.mutex = PTHREAD_MUTEX_INITIALIZER
};

void htally_lock(struct htally_process *process) __acquires(htally_mutex)
{
	pthread_mutex_lock(&process->mutex);
	__acquire(htally_mutex);
}

void htally_unlock(struct htally_process *process) __releases(htally_mutex)
{
	__release(htally_mutex);
	pthread_mutex_unlock(&process->mutex);
}

/* A thread that held the mutex, or waited, is gone. */
void htally_process_fork_child(void)
{
	pthread_mutex_init(&htally_own_process.mutex, NULL);
	htally_own_process.waiters = NULL;
	htally_own_process.forked = true;
}
