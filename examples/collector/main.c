// SPDX-License-Identifier: MIT
/* Runs the workload on the collector, and prints each snapshot. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "pool.h"
#include "workload.h"

static const char help[] =
	"Usage: collector [-O OPTIONS] [-t THREADS] [-n STEPS] [-s SEED] "
	"[-m MIB] [-l MIB] [-x]\n"
	"Run a workload on a small garbage collector, and print snapshots.\n"
	"\n"
	"  -O OPTIONS  heaptally's options (default: interval=250ms)\n"
	"  -t THREADS  threads that allocate (default: 4)\n"
	"  -n STEPS    structures that each one builds (default: 200000)\n"
	"  -s SEED     what decides their shapes (default: 1)\n"
	"  -m MIB      the largest heap (default: 1024)\n"
	"  -l MIB      collect early when new objects reach this limit\n"
	"  -x          switch heaptally off\n";

struct args {
	struct htally_opts opts;
	struct gc_config config;
	struct workload workload;
	bool off;
};

static bool parse_number(int option, uint64_t min, uint64_t max, uint64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoull(optarg, &end, 10);
	if (*optarg >= '0' && *optarg <= '9' && !*end && !errno &&
	    *out >= min && *out <= max)
		return true;
	fprintf(stderr,
		"collector: -%c %s: not a number from %" PRIu64 " to %" PRIu64
		"\n",
		option, optarg, min, max);
	return false;
}

static bool parse_option(int option, struct args *args)
{
	char err[256];
	uint64_t n;

	switch (option) {
	case 'O':
		if (!htally_opts_parse(&args->opts, optarg, err, sizeof(err)))
			return true;
		fprintf(stderr, "collector: %s\n", err);
		return false;
	case 't':
		if (!parse_number(option, 1, 1024, &n))
			return false;
		args->workload.threads = n;
		return true;
	case 'm':
		if (!parse_number(option, 1, 1 << 20, &n))
			return false;
		args->config.max_bytes = n << 20;
		return true;
	case 'l':
		if (!parse_number(option, 1, 1 << 20, &n))
			return false;
		args->config.young_bytes = n << 20;
		return true;
	case 'x':
		args->off = true;
		return true;
	case 'n':
		return parse_number(option, 0, UINT64_MAX,
				    &args->workload.steps);
	case 's':
		return parse_number(option, 0, UINT32_MAX,
				    &args->workload.seed);
	default:
		fputs(help, stderr);
		return false;
	}
}

static void print(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	(void)ctx;
	(void)arg;
	htally_snapshot_write(snap, HTALLY_FORMAT_TEXT, STDOUT_FILENO);
}

/* For log-format=mpl-record. The last sample is the main thread's, with no @ctx. */
static void name_worker(void *ctx, void *tally)
{
	const struct gc_thread *thread = ctx;

	htally_set_worker(tally, thread ? thread->number : 0);
}

static int run(struct htally *tally, const struct args *args)
{
	struct gc *gc;
	int err = htally_callback_add(tally, 0, print, NULL, NULL);

	if (!err)
		err = htally_collect_add(tally, name_worker, tally, NULL);
	if (!err)
		err = gc_new(tally, &args->config, &gc);
	if (err) {
		fprintf(stderr, "collector: can't make the heap: %s\n",
			err == -ENOMEM ? "no address space; lower -m" :
					 htally_add_strerror(err));
		return err;
	}
	err = workload_run(gc, &args->workload);
	htally_sample(tally, NULL);
	if (err == -ENOMEM)
		fputs("collector: the heap is full; raise -m\n", stderr);
	else if (err == -EILSEQ)
		fputs("collector: an object was damaged\n", stderr);
	else if (err)
		fputs("collector: can't start the threads\n", stderr);
	else
		printf("# %" PRIu64 " collections; all data intact\n",
		       gc_stats(gc).collections);
	gc_destroy(gc);
	return err;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ NULL, 0, NULL, 0 },
	};
	struct args args = {
		.opts = HTALLY_OPTS_INIT,
		.config = { .max_bytes = 1 << 30, .type_names = workload_type_names, .type_count = TYPE_COUNT, },
		.workload = { .threads = 4, .steps = 200000, .seed = 1 },
	};
	struct htally *tally;
	char err[256];
	int ret;

	args.opts.interval_ns = 250000000;
	args.opts.gc_page_bytes = BLOCK_BYTES;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread yet. */
	while ((ret = getopt_long(argc, argv, "O:t:n:s:m:l:xh", options,
				  NULL)) > 0) {
		if (ret == 'h')
			return fputs(help, stdout) < 0;
		if (!parse_option(ret, &args))
			return 2;
	}
	if (optind < argc) {
		fputs(help, stderr);
		return 2;
	}
	if (args.off) {
		tally = htally_off();
	} else if (htally_new_explain(&args.opts, &tally, err, sizeof(err))) {
		fprintf(stderr, "collector: %s\n", err);
		return 1;
	}
	ret = run(tally, &args);
	htally_destroy(tally);
	return ret ? 1 : 0;
}
