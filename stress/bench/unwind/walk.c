// SPDX-License-Identifier: MIT
/*
 * One walk of a stack, against libgcc's _Unwind_Backtrace() and libunwind's
 * unw_backtrace(), its fastest. All have warm caches. Depths are the frames
 * added to the dozen that the harness has.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unwind.h>

#include "lib/unwind/unwind.h"
#include "stress/bench/bench.h"
#include "stress/bench/unwind/chain.h"

#define CAPACITY 4096

enum {
	TABLES,
	POINTERS,
	SAMPLE,
	LIBGCC,
	LIBUNWIND
};

struct job {
	uint32_t (*walk)(void);
	void (*descend)(struct chain *chain);
	unsigned int depth;
	uint64_t random;
	uint64_t ops;
};

static uint64_t frames[CAPACITY];
static struct htally_unwinder *unwinder;
static struct htally_unwind_request request;
static struct htally *tally;
static struct htally_thread thread;
static uint32_t sampled_depth;
static int (*unw_backtrace)(void **buffer, int size);

static uint32_t by_method(enum htally_unwind_method method)
{
	struct htally_trace trace = { .frames = frames, .capacity = CAPACITY };

	request.method = method;
	htally_unwind(unwinder, &request, &trace);
	return trace.depth;
}

static uint32_t by_tables(void)
{
	return by_method(HTALLY_BY_TABLES);
}

static uint32_t by_pointers(void)
{
	return by_method(HTALLY_BY_FRAME_POINTERS);
}

static void on_sample(const struct htally_sampled_alloc *sample, void *unused)
{
	(void)unused;
	sampled_depth = sample->depth;
}

/* The walk, and all else that it takes to add a stack to the profile. */
static uint32_t by_sample(void)
{
	sampled_depth = 0;
	htally_alloc_note(&thread, NULL, 64, NULL, 0);
	return sampled_depth;
}

static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *arg)
{
	uint32_t *depth = arg;

	frames[(*depth)++] = _Unwind_GetIP(context);
	return *depth < CAPACITY ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uint32_t by_libgcc(void)
{
	uint32_t depth = 0;

	_Unwind_Backtrace(note, &depth);
	return depth;
}

static uint32_t by_libunwind(void)
{
	const int depth = unw_backtrace((void **)frames, CAPACITY);

	bench_barrier();
	return depth;
}

static void repeat(void *arg)
{
	const struct job *job = arg;

	for (uint64_t left = job->ops; left--;) {
		if (job->walk() <= job->depth)
			bench_die("a walk ended early");
	}
}

static void find_stack(void)
{
	static __thread uintptr_t low, high;
	pthread_attr_t attr;
	size_t size;
	void *start;

	if (!high) {
		if (pthread_getattr_np(pthread_self(), &attr) ||
		    pthread_attr_getstack(&attr, &start, &size))
			bench_die("cannot find the stack");
		pthread_attr_destroy(&attr);
		low = (uintptr_t)start;
		high = low + size;
	}
	request.stack_low = low;
	request.stack_high = high;
	htally_thread_set_stack(&thread, (void *)low, high - low);
}

static void run(void *arg, uint64_t ops)
{
	struct job *job = arg;
	struct chain chain = { job->depth, job->random, repeat, job };

	find_stack();
	job->ops = ops;
	job->descend(&chain);
}

static void compare(unsigned int depth, uint64_t random)
{
	struct job jobs[] = {
		[TABLES] = { by_tables, chain_lean, depth, random, 0 },
		[POINTERS] = { by_pointers, chain_framed, depth, random, 0 },
		[SAMPLE] = { by_sample, chain_lean, depth, random, 0 },
		[LIBGCC] = { by_libgcc, chain_lean, depth, random, 0 },
		[LIBUNWIND] = { by_libunwind, chain_lean, depth, random, 0 },
	};
	struct bench_case cases[BENCH_LEN(jobs)] = { 0 };

	for (size_t i = 0; i < BENCH_LEN(jobs); i++) {
		cases[i].run = run;
		cases[i].arg = &jobs[i];
	}
	printf(" depth %u, %s\n", depth,
	       random ? "256 functions at random" : "one function");
	if (!bench_run(cases, BENCH_LEN(cases) - !unw_backtrace,
		       &(struct bench_plan){ .slice_ns = 6000000 }))
		return;
	bench_compare("libgcc / tables", &cases[LIBGCC], &cases[TABLES],
		      depth == 3000 ? ">= 15" : "");
	if (unw_backtrace)
		bench_compare("libunwind / tables", &cases[LIBUNWIND],
			      &cases[TABLES], ">= 1");
	else
		bench_skip("libunwind / tables", "not installed: libunwind");
	bench_compare("tables / frame pointers", &cases[TABLES],
		      &cases[POINTERS], "");
	bench_compare("a whole sample / tables", &cases[SAMPLE], &cases[TABLES],
		      "");
}

int main(void)
{
	static const unsigned int depths[] = { 1, 100, 1000, 3000 };
	static struct htally_module_record modules[HTALLY_MODULES_MAX];
	static struct htally_strings strings;
	static uint64_t arena[4096];
	/* Linked in, it would replace libgcc's functions with its own. */
	void *peer = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
	struct htally_alloc_callback *callback;

	if (peer)
		unw_backtrace = dlsym(peer, "unw_backtrace");
	if (!htally_intern_init(&strings.set, arena, sizeof(arena), 64))
		unwinder = htally_unwinder_new(modules, &strings);
	tally = bench_instance("sample-bytes=all,budget=off");
	htally_thread_init_bare(&thread, tally);
	if (!unwinder || htally_alloc_callback_add(tally, HTALLY_STREAM_ALL,
						   on_sample, NULL, &callback))
		bench_die("out of memory");
	for (size_t i = 0; i < BENCH_LEN(depths); i++)
		compare(depths[i], 1);
	compare(3000, 0);
	htally_destroy(tally);
	return 0;
}
