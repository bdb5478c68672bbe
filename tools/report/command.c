// SPDX-License-Identifier: MIT
/* heaptally report: one HTML file that needs nothing else. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <heaptally/instance.h>

#include "lib/clock.h"
#include "tools/pages/census.h"
#include "tools/profile/choices.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"
#include "tools/util/output.h"

#define TIMEOUT_DEFAULT_NS (5 * NS_PER_S)

enum {
	OPTION_PAGE_SIZE = CLI_LONG_ONLY,
	OPTION_TIMEOUT,
	OPTION_FRESH,
	OPTION_RAW
};

struct request {
	const char *path;
	uint64_t page_size;
	uint64_t timeout_ns;
	bool fresh;
	bool raw;
};

struct document {
	struct output out;
	struct htally_text text;
	struct htally_json json;
	char buf[65536];
};

void report_number(struct htally_json *json, const char *key, double value)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.15g", isfinite(value) ? value : 0);
	htally_text_str(htally_json_key(json, key), digits);
}

static int begin(struct document *doc, const char *path, const char *source)
{
	const char *slash = strrchr(source, '/');
	struct htally_json *json = &doc->json;

	if (output_open(&doc->out, path, 0))
		return EXIT_FAILURE;
	*json = htally_json_start(&doc->text);
	htally_text_to_fd(&doc->text, doc->out.fd, doc->buf, sizeof(doc->buf));
	htally_text_str(&doc->text, report_page_head);
	htally_json_open(json, NULL, '{');
	htally_json_string(json, "version", htally_version());
	htally_json_string(json, "source", slash ? slash + 1 : source);
	htally_json_string(json, "notice", report_page_notice);
	return 0;
}

static int finish(struct document *doc)
{
	htally_json_close(&doc->json, '}');
	htally_text_str(&doc->text, report_page_tail);
	return output_close(&doc->out, htally_text_finish(&doc->text));
}

static int report_file(const struct request *request, const char *name, int fd)
{
	const struct profile_opts opts = {
		.page_size = request->page_size,
		.progress = isatty(STDERR_FILENO),
	};
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct document doc;

	if (request->fresh)
		return cli_fail(
			"%s is no recording, so --fresh has no host to ask",
			name);
	output_spare(fd);
	if (begin(&doc, request->path, name))
		return EXIT_FAILURE;
	if (!report_page_profile(&doc.json, fd, &opts, &error))
		return finish(&doc);
	output_discard(&doc.out);
	return cli_fail("%s: %s", name, why);
}

static int report_recording(const struct request *request,
			    struct target *target)
{
	struct findings findings = { 0 };
	struct symbols *symbols;
	struct document doc;

	if (request->fresh && (census_request(target, request->timeout_ns) ||
			       target_reload(target, HTALLY_LOAD_ALL)))
		return EXIT_FAILURE;
	if (request->page_size)
		cli_note(
			"a census states its page sizes, so --page-size is ignored");
	if (begin(&doc, request->path, target->path))
		return EXIT_FAILURE;
	report_host(&doc.json, target);
	report_timeline(&doc.json, target->recording);
	symbols = symbols_new();
	findings_read(&findings, target, symbols);
	findings_json(&doc.json, &findings);
	report_stacks(&doc.json, target, symbols, request->raw);
	symbols_warn(symbols);
	findings_free(&findings);
	symbols_free(symbols);
	report_census(&doc.json, target->recording);
	return finish(&doc);
}

static int report_target(const struct request *request, const char *word)
{
	struct target target;
	int ret;

	if (target_open(&target, word, HTALLY_LOAD_ALL))
		return EXIT_FAILURE;
	ret = report_recording(request, &target);
	target_close(&target);
	return ret;
}

static int report(const struct request *request, const char *word)
{
	struct pages_input input;
	int ret = pages_input_open(&input, word);

	if (ret)
		return ret;
	ret = input.fd < 0 ? report_target(request, word) :
			     report_file(request, input.name, input.fd);
	pages_input_close(&input);
	return ret;
}

static int run(int argc, char **argv)
{
	struct request request = { .timeout_ns = TIMEOUT_DEFAULT_NS };
	const char *word;
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'o')
			request.path = optarg;
		else if (option == OPTION_PAGE_SIZE)
			request.page_size = pages_size_option(optarg);
		else if (option == OPTION_TIMEOUT)
			request.timeout_ns = cli_time("--timeout", optarg);
		request.raw |= option == OPTION_RAW;
		request.fresh |= option == OPTION_FRESH;
	}
	word = *cli_operands(argc, argv, 1, 1);
	if (!request.path && isatty(STDOUT_FILENO))
		cli_usage("a report is for a browser: give -o FILE.html");
	return report(&request, word);
}

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "raw", no_argument, NULL, OPTION_RAW },
	{ "fresh", no_argument, NULL, OPTION_FRESH },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "page-size", required_argument, NULL, OPTION_PAGE_SIZE },
	CLI_OPTIONS_END,
};

const struct command report_command = {
	.name = "report",
	.summary = "write findings and charts as one HTML file",
	.synopsis = "[OPTION]... TARGET|PAGE-PROFILE",
	.help = "Write one HTML file that needs no network: findings in words, memory over\n"
		"time, pauses, a flame graph, a page map, and heaptally's own cost.\n"
		"PAGE-PROFILE is as for 'heaptally pages'.\n\n"
		"  -o, --output=FILE      write to FILE\n" RAW_HELP
		"      --fresh            ask a running host for a new page census first\n"
		"      --timeout=TIME     how long to wait for that (default 5s)\n"
		"      --page-size=SIZE   for a page profile that states none (default 16K)\n",
	.short_options = "o:",
	.options = options,
	.run = run,
};
