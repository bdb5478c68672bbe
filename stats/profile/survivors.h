/* SPDX-License-Identifier: MIT */
/*
 * Survivors: what each site held once the last collection's dead were gone.
 *
 * A mark adds up the live samples that are older than that collection, in
 * private memory, and then writes the sums that are not zero to one of two
 * banks, behind a sequence count. So a kill leaves the mark before it. The
 * banks' entries alternate, so that the section fills from its start.
 *
 * There is one writer at a time: see sampler/alloc/watch.h.
 */
#ifndef HTALLY_STATS_PROFILE_SURVIVORS_H
#define HTALLY_STATS_PROFILE_SURVIVORS_H

#include "stats/profile/live.h"
#include "stats/profile/moments.h"

#define HTALLY_SURVIVOR_BANKS 2

enum htally_survivor_kind {
	HTALLY_SURVIVOR_SITE,
	HTALLY_SURVIVOR_SLICE,
	/* A purpose's samples that are younger than the collection. */
	HTALLY_SURVIVOR_YOUNG,
};

/* An entry's id is its kind in the top bits, and then a number. */
#define HTALLY_SURVIVOR_NUMBER_BITS 30

struct htally_survivor {
	uint32_t id;
	uint32_t tag; /* a site's, which changes if it is reused */
	uint64_t bytes;
	uint64_t objects;
	float variance; /* for each byte */
	float object_variance;
};

/* What exact figures said of the collected heap at a mark. */
struct htally_survivors_bound {
	uint64_t sequence; /* of the bank or the moment that it goes with */
	uint64_t counted;  /* the live bytes of its purposes */
	uint64_t pages;	   /* that the collector had reserved */
	uint64_t young;	   /* 1 if some sample was newer than the collection */
};

/*
 * Two banks follow, each a struct htally_moment whose @holders counts its
 * entries; and then the entries.
 */
struct htally_survivors_section {
	uint32_t names; /* the capacity for them */
	uint32_t reserved;
	struct htally_survivors_bound of_banks[HTALLY_SURVIVOR_BANKS];
	struct htally_survivors_bound of_moments[HTALLY_MOMENTS];
};

static inline uint64_t htally_survivors_bank(uint64_t names, uint64_t bank)
{
	return sizeof(struct htally_survivors_section) +
	       bank * htally_moment_size(names, 0);
}

/* Where an index's pair of entries lies. */
static inline uint64_t htally_survivors_entry(uint64_t names, uint64_t index)
{
	return htally_survivors_bank(names, HTALLY_SURVIVOR_BANKS) +
	       index * HTALLY_SURVIVOR_BANKS * sizeof(struct htally_survivor);
}

struct htally_survivor_sum {
	struct htally_amount amount;
	uint32_t tag;
	uint32_t next; /* the index plus 1 of another that is not zero, or 0 */
};

struct htally_survivors {
	struct htally_survivors_section *section; /* NULL if there is none */
	const struct htally_room *room;		  /* may be NULL */
	/* By site, then by slice from 0, then by purpose field. */
	struct htally_survivor_sum *sums;
	uint32_t names, sites, slices;
	uint32_t first; /* as a sum's next */
	uint32_t count;
	uint64_t collection; /* its number plus 1; 0 before the first mark */
	struct htally_survivors_bound bound;
	uint64_t writes;
	bool unwritten; /* the sums have found no room in the file yet */
	/* By name: a space's flags. See htally_survivors_cover(). */
	const uint8_t *flags;
	const struct htally_names *table;
	bool some_spaces;
};

struct htally_profile;

void htally_survivors_plan(struct htally_profile *profile,
			   struct htally_region *region);
int htally_survivors_init(struct htally_profile *profile, const uint8_t *flags);
void htally_survivors_exit(struct htally_survivors *survivors);
void htally_survivors_fork_child(struct htally_survivors *survivors);

/* All below are wait-free, and need the region to be writable. */

/* Adds up the samples from before the start of that collection; for 0, all. */
void htally_survivors_gather(struct htally_profile *profile,
			     const struct htally_snapshot *snap,
			     uint64_t collection);
/* Writes those sums with the counters, if there is room. */
void htally_survivors_write(struct htally_survivors *survivors,
			    const struct htally_snapshot *snap);

/* For the moment of the history that is being written, by its index there. */
void htally_survivors_note_moment(const struct htally_survivors *survivors,
				  uint32_t index, uint64_t sequence);

/* Whether the last mark stands for the samples with that purpose field. */
bool htally_survivors_cover(const struct htally_survivors *survivors,
			    uint32_t purpose);

#endif
