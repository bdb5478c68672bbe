/* SPDX-License-Identifier: MIT */
/* Annotations, and short names for the atomics that our protocols use. */
#ifndef HTALLY_LIB_COMPILER_H
#define HTALLY_LIB_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* liburcu defines it as nothing; include that first. */
#undef __rcu

#ifdef __CHECKER__
#define __rcu __attribute__((noderef, address_space(__rcu)))
#define __percpu __attribute__((noderef, address_space(__percpu)))
#define __force __attribute__((force))
#define __acquires(lock) __attribute__((context(lock, 0, 1)))
#define __releases(lock) __attribute__((context(lock, 1, 0)))
#define __acquire(lock) __context__(lock, 1)
#define __release(lock) __context__(lock, -1)
#else
#define __rcu
#define __percpu
#define __force
#define __acquires(lock)
#define __releases(lock)
#define __acquire(lock) ((void)0)
#define __release(lock) ((void)0)
#endif

#define __printf(fmt, first) __attribute__((format(printf, fmt, first)))
#define __noinline __attribute__((noinline))
/* Set-up and the like, which every host links: compile it for size. */
#if defined(__clang__) && defined(__OPTIMIZE__)
#define __cold __attribute__((cold, minsize))
#else
#define __cold __attribute__((cold))
#endif

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

/* Each argument is evaluated once: a second load could escape the bound. */
#define PICK_AS(a, op, b, x, y)                                                \
	__extension__({                                                        \
		const __typeof__(1 ? (a) : (b))(x) = (a), (y) = (b);           \
		(x) op(y) ? (x) : (y);                                         \
	})
#define PICK_NUMBERED(a, op, b, n) PICK_AS(a, op, b, first_##n, second_##n)
#define PICK_ONE(a, op, b, n) PICK_NUMBERED(a, op, b, n)
#define MIN_OF(a, b) PICK_ONE(a, <, b, __COUNTER__)
#define MAX_OF(a, b) PICK_ONE(a, >, b, __COUNTER__)

/* Two lines, since x86 prefetches them in pairs. */
#define HTALLY_LINE 128

#define load_relaxed(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define load_seq(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
#define store_relaxed(p, v) __atomic_store_n(p, v, __ATOMIC_RELAXED)
#define store_release(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define store_seq(p, v) __atomic_store_n(p, v, __ATOMIC_SEQ_CST)
#define add_relaxed(p, v) __atomic_fetch_add(p, v, __ATOMIC_RELAXED)
#define add_release(p, v) __atomic_fetch_add(p, v, __ATOMIC_RELEASE)
#define add_seq(p, v) __atomic_fetch_add(p, v, __ATOMIC_SEQ_CST)
#define exchange_seq(p, v) __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
/* One strong attempt. On failure, *seen is what was there. */
#define cas_seq(p, seen, v)                                                    \
	__atomic_compare_exchange_n(p, seen, v, false, __ATOMIC_SEQ_CST,       \
				    __ATOMIC_SEQ_CST)

/* A turn is repeated only if another thread has raised it, but not far enough. */
static inline void raise_seq(uint64_t *word, uint64_t value)
{
	uint64_t seen = load_seq(word);

	while (seen < value && !cas_seq(word, &seen, value))
		;
}

/* The only ways through a pointer that lock-free readers follow. */
#define rcu_load(p) ((__typeof__(*(p)) __force *)load_seq(&(p)))
#define rcu_store(p, v) store_seq(&(p), (__typeof__(p) __force)(v))

/* ThreadSanitizer can't see into liburcu or ck_pr; these tell it. */
#if defined(__SANITIZE_THREAD__)
#define HTALLY_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HTALLY_TSAN 1
#endif
#endif

#ifdef HTALLY_TSAN
#include <sanitizer/tsan_interface.h>
#define __no_tsan __attribute__((no_sanitize("thread"), noinline))
#define tsan_acquire(p) __tsan_acquire(p)
#define tsan_release(p) __tsan_release(p)
/* It doesn't model fences, and gcc says so. */
#define fence_acquire() __asm__ __volatile__("" ::: "memory")
#define fence_release() __asm__ __volatile__("" ::: "memory")
#define fence_full() __asm__ __volatile__("" ::: "memory")
#else
#define __no_tsan
#define tsan_acquire(p) ((void)(p))
#define tsan_release(p) ((void)(p))
#define fence_acquire() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define fence_release() __atomic_thread_fence(__ATOMIC_RELEASE)
#define fence_full() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

static inline uint64_t htally_align(uint64_t value, uint64_t power_of_two)
{
	return (value + power_of_two - 1) & ~(power_of_two - 1);
}

static inline uint64_t htally_add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t htally_sub_saturating(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

#endif
