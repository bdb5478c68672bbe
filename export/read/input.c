// SPDX-License-Identifier: MIT
#include "export/read/input.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Races with the writers by design; callers validate what they copied. */
static void __no_tsan copy_words(char *to, const char *from, size_t size)
{
	for (; size >= 8 && (uintptr_t)from % 8 == 0; size -= 8) {
		const uint64_t word = *(const volatile uint64_t *)from;

		__builtin_memcpy(to, &word, 8);
		to += 8;
		from += 8;
	}
	while (size--)
		*to++ = *(const volatile char *)from++;
}

int htally_input_read_at(const struct htally_input *in, uint64_t offset,
			 char *buf, size_t size)
{
	/*
	 * Keeps each read after the one before. It is the reader's half of
	 * every labelled pair with the host, such as [slot-sequence] and
	 * [count-sum]. Without it a check could be read before the data that it
	 * guards.
	 */
	fence_acquire();
	if (in->read)
		return in->read(in, offset, buf, size);
	if (in->fd < 0) {
		copy_words(buf, in->memory + offset, size);
		return 0;
	}
	while (size) {
		const ssize_t got = pread(in->fd, buf, size, (off_t)offset);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return htally_fail_errno(&in->error, -errno,
						 "can't read it");
		if (!got)
			return htally_fail(
				&in->error, -EBADMSG,
				"the recording shrank while it was read");
		buf += got;
		offset += (uint64_t)got;
		size -= (size_t)got;
	}
	return 0;
}

int htally_input_read(const struct htally_input *in, enum htally_section id,
		      uint64_t offset, void *buf, size_t size)
{
	const struct htally_extent *section = &in->header.sections[id];

	if (offset > section->size || size > section->size - offset)
		return htally_input_corrupt(in, "a section is too small");
	return htally_input_read_at(in, section->offset + offset, buf, size);
}

static int check_sections(const struct htally_input *in)
{
	const struct htally_extent *all = in->header.sections;

	for (uint32_t id = 0; id < HTALLY_SECTIONS; id++) {
		if (!all[id].size)
			continue;
		if (all[id].offset < sizeof(in->header) ||
		    all[id].offset % HTALLY_LINE ||
		    all[id].offset > in->header.size ||
		    all[id].size > in->header.size - all[id].offset)
			return htally_input_corrupt(
				in, "a section is out of place");
		for (uint32_t other = 0; other < id; other++)
			if (all[other].size &&
			    all[other].offset < all[id].offset + all[id].size &&
			    all[id].offset <
				    all[other].offset + all[other].size)
				return htally_input_corrupt(in,
							    "sections overlap");
	}
	return 0;
}

static int check_kind(const struct htally_input *in)
{
	const struct htally_region_header *header = &in->header;

	if (!in->size)
		return htally_fail(&in->error, -ENOEXEC, "the file is empty");
	if (!memcmp(header->magic, HTALLY_PACK_MAGIC, sizeof(header->magic)))
		return htally_fail(
			&in->error, -ENOEXEC,
			"a pack, not a recording: it has no host, and only the heaptally command reads it");
	if (memcmp(header->magic, HTALLY_REGION_MAGIC,
		   MIN_OF(in->size, sizeof(header->magic))) != 0)
		return htally_fail(&in->error, -ENOEXEC,
				   "not a heaptally recording");
	if (in->size < sizeof(*header))
		return htally_fail(
			&in->error, -EBADMSG,
			"the recording is cut short, inside its header");
	if (header->byte_order == __builtin_bswap32(HTALLY_REGION_BYTE_ORDER))
		return htally_fail(
			&in->error, -ENOTSUP,
			"the recording is from a machine of the other byte order");
	if (header->byte_order != HTALLY_REGION_BYTE_ORDER || !header->version)
		return htally_input_corrupt(in, "its header is damaged");
	if (header->version > HTALLY_REGION_VERSION)
		return htally_fail(
			&in->error, -ENOTSUP,
			"the recording has format version %u, which needs a newer heaptally",
			header->version);
	return 0;
}

int htally_input_open(struct htally_input *in, const char *path, int access)
{
	struct stat info;
	int ret;

	/* A FIFO must not hang us. */
	in->fd = open(path, access | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (in->fd < 0)
		return htally_fail_errno(&in->error, -errno, "can't open it%s",
					 access == O_RDWR ? " for writing" :
							    "");
	if (fstat(in->fd, &info)) {
		ret = htally_fail_errno(&in->error, -errno, "can't read it");
	} else if (!S_ISREG(info.st_mode)) {
		ret = htally_fail(&in->error, -ENOEXEC, "%s, not a recording",
				  S_ISDIR(info.st_mode) ? "a directory" :
							  "a pipe or device");
	} else {
		in->size = (uint64_t)info.st_size;
		/*
		 * Reading ahead could cache a live host's page and the holes
		 * beside it as one, so that a store needs blocks for them all.
		 */
		posix_fadvise(in->fd, 0, 0, POSIX_FADV_RANDOM);
		return 0;
	}
	close(in->fd);
	return ret;
}

int htally_input_start(struct htally_input *in)
{
	int ret;

	memset(&in->header, 0, sizeof(in->header));
	ret = htally_input_read_at(in, 0, (char *)&in->header,
				   MIN_OF(in->size, sizeof(in->header)));
	if (!ret)
		ret = check_kind(in);
	if (ret)
		return ret;
	if (in->header.size > in->size)
		return htally_fail(&in->error, -EBADMSG,
				   "the recording is cut short: %" PRIu64
				   " of %" PRIu64 " bytes",
				   in->size, in->header.size);
	return check_sections(in);
}
