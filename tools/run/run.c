// SPDX-License-Identifier: MIT
/* heaptally run: record a program that knows nothing of us. */
#include "tools/run/run.h"

#include <heaptally/instance.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "tools/explain/findings.h"

enum {
	OPTION_HOST = CLI_LONG_ONLY,
	OPTION_CHILDREN
};

static const struct run_host hosts[] = {
#define HOST(name, summary, unused) { name, summary, unused },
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

static const struct run_host *find_host(const char *name)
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
		if (option == OPTION_HOST)
			run->host = find_host(optarg);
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
	run->exact = opts->exact != HTALLY_SWITCH_OFF;
	if (!run->output && *opts->record && strcmp(opts->record, "auto") != 0)
		run->output = opts->record;
	if (run->output && (!*run->output || !strcmp(run->output, "-")))
		cli_usage("-o needs the name of a file");
}

static int check_program(const char *name)
{
	char buf[HTALLY_PATH_SIZE];
	const char *path = launch_which(name, buf, sizeof(buf));
	const char *why = path ? launch_obstacle(path) : NULL;

	if (!why)
		return 0;
	return run_fail(
		"%s %s, so no library can be preloaded into it; it was not run",
		path, why);
}

/* A shell or make has no heap of most hosts' kind, but its children may. */
static int finish_unrecorded(const struct run *run, int status)
{
	char last[HTALLY_PATH_SIZE];
	const size_t children =
		run->children ? run_find_children(run, last) : 0;

	if (children) {
		if (!run->quiet)
			cli_note(
				"%s left no recording, but %zu of its children did; the last is %s",
				*run->argv, children, last);
		return status;
	}
	/* With that status, the preload has said why. */
	if (status != LAUNCH_FAILED)
		cli_note("%s left no recording at %s: %s%s%s", *run->argv,
			 run->record,
			 status ? "it may not have started" : run->host->unused,
			 run->stage ? "" : ", or the file was removed",
			 run->children ?
				 "" :
				 "; if a child does its work, add --children");
	return status ? status : LAUNCH_FAILED;
}

/* The command's own failure says more than ours. */
static int finish(struct run *run)
{
	const int status = WIFSIGNALED(run->status) ?
				   128 + WTERMSIG(run->status) :
				   WEXITSTATUS(run->status);
	struct target target;
	int failure;

	run_note_end(run);
	if (!run_open_record(run, &target, run->quiet ? 0 : FINDINGS_LOAD))
		return finish_unrecorded(run, status);
	failure = run_save_record(run, &target);
	if (!run->quiet)
		run_summarize(run, &target);
	target_close(&target);
	return status ? status : failure;
}

static int start(struct run *run)
{
	int status = check_program(*run->argv);

	if (status)
		return status;
	run->preload = run_locate(run->host->name);
	if (!run->preload)
		return LAUNCH_FAILED;
	status = run_plan_record(run);
	if (!status)
		status = run_supervise(run);
	return status ? status : finish(run);
}

static int run_main(int argc, char **argv)
{
	struct run run = { .host = hosts, .options = cli_format("%s", "") };
	struct htally_opts opts = HTALLY_OPTS_INIT;
	int status;

	parse(&run, &opts, argc, argv);
	status = start(&run);
	free(run.options);
	free(run.preload);
	free(run.stage);
	free(run.record);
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
		"      --children         record child processes too, each in its own file\n"
		"  -q, --quiet            print no summary\n",
	.more_help = list_hosts,
	.short_options = "+O:o:q",
	.options = options,
	.usage_status = LAUNCH_FAILED,
	.run = run_main,
};
