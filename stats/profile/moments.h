/* SPDX-License-Identifier: MIT */
/*
 * Moments: the exact counters and the largest holders, as they stood together.
 *
 * The section is a row of slots in no order, each behind a sequence count. The
 * first two take turns to hold the counters at the profile's peak. The others
 * are the history. One of those is always vacant and is written next; then the
 * moment that says least is given up. So a kill never loses more than the one
 * being written.
 *
 * There is one writer at a time: see sampler/alloc/watch.h.
 */
#ifndef HTALLY_STATS_PROFILE_MOMENTS_H
#define HTALLY_STATS_PROFILE_MOMENTS_H

#include "stats/profile/slices.h"
#include "stats/profile/spares.h"

#define HTALLY_PEAK_MOMENTS 2
#define HTALLY_MOMENTS 128
#define HTALLY_MOMENT_HOLDERS 96
/* A level heap needs no moments closer together. */
#define HTALLY_MOMENT_NS UINT64_C(4000000)

/* Beside the HTALLY_SAMPLED_* flags of a space: one of its purposes had a sample. */
#define HTALLY_SPACE_SEEN 0x80u

struct htally_moments_section {
	uint32_t names; /* the capacity for them */
	uint32_t slots;
	uint32_t holders; /* the most in a slot */
	/* The most it changed between looks that the budget had spread, in KiB. */
	uint32_t swing;
	/* What the heap can have reached between two looks at the counters. */
	uint64_t ceiling;
	uint64_t removed; /* the bytes freed by the last look */
	uint8_t flags[];  /* by name; the slots follow */
};

struct htally_moment_holder {
	uint32_t site;
	uint32_t tag;	/* the site's, which changes if it is reused */
	uint64_t bytes; /* in sixteenths */
	float variance; /* for each byte */
	float objects;
};

struct htally_moment {
	uint64_t sequence; /* 0 if vacant; odd while it is written */
	uint64_t time_ns;
	/*
	 * Of a peak: that of the sites. Otherwise 0, or 1 more than the collection
	 * whose survivors stand for the collected heap.
	 */
	uint64_t epoch;
	uint64_t rest; /* in sixteenths: the bytes of the holders left out */
	uint32_t names;
	uint32_t holders;
	int64_t live[]; /* in units, by name; the holders follow */
};

static inline uint64_t htally_moment_size(uint64_t names, uint64_t holders)
{
	return sizeof(struct htally_moment) + names * sizeof(int64_t) +
	       holders * sizeof(struct htally_moment_holder);
}

/* From the start of the section. */
static inline uint64_t htally_moment_offset(uint64_t names, uint64_t holders,
					    uint64_t slot)
{
	return htally_align(sizeof(struct htally_moments_section) + names,
			    sizeof(uint64_t)) +
	       slot * htally_moment_size(names, holders);
}

/*
 * Beside a moment, its holders' largest slices. It lies in the arena of strings,
 * behind a copy of the moment's sequence.
 */
struct htally_sliced_moment {
	uint64_t sequence;
	uint64_t count;
	/* By holder, in sixteenths: all its slices, those left out too. */
	uint64_t sliced[HTALLY_MOMENT_HOLDERS];
	/* Here the site is a slice's number, and the tag its holder's index. */
	struct htally_moment_holder slices[HTALLY_MOMENT_HOLDERS];
};

struct htally_kept_moment {
	uint64_t time_ns;
	int64_t total;
	uint32_t slot;
};

struct htally_moments {
	struct htally_moments_section *section;
	const struct htally_room *room; /* may be NULL */
	uint32_t names;
	uint32_t slots;
	uint64_t writes;
	int64_t most;	    /* of all totals so far */
	uint32_t peak_slot; /* the next to be written */
	uint32_t vacant;
	uint32_t count;
	struct htally_kept_moment kept[HTALLY_MOMENTS]; /* oldest first */
	struct htally_moment_holder largest[HTALLY_MOMENT_HOLDERS];
};

/* Without @history there is room only for the peak. */
void htally_moments_plan(struct htally_moments *moments,
			 struct htally_region *region, uint32_t names,
			 bool history);
/* Also for a forked child, whose section is zeroed. */
void htally_moments_init(struct htally_moments *moments,
			 const struct htally_region *region);

/* Around the filling of a slot, for the @write-th time. It gets the counters. */
void htally_moment_begin(struct htally_moment *moment, uint64_t write,
			 const struct htally_snapshot *snap);
void htally_moment_finish(struct htally_moment *moment, uint64_t write);

struct htally_profile;

/* Both are wait-free. @total is the size of the heap that @snap shows. */
void htally_moments_note_peak(struct htally_moments *moments,
			      const struct htally_snapshot *snap,
			      uint64_t epoch);
void htally_moments_add(struct htally_profile *profile,
			const struct htally_snapshot *snap, int64_t total);

/* A sample that has moved to another site, which has that tag. */
struct htally_retyping {
	uint64_t born_ns;
	uint64_t bytes;
	uint32_t from, to, tag;
};

/*
 * A large sample makes a moment at once, before it has its type. Where a holder
 * is just that sample, this hands it to the new site. Wait-free.
 */
void htally_moments_retype(const struct htally_moments *moments,
			   const struct htally_retyping *move);

#endif
