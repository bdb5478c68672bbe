// SPDX-License-Identifier: MIT
#include "hosts/preload/module.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* In a symbol's version: it is not the default one. */
#define VERSION_HIDDEN 0x8000
#define LASTING_MAX 256
#define GLIBC "libc.so.6"

typedef int visit_fn(struct dl_phdr_info *info, size_t size, void *arg);

struct search {
	struct module *module;
	enum module_place place;
	const char *name;
	bool past_us;
};

/*
 * The first modules of the linker's list, which are never unloaded. A forked
 * child must use these: the list's lock stays held there if another thread had
 * it, as one that throws or calls dlopen() does.
 */
static struct {
	uintptr_t bias;
	const char *name;
	const Elf64_Phdr *headers;
	uint16_t count;
} lasting[LASTING_MAX];
static size_t lasting_count; /* 0 if they are not known */

static int (*libc_iterate)(visit_fn *fn, void *arg);

static int iterate_all(visit_fn *fn, void *arg)
{
	return libc_iterate ? libc_iterate(fn, arg) : dl_iterate_phdr(fn, arg);
}

static int iterate_lasting(visit_fn *fn, void *arg)
{
	int ret = 0;

	if (!lasting_count)
		return iterate_all(fn, arg);
	for (size_t i = 0; !ret && i < lasting_count; i++) {
		struct dl_phdr_info info = { .dlpi_addr = lasting[i].bias,
					     .dlpi_name = lasting[i].name,
					     .dlpi_phdr = lasting[i].headers,
					     .dlpi_phnum = lasting[i].count };

		ret = fn(&info, offsetof(struct dl_phdr_info, dlpi_adds), arg);
	}
	return ret;
}

static void *pointer(uintptr_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)address;
}

static const Elf64_Phdr *segment_at(const struct module *module, uint32_t type,
				    const void *address)
{
	for (size_t i = 0; i < module->count; i++) {
		const Elf64_Phdr *header = &module->headers[i];

		if (header->p_type == type &&
		    (uintptr_t)address - module->bias - header->p_vaddr <
			    header->p_memsz)
			return header;
	}
	return NULL;
}

bool module_holds(const struct module *module, const void *address)
{
	return segment_at(module, PT_LOAD, address);
}

