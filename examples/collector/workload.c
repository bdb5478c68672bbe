// SPDX-License-Identifier: MIT
/*
 * Each thread keeps a table of trees, lists and strings, and replaces them at
 * random. An entry follows from its key, which is kept outside the heap, so
 * an object that was freed too early shows when the entry is checked. The
 * table is emptied now and then, which lets the heap shrink.
 */
#include "workload.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_SLOTS 2048
#define STEPS_PER_WAVE 20000
#define SPARE_BYTES 64

const char *const workload_type_names[TYPE_COUNT] = {
	[GC_GARBAGE] = "garbage", [TYPE_NODE] = "node",
	[TYPE_PAIR] = "pair",	  [TYPE_STRING] = "string",
	[TYPE_VECTOR] = "vector",
};

struct worker {
	struct gc_thread thread;
	struct gc *gc;
	pthread_t id;
	uint64_t steps;
	uint64_t random;
	int result;
	unsigned int number;
	struct gc_object *table;
	uint32_t keys[TABLE_SLOTS];
};

/* An object with @key as its data. */
static struct gc_object *make_cell(struct gc_thread *thread, uint16_t type,
				   uint32_t ref_count, uint32_t key)
{
	struct gc_object *cell = gc_alloc(thread, type, ref_count, sizeof(key));

	if (cell)
		*(uint32_t *)gc_data(cell) = key;
	return cell;
}

static bool is_cell(struct gc_object *cell, uint16_t type, uint32_t key)
{
	return cell && cell->type == type && *(uint32_t *)gc_data(cell) == key;
}

/* Each builder stores into a reachable place before it allocates again. */
static bool make_tree(struct gc_thread *thread, struct gc_object **place,
		      uint32_t key, unsigned int depth)
{
	struct gc_object *node = make_cell(thread, TYPE_NODE, 2, key);

	*place = node;
	if (!node || !depth)
		return node;
	return make_tree(thread, &node->refs[0], 2 * key, depth - 1) &&
	       make_tree(thread, &node->refs[1], 2 * key + 1, depth - 1);
}

static bool is_tree(struct gc_object *node, uint32_t key, unsigned int depth)
{
	if (!is_cell(node, TYPE_NODE, key))
		return false;
	return !depth || (is_tree(node->refs[0], 2 * key, depth - 1) &&
			  is_tree(node->refs[1], 2 * key + 1, depth - 1));
}

static bool make_list(struct gc_thread *thread, struct gc_object **place,
		      uint32_t key, uint32_t length)
{
	for (uint32_t i = 0; i < length; i++) {
		*place = make_cell(thread, TYPE_PAIR, 1, key + i);
		if (!*place)
			return false;
		place = &(*place)->refs[0];
	}
	return true;
}

static bool is_list(struct gc_object *pair, uint32_t key, uint32_t length)
{
	for (uint32_t i = 0; i < length; i++, pair = pair->refs[0]) {
		if (!is_cell(pair, TYPE_PAIR, key + i))
			return false;
	}
	return !pair;
}

static bool make_string(struct gc_thread *thread, struct gc_object **place,
			uint32_t key, uint32_t length)
{
	/* A long one is made as if it were read, with its length not yet known. */
	const uint32_t spare = length > GC_SMALL_MAX ? SPARE_BYTES : 0;

	*place = gc_alloc(thread, TYPE_STRING, 0, length + spare);
	if (!*place)
		return false;
	memset(gc_data(*place), (int)(key % 255 + 1), length);
	if (spare)
		gc_trim(thread, *place, length);
	return true;
}

static bool is_string(struct gc_object *string, uint32_t key, uint32_t length)
{
	const unsigned char *bytes = gc_data(string);

	return string->type == TYPE_STRING && bytes[0] == key % 255 + 1 &&
	       !memcmp(bytes, bytes + 1, length - 1);
}

static enum workload_type type_of(uint32_t key)
{
	return TYPE_NODE + key % 3;
}

