/* SPDX-License-Identifier: MIT */
/*
 * Allocation sampling: which code allocates, and which holds the memory.
 *
 * Sample points fall among the allocated bytes at random, exponential
 * distances. An allocation of z bytes that covers one, drawn at mean distance
 * T, stands for z / (1 - exp(-z / T)) bytes, so every sum is unbiased.
 *
 * A malloc-like host calls htally_alloc_note() for each allocation. A bump
 * allocator lowers its limit with htally_bump_arm(), and its fast path stays
 * as it is. Either reports what becomes of the samples with htally_free_note(),
 * htally_move_note(), htally_resize_note() or htally_sweep_samples(). sampled.h
 * has what comes out.
 */
#ifndef HEAPTALLY_ALLOC_H
#define HEAPTALLY_ALLOC_H

#include <heaptally/base.h>
#include <heaptally/sampled.h>
#include <heaptally/walk.h>

HTALLY_BEGIN_DECLS

/* As a distance: sample every allocation of one byte or more. */
#define HTALLY_SAMPLE_ALL UINT64_C(1)
/* The mean distance of sample-bytes=on. */
#define HTALLY_SAMPLE_DEFAULT (UINT64_C(512) << 10)
/* The widest distance. */
#define HTALLY_SAMPLE_MAX (UINT64_C(1) << 30)
/* A thread, or a buffer, sees a new distance within this many bytes. */
#define HTALLY_SAMPLE_DELAY (UINT64_C(64) << 10)

/* For htally_space_sampled(): the purposes' live units are just those objects. */
#define HTALLY_SAMPLED_LIVE 0x1u
/* So are their added units, if htally_resize_note() follows each resize. */
#define HTALLY_SAMPLED_ALLOCATED 0x2u
/* htally_mark_survivors() is about this space, and not those without the flag. */
#define HTALLY_SAMPLED_COLLECTED 0x4u
/* Likewise htally_mark_biased(). */
#define HTALLY_SAMPLED_BIASED 0x8u
/*
 * With the first two: they also count bytes that are never offered, such as gaps
 * and older objects. Holders are then never scaled up.
 */
#define HTALLY_SAMPLED_GAPS 0x10u

/* Returns where a sampled object is now, or NULL if it is dead. */
typedef void *htally_survivor_fn(void *address, void *arg);

/* The way to the next sample point. Its fields are not API. */
struct htally_gap {
	uint64_t left;	   /* bytes until the slow path */
	uint64_t beyond;   /* and from there to the sample point */
	uint64_t distance; /* 0 if no point is drawn */
};

/*
 * One thread's state, to be kept inside the host's own, and set up with
 * htally_thread_init(). Its fields are not API.
 */
struct htally_thread {
	struct htally_gap gaps[2];
	struct htally *tally;
	uint64_t random[2];
	uintptr_t stack_low;
	uintptr_t stack_high;
	uintptr_t signal_low;
	uintptr_t signal_high;
	htally_walk_fn *walk;
	void *walk_arg;
	uint32_t busy;
	uint32_t forks;
	uint32_t label;
	uint32_t pin_walks;
	uint32_t place;
	uint32_t reserved[5];
};

/*
 * One bump buffer's state, kept from buffer to buffer. Start it zeroed. Its
 * fields are not API.
 */
struct htally_bump {
	struct htally_gap gap;
	const char *armed_at;
};

/**
 * htally_thread_init() - set up the calling thread's state
 * @thread: the state; it holds nothing that needs freeing
 * @tally: the instance
 *
 * Call it again if the thread changes its sigaltstack(). That undoes
 * htally_thread_set_stack(), htally_thread_set_walker() and any label.
 *
 * Context: Asks libc where the stacks are, which may allocate.
 * Return: 0; or that error, and @thread is then usable, with empty native
 * stacks; or -ENOTSUP if the module that made @tally links no sampling (see
 * heaptally.h), and @thread is then usable, but samples nothing.
 */
HTALLY_API int htally_thread_init(struct htally_thread *thread,
				  struct htally *tally);

