// SPDX-License-Identifier: MIT
#include "tools/pack/bytes.h"

#include <string.h>

#include "tools/util/cli.h"

void bytes_put(struct bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return;
	if (size > bytes->room - bytes->size) {
		bytes->room = 2 * (bytes->size + size);
		bytes->data = cli_resize(bytes->data, bytes->room, 1);
	}
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

void bytes_put_number(struct bytes *bytes, uint64_t number)
{
	uint8_t digits[10];
	size_t count = 0;

	for (; number > 0x7f; number >>= 7)
		digits[count++] = (uint8_t)(number | 0x80);
	digits[count++] = (uint8_t)number;
	bytes_put(bytes, digits, count);
}

const char *cursor_take(struct cursor *cursor, uint64_t size)
{
	const char *start = cursor->at;

	cursor->bad |= size > cursor->left;
	if (cursor->bad)
		return NULL;
	cursor->at += size;
	cursor->left -= size;
	return start;
}

uint64_t cursor_number(struct cursor *cursor, uint64_t max)
{
	uint64_t number = 0;

	for (uint32_t shift = 0;; shift += 7) {
		const uint8_t *digit = (const void *)cursor_take(cursor, 1);

		if (!digit || (shift == 63 && *digit > 1))
			break;
		number |= (uint64_t)(*digit & 0x7f) << shift;
		if (number > max)
			break;
		if (*digit < 0x80)
			return number;
	}
	cursor->bad = true;
	return 0;
}
