// SPDX-License-Identifier: MIT
/* The host's own reading of which watched pages are resident. */
#include <errno.h>

#include "sampler/instance/instance.h"
#include "stats/pins/resident.h"

static int read_windows(const struct htally_pin_table *table,
			const struct htally_prober *prober)
{
	for (uint32_t i = 0; i < table->shape.windows; i++) {
		/*
		 * [pin-owner] As htally_window_hinted(), for the record's head.
		 * arm64: LDAR.
		 */
		const uint64_t owner = load_acquire(&table->owners[i]);
		const uint64_t window = owner & table->window_mask;
		uint64_t reading;
		int ret;

		if (!(owner & HTALLY_OWNER_SET) ||
		    owner & HTALLY_OWNER_INHERITED ||
		    !htally_window_watched(table, window))
			continue;
		ret = htally_read_window(
			prober, window,
			load_relaxed(
				&htally_window_record(table, i)->head.added),
			&reading);
		if (ret)
			return ret;
		store_relaxed(&table->readings[i], reading);
	}
	return 0;
}

static int read_larges(const struct htally_pin_table *table,
		       const struct htally_prober *prober)
{
	const uint32_t level = htally_pin_level(table);
	uint32_t count = 0;

	for (uint32_t i = 0; i < table->shape.larges; i++)
		count += htally_large_is_watched(
			load_relaxed(&table->larges[i].state), level);
	for (uint32_t i = 0; count && i < table->shape.larges; i++) {
		const struct htally_large_entry *entry = &table->larges[i];
		/*
		 * [pin-large] Pairs with htally_large_fill(), for the size.
		 * arm64: LDAR.
		 */
		const uint64_t state = load_acquire(&entry->state);
		uint64_t reading;
		int ret;

		if (!htally_large_is_watched(state, level))
			continue;
		ret = htally_read_large(prober, htally_large_address(state),
					load_relaxed(&entry->size),
					load_relaxed(&entry->added), count,
					&reading);
		if (ret)
			return ret;
		store_relaxed(&table->readings[table->shape.windows + i],
			      reading);
	}
	return 0;
}

static int read_all(const struct htally_pin_table *table)
{
	const struct htally_prober prober = { htally_residence_open(0),
					      table->shape.window_size };
	const int ret =
		read_windows(table, &prober) ?: read_larges(table, &prober);

	htally_proc_close(prober.residence.pagemap);
	return ret;
}

int htally_pins_refresh(struct htally *tally)
{
	const struct htally_pin_table *table = &tally->pins.table;
	const int saved = errno;
	int ret = 0;

	if (!table->shape.windows || !htally_region_writable(&tally->region))
		return 0;
	/* With no room for the readings, nothing has been watched yet. */
	if (htally_room_has(table->room, table->records, 0))
		ret = read_all(table);
	if (!ret)
		store_relaxed(&table->section->read_ns[HTALLY_PIN_READER_HOST],
			      htally_clock_now(&tally->clock) ?: 1);
	errno = saved;
	return ret;
}
