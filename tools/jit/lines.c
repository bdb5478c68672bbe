// SPDX-License-Identifier: MIT
#include "tools/jit/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool read_line(struct jit_lines *lines)
{
	size_t len = 0;
	int byte = EOF;

	while (lines->left) {
		lines->left--;
		/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
		byte = getc_unlocked(lines->file);
		if (byte == EOF || byte == '\n' || byte == '\r')
			break;
		if (len <= JIT_LINE_MAX)
			lines->buf[len++] = (char)(byte ? byte : '?');
	}
	if (byte != '\n' && byte != '\r' && !(len && lines->finished))
		return false;
	if (len > JIT_LINE_MAX) {
		memcpy(lines->buf + JIT_LINE_MAX, "...", sizeof("..."));
		return true;
	}
	while (len && strchr(BLANKS, lines->buf[len - 1]))
		len--;
	lines->buf[len] = '\0';
	return true;
}

/* Takes the blanks after it too. One that is too great reads as the greatest. */
static bool take_number(char **at, uint64_t *number)
{
	size_t blanks;

	if (!isxdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, at, 16);
	blanks = strspn(*at, BLANKS);
	*at += blanks;
	return blanks;
}

static bool parse(struct jit_lines *lines, char *at)
{
	uint64_t size;

	if (!take_number(&at, &lines->start) || !take_number(&at, &size) ||
	    size >= UINT64_MAX - lines->start)
		return false;
	lines->end = lines->start + size;
	lines->text = at;
	return true;
}

bool jit_lines_next(struct jit_lines *lines)
{
	while (read_line(lines)) {
		char *at = lines->buf;

		if (!strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			at += strlen(BYTE_ORDER_MARK);
		at += strspn(at, BLANKS);
		if (parse(lines, at))
			return true;
		lines->bad += *at != '\0';
	}
	return false;
}
