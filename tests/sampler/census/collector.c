// SPDX-License-Identifier: MIT
/* The example collector's census and samples, against known answers. */
#include "examples/collector/heap.h"
#include "examples/collector/workload.h"
#include "tests/sampler/census/common.h"

struct heap {
	struct htally *tally;
	struct gc *gc;
	struct gc_thread thread;
	struct gc_frame frame;
	struct gc_object *root;
};

static void heap_new(struct heap *h, const char *options)
{
	const struct gc_config config = {
		.max_bytes = 256 << 20,
		.type_names = workload_type_names,
		.type_count = TYPE_COUNT,
	};

	*h = (struct heap){ .tally = fixture_new(NULL, options) };
	tap_require(!gc_new(h->tally, &config, &h->gc));
}

static void heap_open(struct heap *h, const char *options)
{
	heap_new(h, options);
	gc_attach(h->gc, &h->thread);
	gc_frame_push(&h->thread, &h->frame, &h->root, 1);
}

static void heap_close(struct heap *h)
{
	if (h->thread.gc)
		gc_detach(&h->thread);
	gc_destroy(h->gc);
	htally_destroy(h->tally);
}

/* "SIZE/OBJECT-SIZE", and " COUNT TYPE" for each run. */
static const char *describe(const struct htally_census *census, size_t index)
{
	const struct htally_census_page *page =
		htally_census_page_at(census, index);
	static char text[256];
	FILE *out = fmemopen(text, sizeof(text), "w");

	tap_require(page && out);
	fprintf(out, "%s%ju/%ju", page->large ? "large " : "",
		(uintmax_t)page->size, (uintmax_t)page->object_size);
	for (uint32_t i = 0; i < page->run_count; i++)
		fprintf(out, " %u %s", page->runs[i].count,
			type_name(census, page->runs[i].type));
	fclose(out);
	return text;
}

static void test_known_pages(void)
{
	static const char *const want[] = {
		"large 32768/16400 1 vector",
		"16384/32 7 garbage 1 node 504 garbage",
		"16384/32",
		"16384/32 2 node 1 pair 509 garbage",
		"large 16384/1008 1 garbage",
		"16384/48 341 string",
	};
	struct htally_recording *recording;
	const struct htally_census *census;
	struct gc_object **kept;
	struct heap h;

	heap_open(&h, "census=exit");
	h.root = gc_alloc(&h.thread, TYPE_VECTOR, 2048, 0);
	kept = h.root->refs;
	for (int i = 0; i < 1026; i++) {
		struct gc_object *node = gc_alloc(&h.thread, TYPE_NODE, 2, 8);

		if (i == 7 || i >= 1024)
			*kept++ = node;
	}
	*kept++ = gc_alloc(&h.thread, TYPE_PAIR, 2, 8);
	gc_alloc(&h.thread, TYPE_STRING, 0, 1000);
	for (int i = 0; i < 341; i++)
		*kept++ = gc_alloc(&h.thread, TYPE_STRING, 0, 40);
	gc_exiting(&h.thread);
	recording = capture(h.tally);
	census = htally_recording_census(recording);
	tap_eq(census->page_count, COUNT_OF(want),
	       "census=exit has each block");
	for (size_t i = 0; i < COUNT_OF(want); i++)
		tap_str(describe(census, i), want[i], "block %zu", i);
	tap_ok(htally_census_page_at(census, 0)->address == (uintptr_t)h.root,
	       "at its own address");
	htally_recording_close(recording);

	htally_census_request(h.tally, NULL);
	gc_alloc(&h.thread, TYPE_PAIR, 1, 0);
	tap_eq(latest(h.tally).page_count, 4,
	       "the next refill answers a request");
	heap_close(&h);
}

