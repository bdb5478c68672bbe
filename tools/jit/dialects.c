// SPDX-License-Identifier: MIT
#include "tools/jit/dialects.h"

#include <ctype.h>
#include <string.h>

#include "tools/util/cli.h"

#define FILE_URL "file://"

/* What follows @start, if @text begins with it; or NULL. */
static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? NULL :
						     text + strlen(start);
}

static const char *after_v8_tag(const char *text)
{
	static const char *const tags[] = { "JS:",	 "LazyCompile:",
					    "Function:", "InterpretedFunction:",
					    "Eval:",	 "Script:" };
	const char *rest = NULL;

	for (size_t i = 0; !rest && i < ARRAY_SIZE(tags); i++)
		rest = after(text, tags[i]);
	return rest;
}

bool jit_is_bytecode(const char *text)
{
	const char *rest = after_v8_tag(text);

	return rest && (*rest == '~' || after(text, "InterpretedFunction:"));
}

bool jit_is_optimized(const char *text)
{
	const char *rest = after_v8_tag(text);

	return rest && *rest == '*';
}

/* Interpreted, baseline, Maglev and TurboFan; a quote marks a specialization. */
static const char *after_tier(const char *text)
{
	if (!*text || !strchr("~^+*", *text))
		return text;
	return text + 1 + (text[1] == '\'');
}

/* Removes ":NUMBER" from the end of @text. False if it is not there. */
static bool cut_number(char *text, uint32_t *number)
{
	char *colon = strrchr(text, ':');
	const size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	if (!digits || digits > 9 || colon[1 + digits])
		return false;
	*number = (uint32_t)strtoul(colon + 1, NULL, 10);
	*colon = '\0';
	return true;
}

static void cut_suffix(char *text, const char *suffix)
{
	const size_t len = strlen(text), less = strlen(suffix);

	if (len > less && !strcmp(text + len - less, suffix))
		text[len - less] = '\0';
}

/* Both a name, as "get size", and a path may have spaces. */
static char *space_before_script(char *text)
{
	for (char *at = text; (at = strchr(at, ' ')); at++)
		if (at[1] == '/' || after(at + 1, FILE_URL))
			return at;
	return strrchr(text, ' ');
}

/* An ES module goes by its URL. */
static char *path_of(const char *script)
{
	const char *from = after(script, FILE_URL);
	char *path = cli_format("%s", script), *to = path;

	if (!from)
		return path;
	while (*from) {
		char hex[3] = "";
		uint8_t byte;

		if (*from == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2]))
			memcpy(hex, from + 1, 2);
		byte = (uint8_t)strtoul(hex, NULL, 16);
		*to++ = (char)(byte ? byte : *from);
		from += byte ? 3 : 1;
	}
	*to = '\0';
	return path;
}

/* "NAME SCRIPT:LINE:COLUMN". Older versions have no column. */
static bool read_v8_place(char *text, struct jit_function *function)
{
	uint32_t line, column = 0;
	char *space;

	if (!strchr(text, ' ') || !cut_number(text, &column))
		return false;
	if (!cut_number(text, &line)) {
		line = column;
		column = 0;
	}
	space = space_before_script(text);
	*space = '\0';
	function->file = path_of(space + 1);
	function->line = line;
	if (*text)
		function->name = cli_format("%s", text);
	/* As a host's frame with no name. A bundle has all of them on one line. */
	else if (column)
		function->name = cli_format(
			"%s:%u:%u", *function->file ? function->file : "[eval]",
			line, column);
	else
		function->name = cli_format("%s:%u", function->file, line);
	return true;
}

static bool read_v8(const char *text, struct jit_function *function)
{
	const char *rest = after_v8_tag(text);
	char *copy;

	if (!rest || !*after_tier(rest))
		return false;
	copy = cli_format("%s", after_tier(rest));
	if (read_v8_place(copy, function)) {
		free(copy);
		return true;
	}
	/* WebAssembly has no script, and its tier comes last. */
	cut_suffix(copy, "-liftoff");
	cut_suffix(copy, "-turbofan");
	function->name = copy;
	return true;
}

static bool read_python(const char *text, struct jit_function *function)
{
	const char *name = after(text, "py::");
	const char *colon = name ? strchr(name, ':') : NULL;

	if (!colon || colon == name)
		return false;
	function->name = cli_format("%.*s", (int)(colon - name), name);
	function->file = cli_format("%s", colon + 1);
	return true;
}

/* Overloads share a name, as in C++. */
static bool read_hotspot(const char *text, struct jit_function *function)
{
	const size_t type = strcspn(text, " (");
	const char *name = text + type + (text[type] == ' ');
	const size_t len = strcspn(name, " (");

	if (name[len] != '(' || !memchr(name, '.', len) || text[type] != ' ' ||
	    text[strlen(text) - 1] != ')')
		return false;
	function->name = cli_format("%.*s", (int)len, name);
	return true;
}

struct jit_function jit_function_of(const char *text)
{
	struct jit_function function = { 0 };

	if (!read_v8(text, &function) && !read_python(text, &function) &&
	    !read_hotspot(text, &function))
		function.name = cli_format("%s", text);
	if (!function.file)
		function.file = cli_format("%s", "");
	return function;
}
