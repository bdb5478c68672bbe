// SPDX-License-Identifier: MIT
/* heaptally run: record a program that knows nothing of us. */
#include "tools/run/run.h"

#include <heaptally/instance.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "tools/explain/findings.h"

enum {
	OPTION_HOST = CLI_LONG_ONLY,
	OPTION_CHILDREN
};

static const struct run_host hosts[] = {
#define HOST(word, ...) { .name = word, __VA_ARGS__ },
#include "tools/run/hosts.def"
#undef HOST
};

static void list_hosts(void)
{
	puts("\nHosts:");
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
		printf("  %-8s %s\n", hosts[i].name, hosts[i].summary);
	puts("\nThe exit status is COMMAND's, or 128+N if signal N ended it; 125 if it could\n"
	     "not be recorded, 126 if it could not be run, and 127 if it was not found.");
}

const struct run_host *run_host_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
		if (!strcmp(name, hosts[i].name))
			return &hosts[i];
	cli_usage("unknown host '%s'", name);
}

/* Checked here, so that a mistake starts nothing. */
static void add_options(struct run *run, struct htally_opts *opts,
			const char *text)
{
	char why[CLI_ERROR_SIZE];
	char *before = run->options;

	if (htally_opts_parse(opts, text, why, sizeof(why)))
		cli_usage("-O: %s", why);
	/* The space keeps a final backslash from escaping the comma. */
	run->options = cli_format("%s%s%s", before, *before ? " ," : "", text);
	free(before);
}

static void parse(struct run *run, struct htally_opts *opts, int argc,
		  char **argv)
{
	for (int option; (option = cli_option(argc, argv)) != -1;) {
		run->host_chosen |= option == OPTION_HOST;
		if (option == OPTION_HOST)
			run->host = run_host_named(optarg);
		else if (option == OPTION_CHILDREN)
			run->children = true;
		else if (option == 'O')
			add_options(run, opts, optarg);
		else if (option == 'o')
			run->output = optarg;
		else
			run->quiet = true;
	}
	if (optind == argc)
		cli_usage("missing the command to run");
	run->argv = argv + optind;
	run->keep_free = opts->keep_free;
	run->exact = opts->exact != HTALLY_SWITCH_OFF;
	if (!run->output && *opts->record && strcmp(opts->record, "auto") != 0)
		run->output = opts->record;
	if (run->output && (!*run->output || !strcmp(run->output, "-")))
		cli_usage("-o needs the name of a file");
}

static int check_program(const struct run *run)
{
	char buf[HTALLY_PATH_SIZE];
	const char *path = launch_which(*run->argv, buf, sizeof(buf));
	const bool wraps_malloc = run->host->wraps_malloc;
	const char *why =
		path ? launch_obstacle(path, environ, wraps_malloc) : NULL;
	struct stat info;

	if (why)
		return run_fail(
			"%s %s, so no library can be preloaded into it; it was not run",
			path, why);
	/* Such as su, for root. We would record only its wait for the child. */
	if (path && !run->children && launch_sets_ids(path))
		return run_fail(
			"%s is set-%s, so it was not run; if it starts the program to record, as su does, add --children",
			path,
			!stat(path, &info) && info.st_mode & S_ISUID ? "uid" :
								       "gid");
	return 0;
}

static bool note_recorded_children(struct run *run)
{
	struct targets tree;
	size_t count;

	if (!run->quiet)
		return run_summarize_tree(run, NULL) ||
		       run_note_children(run, NULL);
	run_find_tree(run, &tree);
	count = tree.count;
	targets_free(&tree);
	return count || run->survivors;
}

/* A shell or make has no heap of most hosts' kind, but its children may. */
static int finish_unrecorded(struct run *run, int status)
{
	if (run->children && note_recorded_children(run))
		return status;
	/* The first host records every program, so there was a file. */
	if (status != LAUNCH_FAILED &&
	    (run->held >= 0 || (run->host == hosts && !status)))
		cli_note(
			"%s left no recording at %s: it was moved away, or the file was removed",
			*run->argv, run->record);
	/* With that status, the preload has said why. */
	else if (status != LAUNCH_FAILED)
		cli_note("%s left no recording at %s: %s%s%s", *run->argv,
			 run->record,
			 status ? "it may not have started" : run->host->unused,
			 run->stage ? "" : ", or the file was removed",
			 run->children ?
				 "" :
				 "; if a child does its work, add --children");
	return status ? status : LAUNCH_FAILED;
}

