/* SPDX-License-Identifier: MIT */
/* What the malloc preload's files share. */
#ifndef HOSTS_MALLOC_ALLOCATOR_H
#define HOSTS_MALLOC_ALLOCATOR_H

#include <errno.h>

#include "hosts/malloc/part.h"
#include "hosts/preload/module.h"

#define always_inline static inline __attribute__((__always_inline__))
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define CALLER __builtin_return_address(0)

/* So that the compiler reaches these without the GOT. */
#pragma GCC visibility push(hidden)

/* The calls that are hot enough to be routed. */
struct route {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
};

struct allocator {
	struct route route;
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	size_t (*usable_size)(void *block); /* NULL if it has none */
	bool glibc; /* and its chunks are laid out as below */
};

/* In the size word before a glibc chunk's data. */
#define CHUNK_FLAGS ((size_t)7)
#define CHUNK_IS_MMAPPED ((size_t)2)

always_inline size_t chunk_word(const void *block)
{
	return ((const size_t *)block)[-1];
}

always_inline bool chunk_is_mapped(const void *block)
{
	return chunk_word(block) & CHUNK_IS_MMAPPED;
}

/* Not for a mapped chunk, whose overhead depends on glibc's version. */
always_inline size_t chunk_usable_size(size_t word)
{
	return (word & ~CHUNK_FLAGS) - sizeof(size_t);
}

/* host.c: the allocator that the program would have had. */
extern struct allocator next;
/* The functions that come before ours, in the program; mostly all NULL. */
extern struct route own;
/* Where the wrappers go: straight to it, or by way of the counters. */
extern struct route route;
/* What to test for samples; never NULL. */
extern const struct htally_filter *filter;
/* The start is over, whether or not this process is recorded. */
extern bool settled;

/* Starts, unless an allocation by @caller is no safe place for that. */
void allocator_start(const void *caller);

/* bind.c */
/* The module that defines the next malloc(). */
extern struct module allocator;
/* libc's, if it is glibc. */
extern struct module glibc_module;
/* The allocator gave a size of 0 at the start. */
extern bool sizes_come_late;

/* Sets those, @next and @own, once. False while there is no allocator to call. */
bool allocator_ready(void);
/* Whether that is over, and not only far enough for a nested call. */
bool allocator_bound(void);
/* Has the allocator's entry for @name lead to our function of that name. */
void allocator_redirect(const struct module *us, const char *name);

/* apart.c: for each new instance. */
void apart_start(struct htally *tally);

/* derived.c */
void derived_resolve(void);
void derived_withdraw(const struct module *us);
/* Leaves @name out of that. */
void derived_keep(const char *name);

/* count.c */
extern bool counting;
const struct route *count_route(void);
int count_start(struct htally *tally, bool exact);
/* For a block that did not come through the route. */
void count_block(void *block, const void *caller);
void uncount_block(void *block);
/* Also gives the bytes that it counts as. */
struct htally_purpose *count_purpose(void *block, size_t *size);

/* maps.c */
/* For each new instance. */
void maps_start(struct htally *tally);

/* new.c */
void operators_resolve(void);
/* These edit the allocator's symbol table and @us's, which must be writable. */
void operators_redirect(const struct module *us);
void operators_withdraw(const struct module *us);
/* Leaves @name out of that, if nobody else defines it. */
void operators_keep(const char *name);

/* pins.c */
extern bool pinning;
/* A copy of the instance's, at an address that the fast paths know. */
extern struct htally_windows windows;

/* For each new instance, once it counts. */
void pins_start(struct htally *tally);
/* Returns @block. */
void *pin(void *block, size_t size, const void *caller);
/* For the allocation that has just led to the start, if it has. */
void pins_take_first(void *block, const void *caller);
void unpin(void *block, size_t size);

/* thread.c */
struct thread {
	struct htally_thread sampler;
	uint64_t held;	 /* of the countdown, to reach the slow path sooner */
	uint64_t armed;	 /* where the countdown started */
	uint64_t stride; /* the most bytes between slow paths */
	const void *caller; /* of the allocation that it is offering */
	uint32_t period;
	bool ready;  /* set as its set-up begins */
	bool usable; /* and this as that ends */
	bool busy;
	bool offering; /* thread_offer() is to come, and will report a failure */
};

extern _Thread_local struct thread self;

/* If it is true, thread_undo() must follow at once. */
always_inline bool thread_due(size_t size)
{
	return htally_alloc_due(&self.sampler, size);
}

always_inline bool maybe_sampled(const void *block)
{
	return unlikely(htally_filter_has(filter, block));
}

/* The allocation may yet fail, or allocate in its turn. */
always_inline void thread_undo(size_t size, const void *caller)
{
	htally_alloc_undo(&self.sampler, size);
	self.caller = caller;
	self.offering = true;
}

/* Reports that @size bytes could not be had. Returns NULL. */
__attribute__((cold)) void *thread_fail(size_t size, const void *caller);
/* As count_purpose(), which is for malloc's blocks. */
typedef struct htally_purpose *thread_purpose_fn(void *block, size_t *size);
/* Samples @block if it is due, or reports its failure, and polls. Returns it. */
void *thread_offer_as(void *block, size_t size, const void *caller,
		      thread_purpose_fn *purpose_of);

always_inline void *thread_offer(void *block, size_t size, const void *caller)
{
	return thread_offer_as(block, size, caller, count_purpose);
}

/* Sends the thread's next allocation to the slow path. */
void thread_hurry(void);
/* Polls, after a change of about @bytes. */
void thread_poll(size_t bytes);
void thread_set_up(void);
void thread_forget(void);

/* family.c: the slow paths for other wrappers, with their own caller. */
void *malloc_slowly(size_t size, const void *caller);
void *realloc_slowly(void *old, size_t size, const void *caller);
void *realloc_sampled(void *old, size_t size, const void *caller);
void free_slowly(void *block);
void *allocate_aligned(size_t alignment, size_t size, const void *caller);
/* Counts and offers a block that did not come through the route. */
void *adopt(void *block, size_t size, const void *caller);

always_inline void *refuse(void)
{
	errno = ENOMEM;
	return NULL;
}

always_inline void *allocate(size_t size)
{
	if (thread_due(size))
		return malloc_slowly(size, CALLER);
	return route.malloc(size);
}

always_inline void *reallocate(void *old, size_t size)
{
	if (!old)
		return allocate(size);
	if (maybe_sampled(old))
		return realloc_sampled(old, size, CALLER);
	if (thread_due(size))
		return realloc_slowly(old, size, CALLER);
	return route.realloc(old, size);
}

always_inline void release(void *block)
{
	if (maybe_sampled(block))
		free_slowly(block);
	else
		route.free(block);
}

#pragma GCC visibility pop

#endif
