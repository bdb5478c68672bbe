// SPDX-License-Identifier: MIT
/*
 * Which mappings are ours. They are tens of MiB, mostly never touched, and must
 * count neither as the program's memory nor against its limit on locked memory.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hosts/preload/module.h"

/* Enough for four instances, as a forked child may have. Any more count as the program's. */
#define MAPPINGS 256
#define LOCK_ON_FAULT 1

/* Relaxed, since a reader that races with a change is only off by that mapping. */
#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

struct mapping {
	uintptr_t start; /* 0 if vacant */
	size_t size;
	bool data; /* it is part of VmData */
};

static struct mapping mappings[MAPPINGS];
static bool future_locked;
static bool reported; /* to an instance, which is then told of each change */

static void *(*libc_mmap)(void *, size_t, int, int, int, off_t);
static void *(*libc_mremap)(void *, size_t, size_t, int, ...);
static int (*libc_munmap)(void *, size_t);

size_t preload_whole_pages(size_t size)
{
	const size_t page = (size_t)getpagesize();

	return (size + page - 1) & -page;
}

static void report(uintptr_t start, size_t size)
{
	const struct htally_mapping ours = {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		.start = (const void *)start,
		.size = size,
		.kind = HTALLY_MAPPING_OWN,
	};

	if (reported)
		preload_note_mapping(&ours);
}

static void remember(const void *start, size_t size, bool data)
{
	for (size_t i = 0; start != MAP_FAILED && i < MAPPINGS; i++) {
		uintptr_t vacant = 0;

		/* [mapping] Pairs with forget(). arm64: CASA. */
		if (load(&mappings[i].start) ||
		    !__atomic_compare_exchange_n(
			    &mappings[i].start, &vacant, (uintptr_t)start,
			    false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		store(&mappings[i].data, data);
		store(&mappings[i].size, preload_whole_pages(size));
		report((uintptr_t)start, preload_whole_pages(size));
		return;
	}
}

static void forget(const void *start)
{
	for (size_t i = 0; i < MAPPINGS; i++) {
		if (load(&mappings[i].start) != (uintptr_t)start)
			continue;
		store(&mappings[i].size, 0);
		/*
		 * [mapping] Pairs with remember(), or our 0 could replace its
		 * size. arm64: STLR.
		 */
		__atomic_store_n(&mappings[i].start, 0, __ATOMIC_RELEASE);
	}
}

/* A mapping that is born locked may be unlocked while it is small. */
static void *map_unlocked(size_t size, int rights, int flags, int fd,
			  off_t offset)
{
	void *seed = libc_mmap(NULL, 1, rights, flags, fd, offset), *start;

	if (seed == MAP_FAILED)
		return seed;
	syscall(SYS_munlock, seed, 1);
	start = libc_mremap(seed, 1, size, MREMAP_MAYMOVE);
	if (start == MAP_FAILED)
		libc_munmap(seed, 1);
	return start;
}

static void *own_mmap(void *hint, size_t size, int rights, int flags, int fd,
		      off_t offset)
{
	const bool data = flags & MAP_PRIVATE && rights & PROT_WRITE;
	void *start;

	if (load(&future_locked) && (data || fd >= 0) && !hint &&
	    preload_may_call(SYS_mlock2) && preload_may_call(SYS_mremap))
		start = map_unlocked(size, rights, flags, fd, offset);
	else
		start = libc_mmap(hint, size, rights, flags, fd, offset);
	if (!(flags & MAP_FIXED))
		remember(start, size, data);
	return start;
}

/* We move only private memory, and only in a child that has no instance yet. */
static void *own_mremap(void *old, size_t old_size, size_t size, int flags,
			void *to)
{
	void *start = libc_mremap(old, old_size, size, flags, to);

	if (start == MAP_FAILED)
		return start;
	forget(old);
	forget(start);
	remember(start, size, true);
	return start;
}

static int own_munmap(void *start, size_t size)
{
	struct htally *tally = reported ? preload_tally : NULL;
	const uint64_t ticket = tally ? htally_unmap_begin(tally) : 0;
	int ret;

	forget(start);
	ret = libc_munmap(start, size);
	if (tally)
		htally_unmap_end(tally, ticket, start,
				 preload_whole_pages(size));
	return ret;
}

void *preload_mappings_import(const char *name, void *bound)
{
	if (import_is(name, "mmap")) {
		libc_mmap = imports_past_us(name);
		return own_mmap;
	}
	if (module_same_name(name, "mremap")) {
		libc_mremap = imports_past_us(name);
		return own_mremap;
	}
	if (module_same_name(name, "munmap")) {
		libc_munmap = imports_past_us(name);
		return own_munmap;
	}
	return bound;
}

void preload_own_report(void)
{
	/* A forked child must not search: the linker's lock may be held. */
	static struct module us;

	if (!us.count)
		module_find(&us, MODULE_US, NULL);
	reported = true;
	for (size_t i = 0; i < us.count; i++) {
		const Elf64_Phdr *segment = &us.headers[i];
		const size_t lead = segment->p_vaddr % (size_t)getpagesize();

		if (segment->p_type == PT_LOAD)
			report(us.bias + segment->p_vaddr - lead,
			       preload_whole_pages(lead + segment->p_memsz));
	}
	for (size_t i = 0; i < MAPPINGS; i++)
		if (load(&mappings[i].size))
			report(load(&mappings[i].start),
			       load(&mappings[i].size));
}

uint64_t preload_own_bytes(bool only_data)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < MAPPINGS; i++)
		if (!only_data || load(&mappings[i].data))
			sum += load(&mappings[i].size);
	return sum;
}

