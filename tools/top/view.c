// SPDX-License-Identifier: MIT
#include "tools/top/view.h"

#include <string.h>

#include "tools/top/panels.h"

/* A blank line and a heading. */
#define PANEL_TOP 2

/* The most rows that the overview gives a panel, in a stream. */
static const size_t stream_rows[TABS] = {
	[TAB_PURPOSES] = SIZE_MAX,
	[TAB_COLLECTIONS] = 5,
	[TAB_STACKS] = 10,
	[TAB_FINDINGS] = SIZE_MAX,
};
/* Its share of a screen that is too short for all. */
static const int weights[TABS] = {
	[TAB_PURPOSES] = 4,
	[TAB_COLLECTIONS] = 1,
	[TAB_STACKS] = 2,
	[TAB_FINDINGS] = 3,
};

static int rows_left(const struct page *page)
{
	return page->height - 1 - page->row;
}

/* Returns how many lines the panel's note takes, and draws them if @draw. */
static int wrap_note(struct page *page, const struct view *view, enum tab tab,
		     bool draw)
{
	const char *text =
		panels[tab]->note ? panels[tab]->note(view->watch) : "";
	int lines = 0;

	/* In a stream a table ends at a blank line, so the note is no row. */
	if (draw && *text && !page->height)
		page_end_line(page, STYLE_PLAIN);
	for (; *text; lines++) {
		const size_t len =
			page_line_length(page, text, page->prose_width);

		if (draw) {
			page_put(page, STYLE_FAINT, 0, "%.*s", (int)len, text);
			page_end_line(page, STYLE_PLAIN);
		}
		text += len + (text[len] == ' ');
	}
	return lines;
}

/* Deals the lines out in rounds. A panel's first row costs its @extras too. */
static void share_out(size_t *rows, const size_t *counts, const int *extras,
		      int room)
{
	for (bool dealt = true; dealt;) {
		dealt = false;
		for (enum tab tab = TAB_PURPOSES; tab < TABS; tab++) {
			for (int i = 0; i < weights[tab]; i++) {
				const int cost =
					rows[tab] ? 1 : 1 + extras[tab];

				if (rows[tab] == counts[tab] || cost > room)
					break;
				rows[tab]++;
				room -= cost;
				dealt = true;
			}
		}
	}
}

static void draw_absence(struct page *page, const struct view *view,
			 enum tab tab)
{
	page_end_line(page, STYLE_PLAIN);
	page_put(page, STYLE_FAINT, 0, "%s", panels[tab]->absence(view->watch));
	page_end_line(page, STYLE_PLAIN);
}

static void draw_overview(struct page *page, const struct view *view)
{
	size_t counts[TABS] = { 0 }, rows[TABS] = { 0 };
	int extras[TABS] = { 0 };

	for (enum tab tab = TAB_PURPOSES; tab < TABS; tab++) {
		counts[tab] = panels[tab]->count(page, view);
		extras[tab] = PANEL_TOP + wrap_note(page, view, tab, false);
		if (!page->height)
			rows[tab] = MIN_OF(counts[tab], stream_rows[tab]);
	}
	if (!counts[TAB_PURPOSES])
		draw_absence(page, view, TAB_PURPOSES);
	if (page->height)
		share_out(rows, counts, extras, rows_left(page));
	for (enum tab tab = TAB_PURPOSES; tab < TABS; tab++) {
		/* Of the other tables, everyone expects only the top. */
		const bool cut = tab == TAB_PURPOSES && rows[tab] > 1 &&
				 rows[tab] < counts[tab];

		if (!rows[tab])
			continue;
		page_end_line(page, STYLE_PLAIN);
		panels[tab]->draw(page, view, 0, rows[tab] - cut, -1);
		wrap_note(page, view, tab, true);
		if (!cut)
			continue;
		page_put(page, STYLE_FAINT, 0, "and %zu more: press 2",
			 counts[tab] - rows[tab] + 1);
		page_end_line(page, STYLE_PLAIN);
	}
}

static long clamp(long value, long low, long high)
{
	return MAX_OF(MIN_OF(value, high), low);
}

/* A path that doesn't fit loses its folders, from the left. */
static void put_place(struct page *page, const struct symbol *frame)
{
	const int room = page_room(page) - (int)sizeof("  :99999");
	const char *file = frame->file, *slash;

	while (page_measure(page, file) > room && (slash = strchr(file, '/')))
		file = slash + 1;
	page_put(page, STYLE_FAINT, 0, "  %s:%u", file, frame->line);
}

static void draw_frames(struct page *page, struct view *view)
{
	const struct stack *stack = &view->watch->stacks.items[view->cursor];

	panels[TAB_STACKS]->draw(page, view, (size_t)view->cursor, 1, -1);
	if (stack->made_up)
		page_put(
			page, STYLE_FAINT, 0,
			"The counters have these bytes, but no sampled stack stands for them.");
	else if (stack->depth == view->watch->stacks.depth)
		page_put(page, STYLE_FAINT, 0,
			 "Stacks that start alike are added up.%s",
			 stack->depth < STACK_DEPTH_MAX ?
				 " Press + for more frames." :
				 "");
	page_end_line(page, STYLE_PLAIN);
	if (stack->made_up)
		return;
	view->frames_first = clamp(view->frames_first, 0,
				   (long)stack->depth - rows_left(page));
	for (size_t i = (size_t)view->frames_first;
	     i < stack->depth && rows_left(page) > 0; i++) {
		const struct symbol *frame = stack->frames[i];

		page_put(page, STYLE_FAINT, -6, "#%zu", i);
		page_put(page, STYLE_PLAIN, 0, "  %s", frame->name);
		if (frame->inlined)
			page_put(page, STYLE_FAINT, 0, " (inlined)");
		if (frame->line)
			put_place(page, frame);
		page_end_line(page, STYLE_PLAIN);
	}
}

static void draw_tab(struct page *page, struct view *view)
{
	const long count = (long)panels[view->tab]->count(page, view);
	const long room = rows_left(page) - PANEL_TOP;
	const int note = wrap_note(page, view, view->tab, false);
	/* On a short screen, the rows matter more. */
	const bool noted = room >= 2L * note;
	const long rows = clamp(room - (noted ? note : 0), 0, count);

	view->cursor = clamp(view->cursor, 0, count - 1);
	view->first = clamp(view->first, view->cursor - rows + 1, view->cursor);
	view->first = clamp(view->first, 0, count - rows);
	view->frames_open &= count && view->tab == TAB_STACKS;
	if (!count) {
		draw_absence(page, view, view->tab);
		return;
	}
	page_end_line(page, STYLE_PLAIN);
	if (view->frames_open) {
		draw_frames(page, view);
		return;
	}
	panels[view->tab]->draw(page, view, (size_t)view->first, (size_t)rows,
				view->cursor);
	wrap_note(page, view, view->tab, noted);
}

void view_draw(struct page *page, struct view *view)
{
	header_draw(page, view);
	if (view->tab == TAB_ALL)
		draw_overview(page, view);
	else
		draw_tab(page, view);
}
