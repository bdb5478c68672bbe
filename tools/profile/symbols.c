// SPDX-License-Identifier: MIT
#include "tools/profile/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "tools/jit/names.h"
#include "tools/profile/debuginfo.h"
#include "tools/profile/demangle.h"
#include "tools/profile/locate.h"
#include "tools/profile/tails.h"
#include "tools/util/cli.h"
#include "tools/util/map.h"

struct binary {
	const char *path;
	struct module_files files;
	struct debuginfo *info;
	bool warned_of_info;
	struct tails tails;
	struct symbol_segment text;
};

struct symbols {
	struct map strings;
	struct map binaries;
	struct map addresses;
	struct map named;
	struct map processes; /* to struct jit_names */
	const char **warnings;
	size_t warning_count;
	size_t warned;
};

struct symbols *symbols_new(void)
{
	struct symbols *symbols = cli_resize(NULL, 1, sizeof(*symbols));

	*symbols = (struct symbols){ 0 };
	return symbols;
}

static void close_files(struct binary *binary)
{
	debuginfo_close(binary->info);
	binary->info = NULL;
	tails_free(&binary->tails);
	module_files_close(&binary->files);
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	for (size_t i = 0; i < symbols->binaries.count; i++)
		close_files(symbols->binaries.entries[i]->value);
	for (size_t i = 0; i < symbols->processes.count; i++)
		jit_names_free(symbols->processes.entries[i]->value);
	map_free(&symbols->processes);
	map_free(&symbols->binaries);
	map_free(&symbols->addresses);
	map_free(&symbols->named);
	map_free(&symbols->strings);
	free(symbols->warnings);
	free(symbols);
}

const char *symbols_intern(struct symbols *symbols, const char *text)
{
	const char *bytes = text ? text : "";
	const uint32_t number =
		map_number(&symbols->strings, bytes, strlen(bytes));

	return symbols->strings.entries[number]->key;
}

static const char *intern_and_free(struct symbols *symbols, char *text)
{
	const char *kept = symbols_intern(symbols, text);

	free(text);
	return kept;
}

const char *symbols_warning(const struct symbols *symbols, size_t index)
{
	return index < symbols->warning_count ? symbols->warnings[index] : NULL;
}

void symbols_warn(struct symbols *symbols)
{
	while (symbols->warned < symbols->warning_count)
		cli_note("warning: %s", symbols->warnings[symbols->warned++]);
}

static const char *or_unnamed(const char *path)
{
	return *path ? path : "[unnamed]";
}

static void add_warning(struct symbols *symbols, const struct binary *binary,
			const char *problem)
{
	char *text = cli_format("%s %s", or_unnamed(binary->path), problem);

	symbols->warnings = cli_grow(symbols->warnings, symbols->warning_count,
				     sizeof(*symbols->warnings));
	symbols->warnings[symbols->warning_count++] =
		intern_and_free(symbols, text);
}

static void open_files(struct symbols *symbols, struct binary *binary,
		       const struct htally_module *module, pid_t pid)
{
	struct module_files *files = &binary->files;
	const struct object *dwarf;
	char *problem = locate_module(module, pid, files, &dwarf);
	GElf_Phdr text;

	/* The vDSO has no file. */
	if (problem && strncmp(basename(module->path), "linux-vdso", 10) != 0)
		add_warning(symbols, binary, problem);
	if (dwarf)
		binary->info = debuginfo_open(dwarf, &files->shared);
	if (object_text(&files->own, &text))
		binary->text =
			(struct symbol_segment){ text.p_vaddr, text.p_memsz,
						 text.p_offset };
	free(problem);
}

struct binary *symbols_binary(struct symbols *symbols,
			      const struct htally_module *module, pid_t pid)
{
	const char *path = symbols_intern(symbols, module->path);
	const bool has_id = *module->build_id;
	const struct map_words key = {
		(uintptr_t)path,
		has_id ? (uintptr_t)symbols_intern(symbols, module->build_id) :
			 module->file_mtime_ns,
		has_id ? UINT64_MAX : module->file_size,
	};
	struct binary *binary = map_get(&symbols->binaries, MAP_KEY(key));

	if (!binary) {
		binary = map_add(&symbols->binaries, MAP_KEY(key),
				 sizeof(*binary));
		binary->path = path;
		open_files(symbols, binary, module, pid);
	} else if (module_files_rewritten(&binary->files)) {
		close_files(binary);
		open_files(symbols, binary, module, pid);
	}
	return binary;
}

