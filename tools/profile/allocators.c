// SPDX-License-Identifier: MIT
#include "tools/profile/allocators.h"

#include <ctype.h>
#include <string.h>

#include "tools/profile/demangle.h"
#include "tools/profile/tails.h"
#include "tools/util/cli.h"

struct rule {
	const char *pattern;
	enum frame_role role;
	bool of_module;
};

static const struct rule rules[] = {
#define ALLOCATOR(pattern) { pattern, ROLE_ALLOCATOR, false },
#define LIBRARY(pattern) { pattern, ROLE_LIBRARY, false },
#define PROGRAM(pattern) { pattern, ROLE_PROGRAM, false },
#define MODULE(pattern) { pattern, ROLE_LIBRARY, true },
#include "tools/profile/allocators.def"
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* How much of @text one character of a pattern takes; 0 if it differs. */
static size_t match_one(char wanted, const char *text)
{
	if (wanted != '%' || *text == '%')
		return *text == wanted;
	if (starts_with(text, "malloc") || starts_with(text, "calloc"))
		return strlen("malloc");
	return starts_with(text, "realloc") ? strlen("realloc") : 0;
}

/* Not fnmatch(), since brackets and backslashes are plain in names. */
static bool matches(const char *pattern, const char *text)
{
	const char *after_star = NULL, *retry = NULL;

	while (*text) {
		const size_t taken = match_one(*pattern, text);

		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (taken) {
			pattern++;
			text += taken;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

static char *without_spaces(char *text)
{
	size_t len = strlen(text);

	while (len && isspace((unsigned char)text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, " \t");
}

/* Sets @role if the user's list has the frame. The last match decides. */
static void ask_user(const char *variable, enum frame_role listed,
		     const char *name, const char *module, int *role)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread. */
	const char *value = getenv(variable);
	char *list = value ? cli_format("%s", value) : NULL;
	char *rest = list, *entry;

	while ((entry = strsep(&rest, ",\n"))) {
		const char *pattern = without_spaces(entry);
		const bool negated = *pattern == '-';

		pattern += negated;
		if (*pattern && (matches(pattern, name) ||
				 (module && matches(pattern, module))))
			*role = (int)(negated ? ROLE_PROGRAM : listed);
	}
	free(list);
}

/* Its older names are C++ ones that end in a hash: 17h, 16 digits and E. */
static bool has_rust_name(const struct symbol *symbol)
{
	const char *name = symbol->system_name;

	if (!starts_with(name, "_ZN"))
		return starts_with(name, "_R");
	while ((name = strstr(name + 1, "17h")))
		if (strspn(name + 3, "0123456789abcdef") == 16 &&
		    name[3 + 16] == 'E')
			return true;
	return false;
}

static bool in_standard_crate(const char *path)
{
	return starts_with(path, "alloc::") || starts_with(path, "core::") ||
	       starts_with(path, "std::") || starts_with(path, "hashbrown::");
}

/* Whether the type that starts "TYPE as TRAIT>" or "TYPE>" has no other crate. */
static bool is_standard_type(const char *type)
{
	static const char *const wrappers[] = { "&", "*", "mut ", "const ",
						"dyn " };
	const char *before;

	do {
		before = type;
		for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
			if (starts_with(type, wrappers[i]))
				type += strlen(wrappers[i]);
	} while (type != before);
	/* One with no path is built in, or a parameter. */
	return in_standard_crate(type) || type[strcspn(type, ":<>[( ")] != ':';
}

/* For "<TYPE as TRAIT>::method", where the trait's crate or the type's has it. */
static bool is_standard_method(const char *name)
{
	int depth = 0;

	for (const char *at = name + 1; *at && depth >= 0; at++) {
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (depth || !starts_with(at, " as "))
			continue;
		at += strlen(" as ");
		/* The library implements these for the program's types. */
		if (starts_with(at, "alloc::") ||
		    starts_with(
			    at,
			    "core::iter::traits::iterator::Iterator>::collect"))
			return true;
		if (!in_standard_crate(at))
			return false;
		break;
	}
	return is_standard_type(name + 1);
}

static bool is_standard_rust_file(const char *file)
{
	return strstr(file, "library/alloc/src/") ||
	       strstr(file, "library/core/src/") ||
	       strstr(file, "library/std/src/") ||
	       strstr(file, "/hashbrown-0.") || strstr(file, "/hashbrown/src/");
}

/* A C++ program may well have namespaces called core and alloc. */
static bool is_rust_library(const struct symbol *symbol)
{
	const bool mangled = has_rust_name(symbol);

	if (mangled && *symbol->name != '<')
		return in_standard_crate(symbol->name);
	if (matches("*.rs", symbol->file))
		return is_standard_rust_file(symbol->file);
	return mangled && is_standard_method(symbol->name);
}

static enum frame_role built_in_role(const struct symbol *symbol,
				     const char *module)
{
	const char *name = symbol->name, *bare = name + strspn(name, "_");
	bool library = false;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		const struct rule *rule = &rules[i];

		if (rule->of_module)
			library |= matches(rule->pattern, module);
		else if (matches(rule->pattern,
				 rule->role == ROLE_ALLOCATOR ? bare : name))
			return rule->role;
	}
	/* With line tables only, an inlined function's name has no "std::". */
	if (library ||
	    (symbol->inlined && strstr(symbol->file, "/include/c++/")) ||
	    is_rust_library(symbol))
		return ROLE_LIBRARY;
	return ROLE_PROGRAM;
}

static bool matches_any(const char *const *patterns, const char *text)
{
	while (*patterns && !matches(*patterns, text))
		patterns++;
	return *patterns;
}

/* Node is often unpacked anywhere, and other programs have V8 linked in. */
static bool is_installed(const struct symbol *symbol, const char *path)
{
	static const char *const places[] = { "*/lib/*",       "*/lib64/*",
					      "*/bin/*",       "*/node",
					      "*/libnode.so*", NULL };
	static const char *const engines[] = { "v8::*", "node::*", "Builtins_*",
					       NULL };

	return matches_any(places, path) || matches_any(engines, symbol->name);
}

bool frame_is_stub(const struct symbol *symbol)
{
	static const char *const v8s[] = { "Builtin:*",	    "BytecodeHandler:*",
					   "Handler:*",	    "Stub:*",
					   "RegExp:*",	    "RegExp.*:*",
					   "*js-to-wasm*",  "*wasm-to-js*",
					   "c-wasm-entry*", NULL };
	static const char *const hotspots[] = { "Interpreter",
						"StubRoutines*",
						"I2C/C2I adapters*",
						"*table chunks",
						"*table stub",
						"MethodHandles adapters",
						"*Blob",
						"_*_Java",
						"*Runtime1 stub",
						"resolve_*_call",
						"wrong_method_*",
						"ic_miss_stub",
						"g1_*_barrier_slow",
						NULL };

	return !*symbol->file && (matches_any(v8s, symbol->name) ||
				  matches_any(hotspots, symbol->name));
}

static enum frame_role script_role(const struct symbol *symbol)
{
	static const char *const packages[] = { "*/site-packages/*",
						"*/dist-packages/*",
						"*/node_modules/*", NULL };
	static const char *const standard_files[] = { "<frozen *>",
						      "*/lib/python3.*/*.py",
						      "*/lib64/python3.*/*.py",
						      "node:*", NULL };
	static const char *const standard_names[] = {
		"java.*.*", "javax.*.*",   "jdk.*.*",
		"sun.*.*",  "com.sun.*.*", NULL
	};

	/* A command in bin/ may only start a package, which is then the program. */
	if (matches_any(packages, symbol->file) ||
	    matches("*/bin/*", symbol->file) || frame_is_stub(symbol))
		return ROLE_INSTALLED;
	if (matches_any(standard_files, symbol->file) ||
	    matches_any(standard_names, symbol->name))
		return ROLE_LIBRARY;
	return ROLE_PROGRAM;
}

/* -1 if the user's lists don't have it. */
static int users_role(const struct symbol *symbol, const char *base)
{
	int role = -1;

	ask_user("HEAPTALLY_LIBRARIES", ROLE_LIBRARY, symbol->name, base,
		 &role);
	ask_user("HEAPTALLY_ALLOCATORS", ROLE_ALLOCATOR, symbol->name, base,
		 &role);
	return role;
}

/* Whether it has no name, and an allocator ends by jumping to it. */
static bool continues_allocator(const struct symbol *symbol, const char *module)
{
	const char *rest = symbol->system_name;
	const char *word = TAILS_FIRST;
	bool found = false;

	if (!starts_with(rest, symbol->name))
		return false;
	rest += strlen(symbol->name);
	for (; !found && starts_with(rest, word); word = TAILS_NEXT) {
		const int len = (int)strcspn(rest += strlen(word), " ");
		char *linked = cli_format("%.*s", len, rest);
		char *name = symbol_demangle(linked);
		const struct symbol jumper = { .name = name,
					       .system_name = linked,
					       .file = "" };
		const int role = users_role(&jumper, NULL);

		found = role < 0 ? built_in_role(&jumper, module) ==
					   ROLE_ALLOCATOR :
				   role == ROLE_ALLOCATOR;
		free(name);
		free(linked);
		rest += len;
	}
	return found;
}

enum frame_role frame_role(const struct symbol *symbol, const char *module)
{
	const char *base = module ? basename(module) : NULL;
	const int role = users_role(symbol, base);
	enum frame_role built_in;

	if (role >= 0)
		return (enum frame_role)role;
	if (!base)
		return script_role(symbol);
	if (continues_allocator(symbol, base))
		return ROLE_ALLOCATOR;
	built_in = built_in_role(symbol, base);
	return built_in == ROLE_PROGRAM && is_installed(symbol, module) ?
		       ROLE_INSTALLED :
		       built_in;
}
