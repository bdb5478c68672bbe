// SPDX-License-Identifier: MIT
#include "tools/pages/keys.h"

#include <string.h>

#include "lib/hash.h"
#include "tools/util/cli.h"

#define FIRST_CELLS 256

/* htally_hash_bytes() takes a tail byte by byte; overlapping loads are quicker. */
static uint32_t hash_of(const char *bytes, size_t len)
{
	uint64_t head = 0, tail = 0;

	if (len < 4)
		return (uint32_t)htally_hash_bytes(0, bytes, len);
	if (len > 16) {
		memcpy(&head, bytes + len - 16, 8);
		memcpy(&tail, bytes + len - 8, 8);
		head ^= htally_hash_bytes(0, bytes, (len - 1) & ~(size_t)15);
	} else if (len >= 8) {
		memcpy(&head, bytes, 8);
		memcpy(&tail, bytes + len - 8, 8);
	} else {
		memcpy(&head, bytes, 4);
		memcpy(&tail, bytes + len - 4, 4);
	}
	return (uint32_t)htally_hash_fold(head ^ HTALLY_GOLDEN,
					  tail ^ HTALLY_GOLDEN * len);
}

uint32_t keys_find(const struct keys *table, const void *bytes, size_t len)
{
	const uint32_t hash = hash_of(bytes, len);

	if (!table->count)
		return KEY_ABSENT;
	for (uint32_t cell = hash;; cell++) {
		const uint32_t id = table->cells[cell & table->mask];
		const struct key *key;

		if (id == KEY_ABSENT)
			return id;
		key = &table->items[id];
		if (key->hash == hash && key->len == len &&
		    !memcmp(key->bytes, bytes, len))
			return id;
	}
}

static void place(struct keys *table, uint32_t id)
{
	uint32_t cell = table->items[id].hash;

	while (table->cells[cell & table->mask] != KEY_ABSENT)
		cell++;
	table->cells[cell & table->mask] = id;
}

static void grow(struct keys *table)
{
	const size_t cells = MAX_OF(FIRST_CELLS, 4 * (size_t)table->count);

	if (cells > UINT32_MAX)
		/* NOLINTNEXTLINE(concurrency-mt-unsafe): one thread. */
		exit(cli_fail("out of memory"));
	table->cells = cli_resize(table->cells, cells, sizeof(*table->cells));
	table->mask = (uint32_t)cells - 1;
	memset(table->cells, 0xff, cells * sizeof(*table->cells));
	for (uint32_t id = 0; id < table->count; id++)
		place(table, id);
}

uint32_t keys_add(struct keys *table, const void *bytes, size_t len)
{
	char *copy = cli_resize(NULL, len + 1, 1);

	memcpy(copy, bytes, len);
	copy[len] = '\0';
	if (2 * table->count >= table->mask)
		grow(table);
	table->items =
		array_extend(table->items, table->count, sizeof(*table->items));
	table->items[table->count] =
		(struct key){ copy, (uint32_t)len, hash_of(bytes, len) };
	place(table, table->count);
	return table->count++;
}

void keys_free(struct keys *table)
{
	for (uint32_t id = 0; id < table->count; id++)
		free(table->items[id].bytes);
	free(table->items);
	free(table->cells);
	*table = (struct keys){ 0 };
}

void *array_extend(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : cli_resize(array, 2 * count, size);
}
