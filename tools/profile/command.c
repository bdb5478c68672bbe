// SPDX-License-Identifier: MIT
/* heaptally profile: the top holders, and how long objects live. */
#include <inttypes.h>
#include <string.h>

#include "tools/profile/choices.h"
#include "tools/profile/notes.h"
#include "tools/profile/past.h"
#include "tools/profile/who.h"
#include "tools/tree/merge.h"
#include "tools/util/human.h"
#include "tools/util/output.h"

enum {
	OPTION_LIFETIMES = CHOICE_OWN,
	OPTION_AT
};

/* What is shown: one recording, or with no profile the whole tree. */
struct subject {
	struct tree tree;
	struct symbols *symbols;
	struct profile *profile;
	struct tour tour; /* the last */
	uint64_t at_ns;	  /* or TOUR_LAST */
};

static void find(struct holders *holders, struct subject *subject,
		 const struct holders_query *query)
{
	if (subject->profile) {
		holders_find(holders, subject->profile, query);
		return;
	}
	tour_start(&subject->tour, &subject->tree, &query->heap,
		   subject->at_ns);
	holders_merge(holders, &subject->tour, subject->symbols, query);
}

static void print_tree_heading(FILE *file, const struct subject *subject)
{
	const struct tree *tree = &subject->tree;
	uint64_t samples = 0;

	for (size_t i = 0; i < tree->count; i++)
		samples += htally_snapshot_stat(
			&tree->members[i].target->recording->current,
			HTALLY_STAT_ALLOC_SAMPLES);
	fprintf(file, "%zu process%s after %s: %" PRIu64 " samples",
		tree->count, tree->count == 1 ? "" : "es",
		human_time(tree->last_ns).text, samples);
	if (subject->at_ns != TOUR_LAST)
		fprintf(file, "; the heaps as they were at %s",
			human_time(subject->at_ns).text);
	fputs("\n\n", file);
}

static void print_own_heading(FILE *file, const struct target *target,
			      const struct holders *holders)
{
	const struct htally_snapshot *snap =
		htally_recording_current(target->recording);
	const struct heap_query *query = &holders->query.heap;
	char name[128];

	fprintf(file, "%s after %s: %" PRIu64 " samples%s",
		human_name(name, sizeof(name), target_host(target)->name),
		human_time(htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS))
			.text,
		htally_snapshot_stat(snap, HTALLY_STAT_ALLOC_SAMPLES),
		profile_distance(snap).text);
	if (query->moment || query->view == HTALLY_VIEW_PEAK)
		fprintf(file, "; %s at %s",
			query->moment ? "the heap as it was" : "the peak was",
			human_time(holders->heap.time_ns).text);
	fputs("\n\n", file);
}

static void print_heading(FILE *file, const struct subject *subject,
			  const struct holders *holders)
{
	if (subject->profile)
		print_own_heading(file, subject->tree.members->target, holders);
	else
		print_tree_heading(file, subject);
}

static void print_coverage(FILE *file, const struct subject *subject,
			   const struct holders *holders)
{
	char *words =
		subject->profile ?
			cli_format("%s.",
				   profile_coverage(subject->profile->recording,
						    holders)
					   .text) :
			merge_coverage(&subject->tree, &subject->tour);

	for (char *stop = words; (stop = strstr(stop, ". "));)
		*++stop = '\n';
	fprintf(file, "\n%s\n", words);
	free(words);
}

static int print_share(FILE *file, double part, double all)
{
	const double percent = all > 0 ? 100 * part / all : 0;

	if (percent < 0.5)
		return fprintf(file, " %6s", part >= 0.5 ? "<1%" : "-");
	return fprintf(file, " %5.0f%%", MIN_OF(percent, 100));
}

/* Returns its width. */
static int print_lifetime_row(FILE *file, const struct holder *holder)
{
	const double all = holder->followed;
	int width = fprintf(file, "%9s %10.0f", human_size(holder->bytes).text,
			    holder->objects);
	double kept = all;

	for (size_t i = 0; i < HTALLY_LIFETIME_CLASSES; i++) {
		width += print_share(file, holder->lifetimes[i], all);
		kept -= holder->lifetimes[i];
	}
	width += print_share(file, kept, all);
	return width + fprintf(file, "  ");
}

