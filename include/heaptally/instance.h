/* SPDX-License-Identifier: MIT */
/*
 * An instance and its options. A process may have several instances. After
 * fork() the child goes on with a private copy, and leaves a recording alone.
 */
#ifndef HEAPTALLY_INSTANCE_H
#define HEAPTALLY_INSTANCE_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* A yes-or-no option. 1 and true mean on, but 0 and false mean the default. */
enum htally_switch {
	HTALLY_SWITCH_DEFAULT,
	HTALLY_SWITCH_ON,
	HTALLY_SWITCH_OFF,
};

/* Who registers reading threads with liburcu-mb. */
enum htally_rcu {
	HTALLY_RCU_AUTO = 1, /* the library, at a thread's first read */
	HTALLY_RCU_HOST,     /* the host, which uses that flavour itself */
	HTALLY_RCU_OFF,	     /* nobody: readers are only counted */
};

/* What log-file holds. */
enum htally_log_format {
	HTALLY_LOG_MPL = 1,
	HTALLY_LOG_TEXT,
	HTALLY_LOG_MPL_RECORD,
};

/* How native stacks are walked. */
enum htally_unwind {
	HTALLY_UNWIND_DWARF = 1, /* by .eh_frame, on x86-64 and arm64 */
	HTALLY_UNWIND_FP,	 /* by frame pointers */
	HTALLY_UNWIND_OFF,
};

/* Returns monotonic nanoseconds. Must be wait-free. */
typedef uint64_t htally_clock_fn(void *arg);

/**
 * struct htally_opts - how to set an instance up
 * @size: set by HTALLY_OPTS_INIT, so that the struct can grow
 * @interval_ns: the sampling period, or HTALLY_OFF; default 1 s
 * @clock: replaces CLOCK_MONOTONIC, for tests and simulations
 * @clock_arg: passed to @clock
 * @history: published snapshots kept; default 60
 * @max_purposes: default 128; unknown purposes are extra
 * @max_spaces: default 16
 * @max_sources: default 32
 * @max_gauges: default 32
 * @max_callbacks: sample and collect callbacks, and limits; default 64
 * @max_cpus: CPUs with counters of their own; default all possible ones
 * @rseq: an enum htally_switch; default on where there is rseq
 * @rcu: an enum htally_rcu; default HTALLY_RCU_AUTO
 * @log_format: an enum htally_log_format; default HTALLY_LOG_MPL
 * @log_file: a file that each sample is appended to, or "-" for standard
 *	output; default none
 * @record: a file to keep everything in; "auto"; or "/dev/fd/N" for an empty
 *	file that the caller has open to read and write; default none
 * @name: what tools call this host; default the program's name
 * @gc_page_bytes: the size of the pages in GC events; default 4096
 * @events: GC events kept; default 2048
 * @timeline: room for a recording's whole-run history, in snapshots of a full
 *	table; default 36
 * @sample_bytes: the mean distance between allocation samples, or
 *	HTALLY_SAMPLE_ALL; default HTALLY_OFF
 * @outline_bytes: the same for out-of-line allocations; default 16 MiB
 * @budget_ppm: the most time for allocation sampling, in millionths of the
 *	time that passes, or HTALLY_OFF; default 1%
 * @seed: makes the sample points repeat from run to run; default random
 * @stack_space: bytes for the profile's stacks; default 6 MiB
 * @string_space: bytes for names of types, functions and modules, and for
 *	labels; default 3 MiB
 * @stack_depth: frames kept of a stack; default 4096
 * @unwind: an enum htally_unwind; default HTALLY_UNWIND_DWARF
 * @stack_probe: an enum htally_switch: on a stack whose bounds are unknown, go
 *	on by a system call for each page; default off
 * @profile: an enum htally_switch: keep a heap profile; default on, except in
 *	a recording that starts with @sample_bytes off
 * @max_sites: default 16384
 * @max_live: live samples followed; default 65536, or 1048576 if
 *	@sample_bytes is under 64 KiB
 * @exact: an enum htally_switch, for adapters: count each allocation as well
 *	as sampling; default on
 * @census: take a page census in every Nth collection, or HTALLY_CENSUS_EXIT;
 *	default HTALLY_OFF, for only on request
 * @census_space: the most bytes for the pages of one census; default 64 MiB
 * @first_interval_ns: start with this period, and widen it to a 32nd of the
 *	time so far, up to @interval_ns; default HTALLY_OFF
 * @mapped_lags: an enum htally_switch: what is mapped is only measured now and
 *	then, so readers of the recording raise it to what is used; default off
 * @max_labels: default 1024
 * @max_locals: thread-owned counters that have a row at once, or HTALLY_OFF;
 *	default two for each CPU, and at least 16
 * @module_paths: an enum htally_switch: the first sample in a library from
 *	dlopen() asks the kernel for its file, by system calls; default off
 * @record_grows: an enum htally_switch: the recording takes disk space only as
 *	htally_reserve() asks for it; default off
 * @keep_free: bytes of its disk that a recording leaves free, in a host that
 *	calls htally_reserve(); default HTALLY_OFF
 * @record_group: a number that the processes of one job share. A recording
 *	keeps it, and never replaces another of its group; default none
 * @keep_descriptors: an enum htally_switch: if off, the recording, and a log that
 *	is a file with an absolute path, are opened only to write; default on
 * @pins: watch one window in so many at first, rounded up to a power of two; or
 *	HTALLY_PINS_AUTO. See <heaptally/pins.h>; default HTALLY_OFF
 * @pin_space: bytes for the objects in watched windows; default 4 MiB
 * @max_mappings: mappings that are followed at once. See
 *	<heaptally/mappings.h>; default HTALLY_OFF
 *
 * Start from HTALLY_OPTS_INIT; through an FFI, zero it and set @size. A field
 * left zero takes its default. Its key for htally_opts_parse() is its name with
 * hyphens, but for interval, first-interval, budget and gc-page-size; @clock
 * has none.
 */
