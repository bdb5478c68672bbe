// SPDX-License-Identifier: MIT
#include "tools/explain/survivors.h"

#include "tools/profile/garbage.h"

bool row_is_collected(const struct htally_recording *recording, uint32_t id)
{
	return htally_purpose_collected(recording, id + 1);
}

static struct heap_query query_at(const struct past *past, size_t index)
{
	return (struct heap_query){ .view = VIEW_HELD,
				    .moment = past->points[index].moment };
}

/* As a moment's epoch: the collection plus 1, or 0. */
static uint64_t mark_at(const struct past *past, size_t index)
{
	const struct heap_query query = query_at(past, index);

	if (!past_has_holders(past, index) ||
	    heap_view(past->recording, &query) != HTALLY_VIEW_SURVIVED)
		return 0;
	return (query.moment ?: past->recording->profile->survivors.counters)
		->epoch;
}

bool point_has_survivors(const struct past *past, size_t index)
{
	const uint64_t mark = mark_at(past, index);

	/* A host that reports no collections gives all its marks one number. */
	while (mark > 1 && index--)
		if (past_has_holders(past, index))
			return mark_at(past, index) != mark;
	return mark;
}

struct series survivors_series(const struct past *past)
{
	const struct series series = series_new(past);
	double bytes = 0;

	for (size_t i = 0; i < past->count; i++) {
		const struct heap_query query = query_at(past, i);
		struct heap heap;

		if (point_has_survivors(past, i)) {
			heap_read(&heap, past->recording, &query);
			bytes = heap_collected(&heap);
			heap_free(&heap);
		}
		series.values[i] = bytes;
	}
	return series;
}