/* A tree's depth, or a length. One string in 64 is a large object. */
static uint32_t size_of(uint32_t key)
{
	const uint32_t bits = key / 3;

	if (type_of(key) == TYPE_NODE)
		return bits % 9;
	if (type_of(key) == TYPE_PAIR)
		return 1 + bits % 200;
	return 1 + bits / 64 % (bits % 64 ? 500 : 60000);
}

static bool make_entry(struct gc_thread *thread, struct gc_object **place,
		       uint32_t key)
{
	if (type_of(key) == TYPE_NODE)
		return make_tree(thread, place, key, size_of(key));
	if (type_of(key) == TYPE_PAIR)
		return make_list(thread, place, key, size_of(key));
	return make_string(thread, place, key, size_of(key));
}

static bool slot_is_intact(const struct worker *worker, size_t slot)
{
	struct gc_object *entry = worker->table->refs[slot];
	const uint32_t key = worker->keys[slot];

	/* Key 0 stands for an empty slot. */
	if (!entry || !key)
		return !entry && !key;
	if (type_of(key) == TYPE_NODE)
		return is_tree(entry, key, size_of(key));
	if (type_of(key) == TYPE_PAIR)
		return is_list(entry, key, size_of(key));
	return is_string(entry, key, size_of(key));
}

/* 31 bits of Knuth's MMIX generator. */
static uint32_t draw(struct worker *worker)
{
	worker->random *= UINT64_C(6364136223846793005);
	worker->random += UINT64_C(1442695040888963407);
	return worker->random >> 33;
}

static int replace_entry(struct worker *worker)
{
	const size_t slot = draw(worker) % TABLE_SLOTS;
	const uint32_t key = draw(worker) + 1U;

	if (!slot_is_intact(worker, slot))
		return -EILSEQ;
	worker->keys[slot] = key;
	if (!make_entry(&worker->thread, &worker->table->refs[slot], key))
		return -ENOMEM;
	return 0;
}

static int run_wave(struct worker *worker, uint64_t steps)
{
	int err = 0;

	memset(worker->keys, 0, sizeof(worker->keys));
	worker->table = NULL;
	worker->table = gc_alloc(&worker->thread, TYPE_VECTOR, TABLE_SLOTS, 0);
	if (!worker->table)
		return -ENOMEM;
	while (!err && steps--)
		err = replace_entry(worker);
	/* This loop allocates nothing, so it needs a safepoint. */
	for (size_t slot = 0; !err && slot < TABLE_SLOTS; slot++) {
		if (!slot_is_intact(worker, slot))
			err = -EILSEQ;
		gc_safepoint(&worker->thread);
	}
	return err;
}

static void *worker_main(void *arg)
{
	struct worker *worker = arg;
	struct gc_frame frame;
	char tenant[32];

	gc_attach(worker->gc, &worker->thread);
	snprintf(tenant, sizeof(tenant), "tenant-%u", worker->number);
	htally_thread_set_label(&worker->thread.sampling,
				htally_label(worker->thread.tally, tenant));
	gc_frame_push(&worker->thread, &frame, &worker->table, 1);
	while (!worker->result && worker->steps) {
		const uint64_t steps = worker->steps < STEPS_PER_WAVE ?
					       worker->steps :
					       STEPS_PER_WAVE;

		worker->result = run_wave(worker, steps);
		worker->steps -= steps;
	}
	if (!worker->number)
		gc_exiting(&worker->thread);
	gc_frame_pop(&worker->thread, &frame);
	gc_detach(&worker->thread);
	return NULL;
}

int workload_run(struct gc *gc, const struct workload *workload)
{
	struct worker *workers = calloc(workload->threads, sizeof(*workers));
	unsigned int started;
	int err = 0;

	if (!workers)
		return -EAGAIN;
	for (started = 0; started < workload->threads; started++) {
		struct worker *worker = &workers[started];

		worker->gc = gc;
		worker->number = started;
		worker->steps = workload->steps;
		worker->random = workload->seed * workload->threads + started;
		if (pthread_create(&worker->id, NULL, worker_main, worker)) {
			err = -EAGAIN;
			break;
		}
	}
	for (unsigned int i = 0; i < started; i++) {
		pthread_join(workers[i].id, NULL);
		if (!err)
			err = workers[i].result;
	}
	free(workers);
	return err;
}
