// SPDX-License-Identifier: MIT
/*
 * Hooks on PyObject_Malloc(), PyMem_Malloc() and their kin, which hold the GIL.
 * A block in a pool is counted here, by the pool's own header, and shares
 * malloc's countdown. Any other came from malloc(), which has done all that.
 *
 * Most calls are for a small object, and over plain pymalloc its size says which
 * pool it will be in. Those are counted beforehand, and end in a jump.
 */
#include "hosts/python/pools.h"

#define out_of_line static __attribute__((noinline))

enum domain {
	OBJECTS,
	BUFFERS,
	DOMAINS
};

size_t blocks_prefix;

static PyMemAllocatorEx inner[DOMAINS];
static struct htally_purpose *purposes[BLOCK_CLASSES];
static bool counted;
/* Has the one block that came before the hooks, until that is counted. */
static const struct pool *first;
/* The largest size that is counted beforehand; 0 if none can be. */
static size_t foreseen_max;
/* The purpose of the allocation that is under way, if it was. */
static _Thread_local struct htally_purpose *foreseen;
static bool attention; /* is due at the next chance */

out_of_line void count_slowly(size_t class, bool freed)
{
	if (freed)
		htally_local_free(preload_counters(), purposes[class],
				  class_size(class));
	else
		htally_local_alloc(preload_counters(), purposes[class],
				   class_size(class));
}

static struct htally_purpose *purpose_of(void *block, size_t *size)
{
	const size_t class = pool_of(block)->class;

	*size = counted ? class_size(class) : 0;
	return counted ? purposes[class] : NULL;
}

static void learn_from_first(const void *block)
{
	const struct pool *pool = pool_of(block);

	blocks_prefix =
		(size_t)((const char *)block - (const char *)(pool + 1)) %
		class_size(pool->class);
	if (counted)
		count_slowly(first->class, false);
	first = NULL;
	foreseen_max = blocks_prefix ? 0 : BLOCK_MAX;
}

/* What needs the GIL, and a heap that pymalloc is not changing. */
static void attend(void)
{
	if (self.busy)
		return;
	__atomic_store_n(&attention, false, __ATOMIC_RELAXED);
	if (untyped.block)
		types_settle(NULL);
	life_poll();
	life_check_end();
	if (preload_tally && htally_census_wanted(preload_latest))
		census_if_due();
	blocks_beckon();
}

void blocks_beckon(void)
{
	if (!life_is_steady() ||
	    (preload_tally && htally_census_wanted(preload_latest)))
		__atomic_store_n(&attention, true, __ATOMIC_RELAXED);
}

always_inline void *await_if_sampled(void *block, size_t size,
				     enum domain domain)
{
	if (domain == OBJECTS && block && maybe_sampled(block))
		types_await(block, size);
	return block;
}

out_of_line void *offer(void *block, size_t size, enum domain domain,
			const void *caller)
{
	thread_undo(size, caller);
	if (first)
		learn_from_first(block);
	attend();
	thread_offer_as(block, size, caller, purpose_of);
	return await_if_sampled(block, size, domain);
}

always_inline void *offer_if_due(void *block, size_t size, enum domain domain,
				 const void *caller)
{
	return thread_due(size) ? offer(block, size, domain, caller) : block;
}

out_of_line void *born_slowly(void *block, size_t size, enum domain domain,
			      const void *caller)
{
	if (counted)
		count_slowly(pool_of(block)->class, false);
	return offer_if_due(block, size, domain, caller);
}

always_inline void *born(void *block, size_t size, enum domain domain,
			 const void *caller)
{
	struct zone *zone = zone_of(block);
	size_t class;

	if (!zone)
		return block;
	if (domain == BUFFERS)
		*buffer_word(zone, block) |= buffer_bit(block);
	if (!htally_local_owns(&preload_local))
		return born_slowly(block, size, domain, caller);
	class = pool_of(block)->class;
	htally_local_alloc(&preload_local, purposes[class], class_size(class));
	return offer_if_due(block, size, domain, caller);
}

/* Around a call that may go on to malloc(), whose stack should not show us. */
always_inline void before_malloc(void)
{
	if (unlikely(untyped.block ||
		     __atomic_load_n(&attention, __ATOMIC_RELAXED)))
		attend();
	foreseen = NULL;
	stack_hook_frame = __builtin_frame_address(0);
}

always_inline void *after_malloc(void *block, size_t size, enum domain domain,
				 const void *caller)
{
	stack_hook_frame = NULL;
	if (zone_of(block))
		return born(block, size, domain, caller);
	return await_if_sampled(block, size, domain);
}

out_of_line void *allocate_any(void *context, size_t size, enum domain domain)
{
	before_malloc();
	return after_malloc(inner[domain].malloc(context, size), size, domain,
			    CALLER);
}

out_of_line void *allocate_due(void *context, size_t size)
{
	htally_alloc_undo(&self.sampler, size);
	return allocate_any(context, size, OBJECTS);
}

always_inline void *allocate_in(void *context, size_t size, enum domain domain)
{
	const size_t class = (size - 1) / BLOCK_GRAIN;

	if (unlikely(size - 1 >= foreseen_max))
		return allocate_any(context, size, domain);
	if (domain == BUFFERS) {
		foreseen = NULL;
		return born(inner[domain].malloc(context, size), size, domain,
			    CALLER);
	}
	if (thread_due(size))
		return allocate_due(context, size);
	if (htally_local_owns(&preload_local)) {
		foreseen = purposes[class];
		htally_local_alloc(&preload_local, foreseen, class_size(class));
	} else if (counted) {
		return allocate_due(context, size);
	}
	return inner[domain].malloc(context, size);
}

