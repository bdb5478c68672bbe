// SPDX-License-Identifier: MIT
#include "export/ring.h"

#include <errno.h>

#include "lib/delay.h"
#include "lib/vm.h"

static uint32_t slots_of(const struct htally_ring *ring)
{
	return ring->history + HTALLY_RING_SPARES;
}

static size_t private_size(const struct htally_ring *ring)
{
	return slots_of(ring) * sizeof(struct htally_slot) +
	       ring->history * sizeof(struct htally_slot *);
}

__cold void htally_ring_plan(struct htally_ring *ring,
			     struct htally_region *region, uint32_t history,
			     uint32_t names)
{
	ring->history = history;
	ring->slot_size = htally_align(sizeof(struct htally_slot_header) +
					       htally_snapshot_data_size(names),
				       HTALLY_LINE);
	htally_region_plan(region, HTALLY_SECTION_RING,
			   HTALLY_LINE + slots_of(ring) * ring->slot_size,
			   HTALLY_CHILD_COPY_IF_HELD);
}

static struct htally_slot_header *header_at(const struct htally_ring *ring,
					    uint32_t index)
{
	return (void *)(ring->headers + index * ring->slot_size);
}

/* Not all at set-up, since a short run would pay for pages that it never uses. */
static struct htally_slot *fresh_slot(struct htally_ring *ring, uint32_t index)
{
	struct htally_slot *slot = &ring->slots[index];

	slot->header = header_at(ring, index);
	slot->snap.data = (void *)(slot->header + 1);
	return slot;
}

static void make_empty(struct htally_ring *ring)
{
	for (uint32_t i = 0; i < HTALLY_RING_SPARES; i++)
		ring->queue[i] = fresh_slot(ring, i);
	ring->oldest = 0;
	ring->safe = HTALLY_RING_SPARES;
	ring->unused = HTALLY_RING_SPARES;
	/* Positions go on in a child, for the cursors that it inherits. */
	ring->first = ring->published;
	rcu_store(ring->latest, NULL);
}

/* Returns where the slots start. */
static char *write_header(const struct htally_ring *ring,
			  const struct htally_region *region)
{
	struct htally_ring_header *header =
		htally_region_section(region, HTALLY_SECTION_RING);

	*header = (struct htally_ring_header){ slots_of(ring), ring->history,
					       ring->slot_size };
	return (char *)header + HTALLY_LINE;
}

__cold int htally_ring_init(struct htally_ring *ring,
			    const struct htally_region *region)
{
	ring->headers = write_header(ring, region);
	ring->slots = htally_vm_table(private_size(ring));
	if (!ring->slots)
		return -ENOMEM;
	ring->entries = (void *)(ring->slots + slots_of(ring));
	make_empty(ring);
	return 0;
}

void htally_ring_exit(struct htally_ring *ring)
{
	htally_vm_unmap(ring->slots, private_size(ring));
}

bool htally_ring_held(const struct htally_ring *ring)
{
	bool (*held)(const struct htally_ring *) =
		load_relaxed(&ring->held_by_thread);

	return held && held(ring);
}

__cold void htally_ring_fork_child(struct htally_ring *ring)
{
	const bool held = htally_ring_held(ring);

	make_empty(ring);
	ring->readers = held;
	ring->grace_running = false;
	if (!held)
		return;
	/* The forking thread is in a read section, and may hold any slot. */
	ring->safe = 0;
	for (uint32_t i = 0; i < HTALLY_RING_SPARES; i++)
		ring->queue[i]->safe_at = ring->grace_started + 1;
	ring->grace_wanted = ring->grace_started + 1;
}

__cold void htally_ring_fork_region(const struct htally_ring *ring,
				    const struct htally_region *region,
				    bool blank)
{
	write_header(ring, region);
	/* A store to a slot that was never used would only make it resident. */
	for (uint32_t i = 0; !blank && i < slots_of(ring); i++)
		if (header_at(ring, i)->sequence.sequence)
			ck_sequence_init(&header_at(ring, i)->sequence);
}

static struct htally_slot *queued(const struct htally_ring *ring, uint32_t nth)
{
	return ring->queue[(ring->oldest + nth) % HTALLY_RING_SPARES];
}

