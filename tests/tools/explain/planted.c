// SPDX-License-Identifier: MIT
/* Programs with one known cause each, and innocent code beside it. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define SLOTS 40000
#define TICKS 200

static void *volatile kept;
static void *slots[SLOTS];

/* The line number keeps the compiler from merging two of these. */
#define ALLOCATOR(name)                                                        \
	static __attribute__((noinline)) void *name(size_t size)               \
	{                                                                      \
		char *block = malloc(size);                                    \
                                                                               \
		if (block && size <= MIB / 16)                                 \
			memset(block, __LINE__, size);                         \
		kept = (void *)(uintptr_t)__LINE__;                            \
		return block;                                                  \
	}

ALLOCATOR(leak)
ALLOCATOR(cache_put)
ALLOCATOR(cache_refresh)
ALLOCATOR(buffer)
ALLOCATOR(first_batch)
ALLOCATOR(second_batch)
ALLOCATOR(survivor)
ALLOCATOR(greedy)

static void rest(long ms)
{
	const struct timespec time = { ms / 1000, ms % 1000 * 1000000 };

	nanosleep(&time, NULL);
}

static void tick(void)
{
	for (int i = 0; i < 4; i++)
		free(buffer(20000));
	rest(10);
}

static void fill(void *(*get)(size_t), int first, int count, size_t size)
{
	for (int i = first; i < first + count; i++) {
		free(slots[i % SLOTS]);
		slots[i % SLOTS] = get ? get(size) : NULL;
	}
}

static void lose(int count, size_t size)
{
	while (count--)
		kept = leak(size);
}

/* 38 MiB that is replaced twice over, and from tick @start a leak of 19. */
static void beside_cache(void *(*refresh)(size_t), size_t size, int start)
{
	fill(cache_put, 0, SLOTS, 1000);
	for (int t = 0; t < TICKS; t++) {
		fill(refresh, t * 400, 400, 1000);
		if (t >= start)
			lose(20000000 / (int)size / (TICKS - start), size);
		tick();
	}
}

static void own_class(void)
{
	beside_cache(cache_put, 200, 0);
}

static void same_class(void)
{
	beside_cache(cache_put, 1000, 0);
}

static void other_refresher(void)
{
	beside_cache(cache_refresh, 200, 0);
}

static void late(void)
{
	beside_cache(cache_put, 200, TICKS / 2);
}

static void no_leak(void)
{
	beside_cache(cache_put, 200, TICKS);
}

static void torn_down(void)
{
	void **chain = NULL;

	fill(cache_put, 0, SLOTS, 1000);
	for (int t = 0; t < TICKS; t++) {
		for (int i = 0; i < 500; i++) {
			void **link = leak(200);

			*link = chain;
			chain = link;
		}
		tick();
	}
	for (void **next; chain; chain = next) {
		next = *chain;
		free(chain);
	}
	fill(NULL, 0, SLOTS, 0);
}

static void killed(void)
{
	own_class();
	raise(SIGKILL);
}

static void *leak_and_churn(void *unused)
{
	for (int i = 0; i < 2048; i++) {
		lose(1, 4000);
		for (int j = 0; j < 100; j++)
			free(buffer(MIB));
	}
	return unused;
}

static void behind_buffers(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, leak_and_churn, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): each @path is a stack of its own */
static __attribute__((noinline)) void descend(unsigned int path, int depth)
{
	if (!depth) {
		free(buffer(4 * MIB));
	} else if (path & 1) {
		descend(path >> 1, depth - 1);
		kept = slots;
	} else {
		descend(path >> 1, depth - 1);
		kept = NULL;
	}
}

