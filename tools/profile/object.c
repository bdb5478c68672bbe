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
#include "tools/profile/dynamic.h"
#include "tools/util/cli.h"

static uint64_t mtime_of(const struct stat *info)
{
	return (uint64_t)info->st_mtim.tv_sec * NS_PER_S +
	       (uint64_t)info->st_mtim.tv_nsec;
}

static char *in_hex(const void *bytes, size_t len)
{
	char *hex = cli_resize(NULL, 2 * len + 1, 1);

	*hex = '\0';
	for (size_t i = 0; i < len; i++)
		snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
	return hex;
}

/*
 * .gnu_debugaltlink has a name and an id. DWARF 5's .debug_sup puts three bytes
 * before the name, of which the last is 1 in the shared file itself, and a
 * length before the id.
 */
static const char *read_link(const struct object *object, const char *section,
			     size_t before, size_t between, char **id)
{
	const Elf_Data *data =
		elf_getdata(object_section(object, section), NULL);
	const char *name;
	size_t used;

	if (!data || !data->d_buf || data->d_size <= before)
		return NULL;
	name = (const char *)data->d_buf + before;
	used = before + strnlen(name, data->d_size - before) + 1 + between;
	if (used >= data->d_size)
		return NULL;
	*id = in_hex((const char *)data->d_buf + used, data->d_size - used);
	return name;
}

const char *object_shared_link(const struct object *object, char **id)
{
	const char *name;

	*id = NULL;
	name = read_link(object, ".gnu_debugaltlink", 0, 0, id);
	return name ? name : read_link(object, ".debug_sup", 3, 1, id);
}

static char *read_build_id(const struct object *object)
{
	const void *id = NULL;
	const ssize_t found = dwelf_elf_gnu_build_id(object->elf, &id);
	const char *name;
	char *hex = NULL;

	if (found > 0)
		return in_hex(id, (size_t)found);
	/* DWARF 5's shared file has a checksum in place of one. */
	name = read_link(object, ".debug_sup", 3, 1, &hex);
	if (name && name[-1])
		return hex;
	free(hex);
	return in_hex("", 0);
}

static void read_sections(struct object *object)
{
	Elf_Scn *section = NULL;
	GElf_Shdr head;

	while ((section = elf_nextscn(object->elf, section)) &&
	       gelf_getshdr(section, &head))
		if (head.sh_flags & SHF_EXECINSTR)
			spans_add(&object->code, head.sh_addr,
				  head.sh_addr + head.sh_size, 0);
	spans_sort(&object->code);
	object->build_id = read_build_id(object);
}

void object_keep(struct object *object, void *bytes)
{
	object->kept = cli_grow(object->kept, object->kept_count,
				sizeof(*object->kept));
	object->kept[object->kept_count++] = bytes;
}

int object_adopt(struct object *object, void *bytes, size_t size)
{
	Elf *elf = size ? elf_memory(bytes, size) : NULL;

	*object = (struct object){ 0 };
	if (elf_kind(elf) != ELF_K_ELF) {
		elf_end(elf);
		free(bytes);
		return -ENOEXEC;
	}
	*object = (struct object){ .elf = elf, .fd = -1, .size = size };
	object_keep(object, bytes);
	read_sections(object);
	return 0;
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
	/* A private mapping lets expand_zstd() change section headers. */
	if (!fstat(fd, &info) && elf_version(EV_CURRENT) != EV_NONE)
		elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf_kind(elf) != ELF_K_ELF) {
		elf_end(elf);
		close(fd);
		return -ENOEXEC;
	}
	object->elf = elf;
	object->fd = fd;
	object->size = (uint64_t)info.st_size;
	object->mtime_ns = mtime_of(&info);
	object->path = cli_format("%s", path);
	read_sections(object);
	return 0;
}

void object_close(struct object *object)
{
	if (!object->elf)
		return;
	elf_end(object->elf);
	if (object->fd >= 0)
		close(object->fd);
	for (size_t i = 0; i < object->kept_count; i++)
		free(object->kept[i]);
	free(object->kept);
	free(object->path);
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

Elf_Scn *object_section(const struct object *object, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr head;
	size_t names;

	if (!object->elf || elf_getshdrstrndx(object->elf, &names))
		return NULL;
	while ((section = elf_nextscn(object->elf, section)) &&
	       gelf_getshdr(section, &head)) {
		const char *own = elf_strptr(object->elf, names, head.sh_name);

		if (own && !strcmp(own, name))
			return head.sh_type != SHT_NOBITS ? section : NULL;
	}
	return NULL;
}

bool object_has_dwarf(const struct object *object)
{
	return object_section(object, ".debug_info") ||
	       object_section(object, ".zdebug_info");
}

uint32_t object_crc(const struct object *object)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(object->elf, &size);

	return (uint32_t)crc32_z(0, (const Bytef *)bytes, size);
}

static const char *name_of(const struct object *object, uint32_t offset)
{
	const Elf_Data *names = object->symbol_names;
	const char *text = names ? names->d_buf : NULL;

	if (!text || offset >= names->d_size ||
	    !memchr(text + offset, '\0', names->d_size - offset))
		return NULL;
	return text + offset;
}

/* The fullest one. Sets the object's symbol_names too. */
static Elf_Data *find_symbol_table(struct object *object)
{
	Elf_Scn *section = NULL;
	Elf_Data *table = NULL;
	GElf_Shdr head;

	if (!elf_nextscn(object->elf, NULL))
		dynamic_symbols(object->elf, object->bias, &table,
				&object->symbol_names);
	while ((section = elf_nextscn(object->elf, section)) &&
	       gelf_getshdr(section, &head)) {
		if (head.sh_type == SHT_SYMTAB ||
		    (head.sh_type == SHT_DYNSYM && !table)) {
			table = elf_getdata(section, NULL);
			object->symbol_names = elf_getdata(
				elf_getscn(object->elf, head.sh_link), NULL);
		}
	}
	return table;
}

/* Of aliases, the one with the fewest leading underscores is the familiar one. */
static void read_symbols(struct object *object)
{
	Elf_Data *table = find_symbol_table(object);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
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
	object->symbols_read = true;
}

const struct spans *object_functions(struct object *object)
{
	if (object->elf && !object->symbols_read)
		read_symbols(object);
	return &object->symbols;
}

const char *object_symbol(struct object *object, uint64_t address)
{
	const struct span *span = spans_find(object_functions(object), address);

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