struct symbol_segment binary_text(const struct binary *binary)
{
	return binary->text;
}

static struct symbol_chain *add_chain(struct map *map, struct map_words key,
				      size_t count)
{
	struct symbol_chain *chain =
		map_add(map, MAP_KEY(key),
			sizeof(*chain) + count * sizeof(*chain->items));

	chain->count = count;
	return chain;
}

const struct symbol_chain *symbols_named(struct symbols *symbols,
					 const char *name, const char *file,
					 uint32_t line)
{
	const char *own = symbols_intern(symbols, name);
	const struct symbol symbol = {
		.name = own,
		.system_name = own,
		.file = symbols_intern(symbols, file),
		.line = line,
	};
	const struct map_words key = { (uintptr_t)own, (uintptr_t)symbol.file,
				       line };
	struct symbol_chain *chain = map_get(&symbols->named, MAP_KEY(key));

	if (!chain) {
		chain = add_chain(&symbols->named, key, 1);
		chain->items[0] = symbol;
	}
	return chain;
}

/* A generic lambda's has template arguments. */
static bool is_bare_call_operator(const char *name)
{
	return !strcmp(name, "operator()") ||
	       !strncmp(name, "operator()<", strlen("operator()<"));
}

/* @linked is the symbol table's name, for a function that is not inlined. */
static void describe(struct symbols *symbols, struct symbol *symbol,
		     const struct debuginfo_scope *scope, const char *linked)
{
	const char *name = scope->name ? scope->name : linked;

	/* In C a linkage name is an alias, and the plain name is better. */
	if (symbol_is_mangled(scope->linkage_name))
		name = scope->linkage_name;
	else if (symbol_is_mangled(linked))
		name = linked;
	/* But a function that is extern "C" goes by its bare name. */
	else if (scope->qualified && !linked)
		name = scope->qualified;
	symbol->system_name = symbols_intern(symbols, name);
	symbol->name =
		name && name == scope->qualified && name != scope->name ?
			symbol->system_name :
			intern_and_free(symbols,
					symbol_demangle(symbol->system_name));
	if (scope->file && *scope->file != '/' && scope->folder &&
	    *scope->folder == '/')
		symbol->file = intern_and_free(
			symbols,
			cli_format("%s/%s", scope->folder, scope->file));
	else
		symbol->file = symbols_intern(symbols, scope->file);
	symbol->line = scope->line;
	/* With line tables only, nothing but its place tells a lambda apart. */
	if (is_bare_call_operator(symbol->name) && *symbol->file)
		symbol->name = intern_and_free(
			symbols,
			cli_format("%s at %s:%" PRIu32, symbol->name,
				   basename(symbol->file), symbol->line));
}

static void name_by_address(struct symbols *symbols, struct symbol *symbol,
			    struct binary *binary, uint64_t address)
{
	char *jumps = tails_find(&binary->tails, &binary->files.own, address);

	symbol->name = intern_and_free(
		symbols,
		cli_format("%s+%#" PRIx64, basename(or_unnamed(binary->path)),
			   address));
	symbol->system_name = intern_and_free(
		symbols, cli_format("%s%s", symbol->name, jumps));
	free(jumps);
}

static void warn_of_info(struct symbols *symbols, struct binary *binary)
{
	const char *problem = debuginfo_problem(binary->info);

	if (problem && !binary->warned_of_info)
		add_warning(symbols, binary, problem);
	binary->warned_of_info |= problem != NULL;
}

