/* SPDX-License-Identifier: MIT */
/*
 * The malloc host as a part of a runtime's preload, so that one recording has
 * both heaps. Such a preload builds $(malloc_sources), and its preload_host
 * calls these; hosts/malloc/preload.c is the least that it must do.
 */
#ifndef HOSTS_MALLOC_PART_H
#define HOSTS_MALLOC_PART_H

#include "hosts/preload/preload.h"

/* Later options override these. The limits are just what this part needs. */
#define MALLOC_DEFAULTS                                                        \
	"max-spaces=1,max-purposes=21,max-sources=1,max-gauges=3,"             \
	"max-mappings=16384,timeline=200,max-locals=256,pins=auto"

#pragma GCC visibility push(hidden)

int malloc_start(struct htally *tally, const struct htally_opts *opts);
int malloc_rejoin(struct htally *tally, const struct htally_opts *opts);
/* It counts and samples no more. Other threads may be running. */
void malloc_leave(void);
uint32_t maps_origin(const void *caller);

/*
 * These three are optional, and set before malloc_start(). They run inside
 * malloc(), on any thread, and what they allocate is not sampled.
 */
/* Gives the stacks of blocks and mappings. */
extern htally_walk_fn *malloc_walker;
/* For htally_thread_set_place(), before each candidate for a sample. */
extern uintptr_t (*malloc_place)(void);
/* Runs on each slow path, after any sample. */
extern void (*malloc_passed)(void);

/* Says, once, that what is mapped in this range now or later is a heap's. */
void malloc_adopt_range(const void *start, size_t size);

/*
 * For a runtime's call that takes one block, and inside which its stack can't be
 * walked. Between these two, the thread's latest sample waits. The second takes
 * it with @walker; it is live only if it is the block that @result points into.
 */
void malloc_defer(void);
void malloc_resume(const void *result, htally_walk_fn *walker);

#pragma GCC visibility pop

#endif
