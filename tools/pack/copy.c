// SPDX-License-Identifier: MIT
#include "tools/pack/copy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/pack/format.h"
#include "tools/pack/live.h"
#include "tools/pack/sparse.h"
#include "tools/util/cli.h"

#define CHUNK (64 << 10)
/* An attempt is lost only if the host wrote just where it was being read. */
#define ATTEMPTS 64
/* After so many, a copy that lacks some of the recent snapshots will do. */
#define ATTEMPTS_FOR_ALL 8

void copy_free(struct copy *copy)
{
	free(copy->doubts.data);
	free(copy->runs.data);
	memset(copy, 0, sizeof(*copy));
}

static int read_sparse(const struct htally_input *in, uint64_t offset,
		       char *buf, size_t size)
{
	sparse_read(in->source, offset, buf, size);
	return 0;
}

static bool restore_doubts(const struct copy *copy,
			   const struct htally_snapshot *now)
{
	struct cursor cursor = { copy->doubts.data, copy->doubts.size, false };

	while (cursor.left && !cursor.bad) {
		const uint64_t id = cursor_number(&cursor, UINT32_MAX);
		const uint64_t doubt = cursor_number(&cursor, INT64_MAX);

		if (id >= now->count)
			return false;
		now->notes[id].doubt = doubt;
	}
	return !cursor.bad;
}

int copy_load(const struct copy *copy, uint32_t load,
	      struct htally_recording **out, const struct htally_error *error)
{
	struct cursor cursor = { copy->runs.data, copy->runs.size, false };
	struct sparse sparse;
	struct htally_input in = {
		.fd = -1,
		.size = copy->size,
		.read = read_sparse,
		.source = &sparse,
		.copied_state =
			copy->was_live ? HTALLY_HOST_LIVE : HTALLY_HOST_DIED,
		.error = *error,
	};
	int ret;

	sparse_parse(&sparse, &cursor, copy->size);
	ret = cursor.bad ? pack_damaged(error, "a recording's runs are wrong") :
			   htally_recording_load(&in, load, out);
	free(sparse.runs);
	if (ret || restore_doubts(copy, &(*out)->current))
		return ret;
	htally_recording_close(*out);
	*out = NULL;
	return pack_damaged(error, "a doubt has no row");
}

/* Where the next data is, in whole words; @size if there is none. */
static uint64_t next_data(int fd, uint64_t offset, uint64_t size)
{
	const off_t found = lseek(fd, (off_t)offset, SEEK_DATA);

	if (found < 0)
		return errno == ENXIO ? size : offset;
	return MAX_OF((uint64_t)found & ~UINT64_C(7), offset);
}

/* Gives @fn the file in pieces of whole words, and leaves out most holes. */
static int each_piece(const struct htally_input *in, piece_fn *fn, void *arg)
{
	char buf[CHUNK];

	for (uint64_t at = next_data(in->fd, 0, in->size); at < in->size;
	     at = next_data(in->fd, at + CHUNK, in->size)) {
		const size_t size = MIN_OF(in->size - at, CHUNK);
		const size_t padded = htally_align(size, sizeof(uint64_t));
		const int ret = htally_input_read_at(in, at, buf, size);

		if (ret)
			return ret;
		memset(buf + size, 0, padded - size);
		fn(arg, at, buf, padded);
	}
	return 0;
}

static int measure(struct htally_input *in)
{
	struct stat info;
	int ret;

	if (fstat(in->fd, &info))
		return htally_fail_errno(&in->error, -errno, "can't read it");
	in->size = (uint64_t)info.st_size;
	ret = htally_input_start(in);
	if (!ret && in->size > PACK_BLOCK_MAX + PACK_HOLES_MAX)
		return htally_fail(
			&in->error, -EFBIG,
			"it has %" PRIu64 " MiB, and a pack's limit is %" PRIu64
			" MiB of data and %" PRIu64 " MiB of holes",
			in->size / PACK_MIB, PACK_BLOCK_MAX / PACK_MIB,
			PACK_HOLES_MAX / PACK_MIB);
	return ret;
}

static void add_piece(void *writer, uint64_t offset, const char *data,
		      size_t size)
{
	sparse_add(writer, offset, data, size);
}

static int take_still(struct copy *copy, struct htally_input *in)
{
	struct sparse_writer writer = { 0 };
	const int ret = each_piece(in, add_piece, &writer);

	*copy = (struct copy){ .size = in->size, .runs = writer.runs };
	return ret;
}

static void keep_doubts(struct copy *copy, const struct htally_snapshot *now)
{
	for (uint32_t id = 0; id < now->count; id++) {
		if (!now->notes[id].doubt)
			continue;
		bytes_put_number(&copy->doubts, id);
		bytes_put_number(&copy->doubts, now->notes[id].doubt);
	}
}

/* -EAGAIN unless the copy loads, and has at least @snapshots. */
static int check(const struct copy *copy, size_t snapshots,
		 const struct htally_error *error)
{
	struct htally_recording *recording;
	bool whole;

	if (copy_load(copy, HTALLY_LOAD_ALL, &recording, error))
		return -EAGAIN;
	whole = recording->history_count >= snapshots;
	htally_recording_close(recording);
	return whole ? 0 : -EAGAIN;
}

static int take_live(struct copy *copy, struct htally_input *in, bool all)
{
	struct sparse_writer writer = { 0 };
	struct live live;
	int ret = live_read(&live, in);

	/* Again, since a census may have made the file longer. */
	if (!ret)
		ret = measure(in);
	if (!ret) {
		live_make_room(&live, in->size);
		ret = each_piece(in, live_fill, &live);
	}
	if (!ret)
		ret = live_settle(&live);
	if (!ret) {
		sparse_add(&writer, 0, live.image, live.size);
		*copy = (struct copy){
			.size = live.size,
			.was_live =
				live.recording->host.state == HTALLY_HOST_LIVE,
			.runs = writer.runs,
		};
		keep_doubts(copy, &live.recording->current);
		ret = check(copy, all ? live.recording->history_count : 0,
			    &in->error);
	}
	live_free(&live);
	return ret;
}

int copy_take(struct copy *copy, int fd, const struct htally_error *error)
{
	struct htally_input in = { .fd = fd, .error = *error };
	struct htally_host_section host;
	int ret;

	*copy = (struct copy){ 0 };
	/* As in htally_input_open(): reading ahead would cost a host blocks. */
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	ret = measure(&in);
	if (!ret)
		ret = htally_input_read(&in, HTALLY_SECTION_HOST, 0, &host,
					sizeof(host));
	if (ret)
		return ret;
	/* It may have stored a last census since it was measured. */
	if (htally_host_state(&host, fd) != HTALLY_HOST_LIVE)
		return measure(&in) ?: take_still(copy, &in);
	for (uint32_t i = 0; i < ATTEMPTS; i++) {
		copy_free(copy);
		ret = take_live(copy, &in, i < ATTEMPTS_FOR_ALL);
		if (ret != -EAGAIN)
			return ret;
	}
	return htally_fail(error, -EAGAIN,
			   "the host changes it faster than it can be copied");
}
