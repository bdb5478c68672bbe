/* SPDX-License-Identifier: MIT */
/*
 * The region holds all that a reader needs, addressed by offsets, so that a
 * file can back it. Each layer plans its own sections, and keeps the sizes
 * that it trusts in private memory: another process can write to a file.
 */
#ifndef HTALLY_LIB_REGION_H
#define HTALLY_LIB_REGION_H

#include "lib/process.h"
#include "lib/room.h"

#define HTALLY_REGION_MAGIC "heaptly\n"
#define HTALLY_REGION_VERSION 1
#define HTALLY_REGION_BYTE_ORDER 0x01020304

/* Recordings store these numbers. A reader skips those it doesn't know. */
enum htally_section {
	HTALLY_SECTION_NAMES,
	HTALLY_SECTION_COUNTERS,
	HTALLY_SECTION_PEAKS,
	HTALLY_SECTION_STATS,
	HTALLY_SECTION_RING,
	HTALLY_SECTION_HOST,
	HTALLY_SECTION_COLLECTIONS,
	HTALLY_SECTION_RESERVED_PAGES,
	HTALLY_SECTION_TIMELINE,
	HTALLY_SECTION_STACKS,
	HTALLY_SECTION_SITES,
	HTALLY_SECTION_STRINGS,
	HTALLY_SECTION_MODULES,
	HTALLY_SECTION_REQUESTS,
	HTALLY_SECTION_CENSUS,
	HTALLY_SECTION_SPARE_PEAKS,
	HTALLY_SECTION_ROUNDING,
	HTALLY_SECTION_MOMENTS,
	HTALLY_SECTION_FAILURES,
	HTALLY_SECTION_GC_KINDS,
	HTALLY_SECTION_OUTERS,
	HTALLY_SECTION_CROSSINGS,
	HTALLY_SECTION_LABELS,
	HTALLY_SECTION_PINS,
	HTALLY_SECTION_PIN_WINDOWS,
	HTALLY_SECTION_PIN_STACKS,
	HTALLY_SECTION_MAPPINGS,
	HTALLY_SECTION_ACCOUNT,
	HTALLY_SECTION_SURVIVORS,
	HTALLY_SECTIONS = 32,
};

/* What a forked child has in a section. */
enum htally_in_child {
	HTALLY_CHILD_ZEROED,
	HTALLY_CHILD_COPY,
	/* A copy if the forking thread is in a callback or a read section. */
	HTALLY_CHILD_COPY_IF_HELD,
	/* What its layer gives to htally_region_copy_part(). */
	HTALLY_CHILD_COPY_PART,
};

struct htally_extent {
	uint64_t offset;
	uint64_t size; /* 0 if absent */
};

struct htally_region_header {
	char magic[8];
	uint32_t version;
	uint32_t byte_order;
	uint64_t size;
	struct htally_extent sections[HTALLY_SECTIONS];
};

/*
 * Every path that writes to the region passes here first. When a file backs
 * it, the kernel zeroes the gate in a child, so nothing reaches the parent's
 * file before our fork handler has run, or if it never does. The fast paths
 * have words of their own after this, up to gate_size.
 */
struct htally_gate {
	bool open;
};

struct htally_region_copy;

struct htally_region {
	char *base;
	struct htally_gate *gate;
	struct htally_process *process;
	size_t size;
	size_t gate_size;
	size_t shelf; /* where the next small section may go */
	bool shared;
	bool off; /* there is no region, and the gate is shut for good */
	struct htally_extent sections[HTALLY_SECTIONS];
	uint8_t in_child[HTALLY_SECTIONS];
	/* For an arena that only grows: its bytes in use. The child copies it. */
	const uint64_t *used[HTALLY_SECTIONS];
	struct htally_room rooms[HTALLY_SECTIONS];
	struct htally_region_copy *copies; /* one for each fork under way */
};

/* Start from a zeroed struct, plan each section, then map. */
void htally_region_plan(struct htally_region *region, enum htally_section id,
			size_t size, enum htally_in_child in_child);
/* @fd is a file of region->size bytes, or -1. Returns 0 or -errno. */
int htally_region_map(struct htally_region *region, int fd);
/* Follows that, once the first page may be touched. */
void htally_region_write_header(const struct htally_region *region);
void htally_region_unmap(struct htally_region *region);

static inline void *htally_region_section(const struct htally_region *region,
					  enum htally_section id)
{
	return region->base + region->sections[id].offset;
}

static inline bool htally_region_writable(const struct htally_region *region)
{
	return likely(region->gate->open);
}

/* The three fork handlers. The first two need htally_lock(). */
void htally_region_fork_prepare(struct htally_region *region, bool held);
/* After that, under the same lock: adds bytes of a section to the copy. */
void htally_region_copy_part(const struct htally_region *region,
			     enum htally_section id, size_t offset,
			     size_t size);
void htally_region_fork_parent(struct htally_region *region);
/* False if the child has no memory of its own: the gate then stays shut. */
bool htally_region_fork_child(struct htally_region *region);

#endif
