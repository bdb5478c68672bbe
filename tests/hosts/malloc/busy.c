// SPDX-License-Identifier: MIT
/*
 * Takes every slow path of the preload, on two threads, with a cancellation
 * pending. `inside` is set during each call, for the functions that libc.sh
 * puts in front of libc's. It fails if a call that succeeded changed errno.
 */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ROUNDS 3000

_Thread_local volatile int inside;

static volatile size_t huge = SIZE_MAX / 4;
static void *(*from_plug_in)(size_t size);

static int churn(size_t size)
{
	/* NOLINTBEGIN(concurrency-mt-unsafe): valloc() is safe after start-up. */
	void *blocks[] = { malloc(size),       calloc(2, size),
			   memalign(64, size), valloc(size),
			   from_plug_in(size), realloc(malloc(8), size) };
	/* NOLINTEND(concurrency-mt-unsafe) */

	for (size_t i = 0; i < sizeof(blocks) / sizeof(*blocks); i++)
		free(blocks[i]);
	return errno != EDOM;
}

static void *work(void *failed)
{
	for (size_t i = 0; i < ROUNDS; i++) {
		/* So that periods pass. */
		if (i % 100 == 0)
			usleep(1000);
		pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
		errno = EDOM;
		inside = 1;
		*(int *)failed |= churn(i % 500 ? i + 1 : 1 << 20);
		if (i % 1000 == 0)
			free(malloc(huge));
		inside = 0;
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	}
	return failed;
}

static void *work_cancelled(void *failed)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	pthread_cancel(pthread_self());
	return work(failed);
}

int main(void)
{
	pthread_t thread;
	int failed = 0;
	void *result;

	from_plug_in = dlsym(dlopen("./plug.so", RTLD_NOW), "produce");
	work(&failed);
	pthread_create(&thread, NULL, work_cancelled, &failed);
	pthread_join(thread, &result);
	return result == PTHREAD_CANCELED ? 2 : failed;
}
