// SPDX-License-Identifier: MIT
/*
 * Our own calls into other modules. A program may define strlen() or
 * clock_gettime(), or preload a library that does. Such a function may lock or
 * allocate, and doesn't expect a call from inside malloc(). So we rewrite our
 * table of addresses.
 */
#include "hosts/preload/module.h"

static bool kept_open;

/* One that was not there at the link has no type. */
static bool may_be_function(const Elf64_Sym *symbol)
{
	const int type = ELF64_ST_TYPE(symbol->st_info);

	return type == STT_FUNC || (type == STT_NOTYPE && symbol->st_name);
}

static void replace_in(const struct module *module, int64_t table, int64_t size,
		       import_fn *choose, const void *arg, bool open)
{
	const Elf64_Rela *entry = module_table(module, table);

	for (size_t left = module_value(module, size) / sizeof(*entry); left--;
	     entry++) {
		const Elf64_Sym *symbol =
			&module->symbols[ELF64_R_SYM(entry->r_info)];
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		void **slot = (void **)(module->bias + entry->r_offset);
		void *chosen;

		if (!may_be_function(symbol) || entry->r_addend)
			continue;
		chosen = choose(module->strings + symbol->st_name, *slot, arg);
		if (chosen == *slot ||
		    (!open && !module_unprotect(module, slot)))
			continue;
		/* Relaxed: another thread may call either function. */
		__atomic_store_n(slot, chosen, __ATOMIC_RELAXED);
		if (!open)
			module_protect(module, slot);
	}
}

/* The table lies with the dynamic section, in what -z relro protects. */
bool imports_replace(import_fn *choose, const void *arg)
{
	struct module us;

	module_find(&us, MODULE_US, NULL);
	if (!kept_open && !module_unprotect(&us, us.dynamic))
		return false;
	replace_in(&us, DT_RELA, DT_RELASZ, choose, arg, true);
	replace_in(&us, DT_JMPREL, DT_PLTRELSZ, choose, arg, true);
	if (!kept_open)
		module_protect(&us, us.dynamic);
	return true;
}

void imports_replace_in(const struct module *module, import_fn *choose,
			const void *arg)
{
	replace_in(module, DT_RELA, DT_RELASZ, choose, arg, false);
	replace_in(module, DT_JMPREL, DT_PLTRELSZ, choose, arg, false);
}

void imports_keep_open(void)
{
	struct module us;

	module_find(&us, MODULE_US, NULL);
	kept_open = kept_open || module_unprotect(&us, us.dynamic);
}

static void each_weak_in(const struct module *module, void *arg)
{
	const Elf64_Rela *entry = module_table(module, DT_JMPREL);
	void (*const *fn)(const char *name) = arg;

	for (size_t left = module_value(module, DT_PLTRELSZ) / sizeof(*entry);
	     left--; entry++) {
		const Elf64_Sym *symbol =
			&module->symbols[ELF64_R_SYM(entry->r_info)];

		if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
		    symbol->st_shndx == SHN_UNDEF)
			(*fn)(module->strings + symbol->st_name);
	}
}

void imports_each_weak(void (*fn)(const char *name))
{
	module_each(each_weak_in, &fn);
}

void *imports_past_us(const char *name)
{
	struct module glibc;

	return module_find(&glibc, MODULE_GLIBC, NULL) ?
		       module_function(&glibc, name) :
		       module_next(name);
}

/* As open64, __open_2, __read_chk, and before glibc 2.33 __fxstat. */
bool import_is(const char *name, const char *plain)
{
	const bool inner = name[0] == '_' && name[1] == '_';

	for (name += inner ? 2 : 0; *plain; name++, plain++) {
		name += inner && *name == 'x';
		if (*name != *plain)
			return false;
	}
	name += name[0] == '6' && name[1] == '4' ? 2 : 0;
	return !*name || module_same_name(name, "_2") ||
	       module_same_name(name, "_chk");
}

/* A block that we take or free for the program belongs to its allocator. */
static bool is_allocators(const char *name)
{
	static const char *const names[] = { "malloc", "calloc", "realloc",
					     "free", "malloc_usable_size" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (module_same_name(name, names[i]))
			return true;
	return false;
}

struct homes {
	struct module glibc, us;
	void *(*adjust)(const char *name, void *bound);
};

static void *prefer_glibc(const struct homes *homes, const char *name,
			  void *bound)
{
	void *function;

	if (module_holds(&homes->glibc, bound) || is_allocators(name))
		return bound;
	/* One of our wrappers may call another. */
	function = module_function(&homes->us, name);
	if (!function)
		function = module_function(&homes->glibc, name);
	return function ? function : bound;
}

static void *bind_one(const char *name, void *bound, const void *arg)
{
	const struct homes *homes = arg;

	bound = prefer_glibc(homes, name, bound);
	if (homes->glibc.count && module_same_name(name, "dl_iterate_phdr"))
		return module_import_iterate(bound);
	return homes->adjust(name, bound);
}

void imports_bind(void *(*adjust)(const char *name, void *bound))
{
	struct homes homes = { .adjust = adjust };

	/* Our wrappers would otherwise have nothing to call next. */
	if (!module_came_late())
		module_find(&homes.us, MODULE_US, NULL);
	module_find(&homes.glibc, MODULE_GLIBC, NULL);
	imports_replace(bind_one, &homes);
}
