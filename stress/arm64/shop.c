// SPDX-License-Identifier: MIT
/*
 * shop [kill]: four threads keep 64 MiB, among garbage of the same size. Then a
 * signal handler keeps 8 MiB, and a forked child takes 32 MiB for itself.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define THREADS 4
#define ORDER 2000
#define named static __attribute__((noinline))

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,bugprone-signal-handler,cert-sig30-c) */
static void *volatile sink;

named void *take(size_t size)
{
	void *block = malloc(size);

	if (!block)
		abort();
	sink = memset(block, 1, size);
	return block;
}

named void remember(void)
{
	sink = take(ORDER);
}

named void render(void)
{
	free(take(ORDER));
}

named void *serve(void *unused)
{
	for (size_t i = 0; i < 64 * MIB / ORDER / THREADS; i++) {
		remember();
		for (int j = 0; j < 4; j++)
			render();
	}
	return unused;
}

named void on_signal(int number)
{
	(void)number;
	sink = take(8 * MIB);
}

named void interrupted(void)
{
	raise(SIGUSR1);
	sink = NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	(void)argv;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, serve, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	signal(SIGUSR1, on_signal);
	interrupted();
	if (!fork())
		_exit(!take(32 * MIB));
	wait(NULL);
	if (argc > 1)
		raise(SIGKILL);
	return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc,bugprone-signal-handler,cert-sig30-c) */
