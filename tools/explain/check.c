// SPDX-License-Identifier: MIT
/* heaptally check: fail if an exact figure is over its limit. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/explain/usage.h"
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
};

static const char *const names[FIGURES] = { "peak", "live", "rss" };
static const char *const flags[FIGURES] = { "--max-peak", "--max-live",
					    "--max-rss" };

/* In bytes; NAN where there is none. */
struct figures {
	double of[FIGURES];
};

struct request {
	struct figures limits;
	struct figures base;
	const char *baseline;
	double percent;
};

static int measure(struct figures *figures, const char *word)
{
	struct target target;
	struct usage usage;
	struct past past;
	double rss;

	if (target_open(&target, word, LOAD))
		return EXIT_FAILURE;
	past_read(&past, target.recording);
	usage = usage_read(&past);
	rss = usage_peak_rss(target.recording);
	figures->of[PEAK] = usage.counted ? usage.peak : NAN;
	figures->of[LIVE] = usage.counted ? usage.most_live : NAN;
	figures->of[RSS] = rss > 0 ? rss : NAN;
	past_free(&past);
	target_close(&target);
	return 0;
}

static int lacks(const char *word, enum figure figure)
{
	return cli_fail(
		"%s has no exact figure for %s: %s", word, names[figure],
		figure == RSS ? "only 'heaptally run' records RSS" :
				"no purpose counted anything, as with exact=0");
}

static int judge(const char *word, enum figure figure, double value,
		 double limit, const char *why)
{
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
	putchar('\n');
	return value > limit ? EXIT_OVER : 0;
}

/* A figure that is over says more than one that is missing. */
static int worse(int a, int b)
{
	return MAX_OF(a, b);
}

static int check(const struct request *request, const char *word)
{
	struct figures figures;
	int status = measure(&figures, word);

	if (status)
		return status;
	for (enum figure i = 0; i < FIGURES; i++)
		if (!isnan(request->limits.of[i]))
			status = worse(status,
				       judge(word, i, figures.of[i],
					     request->limits.of[i], flags[i]));
	for (enum figure i = PEAK; request->baseline && i <= LIVE; i++) {
		const double base = request->base.of[i];
		const double room = base * request->percent / 100;
		const double allowed = i == LIVE && request->percent ?
					       MAX_OF(room, GROWTH_MIN) :
					       room;
		char *why = cli_format("the baseline's %s, and %s more",
				       human_size(base).text,
				       human_size(allowed).text);

		status = worse(status, judge(word, i, figures.of[i],
					     base + allowed, why));
		free(why);
	}
	return status;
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
		else
			request->limits.of[i] =
				strcmp(optarg, "0") ?
					(double)cli_size(flags[i], optarg) :
					0;
		growth |= option == OPTION_GROWTH;
		limited |= option != OPTION_GROWTH;
	}
	if (growth && !request->baseline)
		cli_usage("--max-growth needs --baseline");
	if (!limited)
		cli_usage(
			"give a limit, such as --max-peak=SIZE, or --baseline");
}

static int run(int argc, char **argv)
{
	struct request request = { .limits = { { NAN, NAN, NAN } },
				   .percent = GROWTH_DEFAULT };
	int status = 0;
	char **words;

	parse(&request, argc, argv);
	words = cli_operands(argc, argv, 1, argc);
	if (request.baseline && measure(&request.base, request.baseline))
		return EXIT_FAILURE;
	if (request.baseline && isnan(request.base.of[PEAK]))
		return lacks(request.baseline, PEAK);
	for (; *words; words++)
		status = worse(status, check(&request, *words));
	return status;
}

static const struct option options[] = {
	{ "max-peak", required_argument, NULL, OPTION_MAX + PEAK },
	{ "max-live", required_argument, NULL, OPTION_MAX + LIVE },
	{ "max-rss", required_argument, NULL, OPTION_MAX + RSS },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "max-growth", required_argument, NULL, OPTION_GROWTH },
	CLI_OPTIONS_END,
};

const struct command check_command = {
	.name = "check",
	.summary = "fail if memory is over a limit, for CI",
	.synopsis = "OPTION... TARGET...",
	.help = "Judge each TARGET by its exact counters, and exit with status 3 if a figure is\n"
		"over its limit. TARGET is a recording or a process id.\n\n"
		"      --max-peak=SIZE    for the most that was live\n"
		"      --max-live=SIZE    for what is live, or was at the end\n"
		"      --max-rss=SIZE     for the most that was resident\n"
		"      --baseline=FILE    limit the first two by those of another recording\n"
		"      --max-growth=N%    how far they may be above that (default 10%)\n",
	.short_options = "",
	.options = options,
	.run = run,
};
