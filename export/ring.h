/* SPDX-License-Identifier: MIT */
/*
 * The ring of published snapshots.
 *
 * There are history + HTALLY_RING_SPARES slots, each in one of three states:
 *
 *   published  in entries[], immutable, reachable by readers
 *   retired    displaced from there and queued, but maybe still being read
 *   safe       queued, and no reader can hold it
 *
 * One writer, the holder of the sampler's token, fills the oldest queued slot
 * if it is safe, exchanges it in, and queues the displaced one. It never
 * waits: with no safe slot, it drops the sample.
 *
 * A retired slot becomes safe when the reader count is seen at zero, or when
 * a grace period ends that began after it was displaced. Readers run those
 * grace periods (export/rcu.c), since the writer can't. Positions and grace
 * period numbers are 64 bits wide, and don't wrap.
 *
 * RCU does not reach another process, so each slot in the region also has a
 * sequence count, odd while it is written.
 */
#ifndef HTALLY_EXPORT_RING_H
#define HTALLY_EXPORT_RING_H

#include <heaptally/read.h>

#include "lib/sequence.h"
#include "stats/snapshot.h"

#define HTALLY_RING_SPARES 8

/* The slots follow it, at HTALLY_LINE. */
struct htally_ring_header {
	uint32_t slots;
	uint32_t history;
	uint64_t slot_size;
};

/* A struct htally_snapshot_data follows it. */
struct htally_slot_header {
	ck_sequence_t sequence; /* 0 if never used */
	uint32_t reserved[3];
};

struct htally_slot {
	struct htally_snapshot snap;
	struct htally_slot_header *header;
	uint64_t position; /* how many were published before it */
	uint64_t safe_at;  /* the grace period that frees it */
};

struct htally_ring {
	/* Set up once. */
	struct htally_slot *slots;
	struct htally_slot __rcu **entries; /* by position modulo history */
	uint32_t history;
	size_t slot_size;
	char *headers;			/* where the slots lie in the region */
	const struct htally_room *room; /* may be NULL */
	uint64_t first; /* the first position that this process published */

	/* Written by readers. */
	uint64_t readers;
	uint64_t grace_started;
	uint64_t grace_done;
	bool grace_running;
	/* Set by the first reader, so that others need not link liburcu. */
	bool (*held_by_thread)(const struct htally_ring *ring);

	/* The writer's own, on other lines. */
	char gap[HTALLY_LINE];
	struct htally_slot *queue[HTALLY_RING_SPARES];
	uint32_t oldest; /* its index in the queue */
	uint32_t safe; /* how many slots, from the oldest, no reader can hold */
	uint32_t unused; /* slots from this index on were never queued */

	/* Written by the writer. */
	struct htally_slot __rcu *latest;
	uint64_t published;
	uint64_t grace_wanted; /* the one that would refill the spares */
};

void htally_ring_plan(struct htally_ring *ring, struct htally_region *region,
		      uint32_t history, uint32_t names);
int htally_ring_init(struct htally_ring *ring,
		     const struct htally_region *region);
void htally_ring_exit(struct htally_ring *ring);
/* Whether the calling thread is in a read section. */
bool htally_ring_held(const struct htally_ring *ring);
/* In a child: first the private state, then the region once it is its own. */
void htally_ring_fork_child(struct htally_ring *ring);
void htally_ring_fork_region(const struct htally_ring *ring,
			     const struct htally_region *region, bool blank);

/* The writer: claim, which gives NULL if it must drop; fill; publish. */
struct htally_slot *htally_ring_claim(struct htally_ring *ring);
void htally_ring_publish(struct htally_ring *ring, struct htally_slot *slot);

/* The writer: what the next publication displaces, or NULL. */
static inline const struct htally_snapshot *
htally_ring_next_displaced(struct htally_ring *ring)
{
	if (ring->published - ring->first < ring->history)
		return NULL;
	return &rcu_load(ring->entries[ring->published % ring->history])->snap;
}

/* In a read section. */
const struct htally_snapshot *htally_ring_latest(struct htally_ring *ring);
const struct htally_snapshot *htally_ring_next(struct htally_ring *ring,
					       struct htally_cursor *cursor);

#endif
