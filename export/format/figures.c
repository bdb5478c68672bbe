// SPDX-License-Identifier: MIT
#include "export/format/figures.h"

#include <string.h>

#define TOTAL(stat, unit) HTALLY_STAT_##stat, HTALLY_UNIT_##unit, true
#define LEVEL(stat, unit) HTALLY_STAT_##stat, HTALLY_UNIT_##unit, false

static const struct htally_figure heads[] = {
	{ LEVEL(TIME_NS, NS), NULL, "uptime",
	  "Time since the instance was made." },
	{ TOTAL(SAMPLE, COUNT), NULL, "snapshots",
	  "Snapshots taken, dropped ones too." },
	{ TOTAL(MISSED, COUNT), "snapshots", "missed",
	  "Periods that passed with no snapshot." },
	{ TOTAL(DROPPED, COUNT), "snapshots", "dropped",
	  "Snapshots that readers kept out of the history." },
};

/* A group's members stand together. */
static const struct htally_figure figures[] = {
	{ TOTAL(LOG_ERRORS, COUNT), "log", "errors",
	  "Samples that could not be written to log-file." },
	{ TOTAL(GC_REQUESTS, COUNT), "gc", "requests",
	  "Collections requested." },
	{ TOTAL(GC_STARTS, COUNT), "gc", "starts", "Collections started." },
	{ TOTAL(GC_COLLECTIONS, COUNT), "gc", "collections",
	  "Collections ended." },
	{ LEVEL(GC_RESERVED_PAGES, PAGES), "gc", "reserved",
	  "What the heap has reserved." },
	{ LEVEL(GC_TOTAL_PAGES, PAGES), "gc", "total",
	  "What the heap may reserve." },
	{ LEVEL(GC_FREE_PAGES, PAGES), "gc", "free",
	  "What the heap may still reserve." },
	{ LEVEL(GC_PEAK_PAGES, PAGES), "gc", "peak",
	  "The most that the heap has reserved." },
	{ TOTAL(GC_ALLOCATED_PAGES, PAGES), "gc", "allocated",
	  "The sum of each rise in what is reserved." },
	{ TOTAL(GC_RECLAIMED_PAGES, PAGES), "gc", "reclaimed",
	  "What collections have given back." },
	{ LEVEL(GC_ALLOC_RATE, PAGES_PER_S), "gc", "alloc-rate",
	  "The allocation rate before the latest collection." },
	{ TOTAL(GC_LATENCY_NS, NS), "gc", "latency",
	  "Time from requesting collections to starting them." },
	{ LEVEL(GC_LATENCY_MAX_NS, NS), "gc", "latency-max",
	  "The longest time from a request to a start." },
	{ TOTAL(GC_PAUSE_NS, NS), "gc", "pause", "Time spent in collections." },
	{ LEVEL(GC_PAUSE_MAX_NS, NS), "gc", "pause-max",
	  "The longest collection." },
	{ TOTAL(GC_EVENTS_LOST, COUNT), "gc", "events-lost",
	  "GC events whose slot a stopped thread was holding." },
	{ LEVEL(SAMPLE_BYTES, BYTES), "sampling", "distance",
	  "The mean distance between allocation samples that was asked for." },
	{ LEVEL(SAMPLE_BYTES_NOW, BYTES), "sampling", "distance-now",
	  "That distance, as the budget has widened it." },
	{ TOTAL(ALLOC_SAMPLES, COUNT), "sampling", "samples",
	  "Allocations sampled." },
	{ TOTAL(OUTLINE_SAMPLES, COUNT), "sampling", "outline-samples",
	  "Out-of-line allocations sampled." },
	{ TOTAL(OVERHEAD_NS, NS), "sampling", "overhead",
	  "Time that the library spent in allocation samples." },
	{ TOTAL(ALLOC_WIDENED, COUNT), "sampling", "widened",
	  "Samples drawn at a distance that the budget had widened." },
	{ TOTAL(ALLOC_CUT, COUNT), "sampling", "stacks-cut",
	  "Samples whose stack is cut." },
	{ TOTAL(ALLOC_OVERFLOWS, COUNT), "sampling", "overflows",
	  "Samples that found no room for their stack or site." },
	{ TOTAL(ALLOC_UNTRACKED_BYTES, BYTES), "sampling", "untracked",
	  "Allocations past max-live, which the live profile lacks." },
	{ TOTAL(ALLOC_CALLBACKS_LOST, COUNT), "sampling", "callbacks-lost",
	  "Callbacks skipped because too many threads were sampling." },
	{ LEVEL(PROFILE_LIVE_BYTES, BYTES), "profile", "live",
	  "What the heap profile estimates to be live." },
	{ LEVEL(PROFILE_PEAK_BYTES, BYTES), "profile", "peak",
	  "The most that the heap profile has estimated to be live." },
	{ LEVEL(PROFILE_PEAK_NS, NS), "profile", "peak-time",
	  "How long after the start the heap profile had its peak." },
	{ TOTAL(STRINGS_LOST, COUNT), "strings", "lost",
	  "Names of types and functions that found string-space full." },
	{ TOTAL(CENSUSES, COUNT), "census", "taken", "Page censuses taken." },
	{ TOTAL(CENSUS_PAGES_LOST, COUNT), "census", "pages-lost",
	  "Pages left out of censuses, for lack of space or as invalid." },
	{ TOTAL(CENSUS_ERRORS, COUNT), "census", "errors",
	  "Censuses that could not be written to a file." },
};

