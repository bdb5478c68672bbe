// SPDX-License-Identifier: MIT
/* Loading the rings of GC events and of crossings, in the order of time. */
#include <stdlib.h>
#include <string.h>

#include "export/read/reader.h"
#include "stats/events.h"

#define BATCH 64

struct found {
	/* These order the events of one time. */
	uint64_t place;
	uint64_t sequence;
	struct htally_event_body body;
};

struct loader {
	const struct htally_input *in;
	struct found *found;
	size_t count;
	size_t room;
	uint64_t tickets;
};

static int add(struct loader *loader, const struct htally_event_slot *slot)
{
	const struct htally_event_body *body = &slot->body;
	struct found *found;

	if (!body->kind || body->reason[sizeof(body->reason) - 1])
		return htally_input_corrupt(loader->in, "an event is damaged");
	/* A later version may have more kinds. */
	if (body->kind > HTALLY_EVENT_RESERVED_PAGES)
		return 0;
	if (loader->count == loader->room) {
		const size_t room = 2 * loader->room + BATCH;
		struct found *grown =
			realloc(loader->found, room * sizeof(*grown));

		if (!grown)
			return htally_input_no_memory(loader->in);
		loader->found = grown;
		loader->room = room;
	}
	found = &loader->found[loader->count++];
	*found = (struct found){ slot->sequence, slot->sequence, *body };
	/* After N tickets, a change lies between sequences 2N and 2N + 2. */
	if (body->kind == HTALLY_EVENT_RESERVED_PAGES) {
		found->place = 2 * body->cycle + 1;
		found->body.cycle = 0;
	}
	return 0;
}

/*
 * [event-sequence] Pairs with htally_events_put(). The words of one read come
 * in no order, so this takes three: sequences, bodies, and sequences again.
 * With fewer, a torn event could pass for whole. arm64: DMB ISHLD.
 */
static int load_batch(struct loader *loader, enum htally_section id,
		      uint64_t first, size_t count)
{
	struct htally_event_slot copies[3][BATCH];
	int ret = 0;

	for (uint32_t i = 0; !ret && i < 3; i++)
		ret = htally_input_read(loader->in, id,
					sizeof(struct htally_events_section) +
						first * sizeof(**copies),
					copies[i], count * sizeof(**copies));
	for (size_t i = 0; !ret && i < count; i++) {
		const uint64_t sequence = copies[0][i].sequence;

		if (sequence && sequence % 2 == 0 &&
		    sequence == copies[2][i].sequence)
			ret = add(loader, &copies[1][i]);
	}
	return ret;
}

static int load_ring(struct loader *loader, enum htally_section id)
{
	struct htally_events_section head;
	const uint64_t slots =
		htally_sub_saturating(htally_input_size(loader->in, id),
				      sizeof(head)) /
		sizeof(struct htally_event_slot);
	int ret = 0;

	if (slots > HTALLY_EVENTS_MAX)
		return htally_input_corrupt(loader->in,
					    "there are too many events");
	for (uint64_t i = 0; !ret && i < slots; i += BATCH)
		ret = load_batch(loader, id, i, MIN_OF(BATCH, slots - i));
	if (!ret)
		ret = htally_input_read(loader->in, id, 0, &head, sizeof(head));
	if (!ret)
		loader->tickets += head.tickets;
	return ret;
}