struct htally_opts {
	size_t size;
	uint64_t interval_ns;
	htally_clock_fn *clock;
	void *clock_arg;
	uint32_t history;
	uint32_t max_purposes;
	uint32_t max_spaces;
	uint32_t max_sources;
	uint32_t max_gauges;
	uint32_t max_callbacks;
	uint32_t max_cpus;
	uint32_t rseq;
	uint32_t rcu;
	uint32_t log_format;
	char log_file[HTALLY_PATH_SIZE];
	char record[HTALLY_PATH_SIZE];
	char name[HTALLY_HOST_NAME_SIZE];
	uint64_t gc_page_bytes;
	uint32_t events;
	uint32_t timeline;
	uint64_t sample_bytes;
	uint64_t outline_bytes;
	uint64_t budget_ppm;
	uint64_t seed;
	uint64_t stack_space;
	uint64_t string_space;
	uint32_t stack_depth;
	uint32_t unwind;
	uint32_t stack_probe;
	uint32_t profile;
	uint32_t max_sites;
	uint32_t max_live;
	uint32_t exact;
	uint64_t census;
	uint64_t census_space;
	uint64_t first_interval_ns;
	uint64_t mapped_lags;
	uint64_t max_labels;
	uint64_t max_locals;
	uint64_t module_paths;
	uint64_t record_grows;
	uint64_t keep_free;
	uint64_t record_group;
	uint64_t keep_descriptors;
	uint64_t pins;
	uint64_t pin_space;
	uint64_t max_mappings;
};

#ifdef __cplusplus
/* C++11 has no designators, and warns of each field that a list omits. */
static inline struct htally_opts htally_opts_init_cxx(void)
{
	struct htally_opts opts = htally_opts();

	opts.size = sizeof(opts);
	return opts;
}
#define HTALLY_OPTS_INIT htally_opts_init_cxx()
#else
/* clang-format off */
#define HTALLY_OPTS_INIT { .size = sizeof(struct htally_opts) }
/* clang-format on */
#endif

