// SPDX-License-Identifier: MIT
#include "tools/pack/file.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/pack/format.h"
#include "tools/pack/pipe.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define CHUNK (64 << 10)
/* Four numbers for each member, and three more. */
#define INDEX_MAX (UINT64_C(40) * (PACK_MEMBERS_MAX + 1))

/* Spares a second check of the whole file, when words name many members. */
static struct pack *latest;

/* A FIFO must not hang us. */
static int open_file(const char *path)
{
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static bool has_magic(int fd)
{
	char magic[sizeof(HTALLY_PACK_MAGIC) - 1];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, HTALLY_PACK_MAGIC, sizeof(magic));
}

bool pack_is_named(const char *path)
{
	struct stat info;
	bool found;
	int fd;

	if (pack_pipe_find(path))
		return true;
	if (stat(path, &info))
		return !strcmp(path, "-") && pack_pipe_take(STDIN_FILENO, path);
	if (!S_ISREG(info.st_mode) && !S_ISFIFO(info.st_mode))
		return false;
	fd = open_file(path);
	if (fd < 0)
		return false;
	found = S_ISREG(info.st_mode) ?
			has_magic(fd) :
			!fcntl(fd, F_SETFL, 0) && pack_pipe_take(fd, path);
	close(fd);
	return found;
}

static int check_header(const struct htally_input *in)
{
	const struct htally_error *error = &in->error;
	struct pack_header header;
	int ret;

	if (in->size < sizeof(header))
		return htally_fail(error, -EBADMSG,
				   "the pack is cut short, inside its header");
	ret = htally_input_read_at(in, 0, (char *)&header, sizeof(header));
	if (ret)
		return ret;
	if (memcmp(header.magic, HTALLY_PACK_MAGIC, sizeof(header.magic)) != 0)
		return htally_fail(error, -ENOEXEC, "not a heaptally pack");
	if (!header.version ||
	    le32toh(header.sum) != crc32(0, (const void *)&header,
					 offsetof(struct pack_header, sum)))
		return pack_damaged(error, "its header fails its checksum");
	if (le32toh(header.version) > PACK_VERSION)
		return htally_fail(
			error, -ENOTSUP,
			"the pack has format version %u, which needs a newer heaptally",
			le32toh(header.version));
	return 0;
}

static int check_sum(const struct htally_input *in, uint64_t size,
		     uint32_t wanted)
{
	Bytef buf[CHUNK];
	uLong sum = 0;

	for (uint64_t at = 0; at < size; at += CHUNK) {
		const uInt part = MIN_OF(size - at, CHUNK);
		const int ret = htally_input_read_at(in, at, (char *)buf, part);

		if (ret)
			return ret;
		sum = crc32(sum, buf, part);
	}
	return sum == wanted ?
		       0 :
		       pack_damaged(&in->error, "its checksum is wrong");
}

static int find_index(const struct htally_input *in, struct pack_block *index)
{
	const struct htally_error *error = &in->error;
	const uint64_t size = in->size;
	const uint64_t ends =
		sizeof(struct pack_header) + sizeof(struct pack_trailer);
	struct pack_trailer trailer = { 0 };
	const uint64_t at = size - sizeof(trailer);
	int ret = 0;

	if (size >= ends)
		ret = htally_input_read_at(in, at, (char *)&trailer,
					   sizeof(trailer));
	if (ret)
		return ret;
	if (memcmp(trailer.magic, PACK_END_MAGIC, sizeof(trailer.magic)) != 0)
		return htally_fail(
			error, -EBADMSG,
			"the pack is cut short, or damaged at its end (%" PRIu64
			" bytes)",
			size);
	index->packed = le64toh(trailer.index_packed);
	index->unpacked = le64toh(trailer.index_unpacked);
	index->offset = at - index->packed;
	ret = check_sum(in, at + offsetof(struct pack_trailer, sum),
			le32toh(trailer.sum));
	if (!ret &&
	    (index->packed > size - ends || index->unpacked > INDEX_MAX))
		return pack_damaged(error, "its index has a wrong size");
	return ret;
}

