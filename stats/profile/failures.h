/* SPDX-License-Identifier: MIT */
/*
 * Allocations that failed. The first is kept, since those after it may only be
 * its consequences; and the latest, since the first may have been a probe.
 */
#ifndef HTALLY_STATS_PROFILE_FAILURES_H
#define HTALLY_STATS_PROFILE_FAILURES_H

#include "stats/profile/sites.h"

#define HTALLY_FAILURES_KEPT 2

struct htally_failure_record {
	uint64_t sequence; /* 0 if unused; odd while it is written */
	uint64_t time_ns;
	uint64_t size;
	struct htally_site_key key; /* its stack has room of its own */
};

struct htally_failures_section {
	uint64_t count;
	struct htally_failure_record records[HTALLY_FAILURES_KEPT];
};

#endif
