// SPDX-License-Identifier: MIT
#include "export/format/escape.h"

static bool is_octal(char c)
{
	return c >= '0' && c <= '7';
}

static bool is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code <= 0x9f);
}

/* As htally_utf8_decode(), but also 0 for what would read as an escape. */
static size_t decode(const char *str, uint32_t *code)
{
	const size_t len = htally_utf8_decode(str, code);

	if (*str == '\\' && is_octal(str[1]) && is_octal(str[2]) &&
	    is_octal(str[3]))
		return 0;
	return len;
}

/* Returns the bytes used up: one. */
static size_t put_octal(struct htally_text *out, const char *backslash, char c)
{
	htally_text_str(out, backslash);
	for (int shift = 6; shift >= 0; shift -= 3)
		htally_text_char(out, (char)('0' + ((uint8_t)c >> shift & 7)));
	return 1;
}

/* Writes the escape that JSON and Prometheus share, if @code has one. */
static bool put_short_escape(struct htally_text *out, uint32_t code)
{
	if (code != '"' && code != '\\' && code != '\n')
		return false;
	htally_text_char(out, '\\');
	htally_text_char(out, code == '\n' ? 'n' : (char)code);
	return true;
}

static void put_json_char(struct htally_text *out, const char *str, size_t len,
			  uint32_t code)
{
	if (put_short_escape(out, code))
		return;
	/* The last two end a line in JavaScript. */
	if (!is_control(code) && code != '<' && code != '>' && code != '&' &&
	    code != 0x2028 && code != 0x2029) {
		htally_text_bytes(out, str, len);
		return;
	}
	htally_text_str(out, "\\u");
	for (int shift = 12; shift >= 0; shift -= 4)
		htally_text_char(out, "0123456789abcdef"[code >> shift & 15]);
}

void htally_json_string(struct htally_text *out, const char *str)
{
	htally_text_char(out, '"');
	while (*str) {
		uint32_t code;
		size_t len = decode(str, &code);

		if (len)
			put_json_char(out, str, len, code);
		else
			len = put_octal(out, "\\\\", *str);
		str += len;
	}
	htally_text_char(out, '"');
}

void htally_escape_label(struct htally_text *out, const char *str)
{
	htally_text_char(out, '"');
	while (*str) {
		uint32_t code;
		size_t len = decode(str, &code);

		if (!len || (is_control(code) && code != '\n'))
			len = put_octal(out, "\\\\", *str);
		else if (!put_short_escape(out, code))
			htally_text_bytes(out, str, len);
		str += len;
	}
	htally_text_char(out, '"');
}

void htally_escape_plain(struct htally_text *out, const char *str)
{
	while (*str) {
		uint32_t code;
		size_t len = decode(str, &code);

		if (!len || is_control(code))
			len = put_octal(out, "\\", *str);
		else
			htally_text_bytes(out, str, len);
		str += len;
	}
}
