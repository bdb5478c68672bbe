// SPDX-License-Identifier: MIT
/*
 * The rings of events and the GC kinds, as a part of an instance. Every recording
 * has them; the code that fills them is linked only if the host calls it.
 */
#include "sampler/instance/instance.h"

static void plan_ring(struct htally *tally, struct htally_events *ring,
		      enum htally_section id, uint32_t slots)
{
	ring->slots = slots;
	htally_region_plan(&tally->region, id,
			   sizeof(struct htally_events_section) +
				   slots * sizeof(struct htally_event_slot),
			   HTALLY_CHILD_ZEROED);
}

static __cold int plan(struct htally *tally, const struct htally_opts *opts,
		       const struct htally_error *error)
{
	(void)error;
	plan_ring(tally, &tally->gc.collections, HTALLY_SECTION_COLLECTIONS,
		  opts->events);
	plan_ring(tally, &tally->gc.changes, HTALLY_SECTION_RESERVED_PAGES,
		  (opts->events + 3) / 4);
	htally_region_plan(&tally->region, HTALLY_SECTION_GC_KINDS,
			   sizeof(struct htally_kinds_section),
			   HTALLY_CHILD_COPY);
	plan_ring(tally, &tally->crossings, HTALLY_SECTION_CROSSINGS,
		  (opts->events + 7) / 8);
	return 0;
}

static __cold int set_up(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	struct htally_gc *gc = &tally->gc;

	(void)error;
	gc->stats = &tally->stats;
	gc->clock = &tally->clock;
	gc->collections.section = htally_region_section(
		&tally->region, HTALLY_SECTION_COLLECTIONS);
	gc->changes.section = htally_region_section(
		&tally->region, HTALLY_SECTION_RESERVED_PAGES);
	gc->page_bytes = opts->gc_page_bytes;
	tally->stats.kinds_section =
		htally_region_section(&tally->region, HTALLY_SECTION_GC_KINDS);
	tally->crossings.section =
		htally_region_section(&tally->region, HTALLY_SECTION_CROSSINGS);
	htally_stats_set(&tally->stats, HTALLY_STAT_GC_PAGE_BYTES,
			 opts->gc_page_bytes);
	return 0;
}

static __cold void fork_child(struct htally *tally)
{
	struct htally_stats *stats = &tally->stats;

	/* A request that was waiting is the parent's to answer. */
	tally->gc.requested = 0;
	/* Another thread may have added a kind between the copy and the fork. */
	if (stats->kinds.count && htally_region_writable(&tally->region))
		stats->kinds_section->table = stats->kinds;
}

const struct htally_part htally_events_part = {
	.plan = plan,
	.set_up = set_up,
	.fork_child = fork_child,
};
