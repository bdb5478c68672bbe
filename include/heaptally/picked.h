/* SPDX-License-Identifier: MIT */
/*
 * Samples that the runtime picks by a countdown of its own, as a JVM does.
 *
 * The runtime must draw exponential gaps, one for each thread, with a mean that
 * the host can set. The host keeps that mean at htally_picked_distance(), and
 * hands each pick to htally_picked_record().
 *
 * A pick ends a gap that was drawn earlier, perhaps at another distance, and
 * only that distance gives it an unbiased weight. So each thread's state keeps
 * the distance of the gap that is under way.
 */
#ifndef HEAPTALLY_PICKED_H
#define HEAPTALLY_PICKED_H

#include <heaptally/alloc.h>

HTALLY_BEGIN_DECLS

/* The budget widens a distance no further than this. */
#define HTALLY_PICKED_WIDEST (UINT64_C(32) << 20)

/**
 * htally_picked_distance() - the mean distance that the runtime should draw at
 * @tally: the instance
 *
 * It is that of sample-bytes. If picks come too fast for the budget for longer
 * than a burst, it widens by a quarter at a time, and it comes back as they slow
 * down. Ask after each pick, and now and then if there are none.
 *
 * Context: Wait-free. It reads the clock only while the distance is widened.
 * Return: Bytes; HTALLY_SAMPLE_ALL; or 0 if nothing is to be sampled.
 */
HTALLY_API uint64_t htally_picked_distance(struct htally *tally);

/**
 * htally_picked_drawn() - say at what distance a thread's gap was drawn
 * @thread: the thread's state, which is then for picked samples only
 * @distance: the runtime's mean at that time, in bytes
 *
 * Call it for a thread's first gap, and for any that is drawn without a pick.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_picked_drawn(struct htally_thread *thread,
				    uint64_t distance);

/**
 * htally_picked_record() - hand over an allocation that the runtime picked
 * @thread: the calling thread's state
 * @allocation: the allocation. Its address may be any token that is unique
 *	while it lives, and is what htally_free_note() must be given
 * @next: the distance at which the runtime draws the gap that follows
 *
 * The budget may pass it over, and then no stack is walked. So is a thread's
 * first pick if htally_picked_drawn() was not called.
 *
 * Context: As htally_alloc_note().
 * Return: Whether it was kept. Only then need the host follow the object.
 */
HTALLY_API bool htally_picked_record(struct htally_thread *thread,
				     const struct htally_allocation *allocation,
				     uint64_t next);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/picked.h>
#endif

#endif
