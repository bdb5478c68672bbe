// SPDX-License-Identifier: MIT
/* A census of pymalloc's pools by type. It calls nothing of Python's that allocates. */
#include "hosts/python/pools.h"

#define SLOTS_MAX (POOL_SIZE / BLOCK_GRAIN)
#define NAMES_KEPT 64

struct census {
	struct htally_census_writer writer;
	struct htally *tally;
	uint32_t buffer;
	uint32_t other;
	struct {
		const PyTypeObject *type;
		uint32_t number;
	} names[NAMES_KEPT];
};

static uint32_t number_of(struct census *census, const PyTypeObject *type)
{
	const size_t slot = (uintptr_t)type / BLOCK_GRAIN % (NAMES_KEPT - 3);

	if (census->names[slot].type != type) {
		census->names[slot].type = type;
		census->names[slot].number =
			htally_type(census->tally, type->tp_name);
	}
	return census->names[slot].number;
}

static uint32_t type_of(struct census *census, const char *block, size_t size)
{
	const char *object = block + blocks_prefix;
	const PyTypeObject *type;

	if (*buffer_word(zone_of(block), object) & buffer_bit(object))
		return census->buffer;
	type = types_find(object, size - blocks_prefix, false);
	return type ? number_of(census, type) : census->other;
}

/* False if the list leaves the pool, as in a frames' chunk of an arena's size. */
static bool find_free(const struct pool *pool, size_t size, bool *is_free)
{
	const char *start = (const char *)(pool + 1);

	for (const char *block = pool->free; block;
	     block = *(const char *const *)(const void *)block) {
		const size_t offset = (size_t)(block - start);

		if (offset > POOL_SIZE - sizeof(*pool) - size ||
		    is_free[offset / size])
			return false;
		is_free[offset / size] = true;
	}
	return true;
}

static void report(const struct pool *pool, void *arg)
{
	const char *start = (const char *)(pool + 1);
	const size_t size = class_size(pool->class);
	const size_t slots = (POOL_SIZE - sizeof(*pool)) / size;
	bool is_free[SLOTS_MAX] = { 0 };
	struct census *census = arg;
	size_t touched;

	/* One that was never used is all zeroes, and not resident. */
	if (pool->class >= BLOCK_CLASSES || pool->last != POOL_SIZE - size ||
	    pool->untouched < sizeof(*pool) || !find_free(pool, size, is_free))
		return;
	touched = pool->used ? (pool->untouched - sizeof(*pool)) / size : 0;
	htally_census_add_page(&census->writer, pool, POOL_SIZE, size);
	for (size_t i = 0; i < slots; i++)
		htally_census_add_slot(
			&census->writer,
			i >= touched || is_free[i] ?
				HTALLY_GARBAGE :
				type_of(census, start + i * size, size));
}

static void take(void)
{
	struct census census = { .tally = preload_latest };
	char why[256];

	self.busy = true;
	preload_reserve_sample();
	census.buffer = htally_type(census.tally, "(buffer)");
	census.other = htally_type(census.tally, "(no object)");
	htally_census_open(&census.writer, census.tally);
	pools_each(report, &census);
	htally_census_close(&census.writer);
	if (htally_census_end(census.tally, why, sizeof(why)))
		preload_complain("%s", why);
	self.busy = false;
}

/* From 3.12 another interpreter may have its own GIL, and be changing its pools. */
static bool may_walk(void)
{
	return python_minor < 12 ||
	       !PyInterpreterState_Next(PyInterpreterState_Head());
}

void census_if_due(void)
{
	static bool told;

	/* After a second start, arenas may have gone without our knowing. */
	if (!arenas_are_hooked())
		return;
	if (may_walk()) {
		if (htally_census_begin(preload_latest))
			take();
	} else if (htally_census_wanted(preload_latest) &&
		   !__atomic_exchange_n(&told, true, __ATOMIC_RELAXED)) {
		preload_complain(
			"no census can be taken while Python has several interpreters");
	}
}
