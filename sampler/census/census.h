/* SPDX-License-Identifier: MIT */
/*
 * When a census is taken.
 *
 *	DISABLED -> IDLE -> STARTING -> SWEEPING or TURNS -> ENDING -> IDLE
 *
 * [census-phase] A thread leaves IDLE, SWEEPING or TURNS by one CAS, and then
 * owns the draft, the store and the mailbox until it stores the next phase.
 */
#ifndef HTALLY_SAMPLER_CENSUS_CENSUS_H
#define HTALLY_SAMPLER_CENSUS_CENSUS_H

#include "export/record/census-store.h"
#include "export/record/mailbox.h"

enum htally_census_phase {
	HTALLY_CENSUS_DISABLED,
	HTALLY_CENSUS_IDLE,
	HTALLY_CENSUS_STARTING,
	HTALLY_CENSUS_SWEEPING,
	HTALLY_CENSUS_TURNS,
	HTALLY_CENSUS_ENDING,
};

/* [census-path] A requester owns the path while FILLING, a census once TAKEN. */
enum htally_census_path_state {
	HTALLY_CENSUS_PATH_FREE,
	HTALLY_CENSUS_PATH_FILLING,
	HTALLY_CENSUS_PATH_READY,
	HTALLY_CENSUS_PATH_TAKEN,
};

struct htally_census_turns {
	bool held; /* [census-turn] by a walker; it guards the next four */
	uint32_t enrolled;
	uint32_t awaited;
	uint64_t round;
	uint64_t last_ns; /* when a turn last ended */
	uint64_t forks;
};

struct htally_census_state {
	uint32_t phase;
	uint32_t path_state;
	bool requested;
	struct htally_mailbox mailbox;
	struct htally_census_turns turns;

	uint64_t when; /* the census option */
	uint64_t space;
	uint64_t collections;
	uint64_t number;
	uint64_t ticket; /* of the letter that this census answers, or 0 */
	struct htally_census_store store;
	struct htally_census_images images;
	char path[HTALLY_PATH_SIZE];
};

/* False for an instance from a module that takes no census. */
static inline bool
htally_census_present(const struct htally_census_state *census)
{
	return census->when;
}

/* A hint that htally_census_start() is worth calling. */
static inline bool
htally_census_flagged(const struct htally_census_state *census)
{
	return load_relaxed(&census->requested) ||
	       (htally_census_present(census) &&
		htally_mailbox_flagged(&census->mailbox));
}

/* Enters @phase if a census is @due or requested, and none is under way. */
bool htally_census_start(struct htally *tally, enum htally_census_phase phase,
			 bool due);
/* For the thread that moved it to ENDING. As htally_census_end(). */
int htally_census_finish(struct htally *tally,
			 const struct htally_error *error);

#endif
