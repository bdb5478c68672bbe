// SPDX-License-Identifier: MIT
/* forks CASE: starts children from an awkward place, and fails if one does. */
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define SHELLS 25
#define LITTLE 4096
#define GUARD (1 << 16)
#define STACK (1 << 18)

static volatile sig_atomic_t is_child, left, failed, depth;
static char *program, *stack_end;
static sem_t listing;
static pid_t slow_child;

static int reap(void)
{
	int status;

	return wait(&status) < 0 || status;
}

static int stay(struct dl_phdr_info *info, size_t size, void *arg)
{
	(void)info, (void)size, (void)arg;
	sem_post(&listing);
	return pause();
}

static void *list(void *arg)
{
	dl_iterate_phdr(stay, NULL);
	return arg;
}

static void end_slow_child(int number)
{
	(void)number;
	kill(slow_child, SIGKILL);
}

static int fork_while_listing(void)
{
	pthread_t thread;

	sem_init(&listing, 0, 0);
	pthread_create(&thread, NULL, list, NULL);
	sem_wait(&listing);
	slow_child = fork();
	if (!slow_child)
		_exit(0);
	signal(SIGALRM, end_slow_child);
	alarm(50);
	_exit(reap());
}

static void on_timer(int number)
{
	(void)number;
	if (!fork()) {
		if (depth > 1 && fork())
			_exit(reap());
		is_child = 1;
		return;
	}
	failed |= reap();
	if (--left)
		setitimer(ITIMER_REAL,
			  &(struct itimerval){ .it_value.tv_usec = 200 }, NULL);
}

static int fork_in_handler(int rounds, int forks)
{
	left = rounds;
	depth = forks;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_timer }, NULL);
	raise(SIGALRM);
	for (unsigned int i = 0; left && !is_child; i++)
		free(malloc(i % 8 ? 100 : 60000));
	free(malloc(1 << 20));
	return failed;
}

static char *guarded_stack(void)
{
	char *low = mmap(NULL, GUARD + STACK, PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(low + GUARD, STACK, PROT_READ | PROT_WRITE);
	return low + GUARD;
}

static void fork_near_end(int number)
{
	const size_t room = (size_t)((char *)&number - stack_end);
	volatile char used[room - LITTLE];

	used[0] = 0;
	if (!fork())
		_exit(used[0]);
	failed = reap();
}

static int fork_on_signal_stack(void)
{
	const struct sigaction action = { .sa_handler = fork_near_end,
					  .sa_flags = SA_ONSTACK };

	stack_end = guarded_stack();
	sigaltstack(&(stack_t){ .ss_sp = stack_end, .ss_size = STACK }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	return failed;
}

static int exec_self(void *arg)
{
	return execl(program, program, "nothing", arg);
}

static int exec_on_small_stack(void)
{
	/* Following an exec takes a pointer for each variable. */
	*environ = NULL;
	clone(exec_self, guarded_stack() + LITTLE,
	      CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
	return reap();
}

static void *run_shells(void *arg)
{
	for (int i = 0; i < SHELLS; i++)
		/* NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe) */
		if (system(":"))
			failed = 1;
	return arg;
}

static int run_shells_at_once(void)
{
	pthread_t threads[THREADS];

	*environ = NULL;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, run_shells, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return failed || *environ;
}

static long pages_mapped(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128];

	if (!file || !fgets(line, sizeof(line), file) || fclose(file))
		_exit(1);
	return strtol(line, NULL, 10);
}

static int fork_in_line(void)
{
	long early = 0;
	sigset_t all;

	/* As if in a handler, where each child keeps its parent's tables. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	for (int i = 0; i < 20; i++) {
		if (fork())
			return reap();
		if (i == 4)
			early = pages_mapped();
	}
	return pages_mapped() > early + 256;
}

int main(int argc, char **argv)
{
	const char *name = argv[argc - 1];

	program = *argv;
	if (!strcmp(name, "list"))
		return fork_while_listing();
	if (!strcmp(name, "handler"))
		return fork_in_handler(300, 1);
	if (!strcmp(name, "twice"))
		return fork_in_handler(100, 2);
	if (!strcmp(name, "little"))
		return fork_on_signal_stack();
	if (!strcmp(name, "clone"))
		return exec_on_small_stack();
	if (!strcmp(name, "shells"))
		return run_shells_at_once();
	if (!strcmp(name, "chain"))
		return fork_in_line();
	return 0;
}
