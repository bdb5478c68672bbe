// SPDX-License-Identifier: MIT
#include "tools/profile/locate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/util/cli.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct search {
	const struct htally_module *module;
	const char *base_name;
	const char *link; /* from the .gnu_debuglink of the module's own file */
	GElf_Word link_crc;
	bool want_dwarf;
	struct object *found;
};

static bool has_dwarf(const struct object *object)
{
	return object_has_section(object, ".debug_info") ||
	       object_has_section(object, ".zdebug_info");
}

static bool matches(const struct search *search, const struct object *object)
{
	const struct htally_module *module = search->module;

	if (search->want_dwarf && !has_dwarf(object))
		return false;
	if (*module->build_id)
		return !strcmp(module->build_id, object->build_id);
	if (search->want_dwarf)
		return search->link && object_crc(object) == search->link_crc;
	return module->file_size == object->size &&
	       module->file_mtime_ns == object->mtime_ns;
}

/* Does nothing once a file has been found. -ESTALE means another build. */
static int __printf(2, 3) try_path(struct search *search, const char *fmt, ...)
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

static void try_folder(struct search *search, const char *folder)
{
	const char *path = search->module->path, *id = search->module->build_id;
	const char *suffix = search->want_dwarf ? ".debug" : "";

	if (strlen(id) > 2)
		try_path(search, "%s/.build-id/%.2s/%s%s", folder, id, id + 2,
			 suffix);
	try_path(search, "%s/%s", folder, path);
	try_path(search, "%s/%s", folder, search->base_name);
	if (search->want_dwarf)
		try_path(search, "%s/%s.debug", folder, search->base_name);
	if (!search->link)
		return;
	try_path(search, "%s/%s", folder, search->link);
	try_path(search, "%s/%.*s%s", folder, (int)(search->base_name - path),
		 path, search->link);
}

static void try_folders(struct search *search, pid_t pid)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread. */
	const char *own = getenv("HEAPTALLY_DEBUG_PATH");
	char *list = cli_format("%s:" SYSTEM_FOLDER, own ? own : "");
	char *rest = list;
	const char *folder;

	while ((folder = strsep(&rest, ":")))
		if (*folder)
			try_folder(search, folder);
	free(list);
	if (!pid)
		return;
	list = cli_format("/proc/%d/root" SYSTEM_FOLDER, (int)pid);
	try_folder(search, list);
	free(list);
}

static void find_debug(struct search *search, const struct object *own,
		       pid_t pid)
{
	const char *path = search->module->path;
	const int len = (int)(search->base_name - path);

	if (own->elf)
		search->link =
			dwelf_elf_gnu_debuglink(own->elf, &search->link_crc);
	if (search->link) {
		try_path(search, "%.*s%s", len, path, search->link);
		try_path(search, "%.*s.debug/%s", len, path, search->link);
	}
	try_folders(search, pid);
}

static char *explain(const struct htally_module *module, int cause)
{
	if (!*module->path)
		return cli_format("has lost its path (raise string-space)");
	if (cause == -ENOENT)
		return cli_format("is missing");
	if (cause == -ESTALE && !*module->build_id && !module->file_size)
		return cli_format(
			"has no build id to check it by (link it with -Wl,--build-id)");
	if (cause == -ESTALE || cause == -ENOEXEC)
		return cli_format("has changed since the recording");
	/* NOLINTNEXTLINE(concurrency-mt-unsafe) */
	return cli_format("can't be read (%s)", strerror(-cause));
}

char *locate_module(const struct htally_module *module, pid_t pid,
		    struct object *own, struct object *debug)
{
	struct search search = {
		.module = module,
		.base_name = basename(module->path),
		.found = own,
	};
	const int cause = try_path(&search, "%s", module->path);

	/* A host in a container, and one whose program has been replaced. */
	if (pid) {
		try_path(&search, "/proc/%d/root/%s", (int)pid, module->path);
		try_path(&search, "/proc/%d/exe", (int)pid);
	}
	try_folders(&search, 0);
	if (!has_dwarf(own)) {
		search.want_dwarf = true;
		search.found = debug;
		find_debug(&search, own, pid);
	}
	return own->elf || debug->elf ? NULL : explain(module, cause);
}
