// SPDX-License-Identifier: MIT
#include "lib/text.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/file.h"

/* Every host links this. Inlining within it would treble its size. */

void htally_text_to_buffer(struct htally_text *text, char *buf, size_t size)
{
	/* The last byte is for the terminator. */
	htally_text_to_fd(text, -1, size ? buf : NULL, size ? size - 1 : 0);
}

void htally_text_to_fd(struct htally_text *text, int fd, char *buf, size_t size)
{
	*text = (struct htally_text){ .size = size, .fd = fd };
	text->buf = buf;
}

static void drain(struct htally_text *text)
{
	if (!text->error)
		text->error = htally_write_all(text->fd, text->buf, text->used);
	text->used = 0;
}

int htally_text_finish(struct htally_text *text)
{
	if (text->fd >= 0)
		drain(text);
	else if (text->buf)
		text->buf[text->used] = '\0';
	return text->error;
}

__noinline void htally_text_bytes(struct htally_text *text, const void *data,
				  size_t len)
{
	const char *next = data;

	text->total += len;
	while (len) {
		const size_t part = MIN_OF(len, text->size - text->used);

		if (part)
			memcpy(text->buf + text->used, next, part);
		text->used += part;
		next += part;
		len -= part;
		if (text->fd < 0)
			return;
		if (len)
			drain(text);
	}
}

void htally_text_str(struct htally_text *text, const char *str)
{
	htally_text_bytes(text, str, strlen(str));
}

__noinline void htally_text_char(struct htally_text *text, char c)
{
	htally_text_bytes(text, &c, 1);
}

__noinline void htally_text_pad(struct htally_text *text, size_t since,
				size_t width)
{
	while (text->total - since < width)
		htally_text_char(text, ' ');
}

static uint64_t magnitude(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

__noinline size_t htally_u64_width(uint64_t value)
{
	size_t width = 1;

	while (value /= 10)
		width++;
	return width;
}

size_t htally_i64_width(int64_t value)
{
	return (value < 0) + htally_u64_width(magnitude(value));
}

static __noinline void put_digits(struct htally_text *text, uint64_t value,
				  size_t count)
{
	char digits[20];

	for (size_t i = count; i--; value /= 10)
		digits[i] = (char)('0' + value % 10);
	htally_text_bytes(text, digits, count);
}

static void align_right(struct htally_text *text, size_t len, size_t width)
{
	if (len < width)
		htally_text_pad(text, text->total, width - len);
}

__noinline void htally_text_u64(struct htally_text *text, uint64_t value,
				size_t width)
{
	const size_t len = htally_u64_width(value);

	align_right(text, len, width);
	put_digits(text, value, len);
}

void htally_text_i64(struct htally_text *text, int64_t value, size_t width)
{
	align_right(text, htally_i64_width(value), width);
	if (value < 0)
		htally_text_char(text, '-');
	htally_text_u64(text, magnitude(value), 0);
}

void htally_text_seconds(struct htally_text *text, uint64_t ns)
{
	htally_text_u64(text, ns / NS_PER_S, 0);
	htally_text_char(text, '.');
	put_digits(text, ns % NS_PER_S, 9);
}

size_t htally_utf8_decode(const char *str, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)str;
	size_t len = 0;

	*code = bytes[0];
	while (len < 5 && bytes[0] & 0x80 >> len)
		len++;
	if (len < 2 || len > 4)
		return !len;
	*code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[len] || *code > 0x10ffff ||
	    (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}
