// SPDX-License-Identifier: MIT
/*
 * Finding the allocator that the program would have had, and taking its place.
 *
 * A preload comes first only in the global scope. A library that is loaded with
 * RTLD_DEEPBIND, or dlsym() on libc's handle, would find the allocator itself,
 * and a block that is freed there would look like a leak. So the allocator's
 * own symbol table is made to lead to us. That is done in the first allocation,
 * which comes before the first dlopen() has bound anything.
 */
#include "hosts/malloc/allocator.h"

#include <stdlib.h>

/* No chunk is so large, and mcheck()'s word before a block is never so small. */
#define CHUNK_MAX ((size_t)1 << 40)

struct allocator next;
struct route own;
struct module allocator, glibc_module;
bool sizes_come_late;

static size_t (*debug_usable_size)(void *block);
static bool bound;

static void *find_own(const char *name)
{
	struct module module;

	module_find(&module, MODULE_BEFORE_US, name);
	return module_function(&module, name);
}

static bool may_have_glibc_chunks(void)
{
#if defined(__GLIBC__) && !defined(__aarch64__) /* whose may be tagged */
	return module_symbol(&allocator, "gnu_get_libc_version");
#else
	return false;
#endif
}

/* Asked for a size, libc_malloc_debug would report damage before free() could. */
static size_t unchecked_size(void *block)
{
	const size_t word = chunk_word(block);

	return word < CHUNK_MAX ? chunk_usable_size(word) :
				  debug_usable_size(block);
}

/*
 * tcmalloc's allocates at its first call, so that one must not be a count's.
 * glibc's header is no API, so it is trusted only if it agrees.
 */
static void resolve_usable_size(void)
{
	size_t (*found)(void *block) =
		module_function(&allocator, "malloc_usable_size");
	const bool glibc = may_have_glibc_chunks();
	void *block;

	if (!found)
		return;
	/* No trial there, for mcheck() fails after the first allocation. */
	if (module_is_named(&allocator, "libc_malloc_debug.so.0")) {
		debug_usable_size = found;
		next.usable_size = unchecked_size;
		return;
	}
	block = next.route.malloc(1);
	if (block) {
		const size_t size = found(block);

		sizes_come_late = !size;
		/* valgrind gives 1, and would report a look at the header. */
		next.glibc = glibc && size > 1 &&
			     chunk_usable_size(chunk_word(block)) == size;
		next.route.free(block);
	}
	next.usable_size = found;
}

static void redirect_to(const struct module *us, const char *name,
			const char *ours)
{
	Elf64_Sym *symbol = module_symbol(&allocator, name);

	/* Another library's wrapper would find ours as the next, and loop. */
	if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
	    module_holds(&allocator, module_next(name)))
		module_redefine(&allocator, symbol, module_function(us, ours));
}

void allocator_redirect(const struct module *us, const char *name)
{
	redirect_to(us, name, name);
}

/* Its caller has seen that ours exists, and may yet look it up for the call. */
static void keep(const char *name)
{
	operators_keep(name);
	derived_keep(name);
}

static void take_place(void)
{
	static const char *const names[] = {
		"malloc",
		"calloc",
		"realloc",
		"free",
		"memalign",
		"valloc",
		"pvalloc",
		"aligned_alloc",
		"posix_memalign",
		"free_sized",
		"free_aligned_sized",
	};
	struct module us;

	module_find(&us, MODULE_US, NULL);
	if (module_unprotect(&allocator, allocator.symbols)) {
		for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
			allocator_redirect(&us, names[i]);
		redirect_to(&us, "cfree", "free");
		operators_redirect(&us);
		module_protect(&allocator, allocator.symbols);
	}
	if (module_unprotect(&us, us.symbols)) {
		imports_each_weak(keep);
		operators_withdraw(&us);
		derived_withdraw(&us);
		module_protect(&us, us.symbols);
	}
}

static void bind(void)
{
	const int saved = errno;

	preload_bind();
	module_find(&glibc_module, MODULE_GLIBC, NULL);
	module_find(&allocator, MODULE_AFTER_US, "malloc");
	own.malloc = find_own("malloc");
	own.realloc = find_own("realloc");
	own.free = find_own("free");
	next = (struct allocator){
		.route.malloc = module_next("malloc"),
		.route.calloc = module_next("calloc"),
		.route.realloc = module_next("realloc"),
		.route.free = module_next("free"),
		.memalign = module_next("memalign"),
		.aligned_alloc = module_next("aligned_alloc"),
		.posix_memalign = module_next("posix_memalign"),
	};
	operators_resolve();
	derived_resolve();
	take_place();
	resolve_usable_size();
	bound = true;
	errno = saved;
}

bool allocator_ready(void)
{
	static bool begun;

	/* The allocator's own start may allocate. */
	if (!begun) {
		begun = true;
		bind();
	}
	return next.route.malloc;
}

bool allocator_bound(void)
{
	return bound;
}
