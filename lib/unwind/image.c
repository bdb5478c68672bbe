// SPDX-License-Identifier: MIT
#include "lib/unwind/image.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct htally_span nothing;

void htally_image_measure(struct htally_image *image)
{
	uintptr_t low = UINTPTR_MAX, high = 0;

	for (uint32_t i = 0; i < image->count; i++) {
		const Elf64_Phdr *header = &image->headers[i];

		if (header->p_type != PT_LOAD)
			continue;
		low = MIN_OF(low, header->p_vaddr);
		high = MAX_OF(high, header->p_vaddr + header->p_memsz);
	}
	image->span.low = image->bias + (low & -(uintptr_t)HTALLY_PAGE_MIN);
	image->span.high = image->bias + high;
}

bool htally_image_open(struct htally_image *image, uintptr_t start)
{
	const struct htally_span page = { 0, HTALLY_PAGE_MIN };
	const Elf64_Ehdr *elf = (const void *)start;

	if (start % HTALLY_PAGE_MIN ||
	    memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 ||
	    elf->e_phentsize != sizeof(Elf64_Phdr) || elf->e_phoff % 8 ||
	    !htally_span_holds(page, elf->e_phoff,
			       elf->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	image->headers = (const void *)(start + elf->e_phoff);
	image->count = elf->e_phnum;
	htally_image_measure(image);
	return image->span.low == start;
}

static struct htally_span segment_with(const struct htally_image *image,
				       uintptr_t address, uint32_t flags)
{
	for (uint32_t i = 0; i < image->count; i++) {
		const Elf64_Phdr *header = &image->headers[i];
		const uintptr_t low = image->bias + header->p_vaddr;

		if (header->p_type == PT_LOAD &&
		    (header->p_flags & flags) == flags &&
		    address - low < header->p_filesz)
			return (struct htally_span){ low,
						     low + header->p_filesz };
	}
	return nothing;
}

struct htally_span htally_image_segment(const struct htally_image *image,
					uintptr_t address)
{
	return segment_with(image, address, PF_R);
}

bool htally_image_is_code(const struct htally_image *image, uintptr_t address,
			  uint32_t size)
{
	return htally_span_holds(segment_with(image, address, PF_R | PF_X),
				 address, size);
}

/* The loader maps only PT_LOAD: any other header may point anywhere. */
static struct htally_span if_loaded(const struct htally_image *image,
				    uint64_t address, uint64_t size)
{
	const uintptr_t low = image->bias + address;

	if (!htally_span_holds(htally_image_segment(image, low), low, size))
		return nothing;
	return (struct htally_span){ low, low + size };
}

static struct htally_span find_build_id(struct htally_span notes,
					uint64_t align)
{
	uintptr_t at = notes.low;
	Elf64_Nhdr note;

	while (htally_span_holds(notes, at, sizeof(note))) {
		const uintptr_t name = at + sizeof(note);
		uintptr_t id;

		memcpy(&note, (const void *)at, sizeof(note));
		id = htally_align(name + note.n_namesz, align);
		if (!htally_span_holds(notes, id, note.n_descsz))
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp((const void *)name, "GNU", 4))
			return (struct htally_span){ id, id + note.n_descsz };
		at = htally_align(id + note.n_descsz, align);
	}
	return nothing;
}

struct htally_span htally_image_build_id(const struct htally_image *image)
{
	for (uint32_t i = 0; i < image->count; i++) {
		const Elf64_Phdr *header = &image->headers[i];
		struct htally_span id;

		if (header->p_type != PT_NOTE)
			continue;
		id = find_build_id(
			if_loaded(image, header->p_vaddr, header->p_filesz),
			header->p_align == 8 ? 8 : 4);
		if (id.low != id.high)
			return id;
	}
	return nothing;
}

const Elf64_Phdr *htally_image_header(const struct htally_image *image,
				      uint32_t type)
{
	for (uint32_t i = 0; i < image->count; i++) {
		const Elf64_Phdr *header = &image->headers[i];

		if (header->p_type == type)
			return header;
	}
	return NULL;
}

struct htally_span htally_image_index(const struct htally_image *image)
{
	const Elf64_Phdr *header = htally_image_header(image, PT_GNU_EH_FRAME);

	return header ? if_loaded(image, header->p_vaddr, header->p_filesz) :
			nothing;
}

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool find_section(int fd, Elf64_Shdr *section)
{
	static const char wanted[] = ".eh_frame";
	char name[sizeof(wanted)];
	Elf64_Shdr names;
	Elf64_Ehdr elf;

	if (!read_at(fd, &elf, sizeof(elf), 0) ||
	    !read_at(fd, &names, sizeof(names),
		     elf.e_shoff + elf.e_shstrndx * sizeof(names)))
		return false;
	for (size_t i = 0; i < elf.e_shnum; i++) {
		if (read_at(fd, section, sizeof(*section),
			    elf.e_shoff + i * sizeof(*section)) &&
		    read_at(fd, name, sizeof(name),
			    names.sh_offset + section->sh_name) &&
		    !memcmp(name, wanted, sizeof(name)))
			return true;
	}
	return false;
}

struct htally_span htally_image_read_frames(const struct htally_image *image,
					    const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf64_Shdr section;
	bool found;

	if (fd < 0)
		return nothing;
	found = find_section(fd, &section);
	close(fd);
	return found ? if_loaded(image, section.sh_addr, section.sh_size) :
		       nothing;
}
