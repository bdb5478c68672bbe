// SPDX-License-Identifier: MIT
/* A space that lives in another. Each has at most one around it: a forest. */
#include <errno.h>

#include "lib/process.h"
#include "purposes/names.h"

static bool is_inside(const struct htally_names *names, uint32_t id,
		      uint32_t space)
{
	for (;;) {
		const uint32_t at = names->table[id].space;

		if (at == space)
			return true;
		if (!names->outers[at].of[0])
			return false;
		id = names->outers[at].of[0] - 1;
	}
}

static int nest_locked(const struct htally_names *names, uint32_t space,
		       uint32_t purpose)
{
	const struct htally_region *region = names->counters->region;
	struct htally_outers *mirror =
		htally_region_section(region, HTALLY_SECTION_OUTERS);
	uint32_t *of = names->outers[space].of;
	uint32_t i = 0;

	if (is_inside(names, purpose, space))
		return -ELOOP;
	if (of[0] &&
	    names->table[of[0] - 1].space != names->table[purpose].space)
		return -EXDEV;
	while (of[i] && of[i] != purpose + 1)
		if (++i == HTALLY_OUTERS_MAX)
			return -EMLINK;
	/* Readers pass over an id that is beyond the names that they have. */
	store_relaxed(&of[i], purpose + 1);
	if (htally_region_writable(region))
		store_relaxed(&mirror[space].of[i], purpose + 1);
	return 0;
}

int htally_space_nest(struct htally_space *space,
		      const struct htally_purpose *outer)
{
	const struct htally_entry *inner = (const struct htally_entry *)space;
	const struct htally_entry *around = (const struct htally_entry *)outer;
	const struct htally_region *region;
	int ret;

	if (!inner || !around)
		return -EINVAL;
	region = inner->owner->counters->region;
	if (region->off)
		return 0;
	if (around->owner != inner->owner)
		return -EXDEV;
	htally_lock(region->process);
	ret = nest_locked(inner->owner, inner->counter.id, around->counter.id);
	htally_unlock(region->process);
	return ret;
}