void blocks_starved(void)
{
	for (size_t class = 0; foreseen && class < BLOCK_CLASSES; class ++)
		if (purposes[class] == foreseen)
			count_slowly(class, true);
	foreseen = NULL;
}

always_inline void *zero_in(void *context, size_t count, size_t size,
			    enum domain domain)
{
	before_malloc();
	return after_malloc(inner[domain].calloc(context, count, size),
			    count * size, domain, CALLER);
}

/* The last chance to see a sample's type, or the heap before Python ends. */
static void before_release(const void *block)
{
	if (self.busy)
		return;
	if (untyped.block == block)
		types_settle(block);
	life_check_end();
}

always_inline void uncount(struct zone *zone, const void *block, size_t class,
			   enum domain domain)
{
	if (domain == BUFFERS)
		*buffer_word(zone, block) &= ~buffer_bit(block);
	if (htally_local_owns(&preload_local))
		htally_local_free(&preload_local, purposes[class],
				  class_size(class));
	else if (counted)
		count_slowly(class, true);
}

/* After its count, since the profile may look at that. */
static void end_sample(const void *block)
{
	if (htally_move_note(preload_latest, block, NULL))
		thread_poll(HTALLY_SAMPLE_DEFAULT);
}

out_of_line void release_slowly(void *context, void *block, enum domain domain)
{
	const bool sampled = block && maybe_sampled(block);
	struct zone *zone;

	if (sampled)
		before_release(block);
	zone = zone_of(block);
	if (zone)
		uncount(zone, block, pool_of(block)->class, domain);
	if (zone && sampled)
		end_sample(block);
	if (!zone && domain == OBJECTS)
		types_forget(block);
	inner[domain].free(context, block);
}

always_inline void release_in(void *context, void *block, enum domain domain)
{
	struct zone *zone = zone_of(block);

	if (!zone || maybe_sampled(block) ||
	    (!htally_local_owns(&preload_local) && counted)) {
		release_slowly(context, block, domain);
		return;
	}
	if (domain == BUFFERS)
		*buffer_word(zone, block) &= ~buffer_bit(block);
	if (htally_local_owns(&preload_local)) {
		const size_t class = pool_of(block)->class;

		htally_local_free(&preload_local, purposes[class],
				  class_size(class));
	}
	inner[domain].free(context, block);
}

/* As with realloc(), all of the result belongs to this call. */
always_inline void *resize_in(void *context, void *old, size_t size,
			      enum domain domain)
{
	struct zone *zone;
	size_t class;
	void *block;

	if (!old)
		return allocate_in(context, size, domain);
	before_malloc();
	zone = zone_of(old);
	class = zone ? pool_of(old)->class : 0;
	block = inner[domain].realloc(context, old, size);
	if (block && zone) {
		uncount(zone, old, class, domain);
		if (maybe_sampled(old))
			end_sample(old);
	}
	return after_malloc(block, size, domain, CALLER);
}

#define DEFINE_HOOKS(name, domain)                                             \
	static void *name##_malloc(void *context, size_t size)                 \
	{                                                                      \
		return allocate_in(context, size, domain);                     \
	}                                                                      \
	static void *name##_calloc(void *context, size_t count, size_t size)   \
	{                                                                      \
		return zero_in(context, count, size, domain);                  \
	}                                                                      \
	static void *name##_realloc(void *context, void *block, size_t size)   \
	{                                                                      \
		return resize_in(context, block, size, domain);                \
	}                                                                      \
	static void name##_free(void *context, void *block)                    \
	{                                                                      \
		release_in(context, block, domain);                            \
	}                                                                      \
	static const PyMemAllocatorEx name##_hooks = { NULL, name##_malloc,    \
						       name##_calloc,          \
						       name##_realloc,         \
						       name##_free }

DEFINE_HOOKS(object, OBJECTS);
DEFINE_HOOKS(buffer, BUFFERS);

static void hook(PyMemAllocatorDomain theirs, enum domain domain,
		 PyMemAllocatorEx hooks)
{
	PyMem_GetAllocator(theirs, &inner[domain]);
	hooks.ctx = inner[domain].ctx;
	PyMem_SetAllocator(theirs, &hooks);
}

void blocks_hook(const void *pool)
{
	first = pool;
	hook(PYMEM_DOMAIN_OBJ, OBJECTS, object_hooks);
	hook(PYMEM_DOMAIN_MEM, BUFFERS, buffer_hooks);
	thread_hurry();
}

void blocks_leave(void)
{
	foreseen_max = 0;
}

int blocks_start(struct htally_space *space, bool exact)
{
	int err = 0;

	for (size_t class = 0; exact && !err && class < BLOCK_CLASSES;
	     class ++) {
		char name[sizeof("512")];

		snprintf(name, sizeof(name), "%zu", class_size(class));
		err = htally_purpose_add(space, name, &purposes[class]);
	}
	counted = exact && !err;
	foreseen = NULL;
	/* In a forked child, what the first block showed still holds. */
	if (!err && inner[OBJECTS].malloc && !first && !blocks_prefix)
		foreseen_max = BLOCK_MAX;
	blocks_beckon();
	return err;
}

uint64_t blocks_live(void)
{
	int64_t live = 0;

	if (!counted)
		return arenas_bytes();
	for (size_t class = 0; class < BLOCK_CLASSES; class ++)
		live += htally_purpose_live(purposes[class]);
	return live > 0 ? (uint64_t)live : 0;
}
