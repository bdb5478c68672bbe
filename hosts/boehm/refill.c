// SPDX-License-Identifier: MIT
/*
 * How many objects a refill gave. libgc does not say, and to follow the links
 * would be our largest cost in a program that does little but allocate. Such a
 * program mostly gets whole pages, which the collector's own counter reveals,
 * so long as no other refill moves it meanwhile.
 */
#include "hosts/boehm/boehm.h"

/* Refills begun, in the high half, and those under way. */
#define BEGUN (UINT64_C(1) << 32)
static uint64_t refills;

static size_t length_of(void *list)
{
	size_t count = 0;

#pragma GCC unroll 8
	for (; list; list = GC_NEXT(list))
		count++;
	return count;
}

/* A whole page is linked from its last slot down to its first. */
static bool looks_whole(char *head, size_t size, size_t slots)
{
	char *page = head - (uintptr_t)head % PAGE_BYTES;
	char *middle = page + slots / 2 * size;

	return head == page + (slots - 1) * size && !load(&GC_NEXT(page)) &&
	       load(&GC_NEXT(middle)) == middle - size;
}

size_t refill_and_count(const struct refill *refill)
{
	const size_t size = refill->size;
	const size_t slots = size ? PAGE_BYTES / size : 0;
	/*
	 * [refills] This and the decrement enclose both readings of the
	 * counter. Otherwise another thread's refill could move it unseen, and
	 * we would miscount. arm64: LDADDAL.
	 */
	const uint64_t before =
		__atomic_fetch_add(&refills, BEGUN + 1, __ATOMIC_ACQ_REL);
	size_t bytes = gc.get_bytes_since_gc();
	uint64_t after;

	gc.generic_malloc_many(size, refill->kind, refill->list);
	bytes = gc.get_bytes_since_gc() - bytes;
	/*
	 * [refills] After the second reading, or a refill that began before it
	 * could be missed. arm64: LDADDAL.
	 */
	after = __atomic_sub_fetch(&refills, 1, __ATOMIC_ACQ_REL);
	if (!*refill->list)
		return 0;
	/* A list that may be cut needs more than evidence. */
	if (before % BEGUN == 0 && after == before + BEGUN && slots > 1 &&
	    bytes == slots * size && !samples_within(bytes) &&
	    looks_whole(*refill->list, size, slots))
		return slots;
	return length_of(*refill->list);
}
