/* SPDX-License-Identifier: MIT */
/* Put before the collector's sources, to build it with a feature changed. */
#ifndef STRESS_BENCH_COLLECTOR_VARIANT_H
#define STRESS_BENCH_COLLECTOR_VARIANT_H

#include <heaptally/heaptally.h>

/* The baseline has no sampling code at all, which is less than "off". */
#ifdef VARIANT_NO_SAMPLING
#define htally_thread_init(thread, tally) ((void)0)
#define htally_bump_arm(bump, cursor, end) (end)
#define htally_bump_disarm(bump, cursor) ((void)0)
#define htally_bump_sample(thread, bump, allocation) ((void)0)
#define htally_outline_note(thread, allocation) ((void)0)
#define htally_alloc_due(thread, size) false
#define htally_sweep_samples(tally, fn, arg) ((void)(fn))
#define htally_resize_note(thread, from, old_size, allocation)                 \
	((void)(allocation))
#define htally_thread_set_label(thread, label) ((void)0)
#endif

/* Every limit check fails, and the slow path counts each object. */
#ifdef VARIANT_ALL_SLOW
#define htally_bump_arm(bump, cursor, end) (cursor)
#define htally_bump_disarm(bump, cursor) ((void)0)
#endif

#endif