/* Never makes more than the block claims, which the limits have bounded. */
static int inflate_block(const struct htally_input *in,
			 const struct pack_block *block, struct bytes *out)
{
	const struct htally_error *error = &in->error;
	z_stream stream = { 0 };
	int ret = 0, state = Z_OK;
	Bytef buf[CHUNK];

	out->size = out->room = block->unpacked;
	out->data = cli_resize(NULL, out->size, 1);
	if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return htally_fail(error, -ENOMEM, "out of memory");
	stream.next_out = (Bytef *)out->data;
	stream.avail_out = (uInt)out->size;
	for (uint64_t at = 0;
	     !ret && state == Z_OK && !stream.avail_in && at < block->packed;
	     at += CHUNK) {
		stream.next_in = buf;
		stream.avail_in = MIN_OF(block->packed - at, CHUNK);
		ret = htally_input_read_at(in, block->offset + at, (char *)buf,
					   stream.avail_in);
		if (!ret)
			state = inflate(&stream, Z_NO_FLUSH);
	}
	if (!ret && (state != Z_STREAM_END || stream.avail_out ||
		     stream.total_in != block->packed))
		ret = pack_damaged(
			error, "a block does not unpack to its stated size");
	inflateEnd(&stream);
	return ret;
}

int pack_over_limit(const struct htally_error *error, const char *what,
		    uint64_t size, uint64_t limit)
{
	return htally_fail(error, -EFBIG, "%s %s, over the limit of %s", what,
			   human_size((double)size).text,
			   human_size((double)limit).text);
}

int pack_check_limits(const struct pack *pack, uint64_t file_size,
		      const struct htally_error *error)
{
	uint64_t unpacked = pack->names_block.unpacked, largest = unpacked;
	uint64_t holes = 0, most_holes = 0;

	for (size_t i = 0; i < pack->count; i++) {
		const struct pack_member *member = &pack->members[i];
		const uint64_t data = member->block.unpacked;
		const uint64_t own = htally_sub_saturating(member->size, data);

		unpacked = htally_add_saturating(unpacked, data);
		largest = MAX_OF(largest, data);
		holes = htally_add_saturating(holes, own);
		most_holes = MAX_OF(most_holes, own);
	}
	if (unpacked > pack_unpacked_max(file_size))
		return pack_over_limit(error,
				       "for its size, the pack unpacks to",
				       unpacked, pack_unpacked_max(file_size));
	if (largest > PACK_BLOCK_MAX)
		return pack_over_limit(error, "a part of the pack unpacks to",
				       largest, PACK_BLOCK_MAX);
	if (most_holes > PACK_HOLES_MAX)
		return pack_over_limit(error,
				       "a packed recording has unused room of",
				       most_holes, PACK_HOLES_MAX);
	if (holes > pack_all_holes_max(pack->count))
		return pack_over_limit(
			error, "the packed recordings have unused room of",
			holes, pack_all_holes_max(pack->count));
	return 0;
}

/* Blocks follow one another up to @end, so no two can share their bytes. */
static struct pack_block next_block(struct cursor *cursor, uint64_t *at,
				    uint64_t end)
{
	struct pack_block block = { .offset = *at };

	block.packed = cursor_number(cursor, end - *at);
	block.unpacked = cursor_number(cursor, UINT64_MAX);
	*at += block.packed;
	return block;
}

static int parse_index(struct pack *pack, const struct bytes *index,
		       uint64_t end, const struct htally_error *error)
{
	struct cursor cursor = { index->data, index->size, false };
	const uint64_t count = cursor_number(&cursor, UINT64_MAX);
	uint64_t at = sizeof(struct pack_header);

	if (count > PACK_MEMBERS_MAX)
		return htally_fail(error, -EFBIG,
				   "the pack has %" PRIu64
				   " recordings, over the limit of %u",
				   count, PACK_MEMBERS_MAX);
	pack->count = count;
	pack->members = cli_resize(NULL, count, sizeof(*pack->members));
	for (size_t i = 0; i < count; i++) {
		struct pack_member *member = &pack->members[i];

		member->block = next_block(&cursor, &at, end);
		member->size = cursor_number(&cursor, UINT64_MAX);
		member->pid = (uint32_t)cursor_number(&cursor, INT32_MAX);
	}
	pack->names_block = next_block(&cursor, &at, end);
	if (cursor.bad || !count || at != end)
		return pack_damaged(error, "its index does not fit it");
	return 0;
}

