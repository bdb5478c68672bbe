/* SPDX-License-Identifier: MIT */
/*
 * An output buffer that needs no malloc, locale or lock. Without a descriptor
 * it keeps what fits and counts the rest, as snprintf() does; with one it
 * drains there, and the first error sticks.
 */
#ifndef HTALLY_LIB_TEXT_H
#define HTALLY_LIB_TEXT_H

#include <string.h>

#include "lib/compiler.h"

struct htally_text {
	char *buf;
	size_t size;
	size_t used;
	size_t total; /* all bytes given, kept or not */
	int fd;	      /* or -1 */
	int error;
};

void htally_text_to_buffer(struct htally_text *text, char *buf, size_t size);
void htally_text_to_fd(struct htally_text *text, int fd, char *buf,
		       size_t size);
/* Terminates the buffer or drains it. Returns 0 or -errno. */
int htally_text_finish(struct htally_text *text);

void htally_text_bytes(struct htally_text *text, const void *data, size_t len);
void htally_text_str(struct htally_text *text, const char *str);
void htally_text_char(struct htally_text *text, char c);
/* Adds spaces until @width bytes have followed total @since. */
void htally_text_pad(struct htally_text *text, size_t since, size_t width);

/* Decimal, right-aligned in @width, which may be 0. */
void htally_text_u64(struct htally_text *text, uint64_t value, size_t width);
void htally_text_i64(struct htally_text *text, int64_t value, size_t width);
size_t htally_u64_width(uint64_t value);
size_t htally_i64_width(int64_t value);
/* As seconds with nine decimals. */
void htally_text_seconds(struct htally_text *text, uint64_t ns);

/* The length of the character at @str, or 0 if that is not valid UTF-8. */
size_t htally_utf8_decode(const char *str, uint32_t *code);

/* How much of @text fits in @room bytes, if cut between UTF-8 characters. */
static inline size_t htally_text_fitting(const char *text, size_t room)
{
	size_t length = strnlen(text, room);

	while (length > room - 3 && ((uint8_t)text[length] & 0xc0) == 0x80)
		length--;
	return length;
}

#endif
