/* SPDX-License-Identifier: MIT */
/* The section that says who is recording, and whether they still are. */
#ifndef HTALLY_EXPORT_RECORD_HOST_H
#define HTALLY_EXPORT_RECORD_HOST_H

#include <heaptally/instance.h>
#include <heaptally/recording.h>

#include "lib/region.h"

#define HTALLY_HOST_RSEQ 0x1u
#define HTALLY_HOST_OWN_CLOCK 0x2u
#define HTALLY_HOST_MAPPED_LAGS 0x4u
/* The host or a supervisor may put the exit status in the flags' second byte. */
#define HTALLY_HOST_STATUS_SHIFT 8
#define HTALLY_HOST_STATUS_MASK 0xff00u
/* From htally_note_deed(). */
#define HTALLY_HOST_HAD_CHILD 0x10000u
#define HTALLY_HOST_EXEC 0x20000u
#define HTALLY_HOST_SEQUEL_DUE 0x40000u /* the next program was to record */
#define HTALLY_HOST_ABRUPT 0x80000u	/* it exited without exit handlers */

/* A process id means something only with these. */
struct htally_identity {
	char boot_id[40];
	uint64_t pid_namespace;
	uint64_t time_namespace; /* it shifts the ticks that /proc shows */
	uint64_t start_ticks;
};

struct htally_host_section {
	uint32_t exited; /* 1 after a clean end */
	uint32_t signal; /* for a supervisor to fill in */
	uint32_t pid;
	uint32_t uid;
	uint32_t instance;
	uint32_t flags;
	uint64_t started_ns; /* CLOCK_REALTIME */
	uint64_t origin_ns;  /* CLOCK_MONOTONIC, at the same moment */
	uint64_t gc_page_bytes;
	struct htally_identity identity; /* zero without a file */
	char name[HTALLY_HOST_NAME_SIZE];
	char program[1024];
};

#define HTALLY_INHERITED_MAX 256

/* It follows that in the section. The first release wrote none. */
struct htally_lineage {
	uint32_t parent; /* its id, as it saw it; 0 if unknown */
	uint32_t forked; /* 1 if the counters began as the parent's */
	int64_t inherited[HTALLY_INHERITED_MAX]; /* those live units, by id */
};

static inline struct htally_lineage *
htally_host_lineage(const struct htally_region *region)
{
	struct htally_host_section *host =
		htally_region_section(region, HTALLY_SECTION_HOST);

	return (void *)(host + 1);
}

/* What tells a process from its kin. The first release wrote none. */
#define HTALLY_BADGE_OFFSET 3584

struct htally_badge {
	uint64_t group;
	char title[HTALLY_TITLE_SIZE];
};

_Static_assert(sizeof(struct htally_host_section) +
			       sizeof(struct htally_lineage) <=
		       HTALLY_BADGE_OFFSET,
	       "the badge comes last");

#define HTALLY_HOST_BYTES (HTALLY_BADGE_OFFSET + sizeof(struct htally_badge))

static inline struct htally_badge *
htally_host_badge(const struct htally_region *region)
{
	char *section = htally_region_section(region, HTALLY_SECTION_HOST);

	return (void *)(section + HTALLY_BADGE_OFFSET);
}

void htally_host_plan(struct htally_region *region);
void htally_host_init(const struct htally_region *region,
		      const struct htally_opts *opts, uint64_t origin_ns,
		      bool rseq);
void htally_host_fork_child(const struct htally_region *region);

/* A host holds this lock on its file for as long as it maps it. */
int htally_host_lock(int fd);
/* One who is about to replace the file holds this one. */
int htally_host_lock_replacing(int fd);
enum htally_host_state htally_host_state(const struct htally_host_section *host,
					 int fd);

#endif
