// SPDX-License-Identifier: MIT
/* mapper whole|middle|thread LIVE ROUNDS: does little but map and unmap. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page;

static char *map(size_t pages)
{
	char *start = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		abort();
	*start = 1;
	return start;
}

static void whole(void)
{
	munmap(map(16), 16 * page);
}

/* Neither unmapping is of one whole record, so both search the table. */
static void middle(void)
{
	char *start = map(16);

	munmap(start + 4 * page, 4 * page);
	munmap(start, 16 * page);
}

static void *nothing(void *arg)
{
	return arg;
}

static void thread(void)
{
	pthread_t handle;

	if (pthread_create(&handle, NULL, nothing, NULL))
		abort();
	pthread_join(handle, NULL);
}

int main(int argc, char **argv)
{
	void (*round)(void);

	if (argc != 4)
		return 2;
	page = (size_t)getpagesize();
	round = !strcmp(argv[1], "whole")  ? whole :
		!strcmp(argv[1], "middle") ? middle :
					     thread;
	for (long live = strtol(argv[2], NULL, 10); live > 0; live--)
		map(2);
	for (long left = strtol(argv[3], NULL, 10); left > 0; left--)
		round();
	return 0;
}
