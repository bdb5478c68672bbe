// SPDX-License-Identifier: MIT
/*
 * A sample's label is its thread's name. Asking the kernel would be a system
 * call in malloc(), so each thread keeps a copy, and we wrap the calls that set
 * a name or pass one on. A name becomes a label only when a sample needs it, so
 * threads that never have one use none up.
 */
#include "hosts/preload/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "hosts/preload/module.h"

/* glibc has had them since 2.28, and says so by not defining this. */
#ifndef __STDC_NO_THREADS__
#include <threads.h>
#endif

/* The kernel's limit. */
#define NAME_LENGTH 15
#define VERSIONS 4
#define READ_ATTEMPTS 3
/* Threads that have been made, but have not yet run. Any more get no label. */
#define BIRTHS 4096

struct name {
	uint64_t words[2];
};

/*
 * Any thread may rename this one while it samples, and a signal handler may
 * sample in the middle of a renaming. So each new name goes to the next of a few
 * versions, and nobody waits.
 */
struct naming {
	struct name first; /* that it started with */
	struct name versions[VERSIONS];
	uint32_t begun;	  /* renamings */
	uint32_t current; /* the latest of those to end, or 0 */
};

/* What a new thread gets from the one that makes it. */
struct birth {
	void *start; /* NULL if vacant */
	void *arg;
	struct name name;
	uint32_t origin; /* of its stack */
	bool own_stack;	 /* the program supplied that, and so has mapped it */
};

static _Thread_local struct naming naming;

static struct {
	__typeof__(pthread_create) *create;
	__typeof__(pthread_setname_np) *setname;
#ifndef __STDC_NO_THREADS__
	__typeof__(thrd_create) *thrd_create;
#endif
} next;

static struct name name_from(const char *text, size_t length)
{
	struct name name = { 0 };

	memcpy(&name, text,
	       strnlen(text, length < NAME_LENGTH ? length : NAME_LENGTH));
	return name;
}

static void rename_to(struct naming *whose, const char *text)
{
	const struct name name = name_from(text, NAME_LENGTH);
	const uint32_t number =
		__atomic_add_fetch(&whose->begun, 1, __ATOMIC_RELAXED);

	/*
	 * [name] Pairs with own_name(): a reader that gets one of these words
	 * sees that we have begun, and one that gets our number sees the words.
	 * Otherwise it could join the halves of two names. arm64: STLR.
	 */
	for (int i = 0; i < 2; i++)
		__atomic_store_n(&whose->versions[number % VERSIONS].words[i],
				 name.words[i], __ATOMIC_RELEASE);
	__atomic_store_n(&whose->current, number, __ATOMIC_RELEASE);
}

/* Empty if it is not known, or changes faster than it can be read. */
static struct name own_name(void)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		/*
		 * [name] All three acquires pair with rename_to(). arm64: LDAR.
		 */
		const uint32_t number =
			__atomic_load_n(&naming.current, __ATOMIC_ACQUIRE);
		struct name name;

		if (!number)
			return naming.first;
		for (int i = 0; i < 2; i++)
			name.words[i] = __atomic_load_n(
				&naming.versions[number % VERSIONS].words[i],
				__ATOMIC_ACQUIRE);
		if (__atomic_load_n(&naming.begun, __ATOMIC_RELAXED) - number <
		    VERSIONS)
			return name;
	}
	return (struct name){ 0 };
}

static uint32_t label(struct htally *tally, void *arg __attribute__((unused)))
{
	const struct name name = own_name();

	return htally_label_n(tally, (const char *)&name, sizeof(name));
}

/* For a preload that came late, whose wrappers see no name. It is not in malloc(). */
static uint32_t label_by_asking(struct htally *tally,
				void *arg __attribute__((unused)))
{
	char name[NAME_LENGTH + 1] = "";

	prctl(PR_GET_NAME, name, 0L, 0L, 0L);
	return htally_label(tally, name);
}

/* Not by prctl(), which a seccomp filter may forbid. It runs on the only thread. */
static void name_main_thread(void)
{
	static bool done;
	const int saved = errno;
	char text[NAME_LENGTH + 1];
	ssize_t length = 0;
	const char *path;
	int fd;

	if (done)
		return;
	done = true;
	fd = open("/proc/self/comm", O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, sizeof(text));
		close(fd);
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	path = (const char *)getauxval(AT_EXECFN);
	if (length > 0)
		naming.first = name_from(text, (size_t)length - 1);
	else if (path)
		naming.first = name_from(
			strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
			NAME_LENGTH);
	errno = saved;
}

void preload_names_start(struct htally *tally)
{
	name_main_thread();
	htally_labeller_set(tally, module_came_late() ? label_by_asking : label,
			    NULL);
}