static void find_safe(struct htally_ring *ring)
{
	/*
	 * [grace-done] Pairs with run_grace_period(). Without it we could
	 * refill a slot that a reader was still reading. arm64: LDAR.
	 */
	const uint64_t done = load_acquire(&ring->grace_done);

	/*
	 * [ring-readers] Pairs with the increment in htally_rcu_enter(). Either
	 * we see that reader, or it sees the entries as we last stored them.
	 * Were both missed, it could find a retired slot that we then reuse.
	 * arm64: LDAR.
	 */
	if (!load_seq(&ring->readers))
		ring->safe = HTALLY_RING_SPARES;
	while (ring->safe < HTALLY_RING_SPARES &&
	       queued(ring, ring->safe)->safe_at <= done)
		ring->safe++;
}

struct htally_slot *htally_ring_claim(struct htally_ring *ring)
{
	struct htally_slot *slot;

	find_safe(ring);
	if (!ring->safe)
		return NULL;
	slot = queued(ring, 0);
	if (!htally_room_has(ring->room, slot->header, ring->slot_size))
		return NULL;
	/*
	 * [slot-sequence] Pairs with load_slot(), in another process. The count
	 * is odd before the data changes, or that could take a torn snapshot
	 * for whole. arm64: DMB ISHST.
	 */
	ck_sequence_write_begin(&slot->header->sequence);
	return slot;
}

/* @slot takes the place that the claimed one has left in the queue. */
static void retire(struct htally_ring *ring, struct htally_slot *slot)
{
	htally_delay(HTALLY_DELAY_RING_RETIRE);
	/*
	 * [grace-started] Pairs with run_grace_period(). It is read after the
	 * slot was displaced, so the grace period of this number begins later.
	 * An earlier one could end while a reader that came after its start
	 * still held the slot. arm64: LDAR.
	 */
	slot->safe_at = load_seq(&ring->grace_started) + 1;
	ring->queue[ring->oldest] = slot;
	ring->oldest = (ring->oldest + 1) % HTALLY_RING_SPARES;
	ring->safe--;
	find_safe(ring);
	store_relaxed(&ring->grace_wanted,
		      ring->safe <= HTALLY_RING_SPARES / 2 ? slot->safe_at : 0);
}

void htally_ring_publish(struct htally_ring *ring, struct htally_slot *slot)
{
	const uint64_t position = ring->published;
	const uint32_t index = position % ring->history;
	struct htally_slot *displaced =
		ring->unused < slots_of(ring) ?
			fresh_slot(ring, ring->unused++) :
			rcu_load(ring->entries[index]);

	/* Pairs with an outside reader's check, or it could take half a slot. */
	ck_sequence_write_end(&slot->header->sequence);
	slot->position = position;
	htally_delay(HTALLY_DELAY_RING_FILLED);
	/*
	 * [ring-publish] All three pair with the loads in htally_ring_latest()
	 * and htally_ring_next(). Without that a reader could find the slot
	 * before its contents. arm64: STLR.
	 */
	rcu_store(ring->latest, slot);
	rcu_store(ring->entries[index], slot);
	store_release(&ring->published, position + 1);
	retire(ring, displaced);
}

const struct htally_snapshot *htally_ring_latest(struct htally_ring *ring)
{
	/*
	 * [ring-publish] Or the slot's contents could still be the old ones.
	 * arm64: LDAR.
	 */
	const struct htally_slot *slot = rcu_load(ring->latest);

	return slot ? &slot->snap : NULL;
}

/*
 * The loop is bounded. It repeats only if an entry was overwritten, and while
 * we are in one read section the writer can publish no more than it has spares.
 */
const struct htally_snapshot *htally_ring_next(struct htally_ring *ring,
					       struct htally_cursor *cursor)
{
	for (;;) {
		/*
		 * [ring-publish] Pairs with htally_ring_publish(), or an entry
		 * below this position could still be NULL. arm64: LDAR.
		 */
		const uint64_t head = load_acquire(&ring->published);
		const uint64_t tail =
			head - MIN_OF(head - ring->first, ring->history);
		const struct htally_slot *slot;

		if (cursor->position < tail) {
			cursor->lost += tail - cursor->position;
			cursor->position = tail;
		}
		if (cursor->position >= head)
			return NULL;
		htally_delay(HTALLY_DELAY_RING_READ);
		slot = rcu_load(
			ring->entries[cursor->position % ring->history]);
		if (slot->position == cursor->position++)
			return &slot->snap;
		cursor->lost++;
	}
}
