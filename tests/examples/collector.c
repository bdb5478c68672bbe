// SPDX-License-Identifier: MIT
/* The example collector: known answers, and its own books as the truth. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "examples/collector/heap.h"
#include "examples/collector/workload.h"
#include "tests/lib/fixture.h"

struct heap {
	struct htally *tally;
	struct gc *gc;
	struct gc_thread thread;
	struct gc_frame frame;
	struct gc_object *root;
	int audits;
	int wrong;
};

static void heap_open(struct heap *h, size_t mib, struct fake_clock *clock,
		      const char *options)
{
	const struct gc_config config = {
		.max_bytes = mib << 20,
		.type_names = workload_type_names,
		.type_count = TYPE_COUNT,
	};

	*h = (struct heap){ .tally = fixture_new(clock, options) };
	tap_require(!gc_new(h->tally, &config, &h->gc));
}

static void heap_attach(struct heap *h)
{
	gc_attach(h->gc, &h->thread);
	gc_frame_push(&h->thread, &h->frame, &h->root, 1);
}

static void heap_close(struct heap *h)
{
	gc_destroy(h->gc);
	htally_destroy(h->tally);
}

static struct htally_row blocks(struct heap *h, enum block_use use)
{
	return fixture_row(h->tally, h->gc->pool.purposes[use]);
}

static struct htally_row mapped(struct heap *h)
{
	struct htally_row row;

	tap_require(!htally_snapshot_space(fixture_snapshot(h->tally),
					   h->gc->pool.space, &row));
	return row;
}

static int64_t resident_blocks(const struct pool *pool)
{
	const size_t bytes = pool->capacity * BLOCK_BYTES;
	const size_t page = getpagesize();
	unsigned char *in_core = malloc(bytes / page);
	size_t pages = 0;

	tap_require(in_core && !mincore(pool->base, bytes, in_core));
	for (size_t i = 0; i < bytes / page; i++)
		pages += in_core[i] & 1;
	free(in_core);
	return pages * page / BLOCK_BYTES;
}

/* Each refill is 10 ms after the last, so its poll checks the limit. */
static void test_limit(void)
{
	struct fake_clock clock = { 0 };
	struct heap h = { .tally = fixture_new(&clock, "interval=off") };
	const struct gc_config config = {
		.max_bytes = 64 << 20,
		.young_bytes = 10 * BLOCK_BYTES,
		.type_names = workload_type_names,
		.type_count = TYPE_COUNT,
	};

	tap_require(!gc_new(h.tally, &config, &h.gc));
	heap_attach(&h);
	for (uint32_t i = 0; i < 55 * 512; i++) {
		fake_clock_advance(&clock, 10 * MSEC);
		tap_require(gc_alloc(&h.thread, TYPE_NODE, 2, 8));
	}
	tap_eq(gc_stats(h.gc).collections, 5, "a limit triggers collections");
	tap_eq(blocks(&h, BLOCK_NEW).peak, 10, "as soon as it is reached");
	gc_detach(&h.thread);
	heap_close(&h);
}

/* 512 nodes fill a block, and the vector takes 65. */
static void test_known_answers(void)
{
	const uint32_t nodes = 1000 * 512, kept = 1 << 17;
	struct heap h;

	heap_open(&h, 64, NULL, "");
	heap_attach(&h);
	h.root = gc_alloc(&h.thread, TYPE_VECTOR, kept, 0);
	for (uint32_t i = 0; i < kept; i++)
		h.root->refs[i] = gc_alloc(&h.thread, TYPE_NODE, 2, 8);
	for (uint32_t i = kept; i < nodes; i++)
		tap_require(gc_alloc(&h.thread, TYPE_NODE, 2, 8));
	gc_collect(&h.thread);
	tap_eq(gc_stats(h.gc).live_objects, kept + 1, "reachable objects live");
	tap_eq(blocks(&h, BLOCK_NEW).added, 1000, "new blocks");
	tap_eq(blocks(&h, BLOCK_OLD).live, 256, "old blocks");
	tap_eq(blocks(&h, BLOCK_LARGE).live, 65, "large blocks");
	tap_ok(blocks(&h, BLOCK_MARK_STACK).added > 64 &&
		       !blocks(&h, BLOCK_MARK_STACK).live,
	       "the mark stack came from the pool, and went back");

	for (uint32_t i = 0; i < kept; i++) {
		if (i % 1024)
			h.root->refs[i] = NULL;
	}
	gc_collect(&h.thread);
	tap_eq(blocks(&h, BLOCK_OLD).live, 128, "one object keeps its block");
	tap_eq(gc_stats(h.gc).live_bytes, 128 * 32 + kept * 8 + 16,
	       "live bytes");

	h.root = NULL;
	gc_collect(&h.thread);
	tap_eq(mapped(&h).unaccounted, mapped(&h).live, "all garbage is freed");
	if ((size_t)getpagesize() <= BLOCK_BYTES)
		tap_ok(mapped(&h).removed > 0 &&
			       resident_blocks(&h.gc->pool) <= mapped(&h).live,
		       "unmapped blocks have left memory");
	gc_detach(&h.thread);
	heap_close(&h);
}

