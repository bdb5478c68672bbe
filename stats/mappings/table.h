/* SPDX-License-Identifier: MIT */
/*
 * The process's mappings, for any number of lock-free writers.
 *
 * A mapping takes a ticket after its system call, and an unmapping before its
 * own. So tickets are in the kernel's order for any one address, however late
 * a thread reports. An unmapping cuts only records with older tickets.
 *
 * A record never changes. To cut one, a thread offers what is to remain as
 * pending pieces, and takes the record out with one CAS. If that fails, another
 * thread has cut it first, and the pieces are withdrawn. Nobody may cut a
 * pending piece, so whoever keeps meeting one adds a hole instead: a newer
 * record that says "nothing here". Readers let the newest record count.
 *
 *	vacant -> owned -> live -> owned -> vacant
 *	               \-> pending -/ (to live, or to owned)
 *
 * The slots are private, so fork() copies them at one instant. The recording
 * has a copy of each, which only the slot's owner writes.
 */
#ifndef HTALLY_STATS_MAPPINGS_TABLE_H
#define HTALLY_STATS_MAPPINGS_TABLE_H

#include "lib/room.h"
#include "stats/mappings/sections.h"

struct htally_mapping_reach;
struct htally_mapping_slot;

struct htally_mapping_table {
	struct htally_mapping_slot *slots; /* NULL if mappings are off */
	struct htally_mapping_reach *reaches;
	/* By the hash of a first or last address: a slot that had it. */
	uint32_t *hints;
	uint32_t capacity;
	uint32_t used;
	uint64_t vacant; /* a list: a count of changes << 32 | first slot + 1 */
	uint64_t tickets; /* given so far */
	uint64_t splits;  /* cuts that have offered pieces */
	uint32_t unmaps;  /* that have begun and not ended */
	bool has_holes;	  /* or has had */
	struct htally_mappings_section *section; /* NULL without a recording */
	const struct htally_room *room;
};

int htally_mapping_table_init(struct htally_mapping_table *table);
void htally_mapping_table_exit(struct htally_mapping_table *table);

/* As the public functions of like names. */
void htally_mapping_table_add(struct htally_mapping_table *table,
			      const struct htally_mapping *mapping);
bool htally_mapping_table_find(const struct htally_mapping_table *table,
			       uint64_t address,
			       struct htally_mapping_record *out);
uint64_t htally_mapping_table_begin(struct htally_mapping_table *table);
void htally_mapping_table_end(struct htally_mapping_table *table,
			      uint64_t ticket, uint64_t start, uint64_t end);

/* Copies the record of a slot below @used. False if it has none. */
bool htally_mapping_table_get(const struct htally_mapping_table *table,
			      uint32_t slot, struct htally_mapping_record *out);
/* Adds a record of another table as it is, with no other writer about. */
void htally_mapping_table_adopt(struct htally_mapping_table *table,
				const struct htally_mapping_record *record);

#endif
