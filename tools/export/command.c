// SPDX-License-Identifier: MIT
/* heaptally export: one host or all, in any format, once or on a schedule. */
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/export/format.h"
#include "tools/profile/choices.h"
#include "tools/profile/notes.h"
#include "tools/target/find.h"
#include "tools/target/names.h"
#include "tools/util/cli.h"

enum {
	OPTION_EVERY = CLI_LONG_ONLY,
	OPTION_PROFILE,
	OPTION_RAW,
	OPTION_BY,
	OPTION_TRIM,
	OPTION_AT
};

struct request {
	struct export_job job;
	const char *path;
	uint64_t every_ns;
	uint64_t start_ns;
	uint64_t at_ns;
	bool at_given;
	bool rewriting; /* a round has replaced a regular file */
	bool failing;
};

static void list_formats(void)
{
	const struct format *format;

	puts("\nFormats:");
	for (size_t i = 0; (format = format_at(i)); i++) {
		printf("  %-11s %s", format->name, format->summary);
		if (format->suffix)
			printf(" (%s)", format->suffix);
		putchar('\n');
	}
}

static const struct format *format_named(const char *name)
{
	const struct format *format;
	char names[256] = "";

	for (size_t i = 0; (format = format_at(i)); i++) {
		const size_t len = strlen(names);

		if (!strcmp(name, format->name))
			return format;
		snprintf(names + len, sizeof(names) - len, "%s%s",
			 i ? ", " : "", format->name);
	}
	cli_usage("unknown format '%s': use one of %s", name, names);
}

static const struct format *format_for(const char *path)
{
	const struct format *format;

	for (size_t i = 0; path && (format = format_at(i)); i++)
		if (format->suffix && ends_with(path, format->suffix))
			return format;
	/* Whoever writes this means JSON, if not JSON Lines. */
	return format_at(path && ends_with(path, ".json") ? HTALLY_FORMAT_JSON :
							    HTALLY_FORMAT_TEXT);
}

static int write_once(struct request *request, const struct target *targets,
		      size_t count, uint32_t flags)
{
	struct export_job job = request->job;
	struct output out;
	int ret;

	job.targets = targets;
	job.count = count;
	if (output_open(&out, request->path, flags))
		return EXIT_FAILURE;
	if (job.format->binary && isatty(out.fd))
		ret = cli_fail("%s is binary; use -o FILE or a pipe",
			       job.format->name);
	else
		ret = job.format->write(&job, &out);
	if (ret <= 0)
		ret = output_close(&out, ret);
	else
		output_discard(&out);
	symbols_warn(job.symbols);
	request->rewriting |= !ret && out.replaces;
	return ret;
}

/*
 * A file that has been written before is tried again, since a disk may be full
 * for a while. Returns 0 to go on.
 */
static int write_round(struct request *request, const struct target *targets,
		       size_t count, bool last)
{
	const bool retry = request->rewriting && !last;
	const bool quiet = retry && request->failing;
	const int ret =
		write_once(request, targets, count, quiet ? OUTPUT_QUIET : 0);

	if (!ret && request->failing)
		cli_note("%s is up to date again", request->path);
	request->failing = ret;
	return retry ? 0 : ret;
}

static int export_all(struct request *request)
{
	const bool once = !request->every_ns;

	for (uint32_t flags = FIND_LIVE;; flags |= FIND_QUIET) {
		struct targets found;
		int ret;

		find_all(&found, request->job.format->load, flags);
		if (once && !found.count && !found.failures)
			cli_note("no live hosts");
		ret = write_round(request, found.items, found.count, once);
		for (size_t i = 0; once && !ret && i < found.count; i++)
			if (request->job.format->profiles &&
			    htally_recording_has_profile(
				    found.items[i].recording))
				profile_notes_say(&found.items[i]);
		if (once && found.failures)
			ret = EXIT_FAILURE;
		targets_free(&found);
		if (ret || once)
			return ret;
		cli_await_round(request->start_ns, request->every_ns);
	}
}

static int export_one(struct request *request, const char *word)
{
	struct export_job *job = &request->job;
	const uint32_t load = job->format->load |
			      (request->at_given ? HTALLY_LOAD_HISTORY : 0);
	struct target target;
	int ret = target_open(&target, word, load);

	if (!ret && request->job.format->profiles)
		ret = profile_required(&target);
	if (!ret && request->at_given)
		ret = past_find(&target, request->at_ns, job->format->profiles,
				&job->at);
	job->heap.moment = job->at.moment;
	while (!ret) {
		const bool last =
			!request->every_ns ||
			target_host(&target)->state != HTALLY_HOST_LIVE;

		ret = write_round(request, &target, 1, last);
		if (ret || last)
			break;
		cli_await_round(request->start_ns, request->every_ns);
		ret = target_reload(&target, load);
	}
	if (!ret && request->job.format->profiles) {
		profile_notes_say(&target);
		if (!request->at_given)
			profile_note_all_freed(&target, job->heap.view);
	}
	if (!ret)
		target_note_state(&target);
	target_close(&target);
	return ret;
}

