// SPDX-License-Identifier: MIT
#include "stats/gc.h"

#include <string.h>

#include "lib/probe.h"
#include "lib/text.h"

/* A table of so many cells takes a few microseconds to sum. */
#define SMALL_TABLE_CELLS 1024
/* The rest after a refresh: over a hundred times what a cell takes. */
#define REST_NS_PER_CELL 1024
/* A heap leaps when it passes its record by this part of its size. */
#define LEAP_PART 64

HTALLY_PROBE_SEMAPHORE(gc_request);
HTALLY_PROBE_SEMAPHORE(gc_start);
HTALLY_PROBE_SEMAPHORE(gc_end);
HTALLY_PROBE_SEMAPHORE(reserved_pages);

static uint64_t *stat_of(const struct htally_gc *gc, enum htally_stat stat)
{
	return &gc->stats->values[stat];
}

/*
 * A collected heap is fullest just before a collection, which few snapshots
 * hit. So events refresh every row's peak. A large table rests in between,
 * unless the heap has leapt, which it can't do often. Changes of reserved pages
 * may come in floods, so they refresh only at a record.
 */
static void refresh_peaks(struct htally_gc *gc, enum htally_event_kind kind,
			  uint64_t pages, uint64_t now)
{
	const struct htally_names *names = gc->stats->names;
	/* A name takes as long as a few cells, however few rows there are. */
	const uint64_t cells = (uint64_t)htally_names_count(names) *
			       htally_align(htally_rows_used(names->counters),
					    HTALLY_ROW_GROUP);
	struct htally_gc_look *look = &gc->looks[kind];
	const uint64_t most = load_relaxed(&look->most_pages);
	const bool rested = now >= load_relaxed(&look->rested_ns);
	const bool leapt = pages - pages / LEAP_PART > most;
	const bool small = cells <= SMALL_TABLE_CELLS;
	bool wanted = small || rested || leapt;

	if (kind == HTALLY_EVENT_RESERVED_PAGES)
		wanted = pages > most && (rested || (small && leapt));
	if (!wanted)
		return;
	store_relaxed(&look->most_pages, MAX_OF(most, pages));
	store_relaxed(&look->rested_ns, now + cells * REST_NS_PER_CELL);
	htally_stats_refresh_all(gc->stats);
}

/* Takes the pages into the totals, and fills what all events have. */
static struct htally_event_body begin(struct htally_gc *gc,
				      enum htally_event_kind kind,
				      struct htally_gc_pages pages)
{
	const uint64_t now = htally_clock_now(gc->clock);
	/* One step, so that no two calls count the same rise. It orders nothing. */
	const uint64_t before = exchange_seq(
		stat_of(gc, HTALLY_STAT_GC_RESERVED_PAGES), pages.reserved);

	if (pages.reserved > before && !load_relaxed(&gc->told)) {
		add_relaxed(&gc->risen_pages, pages.reserved - before);
		htally_stats_add(gc->stats, HTALLY_STAT_GC_ALLOCATED_PAGES,
				 pages.reserved - before);
	}
	htally_stats_set(gc->stats, HTALLY_STAT_GC_TOTAL_PAGES, pages.total);
	htally_stats_raise(gc->stats, HTALLY_STAT_GC_PEAK_PAGES,
			   pages.reserved);
	htally_stats_raise(gc->stats, HTALLY_STAT_TIME_NS, now);
	refresh_peaks(gc, kind, pages.reserved, now);
	return (struct htally_event_body){
		.time_ns = now,
		.reserved_pages = pages.reserved,
		.total_pages = pages.total,
		.kind = kind,
		.space = HTALLY_NO_SPACE,
	};
}

static void keep(const struct htally_gc *gc, const struct htally_events *ring,
		 const struct htally_event_body *event)
{
	if (!htally_events_put(ring, event))
		htally_stats_add(gc->stats, HTALLY_STAT_GC_EVENTS_LOST, 1);
}

void htally_gc_note_request(struct htally_gc *gc,
			    const struct htally_space *space,
			    const char *reason, struct htally_gc_pages pages)
{
	const struct htally_entry *entry = (const struct htally_entry *)space;
	struct htally_event_body event =
		begin(gc, HTALLY_EVENT_GC_REQUEST, pages);
	const char *space_name = "";
	uint64_t none = 0;

	if (entry && entry->owner == gc->stats->names) {
		event.space = entry->counter.id;
		space_name = entry->owner->table[event.space].text;
	}
	reason = reason ? reason : "";
	memcpy(event.reason, reason,
	       htally_text_fitting(reason, HTALLY_GC_REASON_SIZE - 1));
	/* The earliest request stands. The word publishes nothing but itself. */
	cas_seq(&gc->requested, &none, event.time_ns + 1);
	htally_stats_add(gc->stats, HTALLY_STAT_GC_REQUESTS, 1);
	keep(gc, &gc->collections, &event);
	HTALLY_PROBE(gc_request, pages.reserved, pages.total, space_name,
		     reason);
}

void htally_gc_note_allocated(struct htally_gc *gc, uint64_t bytes)
{
	const uint64_t risen = load_relaxed(&gc->risen_pages);
	const uint64_t before = add_relaxed(&gc->told_bytes, bytes);
	const uint64_t from = before / gc->page_bytes;
	const uint64_t to = (before + bytes) / gc->page_bytes;

	if (!load_relaxed(&gc->told))
		store_relaxed(&gc->told, true);
	/* The first bytes filled the pages whose rise was counted already. */
	if (to > MAX_OF(from, risen))
		htally_stats_add(gc->stats, HTALLY_STAT_GC_ALLOCATED_PAGES,
				 to - MAX_OF(from, risen));
}

