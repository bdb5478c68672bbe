// SPDX-License-Identifier: MIT
/* A program to record. It knows nothing of heaptally, and keeps its own count. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(concurrency-mt-unsafe,clang-analyzer-unix.Malloc) */

#define THREADS 4
#define SLOTS 64
#define CLASSES 21
#define MIB ((size_t)1 << 20)
#define named __attribute__((noinline))
#define expect(condition) ((condition) ? (void)0 : fail(#condition))

static struct {
	uint64_t added, removed;
} classes[CLASSES];
static uint64_t calls;
static void *shared[SLOTS];
static pthread_barrier_t ready;
static unsigned long rounds;
static void *volatile kept;
static volatile size_t huge = SIZE_MAX / 2 - 4096;

static _Noreturn void fail(const char *what)
{
	fprintf(stderr, "subject: not so: %s\n", what);
	exit(99);
}

static size_t class_of(size_t size)
{
	size_t class = 0;

	while (class < CLASSES - 1 && size > (size_t)32 << class)
		class ++;
	return class;
}

static void *born(void *block)
{
	const size_t size = malloc_usable_size(block);

	expect(block);
	__atomic_add_fetch(&classes[class_of(size)].added, size,
			   __ATOMIC_RELAXED);
	__atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
	return block;
}

static void *dying(void *block)
{
	const size_t size = block ? malloc_usable_size(block) : 0;

	__atomic_add_fetch(&classes[class_of(size)].removed, size,
			   __ATOMIC_RELAXED);
	return block;
}

static void *aligned(void *block, size_t alignment)
{
	expect((uintptr_t)block % alignment == 0);
	return block;
}

static void *replace(void *old, unsigned int how, size_t size)
{
	void *block;

	if (how == 0)
		return realloc(old, size);
	if (how == 1)
		return reallocarray(old, size, 2);
	free(old);
	switch (how) {
	case 2:
		return malloc(size);
	case 3:
		block = calloc(size, 3);
		expect(block && !((char *)block)[3 * size - 1]);
		return block;
	case 4:
		return aligned(memalign(256, size), 256);
	case 5:
		return aligned(aligned_alloc(64, 64 * (size / 64 + 1)), 64);
	case 6:
		expect(!posix_memalign(&block, 128, size));
		return aligned(block, 128);
	case 7:
		return aligned(valloc(size), (size_t)getpagesize());
	case 8:
		return aligned(pvalloc(size), (size_t)getpagesize());
	default:
		return strdup("from inside libc");
	}
}

/* Threads swap blocks, so most are freed far from where they were made. */
static void *churn(void *arg)
{
	unsigned int seed = (unsigned int)(uintptr_t)arg;
	pthread_attr_t attr;
	void *block = NULL;

	/* As Rust's and Go's threads do first. */
	expect(!pthread_getattr_np(pthread_self(), &attr));
	pthread_attr_destroy(&attr);
	/* A first sample allocates: let that happen with no rounds too. */
	free(malloc(1));
	/* Or the sizes of libc's own blocks would depend on the churn. */
	pthread_barrier_wait(&ready);
	/* glibc remaps this to one page exactly, which is a class's bound. */
	if (rounds)
		block = born(realloc(dying(born(valloc(40 * MIB))), 4000));
	for (unsigned long i = 0; i < rounds; i++) {
		const size_t most = (size_t)8 << rand_r(&seed) % 17;
		const size_t size = rand_r(&seed) % most + 1;

		block = born(replace(dying(block), rand_r(&seed) % 10, size));
		block = __atomic_exchange_n(&shared[rand_r(&seed) % SLOTS],
					    block, __ATOMIC_ACQ_REL);
	}
	free(dying(block));
	return NULL;
}

/* family ROUNDS [alone]: prints its calls, and bytes in and out by class. */
static int family(char **args)
{
	const unsigned int count = args[1] ? 0 : THREADS;
	static char buffer[BUFSIZ];
	pthread_t threads[THREADS];

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	rounds = strtoul(*args, NULL, 10);
	pthread_barrier_init(&ready, NULL, count ? count : 1);
	if (!count)
		churn(NULL);
	for (size_t i = 0; i < count; i++)
		expect(!pthread_create(&threads[i], NULL, churn,
				       (void *)(i + 1)));
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%" PRIu64 "\n", calls);
	for (size_t i = 0; i < CLASSES; i++)
		printf("%" PRIu64 " %" PRIu64 "\n", classes[i].added,
		       classes[i].removed);
	return 0;
}

static named void *survivor(size_t size)
{
	kept = malloc(size);
	return kept;
}