static struct symbol_chain *resolve(struct symbols *symbols,
				    struct binary *binary, struct map_words key,
				    uint64_t address)
{
	const char *linked = module_files_symbol(&binary->files, address);
	struct debuginfo_scope scopes[DEBUGINFO_SCOPES];
	struct symbol_chain *chain;
	size_t count = 0;

	if (binary->info) {
		count = debuginfo_find(binary->info, address, scopes);
		warn_of_info(symbols, binary);
	}
	/* The call into the library is the host's, though our header spells it. */
	if (count > 1 && scopes[count - 1].name &&
	    !strcmp(scopes[count - 1].name, "htally_alloc_note"))
		count--;
	if (!count)
		scopes[count++] = (struct debuginfo_scope){ 0 };
	chain = add_chain(&symbols->addresses, key, count);
	for (size_t i = 0; i < count; i++) {
		struct symbol *symbol = &chain->items[count - 1 - i];

		describe(symbols, symbol, &scopes[i], i ? NULL : linked);
		symbol->inlined = i;
		if (!*symbol->name)
			name_by_address(symbols, symbol, binary, address);
	}
	return chain;
}

const struct symbol_chain *symbols_at(struct symbols *symbols,
				      struct binary *binary, uint64_t address)
{
	const struct map_words key = { (uintptr_t)binary, address, 0 };
	const struct symbol_chain *chain =
		map_get(&symbols->addresses, MAP_KEY(key));

	return chain ? chain : resolve(symbols, binary, key, address);
}

/* The last word of a key among the addresses; 0 for our own binaries'. */
enum {
	KEPT_CHAIN = 1,
	KEPT_WARNING,
	KEPT_TEXT
};

const struct symbol_chain *symbols_kept(const struct symbols *symbols,
					uint64_t source, uint64_t address)
{
	const struct map_words key = { source, address, KEPT_CHAIN };

	return map_get(&symbols->addresses, MAP_KEY(key));
}

const struct symbol_chain *symbols_keep(struct symbols *symbols,
					uint64_t source, uint64_t address,
					const struct symbol *items,
					size_t count)
{
	const struct map_words key = { source, address, KEPT_CHAIN };
	struct symbol_chain *chain = add_chain(&symbols->addresses, key, count);

	for (size_t i = 0; i < count; i++) {
		struct symbol *own = &chain->items[i];

		*own = items[i];
		own->name = symbols_intern(symbols, own->name);
		own->system_name = symbols_intern(symbols, own->system_name);
		own->file = symbols_intern(symbols, own->file);
	}
	return chain;
}

static bool is_new(struct symbols *symbols, struct map_words key)
{
	return !map_find(&symbols->addresses, MAP_KEY(key)) &&
	       map_add(&symbols->addresses, MAP_KEY(key), 0);
}

static void warn_once(struct symbols *symbols, const char *text)
{
	text = symbols_intern(symbols, text);
	if (!is_new(symbols,
		    (struct map_words){ (uintptr_t)text, 0, KEPT_TEXT }))
		return;
	symbols->warnings = cli_grow(symbols->warnings, symbols->warning_count,
				     sizeof(*symbols->warnings));
	symbols->warnings[symbols->warning_count++] = text;
}

void symbols_keep_warning(struct symbols *symbols, uint64_t source,
			  size_t index, const char *text)
{
	if (is_new(symbols, (struct map_words){ source, index, KEPT_WARNING }))
		warn_once(symbols, text);
}

const struct jit_names *symbols_jit(struct symbols *symbols,
				    const struct htally_recording *recording,
				    pid_t pid)
{
	const struct htally_host *host = htally_recording_host(recording);
	const struct map_words key = { host->pid, host->started_ns, 0 };
	struct jit_names *names = map_get(&symbols->processes, MAP_KEY(key)) ?:
					  map_add(&symbols->processes,
						  MAP_KEY(key), sizeof(*names));

	if (jit_names_update(names, recording, pid))
		for (size_t i = 0; i < names->warning_count; i++)
			warn_once(symbols, names->warnings[i]);
	return names;
}

const struct symbol_chain *
symbols_generated(struct symbols *symbols,
		  const struct htally_recording *recording, pid_t pid,
		  uint64_t address)
{
	const struct jit_function *found = jit_claims_at(
		&symbols_jit(symbols, recording, pid)->claims, address);

	if (!found)
		return NULL;
	return symbols_named(symbols, found->name, found->file, found->line);
}
