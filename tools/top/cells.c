// SPDX-License-Identifier: MIT
#include "tools/top/cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "tools/util/human.h"

void put_title(struct page *page, int width, const char *title, bool sorted,
	       bool rising)
{
	static const char *const arrows[2][2] = { { "v", "^" }, { "▾", "▴" } };
	const char *arrow = sorted ? arrows[page->unicode][rising] : "";

	page_put(page, STYLE_HEADING, width, "%s%s%s", width < 0 ? arrow : "",
		 title, width < 0 ? "" : arrow);
}

/* A gauge's unit is unknown. */
static struct human plain_number(double value, bool sign)
{
	const char *plus = sign && value > 0 ? "+" : "";
	const char *prefix = "MGTPE";
	struct human out;

	if (fabs(value) < 1e7) {
		snprintf(out.text, sizeof(out.text), "%s%.0f", plus, value);
		return out;
	}
	for (value /= 1e6; fabs(value) >= 999.95 && prefix[1]; prefix++)
		value /= 1e3;
	snprintf(out.text, sizeof(out.text), "%s%.1f%c", plus, value, *prefix);
	return out;
}

void put_amount(struct page *page, enum style style, double value, bool bytes,
		bool sign)
{
	struct human text = { "-" };

	if (fabs(value) < 0.5)
		value = 0;
	if (isnan(value) || !value)
		style = STYLE_FAINT;
	else if (sign && style == STYLE_PLAIN)
		style = value > 0 ? STYLE_UP : STYLE_DOWN;
	if (!isnan(value) && !bytes)
		text = plain_number(value, sign);
	else if (!isnan(value))
		text = sign ? human_change(value) : human_size(value);
	page_put(page, style, -AMOUNT_WIDTH, "%s", text.text);
}

void put_percent(struct page *page, int64_t percent)
{
	if (percent < -999 || percent > 9999)
		page_put(page, STYLE_FAINT, -PERCENT_WIDTH, "-");
	else
		page_put(page, STYLE_PLAIN, -PERCENT_WIDTH, "%" PRId64,
			 percent);
}
