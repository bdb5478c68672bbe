/* SPDX-License-Identifier: MIT */
/* An instance: each layer's state, side by side. */
#ifndef HTALLY_SAMPLER_INSTANCE_INSTANCE_H
#define HTALLY_SAMPLER_INSTANCE_INSTANCE_H

#include <heaptally/instance.h>

#include "export/log.h"
#include "export/record/record.h"
#include "export/record/timeline.h"
#include "export/ring.h"
#include "lib/clock.h"
#include "lib/vm.h"
#include "sampler/alloc/alloc.h"
#include "sampler/callbacks.h"
#include "sampler/census/census.h"
#include "sampler/instance/parts.h"
#include "sampler/mappings/mappings.h"
#include "sampler/pins/pins.h"
#include "stats/gc.h"

struct htally_schedule {
	/* The earliest of all deadlines; 0 to have it worked out again. */
	uint64_t due;
	/* When a poll may check the limits again; 0 if there are none. */
	uint64_t check_from;
	bool changed;
	/* From htally_set_interval() to the token holder; 0 for none. */
	uint64_t new_interval;
	uint64_t new_start;
	/* The token holder's. */
	struct htally_period period;
	uint64_t first_interval; /* HTALLY_OFF for even periods */
};

/* See room.c. */
struct htally_growth {
	bool on;
	uint64_t keep_free;
	uint64_t retry_ns; /* after a refusal, when to ask the disk again */
	/* htally_reserve() if it is on, for a part that must not link that. */
	int (*reserve)(struct htally *tally);
};

struct htally {
	/* First, for htally_maybe_sampled(). See stats/profile/live.h. */
	uint16_t filter[HTALLY_FILTER_SIZE];

	/* What each poll reads. */
	struct htally_clock clock;
	struct htally_schedule schedule;
	struct htally_mailbox settings;

	char gap_after_poll[HTALLY_LINE];
	struct htally_token token;
	struct htally_callbacks callbacks;
	/* The token holder's, for a snapshot that is not published. */
	struct htally_snapshot scratch;
	/* htally_watch_look(), if there is a profile: the core must not link it. */
	void (*look)(struct htally *tally);

	char gap_after_token[HTALLY_LINE];
	struct htally_region region;
	struct htally_counters counters;
	struct htally_names names;
	struct htally_stats stats;
	enum htally_rcu rcu;
	struct htally_instances *list; /* for the fork and exit handlers */
	struct htally *next;
	const struct htally_part *const *parts;

	struct htally_peaks peaks;
	struct htally_gc gc;
	struct htally_events crossings; /* of limits */
	struct htally_ring ring;
	struct htally_timeline timeline;
	struct htally_record record;
	struct htally_growth growth;
	struct htally_vm_pool pool;
	struct htally_log log;

	struct htally_strings strings;
	struct htally_profile profile;
	struct htally_alloc alloc;
	struct htally_census_state census;
	struct htally_pins pins;
	struct htally_mappings mappings;
};

/* Makes the next poll look at every deadline again. Wait-free. */
void htally_schedule_poke(struct htally_schedule *schedule);

/* Installs the fork handlers, once. Returns 0 or -errno. */
int htally_fork_install(void);
/* Has the fork and exit handlers look after an instance, and no longer. */
void htally_fork_enlist(struct htally *tally);
void htally_fork_delist(struct htally *tally);

/* Notes a clean end in the recording. The instance stays usable. */
void htally_finish(struct htally *tally);

#endif
