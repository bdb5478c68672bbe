/* SPDX-License-Identifier: MIT */
/* The cells that top's tables share. */
#ifndef HTALLY_TOOLS_TOP_CELLS_H
#define HTALLY_TOOLS_TOP_CELLS_H

#include "tools/top/page.h"

/* "-1023 KiB", and the gap before it. */
#define AMOUNT_WIDTH 10
#define PERCENT_WIDTH 5
#define GAP 2

/* @width is as for page_put(). */
void put_title(struct page *page, int width, const char *title, bool sorted,
	       bool rising);
/* With @sign, a value that is plain has the colour of its direction. */
void put_amount(struct page *page, enum style style, double value, bool bytes,
		bool sign);
void put_percent(struct page *page, int64_t percent);

#endif