const struct htally_figure *
htally_figure_after(const struct htally_figure *previous)
{
	const struct htally_figure *figure = previous ? previous + 1 : figures;

	return figure < figures + ARRAY_SIZE(figures) ? figure : NULL;
}

const struct htally_figure *
htally_head_after(const struct htally_figure *previous)
{
	const struct htally_figure *figure = previous ? previous + 1 : heads;

	return figure < heads + ARRAY_SIZE(heads) ? figure : NULL;
}

bool htally_figure_in_use(const struct htally_figure *figure,
			  const struct htally_snapshot *snap)
{
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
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

	while (figure && !htally_figure_in_use(figure, snap))
		figure = htally_figure_after(figure);
	return figure;
}

const char *htally_unit_suffix(enum htally_unit unit)
{
	static const char *const suffixes[] = {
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
	static const char *const kinds[HTALLY_ROW_KINDS] = {
		[HTALLY_ROW_MAPPED] = "mapped",
		[HTALLY_ROW_SOURCE] = "source",
		[HTALLY_ROW_PURPOSE] = "purpose",
		[HTALLY_ROW_GAUGE] = "gauge",
	};

	return kinds[kind];
}

void htally_text_snake(struct htally_text *out, const char *words)
{
	for (; *words; words++)
		htally_text_char(out, *words == '-' ? '_' : *words);
}

struct htally_figure_word htally_figure_word(const struct htally_figure *figure,
					     bool with_group)
{
	struct htally_figure_word word;
	struct htally_text out;

	htally_text_to_buffer(&out, word.text, sizeof(word.text));
	if (with_group) {
		htally_text_str(&out, figure->group);
		htally_text_char(&out, '_');
	}
	htally_text_snake(&out, figure->key);
	htally_text_snake(&out, htally_unit_suffix(figure->unit));
	htally_text_finish(&out);
	return word;
}

void htally_text_product(struct htally_text *out, __int128 units,
			 uint64_t unit_bytes)
{
	unsigned __int128 rest =
		(unsigned __int128)(units < 0 ? -units : units) * unit_bytes;
	char digits[39];
	size_t start = sizeof(digits);

	if (units < 0)
		htally_text_char(out, '-');
	do
		digits[--start] = (char)('0' + rest % 10);
	while (rest /= 10);
	htally_text_bytes(out, digits + start, sizeof(digits) - start);
}
