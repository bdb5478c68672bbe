// SPDX-License-Identifier: MIT
#include "tools/profile/locate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/profile/expand.h"
#include "tools/profile/live.h"
#include "tools/profile/search.h"
#include "tools/util/cli.h"

#define ADVICE "point HEAPTALLY_DEBUG_PATH at a folder with build "

/* With its last slash. The caller frees it. */
static char *folder_of(const char *path)
{
	return cli_format("%.*s", (int)(basename(path) - path), path);
}

/* A path from the kernel, less its mark for a file that is gone. */
static char *without_mark(const char *path)
{
	const size_t len = strlen(path), mark = strlen(" (deleted)");
	const bool gone =
		len > mark && !strcmp(path + len - mark, " (deleted)");

	return cli_format("%.*s", (int)(gone ? len - mark : len), path);
}

/* A host may be in a container, and its files may have been moved or removed. */
static void try_live(struct search *search, const struct htally_module *module)
{
	const int pid = (int)search->pid;
	struct mapping mapping;
	char *descriptors;

	for (size_t i = 0; i < ARRAY_SIZE(search->paths); i++)
		search_path(search, "/proc/%d/root/%s", pid, search->paths[i]);
	search_path(search, "/proc/%d/exe", pid);
	if (!search->found->elf && live_mapping(pid, module->start, &mapping)) {
		search_path(search, "%s", mapping.path);
		search_path(search, "/proc/%d/root/%s", pid, mapping.path);
		/* Only root may follow these links. */
		search_path(search, "/proc/%d/map_files/%llx-%llx", pid,
			    (unsigned long long)mapping.start,
			    (unsigned long long)mapping.end);
		free(mapping.path);
	}
	descriptors = cli_format("/proc/%d/fd", pid);
	search_entries(search, descriptors, "");
	free(descriptors);
}

/* An upgrade may leave libx.so.1.2 or libx.so.old beside the new libx.so. */
static void try_neighbours(struct search *search, const char *path)
{
	const char *name = basename(path);
	char *stem = cli_format("%.*s", (int)strcspn(name, ".-"), name);
	char *folder = folder_of(path);

	if (*stem)
		search_entries(search, folder, stem);
	free(folder);
	free(stem);
}

/* Returns why the file at the module's path would not do, or 0. */
static int find_own(struct search *search, const struct htally_module *module)
{
	int cause = search_path(search, "%s", search->paths[0]);

	if (*search->paths[1])
		cause = search_path(search, "%s", search->paths[1]);
	if (search->pid)
		try_live(search, module);
	search_folders(search);
	for (size_t i = 0; i < ARRAY_SIZE(search->paths); i++)
		try_neighbours(search, search->paths[i]);
	return cause;
}

static bool copy_from_memory(struct search *search,
			     const struct htally_module *module)
{
	const int fd = live_copy(search->pid, module);

	if (fd < 0)
		return false;
	search_path(search, "/proc/self/fd/%d", fd);
	close(fd);
	search->found->bias = module->bias;
	return search->found->elf;
}

/* Returns whether a file of the debug link's name is of another build. */
static bool find_debug(struct search *search, const struct object *own)
{
	const char *const paths[] = { search->paths[0], search->paths[1],
				      own->elf ? own->path : "" };
	bool stale = false;

	for (size_t i = 0; search->link && i < ARRAY_SIZE(paths); i++) {
		char *folder = folder_of(paths[i]);

		/* The link may have the binary's own name. */
		if (*folder && strcmp(search->link, basename(paths[i])) != 0)
			stale |= search_path(search, "%s%s", folder,
					     search->link) == -ESTALE;
		if (*folder)
			stale |= search_path(search, "%s.debug/%s", folder,
					     search->link) == -ESTALE;
		free(folder);
	}
	search_folders(search);
	return stale && !search->found->elf;
}

static char *find_debug_or_symbols(struct search search,
				   struct module_files *files)
{
	const struct object *own = &files->own;
	bool stale;

	search.kind = SEARCH_DWARF;
	search.found = &files->debug;
	if (own->elf) {
		search.build_id = *search.build_id ? own->build_id : "";
		search.link =
			dwelf_elf_gnu_debuglink(own->elf, &search.link_crc);
	}
	stale = find_debug(&search, own);
	search.kind = SEARCH_SYMBOLS;
	if (!object_section(own, ".symtab"))
		find_debug(&search, own);
	if (!stale || files->debug.elf)
		return NULL;
	return cli_format(
		"links to the debug file %s, but that is of another build",
		search.link);
}

