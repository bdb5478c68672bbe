// SPDX-License-Identifier: MIT
/*
 * SQLite's allocator, wrapped. A block is often freed far from where it was
 * allocated, so it carries its purpose in a header. SQLite is told sizes
 * without the header, and the purposes count those same sizes; "mapped" is
 * what the allocator underneath handed out, headers included.
 *
 * SQLite holds its global mutex here, so nothing polls but the preload, whose
 * callbacks make no use of SQLite.
 */
#include "hosts/sqlite/adapter.h"

#include <heaptally/ahead.h>
#include <heaptally/alloc.h>
#include <limits.h>
#include <string.h>

/* SQLite asks for 8-byte alignment. */
struct header {
	_Alignas(8) struct htally_purpose *purpose;
};

#define HEADER_BYTES ((int)sizeof(struct header))

_Thread_local struct htally_purpose *htally_sqlite_current;

struct htally_sqlite_tuning htally_sqlite_tuning;

static _Thread_local struct htally_thread thread;
/* The instance that it is set up for. */
static _Thread_local const struct htally *joined;

static sqlite3_mem_methods inner;
static struct htally *instance;
static struct htally_space *heap;
static struct htally_purpose *purposes[HTALLY_SQLITE_UNKNOWN + 1];

static struct header *header_of(void *block)
{
	return (struct header *)block - 1;
}

/* Returns whether the thread was set up already. */
static bool join(void)
{
	if (joined == instance)
		return true;
	joined = instance;
	htally_thread_init(&thread, instance);
	return false;
}

static __attribute__((noinline)) void *sample(struct header *header,
					      size_t size, const void *caller)
{
	const struct htally_allocation allocation = {
		.address = header + 1,
		.size = size,
		.purpose = header->purpose,
		.caller = caller,
	};

	if (!join() && !htally_alloc_due(&thread, size))
		return header + 1;
	htally_alloc_sample(&thread, &allocation);
	if (htally_sqlite_tuning.poll)
		htally_sqlite_tuning.poll(size);
	return header + 1;
}

static __attribute__((noinline)) void *sample_resized(struct header *header,
						      size_t old_size,
						      size_t size,
						      const void *caller)
{
	const struct htally_allocation allocation = {
		.address = header + 1,
		.size = size,
		.purpose = header->purpose,
		.caller = caller,
	};

	join();
	htally_resize_note(&thread, NULL, old_size, &allocation);
	if (htally_sqlite_tuning.poll)
		htally_sqlite_tuning.poll(size);
	return header + 1;
}

static __attribute__((cold)) void *fail(int size, const void *caller)
{
	const struct htally_allocation allocation = {
		.size = size,
		.purpose = htally_sqlite_current,
		.caller = caller,
	};

	join();
	htally_alloc_failed(&thread, &allocation);
	return NULL;
}

static void *offer(struct header *header, uint32_t size, const void *caller)
{
	if (joined != instance || htally_alloc_due(&thread, size))
		return sample(header, size, caller);
	return header + 1;
}

/*
 * Only the preload has counters for each thread. A program may end its instance
 * while a thread that holds one of the rows is on its way out.
 */
static struct htally_local *counters(void)
{
	return htally_sqlite_tuning.counters ? htally_sqlite_tuning.counters() :
					       NULL;
}

static void count_alloc(struct htally_purpose *purpose, int size)
{
	struct htally_local *local = counters();

	if (local) {
		htally_local_map(local, heap, size);
		htally_local_alloc(local, purpose, size - HEADER_BYTES);
	} else {
		htally_count_map(heap, size);
		htally_count_alloc(purpose, size - HEADER_BYTES);
	}
}

static void count_free(struct htally_purpose *purpose, int size)
{
	struct htally_local *local = counters();

	if (local) {
		htally_local_free(local, purpose, size - HEADER_BYTES);
		htally_local_unmap(local, heap, size);
	} else {
		htally_count_free(purpose, size - HEADER_BYTES);
		htally_count_unmap(heap, size);
	}
}

static void *heap_malloc(int bytes)
{
	struct htally_purpose *purpose = htally_sqlite_current;
	struct header *header;
	int size;

	if (bytes > INT_MAX - HEADER_BYTES)
		return NULL;
	header = inner.xMalloc(bytes + HEADER_BYTES);
	if (!header)
		return fail(bytes, __builtin_return_address(0));
	if (!purpose)
		purpose = purposes[HTALLY_SQLITE_UNKNOWN];
	header->purpose = purpose;
	size = inner.xSize(header);
	if (!htally_sqlite_tuning.uncounted)
		count_alloc(purpose, size);
	return offer(header, size - HEADER_BYTES, __builtin_return_address(0));
}

