/* SPDX-License-Identifier: MIT */
/* Readings of what is resident, whether the host takes them or a tool does. */
#ifndef HTALLY_STATS_PINS_RESIDENT_H
#define HTALLY_STATS_PINS_RESIDENT_H

#include "lib/proc.h"
#include "stats/pins/format.h"

struct htally_prober {
	struct htally_residence residence;
	uint32_t window_size;
};

/* Each gives a word as in format.h, and returns 0 or -errno. */
int htally_read_window(const struct htally_prober *prober, uint64_t window,
		       uint32_t added, uint64_t *reading);
/* It is one of @count, which share a limit on probes. */
int htally_read_large(const struct htally_prober *prober, uint64_t address,
		      uint64_t size, uint32_t added, uint32_t count,
		      uint64_t *reading);

#endif
