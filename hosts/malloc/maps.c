// SPDX-License-Identifier: MIT
/*
 * The calls that map memory. libc's own never come here, so glibc's heaps and
 * threads' stacks are found in other ways. Another allocator's do, and are told
 * from the program's by where they return to.
 *
 * An allocator maps as it starts, which is before we can. Those calls wait in a
 * list. There is one thread then, as host.c explains.
 */
#include "hosts/malloc/allocator.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define EARLY_MAX 1024
#define DEV_ZERO makedev(1, 5)
#define TMPFS 0x01021994
#define HUGETLBFS 0x958458f6
#define KEEP_OLD_MAPPING 4 /* MREMAP_DONTUNMAP */

enum {
	MMAP,
	MMAP64,
	MREMAP,
	MUNMAP,
	BRK,
	SBRK,
	SHMAT,
	SHMDT,
	WRAPPED
};

static const char *const names[WRAPPED] = { "mmap",   "mmap64", "mremap",
					    "munmap", "brk",	"sbrk",
					    "shmat",  "shmdt" };
static void *nexts[WRAPPED];

/* One with no kind is an unmapping. */
static struct early {
	struct htally_mapping mapping;
	const void *caller;
} early[EARLY_MAX];
static size_t early_count;

/* A runtime's heap. Relaxed: a mapping that races with it is only misnamed. */
static uintptr_t range_start, range_size;

struct unmapping {
	struct htally *tally;
	uint64_t ticket;
};

static void *next_of(int which)
{
	void *found = __atomic_load_n(&nexts[which], __ATOMIC_RELAXED);

	if (found)
		return found;
	found = module_next(names[which]);
	if (!found && which == MMAP64)
		found = module_next(names[MMAP]);
	__atomic_store_n(&nexts[which], found, __ATOMIC_RELAXED);
	return found;
}

/* Later, the search would take a lock that a signal or a fork may find held. */
static void __attribute__((constructor)) resolve(void)
{
	for (int i = 0; i < WRAPPED; i++)
		next_of(i);
}

static bool is_watched(void)
{
	return preload_tally || !settled;
}

static void keep_for_later(const struct htally_mapping *mapping,
			   const void *caller)
{
	const size_t place =
		__atomic_fetch_add(&early_count, 1, __ATOMIC_RELAXED);

	if (place < EARLY_MAX)
		early[place] = (struct early){ *mapping, caller };
}

static bool is_allocators(const struct htally_mapping *mapping,
			  const void *caller)
{
	const uintptr_t offset =
		(uintptr_t)mapping->start -
		__atomic_load_n(&range_start, __ATOMIC_RELAXED);

	return mapping->kind == HTALLY_MAPPING_ANONYMOUS &&
	       (offset < __atomic_load_n(&range_size, __ATOMIC_RELAXED) ||
		(allocator.headers != glibc_module.headers &&
		 module_holds(&allocator, caller)));
}

void malloc_adopt_range(const void *start, size_t size)
{
	const struct htally_mapping heap = { .start = start,
					     .size = size,
					     .kind = HTALLY_MAPPING_HEAP,
					     .replaces = true };

	__atomic_store_n(&range_start, (uintptr_t)start, __ATOMIC_RELAXED);
	__atomic_store_n(&range_size, size, __ATOMIC_RELAXED);
	preload_note_mapping(&heap);
}

uint32_t maps_origin(const void *caller)
{
	uint32_t origin;

	if (self.busy || !settled || !preload_tally)
		return 0;
	self.busy = true;
	if (!self.ready)
		thread_set_up();
	preload_reserve_sample();
	origin = htally_mapping_origin(&self.sampler, caller);
	self.busy = false;
	return origin;
}

/* What is left of the mapping at @address; or, if that is not known, nothing. */
static struct htally_mapping mapping_at(const void *address)
{
	struct htally_mapping found = { .start = address };

	if (preload_tally)
		htally_mapping_find(preload_latest, address, &found);
	return found;
}

/* A break that grows in small steps would otherwise fill the table. */
static void join_to_last(struct htally_mapping *mapping)
{
	const struct htally_mapping last =
		mapping_at((const char *)mapping->start - 1);

	if (last.kind != mapping->kind || last.origin != mapping->origin ||
	    (const char *)last.start + last.size != mapping->start)
		return;
	mapping->start = last.start;
	mapping->size += last.size;
	mapping->replaces = true;
}

