// SPDX-License-Identifier: MIT
/*
 * A make-believe heap, whose addresses are never touched. Each worker has a
 * part that it collects by itself, at the same time as others do theirs; one
 * more part is shared. A callback tells the oracle what was sampled.
 */
#include "stress/torture/torture.h"

#include <errno.h>
#include <string.h>

#include "stats/profile/weight.h"

#define OBJECTS 256
#define SHARED WORKERS
#define HEAP_BASE 0x10000000
/* Wide enough for objects to share counters of the filter. */
#define SPACING 4096

enum object_state {
	OBJECT_FREE,
	OBJECT_BUSY,
	OBJECT_LIVE,
};

struct object {
	uint32_t state;
	uint32_t type;
	uint32_t label;
	uint32_t size;
	uint64_t weight; /* 0 unless it was sampled */
	uint32_t asked;	 /* in this sweep */
	bool untyped;	 /* while it is allocated, to get its type afterwards */
};

struct sweep {
	uint64_t shift;
	uint64_t dying; /* by index modulo 64 */
};

struct watcher {
	struct htally_alloc_callback *handle;
	bool welcome;
};

static struct object objects[WORKERS + 1][OBJECTS];
static struct watcher watchers[WORKERS];
static uint32_t type_ids[TYPES];
/* Not in each round, since moments then no longer follow what is live. */
static bool marks_survivors;

static void *address_of(uint32_t part, uint64_t index)
{
	return (void *)(uintptr_t)(HEAP_BASE +
				   ((uint64_t)part * OBJECTS + index) *
					   SPACING);
}

static uint64_t number_of(const void *address)
{
	return ((uintptr_t)address - HEAP_BASE) / SPACING;
}

void type_name(uint32_t type, char *name)
{
	memset(name, 0, NAME_SIZE);
	memset(name, '0' + (int)type, 1 + type % (NAME_SIZE - 1));
}

uint32_t type_id(uint32_t type)
{
	char name[NAME_SIZE];
	uint32_t id, known;

	type_name(type, name);
	id = htally_type(tally, name);
	known = __atomic_exchange_n(&type_ids[type], id, __ATOMIC_RELAXED);
	expect(id && (!known || known == id), "type %s is both %u and %u", name,
	       known, id);
	return id;
}

/* Some stacks span chunks of the trie. */
uint32_t type_depth(uint32_t type)
{
	return type % 8 ? 1 + type % 4 : 30 + type;
}

uint64_t type_grain(uint32_t type)
{
	return 3 + 2 * type;
}

static void walk(struct htally_walk *frames, void *arg)
{
	char name[NAME_SIZE];

	(void)arg;
	type_name(self->type, name);
	for (uint32_t line = 0; line < type_depth(self->type); line++)
		htally_walk_frame(frames, name, "torture", line);
}

static void add_sample(struct type_truth *truth, uint64_t added, uint64_t live)
{
	add_relaxed(&truth->samples, 1);
	add_relaxed(&truth->allocated, added);
	add_relaxed(&truth->live, live);
}

static void on_sample(const struct htally_sampled_alloc *sample, void *arg)
{
	const uint64_t number = number_of(sample->allocation.address);
	struct object *object;
	uint64_t added;
	char name[NAME_SIZE];

	(void)arg;
	if (in_child)
		return;
	object = &objects[number / OBJECTS][number % OBJECTS];
	type_name(object->type, name);
	expect(!object->weight &&
		       !strcmp(sample->type_name, object->untyped ? "" : name),
	       "an allocation was sampled twice, or as another type");
	if (label_named(sample->label_name) == LABELS)
		object->label = LABELS;
	expect(label_named(sample->label_name) == object->label,
	       "a sample has another's label");
	/* NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative */
	object->weight = added = (uint64_t)(sample->weight_bytes * 16 + 0.5);
	if (sample->old_size) {
		const struct htally_weight whole = htally_weight_of(
			object->size,
			htally_sample_chance(object->size, sample->distance));

		object->weight = whole.bytes;
		added = htally_weight_part(
				&whole, htally_sub_saturating(object->size,
							      sample->old_size))
				.bytes;
	}
	add_sample(&this_round->types[object->type], added, object->weight);
	add_sample(&this_round->labels[object->label], added, object->weight);
	did(DEED_ALLOC_SAMPLE);
}

