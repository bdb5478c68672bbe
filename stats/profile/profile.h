/* SPDX-License-Identifier: MIT */
/* The heap profile: samples' stacks and sites, and which are still live. */
#ifndef HTALLY_STATS_PROFILE_PROFILE_H
#define HTALLY_STATS_PROFILE_PROFILE_H

#include <heaptally/instance.h>

#include "stats/profile/failures.h"
#include "stats/profile/survivors.h"

struct htally_profile {
	bool kept;
	struct htally_intern stacks;
	struct htally_sites sites;
	struct htally_spares spares;
	struct htally_labels labels; /* even if the profile is not kept */
	struct htally_slices slices;
	struct htally_live live;
	struct htally_moments moments;
	struct htally_survivors survivors;
	struct htally_failures_section *failures;
};

struct htally_profile_sample {
	uintptr_t address; /* 0 if it is not to be followed */
	struct htally_weight weight;
	uint64_t rounding;	    /* the bytes counted beyond its size */
	struct htally_site_key key; /* less its stack */
	const uint64_t *frames;
	uint32_t depth;
	uint32_t label;
	bool resized;
	uint64_t growth; /* in bytes, if it was */
};

/* What a sample added to its site's allocated amount. */
static inline struct htally_weight
htally_sample_added(const struct htally_live_sample *sample)
{
	return sample->resized ?
		       htally_weight_part(&sample->weight, sample->grown) :
		       sample->weight;
}

/* And to its rounding: see struct htally_sites. */
static inline uint64_t
htally_sample_rounding(const struct htally_live_sample *sample)
{
	return htally_weight_part(&sample->weight, sample->rounding).bytes;
}

void htally_profile_plan(struct htally_profile *profile,
			 struct htally_region *region, uint32_t names,
			 const struct htally_opts *opts);
int htally_profile_init(struct htally_profile *profile,
			const struct htally_stats *stats,
			struct htally_strings *strings, uint16_t *filter,
			const struct htally_opts *opts);
void htally_profile_exit(struct htally_profile *profile);
/* A child's profile starts empty. */
void htally_profile_fork_child(struct htally_profile *profile);

/* These are wait-free, and need a kept profile and a writable region. */
void htally_profile_add(struct htally_profile *profile,
			const struct htally_profile_sample *sample,
			uint64_t now);
/* For a sample that has left the live table: it moved to @to, or died. */
void htally_profile_settle(struct htally_profile *profile,
			   const struct htally_live_sample *sample,
			   uintptr_t to, uint64_t now);
/* Returns whether there is a live sample at @address. */
bool htally_profile_retype(struct htally_profile *profile, uintptr_t address,
			   uint32_t type, struct htally_retyping *out);
/* Keeps the size, key and frames of an allocation that failed. */
void htally_profile_fail(struct htally_profile *profile,
			 const struct htally_profile_sample *sample,
			 uint64_t now);

#endif
