/* SPDX-License-Identifier: MIT */
/*
 * Reading DWARF's numbers from a span that may be corrupt. Reading past the end
 * gives 0 and leaves the reader bad and empty, so callers check once, later.
 */
#ifndef HTALLY_LIB_UNWIND_BYTES_H
#define HTALLY_LIB_UNWIND_BYTES_H

#include "lib/unwind/image.h"

struct htally_bytes {
	uintptr_t at;
	uintptr_t end;
	bool bad;
};

static inline uint64_t htally_bytes_fail(struct htally_bytes *in)
{
	in->at = in->end;
	in->bad = true;
	return 0;
}

/* The rest of @span, from @at on. */
static inline struct htally_bytes htally_bytes_in(struct htally_span span,
						  uintptr_t at)
{
	struct htally_bytes in = { at, span.high, false };

	if (!htally_span_holds(span, at, 0))
		htally_bytes_fail(&in);
	return in;
}

static inline bool htally_bytes_left(const struct htally_bytes *in)
{
	return in->at < in->end;
}

/* Splits the next @size bytes off. */
static inline struct htally_bytes htally_bytes_take(struct htally_bytes *in,
						    uint64_t size)
{
	const uintptr_t start = in->at;

	if (in->bad || size > in->end - start) {
		htally_bytes_fail(in);
		return *in;
	}
	in->at += size;
	return (struct htally_bytes){ start, in->at, false };
}

/* @size is 1, 2, 4 or 8. Little-endian. */
static inline uint64_t htally_bytes_unsigned(struct htally_bytes *in,
					     uint32_t size)
{
	const uint8_t *bytes = (const uint8_t *)in->at;
	uint64_t value = 0;

	if (size > in->end - in->at)
		return htally_bytes_fail(in);
	in->at += size;
	for (uint32_t i = 0; i < size; i++)
		value |= (uint64_t)bytes[i] << 8 * i;
	return value;
}

static inline uint8_t htally_bytes_u8(struct htally_bytes *in)
{
	return htally_bytes_unsigned(in, 1);
}

/* Signed values are kept in two's complement, so that overflow is defined. */
static inline uint64_t htally_sign_extend(uint64_t value, uint32_t bits)
{
	const uint64_t sign = UINT64_C(1) << (MIN_OF(bits, 64) - 1);

	return (value ^ sign) - sign;
}

static inline uint64_t htally_bytes_signed(struct htally_bytes *in,
					   uint32_t size)
{
	return htally_sign_extend(htally_bytes_unsigned(in, size), 8 * size);
}

static inline uint64_t htally_bytes_leb(struct htally_bytes *in, bool is_signed)
{
	uint64_t value = 0;

	for (uint32_t bits = 0; bits < 64; bits += 7) {
		const uint8_t byte = htally_bytes_u8(in);

		value |= (uint64_t)(byte & 0x7f) << bits;
		if (byte < 0x80)
			return is_signed ? htally_sign_extend(value, bits + 7) :
					   value;
	}
	return htally_bytes_fail(in);
}

static inline uint64_t htally_bytes_uleb(struct htally_bytes *in)
{
	return htally_bytes_leb(in, false);
}

static inline uint64_t htally_bytes_sleb(struct htally_bytes *in)
{
	return htally_bytes_leb(in, true);
}

/* A length, and that many bytes. */
static inline struct htally_bytes htally_bytes_block(struct htally_bytes *in)
{
	return htally_bytes_take(in, htally_bytes_uleb(in));
}

#endif
