// SPDX-License-Identifier: MIT
#include "tests/sampler/pins/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stats/pins/windows.h"

struct htally *model_new(struct fake_clock *clock, const char *options)
{
	char all[300];

	unlink(FILE_NAME);
	snprintf(all, sizeof(all),
		 "record=" FILE_NAME ",profile=on,budget=off,max-sites=64,"
		 "stack-space=64K,%s",
		 options);
	return fixture_new(clock, all);
}

static void walk(struct htally_walk *frames, void *arg)
{
	const struct maker *maker = arg;
	char name[16];

	snprintf(name, sizeof(name), "%u", maker->owner);
	htally_walk_frame(frames, name, "model.c", 1);
}

void maker_init(struct maker *maker, struct htally *tally)
{
	htally_thread_init_bare(&maker->thread, tally);
	htally_thread_set_walker(&maker->thread, walk, maker);
}

uint64_t window_size(void)
{
	return MAX_OF((uint64_t)getpagesize(), 16 * KIB);
}

static const void *pointer(const struct object *object)
{
	return (const void *)(uintptr_t)object->address;
}

static bool meets(const struct htally *tally, const struct object *object)
{
	struct htally_windows windows = { 0 };

	htally_pins_windows(tally, &windows);
	return htally_pins_meet(&windows, pointer(object), object->size);
}

void model_add(struct maker *maker, struct object *object)
{
	maker->owner = object->owner;
	object->live = true;
	if (meets(maker->thread.tally, object) &&
	    !htally_pins_add(&maker->thread, pointer(object), object->size,
			     NULL))
		htally_pins_retry(&maker->thread, pointer(object), object->size,
				  NULL);
}

void model_remove(struct htally *tally, struct object *object)
{
	object->live = false;
	if (meets(tally, object))
		htally_pins_remove(tally, pointer(object), object->size);
}

long owner_of(const struct htally_recording *recording, uint32_t site)
{
	struct htally_frame frame;

	if (!htally_site_frames(recording,
				&recording->pins->sites[site].site.site, &frame,
				1) ||
	    !frame.function)
		return -1;
	return strtol(frame.function, NULL, 10);
}

/* A piece of a page; or an object's inside, with its estimated bytes. */
struct fact {
	uint64_t address;
	uint64_t size;
	long owner;
	bool starts;
};

struct facts {
	const struct htally_recording *recording;
	struct fact *all;
	size_t count;
};

static void add_fact(struct facts *facts, struct fact fact)
{
	if (!(facts->count & (facts->count + 1))) {
		facts->all = realloc(facts->all,
				     2 * (facts->count + 1) * sizeof(fact));
		tap_require(facts->all);
	}
	facts->all[facts->count++] = fact;
}

static void take_page(const struct htally_pin_page *page, void *arg)
{
	struct facts *facts = arg;

	for (uint32_t i = 0; i < page->piece_count; i++) {
		const struct htally_pin_piece *piece = &page->pieces[i];

		add_fact(facts,
			 (struct fact){
				 page->address + piece->offset,
				 piece->size * (page->large ? page->weight : 1),
				 owner_of(facts->recording, piece->site),
				 piece->starts });
	}
}

static bool is_watched(const struct htally_loaded_pins *pins, uint64_t address)
{
	const uint64_t unit =
		htally_window_hash(address - address % pins->window_size) >>
		htally_unit_shift((uint32_t)pins->window_size);

	return unit % pins->one_in == 0;
}

static void expect_end(struct facts *facts, const struct object *object,
		       uint64_t from, uint64_t to)
{
	const struct htally_loaded_pins *pins = facts->recording->pins;

	while (from < to && is_watched(pins, from)) {
		const uint64_t stop =
			MIN_OF(to, (from | (pins->page_size - 1)) + 1);

		add_fact(facts, (struct fact){ from, stop - from, object->owner,
					       from == object->address });
		from = stop;
	}
}

static void expect(struct facts *facts, const struct object *object)
{
	const struct htally_loaded_pins *pins = facts->recording->pins;
	const uint64_t size = pins->window_size;
	const uint64_t end = object->address + object->size;
	const uint64_t second = (object->address | (size - 1)) + 1;
	const uint64_t last = MAX_OF((end - 1) & -size, second);
	uint64_t inside = 0;

	expect_end(facts, object, object->address, MIN_OF(end, second));
	for (uint64_t at = second; at < last; at += size)
		inside += is_watched(pins, at) * size * pins->one_in;
	if (last - second >= 2 * size * pins->one_in)
		inside = last - second;
	if (inside)
		add_fact(facts,
			 (struct fact){ second, inside, object->owner, false });
	expect_end(facts, object, last, end);
}

uint64_t model_errors(const struct htally_recording *recording,
		      const struct object *objects, size_t count,
		      uint64_t *seen)
{
	struct facts got = { .recording = recording }, want = got;
	uint64_t errors = 0;
	size_t g = 0, w = 0;

	htally_pins_visit(recording->pins, take_page, &got);
	for (size_t i = 0; i < count; i++)
		if (objects[i].live)
			expect(&want, &objects[i]);
	while (g < got.count && w < want.count) {
		const struct fact *a = &got.all[g], *b = &want.all[w];

		errors += a->address != b->address || a->size != b->size ||
			  a->owner != b->owner || a->starts != b->starts;
		g += a->address <= b->address;
		w += a->address >= b->address;
	}
	free(got.all);
	free(want.all);
	*seen += want.count;
	return errors + got.count - g + want.count - w;
}
