// SPDX-License-Identifier: MIT
/* heaptally export: one host or several, in any format, once or on a schedule. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "tools/export/format.h"
#include "tools/profile/choices.h"
#include "tools/profile/notes.h"
#include "tools/target/find.h"
#include "tools/target/names.h"
#include "tools/tree/merge.h"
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
	char *const *words; /* the TARGETs */
	size_t word_count;
	bool all;
	bool profile_given;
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

static int write_once(struct request *request, uint32_t flags)
{
	const struct export_job *job = &request->job;
	struct output out;
	int ret;

	if (output_open(&out, request->path, flags))
		return EXIT_FAILURE;
	if (job->format->binary && isatty(out.fd))
		ret = cli_fail("%s is binary; use -o FILE or a pipe",
			       job->format->name);
	else
		ret = job->format->write(job, &out);
	if (ret <= 0)
		ret = output_close(&out, ret);
	else
		output_discard(&out);
	symbols_warn(job->symbols);
	request->rewriting |= !ret && out.replaces;
	return ret;
}

/*
 * A file that has been written before is tried again, since a disk may be full
 * for a while. Returns 0 to go on.
 */
static int write_round(struct request *request, bool last)
{
	const bool retry = request->rewriting && !last;
	const bool quiet = retry && request->failing;
	const int ret = write_once(request, quiet ? OUTPUT_QUIET : 0);

	if (!ret && request->failing)
		cli_note("%s is up to date again", request->path);
	request->failing = ret;
	return retry ? 0 : ret;
}

/* Folded stacks have no place for this, and a terminal is where it is read. */
static void describe_sum(const struct export_job *job)
{
	char *words = merge_coverage(job->tree, job->tour);

	cli_note("%s", words);
	free(words);
	merge_notes_say(job->tree, job->at_ns == TOUR_LAST &&
					   view_has_past(job->heap.view));
}

static int write_tree(struct request *request, struct tree *tree, bool last)
{
	struct export_job *job = &request->job;
	struct tour tour;
	int ret;

	job->tree = tree;
	job->tour = &tour;
	ret = write_round(request, last);
	if (!ret && last && job->format->profiles && tree->count)
		describe_sum(job);
	job->tree = NULL;
	job->tour = NULL;
	return ret;
}

/* The live hosts, or what the TARGETs stand for by now. There may be none. */
static void look_again(const struct request *request, struct tree *tree)
{
	struct targets all = { 0 }, some;

	if (request->all)
		find_all(&all, 0, FIND_LIVE);
	for (size_t i = 0; i < request->word_count; i++) {
		/* One that is gone must not take the others with it. */
		targets_open(&some, &request->words[i], 1);
		all.items = cli_resize(all.items, all.count + some.count,
				       sizeof(*all.items));
		for (size_t at = 0; at < some.count; at++)
			all.items[all.count++] = some.items[at];
		some.count = 0;
		targets_free(&some);
	}
	targets_sort(&all);
	tree_of(tree, &all, NULL);
	tree->fleeting = true;
}

static int export_all(struct request *request)
{
	struct tree tree;
	int ret;

	look_again(request, &tree);
	if (!tree.count && !tree.set.failures)
		cli_note("no live hosts");
	ret = write_tree(request, &tree, true);
	return tree_close(&tree) ?: ret;
}

/* Hosts may yet come, so it ends only on a failure. */
static int follow_places(struct request *request)
{
	for (;;) {
		struct tree tree;
		int ret;

		look_again(request, &tree);
		ret = write_tree(request, &tree, false);
		tree_close(&tree);
		if (ret)
			return ret;
		cli_await_round(request->start_ns, request->every_ns);
		cli_begin_round();
	}
}

/* Returns whether any host is still running. */
static bool refresh(struct tree *tree, bool reload)
{
	const struct member *member = tree->members;
	bool any = false;

	tree->running = 0;
	for (size_t i = 0; i < tree->count; i++, member++) {
		if (reload && !tree_load(tree, member, 0))
			continue;
		tree->running +=
			target_host(member->target)->state == HTALLY_HOST_LIVE;
		any |= target_is_running(member->target);
	}
	return any;
}

static int export_tree(struct request *request, struct tree *tree)
{
	const struct export_job *job = &request->job;

	if (job->at_ns != TOUR_LAST && !job->format->profiles)
		return cli_fail(
			"--at with the %s format is one snapshot, which names no host: give one recording, not %zu",
			job->format->name, tree->count);
	if (job->format->profiles && tour_possible(tree, job->at_ns))
		return EXIT_FAILURE;
	for (bool again = false;; again = true) {
		const bool last = !refresh(tree, again) || !request->every_ns;
		const int ret = write_tree(request, tree, last);

		if (ret || last)
			return ret;
		cli_await_round(request->start_ns, request->every_ns);
	}
}

static void describe_one(const struct export_job *job,
			 const struct target *target)
{
	const struct garbage_words words =
		garbage_words_for(target->recording, &job->heap);

	if (*words.text)
		cli_note("%s: %s", target->path, words.text);
	profile_notes_say(target);
	profile_bias_say(target->path,
			 htally_recording_bias(target->recording));
	if (job->at_ns == TOUR_LAST)
		profile_note_all_freed(target, job->heap.view);
}

