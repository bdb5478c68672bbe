// SPDX-License-Identifier: MIT
/*
 * A recording that takes its room as it goes: record-grows and keep-free.
 *
 * The file has its whole size from the start, but is sparse. Each large table
 * fills from its beginning, and stops at the end of its room (lib/room.h).
 * htally_reserve() keeps that end some way ahead, with MADV_POPULATE_WRITE,
 * which needs no descriptor, and fails where a store would raise SIGBUS.
 *
 * There is no lock. To reserve a page twice is harmless, so a thread that finds
 * too little room makes more itself, and never waits for one that is doing so.
 */
#include <errno.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "lib/unwind/walk.h"
#include "lib/vm.h"
#include "sampler/instance/instance.h"
#include "stats/profile/stacks.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define ALL UINT64_MAX
/* For two threads that poll at once, or a sample and then a poll. */
#define SNAPSHOTS_AHEAD 2
#define ROWS_AHEAD 2
#define MODULES_AHEAD 32
/* What a sample may add, beyond one that has the deepest stack and a long path. */
#define STACK_BYTES_EACH 256
#define STRING_BYTES_EACH 128
#define STRING_BYTES_ONCE (2 * HTALLY_STRING_MAX)
/* A table grows by this part more than it needs, so that it seldom has to. */
#define GROWTH_PART 8
/* No recording starts with less than this part of the inodes free. */
#define INODES_PART 16
#define RETRY_NS 100000000

/* What may come before the next call. */
struct ahead {
	uint64_t samples;
	uint64_t events;
};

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

static uint64_t moments_needs(const struct htally *tally, struct ahead ahead)
{
	const struct htally_moments *moments = &tally->profile.moments;

	return htally_moment_offset(
		moments->names, HTALLY_MOMENT_HOLDERS,
		HTALLY_PEAK_MOMENTS + load_relaxed(&moments->count) + 1 +
			(ahead.samples ? SNAPSHOTS_AHEAD : 0));
}

static uint64_t events_needs(const struct htally_events *events,
			     struct ahead ahead)
{
	const uint64_t tickets = htally_events_tickets(events);

	return sizeof(*events->section) +
	       (MIN_OF(tickets, HTALLY_EVENTS_MAX) + ahead.events) *
		       sizeof(struct htally_event_slot);
}

static uint64_t stacks_needs(const struct htally *tally, struct ahead ahead)
{
	const uint64_t chunks = tally->alloc.depth / HTALLY_CHUNK_FRAMES + 1;

	return load_relaxed(&tally->profile.stacks.used) +
	       chunks * htally_interned_size(HTALLY_CHUNK_FRAMES *
					     sizeof(uint64_t)) +
	       ahead.samples * STACK_BYTES_EACH;
}

static uint64_t sites_needs(const struct htally *tally, struct ahead ahead)
{
	const struct htally_sites *sites = &tally->profile.sites;

	return sizeof(*sites->section) +
	       (sites->overflows + ahead.samples +
		load_relaxed(&sites->set.used) /
			sizeof(struct htally_site_record)) *
		       sizeof(struct htally_site_record);
}

static uint64_t modules_needs(const struct htally *tally)
{
	const struct htally_unwinder *unwinder = tally->alloc.unwinder;

	if (!unwinder)
		return 0;
	return (load_relaxed(&unwinder->modules.used) + MODULES_AHEAD) *
	       sizeof(struct htally_module_record);
}

static int populate(uintptr_t from, uintptr_t to)
{
	from &= -(uintptr_t)htally_vm_page();
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (!madvise((void *)from, to - from, MADV_POPULATE_WRITE))
		return 0;
	/* That is its word for a SIGBUS. */
	return errno == EFAULT ? -ENOSPC : -errno;
}

static uint64_t free_bytes(const struct statfs *disk)
{
	return (uint64_t)disk->f_bavail * (uint64_t)disk->f_bsize;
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
	       free_bytes(&disk) >= keep - keep / 4 + bytes;
}

static void raise_end(struct htally_room *room, uintptr_t end)
{
	uintptr_t seen = load_relaxed(&room->end);

	while (seen < end && !cas_seq(&room->end, &seen, end))
		;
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
	return may_take(tally, *end - from) ? populate(from, *end) : -ENOSPC;
}