static void test_full_heap(void)
{
	struct gc_object *pair;
	int64_t pairs = 0;
	struct heap h;

	heap_open(&h, 1, NULL, "");
	heap_attach(&h);
	for (; (pair = gc_alloc(&h.thread, TYPE_PAIR, 1, 0)); pairs++) {
		pair->refs[0] = h.root;
		h.root = pair;
	}
	tap_eq(pairs, (1 << 20) / 16, "the heap fills to the last byte");
	h.root = NULL;
	tap_ok(gc_alloc(&h.thread, TYPE_PAIR, 1, 0), "and recovers");
	tap_ok(!gc_alloc(&h.thread, TYPE_VECTOR, UINT32_MAX, UINT32_MAX),
	       "a huge object is refused");
	gc_detach(&h.thread);
	heap_close(&h);
}

static void test_polling(void)
{
	struct fake_clock clock = { 0 };
	struct heap h;

	heap_open(&h, 1, &clock, "interval=1s");
	heap_attach(&h);
	gc_alloc(&h.thread, TYPE_PAIR, 1, 0);
	fake_clock_advance(&clock, SEC);
	for (size_t i = 1; i < BLOCK_BYTES / 16; i++)
		gc_alloc(&h.thread, TYPE_PAIR, 1, 0);
	tap_eq(fixture_stat(h.tally, HTALLY_STAT_SAMPLE), 0,
	       "the fast path doesn't poll");
	gc_alloc(&h.thread, TYPE_PAIR, 1, 0);
	tap_eq(fixture_stat(h.tally, HTALLY_STAT_SAMPLE), 1,
	       "a failed limit check does");
	fake_clock_advance(&clock, SEC);
	for (int i = 0; i < HTALLY_SAFEPOINT_CALLS; i++)
		gc_safepoint(&h.thread);
	tap_eq(fixture_stat(h.tally, HTALLY_STAT_SAMPLE), 2,
	       "and so do safepoints");
	gc_detach(&h.thread);
	heap_close(&h);
}

/* The pool counts under the lock, so with it held both sides are still. */
static void audit(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct heap *h = arg;
	const struct pool_books *books = &h->gc->pool.books;

	(void)snap;
	(void)ctx;
	pthread_mutex_lock(&h->gc->lock);
	for (int use = 0; use < BLOCK_USES; use++) {
		const struct htally_row row = blocks(h, use);

		h->wrong += row.added != books->added[use] ||
			    row.removed != books->removed[use];
	}
	h->wrong += mapped(h).added != books->mapped ||
		    mapped(h).removed != books->unmapped;
	h->audits++;
	pthread_mutex_unlock(&h->gc->lock);
}

static void check_gc_events(struct heap *h)
{
	const struct pool *pool = &h->gc->pool;
	const uint64_t taken =
		pool->books.added[BLOCK_NEW] + pool->books.added[BLOCK_LARGE];

	for (int stat = HTALLY_STAT_GC_REQUESTS;
	     stat <= HTALLY_STAT_GC_COLLECTIONS; stat++)
		tap_eq(fixture_stat(h->tally, stat),
		       gc_stats(h->gc).collections,
		       "each collection is requested, starts and ends");
	tap_eq(fixture_stat(h->tally, HTALLY_STAT_GC_ALLOCATED_PAGES), taken,
	       "allocated pages are the blocks taken for objects");
	tap_eq(fixture_stat(h->tally, HTALLY_STAT_GC_RECLAIMED_PAGES),
	       taken - pool->taken, "reclaimed pages are those given back");
}

static void test_workload(void)
{
	const struct workload workload = { 4, 25000, 1 };
	struct heap h;

	heap_open(&h, 256, NULL, "interval=100us");
	tap_require(!htally_callback_add(h.tally, 0, audit, &h, NULL));
	tap_eq(workload_run(h.gc, &workload), 0,
	       "four threads' data is intact");
	htally_sample(h.tally, NULL);
	tap_ok(gc_stats(h.gc).collections > 2, "after several collections");
	tap_ok(!h.wrong && h.audits > 10,
	       "counts differ from the pool's books %d times in %d audits",
	       h.wrong, h.audits);
	check_gc_events(&h);
	heap_close(&h);
}

/* Flips a bit in one entry of the polling thread's table. */
static void damage(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	const struct gc_thread *thread = ctx;
	const struct gc_object *table = thread->frames->roots[0];
	bool *done = arg;

	(void)snap;
	for (uint32_t i = 0; table && !*done && i < table->ref_count; i++) {
		if (table->refs[i]) {
			*(char *)gc_data(table->refs[i]) ^= 1;
			*done = true;
		}
	}
}

static void test_workload_sees_damage(void)
{
	const struct workload workload = { 1, 1000, 1 };
	bool done = false;
	struct heap h;

	heap_open(&h, 64, NULL, "interval=1us");
	tap_require(!htally_callback_add(h.tally, 0, damage, &done, NULL));
	tap_eq(workload_run(h.gc, &workload), -EILSEQ,
	       "the workload notices one flipped bit");
	heap_close(&h);
}

int main(void)
{
	fixture_each_rseq(test_known_answers);
	fixture_each_rseq(test_workload);
	test_full_heap();
	test_polling();
	test_workload_sees_damage();
	test_limit();
	return tap_done();
}
