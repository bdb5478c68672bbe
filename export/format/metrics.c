// SPDX-License-Identifier: MIT
/* What formats for other programs need of a figure, and the text format not. */
#include "export/format/figures.h"

const char *htally_figure_help(const struct htally_figure *figure)
{
	static const char *const helps[] = {
#define TOTAL(stat, unit, group, key, help) [HTALLY_STAT_##stat] = (help),
#define LEVEL TOTAL
#include "export/format/figures.def"
	};

	return helps[figure->stat];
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
