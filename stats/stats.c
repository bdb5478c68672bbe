// SPDX-License-Identifier: MIT
#include "stats/stats.h"

#include "lib/delay.h"

__cold void htally_stats_plan(struct htally_region *region, uint32_t names)
{
	htally_region_plan(region, HTALLY_SECTION_PEAKS,
			   names * sizeof(struct htally_mark_words),
			   HTALLY_CHILD_COPY);
	htally_region_plan(region, HTALLY_SECTION_SPARE_PEAKS,
			   htally_spare_peaks_size(names), HTALLY_CHILD_COPY);
	htally_region_plan(region, HTALLY_SECTION_STATS,
			   HTALLY_STATS * sizeof(uint64_t), HTALLY_CHILD_COPY);
}

__cold void htally_stats_init(struct htally_stats *stats,
			      const struct htally_names *names,
			      struct htally_peaks *peaks)
{
	const struct htally_region *region = names->counters->region;

	stats->names = names;
	stats->values = htally_region_section(region, HTALLY_SECTION_STATS);
	stats->marks = htally_region_section(region, HTALLY_SECTION_PEAKS);
	stats->peaks = peaks;
	peaks->marks = stats->marks;
	peaks->profile = &stats->values[HTALLY_STAT_PROFILE_PEAK_BYTES];
	peaks->spares =
		htally_region_section(region, HTALLY_SECTION_SPARE_PEAKS);
	peaks->choice =
		peaks->spares +
		htally_spare_peaks_size(names->capacity) / sizeof(uint64_t) - 1;
	peaks->lost = htally_stats_lost(stats);
	peaks->names = names->capacity;
}

/* Both look first: most rows are below their marks, and need no call. */
static inline int64_t raise_peak(struct htally_raiser *raiser, uint32_t id,
				 int64_t live)
{
	const uint64_t value = htally_mark_encode(live);
	const uint64_t peak =
		load_relaxed(htally_peak_word(raiser->peaks, raiser->bank, id));

	return htally_mark_decode(
		value <= peak ? peak : htally_raiser_raise(raiser, id, value));
}

static inline void raise_high(const struct htally_stats *stats, uint32_t id,
			      int64_t live)
{
	uint64_t *word = &stats->marks[id].high;

	if (htally_mark_encode(live) > load_relaxed(word))
		htally_raise(word, htally_mark_encode(live),
			     htally_stats_lost(stats));
}

static void measure_rows(const struct htally_stats *stats,
			 struct htally_snapshot *snap,
			 struct htally_raiser *raiser)
{
	const uint32_t count = snap->count;
	union htally_marks *marks;

	htally_snapshot_sum(snap, htally_pass_counters,
			    (void *)stats->names->counters);
	htally_raiser_measured(raiser);
	marks = htally_snapshot_marks(snap);
	for (uint32_t id = 0; id < count; id++) {
		const int64_t live = htally_snapshot_live(snap, id);
		const int64_t high = htally_mark_decode(
			load_relaxed(&stats->marks[id].high));

		marks[id].peak = raise_peak(
			raiser, id, htally_peak_floor(&snap->names[id], live));
		marks[id].high = MAX_OF(high, live);
	}
}

static void take_kinds(const struct htally_stats *stats,
		       struct htally_snapshot *snap)
{
	snap->kinds = stats->kinds.kinds;
	/*
	 * [kind-count] Pairs with htally_gc_kind_add(), or the last name could
	 * be read half written. arm64: LDAR.
	 */
	snap->kind_count = (uint32_t)load_acquire(&stats->kinds.count);
	for (uint32_t i = 0; i < snap->kind_count; i++)
		for (uint32_t word = 0; word < HTALLY_KIND_WORDS; word++)
			snap->kind_totals[i][word] = load_relaxed(
				&stats->kinds_section->totals[i][word]);
}

