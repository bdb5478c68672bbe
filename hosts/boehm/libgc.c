// SPDX-License-Identifier: MIT
/* Finding the program's libgc. */
#include "hosts/boehm/libgc.h"

#include "hosts/preload/module.h"

struct libgc gc;

static void *needed(const char *name)
{
	void *function = module_next(name);

	if (!function)
		gc.missing = name;
	return function;
}

bool libgc_find(void)
{
	if (!module_next(LIBGC_PROOF))
		return false;
#define NEEDED(name) gc.name = needed("GC_" #name);
#define OPTIONAL(name) gc.name = module_next("GC_" #name);
	LIBGC_NEEDED(NEEDED)
	LIBGC_OPTIONAL(OPTIONAL)
	return true;
}

struct GC_prof_stats_s libgc_stats_locked(void)
{
	struct GC_prof_stats_s stats;

	/* The plain one takes the lock, if there are threads. */
	if (gc.get_prof_stats_unsafe)
		gc.get_prof_stats_unsafe(&stats, sizeof(stats));
	else
		gc.get_prof_stats(&stats, sizeof(stats));
	return stats;
}
