/* SPDX-License-Identifier: MIT */
/*
 * Hooks in a runtime that the program brings: SQLite, Lua or libgc.
 *
 * A process may have no copy of one, or several, so a preload neither links with
 * it nor exports its names. The linker binds each caller as it would without us.
 * We then take the place of one copy's functions, for that copy's callers only.
 */
#ifndef HOSTS_PRELOAD_RUNTIME_H
#define HOSTS_PRELOAD_RUNTIME_H

#include "hosts/preload/module.h"
#include "hosts/preload/preload.h"

struct hook {
	const char *name;
	void *function;
};

/* Finds the first module that defines @name, the program included. */
bool runtime_find(struct module *copy, const char *name);

/* Binds our weak references with @prefix to @copy, before runtime_hook(). */
bool runtime_import(const struct module *copy, const char *prefix);

/*
 * Sends to @hooks whoever is, or will be, bound to those functions of @copy.
 * Calls that stay inside @copy, as under -Bsymbolic, are out of reach. False,
 * with nothing changed, if the system forbids it.
 */
bool runtime_hook(const struct module *copy, const struct hook *hooks,
		  size_t count);

/*
 * For a host's start. Each module that defines @proof is a copy, and all but the
 * first are reported as uncounted. @adopt is optional, and gets a copy that is
 * loaded later, while none is watched, before any of its code has run. It returns
 * whether it now watches that one.
 */
void runtime_watch(struct htally *tally, const char *proof,
		   bool (*adopt)(const struct module *copy));

/* Reports a heap that we could not count at all. Wait-free, like the next. */
void runtime_missed(void);
/* Reports one whose allocations have stopped coming through us. */
void runtime_bypassed(void);

#endif
