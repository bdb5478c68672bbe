// SPDX-License-Identifier: MIT
/* A reading from inside. See stats/mappings/look.h. */
#include <errno.h>

#include "sampler/instance/instance.h"
#include "stats/mappings/look.h"

/* For the mappings that are made while we get ready, such as our own. */
#define SPARE_ITEMS 16

static struct htally_reading *readings_of(const struct htally *tally)
{
	struct htally_account_section *section =
		htally_region_section(&tally->region, HTALLY_SECTION_ACCOUNT);

	return section->readings;
}

static bool has_reading_since(const struct htally *tally, uint64_t time_ns)
{
	const struct htally_reading *readings = readings_of(tally);

	for (size_t i = 0; i < HTALLY_READINGS; i++)
		if (load_relaxed(&readings[i].time_ns) > time_ns)
			return true;
	return false;
}

static void copy_items(struct htally_look *look,
		       const struct htally_mapping_table *table, size_t room)
{
	const uint32_t used = load_seq(&table->used);

	for (uint32_t i = 0; i < used && look->count < room; i++)
		look->count += htally_mapping_table_get(
			table, i, &look->items[look->count].record);
}

static void store(struct htally *tally, struct htally_reading *reading)
{
	struct htally_mappings *mappings = &tally->mappings;
	struct htally_reading *places = readings_of(tally);
	const uint64_t gap = htally_reading_gap(reading);

	/* A signal handler may have forked. */
	if (!htally_region_writable(&tally->region))
		return;
	reading->time_ns = htally_clock_now(&tally->clock);
	reading->check = htally_reading_check(reading);
	places[HTALLY_READING_EVEN + mappings->readings++ % 2] = *reading;
	if (gap > mappings->widest)
		places[HTALLY_READING_WIDEST] = *reading;
	mappings->widest = MAX_OF(mappings->widest, gap);
}

static void count(struct htally *tally, struct htally_reading *reading,
		  void *buffer)
{
	const struct htally_snapshot *snap;

	if (!htally_snapshot_take(tally, buffer, htally_snapshot_size(tally),
				  &snap))
		htally_reading_count(reading, snap);
}

static int take(struct htally *tally)
{
	const struct htally_mapping_table *table = &tally->mappings.table;
	const size_t room = load_seq(&table->used) + SPARE_ITEMS;
	const size_t size = sizeof(struct htally_look) +
			    (room + 1) * sizeof(struct htally_weighed) +
			    htally_snapshot_size(tally);
	struct htally_look *look = htally_vm_map(size);
	int ret;

	if (!look)
		return -ENOMEM;
	look->allocator = tally->mappings.allocator;
	look->items = (void *)(look + 1);
	count(tally, &look->reading, look->items + room + 1);
	copy_items(look, table, room);
	ret = htally_look(look);
	count(tally, &look->reading, look->items + room + 1);
	if (!ret)
		store(tally, &look->reading);
	htally_vm_unmap(look, size);
	return ret;
}

int htally_account_take(struct htally *tally, uint64_t max_age_ns)
{
	struct htally_mappings *mappings = &tally->mappings;
	const int saved = errno;
	int ret;

	if (!htally_mappings_of(tally) || !mappings->table.section)
		return -ENOTSUP;
	if (max_age_ns &&
	    has_reading_since(tally, htally_sub_saturating(
					     htally_clock_now(&tally->clock),
					     max_age_ns)))
		return -EALREADY;
	/*
	 * [account] Pairs with the release, or two could write one reading.
	 * arm64: SWPAL.
	 */
	if (exchange_seq(&mappings->reading, true))
		return -EBUSY;
	ret = take(tally);
	/* [account] Pairs with the exchange above. arm64: STLR. */
	store_release(&mappings->reading, false);
	errno = saved;
	return ret;
}
