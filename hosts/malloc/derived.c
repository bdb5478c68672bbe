// SPDX-License-Identifier: MIT
/*
 * The calls that libc builds on malloc(), realloc() and free(). An allocator's
 * versions may go round those, so we build them again. Like libc's, ours must
 * end in the program's own functions if it has any: they own its blocks.
 * A version that is neither libc's nor the allocator's is left to do its work.
 */
#include "hosts/malloc/allocator.h"

#include <stdlib.h>
#include <string.h>

/* Not every libc declares these. */
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

enum derived {
	STRDUP,
	STRNDUP,
	REALLOCARRAY,
	FREE_SIZED,
	FREE_ALIGNED_SIZED,
	DERIVED
};

static const char *const names[DERIVED] = {
	"strdup", "strndup", "reallocarray", "free_sized", "free_aligned_sized",
};

static void *others[DERIVED];
static bool absent[DERIVED];

void derived_resolve(void)
{
	/* musl has no name to be found by, but it defines this. */
	struct module libc = glibc_module;

	if (!libc.count)
		module_find(&libc, MODULE_AFTER_US, "__libc_start_main");
	for (int i = 0; i < DERIVED; i++) {
		void *found = module_next(names[i]);

		absent[i] = !found;
		if (!module_holds(&allocator, found) &&
		    !module_holds(&libc, found))
			others[i] = found;
	}
}

void derived_keep(const char *name)
{
	for (int i = 0; i < DERIVED; i++)
		absent[i] &= !module_same_name(name, names[i]);
}

/* A plug-in may bring its own for a name that libc lacks. */
void derived_withdraw(const struct module *us)
{
	for (int i = 0; i < DERIVED; i++)
		if (absent[i])
			module_redefine(us, module_symbol(us, names[i]), NULL);
}

/* A library's constructor may get here before we have looked. */
always_inline void *other(enum derived which)
{
	if (unlikely(!settled))
		allocator_ready();
	return others[which];
}

always_inline void *duplicate(const char *text, size_t length)
{
	char *copy = own.malloc ? own.malloc(length + 1) : allocate(length + 1);

	if (!copy)
		return NULL;
	copy[length] = '\0';
	return memcpy(copy, text, length);
}

PRELOAD_EXPORT char *strdup(const char *text)
{
	__typeof__(strdup) *real = other(STRDUP);

	if (unlikely(real))
		return real(text);
	return duplicate(text, strlen(text));
}

PRELOAD_EXPORT char *strndup(const char *text, size_t most)
{
	__typeof__(strndup) *real = other(STRNDUP);

	if (unlikely(real))
		return real(text, most);
	return duplicate(text, strnlen(text, most));
}

PRELOAD_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
	__typeof__(reallocarray) *real = other(REALLOCARRAY);
	size_t bytes;

	if (unlikely(real))
		return real(block, count, size);
	if (__builtin_mul_overflow(count, size, &bytes))
		return refuse();
	return own.realloc ? own.realloc(block, bytes) :
			     reallocate(block, bytes);
}

always_inline void give_back(void *block)
{
	if (unlikely(own.free))
		own.free(block);
	else
		release(block);
}

PRELOAD_EXPORT void free_sized(void *block, size_t size)
{
	__typeof__(free_sized) *real = other(FREE_SIZED);

	if (unlikely(real))
		real(block, size);
	else
		give_back(block);
}

PRELOAD_EXPORT void free_aligned_sized(void *block, size_t alignment,
				       size_t size)
{
	__typeof__(free_aligned_sized) *real = other(FREE_ALIGNED_SIZED);

	if (unlikely(real))
		real(block, alignment, size);
	else
		give_back(block);
}
