/* SPDX-License-Identifier: MIT */
/*
 * The base of every preload: options, the recording, exec and fork, the memory
 * gauges, labels, and the last sample. To add a host to `heaptally run`:
 *
 * - define preload_host in hosts/NAME/;
 * - in its local.mk, build heaptally-NAME.so as hosts/malloc/local.mk does;
 * - add a line to tools/run/hosts.def.
 */
#ifndef HOSTS_PRELOAD_PRELOAD_H
#define HOSTS_PRELOAD_PRELOAD_H

#include <heaptally/alloc.h>
#include <heaptally/heaptally.h>

/* All else is hidden, so a program may link its own copy of the library. */
#define PRELOAD_EXPORT __attribute__((visibility("default")))

/* For a wrapper that must end in a jump, however it is compiled: PRELOAD_JUMP f(). */
#if defined(__clang__) && __clang_major__ >= 13
#define PRELOAD_JUMPS
#define PRELOAD_JUMP __attribute__((musttail)) return
#elif defined(__clang__) || defined(__CHECKER__)
#define PRELOAD_JUMPS
#define PRELOAD_JUMP return
#else
#define PRELOAD_JUMPS __attribute__((optimize("O2")))
#define PRELOAD_JUMP return
#endif

/**
 * struct preload_host - what a preload adds to the base
 * @defaults: options that come before the user's
 * @applies: optional: whether this program has the runtime. One that has not,
 *	such as a wrapper script, records nothing but is followed through exec.
 * @refuses: optional: whether that runtime is one that can't be recorded, and why
 * @start: registers names and hooks; returns 0 or -errno, and after an error
 *	must not use the instance. It runs before main(), on the only thread.
 * @stop: optional; runs at exit(), before the last sample. Other threads may
 *	still run, and the instance stays valid for them.
 * @leave: optional; runs in a forked child, where the instance is private
 * @rejoin: optional; follows @leave with --children, and is as @start, with a
 *	new instance. Its purposes then get the old one's live counts, and
 *	that one goes. Without this, a child is recorded only once it calls exec.
 * @origin: optional; as htally_mapping_origin(), for the calling thread
 * @reserves: it reports no GC events, and calls preload_reserve_sample(). So a
 *	process that takes no sample needs no disk space for one.
 * @wraps_malloc: it stands in front of the program's allocator. Only then are
 *	mappings followed, and is the RSS accounted for.
 */
struct preload_host {
	const char *defaults;
	bool (*applies)(void);
	bool (*refuses)(char *why, size_t size);
	int (*start)(struct htally *tally, const struct htally_opts *opts);
	void (*stop)(struct htally *tally);
	void (*leave)(void);
	int (*rejoin)(struct htally *tally, const struct htally_opts *opts);
	uint32_t (*origin)(const void *caller);
	bool reserves;
	bool wraps_malloc;
};

extern const struct preload_host preload_host;

/* NULL while this process is not recorded. */
extern struct htally *preload_tally;
/*
 * What to use once that has been seen to be set. A signal handler may fork at
 * any point, and in its child this stays valid while that becomes NULL.
 */
extern struct htally *preload_latest;

/*
 * The constructor calls this. A host that can be entered earlier may call it
 * then, once libc has set environ. Later and nested calls do nothing.
 */
void preload_start(void);

/*
 * For a preload that dlopen() brought, as a runtime does with its agents. It
 * records with @options, but sees no call to malloc or mmap. Returns 0, or
 * -errno once it has said why.
 */
int preload_start_late(const char *options);

/* The first step of a start, for a host that calls libc earlier: see imports.c and kernel.c. */
void preload_bind(void);

/* Writes "heaptally: ", the message and a newline to standard error. */
void preload_warn(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
/* A warning that stays out of the program's output, if the desk can print it. */
void preload_complain(const char *fmt, ...)
	__attribute__((format(printf, 1, 2)));

/* Has @space, which counts bytes, show the process's private memory as mapped. */
void preload_map_process(struct htally_space *space);
/* Less what other spaces show, which has changed by so many bytes. */
void preload_map_elsewhere(int64_t change);

/*
 * Ends the recording as exit() would, for a runtime that is about to free all.
 * The host has stopped counting. Other threads may be running.
 */
void preload_finish(void);

/*
 * For a slow path: polls, and after many @bytes reads the gauges early, since
 * a program may grow and be killed within one period. It may make system calls.
 */
void preload_poll(size_t bytes);

/* Before a sample, with preload_host.reserves. It may make system calls. */
void preload_reserve_sample(void);

/* What the kernel maps or unmaps when it is given @size. */
size_t preload_whole_pages(size_t size);

/* htally_mapping_add() and htally_unmap_end(), with room in the recording. */
void preload_note_mapping(const struct htally_mapping *mapping);
void preload_note_unmapping(struct htally *tally, uint64_t ticket,
			    const void *start, size_t size);

/* Whether this stack is known to be too small for a walk. May make a system call. */
bool preload_stack_is_tight(void);

/* As htally_thread_init() for preload_tally, but safe inside an allocation. */
void preload_thread_init(struct htally_thread *thread);

/* The calling thread's counters. They have a row once the thread is busy. */
extern _Thread_local struct htally_local preload_local;
/* To be called for each count while they have none. Wait-free. */
void preload_local_missed(void);

/* For a path that may make a call: the counters, with that done. */
static inline struct htally_local *preload_counters(void)
{
	if (!htally_local_owns(&preload_local))
		preload_local_missed();
	return &preload_local;
}

/* How many periodic samples there have been. */
uint32_t preload_periods(void);

#endif
