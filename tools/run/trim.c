// SPDX-License-Identifier: MIT
/*
 * Giving back the room of a recording whose host is gone. A smaller file takes
 * its name in one step, so a reader or a kill finds one or the other. Where that
 * can't be done, its empty blocks become holes. A failure only leaves it larger.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "export/record/record.h"
#include "lib/vm.h"
#include "tools/run/run.h"
#include "tools/run/shrink.h"

#define BLOCK 4096
/* A larger file is not read into memory. */
#define IMAGE_MAX (UINT64_C(1) << 30)

#ifndef RENAME_EXCHANGE
#define RENAME_EXCHANGE 2
#endif

static bool is_blank(const char *bytes, size_t size)
{
	static const char zeros[BLOCK];

	return !memcmp(bytes, zeros, size);
}

/* Finds the next stretch that has blocks, from the end of the last. */
static bool next_data(const struct htally_input *in, struct htally_extent *at)
{
	const uint64_t from = at->offset + at->size;
	off_t start = lseek(in->fd, (off_t)from, SEEK_DATA), end;

	if (from >= in->size || (start < 0 && errno == ENXIO))
		return false;
	end = start < 0 ? -1 : lseek(in->fd, start, SEEK_HOLE);
	at->offset = MIN_OF(start < 0 ? from : (uint64_t)start, in->size);
	at->size = (end <= start ? in->size : MIN_OF((uint64_t)end, in->size)) -
		   at->offset;
	return at->size;
}

static void note_used(struct image *image, const struct htally_input *in,
		      struct htally_extent data)
{
	for (uint32_t id = 0; id < HTALLY_SECTIONS; id++) {
		const struct htally_extent *at = &in->header.sections[id];
		const uint64_t low = MAX_OF(at->offset, data.offset);
		uint64_t end =
			MIN_OF(at->offset + at->size, data.offset + data.size);

		if (end <= low)
			continue;
		while (end - low > HTALLY_LINE &&
		       is_blank(image->bytes + end - HTALLY_LINE, HTALLY_LINE))
			end -= HTALLY_LINE;
		while (end > low && !image->bytes[end - 1])
			end--;
		if (end > low)
			image->used[id] = end - at->offset;
	}
}

static bool read_image(struct image *image, const struct htally_input *in)
{
	struct htally_extent at = { 0 };

	while (next_data(in, &at)) {
		if (htally_input_read_at(in, at.offset,
					 image->bytes + at.offset, at.size))
			return false;
		note_used(image, in, at);
	}
	/* The header that was checked, whatever the file has by now. */
	memcpy(image->bytes, &in->header, sizeof(in->header));
	return true;
}

static bool write_image(int fd, const struct image *image)
{
	uint64_t start = 0;

	for (uint64_t at = 0; at < image->size; at += BLOCK) {
		if (image->size - at <= BLOCK ||
		    !is_blank(image->bytes + at, BLOCK))
			continue;
		if (htally_write_all_at(fd, image->bytes + start, at - start,
					start))
			return false;
		start = at + BLOCK;
	}
	return !htally_write_all_at(fd, image->bytes + start,
				    image->size - start, start);
}

/* All but its census, which was only moved. */
static bool loads(const struct image *image)
{
	struct htally_input in = { .fd = -1,
				   .memory = image->bytes,
				   .size = image->size };
	struct htally_recording *recording;

	if (htally_recording_load(&in, HTALLY_LOAD_ALL & ~HTALLY_LOAD_CENSUS,
				  &recording))
		return false;
	htally_recording_close(recording);
	return true;
}

static bool still_named(const char *path, const struct stat *file)
{
	struct stat named;

	return !lstat(path, &named) && named.st_ino == file->st_ino &&
	       named.st_dev == file->st_dev && named.st_nlink == 1;
}

/* ext4 would start writing the file out at a plain rename(), which is slow. */
static bool take_name(const char *draft, const char *path)
{
	return !syscall(SYS_renameat2, AT_FDCWD, draft, AT_FDCWD, path,
			RENAME_EXCHANGE) ||
	       (errno != ENOENT && !rename(draft, path));
}

static bool replace(const char *path, const struct stat *old,
		    const struct image *image)
{
	char *draft = cli_format("%.*s" HTALLY_RECORD_DRAFT_PREFIX "%d-trim",
				 (int)(basename(path) - path), path, getpid());
	const int fd =
		open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	const struct timespec times[] = { old->st_atim, old->st_mtim };
	const bool done = fd >= 0 && write_image(fd, image) &&
			  !fchown(fd, old->st_uid, old->st_gid) &&
			  !fchmod(fd, old->st_mode & 0777) &&
			  !futimens(fd, times) && still_named(path, old) &&
			  take_name(draft, path);

	if (fd >= 0) {
		unlink(draft);
		close(fd);
	}
	free(draft);
	return done;
}

static bool rewrite(const struct htally_input *in, const char *path)
{
	struct image image = { .size = in->size };
	struct rlimit limit;
	struct stat old;
	bool done;

	/* Passing the limit would raise SIGXFSZ. */
	if (in->size > IMAGE_MAX || fstat(in->fd, &old) ||
	    getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < in->size)
		return false;
	image.bytes = htally_vm_map(in->size);
	done = image.bytes && read_image(&image, in) && image_shrink(&image) &&
	       loads(&image) && replace(path, &old, &image);
	htally_vm_unmap(image.bytes, in->size);
	return done;
}

static void punch(int fd, uint64_t start, uint64_t end)
{
	if (end > start)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)start, (off_t)(end - start));
}

/* What looks like a hole may have blocks that were never written. */
static void punch_holes(const struct htally_input *in)
{
	struct htally_extent data = { 0 };
	uint64_t blank = 0;
	char block[BLOCK];

	while (next_data(in, &data)) {
		const uint64_t end = data.offset + data.size;

		for (uint64_t at = data.offset; at < end; at += BLOCK) {
			const size_t size = MIN_OF(BLOCK, end - at);

			if (htally_input_read_at(in, at, block, size))
				return;
			if (is_blank(block, size))
				continue;
			punch(in->fd, blank, at);
			blank = at + size;
		}
	}
	punch(in->fd, blank, in->size);
}

/* Not htally_host_state(): a host that has exited may still have the mapping. */
static bool is_mapped(int fd)
{
	struct flock lock = { .l_type = F_RDLCK, .l_len = 1 };

	return fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

/* One that is in the middle of an exec is about to take the name again. */
static bool is_over(const struct htally_host_section *host)
{
	return !(host->flags & HTALLY_HOST_EXEC) ||
	       (kill((pid_t)host->pid, 0) && errno == ESRCH);
}

static bool is_of_group(const struct htally_input *in, uint64_t group)
{
	struct htally_badge badge;

	return !group ||
	       (!htally_input_read(in, HTALLY_SECTION_HOST, HTALLY_BADGE_OFFSET,
				   &badge, sizeof(badge)) &&
		badge.group == group);
}

void run_trim(const char *path, uint64_t group)
{
	struct htally_input in = { 0 };
	struct htally_host_section host;

	if (htally_input_open(&in, path, O_RDWR | O_NOFOLLOW))
		return;
	if (!htally_input_start(&in) && !image_is_shrunk(&in.header) &&
	    !is_mapped(in.fd) && is_of_group(&in, group) &&
	    !htally_input_read(&in, HTALLY_SECTION_HOST, 0, &host,
			       sizeof(host)) &&
	    !(is_over(&host) && !htally_host_lock_replacing(in.fd) &&
	      rewrite(&in, path)))
		punch_holes(&in);
	close(in.fd);
}