static void follow_rename(struct run *run)
{
	if (!run->quiet)
		cli_note("the recording was renamed to %s", run->record);
	if (!run->stage && !run->folder)
		run->output = run->record;
}

static void summarize(struct run *run, const struct target *target)
{
	run_summarize(run, target);
	if (!run->host_chosen)
		run_hint(run, target);
}

/* The command's own failure says more than ours. */
static int finish(struct run *run)
{
	const int status = WIFSIGNALED(run->status) ?
				   128 + WTERMSIG(run->status) :
				   WEXITSTATUS(run->status);
	struct target target;
	int failure;

	if (run_open_record(run, &target, 0))
		target_close(&target);
	else if (run_find_renamed(run))
		follow_rename(run);
	run_note_end(run);
	if (run_open_record(run, &target, 0)) {
		target_close(&target);
		run_trim(run->record, 0);
	}
	if (!run_open_record(run, &target, run->quiet ? 0 : FINDINGS_LOAD))
		return finish_unrecorded(run, status);
	failure = run_save_record(run, &target);
	if (target.recording->host_section.flags & HTALLY_HOST_SEQUEL_DUE)
		failure = run_fail(
			"the program that %s became was not recorded; %s ends at that exec",
			target_host(&target)->name, run->record);
	else if (!run->quiet)
		summarize(run, &target);
	target_close(&target);
	return status ? status : failure;
}

static bool is_found(const char *name)
{
	char buf[HTALLY_PATH_SIZE];
	const char *path = launch_which(name, buf, sizeof(buf));

	return path && !access(path, X_OK);
}

static int start(struct run *run)
{
	int status = check_program(run);

	if (status)
		return status;
	run->preload = run_locate(run->host);
	if (!run->preload)
		return LAUNCH_FAILED;
	status = run_plan_record(run);
	if (status)
		return status;
	if (is_found(*run->argv))
		run_set_earlier_aside(run);
	run_plan_disk(run);
	status = run_supervise(run);
	if (status)
		return status;
	status = finish(run);
	if (!run->quiet)
		run_note_unrecorded(run);
	return status;
}

static int run_main(int argc, char **argv)
{
	struct run run = { .host = hosts,
			   .options = cli_format("%s", ""),
			   .dir = -1,
			   .held = -1,
			   .desk = -1 };
	struct htally_opts opts = HTALLY_OPTS_INIT;
	int status;

	parse(&run, &opts, argc, argv);
	status = start(&run);
	free(run.options);
	free(run.preload);
	free(run.stage);
	free(run.record);
	free(run.home);
	free(run.leaf);
	run_follow_signal(&run);
	return status;
}

static const struct option options[] = {
	{ "host", required_argument, NULL, OPTION_HOST },
	{ "options", required_argument, NULL, 'O' },
	{ "output", required_argument, NULL, 'o' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "quiet", no_argument, NULL, 'q' },
	CLI_OPTIONS_END,
};

const struct command run_command = {
	.name = "run",
	.summary = "record an unmodified program",
	.synopsis = "[OPTION]... -- COMMAND...",
	.help = "Run COMMAND with its memory counted and sampled. The recording is kept however\n"
		"it ends, and a summary with the findings goes to standard error.\n\n"
		"      --host=HOST        what to count; the default is malloc\n"
		"  -O, --options=OPTIONS  such as sample-bytes=64K,exact=0; may be repeated\n"
		"  -o, --output=FILE      the recording; the default is NAME-PID.htr\n"
		"      --children         record child processes too, each in its own file;\n"
		"                         with -o FOLDER/, all as NAME-PID.htr in that folder\n"
		"  -q, --quiet            print no summary\n",
	.more_help = list_hosts,
	.short_options = "+O:o:q",
	.options = options,
	.usage_status = LAUNCH_FAILED,
	.run = run_main,
};
