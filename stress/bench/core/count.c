// SPDX-License-Identifier: MIT
/*
 * One count, against the ways a host would otherwise keep units and calls.
 *
 * All run in one loop, inlined: pick a handle from a table, as for purposes
 * made at run time, and add an amount that the compiler does not know.
 */
#include <sched.h>
#include <stdio.h>

#include "config.h"
#include "stress/bench/bench.h"

#ifdef HAVE_SYS_RSEQ_H
#include <sys/rseq.h>
#endif

#define PURPOSES 8
#define SHARDS 1024

struct pair {
	uint64_t units, calls;
};

struct pairs {
	_Alignas(128) struct pair of[PURPOSES];
};

struct handles {
	uint64_t mask; /* PURPOSES - 1 to rotate, 0 for one hot purpose */
	struct htally_purpose *purposes[PURPOSES];
	size_t ids[PURPOSES];
	struct htally *tally;
};

static _Thread_local struct pairs local;
static _Thread_local struct htally_local owned;
static struct pairs per_cpu[SHARDS];
static struct pairs shared;

#define COUNTING_LOOP(name, count)                                             \
	static void name(void *arg, uint64_t ops)                              \
	{                                                                      \
		const struct handles *handles = arg;                           \
		const uint64_t mask = handles->mask;                           \
                                                                               \
		for (uint64_t i = 0; i < ops; i++) {                           \
			count(handles, (i & mask), i);                         \
			bench_barrier();                                       \
		}                                                              \
	}

static inline void count_ours(const struct handles *handles, size_t which,
			      uint64_t units)
{
	htally_count_alloc(handles->purposes[which], units);
}

static inline void count_owned(const struct handles *handles, size_t which,
			       uint64_t units)
{
	htally_local_alloc(&owned, handles->purposes[which], units);
}

static inline void count_local(const struct handles *handles, size_t which,
			       uint64_t units)
{
	struct pair *pair = &local.of[handles->ids[which]];

	pair->units += units;
	pair->calls++;
	bench_keep(pair);
}

/*
 * The compiler joins those two into a load, a vector add and a store. A signal
 * handler's count in between is lost, which takes these two to prevent.
 */
static inline void count_safely(const struct handles *handles, size_t which,
				uint64_t units)
{
	struct pair *pair = &local.of[handles->ids[which]];

#ifdef __x86_64__
	__asm__ __volatile__("addq %2, %0\n\tincq %1"
			     : "+m"(pair->units), "+m"(pair->calls)
			     : "r"(units));
#else
	__atomic_fetch_add(&pair->units, units, __ATOMIC_RELAXED);
	__atomic_fetch_add(&pair->calls, 1, __ATOMIC_RELAXED);
#endif
}

static inline void add_atomically(struct pair *pair, uint64_t units)
{
	__atomic_fetch_add(&pair->units, units, __ATOMIC_RELAXED);
	__atomic_fetch_add(&pair->calls, 1, __ATOMIC_RELAXED);
}

/* The baseline learns its CPU as cheaply as the subject does. */
static inline unsigned int current_cpu(void)
{
#if defined(HAVE_SYS_RSEQ_H) && defined(HTALLY_HAVE_RSEQ_PATH)
	int cpu;

	__asm__ __volatile__("movl %%fs:4(%1), %0"
			     : "=r"(cpu)
			     : "r"(__rseq_offset));
	if (__builtin_expect(cpu >= 0, 1))
		return cpu;
#endif
	return sched_getcpu();
}

static inline void count_per_cpu(const struct handles *handles, size_t which,
				 uint64_t units)
{
	add_atomically(&per_cpu[current_cpu() % SHARDS].of[handles->ids[which]],
		       units);
}

static inline void count_shared(const struct handles *handles, size_t which,
				uint64_t units)
{
	add_atomically(&shared.of[handles->ids[which]], units);
}

