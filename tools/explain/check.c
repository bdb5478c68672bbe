// SPDX-License-Identifier: MIT
/* heaptally check: fail if an exact figure is over its limit. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/explain/usage.h"
#include "tools/tree/sizes.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define EXIT_OVER 3
#define LOAD (HTALLY_LOAD_HISTORY | HTALLY_LOAD_PROFILE)
#define GROWTH_DEFAULT 10
/* What an exiting program leaves varies by a few buffers, however small it is. */
#define GROWTH_MIN (64 << 10)

enum figure {
	PEAK,
	LIVE,
	RSS,
	FIGURES
};

enum {
	OPTION_MAX = CLI_LONG_ONLY, /* one for each figure */
	OPTION_BASELINE = OPTION_MAX + FIGURES,
	OPTION_GROWTH,
	OPTION_BY,
	OPTION_MERGE,
};

static const char *const names[FIGURES] = { "peak", "live", "rss" };
static const char *const flags[FIGURES] = { "--max-peak", "--max-live",
					    "--max-rss" };

/* In bytes; NAN where there is none. */
struct figures {
	double of[FIGURES];
	double peak_high; /* as struct sizes has it */
	char *name;
	char *rss_name; /* of the process that had most */
};

struct request {
	struct figures limits;
	struct figures base;
	char *baseline;
	double percent;
	bool apart;
	bool merge;
};

static void measure_one(struct figures *figures, const struct target *target,
			const char *name)
{
	const double rss = usage_peak_rss(target->recording);
	struct usage usage;
	struct past past;
	bool exact;

	past_read(&past, target->recording);
	usage = usage_read(&past);
	exact = usage_is_exact(target->recording, &usage);
	*figures = (struct figures){
		.of[PEAK] = exact ? usage.peak : NAN,
		.of[LIVE] = exact ? usage.most_live : NAN,
		.of[RSS] = rss > 0 ? rss : NAN,
		.name = cli_format("%s", name),
	};
	past_free(&past);
}

/* RSS holds pages that are shared in ways that we can't see, so it has no sum. */
static void measure_sum(struct figures *figures, struct tree *tree,
			const char *name)
{
	const struct size *top;
	struct sizes sizes;

	sizes_read(&sizes, tree);
	top = sizes.of;
	for (size_t i = 1; i < tree->count; i++)
		if (sizes.of[i].rss > top->rss)
			top = &sizes.of[i];
	*figures = (struct figures){
		.of[PEAK] = sizes.estimated ? NAN : sizes.peak,
		.of[LIVE] = sizes.estimated ? NAN : sizes.live,
		.of[RSS] = top->rss > 0 ? top->rss : NAN,
		.peak_high = sizes.peak_high,
		.name = cli_format("%s (%zu processes)", name, tree->count),
		.rss_name = cli_format("%s (its largest, %s)", name,
				       top->member->name),
	};
	sizes_free(&sizes);
}

/* False if it could not be read. */
static bool measure(struct figures *figures, struct tree *tree,
		    const char *name)
{
	if (tree->count > 1)
		measure_sum(figures, tree, name);
	else if (tree_load(tree, tree->members, LOAD))
		measure_one(figures, tree->members->target, name);
	else
		return false;
	return true;
}

static void figures_free(const struct figures *figures)
{
	free(figures->name);
	free(figures->rss_name);
}

static int lacks(const char *word, enum figure figure)
{
	return cli_fail(
		"%s has no exact figure for %s: %s", word, names[figure],
		figure == RSS ?
			"only 'heaptally run' records RSS, where it can read /proc" :
			"no purpose counted anything, as with exact=0");
}

static int judge(const struct figures *figures, enum figure figure,
		 double limit, const char *why)
{
	const char *word = figure == RSS && figures->rss_name ?
				   figures->rss_name :
				   figures->name;
	const double value = figures->of[figure];
	char safe[256];

	if (isnan(value))
		return lacks(word, figure);
	printf("%-4s  %s: %s %s, %s the limit of %s (%s)",
	       value > limit ? "OVER" : "ok",
	       human_name(safe, sizeof(safe), word), names[figure],
	       human_size(value).text, value > limit ? "over" : "within",
	       human_size(limit).text, why);
	if (value > limit)
		printf(" by %s", human_size(value - limit).text);
	else if (figure == PEAK && figures->peak_high > limit)
		printf("; but up to %s, if all overlapped that may have",
		       human_size(figures->peak_high).text);
	putchar('\n');
	return value > limit ? EXIT_OVER : 0;
}

/* A figure that is over says more than one that is missing. */
static int worse(int a, int b)
{
	return MAX_OF(a, b);
}

