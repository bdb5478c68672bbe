/* SPDX-License-Identifier: MIT */
/*
 * Lines of text on a screen or in a stream. All text passes through here, so
 * no name can steer a terminal or spill out of its column.
 */
#ifndef HTALLY_TOOLS_TOP_PAGE_H
#define HTALLY_TOOLS_TOP_PAGE_H

#include "lib/compiler.h"

enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_GRAPH,
	STYLE_UP,
	STYLE_DOWN,
	STYLE_ALARM,
	STYLES
};

struct page {
	int width;
	int height;	 /* 0 for a stream, which has no end */
	int prose_width; /* where sentences wrap */
	int row;
	int column;
	bool unicode;
	bool selected; /* the line is under the cursor */
	/* Writes safe text at row and column. */
	void (*draw)(struct page *page, enum style style, const char *text);
	void *arg;
};

/* Whether the locale's text is UTF-8. */
bool page_locale_is_unicode(void);
/* The columns that @text takes once it is made safe. */
int page_measure(const struct page *page, const char *text);
/*
 * The bytes of @text that make a line of at most @width columns, but at least
 * one character. It ends with a word if it can, and keeps a size with its unit.
 */
size_t page_line_length(const struct page *page, const char *text, int width);

/*
 * Adds a cell of @width columns: to the left if positive, to the right if
 * negative, as wide as the text if 0. What doesn't fit ends in an ellipsis.
 */
void page_put(struct page *page, enum style style, int width, const char *fmt,
	      ...) __printf(4, 5);
/* Adds a gap and the text if there is room for all of it. */
void page_offer(struct page *page, enum style style, const char *fmt, ...)
	__printf(3, 4);
/* Fills the rest of the line with @style, and starts the next. */
void page_end_line(struct page *page, enum style style);

static inline int page_room(const struct page *page)
{
	return page->width - page->column;
}

#endif
