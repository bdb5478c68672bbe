// SPDX-License-Identifier: MIT
#include "tools/pack/file.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/pack/format.h"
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

bool pack_is_at(int fd)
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

	/* To open a FIFO would wake its writer. */
	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return false;
	fd = open_file(path);
	if (fd < 0)
		return false;
	found = pack_is_at(fd);
	close(fd);
	return found;
}

static int read_at(int fd, uint64_t offset, void *buf, size_t size,
		   const struct htally_error *error)
{
	const struct htally_input in = { .fd = fd, .error = *error };

	return htally_input_read_at(&in, offset, buf, size);
}

static int check_header(int fd, uint64_t size, const struct htally_error *error)
{
	struct pack_header header;
	int ret;

	if (size < sizeof(header))
		return htally_fail(error, -EBADMSG,
				   "the pack is cut short, inside its header");
	ret = read_at(fd, 0, &header, sizeof(header), error);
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

static int check_sum(int fd, uint64_t size, uint32_t wanted,
		     const struct htally_error *error)
{
	Bytef buf[CHUNK];
	uLong sum = 0;

	for (uint64_t at = 0; at < size; at += CHUNK) {
		const uInt part = MIN_OF(size - at, CHUNK);
		const int ret = read_at(fd, at, buf, part, error);

		if (ret)
			return ret;
		sum = crc32(sum, buf, part);
	}
	return sum == wanted ? 0 : pack_damaged(error, "its checksum is wrong");
}

static int find_index(int fd, uint64_t size, struct pack_block *index,
		      const struct htally_error *error)
{
	const uint64_t ends =
		sizeof(struct pack_header) + sizeof(struct pack_trailer);
	struct pack_trailer trailer = { 0 };
	const uint64_t at = size - sizeof(trailer);
	int ret = 0;

	if (size >= ends)
		ret = read_at(fd, at, &trailer, sizeof(trailer), error);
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
	ret = check_sum(fd, at + offsetof(struct pack_trailer, sum),
			le32toh(trailer.sum), error);
	if (!ret &&
	    (index->packed > size - ends || index->unpacked > INDEX_MAX))
		return pack_damaged(error, "its index has a wrong size");
	return ret;
}

/* Never makes more than the block claims, which the limits have bounded. */
static int inflate_block(int fd, const struct pack_block *block,
			 struct bytes *out, const struct htally_error *error)
{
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
		ret = read_at(fd, block->offset + at, buf, stream.avail_in,
			      error);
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

static int over_limit(const struct htally_error *error, const char *what,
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
		return over_limit(error, "for its size, the pack unpacks to",
				  unpacked, pack_unpacked_max(file_size));
	if (largest > PACK_BLOCK_MAX)
		return over_limit(error, "a part of the pack unpacks to",
				  largest, PACK_BLOCK_MAX);
	if (most_holes > PACK_HOLES_MAX)
		return over_limit(error,
				  "a packed recording has unused room of",
				  most_holes, PACK_HOLES_MAX);
	if (holes > pack_all_holes_max(pack->count))
		return over_limit(error,
				  "the packed recordings have unused room of",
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

static int read_index(struct pack *pack, int fd,
		      const struct htally_error *error)
{
	const uint64_t size = (uint64_t)pack->info.st_size;
	struct pack_block block = { 0 };
	struct bytes index = { 0 };
	int ret = check_header(fd, size, error);

	if (!ret)
		ret = find_index(fd, size, &block, error);
	if (!ret)
		ret = inflate_block(fd, &block, &index, error);
	if (!ret)
		ret = parse_index(pack, &index, block.offset, error);
	free(index.data);
	return ret ? ret : pack_check_limits(pack, size, error);
}

static bool unchanged(const struct stat *then, const struct stat *now)
{
	return then->st_dev == now->st_dev && then->st_ino == now->st_ino &&
	       then->st_size == now->st_size &&
	       then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
	       then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

/* Returns a descriptor or -errno. */
static int open_and_stat(const char *path, struct stat *info,
			 const struct htally_error *error)
{
	const int fd = open_file(path);
	int ret;

	if (fd >= 0 && !fstat(fd, info))
		return fd;
	ret = htally_fail_errno(error, -errno, "can't open it");
	if (fd >= 0)
		close(fd);
	return ret;
}

int pack_open(const char *path, struct pack **out,
	      const struct htally_error *error)
{
	struct stat info;
	const int fd = open_and_stat(path, &info, error);
	struct pack *pack;
	int ret = 0;

	if (fd < 0)
		return fd;
	if (latest && unchanged(&latest->info, &info) &&
	    !strcmp(latest->path, path)) {
		pack = pack_hold(latest);
	} else {
		pack = cli_resize(NULL, 1, sizeof(*pack));
		*pack = (struct pack){ .path = cli_format("%s", path),
				       .info = info,
				       .users = 1 };
		ret = read_index(pack, fd, error);
	}
	close(fd);
	if (ret)
		pack_release(pack);
	else
		*out = latest = pack;
	return ret;
}

int pack_unpack(const struct pack *pack, const struct pack_block *block,
		struct bytes *out, const struct htally_error *error)
{
	struct stat info;
	const int fd = open_and_stat(pack->path, &info, error);
	int ret;

	*out = (struct bytes){ 0 };
	if (fd < 0)
		return fd;
	ret = unchanged(&pack->info, &info) ?
		      inflate_block(fd, block, out, error) :
		      htally_fail(error, -EBADMSG,
				  "the pack changed while it was read");
	close(fd);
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
