/* SPDX-License-Identifier: MIT */
/*
 * Labels' names and numbers, and the room that labels may take.
 *
 * All that grows with labels lies in the arena of strings, and takes at most
 * half of it. So a host without labels pays nothing for them, and one with too
 * many loses no stack.
 */
#ifndef HTALLY_STATS_PROFILE_LABELS_H
#define HTALLY_STATS_PROFILE_LABELS_H

#include "lib/strings.h"

#define HTALLY_LABELS_MAX 32000
#define HTALLY_LABEL_LENGTH_MAX 255
/* HTALLY_LABEL_OVERFLOW, in the 15 bits that a site has for its label. */
#define HTALLY_LABEL_LOST 0x7fffu
#define HTALLY_LABEL_LOST_NAME "[overflow]"

struct htally_labels {
	struct htally_intern *strings;
	uint32_t *names; /* string ids, by number from 1 */
	uint32_t max;
	uint32_t
		count; /* of numbers drawn; racing threads may draw past @max */
	uint64_t used; /* bytes of the arena */
};

int htally_labels_init(struct htally_labels *labels,
		       struct htally_intern *strings, uint32_t max);
void htally_labels_exit(struct htally_labels *labels);

/* All below are wait-free. Those that add need the region to be writable. */

/* Gives a number, 0 for an empty name, or HTALLY_LABEL_LOST. */
uint32_t htally_labels_add(struct htally_labels *labels, const char *name,
			   size_t length);
/* The string id of a number's name; 0 if no such number was given out. */
uint32_t htally_labels_name(const struct htally_labels *labels, uint32_t label);

/* Takes zeroed room in the arena. Gives its id, or 0. */
uint32_t htally_labels_take(struct htally_labels *labels, uint64_t size);

#endif