static int by_time(const void *left, const void *right)
{
	const struct found *a = left, *b = right;

	if (a->body.time_ns != b->body.time_ns)
		return a->body.time_ns < b->body.time_ns ? -1 : 1;
	if (a->place != b->place)
		return a->place < b->place ? -1 : 1;
	return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void convert(const struct htally_recording *recording,
		    const struct htally_event_body *body,
		    struct htally_event *event)
{
	event->kind = body->kind;
	event->time_ns = body->time_ns;
	event->reserved_pages = body->reserved_pages;
	event->total_pages = body->total_pages;
	event->cycle = body->cycle;
	if (body->kind == HTALLY_EVENT_GC_START) {
		event->latency_ns = body->duration_ns;
		event->alloc_rate = body->pages;
	} else if (body->kind == HTALLY_EVENT_GC_END) {
		event->pause_ns = body->duration_ns;
		event->reclaimed_pages = body->pages;
	}
	event->space = body->space < recording->name_count ?
			       recording->names[body->space].text :
			       "";
	event->gc_kind = "";
	if (body->kind == HTALLY_EVENT_GC_REQUEST) {
		memcpy(event->reason, body->reason, sizeof(event->reason));
		return;
	}
	/* A live host may have added a kind since we read them. */
	if (body->gc_kind - 1 < recording->kinds.count)
		event->gc_kind = recording->kinds.kinds[body->gc_kind - 1].name;
	event->outer_cycle = body->outer;
}

struct ended {
	uint64_t cycle;
	const struct htally_event *event;
};

static int by_cycle(const void *left, const void *right)
{
	const struct ended *a = left, *b = right;

	return (a->cycle > b->cycle) - (a->cycle < b->cycle);
}

static const struct ended *end_of(const struct ended *ends, size_t count,
				  uint64_t cycle)
{
	return bsearch(&(struct ended){ .cycle = cycle }, ends, count,
		       sizeof(*ends), by_cycle);
}

/*
 * Only its end says for certain what kind a collection was, and that the host
 * did not abandon it, in which case the later ones were not nested in it.
 */
static int settle_by_ends(struct htally_recording *recording,
			  const struct htally_input *in)
{
	struct htally_event *events = recording->events, *event;
	const struct htally_event *last = events + recording->event_count;
	struct ended *ends = calloc(recording->event_count, sizeof(*ends));
	size_t count = 0;

	if (!ends)
		return htally_input_no_memory(in);
	for (event = events; event < last; event++)
		if (event->kind == HTALLY_EVENT_GC_END && event->cycle)
			ends[count++] = (struct ended){ event->cycle, event };
	qsort(ends, count, sizeof(*ends), by_cycle);
	for (event = events; event < last; event++) {
		const struct ended *own = end_of(ends, count, event->cycle);
		const struct ended *outer =
			end_of(ends, count, event->outer_cycle);

		if (own && event->kind == HTALLY_EVENT_GC_START)
			event->gc_kind = own->event->gc_kind;
		if (!outer || outer->event <= event)
			event->outer_cycle = 0;
	}
	free(ends);
	return 0;
}

static int hand_over(struct htally_recording *recording,
		     const struct loader *loader)
{
	recording->events_missing =
		htally_sub_saturating(loader->tickets, loader->count);
	if (!loader->count)
		return 0;
	recording->events = calloc(loader->count, sizeof(*recording->events));
	if (!recording->events)
		return htally_input_no_memory(loader->in);
	qsort(loader->found, loader->count, sizeof(*loader->found), by_time);
	for (size_t i = 0; i < loader->count; i++)
		convert(recording, &loader->found[i].body,
			&recording->events[i]);
	recording->event_count = loader->count;
	return settle_by_ends(recording, loader->in);
}

int htally_load_events(struct htally_recording *recording,
		       const struct htally_input *in)
{
	struct loader loader = { .in = in };
	int ret = load_ring(&loader, HTALLY_SECTION_COLLECTIONS);

	if (!ret)
		ret = load_ring(&loader, HTALLY_SECTION_RESERVED_PAGES);
	if (!ret)
		ret = hand_over(recording, &loader);
	free(loader.found);
	return ret;
}

static int add_crossing(struct htally_recording *recording,
			const struct htally_input *in,
			const struct htally_event_body *body)
{
	const struct htally_name *name;

	/* A live host may have added the name since we read them. */
	if (body->kind != HTALLY_CROSSED_UPWARD ||
	    body->space >= recording->name_count)
		return 0;
	name = &recording->names[body->space];
	if (body->limit <= 0 || body->live < body->limit ||
	    (name->kind != HTALLY_ROW_PURPOSE &&
	     name->kind != HTALLY_ROW_MAPPED))
		return htally_input_corrupt(in, "a crossing is damaged");
	recording->crossings[recording->crossing_count++] =
		(struct htally_crossing){
			.number = body->cycle,
			.time_ns = body->time_ns,
			.kind = name->kind,
			.space = recording->names[name->space].text,
			.name = name->kind == HTALLY_ROW_MAPPED ? "total" :
								  name->text,
			.limit = body->limit,
			.live = body->live,
			.unit_bytes = name->unit_bytes,
		};
	return 0;
}

int htally_load_crossings(struct htally_recording *recording,
			  const struct htally_input *in)
{
	struct loader loader = { .in = in };
	int ret = 0;

	/* Earlier releases have no such section. */
	if (htally_input_size(in, HTALLY_SECTION_CROSSINGS))
		ret = load_ring(&loader, HTALLY_SECTION_CROSSINGS);
	if (!ret && loader.count) {
		qsort(loader.found, loader.count, sizeof(*loader.found),
		      by_time);
		recording->crossings =
			calloc(loader.count, sizeof(*recording->crossings));
		if (!recording->crossings)
			ret = htally_input_no_memory(in);
	}
	for (size_t i = 0; !ret && i < loader.count; i++)
		ret = add_crossing(recording, in, &loader.found[i].body);
	free(loader.found);
	return ret;
}
