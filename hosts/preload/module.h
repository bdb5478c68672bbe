/* SPDX-License-Identifier: MIT */
/*
 * The loaded modules' symbol tables. dlsym() won't do inside an allocation: it
 * may allocate, resets the program's dlerror(), and passes over a symbol that
 * has only an old version. These take the linker's recursive lock on its list,
 * so they are for the start, and for wrappers of calls that may wait anyway.
 */
#ifndef HOSTS_PRELOAD_MODULE_H
#define HOSTS_PRELOAD_MODULE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct module {
	const char *name; /* empty for the program */
	uintptr_t bias;
	const Elf64_Phdr *headers;
	size_t count;
	const Elf64_Dyn *dynamic;
	Elf64_Sym *symbols;
	const char *strings;
};

/* Which module to find, in the order that the linker searches them. */
enum module_place {
	MODULE_BEFORE_US, /* the first there that defines the name */
	MODULE_AFTER_US,
	MODULE_US,
	MODULE_GLIBC,
};

/* @name is only for the first two places. Without a match, @module is empty. */
bool module_find(struct module *module, enum module_place place,
		 const char *name);
void module_each(void (*fn)(const struct module *module, void *arg), void *arg);
/*
 * Gives what our copy of the library is to call for dl_iterate_phdr(), which is
 * @bound. It lists only the modules that it keeps anyway, and takes no lock.
 */
void *module_import_iterate(void *bound);
/* Whether dlopen() brought us. No call of the program's then reaches a wrapper. */
bool module_came_late(void);
bool module_holds(const struct module *module, const void *address);
bool module_is_named(const struct module *module, const char *soname);

/* The value of an entry of its dynamic section, or 0; and one that is an address. */
uint64_t module_value(const struct module *module, int64_t tag);
void *module_table(const struct module *module, int64_t tag);

/* The function that it defines as @name, or NULL. */
Elf64_Sym *module_symbol(const struct module *module, const char *name);
void *module_function(const struct module *module, const char *name);
/* What the program would call for @name if we did not define it, or NULL. */
void *module_next(const char *name);

/* Makes the segment at @address writable, or puts it back. False if refused. */
bool module_unprotect(const struct module *module, const void *address);
void module_protect(const struct module *module, const void *address);

/* Has later lookups of @symbol give @function, or with NULL pass it over. */
static inline void module_redefine(const struct module *module,
				   Elf64_Sym *symbol, const void *function)
{
	symbol->st_value = function ? (uintptr_t)function - module->bias : 0;
}

/* imports.c: what we call in other modules. */

/*
 * Makes our calls into glibc go there, past the program's functions of those
 * names; or to what @adjust gives instead.
 */
void imports_bind(void *(*adjust)(const char *name, void *bound));

/* Gives what to call for @name from now on; @bound to change nothing. */
typedef void *import_fn(const char *name, void *bound, const void *arg);
/* False if the table can't be written. */
bool imports_replace(import_fn *choose, const void *arg);
/* After this, that makes no system call. */
void imports_keep_open(void);
/* Replaces what another module calls. */
void imports_replace_in(const struct module *module, import_fn *choose,
			const void *arg);

/* Gives @fn each name that some module calls only if it exists. */
void imports_each_weak(void (*fn)(const char *name));

/* libc's function, for one that we call and may also wrap. */
void *imports_past_us(const char *name);

/* Whether @name is @plain, or what libc's headers turn a call of that into. */
bool import_is(const char *name, const char *plain);

/* strcmp() may be the program's until imports_bind() has run. */
static inline bool module_same_name(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

#endif
