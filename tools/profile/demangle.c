// SPDX-License-Identifier: MIT
#include "tools/profile/demangle.h"

#include <string.h>

#include "config.h"

/* Or libiberty declares basename() in a way that clashes with libc's. */
#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "tools/util/cli.h"

bool symbol_is_mangled(const char *symbol)
{
	return symbol && symbol[0] == '_' &&
	       (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* Not at any dot: some languages have them in their names. */
static void strip_suffixes(char *name)
{
	static const char *const words[] = {
		"cold",	    "constprop", "isra",   "llvm",
		"lto_priv", "part",	 "__uniq", "warm",
	};

	name[strcspn(name, "@")] = '\0';
	for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		const size_t len = strcspn(dot + 1, ".");

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (len == strlen(words[i]) &&
			    !strncmp(dot + 1, words[i], len)) {
				*dot = '\0';
				return;
			}
	}
}

char *symbol_demangle(const char *symbol)
{
	char *bare = cli_format("%s", symbol), *name = NULL;

	strip_suffixes(bare);
	/* Rust first, since its older names are valid C++ ones too. */
	if (symbol_is_mangled(bare)) {
		name = rust_demangle(bare, DMGL_NO_OPTS);
		name = name ? name : cplus_demangle_v3(bare, DMGL_NO_OPTS);
	}
	if (!name)
		return bare;
	free(bare);
	return name;
}