static void check_at(const struct request *request)
{
	const struct export_job *job = &request->job;

	if (job->all || request->every_ns)
		cli_usage(
			"--at is one moment of one host; drop --all and --every");
	if (job->heap.view != HTALLY_VIEW_LIVE)
		cli_usage("--at shows the live heap; drop --profile");
	if (!job->format->profiles && job->format->binary)
		cli_usage("--at does not apply to the %s format",
			  job->format->name);
}

static void parse(struct request *request, int argc, char **argv)
{
	struct export_job *job = &request->job;
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'f')
			job->format = format_named(optarg);
		else if (option == 'o')
			request->path = optarg;
		else if (option == 'a')
			job->all = true;
		else if (option == OPTION_EVERY)
			request->every_ns = cli_time("--every", optarg);
		else if (option == OPTION_PROFILE)
			job->heap.view = choices_view(optarg);
		else if (option == OPTION_BY &&
			 choices_keys(optarg) != HOLDERS_BY_LABEL)
			cli_usage(
				"--by: an export has whole stacks, and takes only label");
		else if (option == OPTION_AT)
			request->at_ns = past_time("--at", optarg);
		request->at_given |= option == OPTION_AT;
		job->heap.raw |= option == OPTION_RAW;
		job->heap.labels |= option == OPTION_BY;
		job->trim |= option == OPTION_TRIM;
		job->profile_given |= option == OPTION_PROFILE;
	}
	if (!job->format)
		job->format = format_for(request->path);
	if ((job->profile_given || job->heap.raw || job->heap.labels) &&
	    !job->format->profiles)
		cli_usage("%s does not apply to the %s format",
			  job->profile_given ? "--profile" :
			  job->heap.raw	     ? "--raw" :
					       "--by",
			  job->format->name);
	if (job->trim && !job->format->profiles)
		cli_usage("--trim does not apply to the %s format",
			  job->format->name);
	if (request->at_given)
		check_at(request);
	if (job->all && optind < argc)
		cli_usage("give --all or a TARGET, not both");
}

static int run(int argc, char **argv)
{
	struct request request = {
		.start_ns = htally_system_ns(CLOCK_MONOTONIC),
	};
	const char *word;
	int status;

	parse(&request, argc, argv);
	word = request.job.all ? NULL : *cli_operands(argc, argv, 1, 1);
	request.job.symbols = symbols_new();
	status = word ? export_one(&request, word) : export_all(&request);
	symbols_free(request.job.symbols);
	return status;
}

static const struct option options[] = {
	{ "format", required_argument, NULL, 'f' },
	{ "output", required_argument, NULL, 'o' },
	{ "all", no_argument, NULL, 'a' },
	{ "every", required_argument, NULL, OPTION_EVERY },
	{ "profile", required_argument, NULL, OPTION_PROFILE },
	{ "raw", no_argument, NULL, OPTION_RAW },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "trim", no_argument, NULL, OPTION_TRIM },
	{ "at", required_argument, NULL, OPTION_AT },
	CLI_OPTIONS_END,
};

const struct command export_command = {
	.name = "export",
	.summary = "write a recording in a format that other tools read",
	.synopsis = "[OPTION]... TARGET|--all",
	.help = "Write a recording in a format that other tools read.\n"
		"TARGET is a recording or a process id.\n\n"
		"  -f, --format=FORMAT    one of those below; by default, the one that FILE's\n"
		"                         suffix implies, or text\n"
		"  -o, --output=FILE      write to FILE, replacing it in one step\n"
		"  -a, --all              every live host, instead of a TARGET\n"
		"      --every=TIME       write again every TIME (500ms, 15s, 1min) until the\n"
		"                         host is gone; with --all, until interrupted\n"
		"      --profile=WHICH    for stacks: live (default), allocated or peak\n" RAW_HELP
		"      --by=label         put folded stacks under their labels\n"
		"      --trim             end each stack at its holder, less any allocator\n"
		"      --at=TIME          the heap at TIME since the start, such as 2.5s\n",
	.more_help = list_formats,
	.short_options = "f:o:a",
	.options = options,
	.run = run,
};
