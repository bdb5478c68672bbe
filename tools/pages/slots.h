/* SPDX-License-Identifier: MIT */
/* A page's list of names, be they JSON strings or as Julia writes them. */
#ifndef HTALLY_TOOLS_PAGES_SLOTS_H
#define HTALLY_TOOLS_PAGES_SLOTS_H

#include <heaptally/census.h>

#include "tools/pages/recent.h"
#include "tools/pages/spelling.h"
#include "tools/pages/stream.h"

/* It starts zeroed, and serves for a whole file. */
struct slots {
	struct spellings names;
	struct recent recent;
	struct htally_census_run *runs;
	struct htally_census_run last; /* a copy of the last of those */
	uint32_t room;
	bool tight; /* two names have had only a comma between them */
	bool julia; /* this list began with Julia's own spacing */
	bool empty; /* it was ["empty"] or [], which list no slots */
};

/*
 * Reads from after the '[' to after the ']', and sets the runs and counts of
 * @page, which last until the next call. Returns 0 or -EINVAL.
 */
int slots_read(struct slots *slots, struct stream *in,
	       struct htally_census_page *page);
void slots_free(struct slots *slots);

#endif