static int read_index(struct pack *pack, const struct htally_input *in)
{
	const struct htally_error *error = &in->error;
	struct pack_block block = { 0 };
	struct bytes index = { 0 };
	int ret = check_header(in);

	if (!ret)
		ret = find_index(in, &block);
	if (!ret)
		ret = inflate_block(in, &block, &index);
	if (!ret)
		ret = parse_index(pack, &index, block.offset, error);
	free(index.data);
	return ret ? ret : pack_check_limits(pack, in->size, error);
}

static bool unchanged(const struct stat *then, const struct stat *now)
{
	return then->st_dev == now->st_dev && then->st_ino == now->st_ino &&
	       then->st_size == now->st_size &&
	       then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
	       then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static int open_piped(struct htally_input *in, const struct pack_pipe *piped,
		      struct stat *info)
{
	*info = piped->info;
	in->memory = piped->bytes.data;
	if (piped->error == -EFBIG)
		return htally_fail(
			&in->error, -EFBIG,
			"the pack is over the limit of %s for a pipe; save it to a file",
			human_size((double)PACK_PIPED_MAX).text);
	if (piped->error)
		return htally_fail_errno(&in->error, piped->error,
					 "can't read it");
	return 0;
}

/* Call close_input() also after a failure. */
static int open_input(struct htally_input *in, const char *path,
		      struct stat *info, const struct htally_error *error)
{
	const struct pack_pipe *piped = pack_pipe_find(path);
	int ret = 0;

	*info = (struct stat){ 0 };
	*in = (struct htally_input){ .fd = piped ? -1 : open_file(path),
				     .error = *error };
	if (piped)
		ret = open_piped(in, piped, info);
	else if (in->fd < 0 || fstat(in->fd, info))
		ret = htally_fail_errno(error, -errno, "can't open it");
	in->size = (uint64_t)info->st_size;
	return ret;
}

static void close_input(const struct htally_input *in)
{
	if (in->fd >= 0)
		close(in->fd);
}

int pack_open(const char *path, struct pack **out,
	      const struct htally_error *error)
{
	struct pack *pack = NULL;
	struct htally_input in;
	struct stat info;
	int ret = open_input(&in, path, &info, error);

	if (!ret && latest && unchanged(&latest->info, &info) &&
	    !strcmp(latest->path, path)) {
		pack = pack_hold(latest);
	} else if (!ret) {
		pack = cli_resize(NULL, 1, sizeof(*pack));
		*pack = (struct pack){ .path = cli_format("%s", path),
				       .info = info,
				       .users = 1 };
		ret = read_index(pack, &in);
	}
	close_input(&in);
	if (ret)
		pack_release(pack);
	else
		*out = latest = pack;
	return ret;
}

int pack_unpack(const struct pack *pack, const struct pack_block *block,
		struct bytes *out, const struct htally_error *error)
{
	struct htally_input in;
	struct stat info;
	int ret = open_input(&in, pack->path, &info, error);

	*out = (struct bytes){ 0 };
	if (!ret)
		ret = unchanged(&pack->info, &info) ?
			      inflate_block(&in, block, out) :
			      htally_fail(error, -EBADMSG,
					  "the pack changed while it was read");
	close_input(&in);
	return ret;
}

int pack_load_names(struct pack *pack, const struct htally_error *error)
{
	struct bytes block;
	int ret;

	if (pack->names)
		return 0;
	ret = pack_unpack(pack, &pack->names_block, &block, error);
	if (!ret)
		return pack_names_parse(block, (uint64_t)pack->info.st_size,
					&pack->names, error);
	free(block.data);
	return ret;
}

void pack_release(struct pack *pack)
{
	if (!pack || --pack->users)
		return;
	if (latest == pack)
		latest = NULL;
	pack_names_free(pack->names);
	free(pack->members);
	free(pack->path);
	free(pack);
}
