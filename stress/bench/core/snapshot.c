// SPDX-License-Identifier: MIT
/*
 * A snapshot and a whole sample, against one memcpy() of the counters.
 *
 * The allowance is five times that copy and a microsecond. The copy is linear
 * in purposes and CPUs, so meeting it at each size shows linear growth. It
 * takes each cell of the purposes once, the atomic shards' too.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "purposes/counters.h"
#include "stress/bench/bench.h"

#define SIDES 2

struct subject {
	struct htally *tally;
	void *buf;
	size_t size;
};

struct copy {
	void *from, *to;
	size_t size;
};

static void *resident_memory(size_t size)
{
	void *memory = aligned_alloc(64, (size + 63) / 64 * 64);

	if (!memory)
		bench_die("out of memory");
	return memset(memory, 1, size);
}

static void run_take(void *arg, uint64_t ops)
{
	const struct subject *subject = arg;
	const struct htally_snapshot *snap;

	while (ops--)
		if (htally_snapshot_take(subject->tally, subject->buf,
					 subject->size, &snap))
			bench_die("cannot take a snapshot");
}

static void run_sample(void *arg, uint64_t ops)
{
	const struct subject *subject = arg;

	while (ops--)
		if (!htally_sample(subject->tally, NULL))
			bench_die("a sample was refused");
}

static void run_copy(void *arg, uint64_t ops)
{
	const struct copy *copy = arg;

	while (ops--)
		bench_keep(memcpy(copy->to, copy->from, copy->size));
}

/*
 * Counts on every CPU and shard, and returns how many there are. Pages that
 * nobody wrote would all be the zero page, which never leaves the cache.
 */
static uint32_t count_everywhere(struct htally_purpose *purpose)
{
	const struct htally_counter *counter = (struct htally_counter *)purpose;
	const struct htally_counters *all = counter->counters;
	const uint32_t rows = all->cpus + all->shards;

	for (uint32_t place = 0; place < rows; place++)
		htally_row_of(all, &all->places[place]);
	for (uint32_t side = 0; side < SIDES; side++)
		for (uint32_t row = 0; row < rows; row++)
			*htally_per_cpu(all->planes[side] + counter->id,
					all->stride, row) =
				(struct htally_cell){ 2 - side, 1 };
	return rows;
}

static void report(const char *name, const struct bench_case *timed,
		   const struct bench_case *copy, double counters)
{
	double shares[BENCH_MAX_ROUNDS];

	for (unsigned int i = 0; i < timed->rounds; i++)
		shares[i] = timed->ns[i] / (5 * copy->ns[i] + 1000);
	bench_report(name, bench_figure_of(shares, timed->rounds), "x", "<= 1",
		     "%.2f us, copy %.2f us; %.2f ns a purpose and CPU",
		     bench_ns(timed) / 1000, bench_ns(copy) / 1000,
		     bench_ns(timed) / counters);
}

static void measure(unsigned int count, unsigned int cpus)
{
	enum {
		TAKE,
		COPY,
		SAMPLE
	};
	struct htally_purpose **purposes =
		resident_memory(count * sizeof(void *));
	const double counters = (double)count * cpus;
	size_t cells = 0;
	struct copy copy;
	struct subject subject;
	struct bench_case cases[] = {
		[TAKE] = { .run = run_take, .arg = &subject },
		[COPY] = { .run = run_copy, .arg = &copy },
		[SAMPLE] = { .run = run_sample, .arg = &subject },
	};

	subject.tally =
		bench_instance("max-purposes=%u,max-cpus=%u", count, cpus);
	subject.size = htally_snapshot_size(subject.tally);
	subject.buf = resident_memory(subject.size);
	bench_add_purposes(subject.tally, purposes, count);
	for (unsigned int i = 0; i < count; i++)
		cells += count_everywhere(purposes[i]);
	if (bench_counted(subject.tally) != cells)
		bench_die("the snapshot does not read every CPU");
	copy.size = cells * SIDES * sizeof(struct htally_cell);
	copy.from = resident_memory(copy.size);
	copy.to = resident_memory(copy.size);

	printf(" %u purposes, %u CPUs: %zu KiB of counters\n", count, cpus,
	       copy.size / 1024);
	bench_run(cases, BENCH_LEN(cases),
		  &(struct bench_plan){ .rounds = 31 });
	report("snapshot / (5 copies + 1 us)", &cases[TAKE], &cases[COPY],
	       counters);
	report("sample / (5 copies + 1 us)", &cases[SAMPLE], &cases[COPY],
	       counters);

	free(copy.to);
	free(copy.from);
	free(subject.buf);
	free(purposes);
	htally_destroy(subject.tally);
}

static void count_on_this_cpu(void *purpose, uint64_t ops)
{
	while (ops--)
		htally_count_alloc(purpose, 1);
}

/* Two threads have counted, each on its own CPU. */
static struct subject with_two_busy(unsigned int cpus, const char *options)
{
	struct htally *tally = bench_instance("max-cpus=%u,%s", cpus, options);
	struct htally_purpose *purposes[64];
	struct bench_case busy = { .run = count_on_this_cpu };
	const size_t size = htally_snapshot_size(tally);

	bench_add_purposes(tally, purposes, BENCH_LEN(purposes));
	busy.arg = purposes[0];
	bench_run(&busy, 1, &(struct bench_plan){ .threads = 2, .rounds = 3 });
	return (struct subject){ tally, resident_memory(size), size };
}

static void measure_idle_cpus(const char *options)
{
	struct subject subjects[] = { with_two_busy(256, options),
				      with_two_busy(2, options) };
	struct bench_case cases[] = {
		{ .run = run_take, .arg = &subjects[0] },
		{ .run = run_take, .arg = &subjects[1] },
	};

	printf(" 64 purposes, %s\n", options);
	bench_run(cases, BENCH_LEN(cases),
		  &(struct bench_plan){ .rounds = 31 });
	bench_compare("snapshot, 2 CPUs busy of 256 / 2 of 2", &cases[0],
		      &cases[1], "<= 2");
	for (size_t i = 0; i < BENCH_LEN(subjects); i++) {
		free(subjects[i].buf);
		htally_destroy(subjects[i].tally);
	}
}

int main(void)
{
	measure_idle_cpus("rseq=on");
	measure_idle_cpus("rseq=off");
	measure(64, 2);
	measure(512, 2);
	measure(4096, 2);
	measure(64, 16);
	measure(64, 256);
	measure(4096, 256);
	return 0;
}
