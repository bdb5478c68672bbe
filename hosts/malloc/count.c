// SPDX-License-Identifier: MIT
/*
 * Exact counters by size class. A block counts as its usable size, which the
 * allocator can tell again when it is freed, so blocks need no header of ours.
 */
#include "hosts/malloc/allocator.h"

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

/* glibc's chunks are multiples of this, and those below the limit are small. */
#define GRAIN 16
#define SMALL_LIMIT 2048
/* What glibc adds to a request before it rounds down. */
#define CHUNK_ROUNDING (sizeof(size_t) + GRAIN - 1)

/* The class of a small size. */
struct step {
	struct htally_purpose *purpose;
	size_t most; /* the largest usable size that it has */
};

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
static struct step steps[SMALL_LIMIT / GRAIN];
/* By a chunk's size word, flags and all: masking would delay a free's store. */
static struct htally_purpose *by_word[SMALL_LIMIT];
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
	size = chunk_usable_size(chunk_word(block));
	return (struct measure){ size, top_bit(size - 1) };
}

always_inline void *counted(void *block, bool glibc)
{
	const struct measure now = measure(block, glibc);

	htally_local_alloc(preload_counters(), purposes[now.bit], now.size);
	return block;
}

static __attribute__((noinline)) void *counted_slowly(void *block)
{
	return counted(block, true);
}

/* One addition where an index would take two shifts. */
always_inline const struct step *step_of(size_t chunk)
{
	_Static_assert(sizeof(struct step) == GRAIN,
		       "a chunk's size is its offset");
	return (const void *)((const char *)steps + (chunk & -(size_t)GRAIN));
}

/*
 * A count's address must be known early: on many machines no later load passes
 * a store until then. So the class comes from the size that was asked for, and
 * the chunk's own size, which is seldom larger, only has to confirm it.
 */
always_inline void *counted_by_request(void *block, size_t size)
{
	const size_t usable = chunk_usable_size(chunk_word(block));
	/* A large size wraps round, to a class that its chunk then exceeds. */
	const struct step *step =
		step_of((size + CHUNK_ROUNDING) % SMALL_LIMIT);

	if (unlikely(usable > step->most) || !htally_local_owns(&preload_local))
		return counted_slowly(block);
	htally_local_alloc(&preload_local, step->purpose, usable);
	return block;
}

/* The same for another allocator, whose sizes seldom leave the request's class. */
always_inline void *counted_by_asking(void *block, size_t size)
{
	const struct step *step = step_of((size + GRAIN - 1) % SMALL_LIMIT);
	const size_t usable = next.usable_size(block);
	struct htally_purpose *purpose = step->purpose;

	if (unlikely(usable > step->most || usable < size)) {
		purpose = purposes[top_bit((usable - 1) | 1)];
		/* A branch, for a conditional move would wait for the size. */
		__asm__ __volatile__("");
	}
	htally_local_alloc(preload_counters(), purpose, usable);
	return block;
}

/*
 * One register is saved across the allocator's call. Left to itself, the
 * compiler would save and restore a second one.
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
	return glibc ? counted_by_request(block, size) :
		       counted_by_asking(block, size);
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
	htally_local_free(preload_counters(), purposes[block.bit], block.size);
}

static __attribute__((noinline)) void release_slowly(void *block)
{
	uncount(measure(block, true));
	next.route.free(block);
}

always_inline bool is_easy(size_t word)
{
	return !unlikely(word >= SMALL_LIMIT) &&
	       htally_local_owns(&preload_local);
}

always_inline void uncount_small(size_t word)
{
	htally_local_free(&preload_local, by_word[word],
			  chunk_usable_size(word));
}

always_inline void released(void *block, bool glibc)
{
	if (glibc && !is_easy(chunk_word(block))) {
		release_slowly(block);
		return;
	}
	if (glibc)
		uncount_small(chunk_word(block));
	else
		uncount(measure(block, false));
	next.route.free(block);
}

static __attribute__((noinline)) void *resized_slowly(void *old, size_t size,
						      const void *caller)
{
	const struct measure before = measure(old, next.glibc);
	void *block = next.route.realloc(old, size);

	if (block || !size)
		uncount(before);
	return block ? counted(block, next.glibc) : thread_fail(size, caller);
}

always_inline void *resized(void *old, size_t size, bool glibc)
{
	const size_t word = glibc ? chunk_word(old) : 0;
	void *block;

	if (!glibc || unlikely(!size) || !is_easy(word))
		return resized_slowly(old, size, CALLER);
	block = next.route.realloc(old, size);
	if (unlikely(!block))
		return thread_fail(size, CALLER);
	uncount_small(word);
	return counted_by_request(block, size);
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
		if (block)                                                     \
			released(block, glibc);                                \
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

static void fill_steps(void)
{
	for (size_t i = 0; i < SMALL_LIMIT / GRAIN; i++) {
		const size_t class =
			class_of(top_bit(i * GRAIN - sizeof(size_t) - 1));

		steps[i].most = (size_t)1 << (class + FIRST_CLASS_BITS);
		steps[i].purpose = purposes[top_bit(steps[i].most - 1)];
		for (size_t flags = 0; flags < GRAIN; flags++)
			by_word[i * GRAIN + flags] = steps[i].purpose;
	}
}

int count_start(struct htally *tally, bool exact)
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
	for (size_t i = 0; exact && !err && i < CLASSES; i++)
		err = htally_purpose_add(space, names[i], &classes[i]);
	if (err || !exact)
		return err;
	for (size_t bit = 0; bit < SIZE_BITS; bit++) {
		purposes[bit] = classes[class_of(bit)];
		htally_count_alloc_batch(purposes[bit], early[bit].bytes,
					 early[bit].calls);
		early[bit] = (struct totals){ 0 };
	}
	fill_steps();
	counting = true;
	return 0;
}