void htally_stats_take(const struct htally_stats *stats,
		       struct htally_snapshot *snap, uint32_t count,
		       uint64_t now)
{
	struct htally_raiser raiser = htally_raiser_start(stats->peaks);

	snap->names = stats->names->table;
	snap->outers = stats->names->outers;
	snap->notes = NULL;
	snap->count = count;
	do
		measure_rows(stats, snap, &raiser);
	while (htally_raiser_again(&raiser));
	take_kinds(stats, snap);
	htally_stats_raise(stats, HTALLY_STAT_TIME_NS, now);
	for (uint32_t i = 0; i < HTALLY_STATS; i++)
		snap->data->stats[i] = load_relaxed(&stats->values[i]);
	snap->data->stats[HTALLY_STAT_TIME_NS] = now;
	snap->data->stats[HTALLY_STAT_PROFILE_PEAK_BYTES] =
		load_relaxed(htally_peak_word(stats->peaks, raiser.bank,
					      stats->peaks->names));
	htally_stats_cap_profile(snap->data->stats);
}

void htally_stats_keep_highs(const struct htally_stats *stats,
			     const struct htally_snapshot *snap)
{
	for (uint32_t id = 0; id < snap->count; id++)
		raise_high(stats, id, htally_snapshot_live(snap, id));
}

void htally_stats_close_highs(const struct htally_stats *stats,
			      const struct htally_snapshot *snap)
{
	union htally_marks *marks = htally_snapshot_marks(snap);

	for (uint32_t id = 0; id < snap->count; id++) {
		uint64_t *word = &stats->marks[id].high;
		int64_t high;

		if (!load_relaxed(word))
			continue;
		/* One step, or a raise between a load and a store would be lost. */
		high = htally_mark_decode(exchange_seq(word, 0));
		marks[id].high = MAX_OF(marks[id].high, high);
	}
}

/* A row's own column, and for a space those of its sources. */
static uint64_t sum_row(const struct htally_names *names, enum htally_side side,
			uint32_t id, uint32_t count)
{
	uint64_t units = htally_column_units(names->counters, side, id);

	if (names->table[id].kind != HTALLY_ROW_MAPPED)
		return units;
	for (uint32_t i = id + 1; i < count; i++)
		if (names->table[i].kind == HTALLY_ROW_SOURCE &&
		    names->table[i].space == id)
			units += htally_column_units(names->counters, side, i);
	return units;
}

/*
 * It reads allocations and then frees, and not allocations again as
 * htally_sum() does. A race can then only make the value too low, which does a
 * peak no harm.
 */
int64_t htally_stats_refresh(const struct htally_stats *stats, uint32_t id)
{
	const struct htally_names *names = stats->names;
	const uint32_t count = htally_names_count(names);
	struct htally_raiser raiser = htally_raiser_start(stats->peaks);
	int64_t live;

	do {
		const uint64_t added =
			sum_row(names, HTALLY_SIDE_ADDED, id, count);

		htally_delay(HTALLY_DELAY_SUM_ADDED);
		live = (int64_t)(added - sum_row(names, HTALLY_SIDE_REMOVED, id,
						 count));
		htally_raiser_measured(&raiser);
		raise_peak(&raiser, id,
			   htally_peak_floor(&names->table[id], live));
		raise_high(stats, id, live);
	} while (htally_raiser_again(&raiser));
	return live;
}

int64_t htally_stats_most(const struct htally_stats *stats, uint32_t id)
{
	const struct htally_names *names = stats->names;
	const uint64_t removed = sum_row(names, HTALLY_SIDE_REMOVED, id,
					 htally_names_count(names));

	htally_delay(HTALLY_DELAY_SUM_REMOVED);
	/* The names are counted again, or a new source's maps would be missed. */
	return (int64_t)(sum_row(names, HTALLY_SIDE_ADDED, id,
				 htally_names_count(names)) -
			 removed);
}

void htally_stats_refresh_all(const struct htally_stats *stats)
{
	for (uint32_t id = htally_names_count(stats->names); id--;)
		htally_stats_refresh(stats, id);
}

__cold void htally_stats_reset_peaks(const struct htally_stats *stats)
{
	htally_peaks_reset(stats->peaks, &stats->names->count);
	htally_stats_refresh_all(stats);
}
