// SPDX-License-Identifier: MIT
/*
 * How much each table of a growing recording needs, and getting it. See room.c.
 *
 * There is no lock. To reserve a page twice is harmless, so a thread that finds
 * too little room makes more itself, and never waits for one that is doing so.
 */
#include "sampler/instance/grow.h"

#include <errno.h>
#include <sys/mman.h>

#include "lib/unwind/walk.h"
#include "lib/vm.h"
#include "stats/profile/stacks.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define ALL UINT64_MAX
/* For two threads that poll at once, or a sample and then a poll. */
#define SNAPSHOTS_AHEAD 2
#define ROWS_AHEAD 2
#define MODULES_AHEAD 32
#define MAPPINGS_AHEAD 64
/* What a sample may add, beyond one that has the deepest stack and a long path. */
#define STACK_BYTES_EACH 256
#define STRING_BYTES_EACH 128
#define STRING_BYTES_ONCE (UINT64_C(2) * HTALLY_STRING_MAX)
/* A table grows by this part more than it needs, so that it seldom has to. */
#define GROWTH_PART 8

static uint64_t size_of(const struct htally *tally, uint32_t id)
{
	return tally->region.sections[id].size;
}

static uintptr_t start_of(const struct htally *tally, uint32_t id)
{
	return (uintptr_t)htally_region_section(&tally->region, id);
}

static uint64_t reserved_of(const struct htally *tally, uint32_t id)
{
	return load_relaxed(&tally->region.rooms[id].end) - start_of(tally, id);
}

static uint64_t ring_needs(const struct htally *tally)
{
	return HTALLY_LINE +
	       (load_relaxed(&tally->ring.published) + SNAPSHOTS_AHEAD + 1) *
		       tally->ring.slot_size;
}

/* A merge needs the second area. */
static uint64_t timeline_needs(const struct htally *tally)
{
	const struct htally_timeline *timeline = &tally->timeline;
	uint64_t used = load_relaxed(&timeline->used);

	if (load_relaxed(&tally->ring.published) + SNAPSHOTS_AHEAD >=
	    tally->ring.history)
		used += SNAPSHOTS_AHEAD *
			htally_snapshot_data_size(timeline->capacity);
	if (used > timeline->area_size)
		return ALL;
	return htally_timeline_area(timeline->capacity, 0, 0) + used;
}

static uint64_t moments_needs(const struct htally *tally,
			      struct htally_ahead ahead)
{
	const struct htally_moments *moments = &tally->profile.moments;

	return htally_moment_offset(
		moments->names, HTALLY_MOMENT_HOLDERS,
		HTALLY_PEAK_MOMENTS + load_relaxed(&moments->count) + 1 +
			(ahead.samples ? SNAPSHOTS_AHEAD : 0));
}

static uint64_t events_needs(const struct htally_events *events,
			     struct htally_ahead ahead)
{
	const uint64_t tickets = htally_events_tickets(events);

	return sizeof(*events->section) +
	       (MIN_OF(tickets, HTALLY_EVENTS_MAX) + ahead.events) *
		       sizeof(struct htally_event_slot);
}

static uint64_t stacks_needs(const struct htally *tally,
			     struct htally_ahead ahead)
{
	const uint64_t chunks = tally->alloc.depth / HTALLY_CHUNK_FRAMES + 1;

	return load_relaxed(&tally->profile.stacks.used) +
	       chunks * htally_interned_size(HTALLY_CHUNK_FRAMES *
					     sizeof(uint64_t)) +
	       ahead.samples * STACK_BYTES_EACH;
}

static uint64_t sites_needs(const struct htally *tally,
			    struct htally_ahead ahead)
{
	const struct htally_sites *sites = &tally->profile.sites;

	return sizeof(*sites->section) +
	       (sites->overflows + ahead.samples +
		load_relaxed(&sites->set.used) /
			sizeof(struct htally_site_record)) *
		       sizeof(struct htally_site_record);
}

/* A live sample has at most two entries, and so has each that may yet come. */
static uint64_t survivors_needs(const struct htally *tally,
				struct htally_ahead ahead)
{
	const struct htally_profile *profile = &tally->profile;
	const uint64_t records =
		profile->sites.overflows + htally_names_count(&tally->names) +
		htally_sites_used(&profile->sites) +
		(load_relaxed(&profile->spares.used) ? profile->spares.count :
						       0) +
		htally_slices_used(&profile->slices);
	const uint64_t live = load_relaxed(&profile->live.count);

	return htally_survivors_entry(profile->survivors.names,
				      MIN_OF(records, 2 * live) +
					      2 * ahead.samples);
}