static int export_one(struct request *request, struct target *target)
{
	struct export_job *job = &request->job;
	const bool at_given = job->at_ns != TOUR_LAST;
	const uint32_t load =
		job->format->load | (at_given ? HTALLY_LOAD_HISTORY : 0);
	int ret = target_reload(target, load);

	if (!ret && job->format->profiles)
		ret = profile_required(target);
	if (!ret && request->profile_given)
		ret = survivors_required(target, job->heap.view);
	if (!ret && at_given)
		ret = past_find(target, job->at_ns, job->format->profiles,
				&job->at);
	job->target = target;
	job->heap.moment = job->at.moment;
	while (!ret) {
		const bool last =
			!request->every_ns || !target_is_running(target);

		ret = write_round(request, last);
		if (ret || last)
			break;
		cli_await_round(request->start_ns, request->every_ns);
		ret = target_reload(target, load);
	}
	if (!ret && job->format->profiles)
		describe_one(job, target);
	if (!ret)
		target_note_state(target);
	job->target = NULL;
	return ret;
}

static bool has_folder(const struct request *request)
{
	struct stat info;

	for (size_t i = 0; i < request->word_count; i++)
		if (!target_is_pid(request->words[i]) &&
		    !stat(request->words[i], &info) && S_ISDIR(info.st_mode))
			return true;
	return false;
}

static int export(struct request *request)
{
	struct tree tree;
	int ret;

	if (request->every_ns && (request->all || has_folder(request))) {
		cli_begin_round();
		return follow_places(request);
	}
	if (request->all)
		return export_all(request);
	if (tree_open(&tree, request->words, request->word_count))
		return EXIT_FAILURE;
	ret = tree.count > 1 ? export_tree(request, &tree) :
			       export_one(request, tree.members->target);
	return tree_close(&tree) ?: ret;
}

static void check_at(const struct request *request)
{
	const struct export_job *job = &request->job;

	if (request->all || request->every_ns)
		cli_usage(
			"--at is one moment of one run; drop --all and --every");
	if (!view_has_past(job->heap.view))
		cli_usage("--at shows the live heap; drop --profile");
	if (job->format->latest ||
	    (!job->format->profiles && job->format->binary))
		cli_usage("--at does not apply to the %s format",
			  job->format->name);
}

static void take_keys(struct export_job *job, const char *list)
{
	const uint32_t by = choices_keys(list);

	if (by & ~(HOLDERS_BY_LABEL | HOLDERS_BY_PROCESS))
		cli_usage(
			"--by: an export has whole stacks, and takes only label and process");
	job->heap.labels |= !!(by & HOLDERS_BY_LABEL);
	job->by_process |= !!(by & HOLDERS_BY_PROCESS);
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
			request->all = true;
		else if (option == OPTION_EVERY)
			request->every_ns = cli_time("--every", optarg);
		else if (option == OPTION_PROFILE)
			job->heap.view = choices_view(optarg);
		else if (option == OPTION_BY)
			take_keys(job, optarg);
		else if (option == OPTION_AT)
			job->at_ns = MIN_OF(past_time("--at", optarg),
					    TOUR_LAST - 1);
		job->heap.raw |= option == OPTION_RAW;
		job->trim |= option == OPTION_TRIM;
		request->profile_given |= option == OPTION_PROFILE;
	}
	if (!job->format)
		job->format = format_for(request->path);
	/* Counters are always by process, so that key is no mistake. */
	if ((request->profile_given || job->heap.raw || job->heap.labels) &&
	    !job->format->profiles)
		cli_usage("%s does not apply to the %s format",
			  request->profile_given ? "--profile" :
			  job->heap.raw		 ? "--raw" :
						   "--by",
			  job->format->name);
	if (job->trim && !job->format->profiles)
		cli_usage("--trim does not apply to the %s format",
			  job->format->name);
	if (job->at_ns != TOUR_LAST)
		check_at(request);
	if (request->all && optind < argc)
		cli_usage("give --all or a TARGET, not both");
	request->words = cli_operands(argc, argv, !request->all, argc);
	request->word_count = (size_t)(argc - optind);
}

static int run(int argc, char **argv)
{
	struct request request = {
		.job.heap.view = VIEW_HELD,
		.job.at_ns = TOUR_LAST,
		.start_ns = htally_system_ns(CLOCK_MONOTONIC),
	};
	int status;

	parse(&request, argc, argv);
	request.job.symbols = symbols_new();
	status = export(&request);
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
	.synopsis = "[OPTION]... --all|TARGET...",
	/* clang-format off */
	.help = "Write recordings in a format that other tools read. Of several processes, the\n"
		"stacks are added up, with what they share counted once; counters stay apart.\n"
		TREE_HELP "\n"
		"  -f, --format=FORMAT    one of those below; by default, the one that FILE's\n"
		"                         suffix implies, or text\n"
		"  -o, --output=FILE      write to FILE, replacing it in one step\n"
		"  -a, --all              every live host, instead of a TARGET\n"
		"      --every=TIME       write again every TIME (500ms, 15s, 1min) until the\n"
		"                         hosts are gone; for --all or a folder, until stopped\n"
		"      --profile=WHICH    " VIEWS_HELP
		RAW_HELP
		"      --by=KEY,...       give folded stacks a root for each: label or process\n"
		"      --trim             end each stack at its holder, less any allocator\n"
		"      --at=TIME          the heap at TIME since the start, such as 2.5s\n",
	/* clang-format on */
	.more_help = list_formats,
	.short_options = "f:o:a",
	.options = options,
	.run = run,
};
