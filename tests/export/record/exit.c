// SPDX-License-Identifier: MIT
/* exit() on one thread, while another destroys an instance. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/threads.h"

static uint64_t racing, armed, gone_or_waiting;
static uint64_t *exiting; /* shared with the parent */
static __thread bool destroying;

/* The linker sends the library's calls here. */
pid_t __wrap_getpid(void);
int __wrap_sched_yield(void);

/* The exit handler asks this once it has an instance in hand. */
pid_t __wrap_getpid(void)
{
	if (shared_get(&armed) && shared_add(exiting, 1) == 1)
		shared_await(&gone_or_waiting, 1);
	return (pid_t)syscall(SYS_getpid);
}

int __wrap_sched_yield(void)
{
	if (destroying)
		shared_set(&gone_or_waiting, 1);
	return (int)syscall(SYS_sched_yield);
}

static void *destroy(void *tally)
{
	shared_await(exiting, 1);
	destroying = true;
	htally_destroy(tally);
	shared_set(&gone_or_waiting, 1);
	return NULL;
}

/* Runs after every atexit() function, and just before the library's handler. */
static void __attribute__((destructor(102))) arm(void)
{
	shared_set(&armed, shared_get(&racing));
}

static int exit_meanwhile(void *path)
{
	pthread_detach(thread_start(destroy, record_simple(path, 1).tally));
	shared_set(&racing, 1);
	exit(0); /* NOLINT(concurrency-mt-unsafe) */
}

int main(void)
{
	char path[] = "host.htr";

	exiting = mmap(NULL, sizeof(*exiting), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	tap_require(exiting != MAP_FAILED);
	scratch_enter();
	tap_eq(child_run(exit_meanwhile, path), 0,
	       "exit() outlives an instance that is destroyed meanwhile");
	tap_ok(shared_get(exiting), "while the handler had it in hand");
	tap_eq(state_of(path), HTALLY_HOST_EXITED, "which has ended cleanly");
	return tap_done();
}
