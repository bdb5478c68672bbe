// SPDX-License-Identifier: MIT
/*
 * A program on libgc that knows nothing of heaptally. It does what its
 * arguments say, and prints the collector's own figures as NAME VALUE.
 */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_typed.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lib/rng.h"

#define SITE static __attribute__((noinline))
#define THREADS 4
#define SLOTS 2000
#define MANY 40000

/* libgc exports it, in no header. */
void GC_incr_bytes_allocd(size_t bytes);

static void **volatile roots[THREADS];
static void *volatile sink;
static unsigned long heard, finalized;

static void figure(const char *name, size_t value)
{
	printf("%s %zu\n", name, value);
}

static void fail(const char *why)
{
	fprintf(stderr, "subject: %s\n", why);
	_exit(3);
}

static void *any_object(uint64_t choice, size_t size)
{
	switch (choice % 32) {
	case 0:
		return GC_malloc_ignore_off_page(size);
	case 1:
		return GC_realloc(GC_malloc(size / 4), size);
	case 2:
		GC_free(GC_malloc_uncollectable(size));
		return GC_malloc(size);
	default:
		return choice & 1 ? GC_malloc(size) : GC_malloc_atomic(size);
	}
}

/* Each object is stamped, so that one given out twice would show. */
static void *churn_in(void *arg)
{
	const uintptr_t id = (uintptr_t)arg;
	void **kept = roots[id] = GC_malloc(SLOTS * sizeof(void *));
	struct rng rng = rng_new(id);

	for (int i = 0; i < 60000; i++) {
		const size_t slot = rng_next(&rng) % SLOTS;
		const size_t size = 16 + rng_next(&rng) % (i % 64 ? 200 : 9000);
		const uintptr_t stamp = slot * THREADS + id;
		uintptr_t *object = kept[slot];

		if (object && (object[0] != stamp || object[1] != stamp))
			fail("an object was overwritten");
		kept[slot] = object = any_object(rng_next(&rng), size);
		object[0] = object[1] = stamp;
	}
	return NULL;
}

static void churn(void)
{
	churn_in(NULL);
}

static void threads(void)
{
	pthread_t thread[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		if (pthread_create(&thread[i], NULL, churn_in, (void *)i))
			fail("no thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(thread[i], NULL);
}

static void incremental(void)
{
	GC_enable_incremental();
	figure("incremental", (size_t)GC_is_incremental_mode());
}

/* With the collector's extra byte, these take 256, 512, 128 and 2048 bytes. */
static void kinds(void)
{
	const GC_word bitmap = 1;
	const GC_descr descr = GC_make_descriptor(&bitmap, 1);
	void **kept = roots[0] = GC_malloc(4000 * sizeof(void *));

	for (int i = 0; i < 1000; i++) {
		*kept++ = GC_malloc_atomic(255);
		*kept++ = GC_malloc_uncollectable(512);
		*kept++ = GC_malloc_atomic_uncollectable(128);
		*kept++ = GC_malloc_explicitly_typed(2000, descr);
		GC_free(GC_malloc_uncollectable(512));
	}
}

SITE void *site_kept(void)
{
	return sink = GC_malloc(47);
}

SITE void site_dropped(void)
{
	sink = GC_malloc(47);
}

/* In strict turns, so that one of the two sites makes every refill. */
static void sites(void)
{
	void **kept = roots[0] = GC_malloc(MANY * sizeof(void *));

	for (int i = 0; i < MANY; i++) {
		kept[i] = site_kept();
		site_dropped();
	}
}

static void sparse(void)
{
	void **kept = roots[1] = GC_malloc(MANY * sizeof(void *));

	for (int i = 0; i < MANY; i++)
		kept[i] = GC_malloc_atomic(127);
	for (int i = 0; i < MANY; i++)
		if (i % 32)
			kept[i] = NULL;
}

static void on_death(void *object, void *loud)
{
	(void)object;
	finalized++;
	sink = GC_malloc(600);
	if (loud)
		puts("a finalizer ran");
}

static void mortals(void)
{
	for (int i = 0; i < 1000; i++)
		GC_register_finalizer(GC_malloc(i % 2 ? 40 : 3000), on_death,
				      NULL, NULL, NULL);
	GC_gcollect();
	GC_gcollect();
	figure("finalized", finalized);
}

static void last_words(void)
{
	for (int i = 0; i < 100; i++)
		GC_register_finalizer(GC_malloc(40), on_death, &finalized, NULL,
				      NULL);
}

static void shrink(void)
{
	GC_free(GC_malloc_atomic(32 << 20));
	for (int i = 0; i < 4; i++)
		GC_gcollect_and_unmap();
}

/* As if libgc had allocated without passing the dynamic linker. */
static void unseen(void)
{
	GC_incr_bytes_allocd(8 << 20);
}

static void on_event(GC_EventType event)
{
	heard += event == GC_EVENT_RECLAIM_END;
}

static void listen(void)
{
	if (GC_get_on_collection_event())
		fail("there is a listener already");
	GC_set_on_collection_event(on_event);
	GC_gcollect();
	GC_gcollect();
	figure("heard", heard);
}

static void child(void)
{
	int status;

	if (!fork()) {
		churn();
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		fail("the child failed");
}

static void wait_busy(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	figure("pid", (size_t)getpid());
	while (!poll(&input, 1, 5))
		sink = GC_malloc(3000);
}

static void figures(void)
{
	figure("total", GC_get_total_bytes());
	figure("heap", GC_get_heap_size());
	figure("unmapped", GC_get_unmapped_bytes());
	figure("used", GC_get_heap_size() - GC_get_free_bytes());
	figure("collections", GC_get_gc_no());
}

static const struct {
	const char *name;
	void (*run)(void);
} steps[] = {
	{ "child", child },
	{ "churn", churn },
	{ "collect", GC_gcollect },
	{ "disable", GC_disable },
	{ "incremental", incremental },
	{ "kinds", kinds },
	{ "last-words", last_words },
	{ "listen", listen },
	{ "mortals", mortals },
	{ "shrink", shrink },
	{ "sites", sites },
	{ "sparse", sparse },
	{ "threads", threads },
	{ "unseen", unseen },
	{ "wait", wait_busy },
};

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	GC_INIT();
	for (int i = 1; i < argc; i++) {
		size_t step = 0;

		while (strcmp(argv[i], steps[step].name) != 0)
			if (++step == sizeof(steps) / sizeof(*steps))
				fail("unknown step");
		steps[step].run();
	}
	figures();
	return 0;
}
