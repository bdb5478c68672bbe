// SPDX-License-Identifier: MIT
#include "export/format/figures.h"

#include <string.h>

#define HEADS 4

static const struct htally_figure figures[] = {
#define TOTAL(stat, unit, group, key, help)                                    \
	{ HTALLY_STAT_##stat, HTALLY_UNIT_##unit, true, group, key },
#define LEVEL(stat, unit, group, key, help)                                    \
	{ HTALLY_STAT_##stat, HTALLY_UNIT_##unit, false, group, key },
#include "export/format/figures.def"
};

const struct htally_figure *
htally_head_after(const struct htally_figure *previous)
{
	const struct htally_figure *figure = previous ? previous + 1 : figures;

	return figure < figures + HEADS ? figure : NULL;
}

const struct htally_figure *
htally_figure_after(const struct htally_figure *previous)
{
	const struct htally_figure *figure =
		previous ? previous + 1 : figures + HEADS;

	return figure < figures + ARRAY_SIZE(figures) ? figure : NULL;
}

bool htally_figure_in_use(const struct htally_figure *figure,
			  const struct htally_snapshot *snap)
{
	for (size_t i = HEADS; i < ARRAY_SIZE(figures); i++)
		if (htally_snapshot_stat(snap, figures[i].stat) &&
		    !strcmp(figures[i].group, figure->group))
			return true;
	return false;
}

const struct htally_figure *
htally_figure_next(const struct htally_snapshot *snap,
		   const struct htally_figure *previous)
{
	const struct htally_figure *figure = htally_figure_after(previous);

	while (figure && (!htally_figure_in_use(figure, snap) ||
			  htally_figure_absent(figure, snap)))
		figure = htally_figure_after(figure);
	return figure;
}

__cold const struct htally_figure *
htally_kind_figure_after(const struct htally_figure *previous)
{
	const struct htally_figure *figure = htally_figure_after(previous);

	while (figure && htally_kind_word(figure->stat) == HTALLY_KIND_WORDS)
		figure = htally_figure_after(figure);
	return figure;
}

const char *htally_unit_suffix(enum htally_unit unit)
{
	static const char suffixes[][18] = {
		[HTALLY_UNIT_COUNT] = "",
		[HTALLY_UNIT_NS] = "-ns",
		[HTALLY_UNIT_BYTES] = "-bytes",
		[HTALLY_UNIT_PAGES] = "-pages",
		[HTALLY_UNIT_PAGES_PER_S] = "-pages-per-second",
	};

	return suffixes[unit];
}

const char *htally_row_kind_name(uint32_t kind)
{
	static const char kinds[HTALLY_ROW_KINDS][8] = {
		[HTALLY_ROW_MAPPED] = "mapped",
		[HTALLY_ROW_SOURCE] = "source",
		[HTALLY_ROW_PURPOSE] = "purpose",
		[HTALLY_ROW_GAUGE] = "gauge",
	};

	return kinds[kind];
}