static void on_outline(const struct htally_sampled_alloc *sample, void *arg)
{
	(void)sample;
	(void)arg;
	add_relaxed(&this_round->outlines, 1);
}

void heap_start(void)
{
	marks_survivors = one_in(2);
	/* Untrue, but the peak then has the counters' figure. */
	if (one_in(2))
		must(htally_space_sampled(tally, space, HTALLY_SAMPLED_LIVE));
	must(htally_alloc_callback_add(tally, HTALLY_STREAM_ALL, on_sample,
				       NULL, NULL));
	must(htally_alloc_callback_add(tally, HTALLY_STREAM_OUTLINE, on_outline,
				       NULL, NULL));
}

void heap_enter(void)
{
	must(htally_thread_init(&self->thread, tally));
	if (one_in(2))
		htally_thread_set_walker(&self->thread, walk, NULL);
}

/* Returns the label before, which a signal handler must put back. */
static uint32_t label_anew(struct object *object)
{
	const char name = (char)('0' + below(LABELS));

	object->label = (uint32_t)(name - '0');
	return htally_thread_set_label(
		&self->thread,
		htally_label_n(tally, &name, object->label ? 1 : 0));
}

static void allocate(uint32_t part, uint64_t index)
{
	struct object *object = &objects[part][index];
	const uint32_t interrupted = self->type;
	const uint32_t type = below(TYPES);
	const uint32_t label = label_anew(object);
	const bool late = one_in(4);
	const struct htally_allocation it = {
		.address = address_of(part, index),
		.size = type_grain(type) *
			(1 + below((one_in(32) ? 200000 : 2000) /
				   type_grain(type))),
		.purpose = purpose_of(below(COUNTER_LATE)),
		.type = late ? 0 : type_id(type),
	};

	self->type = object->type = type;
	object->untyped = late;
	object->size = (uint32_t)it.size;
	errno = EDOM;
	if (!self->in_handler && one_in(4))
		htally_bump_sample(&self->thread, &self->bump, &it);
	else
		htally_alloc_note(&self->thread, it.address, it.size,
				  it.purpose, it.type);
	object->untyped = false;
	if (late)
		expect(htally_type_note(tally, it.address, type_id(type)) ==
				       !!object->weight ||
			       in_child,
		       "a late type missed a sample, or made one up");
	if (one_in(8))
		htally_outline_note(&self->thread, &it);
	expect(errno == EDOM, "an allocation changed errno");
	htally_thread_set_label(&self->thread, label);
	self->type = interrupted;
	/* A handler's go unsampled while its thread is taking a sample. */
	if (this_round->sample_all && !self->in_handler)
		expect(object->weight == 16 * it.size,
		       "sample-bytes=all weighed %zu bytes as %" PRIu64 "/16",
		       it.size, object->weight);
}

void act_failure(void)
{
	const uint32_t interrupted = self->type;
	const uint32_t type = below(TYPES);
	const struct htally_allocation it = { .size = type_grain(type),
					      .type = type_id(type) };

	self->type = type;
	errno = EDOM;
	htally_alloc_failed(&self->thread, &it);
	expect(errno == EDOM, "a failure changed errno");
	self->type = interrupted;
	add_relaxed(self->in_handler ? &this_round->handlers_failures :
				       &this_round->failures,
		    1);
}

static void forget(struct object *object)
{
	add_relaxed(&this_round->types[object->type].live, -object->weight);
	add_relaxed(&this_round->labels[object->label].live, -object->weight);
	object->weight = 0;
}

static void move(struct object *object, const void *from, const void *to)
{
	expect(htally_move_note(tally, from, to) == !!object->weight,
	       "the live table %s a sample",
	       object->weight ? "lost" : "made up");
}

static void release(uint32_t part, uint64_t index)
{
	if (one_in(2))
		htally_free_note(tally, address_of(part, index));
	else
		move(&objects[part][index], address_of(part, index), NULL);
	forget(&objects[part][index]);
}

