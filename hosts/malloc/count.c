// SPDX-License-Identifier: MIT
/*
 * Exact counters by size class. A block counts as its usable size, which the
 * allocator can tell again when it is freed, so blocks need no header of ours.
 */
#include "hosts/malloc/allocator.h"

#ifdef HTALLY_HAVE_RSEQ_PATH
#include <sys/single_threaded.h>
#endif

#define SPACE "malloc"
#define SIZE_BITS 64
/* The first class ends at 2^5 bytes, and each of the others doubles. */
#define FIRST_CLASS_BITS 5

static const char *const names[] = {
	"0-32",	    "32-64",	 "64-128",    "128-256", "256-512", "512-1K",
	"1K-2K",    "2K-4K",	 "4K-8K",     "8K-16K",	 "16K-32K", "32K-64K",
	"64K-128K", "128K-256K", "256K-512K", "512K-1M", "1M-2M",   "2M-4M",
	"4M-8M",    "8M-16M",	 "over-16M",
};

#define CLASSES (sizeof(names) / sizeof(*names))

/* Laid out as the library's cells. */
struct totals {
	uint64_t bytes;
	uint64_t calls;
};

struct measure {
	size_t size;
	size_t bit; /* the top one of the size less one */
};

bool counting;

static struct htally_purpose *purposes[SIZE_BITS];
/* From those, to shorten the chain of loads before a store. */
static struct totals *cells[2][SIZE_BITS];
static const uint32_t *gate;
/* Blocks from before the start, which may be freed after it. One thread. */
static struct totals early[SIZE_BITS];

always_inline size_t top_bit(size_t value)
{
/* Left to itself, gcc spends an instruction on widening the result. */
#if defined(__x86_64__) && defined(__LP64__) && !defined(__CHECKER__)
	__asm__("bsrq %0, %0" : "+r"(value) : : "cc");
	return value;
#else
	return (SIZE_BITS - 1U) ^ (unsigned int)__builtin_clzll(value);
#endif
}

/* glibc's own function would double the cost of a count. */
always_inline struct measure measure(void *block, bool glibc)
{
	size_t size;

	if (!glibc || unlikely(chunk_is_mapped(block))) {
		size = next.usable_size(block);
		return (struct measure){ size, top_bit((size - 1) | 1) };
	}
	size = chunk_usable_size(block);
	return (struct measure){ size, top_bit(size - 1) };
}

#ifdef HTALLY_HAVE_RSEQ_PATH
/*
 * A process with one thread needs no restartable sequence, just as glibc's
 * malloc then takes no lock: it adds to CPU 0's cell, with instructions that a
 * signal can't split. The gate is shut in a child that shares the recording.
 */
always_inline bool count_alone(enum htally_side side, struct measure block)
{
	struct totals *cell;
	bool shut;

	if (unlikely(!__libc_single_threaded))
		return false;
	__asm__ __volatile__("cmpl $0, %1" : "=@ccz"(shut) : "m"(*gate));
	if (unlikely(shut))
		return false;
	cell = cells[side][block.bit];
	__asm__ __volatile__("addq %2, %0\n\tincq %1"
			     : "+m"(cell->bytes), "+m"(cell->calls)
			     : "r"(block.size)
			     : "cc");
	return true;
}
#else
#define count_alone(side, block) false
#endif

always_inline void *counted(void *block, bool glibc)
{
	const struct measure now = measure(block, glibc);

	if (!count_alone(HTALLY_SIDE_ADDED, now))
		htally_count_alloc(purposes[now.bit], now.size);
	return block;
}

/*
 * The size, which only a failure needs, shares a register with the block. Left
 * to itself, the compiler would save and restore a second one.
 */
#if defined(__x86_64__) && !defined(__CHECKER__)
#define KEEP(value) __asm__ __volatile__("" : "+b"(value))
#else
#define KEEP(value) ((void)0)
#endif

always_inline void *outcome(void *block, size_t size, bool glibc)
{
	if (unlikely(!block))
		return thread_fail(size, CALLER);
	KEEP(block);
	return counted(block, glibc);
}

always_inline void *allocated(size_t size, bool glibc)
{
	size_t kept = size;

	KEEP(kept);
	return outcome(next.route.malloc(size), kept, glibc);
}

always_inline void *zeroed(size_t count, size_t size, bool glibc)
{
	size_t kept = count * size;

	KEEP(kept);
	return outcome(next.route.calloc(count, size), kept, glibc);
}

