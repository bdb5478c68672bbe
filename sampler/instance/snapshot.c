// SPDX-License-Identifier: MIT
/* Looking at the counters without the token. */
#include <errno.h>

#include "sampler/instance/instance.h"

#define DATA_ALIGN _Alignof(struct htally_snapshot_data)

/* The buffer holds padding, the view, and the data. */
struct taken {
	struct htally_snapshot snap;
} __attribute__((aligned(DATA_ALIGN)));

static size_t taken_size(uint32_t count)
{
	return sizeof(struct taken) + htally_snapshot_data_size(count);
}

size_t htally_snapshot_size(const struct htally *tally)
{
	return DATA_ALIGN - 1 + taken_size(tally->names.capacity);
}

int htally_snapshot_take(struct htally *tally, void *buf, size_t size,
			 const struct htally_snapshot **out)
{
	const size_t padding = -(uintptr_t)buf % DATA_ALIGN;
	struct taken *taken;
	uint32_t count;

	if (!tally || !out)
		return -EINVAL;
	if (tally->region.off) {
		*out = &tally->scratch;
		return 0;
	}
	count = htally_names_count(&tally->names);
	if (!buf || size < padding + taken_size(count))
		return -ENOBUFS;
	if (!htally_region_writable(&tally->region))
		return -ECHILD;
	taken = (void *)((char *)buf + padding);
	taken->snap.data = (void *)(taken + 1);
	htally_stats_take(&tally->stats, &taken->snap, count,
			  htally_clock_now(&tally->clock));
	htally_stats_keep_highs(&tally->stats, &taken->snap);
	*out = &taken->snap;
	return 0;
}