/* libdw would take dwz's shared file by its name alone, from fewer places. */
static char *find_shared(const struct object *dwarf, pid_t pid,
			 struct object *shared)
{
	char *id, *problem = NULL;
	const char *name = object_shared_link(dwarf, &id);
	struct search search = {
		.kind = SEARCH_DWARF,
		.paths = { name, "" },
		.build_id = id,
		.pid = pid,
		.found = shared,
	};
	char *real, *folder;

	if (!name)
		return NULL;
	/* The name may be relative to a debug file that .build-id links to. */
	real = realpath(dwarf->path, NULL);
	folder = folder_of(real ? real : dwarf->path);
	search_path(&search, "%s%s", *name == '/' ? "" : folder, name);
	search_path(&search, "%s%s", folder, basename(name));
	search_folders(&search);
	if (!shared->elf)
		problem = cli_format(
			"lacks dwz's shared file %s, so its DWARF is not read; " ADVICE
			"%s",
			name, id);
	free(folder);
	free(real);
	free(id);
	return problem;
}

static char *prepare_dwarf(struct module_files *files, struct object *dwarf,
			   pid_t pid)
{
	const char *form = expand_zstd(dwarf);
	char *problem = form ? NULL : find_shared(dwarf, pid, &files->shared);

	if (files->shared.elf)
		form = expand_zstd(&files->shared);
	return form ? cli_format("has %s, so its DWARF is not read", form) :
		      problem;
}

static char *why_missing(const struct htally_module *module, int cause)
{
	if (!*module->path)
		return cli_format("has lost its path (raise string-space)");
	if (cause == -ENOENT)
		return cli_format("is missing");
	if (cause == -ESTALE && !*module->build_id && !module->file_size)
		return cli_format(
			"has no build id to check it by (link it with -Wl,--build-id, or record with module-paths=on)");
	if (cause == -ESTALE || cause == -ENOEXEC)
		return cli_format("has changed since the recording");
	/* NOLINTNEXTLINE(concurrency-mt-unsafe) */
	return cli_format("can't be read (%s)", strerror(-cause));
}

static char *explain(const struct htally_module *module, int cause, bool copied)
{
	char *why = why_missing(module, cause);
	char *text =
		cli_format("%s, so its frames are addresses%s%s%s", why,
			   copied ? ", but for exported functions" : "",
			   *module->build_id ? "; to name them, " ADVICE : "",
			   module->build_id);

	free(why);
	return text;
}

/* Keeps the later of two problems, which is the one that loses more. */
static char *worse(char *earlier, char *later)
{
	if (!later)
		return earlier;
	free(earlier);
	return later;
}

char *locate_module(const struct htally_module *module, pid_t pid,
		    struct module_files *files, const struct object **dwarf)
{
	char *real = without_mark(module->real_path ? module->real_path : "");
	struct search search = {
		.paths = { module->path, real },
		.build_id = module->build_id,
		.size = module->file_size,
		.mtime_ns = module->file_mtime_ns,
		.pid = pid,
		.found = &files->own,
	};
	const int cause = find_own(&search, module);
	struct object *full = &files->own;
	char *problem = NULL, *unready;
	const char *form;

	if (!object_has_dwarf(full)) {
		problem = find_debug_or_symbols(search, files);
		full = &files->debug;
	}
	if (!files->own.elf && !files->debug.elf)
		problem = worse(
			problem,
			explain(module, cause,
				pid && *module->build_id &&
					copy_from_memory(&search, module)));
	free(real);
	form = full->elf ? NULL : expand_debugdata(&files->own, &files->mini);
	if (form)
		problem = worse(
			problem,
			cli_format(
				"has %s, so only exported functions are named",
				form));
	*dwarf = NULL;
	if (!object_has_dwarf(full))
		return problem;
	unready = prepare_dwarf(files, full, pid);
	*dwarf = unready ? NULL : full;
	return worse(problem, unready);
}

void module_files_close(struct module_files *files)
{
	object_close(&files->mini);
	object_close(&files->shared);
	object_close(&files->debug);
	object_close(&files->own);
}

bool module_files_rewritten(const struct module_files *files)
{
	return object_rewritten(&files->own) ||
	       object_rewritten(&files->debug) ||
	       object_rewritten(&files->shared);
}

const char *module_files_symbol(struct module_files *files, uint64_t address)
{
	const char *name = object_symbol(&files->debug, address);

	if (!name)
		name = object_symbol(&files->own, address);
	return name ? name : object_symbol(&files->mini, address);
}
