// SPDX-License-Identifier: MIT
#include "tools/profile/search.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/unwind/frame.h"
#include "tools/util/cli.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

/* An older recording has only the first 32 bytes of a longer id. */
static bool same_build(const char *recorded, const char *found)
{
	const size_t len = strlen(recorded);

	return !strncmp(recorded, found, len) &&
	       (!found[len] || len / 2 == HTALLY_BUILD_ID_MAX);
}

static bool matches(const struct search *search, const struct object *object)
{
	if ((search->kind == SEARCH_DWARF && !object_has_dwarf(object) &&
	     !object_section(object, ".debug_str")) ||
	    (search->kind == SEARCH_SYMBOLS &&
	     !object_section(object, ".symtab")))
		return false;
	if (*search->build_id)
		return same_build(search->build_id, object->build_id);
	if (search->kind != SEARCH_BINARY)
		return search->link && object_crc(object) == search->link_crc;
	return search->size == object->size &&
	       search->mtime_ns == object->mtime_ns;
}

int search_path(struct search *search, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int ret;

	if (search->found->elf)
		return 0;
	va_start(args, fmt);
	ret = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (ret < 0 || ret >= (int)sizeof(path))
		return -ENAMETOOLONG;
	ret = object_open(search->found, path);
	if (ret || matches(search, search->found))
		return ret;
	object_close(search->found);
	return -ESTALE;
}

void search_entries(struct search *search, const char *folder,
		    const char *start)
{
	DIR *entries = search->found->elf ? NULL : opendir(folder);
	const struct dirent *entry;

	if (!entries)
		return;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread. */
	while (!search->found->elf && (entry = readdir(entries)))
		if (!strncmp(entry->d_name, start, strlen(start)))
			search_path(search, "%s/%s", folder, entry->d_name);
	closedir(entries);
}

/* As a debuginfod client lays out its cache. */
static void try_cache(struct search *search, const char *base, const char *rest)
{
	if (base && *base && *search->build_id)
		search_path(search, "%s%s/%s/%s", base, rest, search->build_id,
			    search->kind == SEARCH_BINARY ? "executable" :
							    "debuginfo");
}

static void try_folder(struct search *search, const char *folder)
{
	const char *suffix = search->kind == SEARCH_BINARY ? "" : ".debug";
	const char *id = search->build_id;

	if (strlen(id) > 2)
		search_path(search, "%s/.build-id/%.2s/%s%s", folder, id,
			    id + 2, suffix);
	try_cache(search, folder, "");
	for (size_t i = 0; i < ARRAY_SIZE(search->paths); i++) {
		const char *path = search->paths[i], *name = basename(path);

		if (!*path)
			continue;
		search_path(search, "%s/%s", folder, path);
		search_path(search, "%s/%s", folder, name);
		if (*suffix) {
			search_path(search, "%s/%s.debug", folder, path);
			search_path(search, "%s/%s.debug", folder, name);
		}
		if (search->link)
			search_path(search, "%s/%.*s%s", folder,
				    (int)(name - path), path, search->link);
	}
	if (search->link)
		search_path(search, "%s/%s", folder, search->link);
}

/* The user's folders are small, and a file may have any name there. */
static void try_every_file(struct search *search, const char *folder)
{
	char *shared = cli_format("%s/.dwz", folder);

	search_entries(search, folder, "");
	search_entries(search, shared, "");
	free(shared);
}

static const char *variable(const char *name)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread. */
	const char *value = getenv(name);

	return value ? value : "";
}

static void try_own_folders(struct search *search,
			    void (*try)(struct search *, const char *))
{
	char *list = cli_format("%s", variable("HEAPTALLY_DEBUG_PATH"));
	char *rest = list;
	const char *folder;

	while ((folder = strsep(&rest, ":")))
		if (*folder)
			try(search, folder);
	free(list);
}

void search_folders(struct search *search)
{
	char inside[64];

	try_own_folders(search, try_folder);
	try_folder(search, SYSTEM_FOLDER);
	if (search->pid) {
		snprintf(inside, sizeof(inside), "/proc/%d/root" SYSTEM_FOLDER,
			 (int)search->pid);
		try_folder(search, inside);
	}
	try_cache(search, variable("DEBUGINFOD_CACHE_PATH"), "");
	try_cache(search, variable("XDG_CACHE_HOME"), "/debuginfod_client");
	try_cache(search, variable("HOME"), "/.cache/debuginfod_client");
	try_cache(search, variable("HOME"), "/.debuginfod_client_cache");
	if (*search->build_id)
		try_own_folders(search, try_every_file);
}
