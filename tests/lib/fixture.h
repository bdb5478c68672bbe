/* SPDX-License-Identifier: MIT */
/* Instances for tests. Set-up that fails here bails the test out. */
#ifndef TESTS_LIB_FIXTURE_H
#define TESTS_LIB_FIXTURE_H

#include <heaptally/heaptally.h>
#include <unistd.h>

#include "tests/lib/tap.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Sanitizers bring their own allocator, signal handling and system calls. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif

/* Native stacks can be walked to their end, through libc too. */
#if (defined(__x86_64__) || defined(__aarch64__)) && defined(__GLIBC__)
#define HAS_TABLES 1
#endif

/*
 * scripts/portability defines SLOW_MACHINE for qemu and valgrind. For valgrind,
 * which stands between us and the kernel, it defines EMULATED too.
 *
 * The length of a long loop. Sanitizers run it many times slower, and those are
 * slower still.
 */
#if defined(SLOW_MACHINE)
#define SCALED(count) ((count) / ((count) < 1000 ? 10 : 50))
#elif defined(SANITIZED)
#define SCALED(count) ((count) / 10)
#else
#define SCALED(count) (count)
#endif

/* The most that a default recording for two CPUs takes. Some parts start a page. */
#define RECORDING_MAX ((2 << 20) + 8 * ((off_t)getpagesize() - 4096))

#define MSEC UINT64_C(1000000)
#define SEC UINT64_C(1000000000)

/* Start it at any time; it moves only when the test says so. */
struct fake_clock {
	uint64_t now;
};

uint64_t fake_clock_read(void *clock);
void fake_clock_advance(struct fake_clock *clock, uint64_t ns);

/* An instance with @options, on @clock or, if that is NULL, the real one. */
struct htally *fixture_new(struct fake_clock *clock, const char *options);

/* Runs @tests twice: fixture_new() adds rseq=1, and then rseq=0. */
void fixture_each_rseq(void (*tests)(void));

struct htally_space *fixture_space(struct htally *tally, const char *name,
				   size_t unit_bytes);
struct htally_purpose *fixture_purpose(struct htally_space *space,
				       const char *name);
struct htally_source *fixture_source(struct htally_space *space,
				     const char *name);
struct htally_gauge *fixture_gauge(struct htally *tally, const char *name);

/* An unpublished snapshot, valid until the next call. For one thread. */
const struct htally_snapshot *fixture_snapshot(struct htally *tally);

/* These three read a new fixture_snapshot(). */
struct htally_row fixture_row(struct htally *tally,
			      const struct htally_purpose *purpose);
uint64_t fixture_stat(struct htally *tally, enum htally_stat stat);
/* Valid until the next call. */
const char *fixture_text(struct htally *tally, enum htally_format format);

/* An instance with the space "heap", in bytes, and its purpose "objects". */
struct fixture {
	struct htally *tally;
	struct htally_space *space;
	struct htally_purpose *purpose;
};

struct fixture fixture_simple(struct fake_clock *clock, const char *options);

/* A sample callback that adds one to the uint64_t at @arg. */
void fixture_count_calls(const struct htally_snapshot *snap, void *ctx,
			 void *arg);

#endif
