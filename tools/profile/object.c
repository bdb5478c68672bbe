// SPDX-License-Identifier: MIT
#include "tools/profile/object.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/clock.h"
#include "tools/util/cli.h"

static uint64_t mtime_of(const struct stat *info)
{
	return (uint64_t)info->st_mtim.tv_sec * NS_PER_S +
	       (uint64_t)info->st_mtim.tv_nsec;
}

static char *read_build_id(Elf *elf)
{
	const void *id = NULL;
	const ssize_t found = dwelf_elf_gnu_build_id(elf, &id);
	const size_t len = found > 0 ? (size_t)found : 0;
	char *hex = cli_resize(NULL, 2 * len + 1, 1);

	*hex = '\0';
	for (size_t i = 0; i < len; i++)
		snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
	return hex;
}

static void read_sections(struct object *object)
{
	Elf_Scn *section = NULL;
	GElf_Shdr head;

	while ((section = elf_nextscn(object->elf, section)) &&
	       gelf_getshdr(section, &head)) {
		if (head.sh_flags & SHF_EXECINSTR)
			spans_add(&object->code, head.sh_addr,
				  head.sh_addr + head.sh_size, 0);
		if (head.sh_type == SHT_SYMTAB ||
		    (head.sh_type == SHT_DYNSYM && !object->symbol_table)) {
			object->symbol_table = elf_getdata(section, NULL);
			object->symbol_names = head.sh_link;
		}
	}
	spans_sort(&object->code);
}

int object_open(struct object *object, const char *path)
{
	struct stat info;
	Elf *elf = NULL;
	int fd;

	*object = (struct object){ 0 };
	/* The path is from a recording, and to open a device may act on it. */
	if (stat(path, &info))
		return -errno;
	if (!S_ISREG(info.st_mode))
		return -ENOEXEC;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (!fstat(fd, &info) && elf_version(EV_CURRENT) != EV_NONE)
		elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) != ELF_K_ELF) {
		elf_end(elf);
		close(fd);
		return -ENOEXEC;
	}
	object->elf = elf;
	object->fd = fd;
	object->size = (uint64_t)info.st_size;
	object->mtime_ns = mtime_of(&info);
	object->build_id = read_build_id(elf);
	read_sections(object);
	return 0;
}

void object_close(struct object *object)
{
	if (!object->elf)
		return;
	elf_end(object->elf);
	close(object->fd);
	free(object->build_id);
	spans_free(&object->code);
	spans_free(&object->symbols);
	*object = (struct object){ 0 };
}

bool object_rewritten(const struct object *object)
{
	struct stat info;

	return object->elf && (fstat(object->fd, &info) ||
			       (uint64_t)info.st_size != object->size ||
			       mtime_of(&info) != object->mtime_ns);
}

bool object_has_section(const struct object *object, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr head;
	size_t names;

	if (!object->elf || elf_getshdrstrndx(object->elf, &names))
		return false;
	while ((section = elf_nextscn(object->elf, section)) &&
	       gelf_getshdr(section, &head)) {
		const char *own = elf_strptr(object->elf, names, head.sh_name);

		if (own && !strcmp(own, name))
			return head.sh_type != SHT_NOBITS;
	}
	return false;
}

uint32_t object_crc(const struct object *object)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(object->elf, &size);

	return (uint32_t)crc32_z(0, (const Bytef *)bytes, size);
}

static const char *name_of(const struct object *object, uint32_t offset)
{
	return elf_strptr(object->elf, object->symbol_names, offset);
}

/* Of aliases, the one with the fewest leading underscores is the familiar one. */
static void read_symbols(struct object *object)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(object->symbol_table, i, &symbol); i++) {
		const int type = GELF_ST_TYPE(symbol.st_info);
		const char *name = name_of(object, symbol.st_name);
		uint64_t rank;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) ||
		    symbol.st_shndx == SHN_UNDEF || !name || !*name)
			continue;
		rank = UINT32_MAX - (uint32_t)strspn(name, "_");
		spans_add(&object->symbols, symbol.st_value,
			  symbol.st_value + symbol.st_size,
			  rank << 32 | symbol.st_name);
	}
	spans_sort(&object->symbols);
	object->symbol_table = NULL;
}

const char *object_symbol(struct object *object, uint64_t address)
{
	const struct span *span;

	if (object->symbol_table)
		read_symbols(object);
	span = spans_find(&object->symbols, address);
	return span ? name_of(object, (uint32_t)span->value) : NULL;
}

bool object_text(const struct object *object, GElf_Phdr *text)
{
	unsigned int found = 0;
	GElf_Phdr head;

	for (int i = 0; object->elf && gelf_getphdr(object->elf, i, &head); i++)
		if (head.p_type == PT_LOAD && (head.p_flags & PF_X) &&
		    head.p_filesz) {
			*text = head;
			found++;
		}
	return found == 1;
}
