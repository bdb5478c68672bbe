// SPDX-License-Identifier: MIT
/*
 * Threads that come by their names in every way. Each leaks a block, and prints
 * the name that the kernel has for it, and the size.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#ifndef __STDC_NO_THREADS__
#include <threads.h>
#endif

#define CROWD 300
#define RACE_BLOCKS 20000

static const char *const racing_names[] = { "aaaaaaaaaaaaaaa",
					    "bbbbbbbbbbbbbbb" };
static sem_t go;
static void *volatile kept[2 * CROWD];
static int raced;

static void require(int condition)
{
	if (!condition)
		abort();
}

static __attribute__((noinline)) void *leak(void *size)
{
	static int count;
	char name[16];

	kept[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED)] =
		malloc((size_t)size);
	require(!prctl(PR_GET_NAME, name));
	printf("%s %zu\n", *name ? name : "[no label]", (size_t)size);
	return size;
}

static pthread_t start(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, fn, arg));
	return thread;
}

static void *finish(pthread_t thread)
{
	void *result;

	require(!pthread_join(thread, &result));
	return result;
}

static void *name_self(void *unused)
{
	leak((void *)1024);
	require(!pthread_setname_np(pthread_self(), "self"));
	leak((void *)2048);
	require(pthread_setname_np(pthread_self(), "refused as too long"));
	require(prctl(PR_SET_NAME, 1));
	leak((void *)3072);
	require(!prctl(PR_SET_NAME, "by-prctl-and-cut-short"));
	leak((void *)4096);
	require(finish(start(leak, (void *)5120)) == (void *)5120);
	require(!prctl(PR_SET_NAME, ""));
	leak((void *)6144);
	pthread_exit(unused);
}

static void *leak_when_told(void *size)
{
	while (sem_wait(&go))
		;
	leak(size);
	return NULL;
}

/* A name is passed on when a thread is made, and not when it first runs. */
static void make_crowd(void)
{
	pthread_t threads[CROWD];
	char name[16];

	for (int i = 0; i < CROWD; i++) {
		snprintf(name, sizeof(name), "parent-%d", i % 7);
		require(!prctl(PR_SET_NAME, name));
		threads[i] = start(leak_when_told, (void *)512);
		snprintf(name, sizeof(name), "named-%d", i % 11);
		require(i % 2 || !pthread_setname_np(threads[i], name));
	}
	for (int i = 0; i < CROWD; i++)
		sem_post(&go);
	for (int i = 0; i < CROWD; i++)
		finish(threads[i]);
}

#ifndef __STDC_NO_THREADS__
static int leak_in_c11(void *size)
{
	leak(size);
	return -7;
}

static void make_c11_thread(void)
{
	thrd_t thread;
	int result;

	require(!prctl(PR_SET_NAME, "c11") &&
		thrd_create(&thread, leak_in_c11, (void *)7168) ==
			thrd_success &&
		thrd_join(thread, &result) == thrd_success && result == -7);
}
#else
#define make_c11_thread() ((void)0)
#endif

static void *race(void *unused)
{
	for (int i = 0; i < RACE_BLOCKS; i++)
		free(malloc(8));
	__atomic_store_n(&raced, 1, __ATOMIC_RELAXED);
	while (sem_wait(&go))
		;
	return unused;
}

static void rename_in_a_race(void)
{
	pthread_t thread;

	require(!prctl(PR_SET_NAME, racing_names[0]));
	thread = start(race, NULL);
	for (unsigned int i = 0; !__atomic_load_n(&raced, __ATOMIC_RELAXED);
	     i++)
		require(!pthread_setname_np(thread, racing_names[i % 2]));
	sem_post(&go);
	finish(thread);
}

static void *fork_child(void *unused)
{
	pid_t pid;

	require(!prctl(PR_SET_NAME, "forker"));
	pid = fork();
	if (!pid) {
		leak((void *)8192);
		_exit(fflush(stdout));
	}
	require(waitpid(pid, NULL, 0) == pid);
	return unused;
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	sem_init(&go, 0, 0);
	if (!strcmp(scene, "race")) {
		rename_in_a_race();
	} else if (!strcmp(scene, "fork")) {
		finish(start(fork_child, NULL));
	} else {
		leak((void *)9216);
		finish(start(name_self, NULL));
		make_crowd();
		make_c11_thread();
	}
	return 0;
}
