/* SPDX-License-Identifier: MIT */
/* The fast path of thread-owned counters. Nothing first named here is API. */
#ifndef HEAPTALLY_LOCAL_INLINE_H
#define HEAPTALLY_LOCAL_INLINE_H

#include <heaptally/local.h>

HTALLY_BEGIN_DECLS

/*
 * Handles lie in the order of their cells, and eight times as far apart. So a
 * shift finds the cell, where a load would hold up the caller's later loads
 * until the address of this store is known.
 */
#define HTALLY_HANDLE_SHIFT 3

void htally_local_miss(struct htally_local *local,
		       struct htally_purpose *purpose, enum htally_side side,
		       uint64_t units, uint64_t calls);

HTALLY_INLINE bool htally_local_owns(const struct htally_local *local)
{
	const bool *valid = local->valid;

	return __builtin_expect(valid && *valid, 1);
}

#if defined(__aarch64__) && defined(__LP64__) && !defined(__CHECKER__)
/*
 * arm64 has no add to memory but the atomic ones. So the local is not valid from
 * before the load to after the store, and a signal handler counts per CPU.
 */
static inline __attribute__((__always_inline__)) void
htally_local_on(struct htally_local *local, struct htally_purpose *purpose,
		enum htally_side side, uint64_t units, uint64_t calls)
{
	const bool *valid;
	uintptr_t cell;

	/* One load, since a signal handler may renew both. */
	if (side == HTALLY_SIDE_ADDED)
		__asm__ __volatile__("ldp %0, %1, [%2]"
				     : "=r"(cell), "=r"(valid)
				     : "r"(local), "m"(*local));
	else
		__asm__ __volatile__("ldp %0, %1, [%2, #8]"
				     : "=r"(valid), "=r"(cell)
				     : "r"(local), "m"(*local));
	if (__builtin_expect(!valid || !*valid, 0)) {
		htally_count_pin(units);
		htally_local_miss(local, purpose, side, units, calls);
		return;
	}
	cell += (uintptr_t)purpose >> HTALLY_HANDLE_SHIFT;
	htally_count_fence(side);
	__asm__ __volatile__(
		"str xzr, [%[local], #8]\n\t"
		"ldp x16, x17, [%[cell]]\n\t"
		"add x16, x16, %[units]\n\t"
		"add x17, x17, %[calls]\n\t"
		"stp x16, x17, [%[cell]]\n\t"
		"str %[valid], [%[local], #8]"
		:
		: [local] "r"(local), [cell] "r"(cell), [valid] "r"(valid),
		  [units] "Ir"(units), [calls] "Ir"(calls)
		: "x16", "x17", "memory");
}
#else
static inline __attribute__((__always_inline__)) void
htally_local_on(struct htally_local *local, struct htally_purpose *purpose,
		enum htally_side side, uint64_t units, uint64_t calls)
{
	uintptr_t row;
	uint64_t *cell;

	if (!htally_local_owns(local)) {
		htally_local_miss(local, purpose, side, units, calls);
		return;
	}
	/* Volatile, so it follows the test: a signal handler may renew both. */
	row = *(const volatile uintptr_t *)(side == HTALLY_SIDE_ADDED ?
						    &local->added_row :
						    &local->removed_row);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	cell = (uint64_t *)(row + ((uintptr_t)purpose >> HTALLY_HANDLE_SHIFT));
	/*
	 * Each add is one instruction, which a signal can't split. With one
	 * writer it needs no lock prefix, but only x86 has such an add.
	 * [count-sum] Each is a release, as every x86 store is. Without
	 * that, a sum could see a free and not the allocation before it.
	 */
#if defined(__x86_64__) && !defined(__CHECKER__)
	if (__builtin_constant_p(calls) && calls == 1)
		__asm__ __volatile__("addq %2, %0\n\tincq %1"
				     : "+m"(cell[0]), "+m"(cell[1])
				     : "er"(units)
				     : "cc");
	else
		__asm__ __volatile__("addq %2, %0\n\taddq %3, %1"
				     : "+m"(cell[0]), "+m"(cell[1])
				     : "er"(units), "er"(calls)
				     : "cc");
#else
	__atomic_fetch_add(&cell[0], units, __ATOMIC_RELEASE);
	__atomic_fetch_add(&cell[1], calls, __ATOMIC_RELEASE);
#endif
}
#endif

HTALLY_INLINE void htally_local_alloc(struct htally_local *local,
				      struct htally_purpose *purpose,
				      uint64_t units)
{
	htally_local_on(local, purpose, HTALLY_SIDE_ADDED, units, 1);
}

HTALLY_INLINE void htally_local_free(struct htally_local *local,
				     struct htally_purpose *purpose,
				     uint64_t units)
{
	htally_local_on(local, purpose, HTALLY_SIDE_REMOVED, units, 1);
}

HTALLY_INLINE void htally_local_alloc_batch(struct htally_local *local,
					    struct htally_purpose *purpose,
					    uint64_t units, uint64_t calls)
{
	htally_local_on(local, purpose, HTALLY_SIDE_ADDED, units, calls);
}

HTALLY_INLINE void htally_local_free_batch(struct htally_local *local,
					   struct htally_purpose *purpose,
					   uint64_t units, uint64_t calls)
{
	htally_local_on(local, purpose, HTALLY_SIDE_REMOVED, units, calls);
}

HTALLY_INLINE void htally_local_resize(struct htally_local *local,
				       struct htally_purpose *purpose,
				       uint64_t old_units, uint64_t new_units)
{
	if (new_units >= old_units)
		htally_local_alloc_batch(local, purpose, new_units - old_units,
					 0);
	else
		htally_local_free_batch(local, purpose, old_units - new_units,
					0);
}

HTALLY_END_DECLS

#endif