static void note_mapping(struct htally_mapping mapping, bool joins,
			 const void *caller)
{
	if (!preload_tally) {
		if (!settled)
			keep_for_later(&mapping, caller);
		return;
	}
	if (is_allocators(&mapping, caller)) {
		mapping.kind = HTALLY_MAPPING_HEAP;
		preload_note_mapping(&mapping);
		return;
	}
	/* Handlers that can't call malloc() call mmap(), and may have little stack. */
	if (preload_stack_is_tight()) {
		preload_note_mapping(&mapping);
		return;
	}
	mapping.origin = maps_origin(caller);
	if (joins)
		join_to_last(&mapping);
	preload_note_mapping(&mapping);
	/* A program may map much, and never call malloc(). */
	thread_poll(0);
}

static struct unmapping begin_unmapping(void)
{
	struct htally *tally = preload_tally;

	return (struct unmapping){ tally,
				   tally ? htally_unmap_begin(tally) : 0 };
}

static void end_unmapping(struct unmapping unmapping, const void *start,
			  size_t size)
{
	if (unmapping.tally)
		preload_note_unmapping(unmapping.tally, unmapping.ticket, start,
				       size);
	else if (size && !settled)
		keep_for_later(&(struct htally_mapping){ .start = start,
							 .size = size },
			       NULL);
}

static const char *allocator_name(void)
{
	static const char *const marks[][2] = {
		{ "gnu_get_libc_version", "glibc" },
		{ "mcheck_check_all", "glibc" }, /* libc_malloc_debug */
		{ "mallctl", "jemalloc" },
		{ "mi_malloc", "mimalloc" },
		{ "tc_malloc", "tcmalloc" },
	};

	for (size_t i = 0; i < sizeof(marks) / sizeof(*marks); i++)
		if (module_symbol(&allocator, marks[i][0]))
			return marks[i][1];
	return "";
}

void maps_start(struct htally *tally)
{
	htally_account_allocator(tally, allocator_name());
	for (size_t i = 0; i < early_count && i < EARLY_MAX; i++) {
		const struct htally_mapping *mapping = &early[i].mapping;

		if (mapping->kind)
			note_mapping(*mapping, false, early[i].caller);
		else
			end_unmapping(begin_unmapping(), mapping->start,
				      mapping->size);
	}
	if (early_count > EARLY_MAX)
		preload_complain(
			"%zu calls that map or unmap memory came too early to be kept",
			early_count - EARLY_MAX);
	early_count = 0;
}

static bool is_in_memory(int fd)
{
	const int saved = errno;
	struct statfs disk = { 0 };

	fstatfs(fd, &disk);
	errno = saved;
	return disk.f_type == TMPFS || (uint32_t)disk.f_type == HUGETLBFS;
}

static bool is_dev_zero(int fd)
{
	const int saved = errno;
	struct stat info = { 0 };

	fstat(fd, &info);
	errno = saved;
	return S_ISCHR(info.st_mode) && info.st_rdev == DEV_ZERO;
}

static uint32_t kind_of(int flags, int fd)
{
	const bool anonymous = flags & MAP_ANONYMOUS || is_dev_zero(fd);

	if (flags & MAP_SHARED && (anonymous || is_in_memory(fd)))
		return HTALLY_MAPPING_SHARED;
	if (!anonymous)
		return HTALLY_MAPPING_FILE;
	return flags & (MAP_STACK | MAP_GROWSDOWN) ? HTALLY_MAPPING_STACK :
						     HTALLY_MAPPING_ANONYMOUS;
}

static void *mapped(void *start, size_t size, int flags, int fd,
		    const void *caller)
{
	if (start != MAP_FAILED && is_watched())
		note_mapping(
			(struct htally_mapping){
				.start = start,
				.size = preload_whole_pages(size),
				.kind = kind_of(flags, fd),
				.replaces = flags & MAP_FIXED,
			},
			false, caller);
	return start;
}

/* libc's headers may make one of these names stand for the other. */
typedef void *mmap_fn(void *hint, size_t size, int rights, int flags, int fd,
		      off_t offset);
PRELOAD_EXPORT mmap_fn wrapped_mmap __asm__("mmap");
PRELOAD_EXPORT mmap_fn wrapped_mmap64 __asm__("mmap64");

