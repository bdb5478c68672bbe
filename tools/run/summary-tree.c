// SPDX-License-Identifier: MIT
/* The summary of a run in which children were recorded. */
#include <string.h>

#include "tools/explain/findings.h"
#include "tools/run/run.h"
#include "tools/target/names.h"
#include "tools/tree/sizes.h"
#include "tools/util/human.h"

#define PROCESSES_SHOWN 5

/* The TARGETs, for a shell, that stand for all the run's recordings. */
static char *operands_of(const struct run *run, bool has_root)
{
	const char *first = run->output ?: basename(run->record);
	char *stem, *root, *children, *all;
	bool suffixed;

	if (run->folder)
		return target_operand(run->output);
	/* Children lie beside the file that a link leads to, under its first name. */
	if (!run->leaf || !strcmp(basename(first), run->leaf))
		stem = cli_format("%s", first);
	else
		stem = cli_format("%s%s", run->home, run->leaf);
	suffixed = ends_with(stem, HTALLY_RECORD_SUFFIX);
	if (suffixed)
		stem[strlen(stem) - strlen(HTALLY_RECORD_SUFFIX)] = '\0';
	root = target_operand(first);
	children = target_operand(stem);
	all = cli_format("%s%s%s.%s", has_root ? root : "", has_root ? " " : "",
			 children,
			 suffixed ? "[0-9]*" HTALLY_RECORD_SUFFIX : "*[0-9]");
	free(children);
	free(root);
	free(stem);
	return all;
}

static void print_count(const struct run *run, const struct tree *tree,
			bool has_root)
{
	const char *first;
	char *why;
	const size_t unrecorded =
		run_unrecorded(run, &why) + run_passed_over(&first);

	free(why);
	fprintf(stderr, RUN_ITEM "%zu recorded", "processes", tree->count);
	if (!has_root)
		fputs(", not the command itself", stderr);
	if (unrecorded)
		fprintf(stderr, "; %zu program%s ran unrecorded", unrecorded,
			unrecorded > 1 ? "s" : "");
	if (tree->died)
		fprintf(stderr, "; %zu did not exit cleanly", tree->died);
	fputc('\n', stderr);
}

static void print_several(struct tree *tree)
{
	struct symbols *symbols = symbols_new();
	struct findings findings = { 0 };
	const struct member *chosen;
	struct sizes sizes;

	sizes_read(&sizes, tree);
	fprintf(stderr, RUN_ITEM "%s%s at most, all together\n", "live",
		sizes.estimated ? "about " : "", human_size(sizes.peak).text);
	fputs("Largest processes:\n", stderr);
	sizes_print(stderr, &sizes, PROCESSES_SHOWN);
	chosen = findings_of_tree(&findings, tree, &sizes, symbols);
	if (chosen && tree_load(tree, chosen, FINDINGS_LOAD))
		run_print_findings(&findings, chosen->target, chosen->name,
				   symbols);
	symbols_warn(symbols);
	findings_free(&findings);
	sizes_free(&sizes);
	symbols_free(symbols);
}

static void print_only_child(const struct run *run, struct tree *tree)
{
	char name[128];

	if (!tree_load(tree, tree->members, FINDINGS_LOAD))
		return;
	fprintf(stderr, RUN_ITEM "%s\n", "child",
		human_name(name, sizeof(name), tree->members->name));
	if (!run_print_process(run, tree->members->target))
		cli_note("nothing was counted: %s", run->host->unused);
}

bool run_summarize_tree(struct run *run, const struct target *root)
{
	struct targets found;
	struct tree tree;

	if (!run->children)
		return false;
	run_find_tree(run, &found);
	if (found.count <= (root != NULL)) {
		targets_free(&found);
		return false;
	}
	tree_of(&tree, &found, operands_of(run, root));
	tree.fleeting = true;
	run_print_ending(run,
			 root ? target_host(root)->name : basename(*run->argv));
	print_count(run, &tree, root);
	if (tree.count > 1)
		print_several(&tree);
	else
		print_only_child(run, &tree);
	/* Those that were counted may have started more since. */
	run->survivors = MAX_OF(run->survivors, tree.running);
	run_note_children(run, root);
	cli_note("the recordings are %s%s", run->folder ? "in " : "",
		 tree.operands);
	run_suggest_report(tree.operands);
	tree_close(&tree);
	return true;
}
