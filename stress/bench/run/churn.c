// SPDX-License-Identifier: MIT
/*
 * churn THREADS: they share 30 million malloc/free pairs of 16 to 215 bytes,
 * each with 256 alive. Even one is a thread apart from main()'s, since glibc
 * takes short cuts in a process that has made none.
 */
#include <pthread.h>
#include <stdlib.h>

#define PAIRS 30000000
#define ALIVE 256
#define THREADS_MAX 16

static long threads;

static void *churn(void *unused)
{
	const long pairs = PAIRS / threads;
	void *blocks[ALIVE] = { NULL };

	for (long i = 0; i < pairs; i++) {
		void **block = &blocks[i & (ALIVE - 1)];

		free(*block);
		*block = malloc(16 + 7 * i % 200);
	}
	for (size_t i = 0; i < ALIVE; i++)
		free(blocks[i]);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t team[THREADS_MAX];

	threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	if (threads < 1 || threads > THREADS_MAX)
		return 2;
	for (long i = 0; i < threads; i++)
		if (pthread_create(&team[i], NULL, churn, NULL))
			return 1;
	for (long i = 0; i < threads; i++)
		pthread_join(team[i], NULL);
	return 0;
}