void *wrapped_mmap(void *hint, size_t size, int rights, int flags, int fd,
		   off_t offset)
{
	mmap_fn *real = next_of(MMAP);

	return mapped(real(hint, size, rights, flags, fd, offset), size, flags,
		      fd, CALLER);
}

void *wrapped_mmap64(void *hint, size_t size, int rights, int flags, int fd,
		     off_t offset)
{
	mmap_fn *real = next_of(MMAP64);

	return mapped(real(hint, size, rights, flags, fd, offset), size, flags,
		      fd, CALLER);
}

PRELOAD_EXPORT int munmap(void *start, size_t size)
{
	__typeof__(munmap) *real = next_of(MUNMAP);
	const struct unmapping unmapping = begin_unmapping();
	const int ret = real(start, size);

	end_unmapping(unmapping, start, ret ? 0 : preload_whole_pages(size));
	return ret;
}

/* As with realloc(), all of the result belongs to this call. */
PRELOAD_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags,
			    ...)
{
	__typeof__(mremap) *real = next_of(MREMAP);
	const uint32_t kind = mapping_at(old).kind;
	struct unmapping unmapping;
	void *start, *to = NULL;
	va_list list;

	va_start(list, flags);
	if (flags & (MREMAP_FIXED | KEEP_OLD_MAPPING))
		to = va_arg(list, void *);
	va_end(list);
	unmapping = begin_unmapping();
	start = real(old, old_size, size, flags, to);
	end_unmapping(unmapping, old,
		      start == MAP_FAILED || flags & KEEP_OLD_MAPPING ?
			      0 :
			      preload_whole_pages(old_size));
	if (start != MAP_FAILED)
		note_mapping(
			(struct htally_mapping){
				.start = start,
				.size = preload_whole_pages(size),
				.kind = kind ?: HTALLY_MAPPING_ANONYMOUS,
				.replaces = flags & MREMAP_FIXED,
			},
			false, CALLER);
	return start;
}

/* What no record covers of the break is the allocator's anyway. */
static void moved_break(struct unmapping unmapping, const char *from,
			const char *to, const void *caller)
{
	const struct htally_mapping gained = {
		.start = from,
		.size = to > from ? (size_t)(to - from) : 0,
		.kind = HTALLY_MAPPING_ANONYMOUS,
	};

	end_unmapping(unmapping, to, to < from ? (size_t)(from - to) : 0);
	if (gained.size && !is_allocators(&gained, caller))
		note_mapping(gained, true, caller);
}

PRELOAD_EXPORT void *sbrk(intptr_t change)
{
	__typeof__(sbrk) *real = next_of(SBRK);
	const struct unmapping unmapping = begin_unmapping();
	char *before = real(change);

	moved_break(unmapping, before,
		    before == MAP_FAILED ? before : before + change, CALLER);
	return before;
}

/* Older versions of glibc's sbrk() call this, and have their own report. */
PRELOAD_EXPORT int brk(void *end)
{
	__typeof__(brk) *real = next_of(BRK);
	__typeof__(sbrk) *real_sbrk = next_of(SBRK);
	struct unmapping unmapping;
	const char *before;
	int ret;

	if (!end || !preload_tally || module_holds(&glibc_module, CALLER))
		return real(end);
	before = real_sbrk(0);
	unmapping = begin_unmapping();
	ret = real(end);
	moved_break(unmapping, before, ret ? before : real_sbrk(0), CALLER);
	return ret;
}

PRELOAD_EXPORT void *shmat(int id, const void *hint, int flags)
{
	__typeof__(shmat) *real = next_of(SHMAT);
	void *start = real(id, hint, flags);
	struct shmid_ds segment = { 0 };
	const int saved = errno;

	if (start != MAP_FAILED && is_watched())
		shmctl(id, IPC_STAT, &segment);
	errno = saved;
	if (!segment.shm_segsz)
		return start;
	return mapped(start, segment.shm_segsz,
		      MAP_SHARED | MAP_ANONYMOUS | (hint ? MAP_FIXED : 0), -1,
		      CALLER);
}

PRELOAD_EXPORT int shmdt(const void *start)
{
	__typeof__(shmdt) *real = next_of(SHMDT);
	const struct htally_mapping segment = mapping_at(start);
	const struct unmapping unmapping = begin_unmapping();
	const int ret = real(start);

	end_unmapping(unmapping, segment.start, ret ? 0 : segment.size);
	return ret;
}
