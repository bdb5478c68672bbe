// SPDX-License-Identifier: MIT
/*
 * Runs of pages are mapped and unmapped in a short range, so that threads and
 * their signal handlers cut the same records. Each page has one owner at a time.
 */
#include "stress/torture/torture.h"

#include "export/read/mappings.h"
#include "stats/mappings/paint.h"

#define BASE UINT64_C(0x300000000)
#define PAGE 4096
/* A page's state is its kind, 0 while it is unmapped, or this. */
#define BUSY UINT32_MAX

static const void *address_of(uint64_t page)
{
	return (const void *)(uintptr_t)(BASE + page * PAGE);
}

/* Takes up to @count pages that are all mapped, or all not. Returns their end. */
static uint64_t claim(uint64_t page, uint64_t count, bool mapped)
{
	for (; count && page < MAPPED_PAGES; page++, count--) {
		uint32_t was = load_relaxed(&this_round->mapped[page]);

		if (was == BUSY || !was == mapped ||
		    !cas_seq(&this_round->mapped[page], &was, BUSY))
			break;
	}
	return page;
}

void act_map(void)
{
	const bool unmaps = one_in(2);
	const uint64_t first = below(MAPPED_PAGES);
	const uint64_t end =
		in_child ? first :
			   claim(first, 1 + below(unmaps ? 3 : 16), unmaps);
	const struct htally_mapping mapping = {
		.start = address_of(first),
		.size = (end - first) * PAGE,
		.kind = unmaps ? 0 : 1 + (uint32_t)below(HTALLY_MAPPING_FILE),
	};
	struct htally_mapping found;

	if (end == first)
		return;
	if (unmaps) {
		htally_unmap_end(tally, htally_unmap_begin(tally),
				 mapping.start, mapping.size);
	} else {
		htally_mapping_add(tally, &mapping);
		expect(htally_mapping_find(tally, address_of(end - 1),
					   &found) &&
			       found.kind == mapping.kind,
		       "a page that was just mapped is not found");
	}
	for (uint64_t page = first; page < end; page++)
		store_release(&this_round->mapped[page], mapping.kind);
}

void check_mappings(const struct htally_recording *recording, bool settled)
{
	const struct htally_loaded_mappings *loaded = recording->mappings;
	uint32_t kinds[MAPPED_PAGES] = { 0 };
	struct htally_painter painter;
	struct htally_weighed *items;
	struct htally_painted span;

	if (!settled || !loaded)
		return;
	items = calloc(loaded->count + 1, sizeof(*items));
	must(!items);
	for (size_t i = 0; items && i < loaded->count; i++)
		items[i].record = loaded->records[i];
	painter = htally_paint(items, items ? loaded->count : 0);
	while (htally_paint_next(&painter, &span))
		for (uint64_t page = (span.start - BASE) / PAGE;
		     page < MAPPED_PAGES && BASE + page * PAGE < span.end;
		     page++)
			kinds[page] = htally_mapping_kind(&span.item->record);
	free(items);
	for (uint64_t page = 0; page < MAPPED_PAGES; page++)
		expect(kinds[page] == load_relaxed(&this_round->mapped[page]),
		       "page %" PRIu64 " is recorded as of kind %u", page,
		       kinds[page]);
	if (loaded->count)
		did(DEED_MAPPING);
}
