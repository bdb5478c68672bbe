// SPDX-License-Identifier: MIT
/*
 * Nested collections. A stack keeps running sums of the pause and the pages that
 * its collections have put in the totals, and a frame notes them at its start.
 * At an end, their rise is what the inner ones have counted, and only the rest
 * is added. So each end leaves the totals right, and a start that is never
 * ended does no harm.
 */
#include "stats/gc.h"

#include <string.h>

#include "lib/probe.h"

/* A table of so many cells takes a few microseconds to sum. */
#define SMALL_TABLE_CELLS 1024
/* The rest after a refresh: over a hundred times what a cell takes. */
#define REST_NS_PER_CELL 1024
/* A heap leaps when it passes its record by this part of its size. */
#define LEAP_PART 64
/*
 * So many outermost collections keep their frames. Deeper ones share the rest as
 * a ring, so that starts with no end can't use the stack up.
 */
#define KEPT_FRAMES (HTALLY_GC_DEPTH / 2)

/* The two of a stack's and a frame's sums. */
enum {
	PAUSE,
	PAGES,
	SUMS
};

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
	const uint64_t cells =
		(uint64_t)htally_names_count(names) *
		(names->counters->cpus + names->counters->shards);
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

/* A long reason is cut between UTF-8 characters. */
static size_t kept_length(const char *reason)
{
	const size_t room = HTALLY_GC_REASON_SIZE - 1;
	size_t len = strnlen(reason, room);

	while (len > room - 3 && ((uint8_t)reason[len] & 0xc0) == 0x80)
		len--;
	return len;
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
	memcpy(event.reason, reason, kept_length(reason));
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

static struct htally_gc_frame *frame_at(struct htally_gc_stack *stack,
					uint64_t depth)
{
	return &stack->frames[depth < KEPT_FRAMES ?
				      depth :
				      KEPT_FRAMES + depth % KEPT_FRAMES];
}

/* The number of the nearest collection around @depth that has its frame. */
static uint64_t outer_of(struct htally_gc_stack *stack, uint64_t depth)
{
	uint64_t number;

	if (!depth)
		return 0;
	number = load_relaxed(&frame_at(stack, depth - 1)->cycle.number);
	return number || depth <= KEPT_FRAMES ?
		       number :
		       load_relaxed(
			       &stack->frames[KEPT_FRAMES - 1].cycle.number);
}

static struct htally_gc_cycle *push(struct htally_gc_stack *stack,
				    struct htally_event_body *event)
{
	const uint64_t depth = add_relaxed(&stack->depth, 1);
	struct htally_gc_frame *frame = frame_at(stack, depth);

	event->outer = outer_of(stack, depth);
	store_relaxed(&frame->kind, event->gc_kind);
	for (uint32_t i = 0; i < SUMS; i++)
		store_relaxed(&frame->counted[i],
			      load_relaxed(&stack->counted[i]));
	return &frame->cycle;
}

/* NULL if nothing is open, or if another thread is at the stack too. */
static struct htally_gc_frame *pop(struct htally_gc_stack *stack,
				   struct htally_event_body *event)
{
	uint64_t depth = load_relaxed(&stack->depth);

	/* One step, so that the depth can't go below 0. It orders nothing. */
	if (!depth || !cas_seq(&stack->depth, &depth, depth - 1))
		return NULL;
	event->outer = outer_of(stack, depth - 1);
	return frame_at(stack, depth - 1);
}

void htally_gc_note_start(struct htally_gc *gc,
			  const struct htally_gc_call *call)
{
	const struct htally_gc_pages pages = call->pages;
	/* One step, so that each request is answered by just one start. */
	const uint64_t requested = exchange_seq(&gc->requested, 0);
	struct htally_event_body event =
		begin(gc, HTALLY_EVENT_GC_START, pages);
	struct htally_gc_cycle *cycle;

	event.gc_kind = kind_number(gc, call->kind);
	cycle = call->stack ? push(call->stack, &event) : call->cycle;
	event.cycle = add_relaxed(stat_of(gc, HTALLY_STAT_GC_STARTS), 1) + 1;
	event.pages = rate_at_start(gc, event.time_ns, event.outer);
	if (requested)
		event.duration_ns =
			htally_sub_saturating(event.time_ns, requested - 1);
	store_relaxed(&cycle->start_ns, event.time_ns);
	store_relaxed(&cycle->reserved_pages, pages.reserved);
	/*
	 * [gc-cycle] Pairs with close_cycle(), which may run on another thread
	 * and would otherwise time the pause from an earlier start.
	 */
	store_release(&cycle->number, event.cycle);

	htally_stats_set(gc->stats, HTALLY_STAT_GC_ALLOC_RATE, event.pages);
	htally_stats_add(gc->stats, HTALLY_STAT_GC_LATENCY_NS,
			 event.duration_ns);
	htally_stats_raise(gc->stats, HTALLY_STAT_GC_LATENCY_MAX_NS,
			   event.duration_ns);
	keep(gc, &gc->collections, &event);
	HTALLY_PROBE(gc_start, pages.reserved, pages.total, event.cycle,
		     event.duration_ns, event.pages);
}

/* Gives @event its number, pause and pages, if @cycle has a start. */
static void close_cycle(struct htally_gc_cycle *cycle,
			struct htally_event_body *event)
{
	/*
	 * [gc-cycle] Pairs with htally_gc_note_start(), or the start time could
	 * be an earlier collection's.
	 */
	event->cycle = exchange_seq(&cycle->number, 0);
	if (!event->cycle)
		return;
	event->duration_ns = htally_sub_saturating(
		event->time_ns, load_relaxed(&cycle->start_ns));
	event->pages = htally_sub_saturating(
		load_relaxed(&cycle->reserved_pages), event->reserved_pages);
}

/* The same on a stack. @inner gets what nested collections have counted. */
static void close_frame(struct htally_gc_stack *stack,
			struct htally_event_body *event, uint64_t *inner)
{
	struct htally_gc_frame *frame = pop(stack, event);

	if (frame)
		close_cycle(&frame->cycle, event);
	if (!event->cycle)
		return;
	if (!event->gc_kind)
		event->gc_kind = (uint32_t)load_relaxed(&frame->kind);
	for (uint32_t i = 0; i < SUMS; i++)
		inner[i] = load_relaxed(&stack->counted[i]) -
			   load_relaxed(&frame->counted[i]);
}

static void count_end(const struct htally_stats *stats,
		      const struct htally_event_body *event,
		      const uint64_t *own)
{
	/* It may be from a stack that the host has not zeroed. */
	const uint32_t index = event->gc_kind - 1;
	uint64_t *totals;

	htally_stats_add(stats, HTALLY_STAT_GC_COLLECTIONS, 1);
	htally_stats_add(stats, HTALLY_STAT_GC_RECLAIMED_PAGES, own[PAGES]);
	htally_stats_add(stats, HTALLY_STAT_GC_PAUSE_NS, own[PAUSE]);
	htally_stats_raise(stats, HTALLY_STAT_GC_PAUSE_MAX_NS,
			   event->duration_ns);
	if (index >= HTALLY_GC_KINDS)
		return;
	totals = stats->kinds_section->totals[index];
	add_relaxed(&totals[HTALLY_KIND_COLLECTIONS], 1);
	add_relaxed(&totals[HTALLY_KIND_RECLAIMED_PAGES], own[PAGES]);
	add_relaxed(&totals[HTALLY_KIND_PAUSE_NS], own[PAUSE]);
	htally_raise(&totals[HTALLY_KIND_PAUSE_MAX_NS], own[PAUSE],
		     htally_stats_lost(stats));
}

void htally_gc_note_end(struct htally_gc *gc, const struct htally_gc_call *call)
{
	const struct htally_gc_pages pages = call->pages;
	struct htally_event_body event = begin(gc, HTALLY_EVENT_GC_END, pages);
	uint64_t inner[SUMS] = { 0 }, own[SUMS];

	event.gc_kind = kind_number(gc, call->kind);
	if (call->stack)
		close_frame(call->stack, &event, inner);
	else
		close_cycle(call->cycle, &event);
	if (call->pause_ns != HTALLY_GC_TIMED)
		event.duration_ns = call->pause_ns;
	event.duration_ns = MAX_OF(event.duration_ns, inner[PAUSE]);
	event.pages = MAX_OF(event.pages, inner[PAGES]);
	own[PAUSE] = event.duration_ns - inner[PAUSE];
	own[PAGES] = event.pages - inner[PAGES];
	for (uint32_t i = 0; call->stack && i < SUMS; i++)
		add_relaxed(&call->stack->counted[i], own[i]);
	store_relaxed(&gc->last_end_ns, event.time_ns);
	store_relaxed(&gc->allocated_at_end, allocated(gc));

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
	event.cycle = load_relaxed(&gc->collections.section->tickets);
	keep(gc, &gc->changes, &event);
	HTALLY_PROBE(reserved_pages, pages.reserved, pages.total);
}