static uint64_t modules_needs(const struct htally *tally)
{
	const struct htally_unwinder *unwinder = tally->alloc.unwinder;

	if (!unwinder)
		return 0;
	return (load_relaxed(&unwinder->modules.used) + MODULES_AHEAD) *
	       sizeof(struct htally_module_record);
}

static uint64_t mappings_needs(const struct htally *tally)
{
	return sizeof(struct htally_mappings_section) +
	       (load_relaxed(&tally->mappings.table.used) + MAPPINGS_AHEAD) *
		       sizeof(struct htally_mapping_record);
}

int htally_populate(uintptr_t from, uintptr_t to)
{
	from &= -(uintptr_t)htally_vm_page();
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (!madvise((void *)from, to - from, MADV_POPULATE_WRITE))
		return 0;
	/* That is its word for a SIGBUS. */
	return errno == EFAULT ? -ENOSPC : -errno;
}

/*
 * Recordings that exist may use a quarter of what keep-free leaves. A host that
 * can no longer see its file, as after chroot(), is held only by the file's size.
 */
static bool may_take(const struct htally *tally, uint64_t bytes)
{
	const uint64_t keep = tally->growth.keep_free;
	struct statfs disk;

	return !keep || !tally->record.published ||
	       statfs(tally->record.path, &disk) || !disk.f_blocks ||
	       htally_free_bytes(&disk) >= keep - keep / 4 + bytes;
}

/* Gives the first @bytes of a section their blocks, and returns the new end. */
static int extend(const struct htally *tally, uint32_t id, uint64_t bytes,
		  uintptr_t *end)
{
	const uintptr_t from = load_relaxed(&tally->region.rooms[id].end);

	*end = htally_align(start_of(tally, id) +
				    MIN_OF(bytes, size_of(tally, id)),
			    htally_vm_page());
	if (*end <= from)
		return 0;
	return may_take(tally, *end - from) ? htally_populate(from, *end) :
					      -ENOSPC;
}

static int grow_to(struct htally *tally, uint32_t id, uint64_t bytes)
{
	uintptr_t end;
	const int ret = extend(tally, id, bytes, &end);

	if (!ret)
		raise_seq(&tally->region.rooms[id].end, end);
	return ret;
}

/* Whoever has a site also writes its rounding and its owner. */
static int grow_beside_sites(struct htally *tally, uintptr_t end)
{
	const struct htally_slices *slices = &tally->profile.slices;
	const uint64_t sites = (end - start_of(tally, HTALLY_SECTION_SITES)) /
			       sizeof(struct htally_site_record);

	return grow_to(tally, HTALLY_SECTION_ROUNDING, sites * sizeof(uint64_t)) ?:
		       grow_to(tally, HTALLY_SECTION_LABELS,
			       htally_labels_section_size(slices->max_labels,
							  slices->max_blocks,
							  sites));
}

/* Once the arena has any room, a failure may write its stack at the far end. */
static int grow_beside_stacks(const struct htally *tally)
{
	const uintptr_t end = start_of(tally, HTALLY_SECTION_STACKS) +
			      size_of(tally, HTALLY_SECTION_STACKS);

	if (reserved_of(tally, HTALLY_SECTION_STACKS))
		return 0;
	return htally_populate(end - HTALLY_FAILURES_KEPT * HTALLY_STACK_ROOM -
				       HTALLY_INTERN_ALIGN,
			       end);
}

static __noinline int grow(struct htally *tally, uint32_t id, uint64_t bytes)
{
	struct htally_growth *growth = &tally->growth;
	const uint64_t reserved = reserved_of(tally, id);
	uintptr_t end;
	int ret;

	if (load_relaxed(&growth->retry_ns) > htally_system_ns(CLOCK_MONOTONIC))
		return -EAGAIN;
	ret = extend(tally, id, bytes + reserved / GROWTH_PART, &end);
	if (!ret && id == HTALLY_SECTION_SITES)
		ret = grow_beside_sites(tally, end);
	if (!ret && id == HTALLY_SECTION_STACKS)
		ret = grow_beside_stacks(tally);
	if (!ret)
		raise_seq(&tally->region.rooms[id].end, end);
	return ret;
}

static inline int need(struct htally *tally, uint32_t id, uint64_t bytes)
{
	bytes = MIN_OF(bytes, size_of(tally, id));
	return likely(bytes <= reserved_of(tally, id)) ? 0 :
							 grow(tally, id, bytes);
}

int htally_grow_section(struct htally *tally, enum htally_section id,
			uint64_t bytes)
{
	return need(tally, id, bytes);
}

