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
/* A tree's file takes its members' own reports up to this size, but at least a few. */
#define OWN_REPORTS_BYTES (8 << 20)
#define OWN_REPORTS_MIN 3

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

double report_shortened(double value)
{
	return value < 100 ? round(value * 100) / 100 : round(value);
}

static int begin(struct document *doc, const char *path, const char *source)
{
	struct htally_json *json = &doc->json;

	if (output_open(&doc->out, path, 0))
		return EXIT_FAILURE;
	*json = htally_json_start(&doc->text);
	htally_text_to_fd(&doc->text, doc->out.fd, doc->buf, sizeof(doc->buf));
	htally_text_str(&doc->text, report_page_head);
	htally_json_open(json, NULL, '{');
	htally_json_string(json, "version", htally_version());
	htally_json_string(json, "source", source);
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
	if (begin(&doc, request->path, basename(name)))
		return EXIT_FAILURE;
	if (!report_page_profile(&doc.json, fd, &opts, &error))
		return finish(&doc);
	output_discard(&doc.out);
	return cli_fail("%s: %s", name, why);
}

static void put_recording(struct htally_json *json, const struct target *target,
			  struct symbols *symbols, bool raw)
{
	struct findings findings = { 0 };

	report_host(json, target);
	report_timeline(json, target->recording);
	findings_read(&findings, target, symbols);
	findings_json(json, &findings);
	findings_free(&findings);
	report_stacks(json, target, symbols, raw);
	report_census(json, target, symbols);
}

static int report_recording(const struct request *request,
			    struct target *target, struct symbols *symbols)
{
	struct document doc;

	if (target_reload(target, HTALLY_LOAD_ALL) ||
	    (request->fresh && (census_request(target, request->timeout_ns) ||
				target_reload(target, HTALLY_LOAD_ALL))))
		return EXIT_FAILURE;
	if (begin(&doc, request->path, basename(target->path)))
		return EXIT_FAILURE;
	put_recording(&doc.json, target, symbols, request->raw);
	return finish(&doc);
}

static void feature(struct featured *featured, const struct member *member)
{
	for (size_t i = 0; i < featured->count; i++)
		if (featured->members[i] == member)
			return;
	if (featured->count < FEATURED_MAX)
		featured->members[featured->count++] = member;
}

/* Those that the findings name, and then the largest. */
static struct featured choose_featured(const struct findings *findings,
				       const struct sizes *sizes)
{
	const struct tree *tree = sizes->tree;
	struct featured featured = { .count = 0 };

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		for (size_t at = 0; finding->process && at < tree->count; at++)
			if (!strcmp(finding->process, tree->members[at].name) &&
			    !strcmp(finding->target,
				    tree->members[at].target->path))
				feature(&featured, &tree->members[at]);
	}
	for (size_t i = 0; i < tree->count; i++)
		feature(&featured, sizes->largest[i]->member);
	return featured;
}

static void put_own_reports(struct htally_json *json, struct tree *tree,
			    const struct featured *featured,
			    struct symbols *symbols, bool raw)
{
	const size_t start = json->out->total;

	htally_json_open(json, "reports", '[');
	for (size_t i = 0; i < featured->count; i++) {
		const struct member *member = featured->members[i];

		if (i >= OWN_REPORTS_MIN &&
		    json->out->total - start > OWN_REPORTS_BYTES)
			break;
		if (!tree_load(tree, member, HTALLY_LOAD_ALL))
			continue;
		htally_json_open(json, NULL, '{');
		htally_json_u64(json, "process",
				(size_t)(member - tree->members));
		htally_json_string(json, "source",
				   basename(member->target->path));
		put_recording(json, member->target, symbols, raw);
		htally_json_close(json, '}');
		tree_unload(member);
	}
	htally_json_close(json, ']');
}

static int report_tree(const struct request *request, struct tree *tree,
		       struct symbols *symbols)
{
	struct findings findings = { 0 };
	struct featured featured;
	struct document doc;
	struct sizes sizes;

	if (request->fresh)
		return cli_fail(
			"--fresh asks one host for a census, not %zu; name one",
			tree->count);
	if (begin(&doc, request->path, tree->operands))
		return EXIT_FAILURE;
	sizes_read(&sizes, tree);
	findings_of_tree(&findings, tree, &sizes, symbols);
	findings_json(&doc.json, &findings);
	featured = choose_featured(&findings, &sizes);
	findings_free(&findings);
	report_processes(&doc.json, &sizes);
	put_own_reports(&doc.json, tree, &featured, symbols, request->raw);
	report_merged(&doc.json, tree, &sizes, &featured, symbols,
		      request->raw);
	sizes_free(&sizes);
	return finish(&doc);
}

static int report_targets(const struct request *request, char *const *words,
			  size_t count)
{
	struct symbols *symbols;
	struct tree tree;
	int ret;

	if (tree_open(&tree, words, count))
		return EXIT_FAILURE;
	if (request->page_size)
		cli_note(
			"a census states its page sizes, so --page-size is ignored");
	symbols = symbols_new();
	ret = tree.count > 1 ?
		      report_tree(request, &tree, symbols) :
		      report_recording(request, tree.members->target, symbols);
	symbols_warn(symbols);
	symbols_free(symbols);
	return tree_close(&tree) ?: ret;
}

static int report(const struct request *request, char *const *words,
		  size_t count)
{
	struct pages_input input = { .fd = -1 };
	int ret = count == 1 ? pages_input_open(&input, *words) : 0;

	if (ret)
		return ret;
	ret = input.fd < 0 ? report_targets(request, words, count) :
			     report_file(request, input.name, input.fd);
	pages_input_close(&input);
	return ret;
}

static int run(int argc, char **argv)
{
	struct request request = { .timeout_ns = TIMEOUT_DEFAULT_NS };
	char **words;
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
	words = cli_operands(argc, argv, 1, argc);
	if (!request.path && isatty(STDOUT_FILENO))
		cli_usage("a report is for a browser: give -o FILE.html");
	return report(&request, words, (size_t)(argc - optind));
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
	.synopsis = "[OPTION]... PAGE-PROFILE|TARGET...",
	/* clang-format off */
	.help = "Write one HTML file that needs no network: findings in words, memory over\n"
		"time, pauses, a flame graph, a page map, and heaptally's own cost. For\n"
		"several processes it opens on their sum, and holds the largest ones' reports.\n"
		TREE_HELP
		"PAGE-PROFILE is as for 'heaptally pages'.\n\n"
		"  -o, --output=FILE      write to FILE\n"
		RAW_HELP
		"      --fresh            ask a running host for a new page census first\n"
		"      --timeout=TIME     how long to wait for that (default 5s)\n"
		"      --page-size=SIZE   for a page profile that states none (default 16K)\n",
	/* clang-format on */
	.short_options = "o:",
	.options = options,
	.run = run,
};