/* In bytes so far. */
static uint64_t allocated(const struct htally_gc *gc)
{
	uint64_t bytes;

	if (load_relaxed(&gc->told))
		return load_relaxed(&gc->told_bytes);
	return __builtin_mul_overflow(load_relaxed(&gc->risen_pages),
				      gc->page_bytes, &bytes) ?
		       UINT64_MAX :
		       bytes;
}

static uint64_t rate_at_start(struct htally_gc *gc, uint64_t now, bool nested)
{
	const uint64_t so_far = allocated(gc);
	const uint64_t bytes = htally_sub_saturating(
		so_far, load_relaxed(&gc->allocated_at_end));
	const uint64_t ns =
		htally_sub_saturating(now, load_relaxed(&gc->last_end_ns));
	unsigned __int128 rate;

	/* The program has not run since the outer start, whose rate stands. */
	if (nested && so_far == load_relaxed(&gc->allocated_at_start))
		return load_relaxed(stat_of(gc, HTALLY_STAT_GC_ALLOC_RATE));
	store_relaxed(&gc->allocated_at_start, so_far);
	if (!ns)
		return 0;
	rate = (unsigned __int128)bytes * NS_PER_S /
	       ((unsigned __int128)ns * gc->page_bytes);
	return rate > UINT64_MAX ? UINT64_MAX : (uint64_t)rate;
}

/* Its index plus 1; 0 for none, or for another instance's. */
static uint32_t kind_number(const struct htally_gc *gc,
			    const struct htally_gc_kind *kind)
{
	const uintptr_t index =
		((uintptr_t)kind - (uintptr_t)gc->stats->kinds.kinds) /
		sizeof(*kind);

	return index < HTALLY_GC_KINDS ? (uint32_t)index + 1 : 0;
}

void htally_gc_note_start(struct htally_gc *gc,
			  const struct htally_gc_call *call)
{
	const struct htally_gc_pages pages = call->pages;
	/* One step, so that each request is answered by just one start. */
	const uint64_t requested = exchange_seq(&gc->requested, 0);
	struct htally_event_body event =
		begin(gc, HTALLY_EVENT_GC_START, pages);

	event.gc_kind = kind_number(gc, call->kind);
	event.cycle = add_relaxed(stat_of(gc, HTALLY_STAT_GC_STARTS), 1) + 1;
	htally_nests_open(&gc->nests, call->stack, call->cycle, &event);
	event.pages = rate_at_start(gc, event.time_ns, event.outer);
	if (requested)
		event.duration_ns =
			htally_sub_saturating(event.time_ns, requested - 1);

	htally_stats_set(gc->stats, HTALLY_STAT_GC_ALLOC_RATE, event.pages);
	htally_stats_add(gc->stats, HTALLY_STAT_GC_LATENCY_NS,
			 event.duration_ns);
	htally_stats_raise(gc->stats, HTALLY_STAT_GC_LATENCY_MAX_NS,
			   event.duration_ns);
	keep(gc, &gc->collections, &event);
	HTALLY_PROBE(gc_start, pages.reserved, pages.total, event.cycle,
		     event.duration_ns, event.pages);
}

static void count_end(const struct htally_stats *stats,
		      const struct htally_event_body *event,
		      struct htally_share own)
{
	/* It may be from a stack that the host has not zeroed. */
	const uint32_t index = event->gc_kind - 1;
	uint64_t *totals;

	htally_stats_add(stats, HTALLY_STAT_GC_COLLECTIONS, 1);
	htally_stats_add(stats, HTALLY_STAT_GC_RECLAIMED_PAGES, own.pages);
	htally_stats_add(stats, HTALLY_STAT_GC_PAUSE_NS, own.pause_ns);
	htally_stats_raise(stats, HTALLY_STAT_GC_PAUSE_MAX_NS,
			   event->duration_ns);
	if (index >= HTALLY_GC_KINDS)
		return;
	totals = stats->kinds_section->totals[index];
	add_relaxed(&totals[HTALLY_KIND_COLLECTIONS], 1);
	add_relaxed(&totals[HTALLY_KIND_RECLAIMED_PAGES], own.pages);
	add_relaxed(&totals[HTALLY_KIND_PAUSE_NS], own.pause_ns);
	htally_raise(&totals[HTALLY_KIND_PAUSE_MAX_NS], own.pause_ns,
		     htally_stats_lost(stats));
}

void htally_gc_note_end(struct htally_gc *gc, const struct htally_gc_call *call)
{
	const struct htally_gc_pages pages = call->pages;
	struct htally_event_body event = begin(gc, HTALLY_EVENT_GC_END, pages);
	struct htally_share own;

	event.gc_kind = kind_number(gc, call->kind);
	own = htally_nests_close(&gc->nests, call->stack, call->cycle,
				 call->pause_ns, &event);
	store_relaxed(&gc->last_end_ns, event.time_ns);
	store_relaxed(&gc->allocated_at_end, allocated(gc));
	/* The outer start may have been abandoned, and its rate must not last. */
	store_relaxed(&gc->allocated_at_start, UINT64_MAX);

	count_end(gc->stats, &event, own);
	keep(gc, &gc->collections, &event);
	HTALLY_PROBE(gc_end, pages.reserved, pages.total, event.cycle,
		     event.duration_ns, event.pages);
}

void htally_gc_note_reserved(struct htally_gc *gc, struct htally_gc_pages pages)
{
	struct htally_event_body event =
		begin(gc, HTALLY_EVENT_RESERVED_PAGES, pages);

	/*
	 * A reader merges the two rings by this count. Times would not do: an
	 * injected clock may stand still.
	 */
	event.cycle = htally_events_tickets(&gc->collections);
	keep(gc, &gc->changes, &event);
	HTALLY_PROBE(reserved_pages, pages.reserved, pages.total);
}
