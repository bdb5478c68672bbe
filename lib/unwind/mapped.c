// SPDX-License-Identifier: MIT
#include "lib/unwind/mapped.h"

#include <sys/auxv.h>
#include <unistd.h>

#define FOLDER "/proc/self/map_files/"
#define DIGITS_MAX 16

/* With no leading zeros, which the kernel refuses. */
static char *put_hex(char *at, uint64_t value)
{
	unsigned int digits = 1;

	while (digits < DIGITS_MAX && value >> 4 * digits)
		digits++;
	while (digits--)
		*at++ = "0123456789abcdef"[value >> 4 * digits & 15];
	return at;
}

/*
 * A link is named for a mapping's exact bounds. mprotect() may have split a
 * segment's mapping, or the kernel joined it to the next, so each is tried.
 */
size_t htally_mapped_path(const struct htally_image *image, char *path,
			  size_t size)
{
	char link[sizeof(FOLDER "-") + DIGITS_MAX + DIGITS_MAX] = FOLDER;
	const uintptr_t page = getauxval(AT_PAGESZ);

	for (uint32_t i = 0; size && i < image->count; i++) {
		const Elf64_Phdr *header = &image->headers[i];
		const uintptr_t low = image->bias + header->p_vaddr;
		ssize_t len;
		char *end;

		if (header->p_type != PT_LOAD)
			continue;
		end = put_hex(link + sizeof(FOLDER) - 1, low & -page);
		*end++ = '-';
		*put_hex(end, htally_align(low + header->p_filesz, page)) =
			'\0';
		len = readlink(link, path, size);
		if (len > 0 && (size_t)len < size) {
			path[len] = '\0';
			return (size_t)len;
		}
	}
	return 0;
}