/* The first @shown holders of the allocated view, and the total. */
static void print_lifetimes(FILE *file, const struct holders *holders,
			    size_t shown)
{
	struct roster roster = { 0 };

	for (size_t i = 0; i < MIN_OF(shown, holders->count); i++)
		roster_add(&roster, holders, &holders->items[i]);
	fprintf(file, "%9s %10s", "allocated", "objects");
	for (size_t i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		fprintf(file, " %6s", holders_lifetime_name(i));
	fprintf(file, " %6s  holder\n", "kept");
	for (size_t i = 0; i < MIN_OF(shown, holders->count); i++)
		holders_print_who(file, &roster, holders, &holders->items[i],
				  print_lifetime_row(file, &holders->items[i]));
	roster_free(&roster);
	print_lifetime_row(file, &holders->total);
	fputs("(total)\n", file);
}

static void print(FILE *file, struct subject *subject,
		  const struct choices *choices, bool lifetimes)
{
	struct holders_query query = choices->query;
	size_t shown = choices->limit ? choices->limit : SIZE_MAX;
	struct holders holders;

	if (!lifetimes) {
		find(&holders, subject, &query);
		print_heading(file, subject, &holders);
		holders_print(file, &holders, choices->limit);
		print_coverage(file, subject, &holders);
		holders_free(&holders);
		/* Lifetimes are of the whole run. */
		if (query.heap.moment ||
		    (!subject->profile && subject->at_ns != TOUR_LAST))
			return;
		fputs("\nHow long objects lived:\n", file);
		query.by = 0;
		shown = 0;
	}
	query.heap.view = HTALLY_VIEW_ALLOCATED;
	find(&holders, subject, &query);
	if (lifetimes)
		print_heading(file, subject, &holders);
	print_lifetimes(file, &holders, shown);
	holders_free(&holders);
}

static int show(struct subject *subject, const char *path,
		const struct choices *choices, bool lifetimes)
{
	struct output out;

	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	print(out.file, subject, choices, lifetimes);
	if (output_close(&out, 0))
		return EXIT_FAILURE;
	symbols_warn(subject->symbols);
	return 0;
}

static int show_one(struct subject *subject, const char *path,
		    struct choices *choices, bool lifetimes)
{
	struct target *target = subject->tree.members->target;
	struct point point = { 0 };
	struct profile profile;
	int status;

	if (target_reload(target, HTALLY_LOAD_PROFILE) ||
	    profile_required(target) ||
	    (choices->view_given &&
	     survivors_required(target, choices->query.heap.view)) ||
	    (subject->at_ns != TOUR_LAST &&
	     past_find(target, subject->at_ns, true, &point)))
		return EXIT_FAILURE;
	choices->query.heap.moment = point.moment;
	profile_init(&profile, subject->symbols, target->recording,
		     target->pid);
	subject->profile = &profile;
	status = show(subject, path, choices, lifetimes);
	subject->profile = NULL;
	profile_exit(&profile);
	if (status)
		return status;
	profile_notes_say(target);
	profile_bias_say(target->path,
			 htally_recording_bias(target->recording));
	if (!lifetimes && !point.moment)
		profile_note_all_freed(target, choices->query.heap.view);
	target_note_state(target);
	return 0;
}

static int show_tree(struct subject *subject, const char *path,
		     const struct choices *choices, bool lifetimes)
{
	if (tour_possible(&subject->tree, subject->at_ns) ||
	    show(subject, path, choices, lifetimes))
		return EXIT_FAILURE;
	merge_notes_say(&subject->tree,
			!lifetimes && subject->at_ns == TOUR_LAST &&
				view_has_past(choices->query.heap.view));
	return 0;
}

static int run(int argc, char **argv)
{
	struct choices choices = CHOICES_INIT(HOLDERS_BY_LINE);
	const char *path = NULL, *at = NULL;
	struct subject subject = { 0 };
	bool lifetimes = false;
	int option, status;
	char **words;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'o')
			path = optarg;
		else if (option == OPTION_LIFETIMES)
			lifetimes = true;
		else if (option == OPTION_AT)
			at = optarg;
		else
			choices_take(&choices, option, optarg);
	}
	if (lifetimes && choices.view_given &&
	    choices.query.heap.view != HTALLY_VIEW_ALLOCATED)
		cli_usage(
			"--lifetimes covers all that was allocated; drop --profile");
	if (at && (lifetimes || !view_has_past(choices.query.heap.view)))
		cli_usage(
			"--at shows the live heap; drop --profile and --lifetimes");
	subject.at_ns = at ? past_time("--at", at) : TOUR_LAST;
	words = cli_operands(argc, argv, 1, argc);
	if (tree_open(&subject.tree, words, (size_t)(argc - optind)))
		return EXIT_FAILURE;
	subject.symbols = symbols_new();
	status = subject.tree.count > 1 ||
				 choices.query.by & HOLDERS_BY_PROCESS ?
			 show_tree(&subject, path, &choices, lifetimes) :
			 show_one(&subject, path, &choices, lifetimes);
	symbols_free(subject.symbols);
	return tree_close(&subject.tree) ?: status;
}

static void explain_holders(void)
{
	puts("\nA holder is the first frame that is not an allocator's or the language's own.\n"
	     "Add to those with HEAPTALLY_ALLOCATORS='my_alloc,pool_*' and, for code that\n"
	     "calls back, HEAPTALLY_LIBRARIES='boost::*,libfoo.so*'.\n"
	     "HEAPTALLY_DEBUG_PATH lists folders that have the binaries or their debug files.");
}

static const struct option options[] = {
	CHOICES_OPTIONS,
	{ "at", required_argument, NULL, OPTION_AT },
	{ "lifetimes", no_argument, NULL, OPTION_LIFETIMES },
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command profile_command = {
	.name = "profile",
	.summary = "show which code holds the memory",
	.synopsis = "[OPTION]... TARGET...",
	/* clang-format off */
	.help = "Show which code holds or allocated the most, with 95% intervals, and how long\n"
		"objects lived. Several processes are added up, unless --by has process.\n"
		TREE_HELP "\n"
		CHOICES_HELP(", label or process", "line")
		"      --at=TIME          the live heap at TIME since the start, such as 2.5s\n"
		"      --lifetimes        lifetimes for each of those that allocated the most\n"
		"  -o, --output=FILE      write to FILE\n",
	/* clang-format on */
	.more_help = explain_holders,
	.short_options = "n:o:",
	.options = options,
	.run = run,
};