always_inline void uncount(struct measure block)
{
	if (!count_alone(HTALLY_SIDE_REMOVED, block))
		htally_count_free(purposes[block.bit], block.size);
}

always_inline void *resized(void *old, size_t size, bool glibc)
{
	const struct measure before = measure(old, glibc);
	void *block = next.route.realloc(old, size);

	if (block || !size)
		uncount(before);
	return block ? counted(block, glibc) : thread_fail(size, CALLER);
}

#define DEFINE_ROUTE(name, glibc)                                              \
	static void *name##_malloc(size_t size)                                \
	{                                                                      \
		return allocated(size, glibc);                                 \
	}                                                                      \
	static void *name##_calloc(size_t count, size_t size)                  \
	{                                                                      \
		return zeroed(count, size, glibc);                             \
	}                                                                      \
	static void *name##_realloc(void *block, size_t size)                  \
	{                                                                      \
		return resized(block, size, glibc);                            \
	}                                                                      \
	static void name##_free(void *block)                                   \
	{                                                                      \
		if (!block)                                                    \
			return;                                                \
		uncount(measure(block, glibc));                                \
		next.route.free(block);                                        \
	}                                                                      \
	static const struct route name##_route = {                             \
		name##_malloc, name##_calloc, name##_realloc, name##_free      \
	}

DEFINE_ROUTE(glibc, true);
DEFINE_ROUTE(any, false);

const struct route *count_route(void)
{
	if (!counting)
		return &next.route;
	return next.glibc ? &glibc_route : &any_route;
}

static void count_early(void *block, uint64_t sign)
{
	struct measure now;

	if (settled || !block || !next.usable_size)
		return;
	now = measure(block, next.glibc);
	early[now.bit].bytes += sign * now.size;
	early[now.bit].calls += sign;
}

void count_block(void *block)
{
	if (counting && block)
		counted(block, next.glibc);
	else
		count_early(block, 1);
}

void uncount_block(void *block)
{
	if (counting)
		uncount(measure(block, next.glibc));
	else
		count_early(block, -1);
}

struct htally_purpose *count_purpose(void *block, size_t *size)
{
	struct measure now;

	*size = 0;
	if (!counting)
		return NULL;
	now = measure(block, next.glibc);
	*size = now.size;
	return purposes[now.bit];
}

static size_t class_of(size_t bit)
{
	const size_t class =
		bit < FIRST_CLASS_BITS ? 0 : bit + 1 - FIRST_CLASS_BITS;

	/* A size of 0 wraps round to the top bit, which no block has. */
	if (bit == SIZE_BITS - 1)
		return 0;
	return class < CLASSES ? class : CLASSES - 1;
}

/* A forked child may free what its parent allocated. */
static void inherit(struct htally_purpose *purpose, const char *name,
		    const struct htally_snapshot *parent)
{
	struct htally_row row;

	if (parent && !htally_snapshot_find(parent, HTALLY_ROW_PURPOSE, SPACE,
					    name, &row))
		htally_count_alloc_batch(purpose, (uint64_t)row.live,
					 row.added_calls - row.removed_calls);
}

int count_start(struct htally *tally, bool exact,
		const struct htally_snapshot *parent)
{
	struct htally_purpose *classes[CLASSES];
	struct htally_space *space;
	int err = htally_space_add(tally, SPACE, 1, &space);

	if (!err) {
		preload_map_process(space);
		err = htally_space_sampled(tally, space,
					   HTALLY_SAMPLED_LIVE |
						   HTALLY_SAMPLED_ALLOCATED);
	}
	for (size_t i = 0; exact && !err && i < CLASSES; i++) {
		err = htally_purpose_add(space, names[i], &classes[i]);
		if (!err)
			inherit(classes[i], names[i], parent);
	}
	if (err || !exact)
		return err;
	for (size_t bit = 0; bit < SIZE_BITS; bit++) {
		purposes[bit] = classes[class_of(bit)];
		for (size_t side = 0; side < 2; side++)
			cells[side][bit] = purposes[bit]->cells[side];
		htally_count_alloc_batch(purposes[bit], early[bit].bytes,
					 early[bit].calls);
		early[bit] = (struct totals){ 0 };
	}
	gate = classes[0]->gate;
	counting = true;
	return 0;
}
