// SPDX-License-Identifier: MIT
/* The findings of `heaptally explain`. Each row is one line of their text. */
#include <string.h>

#include "lib/clock.h"
#include "tools/top/panels.h"
#include "tools/util/human.h"

#define KIND_WIDTH 9
/* A page that is narrower has no room for the kinds. */
#define KIND_PAGE_MIN 30
#define NEXT "Next: "

struct text_line {
	const struct finding *finding;
	const char *text;
	size_t len;
};

static int kind_width(const struct page *page)
{
	return page->prose_width < KIND_PAGE_MIN ? 0 : KIND_WIDTH;
}

/* A screen's overview has the first, and any other that names a cause. */
static size_t findings_shown(const struct page *page, const struct view *view)
{
	const struct findings *findings = &view->watch->findings;
	size_t count = 1;

	if (!page->height || view->tab != TAB_ALL || !findings->count)
		return findings->count;
	while (count < findings->count &&
	       findings->items[count].rank <= RANK_CAUSE)
		count++;
	return count;
}

/* A command starts a line, and in a stream stays whole, so it can be copied. */
static size_t line_length(const struct page *page, const char *text)
{
	const char *command = strstr(text, " " NEXT);
	const int width = strncmp(text, NEXT, strlen(NEXT)) ?
				  page->prose_width :
				  page->width;
	const size_t len =
		page_line_length(page, text, width - kind_width(page));

	return command && command > text ?
		       MIN_OF(len, (size_t)(command - text)) :
		       len;
}

/* @line starts zeroed. Returns false after the last. */
static bool next_line(const struct page *page, const struct view *view,
		      struct text_line *line)
{
	const struct finding *items = view->watch->findings.items;
	const size_t next =
		line->finding ? (size_t)(line->finding - items) + 1 : 0;

	if (line->finding) {
		line->text += line->len;
		line->text += *line->text == ' ';
	}
	if (!line->finding || !*line->text) {
		if (next >= findings_shown(page, view))
			return false;
		line->finding = &items[next];
		line->text = line->finding->text;
	}
	line->len = line_length(page, line->text);
	return true;
}

static size_t count_lines(const struct page *page, const struct view *view)
{
	struct text_line line = { 0 };
	size_t count = 0;

	while (next_line(page, view, &line))
		count++;
	return count;
}

static void draw_heading(struct page *page, const struct view *view)
{
	const struct watch *watch = view->watch;
	const uint64_t age =
		htally_system_ns(CLOCK_MONOTONIC) - watch->findings_made_ns;

	page_put(page, STYLE_HEADING, 0, "FINDINGS");
	if (watch->findings_reading != watch->readings)
		page_offer(page, STYLE_HEADING, "as of %s ago",
			   human_time(age).text);
	if (page->height && view->tab == TAB_ALL)
		page_offer(page, STYLE_HEADING, "press 5 for all");
	page_end_line(page, STYLE_HEADING);
}

/* With @runs_on, it takes what follows too, and so ends in an ellipsis. */
static void draw_line(struct page *page, const struct text_line *line,
		      bool runs_on)
{
	const struct finding *finding = line->finding;

	if (kind_width(page))
		page_put(page,
			 finding->rank == RANK_ALARM ? STYLE_UP : STYLE_STRONG,
			 KIND_WIDTH, "%s",
			 line->text == finding->text ? finding->kind : "");
	page_put(page, STYLE_PLAIN, 0, "%.*s",
		 (int)(runs_on ? strlen(line->text) : line->len), line->text);
	page_end_line(page, STYLE_PLAIN);
}

static void draw_lines(struct page *page, const struct view *view, size_t first,
		       size_t count, long cursor)
{
	struct text_line line = { 0 };

	draw_heading(page, view);
	for (size_t i = 0; i < first + count && next_line(page, view, &line);
	     i++) {
		if (i < first)
			continue;
		page->selected = (long)i == cursor;
		draw_line(page, &line, view->tab == TAB_ALL && i + 1 == count);
	}
}

static const char *no_findings(const struct watch *watch)
{
	(void)watch;
	return "No findings: the host has counted nothing yet.";
}

const struct panel findings_panel = {
	.count = count_lines,
	.absence = no_findings,
	.draw = draw_lines,
};
