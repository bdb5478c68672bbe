// SPDX-License-Identifier: MIT
/* heaptally explain: the findings, in words or as JSON. */
#include "tools/explain/findings.h"
#include "tools/pages/census.h"
#include "tools/util/cli.h"
#include "tools/util/output.h"

enum {
	OPTION_JSON = CLI_LONG_ONLY
};

static int read_page_profile(struct findings *findings,
			     const struct pages_input *input)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	const struct profile_opts opts = { 0 };
	struct analysis analysis = { 0 };
	struct page_source source;
	int ret;

	output_spare(input->fd);
	ret = pages_from_profile(&source, input->fd, &opts, analysis_add,
				 &analysis, &error);
	if (!ret) {
		analysis_finish(&analysis, &source);
		findings_of_pages(findings, &analysis, &source, 0);
	}
	analysis_free(&analysis);
	page_source_free(&source);
	return ret ? cli_fail("%s: %s", input->name, why) : 0;
}

static int read_target(struct findings *findings, const char *word,
		       struct symbols *symbols)
{
	struct target target;

	if (target_open(&target, word, FINDINGS_LOAD))
		return EXIT_FAILURE;
	findings_read(findings, &target, symbols);
	target_close(&target);
	return 0;
}

static int read_word(struct findings *findings, const char *word,
		     struct symbols *symbols)
{
	struct pages_input input;
	int status = pages_input_open(&input, word);

	if (status)
		return status;
	status = input.fd < 0 ? read_target(findings, word, symbols) :
				read_page_profile(findings, &input);
	pages_input_close(&input);
	return status;
}

static int write_json(const struct output *out, const struct findings *findings)
{
	struct htally_text text;
	struct htally_json json = htally_json_start(&text);
	char buf[4096];

	htally_text_to_fd(&text, out->fd, buf, sizeof(buf));
	htally_json_open(&json, NULL, '{');
	findings_json(&json, findings);
	htally_json_end_line(&json);
	return htally_text_finish(&text);
}

static int show(const struct findings *findings, const char *path, bool json)
{
	struct output out;

	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	if (json)
		return output_close(&out, write_json(&out, findings));
	findings_print(out.file, findings, "");
	return output_close(&out, 0);
}

static int run(int argc, char **argv)
{
	struct findings all = { 0 }, one = { 0 };
	struct symbols *symbols;
	const char *path = NULL;
	int option, status = 0;
	bool json = false;
	char **words;

	while ((option = cli_option(argc, argv)) != -1) {
		path = option == 'o' ? optarg : path;
		json |= option == OPTION_JSON;
	}
	words = cli_operands(argc, argv, 1, argc);
	symbols = symbols_new();
	for (size_t i = 0; words[i] && !status; i++) {
		status = read_word(words[1] ? &one : &all, words[i], symbols);
		findings_merge(&all, &one, words[i]);
	}
	if (!status)
		status = show(&all, path, json);
	symbols_warn(symbols);
	findings_free(&all);
	symbols_free(symbols);
	return status;
}

static const struct option options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command explain_command = {
	.name = "explain",
	.summary = "say in words where the memory went",
	.synopsis = "[OPTION]... TARGET...",
	.help = "Say what a recording shows, the most important finding first: what kept\n"
		"growing, who held the most, and how much of RSS that explains.\n"
		"TARGET is a recording, a process id or a page profile.\n\n"
		"      --json             one JSON object, for programs\n"
		"  -o, --output=FILE      write to FILE\n",
	.short_options = "o:",
	.options = options,
	.run = run,
};