static void after_dead_stacks(void)
{
	for (unsigned int path = 0; path < 40000; path++)
		descend(path, 16);
	for (int t = 0; t < 40; t++) {
		lose(1000, 1000);
		rest(10);
	}
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Prints when the spike began, and when it was about to end. */
static void spike(void *(*get)(size_t), int mib, double start)
{
	fill(get, 20000, mib, MIB);
	printf("%.0f ", 1000 * (now() - start));
	for (int t = 0; t < 40; t++)
		tick();
	printf("%.0f\n", 1000 * (now() - start));
	fill(NULL, 20000, mib, 0);
}

static void two_spikes(void)
{
	const double start = now();

	fill(cache_put, 0, 10000, 1000);
	for (int t = 0; t < 120; t++) {
		if (t == 30)
			spike(first_batch, 60, start);
		if (t == 85)
			spike(second_batch, 30, start);
		lose(300, 200);
		tick();
	}
}

static void one_spike(void)
{
	fill(cache_put, 0, 10000, 1000);
	fill(first_batch, 20000, 20000, 3000);
	fill(NULL, 20000, 20000, 0);
	for (int t = 0; t < 20; t++)
		tick();
}

static void by_realloc(void)
{
	char *text = NULL;

	fill(cache_put, 0, 5000, 1000);
	for (size_t size = MIB; size <= 64 * MIB; size *= 2)
		kept = text = realloc(text, size);
	free(text);
}

static void level(void)
{
	for (int round = 0; round < 64; round++)
		fill(cache_put, 0, 5000, 4000);
}

/* Filling takes most of the run, as it does where page faults are slow. */
static void fill_slowly(void *(*get)(size_t), int keep, double part)
{
	const double start = now();
	double end;

	for (int t = 0; t < 100; t++) {
		fill(get, t * 50, 50, 4000);
		rest(5);
	}
	fill(NULL, keep, 5000 - keep, 0);
	end = now() + (now() - start) * part;
	for (int done = 0; done < 80000 || now() < end; done += keep)
		fill(cache_put, 0, keep, 4000);
}

static void slow_to_fill(void)
{
	fill_slowly(cache_put, 5000, 0.2);
}

static void slow_spike(void)
{
	fill_slowly(first_batch, 500, 0.12);
}

static void mappings(int flags)
{
	fill(cache_put, 0, 4000, 1000);
	for (int t = 0; t < 32; t++) {
		memset(mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE,
			    flags | MAP_ANONYMOUS, -1, 0),
		       1, 2 * MIB);
		tick();
	}
}

static void anonymous(void)
{
	mappings(MAP_PRIVATE);
}

static void shared(void)
{
	mappings(MAP_SHARED);
}

static void freed_but_resident(void)
{
	for (int i = 0; i < SLOTS; i++) {
		slots[i] = first_batch(2000);
		kept = survivor(24);
	}
	fill(NULL, 0, SLOTS, 0);
	for (int t = 0; t < TICKS; t++)
		tick();
}

static void tiny(void)
{
	fill(cache_put, 0, 3, 100);
}

static void limited(void)
{
	const struct rlimit limit = { 128 * MIB, 128 * MIB };

	setrlimit(RLIMIT_DATA, &limit);
}

static void runs_out(void)
{
	limited();
	while ((kept = leak(1000)))
		;
	_exit(7);
}

static void asks_too_much(void)
{
	fill(cache_put, 0, 10000, 1000);
	limited();
	_exit(greedy(512 * MIB) ? 0 : 7);
}

static void small_objects(void)
{
	lose(500000, 8);
}

int main(int argc, char **argv)
{
#define MODE(name)                                                             \
	{                                                                      \
#name, name                                                    \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		MODE(own_class),
		MODE(same_class),
		MODE(other_refresher),
		MODE(late),
		MODE(no_leak),
		MODE(torn_down),
		MODE(killed),
		MODE(behind_buffers),
		MODE(after_dead_stacks),
		MODE(two_spikes),
		MODE(one_spike),
		MODE(by_realloc),
		MODE(level),
		MODE(slow_to_fill),
		MODE(slow_spike),
		MODE(anonymous),
		MODE(shared),
		MODE(freed_but_resident),
		MODE(tiny),
		MODE(runs_out),
		MODE(asks_too_much),
		MODE(small_objects),
	};

	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(*modes);
	     i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		modes[i].run();
		return 0;
	}
	return 2;
}
