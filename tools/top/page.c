// SPDX-License-Identifier: MIT
#include "tools/top/page.h"

#include <ctype.h>
#include <langinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "export/format/escape.h"
#include "tools/util/cli.h"

#define TEXT_SIZE 4096

bool page_locale_is_unicode(void)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

struct glyph {
	char text[8];
	size_t taken; /* bytes of the source */
	int width;
};

/* What has no width of its own could alter its neighbours, so it is escaped. */
static struct glyph next_glyph(const struct page *page, const char *text)
{
	struct glyph glyph = { 0 };
	uint32_t code = 0;

	glyph.taken = htally_escape_keeps(text, HTALLY_AS_TERMINAL, &code);
	if (glyph.taken && (page->unicode || code < 0x80))
		glyph.width = wcwidth((wchar_t)code);
	if (glyph.width > 0) {
		memcpy(glyph.text, text, glyph.taken);
		return glyph;
	}
	htally_escape_byte(glyph.text, *text);
	glyph.taken = 1;
	glyph.width = HTALLY_ESCAPE_GROWTH;
	return glyph;
}

int page_measure(const struct page *page, const char *text)
{
	int width = 0;

	while (*text) {
		const struct glyph glyph = next_glyph(page, text);

		width += glyph.width;
		text += glyph.taken;
	}
	return width;
}

static bool starts_with_unit(const char *text)
{
	if (*text && text[1] == 'i')
		text += 2;
	return *text == 'B' && !isalpha((unsigned char)text[1]);
}

size_t page_line_length(const struct page *page, const char *text, int width)
{
	size_t len = 0, words = 0;

	while (text[len]) {
		const struct glyph glyph = next_glyph(page, text + len);

		if (text[len] == ' ' && !starts_with_unit(text + len + 1))
			words = len;
		width -= glyph.width;
		if (width < 0 && len)
			return words ? words : len;
		len += glyph.taken;
	}
	return len;
}

/* Copies what fits in @room columns, and returns how many it took. */
static int fit(const struct page *page, char *safe, const char *text, int room)
{
	const bool cut = page_measure(page, text) > room;
	int width = 0;

	*safe = '\0';
	while (*text) {
		const struct glyph glyph = next_glyph(page, text);

		if (width + glyph.width > room - cut)
			break;
		safe = stpcpy(safe, glyph.text);
		width += glyph.width;
		text += glyph.taken;
	}
	if (cut)
		stpcpy(safe, page->unicode ? "…" : "~");
	return width + cut;
}

static void put_text(struct page *page, enum style style, int width,
		     const char *text)
{
	const int room =
		width ? MIN_OF(abs(width), page_room(page)) : page_room(page);
	char safe[HTALLY_ESCAPE_GROWTH * TEXT_SIZE + 4], *cell;
	int used, gap;

	if (room <= 0 || (page->height && page->row >= page->height))
		return;
	used = fit(page, safe, text, room);
	gap = width ? room - used : 0;
	cell = cli_format("%*s%s%*s", width < 0 ? gap : 0, "", safe,
			  width > 0 ? gap : 0, "");
	page->draw(page, style, cell);
	page->column += used + gap;
	free(cell);
}

void page_put(struct page *page, enum style style, int width, const char *fmt,
	      ...)
{
	char text[TEXT_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	put_text(page, style, width, text);
}

void page_offer(struct page *page, enum style style, const char *fmt, ...)
{
	char text[TEXT_SIZE] = "  ";
	va_list args;

	va_start(args, fmt);
	vsnprintf(text + 2, sizeof(text) - 2, fmt, args);
	va_end(args);
	if (page_measure(page, text) <= page_room(page))
		put_text(page, style, 0, text);
}

void page_end_line(struct page *page, enum style style)
{
	if (page->height)
		put_text(page, style, page_room(page), "");
	page->row++;
	page->column = 0;
	page->selected = false;
}
