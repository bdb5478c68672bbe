// SPDX-License-Identifier: MIT
#include "tools/pack/writer.h"

#include <endian.h>
#define ZLIB_CONST
#include <zlib.h>

#include "lib/file.h"
#include "tools/pack/format.h"
#include "tools/util/cli.h"

#define MEMORY_LEVEL 8
/* In a deflate stream, a stored block with nothing in it. */
#define PADDING "\0\0\0\xff\xff"

static void put(struct pack_writer *writer, const void *data, size_t size)
{
	/* crc32() would take NULL as a call to start again. */
	if (!size)
		return;
	if (!writer->error)
		writer->error = htally_write_all(writer->fd, data, size);
	writer->sum = (uint32_t)crc32(writer->sum, data, (uInt)size);
	writer->size += size;
}

/* The sum of all before it is a field's value, so it is put by itself. */
static void put_sum(struct pack_writer *writer)
{
	const uint32_t sum = htole32(writer->sum);

	put(writer, &sum, sizeof(sum));
}

void pack_writer_start(struct pack_writer *writer, int fd, uint64_t members)
{
	const uint32_t version = htole32(PACK_VERSION);

	*writer = (struct pack_writer){ .fd = fd, .members = members };
	put(writer, HTALLY_PACK_MAGIC, sizeof(HTALLY_PACK_MAGIC) - 1);
	put(writer, &version, sizeof(version));
	put_sum(writer);
}

static int squeeze(const struct bytes *block, struct bytes *out)
{
	z_stream stream = { .next_in = (const Bytef *)block->data,
			    .avail_in = (uInt)block->size };
	int state = Z_OK;

	if (block->size > UINT32_MAX)
		return -EFBIG;
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	while (state == Z_OK) {
		Bytef buf[1 << 15];

		stream.next_out = buf;
		stream.avail_out = sizeof(buf);
		state = deflate(&stream, Z_FINISH);
		bytes_put(out, buf, sizeof(buf) - stream.avail_out);
		stream.next_out = NULL;
	}
	deflateEnd(&stream);
	return state == Z_STREAM_END ? 0 : -EIO;
}

/* Whether readers would take the block for a bomb, at @packed bytes. */
static bool is_too_dense(const struct pack_writer *writer, uint64_t packed,
			 uint64_t contents)
{
	return writer->unpacked > pack_unpacked_max(writer->size + packed) ||
	       contents > pack_contents_max(packed, writer->members);
}

static struct pack_block put_block(struct pack_writer *writer,
				   const struct bytes *block, uint64_t contents)
{
	struct pack_block place = { writer->size, 0, block->size };
	struct bytes packed = { 0 }, padding = { 0 };
	const int ret = squeeze(block, &packed);

	writer->unpacked += block->size;
	while (is_too_dense(writer, padding.size + packed.size, contents))
		bytes_put(&padding, PADDING, sizeof(PADDING) - 1);
	if (ret && !writer->error)
		writer->error = ret;
	put(writer, padding.data, padding.size);
	put(writer, packed.data, packed.size);
	free(padding.data);
	free(packed.data);
	place.packed = padding.size + packed.size;
	return place;
}

void pack_writer_add(struct pack_writer *writer, const struct bytes *block,
		     struct pack_member member, uint64_t contents)
{
	struct pack *pack = &writer->pack;

	pack->members =
		cli_grow(pack->members, pack->count, sizeof(*pack->members));
	member.block = put_block(writer, block, contents);
	pack->members[pack->count++] = member;
}

static void list_block(struct bytes *index, const struct pack_block *block)
{
	bytes_put_number(index, block->packed);
	bytes_put_number(index, block->unpacked);
}

void pack_writer_finish(struct pack_writer *writer, const struct bytes *names)
{
	struct pack *pack = &writer->pack;
	struct bytes index = { 0 };
	struct pack_block place;
	uint64_t sizes[2];

	pack->names_block = put_block(writer, names, 0);
	bytes_put_number(&index, pack->count);
	for (size_t i = 0; i < pack->count; i++) {
		list_block(&index, &pack->members[i].block);
		bytes_put_number(&index, pack->members[i].size);
		bytes_put_number(&index, pack->members[i].pid);
	}
	list_block(&index, &pack->names_block);
	place = put_block(writer, &index, 0);
	free(index.data);
	sizes[0] = htole64(place.packed);
	sizes[1] = htole64(place.unpacked);
	put(writer, sizes, sizeof(sizes));
	put_sum(writer);
	put(writer, PACK_END_MAGIC, sizeof(PACK_END_MAGIC) - 1);
}

void pack_writer_free(struct pack_writer *writer)
{
	free(writer->pack.members);
}
