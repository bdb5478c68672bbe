// SPDX-License-Identifier: MIT
#include "tools/profile/spans.h"

#include "tools/util/cli.h"

void spans_add(struct spans *spans, uint64_t start, uint64_t end,
	       uint64_t value)
{
	if (start >= end)
		return;
	spans->items =
		cli_grow(spans->items, spans->count, sizeof(*spans->items));
	spans->items[spans->count++] = (struct span){ start, end, 0, value };
}

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

void spans_sort(struct spans *spans)
{
	uint64_t reach = 0;

	if (!spans->count)
		return;
	qsort(spans->items, spans->count, sizeof(*spans->items), by_start);
	for (size_t i = 0; i < spans->count; i++) {
		reach = MAX_OF(reach, spans->items[i].end);
		spans->items[i].reach = reach;
	}
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (spans->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && spans->items[low].reach > address)
		if (spans->items[low].end > address)
			return &spans->items[low];
	return NULL;
}

void spans_free(struct spans *spans)
{
	free(spans->items);
	*spans = (struct spans){ 0 };
}
