// SPDX-License-Identifier: MIT
/* Registering kinds of collection. */
#include <errno.h>
#include <string.h>

#include "sampler/instance/instance.h"

static int add_locked(struct htally *tally, const char *name,
		      struct htally_gc_kind **out)
{
	struct htally_kind_table *table = &tally->stats.kinds;
	struct htally_kind_table *mirror = &tally->stats.kinds_section->table;
	const uint64_t index = table->count;
	struct htally_gc_kind kind = { 0 };

	for (uint64_t i = 0; i < index; i++)
		if (!strcmp(table->kinds[i].name, name))
			return -EEXIST;
	if (index == HTALLY_GC_KINDS)
		return -ENOSPC;
	memcpy(kind.name, name, strlen(name) + 1);
	table->kinds[index] = kind;
	/*
	 * [kind-count] Both pair with a reader's load of the count: in
	 * htally_load_kinds(), and in take_kinds(). Without them it could find
	 * this name half written. arm64: STLR.
	 */
	if (htally_region_writable(&tally->region)) {
		mirror->kinds[index] = kind;
		store_release(&mirror->count, index + 1);
	}
	store_release(&table->count, index + 1);
	*out = &table->kinds[index];
	return 0;
}

int htally_gc_kind_add(struct htally *tally, const char *name,
		       struct htally_gc_kind **out)
{
	int ret;

	if (!tally || !name || !*name || !out)
		return -EINVAL;
	if (strnlen(name, HTALLY_NAME_MAX + 1) > HTALLY_NAME_MAX)
		return -ENAMETOOLONG;
	if (tally->region.off) {
		*out = tally->stats.kinds.kinds;
		return 0;
	}
	htally_lock(tally->region.process);
	ret = add_locked(tally, name, out);
	htally_unlock(tally->region.process);
	return ret;
}