static void test_census_of_workload(void)
{
	const struct workload workload = { 3, 6000, 1 };
	const struct htally_census_page *page;
	struct htally_recording *recording;
	const struct htally_census *census;
	uint64_t objects = 0, bytes = 0;
	struct heap h;

	heap_new(&h, "census=every,sample-bytes=4K");
	tap_eq(workload_run(h.gc, &workload), 0,
	       "three threads' data is intact");
	recording = capture(h.tally);
	census = htally_recording_census(recording);
	for (size_t i = 0; (page = htally_census_page_at(census, i)); i++) {
		objects += page->live_slots;
		bytes += page->live_slots * page->object_size;
	}
	tap_eq(census->number, gc_stats(h.gc).collections,
	       "a census in each collection");
	tap_ok(objects && objects == gc_stats(h.gc).live_objects &&
		       bytes == gc_stats(h.gc).live_bytes,
	       "the last has the objects and bytes that were marked");
	htally_recording_close(recording);
	heap_close(&h);
}

struct seen {
	uint64_t samples;
	uint64_t bytes;
	double weight;
};

static void see(const struct htally_sampled_alloc *sample, void *arg)
{
	struct seen *seen = arg;

	seen->samples++;
	seen->bytes += sample->allocation.size;
	seen->weight += sample->weight_bytes;
}

/* Keeps the first 1000 of @count objects. Returns the bytes of all. */
static uint64_t allocate(struct heap *h, uint32_t count, uint64_t *kept_bytes)
{
	uint64_t bytes = 8016;

	h->root = gc_alloc(&h->thread, TYPE_VECTOR, 1000, 0);
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t size = i % 500 ? 16 * (1 + i % 13) : 2000;
		struct gc_object *object =
			gc_alloc(&h->thread, TYPE_STRING, 0, size - 8);

		bytes += size;
		if (i < 1000) {
			h->root->refs[i] = object;
			*kept_bytes = bytes;
		}
	}
	return bytes;
}

static void test_sample_all(void)
{
	struct seen all = { 0 }, outline = { 0 };
	uint64_t bytes, kept;
	struct heap h;

	heap_open(&h, "sample-bytes=all,outline-bytes=all,unwind=off");
	tap_require(!htally_alloc_callback_add(h.tally, HTALLY_STREAM_ALL, see,
					       &all, NULL));
	tap_require(!htally_alloc_callback_add(h.tally, HTALLY_STREAM_OUTLINE,
					       see, &outline, NULL));
	bytes = allocate(&h, 60000, &kept);
	gc_collect(&h.thread);
	tap_ok(all.samples == 60001 && all.bytes == bytes,
	       "sample-bytes=all sees each object, and no buffer's tail");
	tap_eq(outline.samples,
	       h.gc->pool.books.added[BLOCK_NEW] +
		       h.gc->pool.books.added[BLOCK_LARGE],
	       "the out-of-line stream sees only refills and large objects");
	tap_eq(fixture_stat(h.tally, HTALLY_STAT_PROFILE_LIVE_BYTES), kept,
	       "the live profile is what survived");
	gc_detach(&h.thread);
	gc_destroy(h.gc);
	tap_eq(fixture_stat(h.tally, HTALLY_STAT_PROFILE_LIVE_BYTES), 0,
	       "and nothing once the heap is gone");
	htally_destroy(h.tally);
}

/* Each round ends in a collection, which retires buffers that are part full. */
static void test_estimate(uint32_t rounds, uint32_t objects)
{
	struct seen seen = { 0 };
	uint64_t bytes = 0, kept;
	struct heap h;
	double error;

	heap_open(&h, "sample-bytes=8K,budget=off,seed=1,unwind=off");
	tap_require(!htally_alloc_callback_add(h.tally, HTALLY_STREAM_ALL, see,
					       &seen, NULL));
	for (uint32_t i = 0; i < rounds; i++) {
		bytes += allocate(&h, objects, &kept);
		gc_collect(&h.thread);
	}
	error = seen.weight - (double)bytes;
	/* The variance is at most the bytes times the distance. */
	tap_ok(gc_stats(h.gc).collections > 10 &&
		       error * error < 16.0 * (double)bytes * 8192,
	       "across collections, %.0f bytes are within 4 sigma of %ju",
	       seen.weight, (uintmax_t)bytes);
	heap_close(&h);
}

int main(void)
{
	test_known_pages();
	test_census_of_workload();
	test_sample_all();
	test_estimate(1, 2000000);
	test_estimate(1000, 200);
	return tap_done();
}
