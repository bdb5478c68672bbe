/* SPDX-License-Identifier: MIT */
/*
 * Lua names a block's type when it allocates it, and not when it frees it. A
 * header would move most blocks up a size class, and older blocks have none. So
 * the type is kept aside, in one byte for each 16 of address space.
 *
 * Only blocks larger than that have a tag, so no two share one. Every Lua
 * object is. The map serves all states: a tag belongs to whoever owns the
 * block, and the allocator underneath orders its hand-over. Leaves are never
 * freed, and are resident only where there have been blocks.
 */
#ifndef HOSTS_LUA_TAGS_H
#define HOSTS_LUA_TAGS_H

#include <stddef.h>
#include <stdint.h>

#define TAG_GRAIN 16
#define TAG_LEAF_SPAN ((uintptr_t)4 << 20)
#define TAG_CHAINS 16384

struct tag_leaf {
	uintptr_t number;
	struct tag_leaf *next;
	uint8_t tags[TAG_LEAF_SPAN / TAG_GRAIN];
};

extern struct tag_leaf *htally_lua_leaves[TAG_CHAINS]
	__attribute__((visibility("hidden")));

/* Maps a leaf if need be. NULL if there is no memory for it. */
uint8_t *htally_lua_tag_make(void *block);
/* NULL if the block's leaf was never made. */
uint8_t *htally_lua_tag_find(void *block);

static inline uint8_t *tag_in(struct tag_leaf *leaf, void *block)
{
	return &leaf->tags[(uintptr_t)block % TAG_LEAF_SPAN / TAG_GRAIN];
}

/* NULL unless the block's leaf is the first of its chain. */
static inline uint8_t *tag_at_hand(void *block)
{
	const uintptr_t number = (uintptr_t)block / TAG_LEAF_SPAN;
	/*
	 * [tag-leaf] Pairs with add_leaf(), or a new leaf's number could be
	 * unset. arm64: LDAR.
	 */
	struct tag_leaf *leaf = __atomic_load_n(
		&htally_lua_leaves[number % TAG_CHAINS], __ATOMIC_ACQUIRE);

	return leaf && leaf->number == number ? tag_in(leaf, block) : NULL;
}

#endif
