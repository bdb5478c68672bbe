/* SPDX-License-Identifier: MIT */
/*
 * Sites: the sums of the heap profile, by stack, purpose and type.
 *
 * The view at the peak costs nothing when a new peak comes: that only starts a
 * new epoch. A site last changed in an earlier epoch still has what it had at
 * the peak, and whoever next changes it saves that first. Of several, one wins
 * the claim and the rest go on. Samples that are in flight at that moment may
 * fall on either side.
 *
 * Where exact counters cover the heap, they say when a new peak has come: see
 * sampler/alloc/watch.h. Otherwise it is whenever the sites' sum is greatest.
 */
#ifndef HTALLY_STATS_PROFILE_SITES_H
#define HTALLY_STATS_PROFILE_SITES_H

#include "stats/profile/labels.h"
#include "stats/profile/weight.h"
#include "stats/stats.h"

#define HTALLY_SITES_MAX (1 << 22)
#define HTALLY_SITE_CUT 0x1u
/* Samples of a space around it have its bytes too, so the sum leaves it out. */
#define HTALLY_SITE_INNER 0x2u
/* A runtime picked its samples, at a distance that all such sites share. */
#define HTALLY_SITE_PICKED 0x4u
#define HTALLY_NO_EXACT_PEAK UINT64_MAX
#define HTALLY_BIAS_SIZE 216

/* A site's owner is a label and these flags. See stats/profile/slices.h. */
#define HTALLY_OWNER_LABEL HTALLY_LABEL_LOST
#define HTALLY_OWNER_SHARED 0x8000u /* another label has come too */
/* In place of the label 0, since an owner of 0 means none yet. */
#define HTALLY_OWNER_UNLABELLED 0x7ffeu

struct htally_site_key {
	uint32_t stack;	  /* see stats/profile/stacks.h */
	uint32_t purpose; /* its row's id plus 1, or 0 */
	uint32_t type;	  /* a string id */
	uint32_t flags;
};

/* Begins as a struct htally_interned. Unused unless it has had a sample. */
struct htally_site_record {
	uint32_t key_size;
	uint32_t tag; /* 0, but see stats/profile/spares.h */
	struct htally_site_key key;
	uint64_t samples;
	uint64_t epoch; /* of @peak */
	struct htally_amount peak;
	struct htally_amount live;
	struct htally_amount allocated;
	uint64_t lifetimes[HTALLY_LIFETIME_CLASSES]; /* objects */
	uint64_t claimed; /* the last epoch whose @peak someone began to save */
};

/*
 * The first @overflows records have no key. Number n holds what found no room
 * among the samples whose key.purpose is n.
 */
struct htally_sites_section {
	uint64_t epoch;
	uint32_t overflows;
	uint32_t first_spare; /* 0 in files that have none */
	uint64_t retyped;     /* samples that have moved to another site */
	uint32_t biased;      /* 1 once @bias is written */
	uint32_t reserved[3];
	char bias[HTALLY_BIAS_SIZE];
	struct htally_site_record records[];
};

struct htally_sites {
	struct htally_sites_section *section;
	struct htally_intern set;
	const struct htally_stats *stats;
	/* By site, in sixteenths: what counters count beyond the allocated. */
	uint64_t *rounding;
	uint16_t *owners; /* by site */
	uint32_t overflows;
	uint32_t first_spare;
	uint64_t exact_peak; /* in bytes, or HTALLY_NO_EXACT_PEAK */
	bool biased;
	char bias[HTALLY_BIAS_SIZE]; /* kept for a forked child's section */
};

void htally_sites_plan(struct htally_sites *sites, struct htally_region *region,
		       uint32_t names, uint32_t fixed, uint32_t spares);
int htally_sites_init(struct htally_sites *sites,
		      const struct htally_stats *stats,
		      const struct htally_region *region);
void htally_sites_exit(struct htally_sites *sites);
void htally_sites_fork_child(struct htally_sites *sites);

/* All below are wait-free, and need the region to be writable. */

void htally_sites_show_bias(struct htally_sites *sites);

/* Gives the site's number, or 0 if there is no room. */
uint32_t htally_site_find(struct htally_sites *sites,
			  const struct htally_site_key *key);

void htally_site_allocated(struct htally_sites *sites, uint32_t site,
			   const struct htally_weight *weight,
			   uint64_t rounding);
/* Returns the last epoch whose peak may lack the sample. */
uint64_t htally_site_born(struct htally_sites *sites, uint32_t site,
			  const struct htally_weight *weight, uint64_t now);
/* Undoes htally_site_born(). */
void htally_site_forget(struct htally_sites *sites, uint32_t site,
			const struct htally_weight *weight);

/* These serve the records of slices too. */
void htally_record_allocated(struct htally_site_record *record,
			     const struct htally_weight *weight);
void htally_record_change(const struct htally_sites *sites,
			  struct htally_site_record *record,
			  const struct htally_weight *weight, bool subtract);
/* Changes what it had at the peak of @epoch. False if that is not at hand. */
bool htally_record_change_peak(const struct htally_sites *sites,
			       struct htally_site_record *record,
			       uint64_t epoch,
			       const struct htally_weight *weight,
			       bool subtract);
void htally_record_lived(struct htally_site_record *record,
			 const struct htally_weight *weight, uint64_t age_ns);

/* Whether @label owns the site, as it does if none did. */
bool htally_site_claim(struct htally_sites *sites, uint32_t site,
		       uint32_t label);
/* Sets bits in the site's owner. */
void htally_site_mark(struct htally_sites *sites, uint32_t site, uint16_t bits);

/* The purpose field of a site's samples. */
uint32_t htally_site_purpose(const struct htally_sites *sites, uint32_t site);
/* How many records after the overflows have been handed out. */
uint32_t htally_sites_used(const struct htally_sites *sites);
/* Whether a site that has no live sample had one at the peak. */
bool htally_site_in_peak(const struct htally_sites *sites, uint32_t site);
/* Hands the sums of a site that nobody else uses to its overflow site. */
void htally_site_retire(struct htally_sites *sites, uint32_t site);

/*
 * Makes the present the peak. It is of @bytes, or of the estimate for 0. @raiser
 * was started before those were measured.
 */
void htally_sites_make_peak(struct htally_sites *sites,
			    struct htally_raiser raiser, uint64_t bytes,
			    uint64_t now);

#endif
