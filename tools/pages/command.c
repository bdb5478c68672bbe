// SPDX-License-Identifier: MIT
/* heaptally pages: which types or functions keep a heap's pages in use. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/pages/census.h"
#include "tools/pages/print.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"
#include "tools/util/output.h"

#define TIMEOUT_DEFAULT_NS (5 * NS_PER_S)

enum {
	OPTION_JSON = CLI_LONG_ONLY,
	OPTION_PAGE_SIZE,
	OPTION_TIMEOUT,
	OPTION_FRESH,
	OPTION_LATEST
};

struct request {
	const char *path;
	uint64_t page_size;
	uint64_t timeout_ns;
	bool json;
	bool all;
	bool fresh;
	bool latest;
};

static int print(const struct request *request, struct analysis *analysis,
		 const struct page_source *source)
{
	struct output out;
	int ret = 0;

	analysis_finish(analysis, source);
	if (output_open(&out, request->path, 0))
		return EXIT_FAILURE;
	if (request->json)
		ret = pages_print_json(out.fd, analysis, source, NULL);
	else
		pages_print_text(out.file, analysis, source, request->all);
	if (output_close(&out, ret))
		return EXIT_FAILURE;
	census_note_gaps(source);
	return 0;
}

static void note_page_size(const struct request *request, const char *name,
			   const struct page_source *source)
{
	const struct human size = human_size((double)source->page_size);

	if (request->page_size && source->stated_pages &&
	    !source->assumed_pages)
		cli_note("%s states its page sizes, so --page-size is ignored",
			 name);
	else if (source->short_pages && source->likely_size < source->page_size)
		cli_note(
			"%s: the slot counts contradict a page size of %s, so waste is overstated; try --page-size=%" PRIu64,
			name, size.text, source->likely_size);
	else if (source->short_pages)
		cli_note(
			"%s: %" PRIu64 " of %" PRIu64
			" pages list fewer slots than fit in %s; check the file, and --page-size",
			name, source->short_pages, source->assumed_pages,
			size.text);
}

static int show_profile(const struct request *request, const char *name, int fd)
{
	const struct profile_opts opts = {
		.page_size = request->page_size,
		.progress = isatty(STDERR_FILENO),
	};
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct analysis analysis = { 0 };
	struct page_source source;
	int ret;

	if (request->fresh)
		return cli_fail(
			"%s is no recording, so --fresh has no host to ask",
			name);
	output_spare(fd);
	if (pages_from_profile(&source, fd, &opts, analysis_add, &analysis,
			       &error))
		ret = cli_fail("%s: %s", name, why);
	else
		ret = print(request, &analysis, &source);
	if (!ret)
		note_page_size(request, name, &source);
	analysis_free(&analysis);
	page_source_free(&source);
	return ret;
}

/* A process id means now, and a file means what it holds. */
static bool wants_fresh(const struct request *request, const char *word,
			const struct target *target)
{
	if (request->fresh || request->latest)
		return request->fresh;
	return target_is_running(target) &&
	       (target_is_pid(word) ||
		!htally_recording_census(target->recording));
}

static int show_census(const struct request *request,
		       const struct target *target)
{
	const struct htally_census *census = census_latest(target);
	struct analysis analysis = { 0 };
	struct page_source source;
	int ret;

	if (!census)
		return EXIT_FAILURE;
	pages_from_census(&source, census, analysis_add, &analysis);
	ret = print(request, &analysis, &source);
	if (!ret && request->page_size)
		cli_note(
			"a census states its page sizes, so --page-size is ignored");
	analysis_free(&analysis);
	return ret;
}

static int print_pins(const struct request *request, const struct pins *pins)
{
	struct output out;
	int ret = 0;

	if (output_open(&out, request->path, 0))
		return EXIT_FAILURE;
	if (request->json)
		ret = pages_print_json(out.fd, &pins->by_function,
				       &pins->source, pins);
	else
		pins_print_text(out.file, pins, request->all);
	if (output_close(&out, ret))
		return EXIT_FAILURE;
	for (size_t i = 0; i < pins->doubt_count; i++)
		cli_note("%s", pins->doubts[i]);
	if (request->page_size)
		cli_note(
			"a recording states its page size, so --page-size is ignored");
	return 0;
}

