/* SPDX-License-Identifier: MIT */
/*
 * Slices: what each label has of a site.
 *
 * A site's sums take no notice of labels, so no number of them can change an
 * answer by stack. The first label to come owns the site. Each other has a slice,
 * a record like a site's that counts the same samples a second time. What no
 * slice has is the owner's, so a site with one label costs two bytes.
 *
 * A label that finds no room goes to the site's slice for HTALLY_LABEL_LOST. If
 * there is none for that either, HTALLY_LABEL_LOST becomes the owner: the old
 * owner's share can no longer be told from the rest.
 *
 * Slices only grow, as the sites do: a writer draws a number, fills the record,
 * and offers it to a private index with one CAS. A loser's record stays empty.
 * Records lie in blocks, which are taken when first needed: see labels.h.
 */
#ifndef HTALLY_STATS_PROFILE_SLICES_H
#define HTALLY_STATS_PROFILE_SLICES_H

#include <heaptally/instance.h>

#include "stats/profile/sites.h"

#define HTALLY_BLOCK_SLICES 8
#define HTALLY_BLOCK_SIZE                                                      \
	(HTALLY_BLOCK_SLICES * sizeof(struct htally_site_record))
/* At least a slot for each moment. */
#define HTALLY_SLICED_MOMENTS 130

/*
 * Of the half of the arena that labels may take: the parts of the whole that are
 * for slices and for moments. The rest is for names, and slices of the overflow.
 */
#define HTALLY_SLICES_PART 3
#define HTALLY_SLICED_MOMENTS_PART 7

/* A slice's record has this in place of a site's key. */
struct htally_slice_key {
	uint32_t site;
	uint32_t tag; /* the site's, which changes if it is reused */
	uint32_t label;
	uint32_t zero;
};

struct htally_labels_section {
	uint32_t labels; /* the highest number there can be */
	uint32_t blocks;
	uint32_t sites;
	uint32_t reserved;
	/* The sequence of the first moment since there was a slice, or 0. */
	uint64_t first_sliced;
	/* All but the owners are ids in the arena of strings. */
	uint32_t moments[HTALLY_SLICED_MOMENTS];
	/* Names by label from 0, then blocks; then a u16 owner for each site. */
	uint32_t ids[];
};

static inline uint64_t
htally_labels_section_size(uint64_t labels, uint64_t blocks, uint64_t sites)
{
	return sizeof(struct htally_labels_section) +
	       (labels + 1 + blocks) * sizeof(uint32_t) +
	       sites * sizeof(uint16_t);
}

static inline struct htally_slice_key
htally_slice_key_of(const struct htally_site_record *record)
{
	const struct htally_site_key *key = &record->key;

	return (struct htally_slice_key){ key->stack, key->purpose, key->type,
					  0 };
}

struct htally_slices {
	struct htally_labels_section *section;
	struct htally_labels *labels;
	struct htally_sites *sites;
	/* One private mapping: the index of numbers, then the blocks' ids. */
	uint32_t *index;
	uint32_t *blocks;
	uint32_t index_mask;
	uint32_t max_labels, max_blocks, max_sites;
	uint32_t count; /* of numbers drawn; racing threads may draw too many */
	uint32_t moments[HTALLY_SLICED_MOMENTS];
	uint32_t moment_count; /* of those that have room */
};

void htally_slices_plan(struct htally_slices *slices,
			struct htally_region *region, uint32_t sites,
			const struct htally_opts *opts);
int htally_slices_init(struct htally_slices *slices,
		       const struct htally_region *region,
		       struct htally_labels *labels,
		       struct htally_sites *sites);
void htally_slices_exit(struct htally_slices *slices);
void htally_slices_fork_child(struct htally_slices *slices);

/* All below are wait-free, and need the region to be writable. */

/*
 * Gives the number of the slice that must count a sample too, or 0 if @label
 * owns @site. Counts a label that is lost. The caller keeps @site from reuse.
 */
uint32_t htally_slice_for(struct htally_slices *slices, uint32_t site,
			  uint32_t label);
/* By number from 1. NULL if its block was never taken. */
struct htally_site_record *htally_slice_at(const struct htally_slices *slices,
					   uint32_t slice);

static inline uint32_t htally_slices_used(const struct htally_slices *slices)
{
	const uint32_t count = load_relaxed(&slices->count);

	return MIN_OF(count, slices->max_blocks * HTALLY_BLOCK_SLICES);
}

#endif