/**
 * htally_thread_init_bare() - htally_thread_init(), less the stack's bounds
 * @thread: the state
 * @tally: the instance
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_thread_init_bare(struct htally_thread *thread,
					struct htally *tally);

/**
 * htally_thread_set_stack() - say which stack a thread runs on from now on
 * @thread: the state
 * @low: the stack's lowest address
 * @size: its size in bytes
 *
 * The unwinder reads no memory outside it. Call it when switching fibers.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_thread_set_stack(struct htally_thread *thread,
					const void *low, size_t size);

/**
 * htally_thread_set_walker() - supply a thread's frames, as an interpreter does
 * @thread: the state
 * @fn: called for each sample in place of the unwinder; NULL to go back
 * @arg: passed to @fn
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_thread_set_walker(struct htally_thread *thread,
					 htally_walk_fn *fn, void *arg);

/**
 * htally_type() - get the number for a type's name
 * @tally: the instance
 * @name: any bytes; the first 4095 are copied
 *
 * The same name always gives the same number.
 *
 * Context: Wait-free.
 * Return: The number; or 0, the unknown type, for an empty name or when the
 * string-space option is used up. Snapshots count the latter.
 */
HTALLY_API uint32_t htally_type(struct htally *tally, const char *name);

/**
 * htally_type_n() - htally_type(), for a name that has a length
 * @tally: the instance
 * @name: the name, which needs no NUL
 * @length: in bytes; a NUL ends the name sooner
 *
 * Context: Wait-free.
 * Return: What htally_type() gives for the same name.
 */
HTALLY_API uint32_t htally_type_n(struct htally *tally, const char *name,
				  size_t length);

/**
 * htally_space_sampled() - say how a space's counters and samples go together
 * @tally: the instance
 * @space: the space
 * @flags: HTALLY_SAMPLED_* flags, to add to those that it has
 *
 * HTALLY_SAMPLED_LIVE says that its purposes count each object that the host
 * offers for sampling, and nothing else: no blocks, no free lists. Readers
 * then scale each purpose's holders to its exact bytes, where otherwise
 * those are only a ceiling. Count a free before you report it. If the purposes
 * count nothing, the space's mapped units say when the peak is, unless the
 * samples clearly say otherwise.
 *
 * Context: Wait-free.
 * Return: 0, or -EINVAL for an unknown flag or another instance's space.
 */
HTALLY_API int htally_space_sampled(struct htally *tally,
				    const struct htally_space *space,
				    uint32_t flags);

/**
 * htally_sampled_live() - the profile's plain estimate of the live bytes
 * @tally: the instance
 *
 * It is what the next snapshot would give as HTALLY_STAT_PROFILE_LIVE_BYTES. A
 * host that counts nothing can tell by it when its heap has grown.
 *
 * Context: Wait-free.
 * Return: The bytes; 0 with no profile.
 */
HTALLY_API uint64_t htally_sampled_live(const struct htally *tally);

/**
 * htally_alloc_note() - offer an allocation for sampling
 * @thread: the calling thread's state
 * @address: where it is
 * @size: in bytes
 * @purpose: its purpose, or NULL
 * @type: from htally_type(), or 0
 *
 * This is htally_alloc_due() and, rarely, htally_alloc_sample().
 *
 * Context: Wait-free, apart from callbacks and walkers.
 */
HTALLY_INLINE void htally_alloc_note(struct htally_thread *thread,
				     void *address, size_t size,
				     struct htally_purpose *purpose,
				     uint32_t type);

/**
 * htally_alloc_due() - count an allocation down: a subtraction and a branch
 * @thread: the calling thread's state
 * @size: in bytes
 *
 * Context: Wait-free.
 * Return: true if htally_alloc_sample() or htally_alloc_pick() must follow,
 * with the same size, before the thread's next allocation.
 */
HTALLY_INLINE bool htally_alloc_due(struct htally_thread *thread, size_t size);

/**
 * htally_alloc_sample() - the slow path after htally_alloc_due()
 * @thread: the calling thread's state
 * @allocation: the allocation
 *
 * Context: As htally_alloc_note().
 * Return: Whether it was sampled. Many calls only look for a new distance.
 */
HTALLY_API bool htally_alloc_sample(struct htally_thread *thread,
				    const struct htally_allocation *allocation);

/**
 * htally_alloc_pick() - the first half of htally_alloc_sample()
 * @thread: the calling thread's state
 * @size: what htally_alloc_due() was given
 *
 * For a host that can describe the allocation, or walk its stack, only later.
 *
 * Context: Wait-free.
 * Return: 0, or the distance to give to htally_alloc_record().
 */
