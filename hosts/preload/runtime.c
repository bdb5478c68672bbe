// SPDX-License-Identifier: MIT
#include "hosts/preload/runtime.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "hosts/preload/launch.h"

enum gap {
	GAP_COPIES,
	GAP_MISSED,
	GAP_BYPASSED,
	GAPS
};

static struct htally_gauge *gauges[GAPS];
static int64_t gaps[GAPS];

/* After the start, the linker's lock around dlopen() guards this. */
static struct {
	const char *proof;
	bool (*adopt)(const struct module *copy);
	const void *copy; /* the proof's address in the one that is watched */
	size_t first_modules; /* those of the start, which never go */
} watch;

static void report(enum gap gap)
{
	const int64_t count =
		__atomic_add_fetch(&gaps[gap], 1, __ATOMIC_RELAXED);

	if (preload_tally && gauges[gap])
		htally_gauge_set(gauges[gap], count);
}

void runtime_missed(void)
{
	report(GAP_MISSED);
}

void runtime_bypassed(void)
{
	report(GAP_BYPASSED);
}

bool runtime_find(struct module *copy, const char *name)
{
	return module_find(copy, MODULE_BEFORE_US, name) ||
	       module_find(copy, MODULE_AFTER_US, name);
}

struct importing {
	const struct module *copy;
	const char *prefix;
};

static void *to_copy(const char *name, void *bound, const void *arg)
{
	const struct importing *importing = arg;

	if (strncmp(name, importing->prefix, strlen(importing->prefix)) != 0)
		return bound;
	return module_function(importing->copy, name);
}

bool runtime_import(const struct module *copy, const char *prefix)
{
	return imports_replace(to_copy, &(struct importing){ copy, prefix });
}

struct hooking {
	const struct module *copy;
	const struct hook *hooks;
	size_t count;
};

/* A slot that is bound lazily, and not yet, will get the hook from the linker. */
static void *to_hook(const char *name, void *bound, const void *arg)
{
	const struct hooking *hooking = arg;

	if (!module_holds(hooking->copy, bound))
		return bound;
	for (size_t i = 0; i < hooking->count; i++)
		if (module_same_name(name, hooking->hooks[i].name) &&
		    bound == module_function(hooking->copy, name))
			return hooking->hooks[i].function;
	return bound;
}

static void hook_caller(const struct module *module, void *hooking)
{
	if (!module_holds(module, hook_caller))
		imports_replace_in(module, to_hook, hooking);
}

bool runtime_hook(const struct module *copy, const struct hook *hooks,
		  size_t count)
{
	struct hooking hooking = { copy, hooks, count };

	if (!module_unprotect(copy, copy->symbols))
		return false;
	module_each(hook_caller, &hooking);
	for (size_t i = 0; i < count; i++) {
		Elf64_Sym *symbol = module_symbol(copy, hooks[i].name);

		if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
			module_redefine(copy, symbol, hooks[i].function);
	}
	module_protect(copy, copy->symbols);
	return true;
}

static void note_first(const struct module *module, void *arg)
{
	const void *copy = module_function(module, watch.proof);

	(void)arg;
	watch.first_modules++;
	if (copy && watch.copy)
		report(GAP_COPIES);
	else if (copy)
		watch.copy = copy;
}

void runtime_watch(struct htally *tally, const char *proof,
		   bool (*adopt)(const struct module *copy))
{
	static const char *const names[GAPS] = {
		[GAP_COPIES] = LAUNCH_GAUGE_COPIES,
		[GAP_MISSED] = LAUNCH_GAUGE_MISSED,
		[GAP_BYPASSED] = LAUNCH_GAUGE_BYPASSED,
	};

	/* A max-gauges that has no room for these must not stop the run. */
	for (size_t i = 0; i < GAPS; i++)
		if (htally_gauge_add(tally, names[i], &gauges[i]))
			gauges[i] = NULL;
	watch.proof = proof;
	watch.adopt = adopt;
	module_each(note_first, NULL);
}

struct arrival {
	const void *address;
	size_t passed;
	struct module module;
	bool is_late;
	bool is_watching; /* another module still has the watched copy */
};

static void look_at(const struct module *module, void *arg)
{
	struct arrival *arrival = arg;

	if (module_holds(module, arrival->address)) {
		arrival->module = *module;
		arrival->is_late = arrival->passed >= watch.first_modules;
	} else if (module_holds(module, watch.copy)) {
		arrival->is_watching =
			module_function(module, watch.proof) == watch.copy;
	}
	arrival->passed++;
}

static void welcome(const void *address)
{
	struct arrival arrival = { .address = address };
	const void *copy;

	module_each(look_at, &arrival);
	copy = arrival.is_late ? module_function(&arrival.module, watch.proof) :
				 NULL;
	if (!copy)
		return;
	if (!arrival.is_watching && watch.adopt && watch.adopt(&arrival.module))
		watch.copy = copy;
	else
		report(GAP_COPIES);
}

/*
 * glibc's start files call this in each module, if anyone defines it, after the
 * module is bound and before its constructors. A wrapper of dlopen() would come
 * too late, and would change whose RUNPATH is searched.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __gmon_start__(void);

PRELOAD_EXPORT void __gmon_start__(void)
{
	const int saved = errno;

	/* The malloc part starts by itself, once it has found the allocator. */
	if (environ && !preload_host.wraps_malloc)
		preload_start();
	if (preload_tally && watch.proof)
		welcome(__builtin_return_address(0));
	errno = saved;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
