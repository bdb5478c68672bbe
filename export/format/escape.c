// SPDX-License-Identifier: MIT
#include "export/format/escape.h"

#include <string.h>

/* Kinds of character that some syntax can't hold as they are. */
enum kind {
	INVALID = 1 << 0, /* not UTF-8 */
	CONTROL = 1 << 1,
	NEWLINE = 1 << 2,
	SPACE = 1 << 3,
	/*
	 * A space before a final number: flamegraph.pl takes it for a weight.
	 */
	WEIGHT = 1 << 4,
	BACKSLASH = 1 << 5,
	/* A backslash before three octal digits, which reads as an escape. */
	LOOKALIKE = 1 << 6,
	QUOTE = 1 << 7,
	SEMICOLON = 1 << 8,
	MARKUP = 1 << 9,
	SEPARATOR = 1 << 10, /* ends a line in JavaScript */
	DIRECTION = 1 << 11, /* overrides the direction of writing */
};

#define UNPRINTABLE (INVALID | CONTROL | NEWLINE)

/* Each field is a set of kinds. The first that has a character decides. */
static const struct rules {
	uint16_t octal;	    /* \ooo; between quotes, \\ooo */
	uint16_t backslash; /* \n, \" or \\; only a quoted syntax has any */
	uint16_t unicode;   /* \uXXXX */
} rules_of[] = {
	[HTALLY_AS_PLAIN] = { .octal = UNPRINTABLE | LOOKALIKE },
	[HTALLY_AS_FIELD] = { .octal = UNPRINTABLE | SPACE | BACKSLASH },
	[HTALLY_AS_FRAME] = { .octal = UNPRINTABLE | LOOKALIKE | SEMICOLON |
				       WEIGHT },
	[HTALLY_AS_TERMINAL] = { .octal = UNPRINTABLE | SEPARATOR | DIRECTION },
	[HTALLY_AS_CELL] = { .octal = UNPRINTABLE | SEPARATOR | DIRECTION |
				      SPACE },
	[HTALLY_AS_LABEL] = { .octal = INVALID | CONTROL | LOOKALIKE,
			      .backslash = NEWLINE | QUOTE | BACKSLASH },
	[HTALLY_AS_JSON] = { .octal = INVALID | LOOKALIKE,
			     .backslash = NEWLINE | QUOTE | BACKSLASH,
			     .unicode = CONTROL | MARKUP | SEPARATOR },
};

static bool is_octal(char c)
{
	return c >= '0' && c <= '7';
}

static uint32_t kinds_of_code(uint32_t code)
{
	if (code < ' ' || (code >= 0x7f && code <= 0x9f))
		return CONTROL;
	if (code == 0x2028 || code == 0x2029)
		return SEPARATOR;
	if ((code >= 0x202a && code <= 0x202e) ||
	    (code >= 0x2066 && code <= 0x2069))
		return DIRECTION;
	return 0;
}

static uint32_t kinds_of(const char *str, size_t *len, uint32_t *code)
{
	*len = htally_utf8_decode(str, code);
	switch (*str) {
	case '\n':
		return NEWLINE;
	case ' ':
		return str[1 + strspn(str + 1, "0123456789.")] ? SPACE :
								 SPACE | WEIGHT;
	case '\\':
		return is_octal(str[1]) && is_octal(str[2]) &&
				       is_octal(str[3]) ?
			       BACKSLASH | LOOKALIKE :
			       BACKSLASH;
	case '"':
		return QUOTE;
	case ';':
		return SEMICOLON;
	case '<':
	case '>':
	case '&':
		return MARKUP;
	default:
		return *len ? kinds_of_code(*code) : INVALID;
	}
}

size_t htally_escape_keeps(const char *str, enum htally_syntax syntax,
			   uint32_t *code)
{
	const struct rules *rules = &rules_of[syntax];
	size_t len;
	const uint32_t kinds = kinds_of(str, &len, code);

	return kinds & (rules->octal | rules->backslash | rules->unicode) ? 0 :
									    len;
}

void htally_escape_byte(char octal[HTALLY_ESCAPE_GROWTH], char byte)
{
	octal[0] = '\\';
	for (uint32_t i = 1; i < HTALLY_ESCAPE_GROWTH; i++)
		octal[i] = (char)('0' + ((uint8_t)byte >> (9 - 3 * i) & 7));
}

/* Writes the first character of @str, and returns the bytes that it used up. */
static size_t put_first(struct htally_text *out, const char *str,
			const struct rules *rules)
{
	char octal[HTALLY_ESCAPE_GROWTH];
	uint32_t code;
	size_t len;
	const uint32_t kinds = kinds_of(str, &len, &code);

	if (kinds & rules->octal) {
		if (rules->backslash)
			htally_text_char(out, '\\');
		htally_escape_byte(octal, *str);
		htally_text_bytes(out, octal, sizeof(octal));
		return 1;
	}
	if (kinds & rules->backslash) {
		htally_text_char(out, '\\');
		htally_text_char(out, kinds & NEWLINE ? 'n' : *str);
	} else if (kinds & rules->unicode) {
		htally_text_str(out, "\\u");
		for (int32_t shift = 12; shift >= 0; shift -= 4)
			htally_text_char(
				out, "0123456789abcdef"[code >> shift & 15]);
	} else {
		htally_text_bytes(out, str, len);
	}
	return len;
}

void htally_escape(struct htally_text *out, const char *str,
		   enum htally_syntax syntax)
{
	const struct rules *rules = &rules_of[syntax];

	if (rules->backslash)
		htally_text_char(out, '"');
	while (*str)
		str += put_first(out, str, rules);
	if (rules->backslash)
		htally_text_char(out, '"');
}

size_t htally_escape_to(char *buf, size_t size, const char *str,
			enum htally_syntax syntax)
{
	struct htally_text out;

	htally_text_to_buffer(&out, buf, size);
	htally_escape(&out, str, syntax);
	htally_text_finish(&out);
	return out.total;
}
