// SPDX-License-Identifier: MIT
/*
 * What a block holds. An object's header lies 0, 16 or 32 bytes in, as its type
 * demands. But CPython also keeps other data in such blocks, some of it the
 * user's, so a word is followed only once the kernel has said that it can be.
 *
 * Python writes that header after the allocator returns. So a sample gets its
 * type at its thread's next allocation.
 */
#include "hosts/python/pools.h"

#include <sys/syscall.h>
#include <unistd.h>

#define PREFIX_STEP 16
#define PREFIX_MAX 32
/* The flags of a type whose objects have a dict or weak references before them. */
#define FLAGS_PREHEADER 0x18ul
#define KNOWN_TYPES 4096
/* No class has a longer chain of metaclasses. */
#define METATYPES_MAX 8
/* A collection may run, and allocate, before a new object has its header. */
#define TRIES 4
#define ADDRESS_MIN ((uintptr_t)1 << 16)
#define ADDRESS_MAX ((uintptr_t)1 << 48)

struct header {
	uint64_t references;
	const PyTypeObject *type;
};

_Thread_local struct untyped untyped;

/* A cache of types that exist. Interpreters that run at once may share a slot. */
static const void *known[KNOWN_TYPES];

static const void **slot_of(const void *type)
{
	return &known[(uintptr_t)type / sizeof(void *) % (KNOWN_TYPES - 3)];
}

/* The mask is read before the way to apply it is, and -1 is no way. */
static bool is_readable(const void *address)
{
	const int saved = errno;
	const long ret = syscall(SYS_rt_sigprocmask, -1, address, NULL,
				 sizeof(uint64_t));
	const bool readable = ret && errno == EINVAL;

	errno = saved;
	return readable;
}

/* Any version keeps the count in the low half, and never sets the next 16 bits. */
static bool is_count(uint64_t word, bool dying)
{
	return !(uint16_t)(word >> 32) && (dying || (uint32_t)word);
}

static bool could_be_type(const PyTypeObject *type)
{
	const uintptr_t address = (uintptr_t)type;

	/* A class is too large for a pool. */
	return address >= ADDRESS_MIN && address < ADDRESS_MAX &&
	       address % sizeof(void *) == 0 && !zone_of(type) &&
	       is_readable(type) && is_readable(&type->tp_flags) &&
	       is_count(((const struct header *)type)->references, false) &&
	       type->tp_flags & Py_TPFLAGS_READY;
}

static bool is_known(const PyTypeObject *type)
{
	return type == &PyType_Type ||
	       (type &&
		__atomic_load_n(slot_of(type), __ATOMIC_RELAXED) == type);
}

/* A type's type is a kind of type, and so on up to type itself. */
static bool is_type(const PyTypeObject *type)
{
	const PyTypeObject *at = type;

	for (int depth = 0; depth < METATYPES_MAX; depth++) {
		const bool sure = is_known(at);

		if ((!sure && !could_be_type(at)) ||
		    (depth && !(at->tp_flags & Py_TPFLAGS_TYPE_SUBCLASS)))
			return false;
		if (sure && depth)
			__atomic_store_n(slot_of(type), type, __ATOMIC_RELAXED);
		if (sure)
			return true;
		at = ((const struct header *)at)->type;
	}
	return false;
}

static size_t prefix_of(const PyTypeObject *type)
{
	return (type->tp_flags & Py_TPFLAGS_HAVE_GC ? PREFIX_STEP : 0) +
	       (type->tp_flags & FLAGS_PREHEADER ? PREFIX_STEP : 0);
}

const PyTypeObject *types_find(const void *block, size_t size, bool dying)
{
	for (size_t at = 0;
	     at <= PREFIX_MAX && at + sizeof(struct header) <= size;
	     at += PREFIX_STEP) {
		const struct header *header =
			(const void *)((const char *)block + at);

		if (is_count(header->references, dying) &&
		    is_type(header->type) && prefix_of(header->type) == at)
			return header->type;
	}
	return NULL;
}

void types_forget(const void *block)
{
	for (size_t at = PREFIX_STEP; at <= PREFIX_MAX; at += PREFIX_STEP) {
		const void *type = (const void *)((uintptr_t)block + at);

		if (__atomic_load_n(slot_of(type), __ATOMIC_RELAXED) == type)
			__atomic_store_n(slot_of(type), NULL, __ATOMIC_RELAXED);
	}
}

/* The filter has false positives. Only a sample's free is sure to be seen. */
static bool is_sample(const void *block)
{
	return preload_tally && htally_move_note(preload_latest, block, block);
}

void types_await(const void *block, size_t size)
{
	if (self.busy)
		return;
	untyped = (struct untyped){ block, size, TRIES };
	thread_hurry();
}

void types_settle(const void *dying)
{
	const struct untyped sample = untyped;
	const PyTypeObject *type;

	untyped.block = NULL;
	/* It may be none; or freed by another thread, since this one had the GIL. */
	if (!is_sample(sample.block))
		return;
	type = types_find(sample.block, sample.size, dying);
	if (type) {
		preload_reserve_sample();
		htally_type_note(preload_latest, sample.block,
				 htally_type(preload_latest, type->tp_name));
	} else if (!dying && sample.tries) {
		untyped = sample;
	}
}

void types_keep_hurrying(void)
{
	if (!untyped.block || !untyped.tries)
		return;
	untyped.tries--;
	thread_hurry();
}
