/* SPDX-License-Identifier: MIT */
/*
 * What a recording holds of mappings and of the account. A record and a reading
 * each start with a hash of the rest, so one plain read shows whether it is
 * whole, also after a kill.
 */
#ifndef HTALLY_STATS_MAPPINGS_SECTIONS_H
#define HTALLY_STATS_MAPPINGS_SECTIONS_H

#include <heaptally/mappings.h>

#include "lib/hash.h"

#define HTALLY_MAPPINGS_MAX (1 << 22)
#define HTALLY_ALLOCATOR_NAME_SIZE 16

/* The kind of a record that only hides older ones. */
#define HTALLY_MAPPING_HOLE 0

/* An origin is the id of a stack, perhaps with the first; or one of the others. */
#define HTALLY_ORIGIN_CUT (UINT32_C(1) << 31)
#define HTALLY_ORIGIN_INHERITED (HTALLY_ORIGIN_CUT - 1)
#define HTALLY_ORIGIN_MAIN_STACK (HTALLY_ORIGIN_CUT - 2)

/* Where records overlap, the one with the higher order counts. */
struct htally_mapping_record {
	uint32_t check; /* 0 if vacant */
	uint32_t origin;
	uint64_t order; /* a ticket << 8 | the kind */
	uint64_t start;
	uint64_t end;
	uint64_t witness;
};

struct htally_mappings_section {
	uint64_t used; /* no later record has been written */
	uint64_t lost; /* for want of room */
	char allocator[HTALLY_ALLOCATOR_NAME_SIZE];
	struct htally_mapping_record records[];
};

static inline uint32_t
htally_mapping_kind(const struct htally_mapping_record *record)
{
	return record->order & 0xff;
}

static inline uint32_t
htally_mapping_check(const struct htally_mapping_record *record)
{
	return (uint32_t)htally_hash_bytes(record->origin, &record->order,
					   4 * sizeof(uint64_t)) |
	       1;
}

/* Whose resident memory is. The values between these are the kinds of mapping. */
enum {
	HTALLY_OWNER_UNKNOWN,
	HTALLY_OWNER_IMAGES =
		HTALLY_MAPPING_OWN + 1, /* code, static data, ... */
	HTALLY_OWNERS
};

/* Flags of a reading. */
#define HTALLY_READING_COUNTED 1    /* it has @live */
#define HTALLY_READING_PINS 2	    /* it has the three from pins */
#define HTALLY_READING_SHARED_OUT 4 /* neighbours' pages were not told apart */
#define HTALLY_READING_UNSEARCHED                                              \
	8 /* glibc's headers were not all looked for */

#define HTALLY_READING_SHARES 40

/* The mappings of one origin and kind. */
struct htally_mapped_share {
	uint32_t origin;
	uint32_t kind;
	uint64_t resident;
	uint64_t mapped;
	uint64_t count;
};

struct htally_reading {
	uint64_t check; /* 0 if there is none */
	uint64_t time_ns;
	uint32_t flags;
	uint32_t share_count;
	uint64_t resident[HTALLY_OWNERS];
	uint64_t huge; /* of the heap's */
	uint64_t live;
	uint64_t pinned_live;
	uint64_t pinned_waste;
	uint64_t pinned_absent; /* live, but not resident */
	uint64_t pinned_grain;	/* unwatched bytes for each watched window */
	struct htally_mapped_share
		shares[HTALLY_READING_SHARES]; /* the largest */
};

/* No two writers share a place. A widest reading has had the largest gap. */
enum {
	HTALLY_READING_EVEN, /* the host writes these two in turn */
	HTALLY_READING_ODD,
	HTALLY_READING_WIDEST,
	HTALLY_READING_OUTSIDE, /* another process writes these two */
	HTALLY_READING_OUTSIDE_WIDEST,
	HTALLY_READINGS
};

struct htally_account_section {
	struct htally_reading readings[HTALLY_READINGS];
};

static inline uint64_t htally_reading_rss(const struct htally_reading *reading)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < HTALLY_OWNERS; i++)
		sum += reading->resident[i];
	return sum;
}

/* The RSS that is not live. */
static inline uint64_t htally_reading_gap(const struct htally_reading *reading)
{
	return htally_sub_saturating(htally_reading_rss(reading),
				     reading->live);
}

static inline uint64_t
htally_reading_check(const struct htally_reading *reading)
{
	return htally_hash_bytes(0, &reading->time_ns,
				 sizeof(*reading) - sizeof(reading->check)) |
	       1;
}

#endif