uint64_t module_value(const struct module *module, int64_t tag)
{
	for (const Elf64_Dyn *entry = module->dynamic; entry && entry->d_tag;
	     entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* glibc adds the bias in place, except in the vDSO. musl never does. */
void *module_table(const struct module *module, int64_t tag)
{
	const uintptr_t value = module_value(module, tag);

	if (!value || module_holds(module, pointer(value)))
		return pointer(value);
	return pointer(module->bias + value);
}

/* The entries that may have @name: from *@first to before the one returned. */
static uint32_t candidates(const struct module *module, const char *name,
			   uint32_t *first)
{
	const uint32_t *table = module_table(module, DT_GNU_HASH);
	const uint32_t *buckets, *chain;
	uint32_t hash = 5381, last;

	*first = 0;
	if (!table) {
		table = module_table(module, DT_HASH);
		return table ? table[1] : 0;
	}
	/* Its head has the buckets, the first hashed entry, and a filter's words. */
	if (!table[0])
		return 0;
	while (*name)
		hash = hash * 33 + (unsigned char)*name++;
	buckets = table + 4 + 2 * (size_t)table[2];
	chain = buckets + table[0];
	*first = buckets[hash % table[0]];
	if (!*first)
		return 0;
	for (last = *first; !(chain[last - table[1]] & 1);)
		last++;
	return last + 1;
}

Elf64_Sym *module_symbol(const struct module *module, const char *name)
{
	const Elf64_Half *versions = module_table(module, DT_VERSYM);
	Elf64_Sym *old = NULL;
	uint32_t i;

	if (!module->symbols)
		return NULL;
	for (const uint32_t end = candidates(module, name, &i); i < end; i++) {
		Elf64_Sym *symbol = &module->symbols[i];
		const int type = ELF64_ST_TYPE(symbol->st_info);

		if (symbol->st_shndx == SHN_UNDEF || !symbol->st_value ||
		    ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
		    type == STT_OBJECT || type == STT_TLS ||
		    !module_same_name(module->strings + symbol->st_name, name))
			continue;
		if (!versions || !(versions[i] & VERSION_HIDDEN))
			return symbol;
		old = symbol;
	}
	return old;
}

void *module_function(const struct module *module, const char *name)
{
	const Elf64_Sym *symbol = module_symbol(module, name);
	void *(*choose)(unsigned long hardware);

	if (!symbol)
		return NULL;
	if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
		return pointer(module->bias + symbol->st_value);
	choose = pointer(module->bias + symbol->st_value);
	return choose(getauxval(AT_HWCAP));
}

bool module_is_named(const struct module *module, const char *soname)
{
	const uint64_t own = module_value(module, DT_SONAME);

	return own && module_same_name(module->strings + own, soname);
}

static void describe(struct module *module, const struct dl_phdr_info *info)
{
	*module = (struct module){ .name = info->dlpi_name,
				   .bias = info->dlpi_addr,
				   .headers = info->dlpi_phdr,
				   .count = info->dlpi_phnum };
	for (size_t i = 0; i < module->count; i++)
		if (module->headers[i].p_type == PT_DYNAMIC)
			module->dynamic = pointer(module->bias +
						  module->headers[i].p_vaddr);
	module->symbols = module_table(module, DT_SYMTAB);
	module->strings = module_table(module, DT_STRTAB);
}

static int visit(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct search *search = arg;
	struct module *module = search->module;

	(void)size;
	describe(module, info);
	if (module_holds(module, visit)) {
		search->past_us = true;
		return search->place == MODULE_US;
	}
	if (search->place == MODULE_GLIBC)
		return module_is_named(module, GLIBC);
	return search->place ==
		       (search->past_us ? MODULE_AFTER_US : MODULE_BEFORE_US) &&
	       module_symbol(module, search->name);
}

bool module_find(struct module *module, enum module_place place,
		 const char *name)
{
	struct search search = { module, place, name, false };

	if (place == MODULE_US || place == MODULE_GLIBC ?
		    iterate_lasting(visit, &search) :
		    iterate_all(visit, &search))
		return true;
	*module = (struct module){ .name = "" };
	return false;
}

/* Stops at the first of glibc and us, with 1 or -1. */
static int visit_for_order(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct module module;

	(void)size, (void)arg;
	describe(&module, info);
	return module_holds(&module, visit) ? -1 :
					      module_is_named(&module, GLIBC);
}

bool module_came_late(void)
{
	return iterate_lasting(visit_for_order, NULL) > 0;
}

struct tour {
	void (*fn)(const struct module *module, void *arg);
	void *arg;
};

static int visit_each(struct dl_phdr_info *info, size_t size, void *arg)
{
	const struct tour *tour = arg;
	struct module module;

	(void)size;
	describe(&module, info);
	tour->fn(&module, tour->arg);
	return 0;
}

void module_each(void (*fn)(const struct module *module, void *arg), void *arg)
{
	iterate_all(visit_each, &(struct tour){ fn, arg });
}

/* Whatever comes before a module that was there at the start was there too. */
static void note_lasting(const struct module *module, void *arg)
{
	size_t *seen = arg;

	if (*seen < LASTING_MAX) {
		lasting[*seen].bias = module->bias;
		lasting[*seen].name = module->name;
		lasting[*seen].headers = module->headers;
		lasting[*seen].count = (uint16_t)module->count;
	}
	++*seen;
	if (module_holds(module, visit) || module_is_named(module, GLIBC) ||
	    module_holds(module, pointer(getauxval(AT_BASE))))
		lasting_count = *seen <= LASTING_MAX ? *seen : 0;
}

void *module_import_iterate(void *bound)
{
	libc_iterate = bound;
	module_each(note_lasting, &(size_t){ 0 });
	return iterate_lasting;
}

void *module_next(const char *name)
{
	struct module module;

	module_find(&module, MODULE_AFTER_US, name);
	return module_function(&module, name);
}

/* Whole segments, so that the kernel need not split a mapping. */
static bool set_rights(const struct module *module, const void *address,
		       int more)
{
	const uintptr_t page = getauxval(AT_PAGESZ);
	const Elf64_Phdr *relro = segment_at(module, PT_GNU_RELRO, address);
	const Elf64_Phdr *header =
		relro ? relro : segment_at(module, PT_LOAD, address);
	uintptr_t low, high;

	if (!header || (!relro && header->p_flags & PF_W))
		return header;
	low = (module->bias + header->p_vaddr) & -page;
	high = module->bias + header->p_vaddr + header->p_memsz;
	/* The linker leaves a last part of a page writable. */
	if (relro)
		high &= -page;
	return !mprotect(pointer(low), high - low,
			 PROT_READ | more |
				 (header->p_flags & PF_X ? PROT_EXEC : 0));
}

bool module_unprotect(const struct module *module, const void *address)
{
	return set_rights(module, address, PROT_WRITE);
}

void module_protect(const struct module *module, const void *address)
{
	set_rights(module, address, 0);
}
