// SPDX-License-Identifier: MIT
/* heaptally explain: the findings, in words or as JSON. */
#include "tools/explain/findings.h"
#include "tools/pages/census.h"
#include "tools/tree/sizes.h"
#include "tools/util/cli.h"
#include "tools/util/output.h"

enum {
	OPTION_JSON = CLI_LONG_ONLY,
	OPTION_BY,
	OPTION_ACCOUNT
};

enum form {
	FORM_WORDS,
	FORM_ACCOUNT,
	FORM_JSON
};

/* So many strangers are each explained in full. */
#define APART_MAX 3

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

/* Explains the page profiles among @words, and keeps only the other words. */
static int read_page_profiles(struct findings *all, char **words, size_t *count)
{
	const size_t given = *count;
	int status = 0;

	*count = 0;
	for (size_t i = 0; i < given && !status; i++) {
		struct findings one = { 0 };
		struct pages_input input;

		status = pages_input_open(&input, words[i]);
		if (status)
			break;
		if (input.fd < 0)
			words[(*count)++] = words[i];
		else
			status = read_page_profile(given > 1 ? &one : all,
						   &input);
		findings_merge(all, &one, words[i]);
		pages_input_close(&input);
	}
	return status;
}

static void read_apart(struct findings *all, struct tree *tree, bool several,
		       struct symbols *symbols)
{
	for (size_t i = 0; i < tree->count; i++) {
		const struct member *member = &tree->members[i];
		struct findings one = { 0 };

		if (tree_load(tree, member, FINDINGS_LOAD))
			findings_read(several ? &one : all, member->target,
				      symbols);
		findings_merge(all, &one, member->target->path);
		tree_unload(member);
	}
}

static void read_together(struct findings *all, struct tree *tree,
			  struct symbols *symbols)
{
	struct sizes sizes;

	sizes_read(&sizes, tree);
	findings_of_tree(all, tree, &sizes, symbols);
	sizes_free(&sizes);
}

/* Returns 0; 1 if some could not be read; or -1 if there is nothing to show. */
static int read_targets(struct findings *all, char *const *words, size_t count,
			bool apart, struct symbols *symbols)
{
	struct tree tree;

	if (tree_open(&tree, words, count))
		return -1;
	if (!apart && tree.count > 1 &&
	    (tree.related || tree.count > MIN_OF(count, APART_MAX)))
		read_together(all, &tree, symbols);
	else
		read_apart(all, &tree,
			   all->count || tree.count > 1 || count > 1, symbols);
	return tree_close(&tree);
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

static bool is_of_several(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].target)
			return true;
	return false;
}

static bool has_reading(const struct findings *findings)
{
	for (size_t i = 0; i < findings->account_count; i++)
		if (findings->accounts[i].read)
			return true;
	return false;
}

static int show(const struct findings *findings, const char *path,
		enum form form)
{
	struct output out;

	if (form == FORM_ACCOUNT && !has_reading(findings))
		return cli_fail(
			"there is no account of RSS: that needs 'heaptally run' with the malloc, python or jvm host, max-mappings not off, and a process that could read /proc");
	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	if (form == FORM_JSON)
		return output_close(&out, write_json(&out, findings));
	if (form == FORM_ACCOUNT)
		findings_print_accounts(out.file, findings,
					is_of_several(findings));
	else
		findings_print(out.file, findings, "");
	return output_close(&out, 0);
}

static int run(int argc, char **argv)
{
	enum form form = FORM_WORDS;
	bool apart = false;
	struct findings all = { 0 };
	struct symbols *symbols;
	const char *path = NULL;
	int option, status;
	size_t count;
	char **words;

	while ((option = cli_option(argc, argv)) != -1) {
		path = option == 'o' ? optarg : path;
		if (option == OPTION_JSON)
			form = FORM_JSON;
		else if (option == OPTION_ACCOUNT && form != FORM_JSON)
			form = FORM_ACCOUNT;
		apart |= option == OPTION_BY && tree_by_process(optarg);
	}
	words = cli_operands(argc, argv, 1, argc);
	count = (size_t)(argc - optind);
	symbols = symbols_new();
	status = read_page_profiles(&all, words, &count) ? -1 : 0;
	if (!status && count)
		status = read_targets(&all, words, count, apart, symbols);
	if (status >= 0 && all.count)
		status |= show(&all, path, form);
	symbols_warn(symbols);
	findings_free(&all);
	symbols_free(symbols);
	return status ? EXIT_FAILURE : 0;
}

static const struct option options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "account", no_argument, NULL, OPTION_ACCOUNT },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command explain_command = {
	.name = "explain",
	.summary = "say in words where the memory went",
	.synopsis = "[OPTION]... TARGET...",
	.help = "Say what a recording shows, the most important finding first: what kept\n"
		"growing, who held the most, and how much of RSS that explains.\n"
		"Of many processes, it tells of their sum and of the one that matters.\n"
		"TARGET is a recording, a process id, a folder or pack of recordings, or a\n"
		"page profile.\n\n"
		"      --account          all of RSS by part, and who made the mappings, instead\n"
		"      --by=process       all the findings of each process instead\n"
		"      --json             one JSON object, for programs\n"
		"  -o, --output=FILE      write to FILE\n",
	.short_options = "o:",
	.options = options,
	.run = run,
};
