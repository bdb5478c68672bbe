// SPDX-License-Identifier: MIT
/*
 * SQLite's allocator, wrapped. A block is often freed far from where it was
 * allocated, so it carries its purpose, in a trailer: a header would spoil its
 * alignment, and break a program that gives it to free(). SQLite is told sizes
 * without the trailer, and the purposes count those same sizes; "mapped" is
 * what the allocator underneath handed out, trailers included.
 *
 * SQLite holds its global mutex here, so nothing polls but the preload, whose
 * callbacks make no use of SQLite.
 */
#include "hosts/sqlite/adapter.h"

#include <heaptally/ahead.h>
#include <heaptally/alloc.h>
#include <limits.h>
#include <string.h>

/* Sizes are multiples of 8. */
#define TRAILER_BYTES 8

_Thread_local struct htally_purpose *htally_sqlite_current;

struct htally_sqlite_tuning htally_sqlite_tuning;

static _Thread_local struct htally_thread thread;
/* The instance that it is set up for. */
static _Thread_local const struct htally *joined;
static _Thread_local unsigned int calls;

static sqlite3_mem_methods inner;
static struct htally *instance;
static struct htally_space *heap;
static struct htally_purpose *purposes[HTALLY_SQLITE_UNKNOWN + 1];

/* Here and in the next, @size includes the trailer. */
static struct htally_purpose *purpose_of(const char *block, int size)
{
	void *purpose;

	memcpy(&purpose, block + size - TRAILER_BYTES, sizeof(purpose));
	return purpose;
}

static void set_purpose(char *block, int size, const void *purpose)
{
	memcpy(block + size - TRAILER_BYTES, &purpose, sizeof(purpose));
}

/* Returns whether the thread was set up already. */
static bool join(void)
{
	if (joined == instance)
		return true;
	joined = instance;
	if (htally_sqlite_tuning.thread_init)
		htally_sqlite_tuning.thread_init(&thread);
	else
		htally_thread_init(&thread, instance);
	return false;
}

static __attribute__((noinline)) void *sample(void *block, size_t size,
					      const void *caller)
{
	const struct htally_allocation allocation = {
		.address = block,
		.size = size,
		.purpose = purpose_of(block, (int)size + TRAILER_BYTES),
		.caller = caller,
	};

	if (!join() && !htally_alloc_due(&thread, size))
		return block;
	htally_alloc_sample(&thread, &allocation);
	if (htally_sqlite_tuning.poll)
		htally_sqlite_tuning.poll(size);
	return block;
}

static __attribute__((noinline)) void *
sample_resized(void *block, size_t old_size, size_t size, const void *caller)
{
	const struct htally_allocation allocation = {
		.address = block,
		.size = size,
		.purpose = purpose_of(block, (int)size + TRAILER_BYTES),
		.caller = caller,
	};

	join();
	htally_resize_note(&thread, NULL, old_size, &allocation);
	if (htally_sqlite_tuning.poll)
		htally_sqlite_tuning.poll(size);
	return block;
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

static void *offer(void *block, uint32_t size, const void *caller)
{
	if (joined != instance || htally_alloc_due(&thread, size))
		return sample(block, size, caller);
	return block;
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
		htally_local_alloc(local, purpose, size - TRAILER_BYTES);
	} else {
		htally_count_map(heap, size);
		htally_count_alloc(purpose, size - TRAILER_BYTES);
	}
}

static void count_free(struct htally_purpose *purpose, int size)
{
	struct htally_local *local = counters();

	if (local) {
		htally_local_free(local, purpose, size - TRAILER_BYTES);
		htally_local_unmap(local, heap, size);
	} else {
		htally_count_free(purpose, size - TRAILER_BYTES);
		htally_count_unmap(heap, size);
	}
}

static void *heap_malloc(int bytes)
{
	struct htally_purpose *purpose = htally_sqlite_current;
	void *block;
	int size;

	calls++;
	if (bytes > INT_MAX - TRAILER_BYTES)
		return NULL;
	block = inner.xMalloc(bytes + TRAILER_BYTES);
	if (!block)
		return fail(bytes, __builtin_return_address(0));
	if (!purpose)
		purpose = purposes[HTALLY_SQLITE_UNKNOWN];
	size = inner.xSize(block);
	set_purpose(block, size, purpose);
	if (!htally_sqlite_tuning.uncounted)
		count_alloc(purpose, size);
	return offer(block, size - TRAILER_BYTES, __builtin_return_address(0));
}

static void heap_free(void *block)
{
	if (!htally_sqlite_tuning.uncounted) {
		const int size = inner.xSize(block);

		count_free(purpose_of(block, size), size);
	}
	htally_free_note(instance, block);
	inner.xFree(block);
}

static void count_resize(struct htally_purpose *purpose, int before, int after)
{
	if (after > before)
		htally_count_map(heap, after - before);
	htally_count_resize(purpose, before, after);
	if (after < before)
		htally_count_unmap(heap, before - after);
}

static void *heap_realloc(void *old, int bytes)
{
	const int before = inner.xSize(old);
	struct htally_purpose *purpose = purpose_of(old, before);
	/* Where no block is: the old address may soon be another thread's. */
	const void *parked = (char *)old + 1;
	void *block;
	uint32_t size;
	bool sampled;
	int after;

	if (bytes > INT_MAX - TRAILER_BYTES)
		return NULL;
	sampled = htally_maybe_sampled(instance, old) &&
		  htally_move_note(instance, old, parked);
	block = inner.xRealloc(old, bytes + TRAILER_BYTES);
	if (sampled)
		htally_move_note(instance, parked, block ? NULL : old);
	if (!block)
		return fail(bytes, __builtin_return_address(0));
	after = inner.xSize(block);
	set_purpose(block, after, purpose);
	if (!htally_sqlite_tuning.uncounted)
		count_resize(purpose, before, after);
	size = after - TRAILER_BYTES;
	if (joined != instance || size > htally_alloc_leeway(&thread))
		return sample_resized(block, before - TRAILER_BYTES, size,
				      __builtin_return_address(0));
	(void)htally_alloc_due(&thread, size);
	return block;
}

static int heap_size(void *block)
{
	return inner.xSize(block) - TRAILER_BYTES;
}

/* 0 means that the request can't be met. */
static int heap_roundup(int bytes)
{
	int size;

	if (bytes > INT_MAX - TRAILER_BYTES)
		return 0;
	size = inner.xRoundup(bytes + TRAILER_BYTES);
	return size ? size - TRAILER_BYTES : 0;
}

/*
 * sqlite3_config() fails once SQLite is initialised. A block that outlived a
 * shutdown would reach an allocator that disagrees about its trailer.
 */
bool htally_sqlite_is_idle(void)
{
	sqlite3_mem_methods methods = { 0 };

	return sqlite3_config(SQLITE_CONFIG_GETMALLOC, &methods) == SQLITE_OK &&
	       methods.xMalloc && !sqlite3_memory_used();
}

unsigned int htally_sqlite_heap_calls(void)
{
	return calls;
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
