// SPDX-License-Identifier: MIT
#include "tools/profile/live.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/util/cli.h"

/* The extent of a module comes from a recording, which may be damaged. */
#define COPY_MAX (UINT64_C(1) << 30)

bool live_mapping(pid_t pid, uint64_t address, struct mapping *mapping)
{
	char *name = cli_format("/proc/%d/maps", (int)pid), *line = NULL;
	FILE *file = fopen(name, "re");
	size_t room = 0;

	mapping->path = NULL;
	while (file && !mapping->path && getline(&line, &room, file) > 0) {
		const char *path = strchr(line, '/');
		char *rest;

		mapping->start = strtoull(line, &rest, 16);
		mapping->end = strtoull(rest + 1, NULL, 16);
		if (path && address >= mapping->start && address < mapping->end)
			mapping->path = cli_format(
				"%.*s", (int)strcspn(path, "\n"), path);
	}
	if (file)
		fclose(file);
	free(line);
	free(name);
	return mapping->path;
}

static bool get(int fd, void *bytes, size_t size, uint64_t offset)
{
	return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool put(int fd, const void *bytes, size_t size, uint64_t offset)
{
	return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool copy_segment(int memory, int copy, const Elf64_Phdr *head,
			 uint64_t bias)
{
	char block[1 << 16];

	for (uint64_t at = 0; at < head->p_filesz; at += sizeof(block)) {
		const size_t size = MIN_OF(sizeof(block), head->p_filesz - at);

		if (!get(memory, block, size, bias + head->p_vaddr + at) ||
		    !put(copy, block, size, head->p_offset + at))
			return false;
	}
	return true;
}

static bool copy_module(int memory, int copy,
			const struct htally_module *module)
{
	uint64_t left = COPY_MAX;
	Elf64_Ehdr elf;
	Elf64_Phdr head;

	if (!get(memory, &elf, sizeof(elf), module->start) ||
	    memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	for (size_t i = 0; i < elf.e_phnum; i++) {
		if (!get(memory, &head, sizeof(head),
			 module->start + elf.e_phoff + i * sizeof(head)))
			return false;
		if (head.p_type != PT_LOAD)
			continue;
		if (head.p_filesz > left || head.p_offset > COPY_MAX ||
		    !copy_segment(memory, copy, &head, module->bias))
			return false;
		left -= head.p_filesz;
	}
	elf.e_shoff = elf.e_shnum = elf.e_shstrndx = 0;
	return put(copy, &elf, sizeof(elf), 0);
}

int live_copy(pid_t pid, const struct htally_module *module)
{
	char *name = cli_format("/proc/%d/mem", (int)pid);
	const int memory = open(name, O_RDONLY | O_CLOEXEC);
	int copy;

	free(name);
	if (memory < 0)
		return -1;
	copy = memfd_create("module", MFD_CLOEXEC);
	if (copy >= 0 && !copy_module(memory, copy, module)) {
		close(copy);
		copy = -1;
	}
	close(memory);
	return copy;
}
