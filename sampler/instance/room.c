// SPDX-License-Identifier: MIT
/*
 * A recording that takes its room as it goes: record-grows and keep-free.
 *
 * The file has its whole size from the start, but is sparse. Each large table
 * fills from its beginning, and stops at the end of its room (lib/room.h).
 * htally_reserve() keeps that end some way ahead, with MADV_POPULATE_WRITE,
 * which needs no descriptor, and fails where a store would raise SIGBUS.
 */
#include <errno.h>

#include "lib/unwind/walk.h"
#include "lib/vm.h"
#include "sampler/instance/grow.h"

/* No recording starts with less than this part of the inodes free. */
#define INODES_PART 16
#define RETRY_NS 100000000

/* After a refusal the disk is left alone for a while. */
static int outcome(struct htally *tally, int ret)
{
	if (ret && ret != -EAGAIN) {
		store_relaxed(&tally->growth.retry_ns,
			      htally_system_ns(CLOCK_MONOTONIC) + RETRY_NS);
		htally_stats_add(&tally->stats, HTALLY_STAT_ROOM_REFUSED, 1);
	}
	return ret == -EAGAIN ? -ENOSPC : ret;
}

int htally_reserve_section(struct htally *tally, enum htally_section id,
			   uint64_t bytes)
{
	return outcome(tally, htally_grow_section(tally, id, bytes));
}

int htally_reserve(struct htally *tally, uint32_t samples, uint32_t events)
{
	int saved, ret;

	if (!tally->growth.on || !htally_region_writable(&tally->region))
		return 0;
	saved = errno;
	ret = samples == HTALLY_RESERVE_ALL ?
		      htally_grow_all(tally) :
		      htally_grow_ahead(
			      tally, (struct htally_ahead){ samples, events });
	ret = outcome(tally, ret);
	errno = saved;
	return ret;
}

/* Old linkers refuse the address of htally_reserve() itself in a shared object. */
static int reserve_little(struct htally *tally)
{
	return htally_reserve(tally, 0, 0);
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
	case HTALLY_SECTION_SURVIVORS:
	case HTALLY_SECTION_STRINGS:
	case HTALLY_SECTION_MODULES:
	case HTALLY_SECTION_PIN_WINDOWS:
	case HTALLY_SECTION_PIN_STACKS:
	case HTALLY_SECTION_MAPPINGS:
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
		const uintptr_t start =
			(uintptr_t)htally_region_section(region, id);

		if (grows(id))
			region->rooms[id].end = start;
		else if (start + region->sections[id].size >
				 (uintptr_t)region->base + page &&
			 id != HTALLY_SECTION_COUNTERS)
			ret = htally_populate(
				start, start + region->sections[id].size);
	}
	return ret ? ret : htally_grow_ahead(tally, (struct htally_ahead){ 0 });
}

static __cold bool is_short(const struct statfs *disk, uint64_t keep,
			    uint64_t bytes)
{
	return keep && disk->f_blocks &&
	       (htally_free_bytes(disk) < keep + bytes ||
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
		ret = htally_populate(base, base + 1);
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
	tally->growth.reserve = reserve_little;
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
	profile->survivors.room = &rooms[HTALLY_SECTION_SURVIVORS];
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
