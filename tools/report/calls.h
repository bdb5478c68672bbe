/* SPDX-License-Identifier: MIT */
/*
 * Functions, calls and holders are written once, and each heap refers to them by
 * number, so deep stacks and many moments cost little.
 */
#ifndef HTALLY_TOOLS_REPORT_CALLS_H
#define HTALLY_TOOLS_REPORT_CALLS_H

#include "export/format/json-writer.h"
#include "tools/profile/holders.h"

#define HOLDER_DEPTH 4

/*
 * Each is numbered in the order met. page/types.d.ts says what they hold. Start
 * from a zeroed struct.
 */
struct calls {
	struct map functions;
	struct map lines;
	struct map nodes;
	struct map stacks;
	struct map kinds;
	struct map sites;
	struct map labels;
	struct map known; /* from a site of the recording to one of those */
	bool labelled;
};

/* Each gives a number. @holders are by line, to HOLDER_DEPTH. */
size_t calls_site(struct calls *calls, const struct holders *holders,
		  const struct htally_site *site);
size_t calls_holder(struct calls *calls, const struct holders *holders,
		    const struct holder *holder);
/* @label must last until calls_put(). */
size_t calls_label(struct calls *calls, const char *label);

/* Call it before a recording is unloaded, since its sites' addresses may return. */
void calls_forget_sites(struct calls *calls);
/* Adds the tables to the open object. */
void calls_put(struct htally_json *json, const struct calls *calls);
void calls_free(struct calls *calls);

#endif