/* Another library's constructor may call a wrapper before this has run. */
static void __attribute__((constructor)) resolve(void)
{
	if (next.create)
		return;
	name_main_thread();
	next.setname = dlsym(RTLD_NEXT, "pthread_setname_np");
#ifndef __STDC_NO_THREADS__
	next.thrd_create = dlsym(RTLD_NEXT, "thrd_create");
#endif
	next.create = dlsym(RTLD_NEXT, "pthread_create");
}

/* A preload's variables lie at one distance from every thread's handle. */
static struct naming *naming_of(pthread_t thread)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)((uintptr_t)&naming - (uintptr_t)pthread_self() +
			(uintptr_t)thread);
}

/* Ours first: a detached thread may be gone by the time that libc's returns. */
PRELOAD_EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	resolve();
	if (strnlen(name, NAME_LENGTH + 1) <= NAME_LENGTH)
		rename_to(naming_of(thread), name);
	return next.setname(thread, name);
}

void preload_names_note(const char *name)
{
	rename_to(&naming, name);
}

/*
 * Mapped, since malloc() would show in the program's counts, and a conservative
 * collector would scan a static array. NULL if there is no memory.
 */
static struct birth *all_births(void)
{
	static struct birth *all;
	const size_t size = BIRTHS * sizeof(*all);
	const int saved = errno;
	/* Relaxed, since a new mapping is all zeros. */
	struct birth *seen = __atomic_load_n(&all, __ATOMIC_RELAXED), *own;

	if (seen)
		return seen;
	own = mmap(NULL, size, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	errno = saved;
	if (own == MAP_FAILED)
		return NULL;
	if (__atomic_compare_exchange_n(&all, &seen, own, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return own;
	munmap(own, size);
	return seen;
}

static struct birth *expect_birth(void *start, void *arg, const void *caller)
{
	struct birth *births = start ? all_births() : NULL;

	for (size_t i = 0; births && i < BIRTHS; i++) {
		struct birth *birth = &births[i];
		void *vacant = NULL;

		/*
		 * [birth] Pairs with vacate(), or we could overwrite what the
		 * last thread has yet to read. arm64: CASA.
		 */
		if (__atomic_load_n(&birth->start, __ATOMIC_RELAXED) ||
		    !__atomic_compare_exchange_n(&birth->start, &vacant, start,
						 false, __ATOMIC_ACQUIRE,
						 __ATOMIC_RELAXED))
			continue;
		birth->arg = arg;
		birth->name = own_name();
		birth->origin =
			preload_host.origin ? preload_host.origin(caller) : 0;
		birth->own_stack = false;
		return birth;
	}
	return NULL;
}

static void vacate(struct birth *birth)
{
	/*
	 * [birth] Pairs with expect_birth(), which may reuse it at once.
	 * arm64: STLR.
	 */
	__atomic_store_n(&birth->start, NULL, __ATOMIC_RELEASE);
}

/* Each ends in a tail call, so that the thread's stack has no frame of ours. */
#define DEFINE_BEGIN(function, result)                                         \
	static result function(void *slot)                                     \
	{                                                                      \
		struct birth *birth = slot;                                    \
		result (*start)(void *) =                                      \
			__atomic_load_n(&birth->start, __ATOMIC_RELAXED);      \
		void *arg = birth->arg;                                        \
                                                                               \
		naming.first = birth->name;                                    \
		if (!birth->own_stack)                                         \
			preload_note_stack(birth->origin);                     \
		vacate(birth);                                                 \
		return start(arg);                                             \
	}

DEFINE_BEGIN(begin_pthread, void *)

/* Without one, musl's call fails, and glibc's gives a stack that ends at 0. */
static bool has_stack(const pthread_attr_t *attr)
{
	size_t size = 0;
	void *low = NULL;

	return attr && !pthread_attr_getstack(attr, &low, &size) &&
	       (uintptr_t)low + size;
}

PRELOAD_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
				  void *(*start)(void *), void *arg)
{
	struct birth *birth;
	int err;

	resolve();
	birth = expect_birth(start, arg, __builtin_return_address(0));
	if (!birth)
		return next.create(thread, attr, start, arg);
	birth->own_stack = has_stack(attr);
	err = next.create(thread, attr, begin_pthread, birth);
	if (err)
		vacate(birth);
	return err;
}

#ifndef __STDC_NO_THREADS__
DEFINE_BEGIN(begin_thrd, int)

/* libc's own doesn't go through pthread_create(). */
PRELOAD_EXPORT int thrd_create(thrd_t *thread, thrd_start_t start, void *arg)
{
	struct birth *birth;
	int result;

	resolve();
	birth = expect_birth(start, arg, __builtin_return_address(0));
	if (!birth)
		return next.thrd_create(thread, start, arg);
	result = next.thrd_create(thread, begin_thrd, birth);
	if (result != thrd_success)
		vacate(birth);
	return result;
}
#endif
