/* SPDX-License-Identifier: MIT */
/*
 * What each enum htally_stat is called and means. Every format prints from
 * figures.def. The first four are apart, since most formats have them in a
 * head.
 */
#ifndef HTALLY_EXPORT_FORMAT_FIGURES_H
#define HTALLY_EXPORT_FORMAT_FIGURES_H

#include "lib/text.h"
#include "stats/snapshot.h"

enum htally_unit {
	HTALLY_UNIT_COUNT,
	HTALLY_UNIT_NS,
	HTALLY_UNIT_BYTES,
	HTALLY_UNIT_PAGES, /* of gc-page-size */
	HTALLY_UNIT_PAGES_PER_S,
};

/* It has no pointer, so that the table costs a host no relocation. */
struct htally_figure {
	uint8_t stat; /* an enum htally_stat */
	uint8_t unit; /* an enum htally_unit */
	bool cumulative;
	char group[13]; /* "" for none */
	char key[20];
};

/* Both walk from NULL to NULL: the first four, and the rest. */
const struct htally_figure *
htally_head_after(const struct htally_figure *previous);
const struct htally_figure *
htally_figure_after(const struct htally_figure *previous);

/* Whether any figure of its group is not zero in @snap. */
bool htally_figure_in_use(const struct htally_figure *figure,
			  const struct htally_snapshot *snap);

/* True of the total and the free pages of a heap that has no limit. */
static inline bool htally_figure_absent(const struct htally_figure *figure,
					const struct htally_snapshot *snap)
{
	return (figure->stat == HTALLY_STAT_GC_TOTAL_PAGES ||
		figure->stat == HTALLY_STAT_GC_FREE_PAGES) &&
	       htally_snapshot_stat(snap, figure->stat) == HTALLY_OFF;
}

/* Walks from NULL to NULL, over those that each kind of collection has. */
const struct htally_figure *
htally_kind_figure_after(const struct htally_figure *previous);

static inline uint64_t htally_kind_value(const struct htally_snapshot *snap,
					 uint32_t index,
					 const struct htally_figure *figure)
{
	return snap->kind_totals[index][htally_kind_word(figure->stat)];
}

/* Walks from NULL to NULL, past absent ones and groups that are all zero. */
const struct htally_figure *
htally_figure_next(const struct htally_snapshot *snap,
		   const struct htally_figure *previous);

/* A sentence that says what it is. */
const char *htally_figure_help(const struct htally_figure *figure);

/* Returned by value, so that its text can be an argument. */
struct htally_figure_word {
	char text[64];
};

/* Such as "reserved_pages"; @with_group, "gc_reserved_pages". */
struct htally_figure_word htally_figure_word(const struct htally_figure *figure,
					     bool with_group);

/* Such as "-pages"; empty for a count. */
const char *htally_unit_suffix(enum htally_unit unit);
/* "mapped", "source", "purpose" or "gauge". */
const char *htally_row_kind_name(uint32_t kind);

/* Writes @words with an underscore for each hyphen. */
void htally_text_snake(struct htally_text *out, const char *words);
/* Writes @units times @unit_bytes exactly. @units fits 64 bits and a sign. */
void htally_text_product(struct htally_text *out, __int128 units,
			 uint64_t unit_bytes);

#endif
