// SPDX-License-Identifier: MIT
/* What makes each allocator give free pages back. */
#include <string.h>

#include "tools/account/account.h"

/* Less of the heap than this part in huge pages changes little. */
#define HUGE_PART 4
#define KEPT_MIN (16 << 20)
#define KEPT_PART 10

static const struct {
	const char *allocator;
	const char *advice;
} remedies[] = {
	{ "glibc",
	  "A call of malloc_trim(0) would return it; free() trims only the top of a heap, past M_TRIM_THRESHOLD." },
	{ "jemalloc",
	  "MALLOC_CONF=background_thread:true would return it little by little, by dirty_decay_ms, even while the program idles, and dirty_decay_ms:0 at once." },
	{ "mimalloc",
	  "MIMALLOC_PURGE_DELAY=0 (before mimalloc 2.1, MIMALLOC_DECOMMIT_DELAY=0) would return it." },
	{ "tcmalloc",
	  "A call of MallocExtension_ReleaseFreeMemory(), or TCMALLOC_AGGRESSIVE_DECOMMIT=true, would return it." },
};

bool account_keeps_much(const struct account *account)
{
	return account->split == ACCOUNT_SPLIT_ALL &&
	       account->parts[ACCOUNT_KEPT] >=
		       MAX_OF(KEPT_MIN, account->rss / KEPT_PART);
}

const char *account_advice(const struct account *account)
{
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (!strcmp(account->allocator, remedies[i].allocator))
			return remedies[i].advice;
	return "Only the allocator can return it: look for its call or setting to trim or purge.";
}

const char *account_huge_note(const struct account *account)
{
	const uint64_t heap = account->parts[ACCOUNT_LIVE] +
			      account->parts[ACCOUNT_PINNED] +
			      account->parts[ACCOUNT_KEPT];

	if (account->huge <= heap / HUGE_PART)
		return NULL;
	return "Huge pages back much of the heap: one touched byte makes a whole one resident, and the kernel may fill in pages that were returned.";
}
