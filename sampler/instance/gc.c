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

void htally_gc_start_as(struct htally *tally, struct htally_gc_stack *stack,
			const struct htally_gc_kind *kind,
			uint64_t reserved_pages, uint64_t total_pages)
{
	const struct htally_gc_call call = {
		.stack = stack,
		.kind = kind,
		.pages = { reserved_pages, total_pages },
	};

	if (htally_region_writable(&tally->region))
		htally_gc_note_start(&tally->gc, &call);
}

void htally_gc_end_as(struct htally *tally, struct htally_gc_stack *stack,
		      const struct htally_gc_kind *kind, uint64_t pause_ns,
		      uint64_t reserved_pages, uint64_t total_pages)
{
	const struct htally_gc_call call = {
		.stack = stack,
		.kind = kind,
		.pause_ns = pause_ns,
		.pages = { reserved_pages, total_pages },
	};

	if (htally_region_writable(&tally->region))
		htally_gc_note_end(&tally->gc, &call);
}

void htally_gc_start(struct htally *tally, struct htally_gc_cycle *cycle,
		     uint64_t reserved_pages, uint64_t total_pages)
{
	const struct htally_gc_call call = {
		.cycle = cycle,
		.pages = { reserved_pages, total_pages },
	};

	if (htally_region_writable(&tally->region))
		htally_gc_note_start(&tally->gc, &call);
}

void htally_gc_end(struct htally *tally, struct htally_gc_cycle *cycle,
		   uint64_t reserved_pages, uint64_t total_pages)
{
	const struct htally_gc_call call = {
		.cycle = cycle,
		.pause_ns = HTALLY_GC_TIMED,
		.pages = { reserved_pages, total_pages },
	};

	if (htally_region_writable(&tally->region))
		htally_gc_note_end(&tally->gc, &call);
}

void htally_gc_allocated(struct htally *tally, uint64_t bytes)
{
	if (htally_region_writable(&tally->region))
		htally_gc_note_allocated(&tally->gc, bytes);
}

void htally_gc_reserved(struct htally *tally, uint64_t reserved_pages,
			uint64_t total_pages)
{
	const struct htally_gc_pages pages = { reserved_pages, total_pages };

	if (htally_region_writable(&tally->region))
		htally_gc_note_reserved(&tally->gc, pages);
}
