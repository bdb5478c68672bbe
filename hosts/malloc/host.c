// SPDX-License-Identifier: MIT
/*
 * Finding the allocator, and starting. Libraries' constructors run before a
 * preload's and may allocate much, so we start at the first call instead. There
 * is one thread then: making another allocates.
 */
#include "hosts/malloc/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

struct allocator next;
struct route own;
bool settled;

static struct htally_filter no_samples;
const struct htally_filter *filter = &no_samples;

static const void *allocator_base;
static bool sizes_come_late;

static const void *base_of(const void *function)
{
	Dl_info info;

	return function && dladdr(function, &info) ? info.dli_fbase : NULL;
}

bool allocator_defines(const void *function)
{
	return base_of(function) == allocator_base;
}

/* The program's own @name, or NULL. A stub that leads here doesn't count. */
static void *find_own(const char *name)
{
	void *first = dlsym(RTLD_DEFAULT, name);

	if (base_of(first) == base_of(&next))
		return NULL;
#ifdef __GLIBC__
	const ElfW(Sym) *symbol = NULL;
	Dl_info info;

	if (!dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) ||
	    !symbol || symbol->st_shndx == SHN_UNDEF)
		return NULL;
#endif
	return first;
}

static bool may_have_glibc_chunks(void)
{
#if defined(__GLIBC__) && !defined(__aarch64__) /* whose may be tagged */
	return allocator_defines(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
#else
	return false;
#endif
}

/*
 * tcmalloc's allocates at its first call, so that one must not be a count's.
 * glibc's header is no API, so it is trusted only if it agrees.
 */
static void resolve_usable_size(void)
{
	size_t (*found)(void *block) = dlsym(RTLD_NEXT, "malloc_usable_size");
	const bool glibc = may_have_glibc_chunks();
	void *block;

	if (!allocator_defines(found))
		return;
	block = next.route.malloc(1);
	if (block) {
		const size_t size = found(block);

		sizes_come_late = !size;
		next.glibc =
			glibc && chunk_usable_size(chunk_word(block)) == size;
		next.route.free(block);
	}
	next.usable_size = found;
}

static void resolve(void)
{
	struct allocator found = {
		.route.malloc = dlsym(RTLD_NEXT, "malloc"),
		.route.calloc = dlsym(RTLD_NEXT, "calloc"),
		.route.realloc = dlsym(RTLD_NEXT, "realloc"),
		.route.free = dlsym(RTLD_NEXT, "free"),
		.memalign = dlsym(RTLD_NEXT, "memalign"),
		.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc"),
		.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign"),
	};

	allocator_base = base_of(found.route.malloc);
	own.malloc = find_own("malloc");
	own.realloc = find_own("realloc");
	own.free = find_own("free");
	next = found;
	thread_resolve();
	resolve_usable_size();
}

static void settle(void)
{
	static bool starting;
	const int saved = errno;

	if (starting)
		return;
	starting = true;
	operators_resolve();
	preload_start();
	route = *count_route();
	settled = true;
	errno = saved;
}

bool allocator_ready(void)
{
	static bool resolving, resolved;

	if (settled)
		return true;
	/* An older dlsym() allocates, and copes with a failure. */
	if (!resolving) {
		resolving = true;
		resolve();
		resolved = true;
	}
	if (resolved && next.route.malloc && environ)
		settle();
	return next.route.malloc;
}

/* The route until the start is over. */
static void *early_malloc(size_t size)
{
	void *block = allocator_ready() ? next.route.malloc(size) : NULL;

	count_block(block);
	return block;
}

static void *early_calloc(size_t count, size_t size)
{
	void *block = allocator_ready() ? next.route.calloc(count, size) : NULL;

	count_block(block);
	return block;
}

static void *early_realloc(void *old, size_t size)
{
	void *block;

	uncount_block(old);
	block = next.route.realloc(old, size);
	count_block(block || !size ? block : old);
	return block;
}

static void early_free(void *block)
{
	if (!block || !allocator_ready())
		return;
	uncount_block(block);
	next.route.free(block);
}

struct route route = { early_malloc, early_calloc, early_realloc, early_free };

static void __attribute__((constructor(101))) at_start(void)
{
	allocator_ready();
}

static void warn_of_own(void)
{
	Dl_info info;

	if (own.malloc && dladdr(own.malloc, &info))
		preload_warn(
			"%s has its own malloc, which no preload can wrap: the counts will miss it",
			info.dli_fname);
}

static int join(struct htally *tally, const struct htally_opts *opts)
{
	const bool exact = opts->exact != HTALLY_SWITCH_OFF && next.usable_size;
	const int err = count_start(tally, exact);

	if (err)
		return err;
	filter = htally_filter_of(tally);
	route = *count_route();
	thread_forget();
	return 0;
}

static int start(struct htally *tally, const struct htally_opts *opts)
{
	if (opts->exact != HTALLY_SWITCH_OFF && !next.usable_size)
		preload_warn(
			"the allocator has no malloc_usable_size(), so this run only samples");
	if (opts->exact != HTALLY_SWITCH_OFF && sizes_come_late)
		preload_warn(
			"the allocator gives no sizes before its constructor has run: the counters miss earlier blocks, and may go negative");
	warn_of_own();
	thread_start_main();
	return join(tally, opts);
}

static void leave(void)
{
	counting = false;
	route = next.route;
	filter = &no_samples;
}

const struct preload_host preload_host = {
	/* Narrow rows, which leave room for those of many threads. */
	.defaults = "max-spaces=1,max-purposes=21,max-sources=1,max-gauges=2,"
		    "timeline=200,max-locals=256",
	.start = start,
	.leave = leave,
	.rejoin = join,
	.reserves = true,
};