COUNTING_LOOP(run_ours, count_ours)
COUNTING_LOOP(loop_owned, count_owned)
COUNTING_LOOP(run_local, count_local)
COUNTING_LOOP(run_safely, count_safely)
COUNTING_LOOP(run_per_cpu, count_per_cpu)
COUNTING_LOOP(run_shared, count_shared)

static void run_owned(void *arg, uint64_t ops)
{
	if (htally_local_init(&owned, ((const struct handles *)arg)->tally))
		bench_die("a thread got no row");
	loop_owned(arg, ops);
	htally_local_release(&owned);
}

static struct htally *set_up(struct handles *handles, const char *options,
			     bool hot)
{
	struct htally *tally = bench_instance("%s", options);

	bench_add_purposes(tally, handles->purposes, PURPOSES);
	for (size_t i = 0; i < PURPOSES; i++)
		handles->ids[i] = i;
	handles->mask = hot ? 0 : PURPOSES - 1;
	handles->tally = tally;
	return tally;
}

static void tear_down(struct htally *tally, const struct bench_case *timed)
{
	if (bench_counted(tally) != timed->total_ops)
		bench_die("counts were lost");
	htally_destroy(tally);
}

static void measure(unsigned int threads, bool hot)
{
	enum {
		OURS,
		OWNED,
		LOCAL,
		SAFELY,
		PER_CPU,
		SHARED,
		NO_RSEQ,
		OFF
	};
	struct handles handles, own, no_rseq, off;
	struct htally *tally = set_up(&handles, "", hot);
	struct htally *own_tally = set_up(&own, "", hot);
	struct htally *atomic_tally = set_up(&no_rseq, "rseq=0", hot);
	struct bench_case cases[] = {
		[OURS] = { .run = run_ours, .arg = &handles },
		[OWNED] = { .run = run_owned, .arg = &own },
		[LOCAL] = { .run = run_local, .arg = &handles },
		[SAFELY] = { .run = run_safely, .arg = &handles },
		[PER_CPU] = { .run = run_per_cpu, .arg = &handles },
		[SHARED] = { .run = run_shared, .arg = &handles },
		[NO_RSEQ] = { .run = run_ours, .arg = &no_rseq },
		[OFF] = { .run = run_ours, .arg = &off },
	};
	const struct bench_plan plan = { .threads = threads };

	off = handles;
	bench_add_purposes(htally_off(), off.purposes, PURPOSES);
	printf(" %s, %u thread%s%s\n",
	       hot ? "one hot purpose" : "rotating over 8 purposes", threads,
	       threads == 1 ? "" : "s",
	       htally_uses_rseq(tally) ? "" : " (this system has no rseq)");
	if (bench_run(cases, BENCH_LEN(cases), &plan)) {
		bench_compare("count / thread-local adds", &cases[OURS],
			      &cases[LOCAL], hot ? "" : "<= 2");
		bench_compare("thread-owned count / thread-local adds",
			      &cases[OWNED], &cases[LOCAL], "<= 1.2");
		bench_compare("the same / such adds that are signal-safe",
			      &cases[OWNED], &cases[SAFELY], "");
		bench_compare("count / per-CPU atomics", &cases[OURS],
			      &cases[PER_CPU], hot ? "" : "<= 0.6");
		bench_compare("count / shared atomics", &cases[OURS],
			      &cases[SHARED], "");
		bench_compare("count with rseq=0 / per-CPU atomics",
			      &cases[NO_RSEQ], &cases[PER_CPU], "<= 1.2");
		bench_compare("count on htally_off() / thread-local adds",
			      &cases[OFF], &cases[LOCAL], "");
	}
	tear_down(tally, &cases[OURS]);
	tear_down(own_tally, &cases[OWNED]);
	tear_down(atomic_tally, &cases[NO_RSEQ]);
}

int main(void)
{
	measure(1, false);
	measure(2, false);
	measure(1, true);
	measure(2, true);
	return 0;
}
