// SPDX-License-Identifier: MIT
/* The records of .eh_frame, and their index in .eh_frame_hdr. */
#include "lib/unwind/cfi.h"

enum {
	PE_ABSPTR = 0x00,
	PE_ULEB128 = 0x01,
	PE_UDATA2 = 0x02,
	PE_UDATA4 = 0x03,
	PE_UDATA8 = 0x04,
	PE_SLEB128 = 0x09,
	PE_SDATA2 = 0x0a,
	PE_SDATA4 = 0x0b,
	PE_SDATA8 = 0x0c,
	PE_FORMAT = 0x0f,
	PE_PCREL = 0x10,
	PE_DATAREL = 0x30,
};

struct index {
	uintptr_t frames;
	uint64_t count; /* 0 if it has no table that we can search */
	struct htally_bytes table;
	uint32_t width; /* of each half of an entry */
};

static uint64_t read_number(struct htally_bytes *in, uint8_t encoding)
{
	switch (encoding & PE_FORMAT) {
	case PE_ULEB128:
		return htally_bytes_uleb(in);
	case PE_SLEB128:
		return htally_bytes_sleb(in);
	case PE_UDATA2:
		return htally_bytes_unsigned(in, 2);
	case PE_SDATA2:
		return htally_bytes_signed(in, 2);
	case PE_UDATA4:
		return htally_bytes_unsigned(in, 4);
	case PE_SDATA4:
		return htally_bytes_signed(in, 4);
	case PE_ABSPTR:
	case PE_UDATA8:
	case PE_SDATA8:
		return htally_bytes_unsigned(in, 8);
	default:
		return htally_bytes_fail(in);
	}
}

uint64_t htally_cfi_pointer(struct htally_bytes *in, uint8_t encoding)
{
	const uintptr_t here = in->at;

	switch (encoding & ~PE_FORMAT) {
	case PE_ABSPTR:
		return read_number(in, encoding);
	case PE_PCREL:
		return here + read_number(in, encoding);
	default:
		return htally_bytes_fail(in);
	}
}

static struct index read_index(struct htally_span span)
{
	struct htally_bytes in = htally_bytes_in(span, span.low);
	const uint8_t version = htally_bytes_u8(&in);
	const uint8_t frames_encoding = htally_bytes_u8(&in);
	const uint8_t count_encoding = htally_bytes_u8(&in);
	const uint8_t table_encoding = htally_bytes_u8(&in);
	struct index index = { 0 };

	index.frames = htally_cfi_pointer(&in, frames_encoding);
	if (version != 1 || in.bad)
		return (struct index){ 0 };
	if (table_encoding == (PE_DATAREL | PE_SDATA4))
		index.width = 4;
	else if (table_encoding == (PE_DATAREL | PE_SDATA8))
		index.width = 8;
	else
		return index;
	index.count = htally_cfi_pointer(&in, count_encoding);
	index.count = MIN_OF(index.count, (in.end - in.at) / 2 / index.width);
	index.table = in;
	return index;
}

uintptr_t htally_cfi_frames(struct htally_span index)
{
	return read_index(index).frames;
}

/* Entries are pairs: a function, and its FDE. Both are from the index's start. */
static uint64_t table_word(const struct index *index, uint64_t nth)
{
	struct htally_bytes in = index->table;

	in.at += nth * index->width;
	return index->width == 4 ? htally_bytes_signed(&in, 4) :
				   htally_bytes_unsigned(&in, 8);
}

/* The FDE of the last function that starts at or before @address. */
static uintptr_t search(const struct index *index, uintptr_t base,
			uintptr_t address)
{
	uint64_t first = 0;

	for (uint64_t count = index->count; count > 1;) {
		const uint64_t half = count / 2;

		if (base + table_word(index, 2 * (first + half)) <= address)
			first += half;
		count -= half;
	}
	return base + table_word(index, 2 * first + 1);
}

/* What follows a record's length. The terminator is empty. */
static struct htally_bytes take_record(struct htally_bytes *in)
{
	uint64_t length = htally_bytes_unsigned(in, 4);

	if (length == UINT32_MAX)
		length = htally_bytes_unsigned(in, 8);
	return htally_bytes_take(in, length);
}

/* Each letter after the 'z' may have its share of @data. */
static bool read_augmentation(struct htally_bytes letters,
			      struct htally_bytes data, struct htally_fde *fde)
{
	for (;;) {
		switch (htally_bytes_u8(&letters)) {
		case 0:
			return !data.bad;
		case 'R':
			fde->encoding = htally_bytes_u8(&data);
			break;
		case 'P':
			read_number(&data, htally_bytes_u8(&data));
			break;
		case 'L':
			htally_bytes_u8(&data);
			break;
		case 'S':
			fde->signal = true;
			break;
		case 'B': /* arm64: return addresses are signed with the other key */
		case 'G': /* and the frame's memory is tagged */
			break;
		default:
			return false;
		}
	}
}

static bool read_cie(struct htally_span frames, uintptr_t at,
		     struct htally_fde *fde)
{
	struct htally_bytes rest = htally_bytes_in(frames, at);
	struct htally_bytes in = take_record(&rest);
	const uint32_t id = htally_bytes_unsigned(&in, 4);
	const uint8_t version = htally_bytes_u8(&in);
	struct htally_bytes letters = in, data = { 0 };
	const uint8_t first = htally_bytes_u8(&letters);

	if (id || (version != 1 && version != 3) || (first && first != 'z'))
		return false;
	while (htally_bytes_u8(&in))
		;
	fde->code_factor = htally_bytes_uleb(&in);
	fde->data_factor = htally_bytes_sleb(&in);
	/* A byte in version 1 and a LEB128 in 3, which for this are the same. */
	fde->link = htally_bytes_u8(&in);
	if (!htally_may_link(fde->link))
		return false;
	fde->encoding = PE_ABSPTR;
	fde->signal = false;
	fde->has_data = first;
	if (fde->has_data)
		data = htally_bytes_block(&in);
	fde->common = in;
	return !in.bad && (!first || read_augmentation(letters, data, fde));
}

/* @cie is the CIE that @fde holds already, or 0. */
static bool covers(struct htally_span frames, struct htally_bytes in,
		   uintptr_t address, uintptr_t *cie, struct htally_fde *fde)
{
	const uintptr_t here = in.at;
	const uint32_t back = htally_bytes_unsigned(&in, 4);

	if (!back)
		return false;
	if (!*cie || *cie != here - back) {
		*cie = read_cie(frames, here - back, fde) ? here - back : 0;
		if (!*cie)
			return false;
	}
	fde->start = htally_cfi_pointer(&in, fde->encoding);
	fde->size = read_number(&in, fde->encoding);
	if (fde->has_data)
		htally_bytes_block(&in);
	fde->own = in;
	return !in.bad && address - fde->start < fde->size;
}

bool htally_cfi_find(const struct htally_tables *tables, uintptr_t address,
		     struct htally_fde *fde)
{
	const struct htally_span frames = tables->frames;
	const struct index index = read_index(tables->index);
	struct htally_bytes in, record;
	uintptr_t cie = 0;

	if (index.count) {
		in = htally_bytes_in(
			frames, search(&index, tables->index.low, address));
		return covers(frames, take_record(&in), address, &cie, fde);
	}
	in = htally_bytes_in(frames, index.frames ? index.frames : frames.low);
	do {
		record = take_record(&in);
		if (covers(frames, record, address, &cie, fde))
			return true;
	} while (htally_bytes_left(&record));
	return false;
}
