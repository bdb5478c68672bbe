// SPDX-License-Identifier: MIT
#include "stats/profile/stacks.h"

#include <string.h>

#include "lib/hash.h"
#include "stats/profile/frames.h"

/* Chunks whose slots are fetched at once: between samples they go cold. */
#define BATCH 16

/* The outermost chunk of the first @depth frames. */
static struct htally_intern_key chunk_of(const uint64_t *frames, uint32_t depth,
					 uint32_t parent)
{
	const uint32_t count = MIN_OF(depth, HTALLY_CHUNK_FRAMES);

	return (struct htally_intern_key){
		.tag = parent,
		.parts = { frames + depth - count },
		.sizes = { count * (uint32_t)sizeof(*frames) },
	};
}

/* A hash follows from the parent's, so it need not wait for the parent's id. */
static void hash_batch(const struct htally_intern *stacks,
		       const uint64_t *frames, uint32_t depth, uint64_t *hashes)
{
	uint64_t hash = hashes[BATCH - 1];

	for (uint32_t i = 0; i < BATCH && depth; i++) {
		const struct htally_intern_key key = chunk_of(frames, depth, 0);

		hashes[i] = hash =
			htally_hash_bytes(hash, key.parts[0], key.sizes[0]);
		htally_intern_prefetch(stacks, hash);
		depth -= key.sizes[0] / sizeof(*frames);
	}
}

bool htally_stack_add(struct htally_intern *stacks, const uint64_t *frames,
		      uint32_t depth, uint32_t *id)
{
	uint64_t hashes[BATCH] = { 0 };

	*id = 0;
	for (uint32_t i = 0; depth; i = (i + 1) % BATCH) {
		const struct htally_intern_key key =
			chunk_of(frames, depth, *id);

		if (!i)
			hash_batch(stacks, frames, depth, hashes);
		*id = htally_intern_hashed(stacks, &key, hashes[i]);
		if (!*id)
			return false;
		depth -= key.sizes[0] / sizeof(*frames);
	}
	return true;
}

uint32_t htally_stack_put(char *arena, uint64_t offset, const uint64_t *frames,
			  uint32_t depth)
{
	uint32_t id = 0;

	for (depth = MIN_OF(depth, HTALLY_ROOM_FRAMES); depth;) {
		const struct htally_intern_key key =
			chunk_of(frames, depth, id);
		struct htally_interned *chunk = (void *)(arena + offset);

		chunk->size = key.sizes[0];
		chunk->tag = key.tag;
		memcpy(chunk->bytes, key.parts[0], key.sizes[0]);
		id = (uint32_t)(offset / HTALLY_INTERN_ALIGN);
		offset += htally_interned_size(key.sizes[0]);
		depth -= key.sizes[0] / sizeof(*frames);
	}
	return id;
}

uint32_t htally_stack_get(const char *arena, uint64_t size, uint32_t id,
			  uint64_t *frames)
{
	const struct htally_interned *chunk;
	uint32_t depth = 0;

	while (id && (chunk = htally_interned_at(arena, size, id))) {
		const uint32_t count = MIN_OF(chunk->size / sizeof(*frames),
					      HTALLY_ROOM_FRAMES - depth);

		if (!count)
			break;
		memcpy(frames + depth, chunk->bytes, count * sizeof(*frames));
		depth += count;
		id = chunk->tag;
	}
	return depth;
}

int32_t htally_stack_depth(const char *arena, uint64_t size, uint32_t id)
{
	uint32_t depth = 0;

	while (id) {
		const struct htally_interned *chunk =
			htally_interned_at(arena, size, id);
		uint32_t count;

		if (!chunk || chunk->tag >= id ||
		    chunk->size % sizeof(uint64_t))
			return -1;
		count = chunk->size / sizeof(uint64_t);
		if (!count || count > HTALLY_CHUNK_FRAMES ||
		    (depth && count != HTALLY_CHUNK_FRAMES) ||
		    depth + count > HTALLY_DEPTH_MAX)
			return -1;
		depth += count;
		id = chunk->tag;
	}
	return (int32_t)depth;
}