static int failures(char **args __attribute__((unused)))
{
	void *block = survivor(12345), *other = NULL;

	errno = 0;
	expect(!(kept = malloc(huge)) && errno == ENOMEM);
	expect(!(kept = calloc(huge, 8)));
	expect(!(kept = memalign(64, huge)));
	expect(!(kept = pvalloc(2 * huge + 8000)));
	expect(posix_memalign(&other, 3, 8) == EINVAL && !other);
	kept = block;
	expect(!realloc(kept, huge));
	kept = block;
	expect(!reallocarray(kept, huge, 8));
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI) */
	kept = realloc(survivor(1000), 0);
	errno = EDOM;
	free(survivor(MIB));
	expect(errno == EDOM);
	return 0;
}

static named void hold_blocks(size_t count)
{
	for (size_t i = 0; i < count; i++)
		kept = memset(malloc(MIB), 1, MIB);
}

static named void *hold_on_thread(void *arg)
{
	hold_blocks((size_t)arg);
	kept = NULL;
	return NULL;
}

static void await_input(void)
{
	char byte;

	printf("%d\n", getpid());
	fflush(stdout);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
}

/* hold MIB: keeps that much, prints its id, and waits for its input to end. */
static int hold(char **args)
{
	const size_t count = strtoul(*args, NULL, 10);
	pthread_t thread;

	expect(!pthread_create(&thread, NULL, hold_on_thread, (void *)count));
	pthread_join(thread, NULL);
	await_input();
	return 0;
}

/* Touches its memory only after its last allocation. */
static int touch(char **args)
{
	const size_t size = strtoul(*args, NULL, 10) * MIB;

	fputs("", stdout);
	kept = memset(survivor(size), 1, size);
	await_input();
	return 0;
}

/* Allocates a few bytes at a time, until its input ends. */
static int trickle(char **args __attribute__((unused)))
{
	char byte;

	printf("%d\n", getpid());
	fflush(stdout);
	while (read(STDIN_FILENO, &byte, 1) > 0) {
		usleep(2000);
		for (int i = 0; i < 4; i++)
			free(survivor(64));
	}
	return 0;
}

/* Prints each signal that it gets, until SIGTERM. */
static int signals(char **args __attribute__((unused)))
{
	sigset_t all;
	int signal;

	sigfillset(&all);
	sigdelset(&all, SIGTSTP);
	sigprocmask(SIG_SETMASK, &all, NULL);
	printf("%d\n", getpid());
	do {
		fflush(stdout);
		sigwait(&all, &signal);
		printf("%d\n", signal);
	} while (signal != SIGTERM);
	return 7;
}

/* exec HOW PROGRAM ARG ARG: with no environment, where HOW allows it. */
static int exec(char **args)
{
	const char *how = *args++;
	char *none[] = { NULL };

	if (!strcmp(how, "execv"))
		execv(*args, args);
	if (!strcmp(how, "execve"))
		execve(*args, args, none);
	if (!strcmp(how, "execvp"))
		execvp(*args, args);
	if (!strcmp(how, "execvpe"))
		execvpe(*args, args, none);
	if (!strcmp(how, "execl"))
		execl(*args, args[0], args[1], args[2], (char *)NULL);
	if (!strcmp(how, "execle"))
		execle(*args, args[0], args[1], args[2], (char *)NULL, none);
	if (!strcmp(how, "execlp"))
		execlp(*args, args[0], args[1], args[2], (char *)NULL);
	if (!strcmp(how, "fexecve"))
		fexecve(open(*args, O_RDONLY | O_CLOEXEC), args, none);
	printf("%s\n", strerror(errno));
	hold_blocks(3);
	return 0;
}

/* Holds 2 MiB. A forked child frees 1 and takes 5; then PROGRAM is spawned. */
static int children(char **args)
{
	int status;
	pid_t pid;

	hold_blocks(2);
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
	/* This runs no fork handlers. */
	pid = _Fork();
	if (!pid) {
		hold_blocks(9);
		exit(0);
	}
	expect(waitpid(pid, &status, 0) == pid && !status);
#endif
	pid = fork();
	if (!pid) {
		free(kept);
		hold_blocks(5);
		exit(0);
	}
	expect(waitpid(pid, &status, 0) == pid && !status);
	printf("%d\n", pid);
	fflush(stdout);
	expect(!posix_spawnp(&pid, *args, NULL, NULL, args, environ));
	expect(waitpid(pid, &status, 0) == pid && !status);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(char **args);
	} modes[] = {
		{ "family", family },	{ "failures", failures },
		{ "hold", hold },	{ "touch", touch },
		{ "trickle", trickle }, { "signals", signals },
		{ "exec", exec },	{ "children", children },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			return modes[i].run(argv + 2);
	fail("a known mode");
}

/* NOLINTEND(concurrency-mt-unsafe,clang-analyzer-unix.Malloc) */
