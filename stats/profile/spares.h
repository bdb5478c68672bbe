/* SPDX-License-Identifier: MIT */
/*
 * Sites that are reused. A new site comes here once the tables that only grow
 * are full, so that a crowd of dead stacks can't hide a late leak.
 *
 * Each spare has a record among the sites, and room for a stack that the set of
 * stacks could not take. Its
 * private state is one word: part of its key's hash, and a count of references,
 * one for each sample that is live or being taken. A thread finds a spare by
 * adding a reference and then checking the hash. It takes over one that has no
 * reference by a CAS to BUSY, hands the old sums to the overflow site, writes
 * the new key, and swaps the hash in by an add. So a finder's stray reference,
 * which it is about to drop, is never overwritten.
 *
 * For readers of the recording, the record's tag is a sequence count.
 */
#ifndef HTALLY_STATS_PROFILE_SPARES_H
#define HTALLY_STATS_PROFILE_SPARES_H

#include "stats/profile/sites.h"

struct htally_spare {
	uint64_t state; /* the hash's upper half << 32 | references */
	uint64_t hash;
};

struct htally_survivor_sum;

struct htally_spares {
	struct htally_sites *sites;
	struct htally_spare *all;
	/* By site, or NULL. One that has survivors is not taken over. */
	const struct htally_survivor_sum *survivors;
	char *arena;	 /* of the stacks */
	uint64_t offset; /* in that, of the first spare's room */
	uint32_t count;
	bool used;
	bool withheld; /* their room in the file is not reserved yet */
};

/* Set count first. */
int htally_spares_init(struct htally_spares *spares, struct htally_sites *sites,
		       char *arena, uint64_t offset);
void htally_spares_exit(struct htally_spares *spares);
void htally_spares_clear(struct htally_spares *spares);

/*
 * Gives a site for @key and the frames, with a reference; or 0 if all that it
 * could use hold something. Wait-free.
 */
uint32_t htally_spare_get(struct htally_spares *spares,
			  const struct htally_site_key *key,
			  const uint64_t *frames, uint32_t depth);
/* Drops a reference, if @site is a spare. Wait-free. */
void htally_spare_put(struct htally_spares *spares, uint32_t site);

#endif
