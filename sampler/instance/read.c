// SPDX-License-Identifier: MIT
/* In an object of its own, so that only hosts that read need liburcu. */
#include "export/rcu.h"
#include "sampler/instance/instance.h"

int htally_read_begin(struct htally *tally)
{
	if (tally->region.off)
		return 0;
	return htally_rcu_enter(&tally->ring, tally->rcu,
				htally_token_mine(&tally->token),
				tally->region.process->forked);
}

/* Not in a child that still maps the file: its parent reuses the slots. */
static bool has_history(const struct htally *tally)
{
	return htally_region_writable(&tally->region);
}

const struct htally_snapshot *htally_read_latest(struct htally *tally)
{
	return has_history(tally) ? htally_ring_latest(&tally->ring) : NULL;
}

const struct htally_snapshot *htally_read_next(struct htally *tally,
					       struct htally_cursor *cursor)
{
	return has_history(tally) ? htally_ring_next(&tally->ring, cursor) :
				    NULL;
}

void htally_read_end(struct htally *tally)
{
	htally_rcu_leave(&tally->ring);
}
