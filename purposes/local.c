// SPDX-License-Identifier: MIT
/*
 * Thread-owned counters. A local holds one place, whose row it alone writes.
 * Counts are cumulative, so a place that is given back is handed on as it is.
 *
 * A local counts inline while the flag that it points to is true. That flag is
 * in the gate, and each generation of forks has its own. So in a child no local
 * is valid, and every place is free: the child can't tell whose threads are
 * gone. A local that is used there takes a new place at its first count.
 */
#include "purposes/local.h"

#include <errno.h>

_Static_assert(sizeof(struct htally_entry) == sizeof(struct htally_cell)
						      << HTALLY_HANDLE_SHIFT,
	       "local-inline.h finds a cell by shifting its handle's address");
_Static_assert(offsetof(struct htally_local, added_row) == 0 &&
		       offsetof(struct htally_local, valid) == 8 &&
		       offsetof(struct htally_local, removed_row) == 16,
	       "on arm64 it loads the flag and a row as a pair");

/* A signal handler may count on the local between any two of its stores. */
#define fence_signal() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* The lowest, so that the rows in use stay few. */
static struct htally_place *hold(const struct htally_counters *counters)
{
	struct htally_place *place =
		counters->places + counters->shards + counters->cpus;

	for (uint32_t left = counters->locals; left; left--, place++) {
		bool held = load_relaxed(&place->held);

		/*
		 * [local-place] Pairs with let_go(), or the last owner's adds
		 * could overlap ours, and be lost. arm64: CASAL.
		 */
		if (!held && cas_seq(&place->held, &held, true))
			return place;
	}
	return NULL;
}

static void let_go(struct htally_place *place)
{
	/* [local-place] Pairs with hold(). arm64: STLR. */
	store_release(&place->held, false);
}

/* What a shifted handle is added to, to give its cell. */
static uintptr_t row_for(const struct htally_names *names,
			 enum htally_side side, uint32_t row)
{
	const struct htally_counters *counters = names->counters;

	return (uintptr_t)htally_per_cpu(counters->planes[side],
					 counters->stride, row) -
	       ((uintptr_t)names->entries >> HTALLY_HANDLE_SHIFT);
}

/* @local is not valid, so until the last store it counts per CPU. */
static int take_place(struct htally_local *local)
{
	const struct htally_names *names = local->owner;
	const struct htally_counters *counters = names->counters;
	struct htally_place *place = counters->generation < HTALLY_GENERATIONS ?
					     hold(counters) :
					     NULL;
	const int32_t row = place ? htally_row_of(counters, place) : -1;

	if (row < 0) {
		/* One that can never have a row stays held, and so untried. */
		if (place && !load_relaxed(&place->row))
			let_go(place);
		return -ENOSPC;
	}
	local->place = place;
	local->added_row = row_for(names, HTALLY_SIDE_ADDED, row);
	local->removed_row = row_for(names, HTALLY_SIDE_REMOVED, row);
	fence_signal();
	local->valid =
		&htally_gate_words(counters)->generations[counters->generation];
	return 0;
}

int htally_local_start(struct htally_local *local,
		       const struct htally_names *names)
{
	const struct htally_region *region = names->counters->region;
	static const bool not_yet = false;

	local->valid = NULL;
	fence_signal();
	local->owner = names;
	if (htally_region_writable(region))
		return take_place(local);
	/* In a child whose fork handler is yet to run: renew() will take one. */
	if (!region->off)
		local->valid = &not_yet;
	return 0;
}

void htally_local_release(struct htally_local *local)
{
	/* One step, or a signal handler could renew the local in between. */
	const bool *valid = exchange_seq(&local->valid, NULL);

	if (valid && *valid)
		let_go(local->place);
}

/* A local that had a place before a fork takes another. */
static __noinline void renew(struct htally_local *local, const bool *stale)
{
	const struct htally_names *names = local->owner;

	/* One step, so that a signal handler doesn't take a second place. */
	if (!*stale && htally_region_writable(names->counters->region) &&
	    cas_seq(&local->valid, &stale, NULL))
		take_place(local);
}

void htally_local_miss(struct htally_local *local,
		       struct htally_purpose *purpose, enum htally_side side,
		       uint64_t units, uint64_t calls)
{
	const bool *stale = load_relaxed(&local->valid);

	if (unlikely(stale))
		renew(local, stale);
	htally_count_on(purpose, side, units, calls);
}
