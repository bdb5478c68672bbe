// SPDX-License-Identifier: MIT
/*
 * GC events and censuses. Each is a function of one number that it carries, so
 * a reader can tell a whole one from a mixture.
 */
#include "stress/torture/torture.h"

#include <string.h>

#define PAGE 4096
#define BATCH_BITS 24
#define BATCH_PAGES_MAX 400
#define SLOT_SIZE 64

static uint32_t walking;
static struct htally_gc_kind *kinds[2];
static const char *const kind_names[] = { "even", "odd" };

void collector_start(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		must(htally_gc_kind_add(tally, kind_names[i], &kinds[i]));
}

static uint64_t total_for(uint64_t reserved)
{
	return reserved * 40503 % 1000003;
}

static void event_begin(enum figure figure)
{
	truth_begin(FIGURE_EVENTS, 1);
	truth_begin(figure, 1);
}

static void event_done(enum figure figure)
{
	truth_done(figure, 1);
	truth_done(FIGURE_EVENTS, 1);
	did(DEED_EVENT);
}

void act_event(void)
{
	const uint64_t pages = below(1000000);
	char reason[NAME_SIZE];

	if (one_in(8))
		htally_gc_allocated(tally, pages);
	if (one_in(64)) {
		htally_set_title(tally, "collecting");
		htally_note_deed(tally, HTALLY_DEED_CHILD, 0);
	}
	if (one_in(8))
		htally_set_worker(tally, (int)pages);
	if (one_in(2)) {
		truth_begin(FIGURE_EVENTS, 1);
		htally_gc_reserved(tally, pages, total_for(pages));
		truth_done(FIGURE_EVENTS, 1);
		return;
	}
	type_name(pages % TYPES, reason);
	event_begin(FIGURE_GC_REQUESTS);
	htally_gc_request(tally, space, reason, pages, total_for(pages));
	event_done(FIGURE_GC_REQUESTS);
	if (one_in(64))
		htally_census_request(tally, NULL);
}

void check_event(const struct htally_event *event)
{
	const uint64_t pages = event->reserved_pages;
	char reason[NAME_SIZE] = "";

	if (event->kind == HTALLY_EVENT_GC_REQUEST)
		type_name(pages % TYPES, reason);
	expect(event->total_pages == total_for(pages) &&
		       !strcmp(event->reason, reason) &&
		       event->reclaimed_pages ==
			       (event->kind == HTALLY_EVENT_GC_END ? pages : 0),
	       "an event of kind %u is torn", event->kind);
	if (event->kind == HTALLY_EVENT_GC_END && *event->gc_kind)
		expect(!strcmp(event->gc_kind, kind_names[pages % 2]) &&
			       event->pause_ns == pages,
		       "an end has another's kind or pause");
}

static uint64_t pages_in(uint64_t batch)
{
	return 1 + batch * 7919 % BATCH_PAGES_MAX;
}

/* Two writers, so that their chunks interleave. */
static void report_batch(void)
{
	const uint64_t batch = add_seq(&this_round->batches, 1) + 1;
	struct htally_census_writer writers[2];

	expect(!add_relaxed(&walking, 1), "censuses or turns overlap");
	htally_census_open(&writers[0], tally);
	htally_census_open(&writers[1], tally);
	for (uint64_t i = 0; i < pages_in(batch); i++) {
		struct htally_census_writer *writer = &writers[below(2)];
		const uintptr_t address = (batch << BATCH_BITS) + i * PAGE;

		htally_census_add_page(writer, (void *)address, PAGE,
				       SLOT_SIZE);
		htally_census_add_slots(writer, type_id((batch + i) % TYPES),
					1 + i % 50);
		htally_census_add_slot(writer, HTALLY_GARBAGE);
	}
	dawdle();
	htally_census_close(&writers[0]);
	htally_census_close(&writers[1]);
	add_relaxed(&walking, UINT32_MAX);
}

static bool page_is(const struct htally_census *census, size_t index,
		    uint64_t batch, uint64_t i)
{
	const struct htally_census_page *page =
		htally_census_page_at(census, index);
	char name[NAME_SIZE];

	type_name((batch + i) % TYPES, name);
	return page && page->address == (batch << BATCH_BITS) + i * PAGE &&
	       page->run_count == 2 && page->live_slots == 1 + i % 50 &&
	       page->runs[1].type == HTALLY_GARBAGE &&
	       !strcmp(census->types[page->runs[0].type], name);
}

uint64_t check_census(const struct htally_census *census)
{
	uint64_t oldest = 0, batches = 0;

	for (size_t at = 0; at < census->page_count; batches++) {
		const uint64_t batch =
			htally_census_page_at(census, at)->address >>
			BATCH_BITS;

		oldest = oldest ? oldest : batch;
		expect(batch == oldest + batches,
		       "census %" PRIu64 " lacks a turn", census->number);
		for (uint64_t i = 0; i < pages_in(batch); i++)
			expect(page_is(census, at++, batch, i),
			       "census %" PRIu64 " has a wrong page",
			       census->number);
	}
	expect(batches && batches <= (census->collected ? 1 : WORKERS) &&
		       !census->pages_lost && !census->pages_invalid,
	       "census %" PRIu64 " has %" PRIu64 " batches, or lost pages",
	       census->number, batches);
	return oldest;
}

/* On @stack, or else with @cycle. It will leave half the pages. */
static void start(struct htally_gc_stack *stack, struct htally_gc_cycle *cycle,
		  uint64_t left)
{
	event_begin(FIGURE_GC_STARTS);
	if (stack)
		htally_gc_start_as(tally, stack, kinds[left % 2], 2 * left,
				   total_for(2 * left));
	else
		htally_gc_start(tally, cycle, 2 * left, total_for(2 * left));
	event_done(FIGURE_GC_STARTS);
}

/* Of the pages that it frees, @own were not freed by a nested one. */
static void end(struct htally_gc_stack *stack, struct htally_gc_cycle *cycle,
		uint64_t left, uint64_t own)
{
	event_begin(FIGURE_GC_ENDS);
	truth_begin(FIGURE_GC_RECLAIMED, own);
	if (stack)
		htally_gc_end_as(tally, stack, NULL, left, left,
				 total_for(left));
	else
		htally_gc_end(tally, cycle, left, total_for(left));
	truth_done(FIGURE_GC_RECLAIMED, own);
	event_done(FIGURE_GC_ENDS);
}

/* Collections overlap, and half of them have another inside. */
void act_collect(void)
{
	const uint64_t pages = below(500000);
	struct htally_gc_stack own = { 0 }, *stack = one_in(2) ? &own : NULL;
	const bool nests = one_in(2);
	const uint64_t inner = nests ? pages / 3 : 0;
	struct htally_gc_cycle cycle;
	bool taking;

	start(stack, &cycle, pages);
	if (nests) {
		start(stack, &cycle, inner);
		end(stack, &cycle, inner, inner);
	}
	taking = htally_census_begin(tally);
	if (taking)
		report_batch();
	sweep_own_objects();
	end(stack, &cycle, pages, pages - inner);
	if (taking) {
		must(htally_census_end(tally, NULL, 0));
		did(DEED_CENSUS);
	}
}

void act_turn(void)
{
	if (!this_round->turns || !htally_census_turn(&self->walker))
		return;
	report_batch();
	must(htally_census_turn_end(&self->walker, NULL, 0));
	did(DEED_CENSUS_TURN);
}
