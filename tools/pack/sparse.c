// SPDX-License-Identifier: MIT
#include "tools/pack/sparse.h"

#include <string.h>

#include "tools/util/cli.h"

#define WORD sizeof(uint64_t)
/* Fewer zeros stay in their run: deflate does better with them than a gap. */
#define GAP_MIN 128

static bool is_zero(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return !word;
}

void sparse_add(struct sparse_writer *writer, uint64_t offset, const char *data,
		size_t size)
{
	for (size_t at = 0; at < size; at += WORD) {
		const size_t start = at;
		size_t end = at + WORD;

		if (is_zero(data + at))
			continue;
		while (at + WORD < size && at < end + GAP_MIN) {
			at += WORD;
			if (!is_zero(data + at))
				end = at + WORD;
		}
		bytes_put_number(&writer->runs,
				 (offset + start - writer->end) / WORD);
		bytes_put_number(&writer->runs, (end - start) / WORD);
		bytes_put(&writer->runs, data + start, end - start);
		writer->end = offset + end;
	}
}

void sparse_parse(struct sparse *sparse, struct cursor *cursor, uint64_t size)
{
	const uint64_t words = (size + WORD - 1) / WORD;
	uint64_t at = 0;

	*sparse = (struct sparse){ 0 };
	while (cursor->left && !cursor->bad) {
		const uint64_t start = at + cursor_number(cursor, words - at);
		const uint64_t count = cursor_number(cursor, words - start);
		const char *data = cursor_take(cursor, count * WORD);

		cursor->bad |= !count;
		sparse->runs = cli_grow(sparse->runs, sparse->count,
					sizeof(*sparse->runs));
		sparse->runs[sparse->count++] =
			(struct sparse_run){ start * WORD, count * WORD, data };
		at = start + count;
	}
}

/* The first run that ends past @offset, or the count. */
static size_t first_run(const struct sparse *sparse, uint64_t offset)
{
	size_t low = 0, high = sparse->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct sparse_run *run = &sparse->runs[middle];

		if (run->offset + run->size > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

void sparse_read(const struct sparse *sparse, uint64_t offset, char *buf,
		 size_t size)
{
	memset(buf, 0, size);
	for (size_t i = first_run(sparse, offset);
	     i < sparse->count && sparse->runs[i].offset < offset + size; i++) {
		const struct sparse_run *run = &sparse->runs[i];
		const uint64_t from = MAX_OF(run->offset, offset);
		const uint64_t to =
			MIN_OF(run->offset + run->size, offset + size);

		memcpy(buf + (from - offset), run->data + (from - run->offset),
		       to - from);
	}
}