static void heap_free(void *block)
{
	struct header *header = header_of(block);

	if (!htally_sqlite_tuning.uncounted)
		count_free(header->purpose, inner.xSize(header));
	htally_free_note(instance, block);
	inner.xFree(header);
}

static void count_resize(struct htally_purpose *purpose, int before, int after)
{
	if (after > before)
		htally_count_map(heap, after - before);
	htally_count_resize(purpose, before, after);
	if (after < before)
		htally_count_unmap(heap, before - after);
}

static void *heap_realloc(void *block, int bytes)
{
	struct header *header = header_of(block);
	const int before = inner.xSize(header);
	/* Where no block is: the old address may soon be another thread's. */
	const void *parked = (char *)block + 1;
	uint32_t size;
	bool sampled;
	int after;

	if (bytes > INT_MAX - HEADER_BYTES)
		return NULL;
	sampled = htally_maybe_sampled(instance, block) &&
		  htally_move_note(instance, block, parked);
	header = inner.xRealloc(header, bytes + HEADER_BYTES);
	if (sampled)
		htally_move_note(instance, parked, header ? NULL : block);
	if (!header)
		return fail(bytes, __builtin_return_address(0));
	after = inner.xSize(header);
	if (!htally_sqlite_tuning.uncounted)
		count_resize(header->purpose, before, after);
	size = after - HEADER_BYTES;
	if (joined != instance || size > htally_alloc_leeway(&thread))
		return sample_resized(header, before - HEADER_BYTES, size,
				      __builtin_return_address(0));
	(void)htally_alloc_due(&thread, size);
	return header + 1;
}

static int heap_size(void *block)
{
	return inner.xSize(header_of(block)) - HEADER_BYTES;
}

/* 0 means that the request can't be met. */
static int heap_roundup(int bytes)
{
	int size;

	if (bytes > INT_MAX - HEADER_BYTES)
		return 0;
	size = inner.xRoundup(bytes + HEADER_BYTES);
	return size ? size - HEADER_BYTES : 0;
}

int htally_sqlite_heap_register(struct htally *tally)
{
	static const char *const names[HTALLY_SQLITE_UNKNOWN] = {
		[HTALLY_SQLITE_FILE_CACHE] = "file-cache",
		[HTALLY_SQLITE_MEMORY_CACHE] = "memory-cache",
		[HTALLY_SQLITE_OPEN] = "open",
		[HTALLY_SQLITE_PREPARE] = "prepare",
		[HTALLY_SQLITE_STEP] = "step",
	};
	int err = htally_space_add(tally, "heap", 1, &heap);

	instance = tally;
	if (!err)
		err = htally_space_sampled(tally, heap,
					   HTALLY_SAMPLED_LIVE |
						   HTALLY_SAMPLED_ALLOCATED);
	for (int i = 0; !err && i < HTALLY_SQLITE_UNKNOWN; i++)
		err = htally_purpose_add(heap, names[i], &purposes[i]);
	if (!err)
		purposes[HTALLY_SQLITE_UNKNOWN] = htally_purpose_unknown(heap);
	return err;
}

void htally_sqlite_heap_forget(void)
{
	instance = NULL;
	heap = NULL;
	memset(purposes, 0, sizeof(purposes));
}

void htally_sqlite_heap_wrap(void)
{
	sqlite3_mem_methods outer;

	sqlite3_config(SQLITE_CONFIG_GETMALLOC, &inner);
	outer = inner;
	outer.xMalloc = heap_malloc;
	outer.xFree = heap_free;
	outer.xRealloc = heap_realloc;
	outer.xSize = heap_size;
	outer.xRoundup = heap_roundup;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &outer);
}

void htally_sqlite_heap_unwrap(void)
{
	sqlite3_config(SQLITE_CONFIG_MALLOC, &inner);
}

struct htally_space *htally_sqlite_heap(void)
{
	return heap;
}

struct htally_purpose *htally_sqlite_purpose(enum htally_sqlite_use use)
{
	return (unsigned int)use <= HTALLY_SQLITE_UNKNOWN ? purposes[use] :
							    NULL;
}

struct htally_purpose *htally_sqlite_charge(struct htally_purpose *purpose)
{
	struct htally_purpose *before = htally_sqlite_current;

	htally_sqlite_current = purpose;
	return before;
}