static int show_pins(const struct request *request, struct target *target)
{
	struct profile profile;
	struct symbols *symbols;
	struct pins pins;
	int ret;

	if (request->fresh && census_request(target, request->timeout_ns))
		return EXIT_FAILURE;
	symbols = symbols_new();
	profile_init(&profile, symbols, target->recording, target->pid);
	pins_read(&pins, target, &profile, NULL, NULL);
	ret = print_pins(request, &pins);
	if (!ret) {
		symbols_warn(symbols);
		target_note_state(target);
	}
	pins_free(&pins);
	profile_exit(&profile);
	symbols_free(symbols);
	return ret;
}

static int show_own_census(const struct request *request, const char *word,
			   struct target *target)
{
	const bool fresh = wants_fresh(request, word, target);
	int ret = fresh ? census_request(target, request->timeout_ns) : 0;

	if (!ret)
		ret = show_census(request, target);
	if (!ret && !fresh)
		census_note_age(target);
	return ret;
}

static int show_target(const struct request *request, const char *word)
{
	struct target target;
	int ret = 0;

	if (target_open(&target, word, HTALLY_LOAD_CENSUS))
		return EXIT_FAILURE;
	if (!htally_recording_takes_census(target.recording))
		ret = target_reload(&target, PINS_LOAD);
	if (!ret)
		ret = pins_stand_in(&target) ?
			      show_pins(request, &target) :
			      show_own_census(request, word, &target);
	target_close(&target);
	return ret;
}

static int show(const struct request *request, const char *word)
{
	struct pages_input input;
	int ret = pages_input_open(&input, word);

	if (ret)
		return ret;
	ret = input.fd < 0 ? show_target(request, word) :
			     show_profile(request, input.name, input.fd);
	pages_input_close(&input);
	return ret;
}

static int run(int argc, char **argv)
{
	struct request request = { .timeout_ns = TIMEOUT_DEFAULT_NS };
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'o')
			request.path = optarg;
		else if (option == OPTION_PAGE_SIZE)
			request.page_size = pages_size_option(optarg);
		else if (option == OPTION_TIMEOUT)
			request.timeout_ns = cli_time("--timeout", optarg);
		request.all |= option == 'a';
		request.json |= option == OPTION_JSON;
		request.fresh |= option == OPTION_FRESH;
		request.latest |= option == OPTION_LATEST;
	}
	if (request.fresh && request.latest)
		cli_usage("give --fresh or --latest, not both");
	return show(&request, *cli_operands(argc, argv, 1, 1));
}

static const struct option options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "all", no_argument, NULL, 'a' },
	{ "page-size", required_argument, NULL, OPTION_PAGE_SIZE },
	{ "fresh", no_argument, NULL, OPTION_FRESH },
	{ "latest", no_argument, NULL, OPTION_LATEST },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command pages_command = {
	.name = "pages",
	.summary = "name the code or types that pin a fragmented heap's pages",
	.synopsis = "[OPTION]... TARGET|PAGE-PROFILE",
	.help = "Name the functions or types that keep a fragmented heap's pages in use.\n"
		"For a malloc heap under 'heaptally run', they are the functions that allocated\n"
		"what is left, estimated from a sample of addresses; it may run, idle or be dead.\n"
		"A collector's process id is asked for a new page census of its types, and its\n"
		"recording gives the latest.\n"
		"PAGE-PROFILE is a file from Julia's Profile.take_page_profile or from\n"
		"'heaptally export --format=julia', gzipped or not, or - for standard input.\n\n"
		"      --json             print JSON, with nothing cut\n"
		"  -a, --all              don't cut long lists and long names\n"
		"      --page-size=SIZE   for a file that states none (default 16K)\n"
		"      --fresh            ask for a new census, also of a recording's host\n"
		"      --latest           never ask: show the latest census\n"
		"      --timeout=TIME     how long to wait for the host (default 5s)\n"
		"  -o, --output=FILE      write to FILE\n",
	.short_options = "ao:",
	.options = options,
	.run = run,
};
