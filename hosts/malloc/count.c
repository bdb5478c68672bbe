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

/* What a route is compiled for. */
struct kind {
	bool glibc;
	bool pins;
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

/* Tells the compiler, which then leaves a test out of htally_pins_meet(). */
always_inline size_t known_small(size_t size)
{
	if (size > SMALL_LIMIT)
		__builtin_unreachable();
	return size;
}

always_inline bool meets_window(const void *block, size_t size, bool pins)
{
	return pins && htally_pins_meet(&windows, block, size);
}

always_inline void *pinned(void *block, size_t size, bool pins,
			   const void *caller)
{
	return meets_window(block, size, pins) ? pin(block, size, caller) :
						 block;
}

static __attribute__((noinline)) void *counted_slowly(void *block,
						      const void *caller)
{
	const struct measure now = measure(block, next.glibc);

	htally_local_alloc(preload_counters(), purposes[now.bit], now.size);
	return pinned(block, now.size, pinning, caller);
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
always_inline void *counted_by_request(void *block, size_t size, bool pins)
{
	const size_t usable = chunk_usable_size(chunk_word(block));
	/* A large size wraps round, to a class that its chunk then exceeds. */
	const struct step *step =
		step_of((size + CHUNK_ROUNDING) % SMALL_LIMIT);

	if (unlikely(usable > step->most) || !htally_local_owns(&preload_local))
		return counted_slowly(block, CALLER);
	htally_local_alloc(&preload_local, step->purpose, usable);
	return pinned(block, known_small(usable), pins, CALLER);
}

/* The same for another allocator, whose sizes seldom leave the request's class. */
always_inline void *counted_by_asking(void *block, size_t size, bool pins)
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
	return pinned(block, usable, pins, CALLER);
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

always_inline void *outcome(void *block, size_t size, struct kind kind)
{
	if (unlikely(!block))
		return thread_fail(size, CALLER);
	return kind.glibc ? counted_by_request(block, size, kind.pins) :
			    counted_by_asking(block, size, kind.pins);
}

always_inline void *allocated(size_t size, struct kind kind)
{
	size_t kept = size;

	KEEP(kept);
	return outcome(next.route.malloc(size), kept, kind);
}

always_inline void *zeroed(size_t count, size_t size, struct kind kind)
{
	size_t kept = count * size;

	KEEP(kept);
	return outcome(next.route.calloc(count, size), kept, kind);
}

always_inline void uncount(struct measure block)
{
	htally_local_free(preload_counters(), purposes[block.bit], block.size);
}

always_inline void let_go(void *block)
{
	const struct measure now = measure(block, next.glibc);

	uncount(now);
	if (meets_window(block, now.size, pinning))
		unpin(block, now.size);
}

static __attribute__((noinline)) void release_slowly(void *block)
{
	let_go(block);
	next.route.free(block);
}

static __attribute__((noinline)) void release_pinned(void *block, size_t size)
{
	unpin(block, size);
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

always_inline void released(void *block, struct kind kind)
{
	const size_t word = kind.glibc ? chunk_word(block) : 0;
	size_t size = chunk_usable_size(word);

	if (kind.glibc && !is_easy(word)) {
		release_slowly(block);
		return;
	}
	if (kind.glibc) {
		uncount_small(word);
		size = known_small(size);
	} else {
		const struct measure now = measure(block, false);

		uncount(now);
		size = now.size;
	}
	if (meets_window(block, size, kind.pins))
		release_pinned(block, size);
	else
		next.route.free(block);
}

/* The old block leaves its window first: another thread may be given it at once. */
static __attribute__((noinline)) void *resized_slowly(void *old, size_t size,
						      const void *caller)
{
	const struct measure before = measure(old, next.glibc);
	void *block;

	if (meets_window(old, before.size, pinning))
		unpin(old, before.size);
	block = next.route.realloc(old, size);
	if (block || !size)
		uncount(before);
	else
		pinned(old, before.size, pinning, caller);
	return block ? counted_slowly(block, caller) :
		       thread_fail(size, caller);
}

always_inline void *resized(void *old, size_t size, struct kind kind)
{
	const size_t word = kind.glibc ? chunk_word(old) : 0;
	void *block;

	if (!kind.glibc || unlikely(!size) || !is_easy(word) ||
	    meets_window(old, known_small(chunk_usable_size(word)), kind.pins))
		return resized_slowly(old, size, CALLER);
	block = next.route.realloc(old, size);
	if (unlikely(!block))
		return thread_fail(size, CALLER);
	uncount_small(word);
	return counted_by_request(block, size, kind.pins);
}

#define DEFINE_ROUTE(name, ...)                                                \
	static const struct kind name##_kind = { __VA_ARGS__ };                \
	static void *name##_malloc(size_t size)                                \
	{                                                                      \
		return allocated(size, name##_kind);                           \
	}                                                                      \
	static void *name##_calloc(size_t count, size_t size)                  \
	{                                                                      \
		return zeroed(count, size, name##_kind);                       \
	}                                                                      \
	static void *name##_realloc(void *block, size_t size)                  \
	{                                                                      \
		return resized(block, size, name##_kind);                      \
	}                                                                      \
	static void name##_free(void *block)                                   \
	{                                                                      \
		if (block)                                                     \
			released(block, name##_kind);                          \
	}                                                                      \
	static const struct route name##_route = {                             \
		name##_malloc, name##_calloc, name##_realloc, name##_free      \
	}

DEFINE_ROUTE(glibc, .glibc = true);
DEFINE_ROUTE(glibc_pins, .glibc = true, .pins = true);
DEFINE_ROUTE(any, .glibc = false);
DEFINE_ROUTE(any_pins, .pins = true);

const struct route *count_route(void)
{
	if (!counting)
		return &next.route;
	if (pinning)
		return next.glibc ? &glibc_pins_route : &any_pins_route;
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

void count_block(void *block, const void *caller)
{
	if (counting && block)
		counted_slowly(block, caller);
	else
		count_early(block, 1);
}

void uncount_block(void *block)
{
	if (counting)
		let_go(block);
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
