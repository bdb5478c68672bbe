// SPDX-License-Identifier: MIT
/* The public face of stats/gc.h. */
#include "sampler/instance/instance.h"

void htally_gc_request(struct htally *tally, const struct htally_space *space,
		       const char *reason, uint64_t reserved_pages,
		       uint64_t total_pages)
{
	const struct htally_gc_pages pages = { reserved_pages, total_pages };

	if (htally_region_writable(&tally->region))
		htally_gc_note_request(&tally->gc, space, reason, pages);
}

void htally_gc_start(struct htally *tally, struct htally_gc_cycle *cycle,
		     uint64_t reserved_pages, uint64_t total_pages)
{
	const struct htally_gc_pages pages = { reserved_pages, total_pages };

	if (htally_region_writable(&tally->region))
		htally_gc_note_start(&tally->gc, cycle, pages);
}

void htally_gc_end(struct htally *tally, struct htally_gc_cycle *cycle,
		   uint64_t reserved_pages, uint64_t total_pages)
{
	const struct htally_gc_pages pages = { reserved_pages, total_pages };

	if (htally_region_writable(&tally->region))
		htally_gc_note_end(&tally->gc, cycle, pages);
}

void htally_gc_reserved(struct htally *tally, uint64_t reserved_pages,
			uint64_t total_pages)
{
	const struct htally_gc_pages pages = { reserved_pages, total_pages };

	if (htally_region_writable(&tally->region))
		htally_gc_note_reserved(&tally->gc, pages);
}