static int grow_to(struct htally *tally, uint32_t id, uint64_t bytes)
{
	uintptr_t end;
	const int ret = extend(tally, id, bytes, &end);

	if (!ret)
		raise_end(&tally->region.rooms[id], end);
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
	return populate(end - HTALLY_FAILURES_KEPT * HTALLY_STACK_ROOM -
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
		raise_end(&tally->region.rooms[id], end);
	return ret;
}

static inline int need(struct htally *tally, uint32_t id, uint64_t bytes)
{
	bytes = MIN_OF(bytes, size_of(tally, id));
	return likely(bytes <= reserved_of(tally, id)) ? 0 :
							 grow(tally, id, bytes);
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
	ret = populate(first, first + bytes) ?:
		      populate(second + HTALLY_LINE, second + bytes);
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

static int need_profile(struct htally *tally, struct ahead ahead)
{
	const struct htally_profile *profile = &tally->profile;
	const uint64_t stacks = stacks_needs(tally, ahead);
	const uint64_t sites = sites_needs(tally, ahead);
	int ret = need(tally, HTALLY_SECTION_SITES, sites) ?:
			  need(tally, HTALLY_SECTION_MOMENTS,
			       moments_needs(tally, ahead));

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

static int need_events(struct htally *tally, struct ahead ahead)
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

static int need_ahead(struct htally *tally, struct ahead ahead)
{
	int ret = need_rows(tally, ROWS_AHEAD);

	if (!ret)
		ret = need(tally, HTALLY_SECTION_RING, ring_needs(tally));
	if (!ret && tally->profile.kept)
		ret = need_profile(tally, ahead);
	if (!ret && ahead.events)
		ret = need_events(tally, ahead);
	if (!ret)
		ret = need(tally, HTALLY_SECTION_TIMELINE,
			   timeline_needs(tally));
	return ret;
}

static int need_all(struct htally *tally)
{
	int ret = need_rows(tally, tally->counters.rows);

	for (uint32_t id = 0; !ret && id < HTALLY_SECTIONS; id++)
		if (tally->region.rooms[id].end)
			ret = need(tally, id, ALL);
	return ret || !tally->profile.kept ? ret : need_spares(tally);
}

int htally_reserve(struct htally *tally, uint32_t samples, uint32_t events)
{
	struct htally_growth *growth = &tally->growth;
	int saved, ret;

	if (!growth->on || !htally_region_writable(&tally->region))
		return 0;
	saved = errno;
	ret = samples == HTALLY_RESERVE_ALL ?
		      need_all(tally) :
		      need_ahead(tally, (struct ahead){ samples, events });
	if (ret && ret != -EAGAIN) {
		store_relaxed(&growth->retry_ns,
			      htally_system_ns(CLOCK_MONOTONIC) + RETRY_NS);
		htally_stats_add(&tally->stats, HTALLY_STAT_ROOM_REFUSED, 1);
	}
	errno = saved;
	return ret == -EAGAIN ? -ENOSPC : ret;
}

static __cold bool grows(uint32_t id)
{
	switch (id) {
	case HTALLY_SECTION_RING:
	case HTALLY_SECTION_TIMELINE:
	case HTALLY_SECTION_COLLECTIONS:
	case HTALLY_SECTION_RESERVED_PAGES:
	case HTALLY_SECTION_CROSSINGS:
	case HTALLY_SECTION_STACKS:
	case HTALLY_SECTION_SITES:
	case HTALLY_SECTION_ROUNDING:
	case HTALLY_SECTION_LABELS:
	case HTALLY_SECTION_MOMENTS:
	case HTALLY_SECTION_STRINGS:
	case HTALLY_SECTION_MODULES:
		return true;
	default:
		return false;
	}
}

/* Those known to set a block aside when a mapped page is first written. */
static __cold bool reserves_at_faults(const struct statfs *disk)
{
	switch ((uint32_t)disk->f_type) {
	case 0x01021994: /* tmpfs */
	case 0xef53:	 /* ext4 */
	case 0x58465342: /* XFS */
	case 0x9123683e: /* Btrfs */
	case 0xf2f52010: /* F2FS */
	case 0x2fc12fc1: /* ZFS, which reserves nothing in any way */
	case 0x794c7630: /* overlayfs, which writes to one of the above */
		return true;
	default:
		return false;
	}
}

/* Beyond the header's page: the small sections, and what set-up and a first poll write. */
static __cold int reserve_first(struct htally *tally)
{
	struct htally_region *region = &tally->region;
	const size_t page = htally_vm_page();
	int ret = 0;

	for (uint32_t id = 0; !ret && id < HTALLY_SECTIONS; id++) {
		const uintptr_t start = start_of(tally, id);

		if (grows(id))
			region->rooms[id].end = start;
		else if (region->sections[id].offset >= page &&
			 id != HTALLY_SECTION_COUNTERS)
			ret = populate(start, start + size_of(tally, id));
	}
	return ret ? ret : need_ahead(tally, (struct ahead){ 0 });
}

static __cold bool is_short(const struct statfs *disk, uint64_t keep,
			    uint64_t bytes)
{
	return keep && disk->f_blocks &&
	       (free_bytes(disk) < keep + bytes ||
		disk->f_ffree < disk->f_files / INODES_PART);
}

static __cold int refuse(const struct htally *tally,
			 const struct htally_error *error)
{
	return htally_fail(
		error, -ENOSPC,
		"record: the disk of %s has less than keep-free left",
		tally->record.path);
}

static __cold int plan(struct htally *tally, const struct htally_opts *opts,
		       const struct htally_error *error)
{
	(void)error;
	tally->growth.keep_free =
		opts->keep_free == HTALLY_OFF ? 0 : opts->keep_free;
	tally->record.sparse = *opts->record;
	return 0;
}

static __cold int mapped(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	const uintptr_t base = (uintptr_t)tally->region.base;
	const size_t size = tally->region.size;
	struct htally_growth *growth = &tally->growth;
	const int fd = htally_record_fd(&tally->record);
	struct statfs disk = { 0 };
	int ret = -EINVAL;

	if (!tally->record.sparse)
		return 0;
	fstatfs(fd, &disk);
	if (is_short(&disk, growth->keep_free, 0))
		return refuse(tally, error);
	if (opts->record_grows == HTALLY_SWITCH_ON && reserves_at_faults(&disk))
		ret = populate(base, base + 1);
	/* Linux before 5.14 refuses the call. */
	growth->on = !ret || ret == -ENOSPC;
	if (!growth->on)
		return is_short(&disk, growth->keep_free, size) ?
			       refuse(tally, error) :
			       htally_record_reserve(&tally->record, size,
						     error);
	if (!ret)
		ret = reserve_first(tally);
	return ret ? htally_fail_errno(error, ret,
				       "record: can't reserve room for %s",
				       tally->record.path) :
		     0;
}

static __cold int set_up(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	const struct htally_room *rooms = tally->region.rooms;
	struct htally_profile *profile = &tally->profile;

	(void)opts;
	(void)error;
	if (!tally->growth.on)
		return 0;
	tally->ring.room = &rooms[HTALLY_SECTION_RING];
	tally->timeline.room = &rooms[HTALLY_SECTION_TIMELINE];
	tally->gc.collections.room = &rooms[HTALLY_SECTION_COLLECTIONS];
	tally->gc.changes.room = &rooms[HTALLY_SECTION_RESERVED_PAGES];
	tally->crossings.room = &rooms[HTALLY_SECTION_CROSSINGS];
	if (!profile->kept)
		return 0;
	profile->stacks.room = &rooms[HTALLY_SECTION_STACKS];
	profile->sites.set.room = &rooms[HTALLY_SECTION_SITES];
	profile->moments.room = &rooms[HTALLY_SECTION_MOMENTS];
	profile->spares.withheld = true;
	tally->strings.set.room = &rooms[HTALLY_SECTION_STRINGS];
	if (tally->alloc.unwinder)
		tally->alloc.unwinder->modules.room =
			&rooms[HTALLY_SECTION_MODULES];
	return 0;
}

/* A child's memory is its own, and all there. */
static __cold void fork_child(struct htally *tally)
{
	if (!tally->growth.on || !htally_region_writable(&tally->region))
		return;
	tally->growth.on = false;
	tally->counters.reserved = 0;
	tally->profile.spares.withheld = false;
	for (uint32_t id = 0; id < HTALLY_SECTIONS; id++)
		tally->region.rooms[id].end = 0;
}

__exported const struct htally_part htally_room_part = {
	.plan = plan,
	.mapped = mapped,
	.set_up = set_up,
	.fork_child = fork_child,
};
