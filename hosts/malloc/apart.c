// SPDX-License-Identifier: MIT
/*
 * dlmopen() gives a library a libc of its own, where no preload reaches. A gauge
 * is named for the first such library, so that readers can say what is missing.
 */
#include "hosts/malloc/allocator.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "hosts/preload/launch.h"

static char name[HTALLY_NAME_MAX + 1];
static struct htally_gauge *gauge;
static uint32_t loads;

void apart_start(struct htally *tally)
{
	struct htally_gauge *added = NULL;

	if (*name && !htally_gauge_add(tally, name, &added))
		htally_gauge_set(added,
				 __atomic_load_n(&loads, __ATOMIC_RELAXED));
	/*
	 * [apart] Pairs with note(), which could set a gauge that is not ready.
	 * arm64: STLR.
	 */
	__atomic_store_n(&gauge, added, __ATOMIC_RELEASE);
}

#ifdef __GLIBC__

static __attribute__((noinline)) void note(const char *file)
{
	const uint32_t count = __atomic_add_fetch(&loads, 1, __ATOMIC_RELAXED);
	/* [apart] Pairs with apart_start(). arm64: LDAR. */
	struct htally_gauge *known = __atomic_load_n(&gauge, __ATOMIC_ACQUIRE);

	if (known)
		htally_gauge_set(known, count);
	if (count > 1)
		return;
	allocator_start(NULL);
	snprintf(name, sizeof(name), LAUNCH_GAUGE_APART "%s", basename(file));
	for (char *c = name; *c; c++)
		if (*c <= ' ' || *c > '~')
			*c = '_';
	if (!preload_tally)
		return;
	apart_start(preload_tally);
	if (!__atomic_load_n(&gauge, __ATOMIC_RELAXED))
		preload_complain(
			"%s has a libc of its own, which is not counted", file);
}

/* libc searches the paths of whoever it will return to. */
PRELOAD_EXPORT PRELOAD_JUMPS void *dlmopen(Lmid_t space, const char *file,
					   int flags)
{
	__typeof__(dlmopen) *real = module_next("dlmopen");

	if (space != LM_ID_BASE && file && !(flags & RTLD_NOLOAD))
		note(file);
	PRELOAD_JUMP real(space, file, flags);
}

#endif