/* Frees @figures. */
static int judge_all(const struct request *request,
		     const struct figures *figures)
{
	int status = 0;

	for (enum figure i = 0; i < FIGURES; i++)
		if (!isnan(request->limits.of[i]))
			status = worse(status,
				       judge(figures, i, request->limits.of[i],
					     flags[i]));
	for (enum figure i = PEAK; request->baseline && i <= LIVE; i++) {
		const double base = request->base.of[i];
		const double room = base * request->percent / 100;
		const double allowed = i == LIVE && request->percent ?
					       MAX_OF(room, GROWTH_MIN) :
					       room;
		char *why = cli_format("the baseline's %s, and %s more",
				       human_size(base).text,
				       human_size(allowed).text);

		status = worse(status, judge(figures, i, base + allowed, why));
		free(why);
	}
	figures_free(figures);
	return status;
}

static int check(const struct request *request, char *const *words,
		 size_t count)
{
	struct figures figures;
	struct tree tree;
	int status = 0;
	bool apart;

	if (tree_open(&tree, words, count))
		return EXIT_FAILURE;
	apart = request->apart && tree.count > 1;
	if (!apart && measure(&figures, &tree, count > 1 ? "all" : *words))
		status = judge_all(request, &figures);
	for (size_t i = 0; apart && i < tree.count; i++) {
		const struct member *member = &tree.members[i];

		if (!tree_load(&tree, member, LOAD))
			continue;
		measure_one(&figures, member->target, member->target->path);
		tree_unload(member);
		status = worse(status, judge_all(request, &figures));
	}
	return worse(status, tree_close(&tree));
}

static int read_baseline(struct request *request)
{
	struct tree tree;

	if (tree_open(&tree, &request->baseline, 1))
		return EXIT_FAILURE;
	if (measure(&request->base, &tree, request->baseline))
		figures_free(&request->base);
	if (tree_close(&tree))
		return EXIT_FAILURE;
	return isnan(request->base.of[PEAK]) ? lacks(request->baseline, PEAK) :
					       0;
}

static double percent_of(const char *text)
{
	char *end;
	const double percent = strtod(text, &end);

	if (end == text || strcmp(end, "%") != 0 || !(percent >= 0) ||
	    isinf(percent))
		cli_usage("--max-growth: '%s' is no percentage, such as 10%%",
			  text);
	return percent;
}

static void parse(struct request *request, int argc, char **argv)
{
	bool limited = false, growth = false;
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		const int i = option - OPTION_MAX;

		if (option == OPTION_BASELINE)
			request->baseline = optarg;
		else if (option == OPTION_GROWTH)
			request->percent = percent_of(optarg);
		else if (option == OPTION_BY)
			request->apart = tree_by_process(optarg);
		else if (option == OPTION_MERGE)
			request->merge = true;
		else
			request->limits.of[i] =
				strcmp(optarg, "0") ?
					(double)cli_size(flags[i], optarg) :
					0;
		growth |= option == OPTION_GROWTH;
		limited |= option <= OPTION_BASELINE;
	}
	if (request->apart && request->merge)
		cli_usage("give --merge or --by=process, not both");
	if (growth && !request->baseline)
		cli_usage("--max-growth needs --baseline");
	if (!limited)
		cli_usage(
			"give a limit, such as --max-peak=SIZE, or --baseline");
}

static int run(int argc, char **argv)
{
	struct request request = { .limits.of = { NAN, NAN, NAN },
				   .percent = GROWTH_DEFAULT };
	int status = 0;
	char **words;

	parse(&request, argc, argv);
	words = cli_operands(argc, argv, 1, argc);
	if (request.baseline && read_baseline(&request))
		return EXIT_FAILURE;
	if (request.merge)
		return check(&request, words, (size_t)(argc - optind));
	for (; *words; words++)
		status = worse(status, check(&request, words, 1));
	return status;
}

static const struct option options[] = {
	{ "max-peak", required_argument, NULL, OPTION_MAX + PEAK },
	{ "max-live", required_argument, NULL, OPTION_MAX + LIVE },
	{ "max-rss", required_argument, NULL, OPTION_MAX + RSS },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "max-growth", required_argument, NULL, OPTION_GROWTH },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "merge", no_argument, NULL, OPTION_MERGE },
	CLI_OPTIONS_END,
};

const struct command check_command = {
	.name = "check",
	.summary = "fail if memory is over a limit, for CI",
	.synopsis = "OPTION... TARGET...",
	.help = "Judge each TARGET by its exact counters, and exit with status 3 if a figure is\n"
		"over its limit. A folder or pack is judged by the sum of its processes.\n" TREE_HELP
		"\n"
		"      --max-peak=SIZE    for the most that was live\n"
		"      --max-live=SIZE    for what is live, or was at the end\n"
		"      --max-rss=SIZE     for the most that was resident\n"
		"      --baseline=FILE    limit the first two by those of another recording\n"
		"      --max-growth=N%    how far they may be above that (default 10%)\n"
		"      --merge            judge the sum of all TARGETs\n"
		"      --by=process       judge each process by itself\n",
	.short_options = "",
	.options = options,
	.run = run,
};