/**
 * htally_opts_parse() - apply an option string
 * @opts: the options to change
 * @text: key=value pairs split by commas; NULL is the same as empty
 * @err: receives a message that names the key and the cause; may be NULL
 * @err_size: the size of @err
 *
 * An example is "interval=250ms,sample-bytes=512K,record=auto". Times take h,
 * min, s, ms, us or ns; sizes K, M or G, as powers of 1024; and HTALLY_OFF is
 * written off. A backslash before a comma makes it part of the value.
 *
 * Nothing of @text is referred to afterwards. A later pair overrides an
 * earlier one. On an error @opts is unchanged.
 *
 * Context: Any. Does not allocate.
 * Return: 0, -EINVAL, -ERANGE or -ENAMETOOLONG.
 */
HTALLY_API int htally_opts_parse(struct htally_opts *opts, const char *text,
				 char *err, size_t err_size);

/**
 * htally_new() - create an instance
 * @opts: options, or NULL for the defaults
 * @out: receives the instance, to be freed with htally_destroy()
 *
 * All the memory that the instance will use is mapped here, but that of
 * htally_census_enable(). Nothing of @opts is referred to afterwards.
 *
 * Context: Takes locks and makes system calls.
 * Return: 0, -EINVAL or -ERANGE for a bad field, -E2BIG for an option that
 * only a newer library has, -ENOMEM, -EBUSY if another host is recording to
 * that path, -EEXIST if something else is there, -ENOTSUP if libc has no rseq
 * area, or the error from making a file.
 */
HTALLY_API int htally_new(const struct htally_opts *opts, struct htally **out);

/**
 * htally_new_explain() - create an instance, or say why not
 * @opts: options, or NULL for the defaults
 * @out: receives the instance, to be freed with htally_destroy()
 * @err: receives a one-line cause on failure; may be NULL
 * @err_size: the size of @err
 *
 * Context: As htally_new().
 * Return: As htally_new().
 */
HTALLY_API int htally_new_explain(const struct htally_opts *opts,
				  struct htally **out, char *err,
				  size_t err_size);

/**
 * htally_off() - an instance on which every call is harmless
 *
 * Use it in place of htally_new() to switch the library off at run time, or
 * when that has failed. Calls on it and on its handles do nothing and report
 * success, unless an argument is invalid. Names may repeat and have no limit,
 * no callback runs, nothing is sampled or published, a snapshot has only zeros
 * and prints as nothing, and htally_destroy() leaves it usable. It maps no
 * memory, and opens no file.
 *
 * Where htally_new() gives -ENOTSUP, as in a static program's plug-in, no
 * inline count is safe, on this instance either. Build that with
 * HTALLY_DISABLE.
 *
 * Context: Does not allocate. The first call may wait for another thread's.
 * Return: The same instance each time; never NULL.
 */
HTALLY_API struct htally *htally_off(void);

/**
 * htally_destroy() - free an instance with all its handles and snapshots
 * @tally: the instance, or NULL
 *
 * A recording stays in its file, marked as that of a host that exited.
 *
 * Context: No thread may use the instance during or after the call.
 */
HTALLY_API void htally_destroy(struct htally *tally);

/**
 * htally_uses_rseq() - tell which way an instance counts
 * @tally: the instance
 *
 * Context: Wait-free.
 * Return: true for restartable sequences, false for atomic adds.
 */
HTALLY_API bool htally_uses_rseq(const struct htally *tally);

/**
 * htally_version() - the library's version
 *
 * Context: Wait-free.
 * Return: A static string such as "1.0.0".
 */
HTALLY_API const char *htally_version(void);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/instance.h>
#endif

#endif
