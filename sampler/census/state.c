// SPDX-License-Identifier: MIT
/* What every instance has of the census, even with it compiled out. */
#include "sampler/census/census.h"

void htally_census_init(struct htally_census_state *census,
			const struct htally_region *region,
			const struct htally_opts *opts)
{
	census->when = opts->census;
	census->space = opts->census_space;
	htally_mailbox_init(&census->mailbox, region, HTALLY_MAILBOX_CENSUS);
	htally_census_store_init(&census->store, region);
}

/* A census under way, and any request for one, were the parent's. */
void htally_census_fork_child(struct htally_census_state *census,
			      const struct htally_region *region)
{
	census->turns = (struct htally_census_turns){
		.forks = census->turns.forks + 1,
	};
	if (census->phase == HTALLY_CENSUS_DISABLED)
		return;
	census->phase = HTALLY_CENSUS_IDLE;
	census->path_state = HTALLY_CENSUS_PATH_FREE;
	census->requested = false;
	census->number = 0;
	htally_mailbox_init(&census->mailbox, region, HTALLY_MAILBOX_CENSUS);
	htally_census_store_init(&census->store, region);
	if (htally_region_writable(region))
		census->store.section->enabled = 1;
	htally_census_images_forget(&census->images);
}