/* The counters have two planes, and sums read whole groups of rows. */
static int need_rows(struct htally *tally, uint64_t ahead)
{
	struct htally_counters *counters = &tally->counters;
	const uint64_t taken = load_relaxed(&counters->taken);
	const uint64_t rows = MIN_OF(
		htally_align(taken + taken / 2 + ahead, HTALLY_ROW_GROUP),
		counters->rows);
	const uint64_t bytes = HTALLY_LINE + rows * counters->stride;
	const uintptr_t first = start_of(tally, HTALLY_SECTION_COUNTERS);
	const uintptr_t second =
		first + (uint64_t)counters->rows * counters->stride;
	uint32_t seen = load_relaxed(&counters->reserved);
	int ret;

	if (likely(rows <= seen))
		return 0;
	if (load_relaxed(&tally->growth.retry_ns) >
	    htally_system_ns(CLOCK_MONOTONIC))
		return -EAGAIN;
	if (!may_take(tally, 2 * (rows - seen) * counters->stride))
		return -ENOSPC;
	ret = htally_populate(first, first + bytes) ?:
		      htally_populate(second + HTALLY_LINE, second + bytes);
	while (!ret && seen < rows &&
	       !cas_seq(&counters->reserved, &seen, (uint32_t)rows))
		;
	return ret;
}

/* The spares serve when either table is full, and lie at the ends of both. */
static int need_spares(struct htally *tally)
{
	const int ret = need(tally, HTALLY_SECTION_STACKS, ALL) ?:
				need(tally, HTALLY_SECTION_SITES, ALL);

	if (!ret && load_relaxed(&tally->profile.spares.withheld))
		store_relaxed(&tally->profile.spares.withheld, false);
	return ret;
}

static int need_profile(struct htally *tally, struct htally_ahead ahead)
{
	const struct htally_profile *profile = &tally->profile;
	const uint64_t stacks = stacks_needs(tally, ahead);
	const uint64_t sites = sites_needs(tally, ahead);
	int ret = need(tally, HTALLY_SECTION_SITES, sites) ?:
			  need(tally, HTALLY_SECTION_MOMENTS,
			       moments_needs(tally, ahead));

	if (!ret && profile->survivors.section)
		ret = need(tally, HTALLY_SECTION_SURVIVORS,
			   survivors_needs(tally, ahead));
	if (ret || !ahead.samples)
		return ret;
	ret = need(tally, HTALLY_SECTION_STRINGS,
		   load_relaxed(&tally->strings.set.used) + STRING_BYTES_ONCE +
			   ahead.samples * STRING_BYTES_EACH);
	if (!ret)
		ret = need(tally, HTALLY_SECTION_MODULES, modules_needs(tally));
	if (!ret)
		ret = need(tally, HTALLY_SECTION_STACKS, stacks);
	if (!ret && (stacks > profile->stacks.arena_size ||
		     sites > profile->sites.first_spare *
				     sizeof(struct htally_site_record)))
		ret = need_spares(tally);
	return ret;
}

static int need_events(struct htally *tally, struct htally_ahead ahead)
{
	int ret = need(tally, HTALLY_SECTION_COLLECTIONS,
		       events_needs(&tally->gc.collections, ahead));

	if (!ret)
		ret = need(tally, HTALLY_SECTION_RESERVED_PAGES,
			   events_needs(&tally->gc.changes, ahead));
	if (!ret)
		ret = need(tally, HTALLY_SECTION_CROSSINGS,
			   events_needs(&tally->crossings, ahead));
	return ret;
}

int htally_grow_ahead(struct htally *tally, struct htally_ahead ahead)
{
	int ret = need_rows(tally, ROWS_AHEAD);

	if (!ret)
		ret = need(tally, HTALLY_SECTION_RING, ring_needs(tally));
	if (!ret && tally->profile.kept)
		ret = need_profile(tally, ahead);
	if (!ret)
		ret = need(tally, HTALLY_SECTION_MAPPINGS,
			   mappings_needs(tally));
	if (!ret && ahead.events)
		ret = need_events(tally, ahead);
	if (!ret)
		ret = need(tally, HTALLY_SECTION_TIMELINE,
			   timeline_needs(tally));
	return ret;
}

int htally_grow_all(struct htally *tally)
{
	int ret = need_rows(tally, tally->counters.rows);

	for (uint32_t id = 0; !ret && id < HTALLY_SECTIONS; id++)
		if (tally->region.rooms[id].end)
			ret = need(tally, id, ALL);
	return ret || !tally->profile.kept ? ret : need_spares(tally);
}
