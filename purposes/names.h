/* SPDX-License-Identifier: MIT */
/*
 * The table of spaces, sources, purposes and gauges. It only grows, and an
 * entry's index is its column in the counters and its row id in snapshots.
 */
#ifndef HTALLY_PURPOSES_NAMES_H
#define HTALLY_PURPOSES_NAMES_H

#include <heaptally/counters.h>
#include <heaptally/snapshot.h>

#include "purposes/counters.h"

struct htally_name {
	uint32_t kind;	/* an enum htally_row_kind */
	uint32_t space; /* an earlier entry; a space's or gauge's own index */
	uint64_t unit_bytes;
	char text[HTALLY_NAME_MAX + 1];
};

struct htally_names_section {
	uint32_t count;
	uint32_t capacity;
	uint64_t reserved;
	struct htally_name names[];
};

/*
 * The purposes that a space lives in, all of one other space: ids plus 1, and
 * then zeros. Each is set once.
 */
struct htally_outers {
	uint32_t of[HTALLY_OUTERS_MAX];
};

#define HTALLY_ROW_KINDS (HTALLY_ROW_GAUGE + 1)

struct htally_entry {
	struct htally_counter counter;
	struct htally_names *owner;
	struct htally_entry *unknown; /* of a space, once asked for */
	/* It was mapped or set higher since its peak was raised. A hint. */
	bool rose;
	bool is_set;		 /* it has a level */
	uint32_t page_units;	 /* the fewest that make 4 KiB */
	uint64_t level;		 /* what the host last set it to */
} __attribute__((aligned(128))); /* its size, which local.c relies on */

struct htally_names {
	const struct htally_counters *counters;
	struct htally_name *table;    /* private; the section mirrors it */
	struct htally_outers *outers; /* by id; mirrored too */
	struct htally_entry *entries;
	uint32_t *index; /* a hash table of ids plus 1, under the mutex */
	uint32_t count;
	uint32_t capacity;
	uint32_t room[HTALLY_ROW_KINDS];
};

/* Set names->room first. */
void htally_names_plan(struct htally_names *names,
		       struct htally_region *region);
int htally_names_init(struct htally_names *names,
		      const struct htally_counters *counters);
void htally_names_exit(struct htally_names *names);
void htally_names_fork_child(struct htally_names *names);

int htally_names_add_space(struct htally_names *names, const char *text,
			   size_t unit_bytes, struct htally_space **out);
int htally_names_add_gauge(struct htally_names *names, const char *text,
			   struct htally_gauge **out);

/*
 * [name-count] Pairs with append_locked(). Without it an entry below this count
 * could be read half written. arm64: LDAR.
 */
static inline uint32_t htally_names_count(const struct htally_names *names)
{
	return load_acquire(&names->count);
}

#endif
