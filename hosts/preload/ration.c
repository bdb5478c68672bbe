// SPDX-License-Identifier: MIT
/* How often a process's page tables may be walked, by it or by the command. */
#include "hosts/preload/launch.h"

/* Readings take one part in so many of the time. */
#define TIME_PARTS 250
/* Until RSS has changed by this part, one a second will do. */
#define CHANGE_PART 32
#define STEADY_NS 1000000000

bool launch_ration_allows(const struct launch_ration *ration, uint64_t now_ns,
			  uint64_t rss)
{
	const uint64_t change =
		rss > ration->rss ? rss - ration->rss : ration->rss - rss;

	return now_ns + ration->credit_ns >= ration->paid_ns &&
	       (change > ration->rss / CHANGE_PART ||
		now_ns - ration->read_ns >= STEADY_NS);
}

void launch_ration_spend(struct launch_ration *ration, uint64_t now_ns,
			 uint64_t cost_ns, uint64_t rss)
{
	const uint64_t from =
		ration->paid_ns > now_ns ? ration->paid_ns : now_ns;

	/* Relaxed: a thread that ends the process looks without owning them. */
	__atomic_store_n(&ration->paid_ns, from + cost_ns * TIME_PARTS,
			 __ATOMIC_RELAXED);
	__atomic_store_n(&ration->read_ns, now_ns, __ATOMIC_RELAXED);
	ration->rss = rss;
}
