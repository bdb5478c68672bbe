// SPDX-License-Identifier: MIT
#include "export/format/protobuf.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "export/format/escape.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_LENGTH = 2
};

#define VARINT_MAX 10

void htally_pb_free(struct htally_pb *pb)
{
	free(pb->data);
	*pb = (struct htally_pb){ 0 };
}

void htally_pb_flush(struct htally_pb *pb, struct htally_text *out)
{
	if (!pb->error)
		htally_text_bytes(out, pb->data, pb->used);
	pb->used = 0;
}

/* Makes room for @len more bytes. */
static bool reserve(struct htally_pb *pb, size_t len)
{
	uint8_t *data = NULL;
	size_t size = 0;

	if (pb->error)
		return false;
	if (len <= pb->size - pb->used)
		return true;
	if (len < SIZE_MAX / 4 && pb->used < SIZE_MAX / 4) {
		size = MAX_OF(2 * (pb->used + len), (size_t)256);
		data = realloc(pb->data, size);
	}
	if (!data) {
		pb->error = -ENOMEM;
		return false;
	}
	pb->data = data;
	pb->size = size;
	return true;
}

static void append(struct htally_pb *pb, const void *data, size_t len)
{
	if (!len || !reserve(pb, len))
		return;
	memcpy(pb->data + pb->used, data, len);
	pb->used += len;
}

static size_t encode_varint(uint8_t bytes[VARINT_MAX], uint64_t value)
{
	size_t len = 0;

	for (; value > 0x7f; value >>= 7)
		bytes[len++] = (uint8_t)(value | 0x80);
	bytes[len++] = (uint8_t)value;
	return len;
}

void htally_pb_varint(struct htally_pb *pb, uint64_t value)
{
	uint8_t bytes[VARINT_MAX];

	append(pb, bytes, encode_varint(bytes, value));
}

static void put_tag(struct htally_pb *pb, uint32_t field, enum wire_type type)
{
	htally_pb_varint(pb, (uint64_t)field << 3 | type);
}

void htally_pb_uint(struct htally_pb *pb, uint32_t field, uint64_t value)
{
	put_tag(pb, field, WIRE_VARINT);
	htally_pb_varint(pb, value);
}

void htally_pb_int(struct htally_pb *pb, uint32_t field, int64_t value)
{
	htally_pb_uint(pb, field, (uint64_t)value);
}

void htally_pb_double(struct htally_pb *pb, uint32_t field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = htole64(bits);
	put_tag(pb, field, WIRE_FIXED64);
	append(pb, &bits, sizeof(bits));
}

size_t htally_pb_begin(struct htally_pb *pb, uint32_t field)
{
	put_tag(pb, field, WIRE_LENGTH);
	return pb->used;
}

/* The length goes before the body, which moves up to make room for it. */
void htally_pb_end(struct htally_pb *pb, size_t mark)
{
	const size_t body = pb->used - mark;
	uint8_t bytes[VARINT_MAX];
	const size_t len = encode_varint(bytes, body);

	if (!reserve(pb, len))
		return;
	memmove(pb->data + mark + len, pb->data + mark, body);
	memcpy(pb->data + mark, bytes, len);
	pb->used += len;
}

void htally_pb_text(struct htally_pb *pb, const char *str)
{
	const size_t most = HTALLY_ESCAPE_GROWTH * strlen(str) + 1;

	if (reserve(pb, most))
		pb->used += htally_escape_to((char *)pb->data + pb->used, most,
					     str, HTALLY_AS_PLAIN);
}

void htally_pb_string(struct htally_pb *pb, uint32_t field, const char *str)
{
	const size_t mark = htally_pb_begin(pb, field);

	htally_pb_text(pb, str);
	htally_pb_end(pb, mark);
}
