// SPDX-License-Identifier: MIT
/* The leaves of the map of tags: chains that only grow, at their heads. */
#include "hosts/lua/tags.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

struct tag_leaf *htally_lua_leaves[TAG_CHAINS];

static struct tag_leaf *search(struct tag_leaf *leaf, uintptr_t number)
{
	while (leaf && leaf->number != number)
		leaf = leaf->next;
	return leaf;
}

uint8_t *htally_lua_tag_find(void *block)
{
	const uintptr_t number = (uintptr_t)block / TAG_LEAF_SPAN;
	struct tag_leaf **chain = &htally_lua_leaves[number % TAG_CHAINS];
	/*
	 * [tag-leaf] Pairs with add_leaf(), or a new leaf's number and next
	 * could be unset. arm64: LDAR.
	 */
	struct tag_leaf *leaf =
		search(__atomic_load_n(chain, __ATOMIC_ACQUIRE), number);

	return leaf ? tag_in(leaf, block) : NULL;
}

static void add_leaf(uintptr_t number)
{
	struct tag_leaf **chain = &htally_lua_leaves[number % TAG_CHAINS];
	struct tag_leaf *leaf =
		mmap(NULL, sizeof(*leaf), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (leaf == MAP_FAILED)
		return;
	leaf->number = number;
	/*
	 * [tag-leaf] Pairs with each load of a chain, which could otherwise
	 * find the leaf before its number and next. arm64: CASAL.
	 */
	while (!__atomic_compare_exchange_n(chain, &leaf->next, leaf, false,
					    __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE)) {
		if (search(leaf->next, number)) {
			munmap(leaf, sizeof(*leaf));
			return;
		}
	}
}

uint8_t *htally_lua_tag_make(void *block)
{
	uint8_t *tag = htally_lua_tag_find(block);
	int saved;

	if (tag)
		return tag;
	saved = errno;
	add_leaf((uintptr_t)block / TAG_LEAF_SPAN);
	errno = saved;
	return htally_lua_tag_find(block);
}