HTALLY_API uint64_t htally_alloc_pick(struct htally_thread *thread,
				      size_t size);

/**
 * htally_alloc_record() - the second half of htally_alloc_sample()
 * @thread: the calling thread's state
 * @allocation: the allocation; with a NULL address if it is gone already
 * @distance: what htally_alloc_pick() returned
 *
 * Context: As htally_alloc_note().
 */
HTALLY_API void htally_alloc_record(struct htally_thread *thread,
				    const struct htally_allocation *allocation,
				    uint64_t distance);

/**
 * htally_alloc_record_rounded() - htally_alloc_record(), for a size rounded up
 * @thread: the calling thread's state
 * @allocation: the allocation, with the size that was asked for
 * @distance: what htally_alloc_pick() returned
 * @counted: the bytes that its purpose counted
 *
 * Readers need the difference, to scale the sizes asked for by the counters.
 *
 * Context: As htally_alloc_note().
 */
HTALLY_API void
htally_alloc_record_rounded(struct htally_thread *thread,
			    const struct htally_allocation *allocation,
			    uint64_t distance, size_t counted);

/**
 * htally_alloc_failed() - report an allocation that could not be made
 * @thread: the calling thread's state
 * @allocation: what was asked for; its address is ignored
 *
 * A heap profile counts them, and keeps the size and stack of the first and the
 * latest. The distance and the budget play no part, and no callback runs.
 *
 * Context: As htally_alloc_note().
 */
HTALLY_API void htally_alloc_failed(struct htally_thread *thread,
				    const struct htally_allocation *allocation);

/**
 * htally_bump_arm() - lower a buffer's limit to the next sample point
 * @bump: the buffer's state
 * @cursor: where its next object goes
 * @end: its true limit
 *
 * When the limit check fails, the host calls htally_bump_disarm(), refills if
 * the object really doesn't fit, places it, calls htally_bump_sample(), and
 * arms again.
 *
 * Context: Wait-free.
 * Return: The limit for the fast path, from @cursor to @end.
 */
HTALLY_INLINE char *htally_bump_arm(struct htally_bump *bump, char *cursor,
				    char *end);

/**
 * htally_bump_disarm() - account for what the fast path placed since arming
 * @bump: the buffer's state; nothing happens if it is not armed
 * @cursor: where its next object would go
 *
 * Call it too when a buffer is retired. An unused tail is never counted.
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_bump_disarm(struct htally_bump *bump,
				      const char *cursor);

/**
 * htally_bump_sample() - offer the object that failed the limit check
 * @thread: the calling thread's state
 * @bump: the buffer's state, disarmed
 * @allocation: the object, in the buffer or outside it
 *
 * Context: As htally_alloc_note().
 * Return: Whether it was sampled.
 */
HTALLY_API bool htally_bump_sample(struct htally_thread *thread,
				   struct htally_bump *bump,
				   const struct htally_allocation *allocation);

/**
 * htally_outline_note() - offer an out-of-line allocation to its own stream
 * @thread: the calling thread's state
 * @allocation: the allocation, which is offered to the first stream as well
 *	by the usual call
 *
 * A sample fires the USDT probe alloc_outline.
 *
 * Context: As htally_alloc_note().
 * Return: Whether it was sampled.
 */
HTALLY_API bool htally_outline_note(struct htally_thread *thread,
				    const struct htally_allocation *allocation);

/**
 * htally_free_note() - report a free, before the address can be reused
 * @tally: the instance
 * @address: any allocation's, sampled or not
 *
 * Context: Wait-free, on any thread.
 */
HTALLY_INLINE void htally_free_note(struct htally *tally, const void *address);

/**
 * htally_maybe_sampled() - the inline test in htally_free_note()
 * @tally: the instance
 * @address: any address
 *
 * Context: Wait-free.
 * Return: false if there is surely no live sample at @address.
 */
HTALLY_INLINE bool htally_maybe_sampled(const struct htally *tally,
					const void *address);

/**
 * htally_move_note() - report that an object moved, or was freed
 * @tally: the instance
 * @from: any allocation's address, sampled or not
 * @to: where it is now, or NULL
 *
 * Context: Wait-free, on any thread.
 * Return: Whether it was a sample.
 */