static void resize(uint32_t part, uint64_t index)
{
	struct object *object = &objects[part][index];
	const uint32_t interrupted = self->type, old_size = object->size;
	const struct htally_allocation it = {
		.address = address_of(part, index),
		.size = type_grain(object->type) * (1 + below(40)),
		.type = type_id(object->type),
	};
	uint32_t label;
	bool sampled;

	forget(object);
	label = label_anew(object);
	object->size = (uint32_t)it.size;
	self->type = object->type;
	errno = EDOM;
	sampled = htally_resize_note(&self->thread, it.address, old_size, &it);
	expect(in_child || sampled == !!object->weight,
	       "a resize made up a sample, or hid one");
	expect(errno == EDOM, "a resize changed errno");
	self->type = interrupted;
	htally_thread_set_label(&self->thread, label);
	did(DEED_RESIZE);
}

void act_own_object(void)
{
	const uint64_t index = below(OBJECTS);
	struct object *object = &objects[self->seat][index];

	if (object->state == OBJECT_FREE) {
		allocate(self->seat, index);
		object->state = OBJECT_LIVE;
	} else if (one_in(2)) {
		release(self->seat, index);
		object->state = OBJECT_FREE;
	} else if (one_in(2)) {
		resize(self->seat, index);
	}
}

static bool claim(struct object *object, uint32_t state)
{
	return cas_seq(&object->state, &state, OBJECT_BUSY);
}

void act_shared_object(void)
{
	const uint64_t index = below(OBJECTS), other = below(OBJECTS);
	struct object *object = &objects[SHARED][index];
	struct object *target = &objects[SHARED][other];

	if (claim(object, OBJECT_FREE)) {
		allocate(SHARED, index);
		store_release(&object->state, OBJECT_LIVE);
		return;
	}
	if (!claim(object, OBJECT_LIVE))
		return;
	if (claim(target, OBJECT_FREE)) {
		move(object, address_of(SHARED, index),
		     address_of(SHARED, other));
		target->type = object->type;
		target->label = object->label;
		target->weight = object->weight;
		object->weight = 0;
		store_release(&target->state, OBJECT_LIVE);
	} else {
		release(SHARED, index);
	}
	store_release(&object->state, OBJECT_FREE);
}

/* Survivors slide along, onto addresses that others have yet to leave. */
static void *survivor(void *address, void *arg)
{
	const struct sweep *sweep = arg;
	const uint64_t index = number_of(address) % OBJECTS;

	if (number_of(address) / OBJECTS != self->seat)
		return address;
	objects[self->seat][index].asked++;
	if (one_in(128))
		dawdle();
	if (sweep->dying >> index % 64 & 1)
		return NULL;
	return address_of(self->seat, (index + sweep->shift) % OBJECTS);
}

void sweep_own_objects(void)
{
	struct sweep sweep = { .shift = below(3), .dying = below(UINT64_MAX) };
	struct object *own = objects[self->seat];
	struct object after[OBJECTS] = { 0 };

	sweep.dying &= below(UINT64_MAX);
	htally_sweep_samples(tally, survivor, &sweep);
	for (uint32_t i = 0; i < OBJECTS; i++) {
		expect(own[i].asked == !!own[i].weight,
		       "a sweep asked %u times about %s", own[i].asked,
		       own[i].weight ? "a sample" : "what is no sample");
		own[i].asked = 0;
		if (sweep.dying >> i % 64 & 1)
			forget(&own[i]);
		else
			after[(i + sweep.shift) % OBJECTS] = own[i];
	}
	memcpy(own, after, sizeof(after));
	if (marks_survivors)
		htally_mark_survivors(tally);
	did(DEED_SWEEP);
}

static void watch(const struct htally_sampled_alloc *sample, void *arg)
{
	const struct watcher *watcher = arg;

	(void)sample;
	expect(in_child || watcher->welcome,
	       "an allocation callback ran after its removal");
}

void act_alloc_callback(void)
{
	struct watcher *watcher = &watchers[self->seat];

	if (watcher->welcome) {
		must(htally_alloc_callback_remove(watcher->handle));
		watcher->welcome = false;
	} else {
		watcher->welcome = true;
		must(htally_alloc_callback_add(tally, HTALLY_STREAM_ALL, watch,
					       watcher, &watcher->handle));
	}
}
