/* SPDX-License-Identifier: MIT */
/* A loaded heap profile. The command reads more of it than the API offers. */
#ifndef HTALLY_EXPORT_READ_PROFILE_H
#define HTALLY_EXPORT_READ_PROFILE_H

#include <heaptally/profile.h>

#include "export/read/reader.h"
#include "lib/unwind/modules.h"
#include "stats/profile/failures.h"
#include "stats/profile/survivors.h"

struct htally_loaded_site {
	struct htally_site site; /* first: users get its address */
	struct htally_site_key key;
	uint32_t number; /* of its record */
	uint32_t tag;
	double rounding;      /* the bytes counted beyond those allocated */
	const char *stand_in; /* its only frame, if the command made it up */
	uint32_t label; /* the number of a slice's, or of a site's owner */
	/* None if the site has one label. Otherwise its owner's is the first. */
	const struct htally_loaded_site *slices;
	uint32_t slice_count;
};

struct htally_loaded_failure {
	struct htally_loaded_site site; /* has only a stack and names */
	uint64_t time_ns;
	uint64_t size;
};

struct htally_loaded_module {
	struct htally_module module;
	char build_id[2 * HTALLY_BUILD_ID_MAX + 1];
};

struct htally_loaded_arena {
	char *bytes;
	uint64_t size;
};

struct htally_loaded_labels {
	struct htally_labels_section
		*section; /* NULL in earlier releases' files */
	/* Site by site. An owner's has the number 0. */
	struct htally_loaded_site *slices;
	size_t slice_count;
	/* By the profile's moments; NULL where there were or are no slices. */
	struct htally_sliced_moment *moments[HTALLY_MOMENTS];
};

struct htally_loaded_survivors {
	struct htally_survivors_mark mark;
	struct htally_moment *counters;	 /* NULL if there has been no mark */
	struct htally_survivor *entries; /* by rising id */
	struct htally_survivors_bound bound;
	/* In no order. Those with the sequence 0 are not in use. */
	struct htally_survivors_bound of_moments[HTALLY_MOMENTS];
};

struct htally_loaded_profile {
	struct htally_loaded_site *sites; /* by rising number */
	size_t site_count;
	size_t site_room;
	uint32_t *listed; /* the indices of those that the API gives */
	size_t listed_count;
	uint64_t epoch;
	uint32_t first_spare;
	struct htally_loaded_arena stacks;
	struct htally_loaded_arena strings;
	size_t module_count;
	struct htally_loaded_module modules[HTALLY_MODULES_MAX];
	const struct htally_module *by_number[HTALLY_MODULES_MAX + 1];

	/* The first release wrote none of what follows. */
	struct htally_moments_section *watched; /* less its slots; or NULL */
	struct htally_moment *peak;		/* or NULL */
	struct htally_moment *moments[HTALLY_MOMENTS]; /* oldest first */
	size_t moment_count;
	uint8_t flags; /* those that any space has */
	struct htally_loaded_survivors survivors;
	char bias[HTALLY_BIAS_SIZE]; /* "" for none */

	uint64_t failed;
	struct htally_loaded_failure failures[HTALLY_FAILURES_KEPT];
	size_t failure_count;

	struct htally_loaded_labels labels;
	/* The recording's, whose stacks lie in the same arena. */
	struct htally_loaded_origin *origins;
	size_t origin_count;
};

static inline const struct htally_moment_holder *
htally_moment_holders(const struct htally_moment *moment)
{
	return (const void *)(moment->live + moment->names);
}

bool htally_holders_are_sound(const struct htally_moment_holder *holder,
			      uint32_t count);
int htally_load_moments(struct htally_loaded_profile *profile,
			const struct htally_input *in);
/* After the sites, whose epoch it needs. */
int htally_load_peak(struct htally_loaded_profile *profile,
		     const struct htally_input *in);
void htally_free_moments(struct htally_loaded_profile *profile);

int htally_load_survivors(struct htally_loaded_survivors *survivors,
			  const struct htally_input *in);
/* That of a moment of the history, or with NULL of the last mark. May be NULL. */
const struct htally_survivors_bound *
htally_survivors_bound_at(const struct htally_loaded_survivors *survivors,
			  const struct htally_moment *moment);
/* NULL if it had none. */
const struct htally_survivor *
htally_survivor_find(const struct htally_loaded_survivors *survivors,
		     enum htally_survivor_kind kind, uint32_t number);
/* Sets what survived of a site or slice, given the @tag of the site's record. */
void htally_load_survived(struct htally_loaded_site *loaded,
			  const struct htally_loaded_survivors *survivors,
			  enum htally_survivor_kind kind, uint32_t tag);
void htally_free_survivors(struct htally_loaded_survivors *survivors);

/* Both take a purpose's id plus 1, or 0, and say so of its samples. */
bool htally_purpose_collected(const struct htally_recording *recording,
			      uint32_t purpose);
bool htally_purpose_biased(const struct htally_recording *recording,
			   uint32_t purpose);

/* After the moments and the survivors. */
int htally_load_sites(struct htally_loaded_profile *profile,
		      const struct htally_input *in);
/* Sets the samples, views and lifetimes of @site. */
void htally_load_sums(struct htally_site *site,
		      const struct htally_site_record *record, uint64_t epoch);
/* After the sites. Raises *@last_string to the id of the last label's name. */
int htally_load_labels(struct htally_loaded_profile *profile,
		       const struct htally_input *in, uint32_t *last_string);
/* Last: slices take their stacks and names from their sites. */
void htally_name_labels(struct htally_loaded_profile *profile);
void htally_free_labels(struct htally_loaded_labels *labels);

/* The site whose record has that number, or NULL. */
struct htally_loaded_site *
htally_site_numbered(const struct htally_loaded_profile *profile,
		     uint32_t number);

#endif
