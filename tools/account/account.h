/* SPDX-License-Identifier: MIT */
/* All of a process's RSS at one moment, in parts that add up to it. */
#ifndef HTALLY_TOOLS_ACCOUNT_ACCOUNT_H
#define HTALLY_TOOLS_ACCOUNT_ACCOUNT_H

#include "tools/target/target.h"

enum account_part {
	ACCOUNT_LIVE,
	ACCOUNT_PINNED, /* the rest of the pages that hold something live */
	ACCOUNT_KEPT,	/* the rest of what the allocator has resident */
	ACCOUNT_MAPPINGS,
	ACCOUNT_STACKS,
	ACCOUNT_FILES,
	ACCOUNT_OURS,
	ACCOUNT_UNEXPLAINED,
	ACCOUNT_PARTS
};

/* How far the allocator's memory could be split. The rest is in ACCOUNT_KEPT. */
enum account_split {
	ACCOUNT_SPLIT_ALL,
	ACCOUNT_SPLIT_LIVE, /* pinned waste is not known */
	ACCOUNT_SPLIT_NONE, /* nor is what is live */
};

struct htally_loaded_pins;
struct htally_reading;

struct account {
	uint64_t rss;
	uint64_t parts[ACCOUNT_PARTS];
	enum account_split split;
	uint64_t time_ns; /* of the reading, since the host's start */
	uint64_t age_ns;  /* by how much the recording's last news is later */
	bool cut_short; /* the host was killed, at some time after that news */
	uint64_t huge;	/* of the allocator's memory, in huge pages */
	const char *allocator; /* "glibc", "jemalloc", ...; or "" */
	const struct htally_reading
		*reading; /* it lasts as the recording does */
};

/*
 * The target must have been loaded with its profile and census.
 *
 * False if the recording has no reading. A process that still runs is read
 * afresh if we may, once for each load, and so is the residency of its pins.
 */
bool account_read(struct account *account, const struct target *target);

/* The same for the stored reading that had the most RSS beyond what was live. */
bool account_read_widest(struct account *account, const struct target *target);

/* Whether two figures of one heap, in bytes, differ by no more than noise. */
bool account_agree(double a, double b);

/* Whether the windows have missed little enough to split the heap by. */
bool account_can_use(const struct htally_loaded_pins *pins);

/* The unwatched bytes that each watched window stands for. */
uint64_t account_grain(const struct htally_loaded_pins *pins);

/* look.c: reads a running process, and its pins, into its loaded recording. */
bool account_look(const struct target *target);
/* Stores that in its file, which @fd has open for writing. */
void account_store(const struct target *target, int fd);

/* Whether enough is known to be free but kept for the next to be worth saying. */
bool account_keeps_much(const struct account *account);
/* A sentence on what would return ACCOUNT_KEPT to the system. */
const char *account_advice(const struct account *account);
/* A sentence on huge pages if they back much of the heap; or NULL. */
const char *account_huge_note(const struct account *account);

#endif
