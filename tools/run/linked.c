// SPDX-License-Identifier: MIT
#include "tools/run/linked.h"

#include <dlfcn.h>
#include <heaptally/profile.h>

#include "lib/unwind/frame.h"
#include "tools/util/cli.h"
#include "tools/util/map.h"

#define SYSTEM_FOLDERS "/usr/local/lib:/usr/local/lib64:/usr/lib64:/usr/lib"

/* A section of dynamic symbols or entries, and that of their strings. */
struct table {
	Elf *elf;
	Elf_Data *data;
	size_t strings;
};

struct listing {
	struct linked *linked;
	const struct htally_recording *recording;
	struct map names; /* that have been looked for */
};

static struct table table_of(const struct object *object, uint32_t type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr head;

	while ((section = elf_nextscn(object->elf, section)) &&
	       gelf_getshdr(section, &head))
		if (head.sh_type == type)
			return (struct table){ object->elf,
					       elf_getdata(section, NULL),
					       head.sh_link };
	return (struct table){ 0 };
}

static const char *string_at(const struct table *table, uint64_t offset)
{
	return elf_strptr(table->elf, table->strings, offset) ?: "";
}

static bool find_export(const struct object *object, const char *name,
			GElf_Sym *symbol)
{
	const struct table table = table_of(object, SHT_DYNSYM);

	for (int i = 0; gelf_getsym(table.data, i, symbol); i++)
		if (symbol->st_shndx != SHN_UNDEF &&
		    !strcmp(string_at(&table, symbol->st_name), name))
			return true;
	return false;
}

bool linked_exports(const struct object *object, const char *name)
{
	GElf_Sym symbol;

	return find_export(object, name, &symbol);
}

uint64_t linked_constant(const struct object *object, const char *name)
{
	const Elf_Data *data;
	uint64_t value = 0;
	GElf_Sym symbol;
	GElf_Shdr head;

	if (!find_export(object, name, &symbol) ||
	    !gelf_getshdr(elf_getscn(object->elf, symbol.st_shndx), &head) ||
	    head.sh_type != SHT_PROGBITS)
		return 0;
	data = elf_getdata_rawchunk(
		object->elf,
		(int64_t)(head.sh_offset + symbol.st_value - head.sh_addr),
		sizeof(value), ELF_T_XWORD);
	if (data)
		memcpy(&value, data->d_buf, sizeof(value));
	return value;
}

const struct object *linked_find(const struct linked *linked, const char *name)
{
	for (size_t i = 0; i < linked->count; i++)
		if (linked_exports(&linked->objects[i], name))
			return &linked->objects[i];
	return NULL;
}

static bool add(struct linked *linked, const char *path)
{
	struct object object = { 0 };

	if (linked->count == HTALLY_MODULES_MAX || object_open(&object, path))
		return false;
	linked->objects =
		cli_grow(linked->objects, linked->count, sizeof(object));
	linked->objects[linked->count++] = object;
	return true;
}

/* @owner is the path of the file whose folder $ORIGIN stands for. */
static bool add_from(struct linked *linked, const char *folders,
		     const char *owner, const char *name)
{
	const int origin = (int)(basename(owner) - owner);
	char *list = cli_format("%s", folders ?: ""), *rest = list;
	const char *folder;
	bool found = false;

	while (!found && (folder = strsep(&rest, ":"))) {
		const bool relative = !strncmp(folder, "$ORIGIN", 7) ||
				      !strncmp(folder, "${ORIGIN}", 9);
		char *path = cli_format(
			"%.*s%s/%s", relative ? origin : 0, owner,
			relative ? folder + strcspn(folder, "/") : folder,
			name);

		found = *folder && add(linked, path);
		free(path);
	}
	free(list);
	return found;
}

/* By the RUNPATH or RPATH of the object at @index. */
static bool add_by_own_path(struct linked *linked, size_t index,
			    const char *name)
{
	const char *owner = linked->objects[index].path;
	const struct table table =
		table_of(&linked->objects[index], SHT_DYNAMIC);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(table.data, i, &entry); i++)
		if ((entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) &&
		    add_from(linked, string_at(&table, entry.d_un.d_val), owner,
			     name))
			return true;
	return false;
}

/* Only those that a sample met are there, but they are where the loader found them. */
static bool add_recorded(const struct listing *listing, const char *name)
{
	const struct htally_module *module;

	for (size_t i = 0;
	     (module = htally_recording_module(listing->recording, i)); i++)
		if (!strcmp(basename(module->path), name))
			return add(listing->linked, module->path);
	return false;
}

static bool add_from_system(struct linked *linked, const char *name)
{
	Dl_info libc;

	/* Debian names that folder for the architecture. */
	if (dladdr(dlsym(RTLD_NEXT, "fopen"), &libc) &&
	    add_from(linked, "$ORIGIN", libc.dli_fname, name))
		return true;
	return add_from(linked, SYSTEM_FOLDERS, "", name);
}

static bool add_needed(struct listing *listing, size_t by, const char *name)
{
	struct linked *linked = listing->linked;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread. */
	const char *folders = getenv("LD_LIBRARY_PATH");

	if (strchr(name, '/'))
		return add(linked, name);
	return add_recorded(listing, name) ||
	       add_from(linked, folders, linked->objects->path, name) ||
	       add_by_own_path(linked, by, name) ||
	       add_by_own_path(linked, 0, name) ||
	       add_from_system(linked, name);
}

static void add_all_needed(struct listing *listing, size_t by)
{
	const struct table table =
		table_of(&listing->linked->objects[by], SHT_DYNAMIC);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(table.data, i, &entry); i++) {
		const char *name = entry.d_tag == DT_NEEDED ?
					   string_at(&table, entry.d_un.d_val) :
					   "";

		if (!*name || map_find(&listing->names, name, strlen(name)))
			continue;
		map_number(&listing->names, name, strlen(name));
		add_needed(listing, by, name);
	}
}

void linked_open(struct linked *linked,
		 const struct htally_recording *recording)
{
	struct listing listing = { .linked = linked, .recording = recording };

	*linked = (struct linked){ 0 };
	add(linked, htally_recording_host(recording)->program);
	for (size_t i = 0; i < linked->count; i++)
		add_all_needed(&listing, i);
	map_free(&listing.names);
}

void linked_close(struct linked *linked)
{
	for (size_t i = 0; i < linked->count; i++)
		object_close(&linked->objects[i]);
	free(linked->objects);
}
