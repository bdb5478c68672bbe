// SPDX-License-Identifier: MIT
/* heaptally profile: the top holders, and how long objects live. */
#include <inttypes.h>

#include "tools/profile/choices.h"
#include "tools/profile/notes.h"
#include "tools/profile/past.h"
#include "tools/profile/who.h"
#include "tools/util/human.h"
#include "tools/util/output.h"

enum {
	OPTION_LIFETIMES = CHOICE_OWN,
	OPTION_AT
};

static void print_heading(FILE *file, const struct target *target,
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

static void print(FILE *file, const struct target *target,
		  struct profile *profile, const struct choices *choices,
		  bool lifetimes)
{
	struct holders_query query = choices->query;
	size_t shown = choices->limit ? choices->limit : SIZE_MAX;
	struct holders holders;

	if (!lifetimes) {
		holders_find(&holders, profile, &query);
		print_heading(file, target, &holders);
		holders_print(file, &holders, choices->limit);
		fprintf(file, "\n%s.\n",
			profile_coverage(target->recording, &holders).text);
		holders_free(&holders);
		/* Lifetimes are of the whole run. */
		if (query.heap.moment)
			return;
		fputs("\nHow long objects lived:\n", file);
		query.by = 0;
		shown = 0;
	}
	query.heap.view = HTALLY_VIEW_ALLOCATED;
	holders_find(&holders, profile, &query);
	if (lifetimes)
		print_heading(file, target, &holders);
	print_lifetimes(file, &holders, shown);
	holders_free(&holders);
}

static int show(const struct target *target, const char *path,
		const struct choices *choices, bool lifetimes)
{
	struct symbols *symbols;
	struct profile profile;
	struct output out;
	int status;

	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	symbols = symbols_new();
	profile_init(&profile, symbols, target->recording, target->pid);
	print(out.file, target, &profile, choices, lifetimes);
	status = output_close(&out, 0);
	if (!status) {
		symbols_warn(symbols);
		profile_notes_say(target);
		if (!lifetimes && !choices->query.heap.moment)
			profile_note_all_freed(target,
					       choices->query.heap.view);
		target_note_state(target);
	}
	profile_exit(&profile);
	symbols_free(symbols);
	return status;
}

static int run(int argc, char **argv)
{
	struct choices choices = CHOICES_INIT(HOLDERS_BY_LINE);
	const char *path = NULL, *at = NULL;
	struct point point = { 0 };
	uint64_t at_ns;
	bool lifetimes = false;
	struct target target;
	int option, status;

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
	if (at && (lifetimes || choices.query.heap.view != HTALLY_VIEW_LIVE))
		cli_usage(
			"--at shows the live heap; drop --profile and --lifetimes");
	at_ns = at ? past_time("--at", at) : 0;
	if (target_open(&target, *cli_operands(argc, argv, 1, 1),
			HTALLY_LOAD_PROFILE))
		return EXIT_FAILURE;
	status = profile_required(&target) ||
		 (at && past_find(&target, at_ns, true, &point));
	choices.query.heap.moment = point.moment;
	if (!status)
		status = show(&target, path, &choices, lifetimes);
	target_close(&target);
	return status;
}

static void explain_holders(void)
{
	puts("\nA holder is the first frame that is not an allocator's or the language's own.\n"
	     "Add to those with HEAPTALLY_ALLOCATORS='my_alloc,pool_*' and, for code that\n"
	     "calls back, HEAPTALLY_LIBRARIES='boost::*,libfoo.so*'.");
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
	.synopsis = "[OPTION]... TARGET",
	/* clang-format off */
	.help = "Show which code holds or allocated the most, with 95% intervals, and how long\n"
		"objects lived. TARGET is a recording or a process id.\n\n"
		CHOICES_HELP("line")
		"      --at=TIME          the live heap at TIME since the start, such as 2.5s\n"
		"      --lifetimes        lifetimes for each of those that allocated the most\n"
		"  -o, --output=FILE      write to FILE\n",
	/* clang-format on */
	.more_help = explain_holders,
	.short_options = "n:o:",
	.options = options,
	.run = run,
};