HTALLY_API bool htally_move_note(struct htally *tally, const void *from,
				 const void *to);

/**
 * htally_resize_note() - report that an object grew or shrank, moved or not
 * @thread: the calling thread's state
 * @from: where it was, sampled or not; or NULL if that was reported as a free
 * @old_size: its size before, in bytes; 0 makes it a new object
 * @allocation: the object as it is now; a size of 0 frees it
 *
 * It is live at its new size, and held by the code that resized it. Only its
 * growth counts as allocated, and as no new object, which is how
 * htally_count_resize() counts. Call that first.
 *
 * If another thread may have been given @from by now, as after realloc(), call
 * htally_free_note() beforehand instead, and pass NULL. If the resize then
 * fails, report one to the size that it still has.
 *
 * Context: As htally_alloc_note().
 * Return: Whether it is a sample now.
 */
HTALLY_API bool htally_resize_note(struct htally_thread *thread,
				   const void *from, size_t old_size,
				   const struct htally_allocation *allocation);

/**
 * htally_sweep_samples() - ask a collector which samples survived
 * @tally: the instance
 * @fn: called once for each live sample; it must return, and not fork()
 * @arg: passed to @fn
 *
 * Call it after marking, before dead objects' memory is reused. Samples keep
 * nothing alive: a conservative collector does not scan our tables.
 *
 * Threads that each collect a heap of their own may sweep at once. @fn then
 * returns the addresses of other heaps as they are.
 *
 * Context: Wait-free, in time proportional to the most samples ever live.
 */
HTALLY_API void htally_sweep_samples(struct htally *tally,
				     htally_survivor_fn *fn, void *arg);

/**
 * htally_type_note() - set the type of an object that is allocated already
 * @tally: the instance
 * @address: any live allocation's, sampled or not
 * @type: from htally_type(), or 0
 *
 * A sample then counts as if it had been taken with @type.
 *
 * Context: Wait-free, on any thread; but not while another frees, moves or
 * sweeps this object.
 * Return: Whether it was a sample.
 */
HTALLY_API bool htally_type_note(struct htally *tally, const void *address,
				 uint32_t type);

/**
 * htally_mark_survivors() - keep a view of what the last collection left
 * @tally: the instance
 *
 * Call it once that collection's dead are reported. The view has the live
 * samples that were taken before the latest htally_gc_start(), or all if there
 * has been none. Readers show it by default, and the profile's history has it.
 *
 * If some spaces are HTALLY_SAMPLED_COLLECTED, it is about those, and about
 * samples with no purpose. In other spaces, such as malloc's, all that is live
 * counts as held. A plug-in that calls this needs the module that made @tally
 * to link it too, as heaptally.h explains; otherwise it does nothing.
 *
 * Context: Wait-free, in time proportional to the most samples ever live. Other
 * threads may sample and free meanwhile; a sample that one is moving is missed.
 */
HTALLY_API void htally_mark_survivors(struct htally *tally);

/**
 * htally_mark_biased() - say that the host's own sampler is known to be unfair
 * @tally: the instance
 * @why: the cause and the remedy, for users; the first 215 bytes are copied
 *
 * Readers then give @why, and no interval or significance that would rest on
 * those samples. If some spaces are HTALLY_SAMPLED_BIASED, that holds only for
 * those, and for samples with no purpose.
 *
 * Context: Wait-free.
 * Return: 0; -EINVAL if @why is NULL or empty; or -EBUSY if there is a reason
 * already, which stands.
 */
HTALLY_API int htally_mark_biased(struct htally *tally, const char *why);

/**
 * htally_set_sample_bytes() - switch or resize one stream
 * @tally: the instance
 * @stream: the stream; the other is not disturbed
 * @distance: the mean distance in bytes, HTALLY_SAMPLE_ALL or HTALLY_OFF
 *
 * Context: Wait-free.
 * Return: 0, -EINVAL for a bad stream or a distance of 0, or -ERANGE past
 * HTALLY_SAMPLE_MAX.
 */
HTALLY_API int htally_set_sample_bytes(struct htally *tally,
				       enum htally_stream stream,
				       uint64_t distance);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/alloc.h>
#else
#include <heaptally/alloc-inline.h>
#endif

#endif