/* The lowest of ours that ends above @address. Without one, it starts at the top. */
static struct mapping first_above(uintptr_t address)
{
	struct mapping first = { .start = UINTPTR_MAX };

	for (size_t i = 0; i < MAPPINGS; i++) {
		const uintptr_t start = load(&mappings[i].start);
		const size_t size = load(&mappings[i].size);

		if (start && start + size > address && start < first.start)
			first = (struct mapping){ .start = start,
						  .size = size };
	}
	return first;
}

/* The kernel may have joined ours to the program's. Like mlockall(), it ignores failures. */
static void lock_range(uintptr_t low, uintptr_t high, int how)
{
	while (low < high) {
		const struct mapping ours = first_above(low);
		const uintptr_t end = ours.start < high ? ours.start : high;

		if (end > low)
			syscall(SYS_mlock2, low, end - low, how);
		if (end == high)
			return;
		syscall(SYS_munlock, ours.start, ours.size);
		low = ours.start + ours.size;
	}
}

/* Each line starts with LOW-HIGH and a space. */
static void lock_listed(long maps, int how)
{
	uintptr_t bounds[2] = { 0 };
	size_t field = 0;
	char text[512];
	long len;

	while ((len = syscall(SYS_read, maps, text, sizeof(text))) > 0) {
		for (const char *c = text; c < text + len; c++) {
			if (*c == '\n') {
				lock_range(bounds[0], bounds[1], how);
				bounds[0] = bounds[1] = field = 0;
			} else if (*c == '-' || *c == ' ') {
				field++;
			} else if (field < 2) {
				bounds[field] = bounds[field] * 16 + (*c & 15) +
						(*c > '9' ? 9 : 0);
			}
		}
	}
}

static bool fits_without_us(void)
{
	char status[LAUNCH_STATUS_SIZE];
	struct rlimit limit;
	uint64_t size;

	return launch_status_read(PRELOAD_STATUS, status) &&
	       launch_status_value(status, "\nVmSize:", &size) &&
	       !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	       size - preload_own_bytes(false) <= limit.rlim_cur;
}

/* The first call gives the kernel's verdict, and touches no page. */
static int lock_around_us(int flags, int (*lock_all)(int flags), long maps)
{
	if (lock_all(flags | MCL_ONFAULT) &&
	    (errno != ENOMEM || !fits_without_us()))
		return lock_all(flags);
	if (flags & MCL_FUTURE)
		lock_all(flags & ~MCL_CURRENT);
	lock_listed(maps, flags & MCL_ONFAULT ? LOCK_ON_FAULT : 0);
	return 0;
}

int preload_lock_all(int flags, int (*lock_all)(int flags))
{
	const int saved = errno;
	long maps = -1;
	int ret, cause;

	/* An empty range shows whether the kernel has the call. */
	if (flags & MCL_CURRENT && !syscall(SYS_mlock2, 0L, 0L, 0L))
		maps = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps",
			       O_RDONLY | O_CLOEXEC);
	ret = maps < 0 ? lock_all(flags) :
			 lock_around_us(flags, lock_all, maps);
	cause = ret ? errno : saved;
	if (maps >= 0)
		syscall(SYS_close, maps);
	if (!ret)
		store(&future_locked, flags & MCL_FUTURE);
	errno = cause;
	return ret;
}
